#pragma once

#include <filesystem>
#include <graphonet/data/detail/encoding.hpp>
#include <graphonet/data/detail/read_graph.hpp>
#include <graphonet/data/detail/sides.hpp>
#include <graphonet/data/detail/split_notes.hpp>
#include <graphonet/graph/batch_graphs.hpp>

namespace graphonet {
namespace detail {

/// Joins the files of features and labels to `file`. Returns the path of the labels' file, if any.
template <Real T>
std::filesystem::path read_tables(GraphFile<T>& file, const DatasetOptions& options, Notes& notes) {
  const bool on_nodes = file.label_domain == DomainKind::nodes;
  const bool heads_features = on_nodes && options.labels.empty() && !options.label_heading.empty();
  const std::filesystem::path& labels = heads_features ? options.features : options.labels;
  require(!heads_features || !labels.empty(),
          "a heading for the labels needs a table of `features` or `labels`");
  const bool together = on_nodes && labels == options.features;
  if (options.feature_rows && !options.features.empty()) {
    number_feature_rows(file, options, notes);
  } else if (!options.features.empty()) {
    read_node_file(options.features, file, {.features = true, .labels = together}, options, notes);
  }
  if (!labels.empty() && !on_nodes) {
    read_row_labels(file, options, notes);
  } else if (!labels.empty() && !together) {
    read_node_file(labels, file, {.labels = true}, options, notes);
  }
  return labels;
}

/// `file` loses its edges, which take more memory than the graph.
template <Real T>
Graph<T> build_graph(GraphFile<T>& file, const EdgeOptions& options) {
  Graph<T> graph = from_edges<T>(file.ids.size(), std::exchange(file.edges, {}), options);
  if (file.undirected) {
    graph = with_reverse_edges(graph);
  }
  return file.label_domain == DomainKind::graphs ? batch_graphs(graph, file.graph_sizes) : graph;
}

}  // namespace detail

/// Reads a graph, with the features, labels and splits that its file holds or `options` names. The
/// content picks the format: an edge list, Matrix Market, NPY, NPZ or a collection as
/// `read_collection` takes it; a LINQS `.cites` or `.content` file brings in the other. In a
/// matrix, rows are sources and columns targets. Tables are joined to the nodes by id if they carry
/// ids, and otherwise by row. Throws, with the file, the line or key, and the cause, on what is
/// damaged, ambiguous or past a limit.
template <Real T = float>
Dataset<T> read_dataset(const std::filesystem::path& path, const DatasetOptions& options = {}) {
  DatasetOptions settled = options;
  if (!options.label_domain && detail::features_hold_labels(options)) {
    settled.label_domain = DomainKind::nodes;
  }
  const DomainKind asked = options.label_domain.value_or(DomainKind::nodes);
  detail::require(
      asked == DomainKind::nodes || asked == DomainKind::edges || asked == DomainKind::graphs,
      "labels can be read for nodes, edges or graphs");
  detail::require(!options.directed || !options.edges.undirected,
                  "the edges cannot be taken as both directed and undirected");
  Dataset<T> data;
  const bool is_linqs =
      detail::is_one_of(detail::lower_case(path.extension().string()), {".cites", ".content"});
  detail::GraphFile<T> file = is_linqs ? detail::read_linqs<T>(path, settled, data.notes)
                                       : detail::read_graph_file<T>(path, settled, data.notes);
  detail::require(asked != DomainKind::graphs || file.label_domain == asked, path.string(),
                  ": it is one graph; a collection is a folder, a zip archive or an NPZ file");
  if (asked == DomainKind::edges && file.label_domain != asked) {
    file.label_domain = asked;
    file.labels = {};
  }
  // Runs and models of earlier releases, which take weights by place, kept the order of appearance.
  if (options.sort_ids && !options.weight_by_place && file.node_set == detail::NodeSet::mentioned &&
      file.ids.size() > 0 && !file.ids.number(0) && options.feature_table.id_column != false &&
      options.label_table.id_column != false) {
    detail::renumber(file, detail::sorted(file.ids));
  }
  const auto read_tables = [&](detail::GraphFile<T>& graph, const DatasetOptions& tables) {
    return detail::read_tables(graph, tables, data.notes);
  };
  const bool parts =
      detail::naming(path.string(), [&] { return detail::has_two_sets_of_ids(file, options); });
  const std::filesystem::path labels =
      parts ? detail::read_sides(file, settled, read_tables) : read_tables(file, settled);
  if (parts) {
    data.sides.assign(file.ids.source_count(), Side::source);
    data.sides.resize(file.ids.size(), Side::target);
  } else if (!options.one_sided) {
    data.sides = detail::sides_by_edges(file);
  }
  if (parts && !options.two_sided) {
    data.notes.push_back(path.string() +
                         ": its sources and targets are different things, even where their ids are "
                         "equal (see the option `one_sided`)");
  }
  detail::require(options.relation.empty() || !file.edge_types.empty() || file.edges.empty() ||
                      file.label_domain == DomainKind::edges,
                  path.string(),
                  ": only an edge list in text has a column for the option `relation`");
  data.labels = detail::naming((labels.empty() ? path : labels).string(), [&] {
    return detail::interpret_labels<T>(std::move(file.labels), options.regression, data.notes);
  });
  file.undirected = file.undirected && !options.directed;
  EdgeOptions edges = options.edges;
  if ((file.edge_features.cols() > 0 || file.label_domain == DomainKind::edges ||
       !file.edge_types.empty()) &&
      edges.duplicates != DuplicatePolicy::refuse) {
    edges.duplicates = DuplicatePolicy::keep;
  }
  data.graph = detail::naming(path.string() + " (with nodes numbered from 0)",
                              [&] { return detail::build_graph(file, edges); });
  data.label_domain = file.label_domain;
  data.edge_options = edges;
  data.directed = options.directed;
  data.edge_features = std::move(file.edge_features);
  data.features =
      file.features.size() == 0 ? Matrix<T>(file.ids.size(), 0) : std::move(file.features);
  data.kept_sparse.swap(file.kept_sparse);
  data.ids = std::move(file.ids);
  data.edge_types = std::move(file.edge_types);
  data.relation_names = std::move(file.relation_names);
  data.relation_heading = std::move(file.relation_heading);
  data.splits = std::move(file.splits);
  data.id_heading = std::move(file.id_heading);
  data.edge_headings = std::move(file.edge_headings);
  data.feature_columns = std::move(file.feature_columns);
  data.edge_feature_columns = std::move(file.edge_feature_columns);
  detail::encode_as_given(data, options.feature_columns, options.edge_feature_columns);
  detail::note_faults_of_splits(data);
  return data;
}

/// `read_dataset` for a collection of graphs with a label for each: the TU layout or the Open Graph
/// Benchmark's, in a folder or a zip archive, or an NPZ file with `node_ptr` or `batch`.
/// `options.label_domain` is not read.
template <Real T = float>
Dataset<T> read_collection(const std::filesystem::path& path, DatasetOptions options = {}) {
  options.label_domain = DomainKind::graphs;
  return read_dataset<T>(path, options);
}

/// Reads a matrix as it stands: from NPY (a vector is one column), Matrix Market, an NPZ file of
/// one array or from SciPy, or a text table, less any title, header and column headed as ids.
/// Throws as `read_dataset` does.
template <Real T = float>
Matrix<T> read_matrix(const std::filesystem::path& path, const TableOptions& options = {}) {
  detail::Notes unused;
  return detail::read_noting(path, unused, [&](std::string_view bytes, detail::Notes& notes) {
    return detail::parse_node_rows<T>(detail::find_format(path, bytes), bytes, options, nullptr,
                                      {.features = true}, notes)
        .features;
  });
}

}  // namespace graphonet

GRAPHONET_COMPILE(read_dataset)
GRAPHONET_COMPILE(read_matrix)
