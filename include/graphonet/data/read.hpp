#pragma once

#include <filesystem>
#include <graphonet/data/detail/collections/layouts.hpp>
#include <graphonet/data/detail/encoding.hpp>
#include <graphonet/data/detail/read_rows.hpp>
#include <graphonet/data/detail/split_notes.hpp>
#include <graphonet/graph/batch_graphs.hpp>

namespace graphonet {
namespace detail {

template <Real T>
GraphFile<T> parse_graph(const std::filesystem::path& path, std::string_view bytes,
                         const DatasetOptions& options, Notes& notes) {
  switch (find_format(path, bytes, options.nodes || !options.features.empty())) {
    case Format::npy:
      return graph_from_array<T>(NpyArray(bytes), notes);
    case Format::npz:
      if (const FileSet files(bytes); has_tu_layout(files) || has_ogb_layout(files)) {
        return read_layout<T>(files, options, notes);
      }
      return NpzGraphReader<T>(NpzArchive(bytes), notes).read(options);
    case Format::matrix_market:
      return graph_from_entries<T>(MarketReader(bytes).read<T>(), 1);
    default:
      try {
        return parse_edge_list<T>(bytes, options, notes);
      } catch (const Error& error) {
        require(!may_be_metis(path, bytes), error.what(),
                ". It may be a METIS file, whose lines list neighbours; save an edge list, with a "
                "line for each pair");
        throw;
      }
  }
}

/// Holds `first` against the ids that a file declares, or takes it off an array that counts from
/// it.
template <Real T>
void apply_first_id(GraphFile<T>& file, Index first) {
  if (file.declares_ids) {
    const Ids counted = Ids::counting(file.ids.size(), first);
    for (Index node = 0; node < counted.size(); ++node) {
      require(file.ids[node] == counted[node], "it declares the id ", shown(file.ids[node]),
              " where the option `first_id` would put ", counted[node], "; leave that option out");
    }
  }
  const auto is_below = [&](const Edge& edge) {
    return std::min(edge.source, edge.target) < first;
  };
  if (file.node_set == NodeSet::from_zero && first > 0 && !file.edges.empty() &&
      std::none_of(file.edges.begin(), file.edges.end(), is_below)) {
    for (Edge& edge : file.edges) {
      edge = {edge.source - first, edge.target - first, edge.weight};
    }
    file.ids = Ids::counting(file.ids.size() - first);
  }
}

/// Applies the options `nodes` and `first_id`.
template <Real T>
void settle_nodes(GraphFile<T>& file, const DatasetOptions& options, Index bytes) {
  if (options.first_id) {
    apply_first_id(file, *options.first_id);
  }
  const Index named = file.ids.size();
  const bool has_tables = !options.features.empty() || !options.labels.empty();
  if (options.nodes) {
    require_node_count(*options.nodes);
    count_nodes(file, *options.nodes, options.first_id, "the options");
  } else if (options.first_id && file.node_set == NodeSet::mentioned && named > 0 && !has_tables) {
    const std::optional<Index> last = file.ids.number(named - 1);
    require(last && *options.first_id >= 0 && *last >= *options.first_id && *last < max_bytes,
            "its ids do not count from ", *options.first_id, " as the option `first_id` says");
    require_plausible_nodes(*last - *options.first_id + 1, bytes);
    count_nodes(file, *last - *options.first_id + 1, options.first_id, "the options");
  } else {
    require_plausible_nodes(named, bytes + file.features.size());
  }
  if (options.first_id && file.node_set != NodeSet::mentioned) {
    file.ids = Ids::counting(file.ids.size(), *options.first_id);
  }
}

template <Real T>
GraphFile<T> read_graph_file(const std::filesystem::path& path, const DatasetOptions& options,
                             Notes& notes) {
  if (std::error_code unreadable; std::filesystem::is_directory(path, unreadable)) {
    return naming(path.string(), [&] {
      GraphFile<T> file = read_layout<T>(FileSet(path), options, notes);
      settle_nodes(file, options, std::ssize(file.edges) + std::ssize(file.graph_sizes));
      return file;
    });
  }
  return read_noting(path, notes, [&](std::string_view bytes, Notes& own) {
    GraphFile<T> file = parse_graph<T>(path, bytes, options, own);
    if (file.undirected && !options.directed && !options.edges.undirected) {
      own.emplace_back(
          "by its header or format its edges go both ways (see the option `directed`)");
    }
    settle_nodes(file, options, std::ssize(bytes));
    require(file.node_set != NodeSet::mentioned || file.ids.size() > 0 || !options.features.empty(),
            "it holds no edges; a graph without any needs the option `nodes`");
    require_features(file.features, options);
    require_features(file.edge_features, options);
    return file;
  });
}

/// The other file of a LINQS pair, in either letter case.
inline std::filesystem::path linqs_file(std::filesystem::path path, const char* lower,
                                        const char* upper) {
  std::error_code unreadable;
  return std::filesystem::exists(path.replace_extension(upper), unreadable)
             ? path
             : path.replace_extension(lower);
}

/// A `.cites` file lists the cited paper first; the edge runs from the citing one.
template <Real T>
GraphFile<T> read_linqs(const std::filesystem::path& path, DatasetOptions options, Notes& notes) {
  const std::filesystem::path cites = linqs_file(path, ".cites", ".CITES");
  const std::filesystem::path content = linqs_file(path, ".content", ".CONTENT");
  // Papers' ids mix numbers and text; the list of papers is what catches a damaged one.
  options.edge_table.text_ids = true;
  options.edge_table.header = options.edge_table.header.value_or(false);
  options.edge_table.columns =
      options.edge_table.columns.empty() ? std::vector<Index>{1, 0} : options.edge_table.columns;
  GraphFile<T> file = read_graph_file<T>(cites, {.edge_table = options.edge_table}, notes);
  std::error_code unreadable;
  if (!std::filesystem::exists(content, unreadable)) {
    notes.push_back(content.string() + " is not there, so there are no features or labels");
    return file;
  }
  const WantedColumns both{.features = true, .labels = true};
  NodeRows<T> papers = read_noting(content, notes, [&](std::string_view bytes, Notes& own) {
    return parse_node_table<T>(bytes, {.id_column = true, .text_ids = true}, nullptr, both, own);
  });
  const std::optional<std::string> unknown = first_unknown(file.ids, *papers.ids);
  if (const Index dropped = renumber(file, *papers.ids); dropped > 0) {
    notes.push_back(text(cites.string(), ": ", dropped, " citation(s) name a paper that ",
                         content.filename().string(), " lacks, such as ", shown(*unknown),
                         ", and are left out"));
  }
  file.node_set = NodeSet::complete;
  file.declares_ids = true;
  naming(content.string(), [&] {
    join(file, std::move(papers), both, options, notes);
    settle_nodes(file, options, file.ids.size());
  });
  return file;
}

/// Joins the files of features and labels to `file`. Returns the path of the labels' file, if any.
template <Real T>
std::filesystem::path read_tables(GraphFile<T>& file, const DatasetOptions& options, Notes& notes) {
  const bool on_nodes = file.label_domain == DomainKind::nodes;
  const bool heads_features = on_nodes && options.labels.empty() && !options.label_heading.empty();
  const std::filesystem::path& labels = heads_features ? options.features : options.labels;
  require(!heads_features || !labels.empty(),
          "a heading for the labels needs a table of `features` or `labels`");
  const bool together = on_nodes && labels == options.features;
  if (!options.features.empty()) {
    read_node_file(options.features, file, {.features = true, .labels = together}, options, notes);
  }
  if (!labels.empty() && !on_nodes) {
    read_row_labels(file, options, notes);
  } else if (!labels.empty() && !together) {
    read_node_file(labels, file, {.labels = true}, options, notes);
  }
  return labels;
}

template <Real T>
Graph<T> build_graph(const GraphFile<T>& file, const EdgeOptions& options) {
  Graph<T> graph = from_edges<T>(file.ids.size(), file.edges, options);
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
  const std::filesystem::path labels = detail::read_tables(file, settled, data.notes);
  data.labels = detail::naming((labels.empty() ? path : labels).string(), [&] {
    return detail::interpret_labels<T>(std::move(file.labels), options.regression, data.notes);
  });
  file.undirected = file.undirected && !options.directed;
  EdgeOptions edges = options.edges;
  if ((file.edge_features.cols() > 0 || file.label_domain == DomainKind::edges) &&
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
