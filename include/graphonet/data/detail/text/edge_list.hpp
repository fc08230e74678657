#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/text/edge_columns.hpp>
#include <graphonet/data/detail/text/edge_doubts.hpp>
#include <graphonet/data/detail/text/edge_kinds.hpp>
#include <graphonet/data/detail/text/edge_preface.hpp>
#include <graphonet/data/detail/text/edge_rows.hpp>
#include <graphonet/data/detail/text/id_reader.hpp>
#include <graphonet/data/detail/text/node_table.hpp>
#include <numeric>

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

/// Fills `file` with the rows of `table`. The ends of its edges are keys of `ids`. Returns the
/// edges that the table calls undirected.
template <Real T>
std::vector<Index> read_edge_rows(Table& table, const EdgeColumns& columns,
                                  const DatasetOptions& options, IdReader& ids,
                                  GraphFile<T>& file) {
  const std::optional<Index> direction = direction_column(table);
  const WantedFeatures wanted{options.keep_raw_columns, options.edge_feature_columns};
  if (columns.features.empty() && wanted.columns.empty() && !columns.label && !direction &&
      !columns.relation && columns.split.empty() &&
      read_plain_edges<T>(table, columns.pair, file.edges)) {
    return {};
  }
  file.edges.clear();
  const auto [source, target, weight] = columns.pair;
  FeatureCells<T> features(table, columns.features, options.edge_table, wanted);
  LabelCells labels;
  TypeReader types;
  SplitColumns split = columns.split;
  std::vector<Index> undirected;
  while (table.next()) {
    if (direction && is_one_of(folded(table[*direction]), {"undirected", "mutual"})) {
      undirected.push_back(std::ssize(file.edges));
    }
    file.edges.push_back({ids.key(table[source], table.line()),
                          ids.key(table[target], table.line()), read_weight<T>(table, weight)});
    features.add(table);
    split.add(table);
    if (columns.label) {
      labels.add(table, *columns.label);
    }
    if (columns.relation) {
      types.add(table, *columns.relation);
    }
  }
  types.finish(file);
  file.edge_feature_columns = features.finish(file.edge_features);
  if (columns.label) {
    file.labels = labels.finish(table, {*columns.label});
    file.label_domain = DomainKind::edges;
  }
  if (!split.empty() && (columns.label || options.label_domain == DomainKind::edges)) {
    file.splits = {split_from_masks(split.masks())};
  }
  return undirected;
}

/// Makes the edges at these places go both ways.
template <Real T>
void mirror_edges(GraphFile<T>& file, std::vector<Index> places) {
  if (places.size() == file.edges.size()) {
    file.undirected = true;
    return;
  }
  require(file.label_domain != DomainKind::edges,
          "only some of its labelled edges are undirected; set the option `directed` to take all "
          "as listed");
  std::erase_if(places,
                [&](Index place) { return file.edges[place].source == file.edges[place].target; });
  file.edge_features.conservativeResize(std::ssize(file.edges) + std::ssize(places),
                                        Eigen::NoChange);
  for (const Index place : places) {
    const Edge edge = file.edges[place];
    file.edge_features.row(std::ssize(file.edges)) = file.edge_features.row(place);
    file.edges.push_back({edge.target, edge.source, edge.weight});
    if (!file.edge_types.empty()) {
      file.edge_types.push_back(file.edge_types[place]);
    }
  }
}

/// In KONECT's bipartite graphs each side counts from 1. Read as one kind, the second goes on from
/// the first.
inline void part_sides(Buffer<Edge>& edges, Index left_nodes, Notes& notes) {
  bool has_zero = false;
  for (const Edge& edge : edges) {
    require(edge.source >= 0 && edge.target >= 0,
            "it is declared bipartite, but its ids are not whole numbers");
    left_nodes = std::max(left_nodes, edge.source);
    has_zero = has_zero || edge.target == 0;
  }
  const Index offset = left_nodes + (has_zero ? 1 : 0);
  for (Edge& edge : edges) {
    edge.target += offset;
  }
  notes.push_back(
      text("it is declared bipartite, so ", offset, " is added to each id of the second column"));
}

