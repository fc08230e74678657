#pragma once

#include <filesystem>
#include <graphonet/graph/graph.hpp>
#include <graphonet/io/detail/file.hpp>
#include <graphonet/io/ids.hpp>

namespace graphonet {
namespace detail {

/// `id` as a field that reads back the same. Throws if there is none.
inline std::string id_field(const std::string& id) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  if (id.empty() || is_blank(id.front()) || is_blank(id.back()) ||
      id.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
    fail("the id ", shown(id),
         " is empty, has a blank at one end or spans lines, so an edge list cannot hold it");
  }
  if (id.find_first_of(" \t,;|:\"#%") == std::string::npos) {
    return id;
  }
  std::string field = "\"";
  for (const char c : id) {
    field.append(c == '"' ? 2 : 1, c);
  }
  return field + '"';
}

}  // namespace detail

/// Writes a line of source, target and weight for each entry of `graph`, separated by tabs, under
/// the nodes' `ids`. The weights are left out if all are 1. Comments above list the nodes, so that
/// isolated ones and their order survive. If this throws, an existing file is left as it was.
template <Real T>
void write_edge_list(const std::filesystem::path& path, const Graph<T>& graph, const Ids& ids) {
  const Index nodes = graph.size();
  detail::require(ids.size() == nodes, "there are ", ids.size(), " ids for ", nodes, " nodes");
  const detail::Csr<T>& rows = detail::rows(graph);
  const bool weighted =
      std::any_of(rows.weights.begin(), rows.weights.end(), [](T w) { return w != 1; });
  detail::write_atomically(path, [&](detail::PendingFile& file) {
    const std::optional<Index> first = nodes == 0 ? 0 : ids.number(0);
    if (first && (nodes == 0 || ids.number(nodes - 1) == *first + (nodes - 1))) {
      file.write(detail::text("# graphonet nodes ", nodes, " from ", *first, '\n'));
    } else {
      for (Index node = 0; node < nodes; ++node) {
        file.write("# graphonet node " + detail::id_field(ids[node]) + '\n');
      }
    }
    std::string line;
    rows.for_each([&](Index target, Index entry) {
      line = detail::id_field(ids[rows.columns[entry]]) + '\t' + detail::id_field(ids[target]);
      if (weighted) {
        detail::append_number(line += '\t', rows.weights[entry]);
      }
      file.write(line += '\n');
    });
  });
}

/// The same, with the nodes numbered from 0.
template <Real T>
void write_edge_list(const std::filesystem::path& path, const Graph<T>& graph) {
  write_edge_list(path, graph, Ids::counting(graph.size()));
}

}  // namespace graphonet
