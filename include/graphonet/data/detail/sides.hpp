#pragma once

#include <algorithm>
#include <graphonet/data/detail/read_rows.hpp>
#include <limits>
#include <string>
#include <vector>

// Graphs whose edges lead from one kind of node to another.
namespace graphonet::detail {

/// The side of each node, if no node is both a source and a target, and there are several of each.
template <Real T>
std::vector<Side> sides_by_edges(const GraphFile<T>& file) {
  std::vector<Side> sides(file.ids.size(), Side::neither);
  for (const Edge& edge : file.edges) {
    if (std::exchange(sides[edge.source], Side::source) == Side::target ||
        std::exchange(sides[edge.target], Side::target) == Side::source) {
      return {};
    }
  }
  const bool are_several =
      std::ranges::count(sides, Side::source) > 1 && std::ranges::count(sides, Side::target) > 1;
  return are_several && file.label_domain != DomainKind::graphs ? sides : std::vector<Side>();
}

/// Whether the sources and the targets have ids of their own. Throws if that is unclear, and
/// matters.
template <Real T>
bool has_two_sets_of_ids(const GraphFile<T>& file, const DatasetOptions& options) {
  const bool is_asked = options.two_sided || !options.target_features.empty();
  const bool counts_nodes = options.nodes || options.first_id;
  require(!is_asked || !(options.one_sided || counts_nodes ||
                         file.features.size() + file.kept_sparse.cols() > 0 ||
                         (file.labels.values.size() > 0 && file.label_domain != DomainKind::edges)),
          "it cannot have two sides, since it or the options `one_sided`, `nodes` or `first_id` "
          "give all nodes as one set");
  if (is_asked || options.one_sided || file.declares_sides || counts_nodes) {
    return is_asked || (file.declares_sides && !options.one_sided);
  }
  if ((!file.names_sides && file.doubt_of_sides.empty()) || !sides_by_edges(file).empty()) {
    return false;
  }
  require(file.names_sides || !options.features.empty() || !options.labels.empty(),
          file.doubt_of_sides,
          ", and some ids are in both columns; set the option `two_sided` if those are different "
          "things, or else `one_sided`");
  return file.names_sides;
}

/// The nodes at one `end` of the edges, as a graph of their own without edges.
template <Real T>
GraphFile<T> side_of(const GraphFile<T>& file, Index Edge::* end) {
  std::vector<bool> is_there(file.ids.size());
  for (const Edge& edge : file.edges) {
    is_there[edge.*end] = true;
  }
  std::vector<Index> numbers;
  std::vector<std::string> names;
  for (Index node = 0; node < file.ids.size(); ++node) {
    if (const std::optional<Index> number = file.ids.number(node); is_there[node]) {
      number ? numbers.push_back(*number) : names.push_back(file.ids[node]);
    }
  }
  return {.ids = names.empty() ? Ids::numbers(std::move(numbers)) : Ids::names(std::move(names)),
          .node_set = NodeSet::mentioned};
}

/// MovieLens's tables of users and of films have no header, and the ids first.
inline TableOptions as_movielens(const std::filesystem::path& path, TableOptions options) {
  const std::string name = lower_case(path.filename().string());
  if (is_one_of(name, {"u.user", "u.item", "users.dat", "movies.dat"})) {
    options.separator = !options.separator.empty() ? options.separator
                        : name.ends_with(".dat")   ? "::"
                                                   : "|";
    options.header = options.header.value_or(false);
    options.id_column = options.id_column.value_or(true);
  }
  return options;
}

/// Gives `file` the features of both sides, side by side. A node has a `gap` in the columns of the
/// other.
template <Real T>
void join_features(GraphFile<T>& file, GraphFile<T>& sources, GraphFile<T>& targets, T gap) {
  file.features =
      Matrix<T>::Constant(file.ids.size(), sources.features.cols() + targets.features.cols(), gap);
  file.features.topLeftCorner(sources.features.rows(), sources.features.cols()) = sources.features;
  file.features.bottomRightCorner(targets.features.rows(), targets.features.cols()) =
      targets.features;
  for (const auto& [side, owner] :
       {std::pair(&sources, "source "), std::pair(&targets, "target ")}) {
    side->feature_columns.resize(
        std::max<std::size_t>(side->feature_columns.size(), side->features.cols()));
    for (Index number = 0; FeatureColumn column : side->feature_columns) {
      ++number;
      column.name = owner + (column.name.empty() ? std::to_string(number) : column.name);
      file.feature_columns.push_back(std::move(column));
    }
  }
}

/// Gives the sources and the targets of `file` ids and tables of their own. `read_tables` joins
/// tables to a graph.
template <Real T, class ReadTables>
std::filesystem::path read_sides(GraphFile<T>& file, DatasetOptions options,
                                 const ReadTables& read_tables) {
  GraphFile<T> sources = side_of(file, &Edge::source);
  GraphFile<T> targets = side_of(file, &Edge::target);
  // A model finds its columns afterwards, by the names that they have here.
  options.keep_raw_columns |= !std::exchange(options.feature_columns, {}).empty();
  options.keep_sparse = false;
  options.feature_table = as_movielens(options.features, options.feature_table);
  read_tables(targets,
              {.features = options.target_features,
               .feature_table = as_movielens(options.target_features, options.target_feature_table),
               .keep_raw_columns = options.keep_raw_columns,
               .sort_ids = options.sort_ids});
  const bool on_nodes = file.label_domain == DomainKind::nodes;
  const std::filesystem::path labels =
      on_nodes ? options.labels : std::exchange(options.labels, {});
  options.find_labels &= on_nodes;
  read_tables(sources, on_nodes ? options
                                : DatasetOptions{.features = options.features,
                                                 .feature_table = options.feature_table,
                                                 .keep_raw_columns = options.keep_raw_columns,
                                                 .sort_ids = options.sort_ids});
  const bool has_targets_ids =
      file.edge_headings.size() >= 2 && folded(sources.id_heading) == folded(file.edge_headings[1]);
  require(!has_targets_ids && !is_one_of(lower_case(options.features.filename().string()),
                                         {"u.item", "movies.dat"}),
          options.features.string(),
          ": it is a table of the targets, but the option `features` is for the sources; see the "
          "option `target_features`");
  Ids both = Ids::of_sides(sources.ids, targets.ids);
  std::vector<std::pair<Index, Index>> places(file.ids.size());
  for (Index node = 0; node < file.ids.size(); ++node) {
    places[node] = {both.find_source(file.ids[node]).value_or(-1),
                    both.find_target(file.ids[node]).value_or(-1)};
  }
  for (Edge& edge : file.edges) {
    edge = {places[edge.source].first, places[edge.target].second, edge.weight};
  }
  file.ids = std::move(both);
  join_features(file, sources, targets,
                options.keep_raw_columns ? std::numeric_limits<T>::quiet_NaN() : T{0});
  file.id_heading = sources.id_heading;
  if (on_nodes) {
    file.splits = std::move(sources.splits);
    file.labels = std::move(sources.labels);
    Matrix<double>& values = file.labels.values;
    values.conservativeResizeLike(
        Matrix<double>::Constant(values.size() > 0 ? file.ids.size() : 0, values.cols(), no_label));
  } else {
    read_tables(file, {.labels = labels,
                       .label_table = options.label_table,
                       .label_heading = options.label_heading});
  }
  return labels;
}

}  // namespace graphonet::detail