inline std::vector<std::string> headings_of(const Table& table, const PairColumns& columns) {
  std::vector<std::string> headings;
  for (const Index column : columns) {
    if (column >= 0 && !table.names().empty()) {
      headings.push_back(table.names()[column]);
    }
  }
  return headings;
}

inline TableOptions as_declared(TableOptions options, const EdgeListPreface& preface) {
  if (preface.ids && preface.ids->size() > 0 && !preface.ids->number(0)) {
    // Only `write_edge_list` lists names, and no name may be mistaken for a header or a number.
    options.text_ids = true;
    options.decimal_comma = options.decimal_comma.value_or(false);
    options.header = options.header.value_or(preface.is_csv);
    options.separator = !options.separator.empty() ? options.separator : preface.is_csv ? "," : " ";
  }
  return options;
}

/// Records which column gives the types of edge. Returns `wanted` with that column as a category,
/// if it is among the features.
template <Real T>
DatasetOptions settle_relation(const Table& table, std::optional<Index> relation,
                               const EdgeColumns& columns, DatasetOptions wanted,
                               GraphFile<T>& file, Notes& notes) {
  if (!relation) {
    return wanted;
  }
  const bool has_header = !table.names().empty();
  file.relation_heading = has_header ? table.names()[*relation] : wanted.relation;
  if (columns.relation && wanted.relation.empty()) {
    notes.push_back(table.describe(*relation) +
                    " is read as the type of each edge (see the option `columns`)");
  }
  if (!wanted.relation.empty() && has_header &&
      std::ranges::count(columns.features, *relation) > 0) {
    wanted.edge_table.category_headings.push_back(wanted.relation);
  }
  return wanted;
}

template <Real T>
GraphFile<T> parse_edge_list(const std::filesystem::path& path, std::string_view bytes,
                             const DatasetOptions& wanted, Notes& notes) {
  EdgeListPreface preface(bytes);
  TableOptions options = as_declared(wanted.edge_table, preface);
  GraphFile<T> file{.node_set = NodeSet::mentioned, .undirected = preface.is_undirected};
  Table table(bytes, options, notes, 2, {wanted.label_heading, wanted.relation});
  if (!table.sample().empty()) {
    if (preface.ids && table.names().empty() && table.width() <= 3 && table.chosen().empty()) {
      options.columns.resize(table.width());  // Its weights are weights, whatever they look like.
      std::iota(options.columns.begin(), options.columns.end(), Index{0});
      table = Table(bytes, options, notes, 2);
    }
    if (!wanted.one_sided && is_named_as_ratings(path) && looks_like_ratings(table)) {
      table.head({"user", "item", "rating", "timestamp"});
    }
    const std::optional<Index> relation = choose_ends(table, wanted);
    question_square(table);
    EdgeColumns columns = assign_edge_columns(table, options, wanted, relation, notes);
    const DatasetOptions settled = settle_relation(table, relation, columns, wanted, file, notes);
    judge_sides(table, columns.pair[0], columns.pair[1], file);
    if (table.chosen().empty() && options.usual_headings.size() == 2) {
      columns.pair[2] = -1;  // The earlier table had no weights.
    }
    file.edge_headings = headings_of(table, columns.pair);
    IdReader ids(options.text_ids);
    const std::vector<Index> undirected = read_edge_rows(table, columns, settled, ids, file);
    if (!undirected.empty() && !wanted.directed && !wanted.edges.undirected) {
      mirror_edges(file, undirected);
    }
    file.declares_sides = preface.left_nodes.has_value();
    if (file.declares_sides && wanted.one_sided) {
      part_sides(file.edges, *preface.left_nodes, notes);
    }
    const auto end_point = [edges = file.edges.data()](Index i) -> Index& {
      return i % 2 == 0 ? edges[i / 2].source : edges[i / 2].target;
    };
    file.ids = ids.finish(2 * std::ssize(file.edges), end_point, notes);
    if (!options.header) {
      question_first_row(table, columns.pair[0], columns.pair[1], file, notes);
      note_numbered_header(table, notes);
    }
    if (!options.header && !preface.ids && !preface.count && !preface.is_undirected) {
      question_counts(table, file);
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
