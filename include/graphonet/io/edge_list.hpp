#pragma once

#include <filesystem>
#include <graphonet/io/dataset.hpp>
#include <graphonet/io/file.hpp>
#include <graphonet/io/id_reader.hpp>

namespace graphonet {
namespace detail {

/// Gives the graph the nodes `ids`, and returns how many edges name others, which it drops.
template <Real T>
Index renumber(GraphFile<T>& file, Ids ids) {
  std::vector<Index> places(file.ids.size());
  for (Index node = 0; node < file.ids.size(); ++node) {
    places[node] = ids.find(file.ids[node]).value_or(-1);
  }
  for (Edge& edge : file.edges) {
    edge = {places[edge.source], places[edge.target], edge.weight};
  }
  file.ids = std::move(ids);
  return std::erase_if(file.edges,
                       [](const Edge& edge) { return edge.source < 0 || edge.target < 0; });
}

/// The first of `ids` that `known` lacks.
inline std::optional<std::string> first_unknown(const Ids& ids, const Ids& known) {
  for (Index i = 0; i < ids.size(); ++i) {
    if (!known.find(ids[i])) {
      return ids[i];
    }
  }
  return std::nullopt;
}

/// Gives the graph the nodes `ids` for good. Throws if it has one that is not among those.
template <Real T>
void declare_nodes(GraphFile<T>& file, Ids ids, std::string_view declared_by) {
  if (const auto unknown = first_unknown(file.ids, ids)) {
    fail("an edge names the node ", shown(*unknown), ", which is not among the ", ids.size(),
         " of ", declared_by);
  }
  renumber(file, std::move(ids));
  file.node_set = NodeSet::complete;
}

/// What the comments above an edge list say of its nodes.
struct EdgeListPreface {
  std::optional<Ids> ids;  ///< From "# graphonet nodes COUNT from FIRST" or "# graphonet node ID".
  std::optional<Index> count;  ///< From SNAP's "# Nodes: COUNT".

  explicit EdgeListPreface(std::string_view bytes) {
    Tokenizer tokens(plain_text(bytes), " ");
    tokens.next();
    std::vector<std::string> names;
    for (const std::string_view comment : tokens.preface()) {
      const std::vector<std::string> words = words_of(comment);
      if (words.size() >= 2 && words[0] == "Nodes:") {
        count = parse<Index>(words[1]);
      } else if (words.size() == 3 && words[0] == "graphonet" && words[1] == "node") {
        names.push_back(words[2]);
      } else if (words.size() == 5 && words[0] == "graphonet" && words[1] == "nodes") {
        const auto nodes = parse<Index>(words[2]);
        const auto first = parse<Index>(words[4]);
        require(nodes && first,
                "the comment '# graphonet nodes COUNT from FIRST' needs two whole numbers");
        ids = Ids::counting(*nodes, *first);
      }
    }
    if (!names.empty()) {
      ids = Ids::names(std::move(names));
    }
  }
};

/// Among text ids, only its use elsewhere tells a first edge from a header.
template <Real T>
void question_first_row(const Table& table, Index source, Index target, const GraphFile<T>& file,
                        Notes& notes) {
  if (!table.names().empty()) {
    for (const Index column : {source, target}) {
      require(!file.ids.find(table.names()[column]), "the first row looks like a header, but ",
              shown(table.names()[column]),
              " is also an id below it; remove any repeated header, or set the option `header`");
    }
    return;
  }
  const Edge& first = file.edges[0];
  const auto touches_first = [&](const Edge& edge) {
    return std::min(edge.source, edge.target) <= std::max(first.source, first.target);
  };
  if (!file.ids.number(0) && file.edges.size() > 1 &&
      std::none_of(file.edges.begin() + 1, file.edges.end(), touches_first)) {
    notes.push_back(
        text("line ", table.sample()[0].line, " is read as an edge between ",
             shown(file.ids[first.source]), " and ", shown(file.ids[first.target]),
             ", which no other edge names; if it is a header, set the option `header`"));
  }
}

/// A weight, which NetworkX writes as the dictionary {} or {'weight': 0.5}.
template <Real T>
double read_weight(const Table& table, Index column) {
  if (table[column].starts_with('{')) [[unlikely]] {
    if (table[column] == "{}") {
      return 1;
    }
    if (const std::string_view last = table[table.width() - 1];
        table[column] == "{'weight':" && column + 2 == table.width() && last.ends_with('}')) {
      if (const auto weight = parse<double>(last.substr(0, last.size() - 1))) {
        return *weight;
      }
    }
  }
  return table.number<T>(column);
}

template <Real T>
GraphFile<T> parse_edge_list(std::string_view bytes, TableOptions options, Notes& notes) {
  GraphFile<T> file{.node_set = NodeSet::mentioned};
  EdgeListPreface preface(bytes);
  if (preface.ids && preface.ids->size() > 0 && !preface.ids->number(0)) {
    // Only `write_edge_list` lists names, and no name may be mistaken for a header or a number.
    options.text_ids = true;
    options.header = options.header.value_or(false);
  }
  Table table(bytes, options, notes);
  if (!table.sample().empty()) {
    const auto [source, target, weight] =
        choose_columns(table, {Role::source, Role::target, Role::weight}, options, notes);
    IdReader ids(options.text_ids);
    file.edges.reserve(
        std::min<Index>(std::count(bytes.begin(), bytes.end(), '\n') + 1, std::ssize(bytes) / 4));
    while (table.next()) {
      file.edges.push_back({ids.key(table[source], table.line()),
                            ids.key(table[target], table.line()),
                            weight < 0 ? 1 : read_weight<T>(table, weight)});
    }
    require(table.width() != 4 || file.edges.size() != 4 || !table.names().empty() ||
                !options.columns.empty() || !table.is_numeric(3) ||
                table.sample()[0].fields[3].size() > 8,
            "its 4 x 4 numbers may be edges or an adjacency matrix; if they are edges, set the "
            "option `columns`");
    file.ids = ids.finish(
        [&](const auto& visit) {
          for (Edge& edge : file.edges) {
            visit(edge.source);
            visit(edge.target);
          }
        },
        notes);
    if (!options.header) {
      question_first_row(table, source, target, file, notes);
    }
  }
  if (preface.ids) {
    declare_nodes(file, std::move(*preface.ids), "its comments");
  } else if (preface.count && *preface.count != file.ids.size()) {
    notes.push_back(text("a comment gives ", *preface.count, " nodes, but the edges name ",
                         file.ids.size(), " (see the option `nodes`)"));
  }
  return file;
}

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
