#pragma once

#include <filesystem>
#include <graphonet/data/csv.hpp>
#include <graphonet/data/detail/file.hpp>
#include <graphonet/data/ids.hpp>
#include <graphonet/graph/graph.hpp>

namespace graphonet {
namespace detail {

/// `id` as a field that reads back the same, and is no formula to a spreadsheet. Throws
/// if there is none.
inline std::string id_field(const std::string& id) {
  if (id.empty() || id.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos ||
      (trimmed(id) != id && looks_numeric(trimmed(id)))) {
    fail("the id ", shown(id),
         " is empty, is a number among blanks or spans lines, so an edge list cannot hold it");
  }
  const bool is_plain = !hides_formula(id) && id.find_first_of(" \t,;|:\"#%{") == std::string::npos;
  return is_plain ? id : csv_field(id);
}

}  // namespace detail

/// Writes a line of source, target and weight for each entry of `graph`, separated by tabs, under
/// the nodes' `ids`. The weights are left out if all are 1. Comments above list the nodes, so that
/// isolated ones and their order survive. A `.csv` file gets commas and a header. An id that a
/// spreadsheet would run as a formula is written as `csv_field` says. Ids that have sides get
/// "source:" or "target:" in front. If this throws, an existing file is left as it was.
template <Real T>
void write_edge_list(const std::filesystem::path& path, const Graph<T>& graph, const Ids& ids) {
  const Index nodes = graph.size();
  detail::require(ids.size() == nodes, "there are ", ids.size(), " ids for ", nodes, " nodes");
  const detail::Csr<T>& rows = detail::rows(graph);
  const bool weighted =
      std::any_of(rows.weights.begin(), rows.weights.end(), [](T w) { return w != 1; });
  const bool is_csv = detail::lower_case(path.extension().string()) == ".csv";
  const char separator = is_csv ? ',' : '\t';
  const auto field = [&](Index node) {
    return detail::id_field((!ids.has_sides()            ? ""
                             : node < ids.source_count() ? "source:"
                                                         : "target:") +
                            ids[node]);
  };
  detail::write_atomically(path, [&](detail::PendingFile& file) {
    const std::optional<Index> first = nodes == 0 ? 0 : ids.number(0);
    if (first && !ids.has_sides() &&
        (nodes == 0 || ids.number(nodes - 1) == *first + (nodes - 1))) {
      file.write(detail::text("# graphonet nodes ", nodes, " from ", *first, '\n'));
    } else {
      for (Index node = 0; node < nodes; ++node) {
        file.write(detail::text("# graphonet node", is_csv ? ',' : ' ', field(node), '\n'));
      }
    }
    if (is_csv) {
      file.write(weighted ? "source,target,weight\n" : "source,target\n");
    }
    std::string line;
    rows.for_each([&](Index target, Index entry) {
      line = field(rows.columns[entry]) + separator + field(target);
      if (weighted) {
        detail::append_number(line += separator, rows.weights[entry]);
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
