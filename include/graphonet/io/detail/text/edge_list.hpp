#pragma once

#include <graphonet/io/dataset.hpp>
#include <graphonet/io/detail/text/edge_columns.hpp>
#include <graphonet/io/detail/text/edge_rows.hpp>
#include <graphonet/io/detail/text/id_reader.hpp>
#include <graphonet/io/detail/text/node_table.hpp>

namespace graphonet::detail {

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
  if (file.ids.number(0) || file.edges.size() == 1 ||
      std::any_of(file.edges.begin() + 1, file.edges.end(), touches_first)) {
    return;
  }
  const std::string a = file.ids[first.source];
  const std::string b = file.ids[first.target];
  const auto alike = [](const std::string& x, const std::string& y) {
    return x.size() > 3 && y.starts_with(x.substr(0, 3));
  };
  const auto is_name = [&](Role role) {
    return a.size() > 1 && b.size() > 1 && (names_role(a, role) || names_role(b, role));
  };
  // As with "gene_a,gene_b" above "BRCA1,TP53", or a title of two words above a blank line.
  const bool suspect = !alike(a, file.ids[file.edges[1].source]) &&
                       (alike(a, b) || table.sample()[1].follows_blank || is_name(Role::source) ||
                        is_name(Role::target) || is_name(Role::user) || is_name(Role::id));
  const std::string doubt = text("line ", table.sample()[0].line, " joins ", shown(a), " and ",
                                 shown(b), ", which no other edge names");
  require(!suspect, doubt, ", and may be a header or an edge; set the option `header`");
  notes.push_back(doubt + "; if it is a header, set the option `header`");
}

/// pandas heads unnamed columns 0, 1, 2, which is also an edge of weight 2.
inline void note_numbered_header(const Table& table, Notes& notes) {
  const std::vector<SampleRow>& rows = table.sample();
  const auto has_fraction = [](const SampleRow& row) {
    return row.filled > 2 && !parse<Index>(row.fields[2]);
  };
  if (table.names().empty() && rows[0].fields == std::vector<std::string>{"0", "1", "2"} &&
      std::any_of(rows.begin(), rows.end(), has_fraction)) {
    notes.push_back(text("line ", rows[0].line,
                         " is read as an edge from 0 to 1 of weight 2; if it numbers the columns, "
                         "set the option `header`"));
  }
}

/// Four rows of four small numbers have the shape of a weighted list with times, and of a matrix.
inline bool may_be_adjacency(const Table& table) {
  const auto is_row = [](const SampleRow& row) {
    return all_numeric(row) && parse<Index>(row.fields.back()).value_or(0) < 1000;
  };
  return table.width() == 4 && table.sample().size() == 4 && table.names().empty() &&
         std::all_of(table.sample().begin(), table.sample().end(), is_row);
}

/// Fills `file` with the rows of `table`. The ends of its edges are keys of `ids`.
template <Real T>
void read_edge_rows(Table& table, const EdgeColumns& columns, IdReader& ids, GraphFile<T>& file) {
  if (columns.features.empty() && !columns.label &&
      read_plain_edges<T>(table, columns.pair, file.edges)) {
    return;
  }
  file.edges.clear();
  const auto [source, target, weight] = columns.pair;
  std::vector<T> features;
  LabelCells labels;
  while (table.next()) {
    file.edges.push_back({ids.key(table[source], table.line()),
                          ids.key(table[target], table.line()), read_weight<T>(table, weight)});
    for (const Index column : columns.features) {
      features.push_back(static_cast<T>(table.number<T>(column)));
    }
    if (columns.label) {
      labels.add(table, *columns.label);
    }
  }
  file.edge_features =
      ConstView<T>(features.data(), std::ssize(file.edges), std::ssize(columns.features));
  if (columns.label) {
    file.labels = labels.finish(1);
    file.label_domain = DomainKind::edges;
  }
}

template <Real T>
GraphFile<T> parse_edge_list(std::string_view bytes, const DatasetOptions& wanted, Notes& notes) {
  TableOptions options = wanted.edge_table;
  GraphFile<T> file{.node_set = NodeSet::mentioned};
  EdgeListPreface preface(bytes);
  if (preface.ids && preface.ids->size() > 0 && !preface.ids->number(0)) {
    // Only `write_edge_list` lists names, and no name may be mistaken for a header or a number.
    options.text_ids = true;
    options.decimal_comma = options.decimal_comma.value_or(false);
    options.header = options.header.value_or(false);
    options.separator = options.separator.empty() ? " " : options.separator;
  }
  Table table(bytes, options, notes, 2);
  if (!table.sample().empty()) {
    const EdgeColumns columns = assign_edge_columns(table, options, wanted, notes);
    const auto [source, target, weight] = columns.pair;
    IdReader ids(options.text_ids);
    read_edge_rows(table, columns, ids, file);
    require(!options.columns.empty() || !may_be_adjacency(table),
            "its 4 x 4 numbers may be edges or an adjacency matrix; if they are edges, set the "
            "option `columns`");
    const auto end_point = [edges = file.edges.data()](Index i) -> Index& {
      return i % 2 == 0 ? edges[i / 2].source : edges[i / 2].target;
    };
    file.ids = ids.finish(2 * std::ssize(file.edges), end_point, notes);
    if (!options.header) {
      question_first_row(table, source, target, file, notes);
      note_numbered_header(table, notes);
    }
    if (!file.ids.number(0)) {
      table.note_hidden_rows(notes);
    }
  }
  if (preface.ids) {
    declare_nodes(file, std::move(*preface.ids), "its comments");
    file.declares_ids = true;
  } else if (preface.count && *preface.count != file.ids.size()) {
    notes.push_back(text("a comment gives ", *preface.count, " nodes, but the edges name ",
                         file.ids.size(), " (see the option `nodes`)"));
  }
  return file;
}

}  // namespace graphonet::detail
