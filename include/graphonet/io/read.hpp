#pragma once

#include <filesystem>
#include <graphonet/io/detail/join.hpp>
#include <graphonet/io/detail/numpy/npz_graph.hpp>
#include <graphonet/io/matrix_market.hpp>

namespace graphonet {
namespace detail {

enum class Format : std::uint8_t { npy, npz, matrix_market, table };

/// By content; an extension only decides which reader explains a damaged file.
inline Format find_format(const std::filesystem::path& path, std::string_view bytes,
                          bool may_be_empty = false) {
  require(may_be_empty || !bytes.empty(), "it is empty");
  if (bytes.starts_with(npy_magic)) {
    return Format::npy;
  }
  if (is_zip(bytes)) {
    return Format::npz;
  }
  const std::string extension = lower_case(path.extension().string());
  if (!market_banner(bytes).empty() || extension == ".mtx") {
    return Format::matrix_market;
  }
  require(
      !is_one_of(extension, {".graphml", ".gexf", ".gml", ".dot", ".gv", ".json", ".pt", ".pkl"}),
      extension, " files cannot be read; save an edge list, or a Matrix Market, NPY or NPZ file");
  return extension == ".npy" ? Format::npy : extension == ".npz" ? Format::npz : Format::table;
}

template <Real T>
NodeRows<T> rows_from_array(const NpyArray& array, WantedColumns wanted) {
  return wanted.features ? NodeRows<T>{.features = array.matrix<T>()}
                         : NodeRows<T>{.labels = labels_from_array(array)};
}

template <Real T>
NodeRows<T> rows_from_entries(const CoordinateMatrix& entries, Index bytes, WantedColumns wanted) {
  return wanted.features ? features_from_entries<T>(entries, bytes, wanted.keep_sparse)
                         : NodeRows<T>{.labels = {.values = entries.dense<double>(bytes)}};
}

template <Real T>
NodeRows<T> rows_from_archive(const NpzArchive& archive, WantedColumns wanted, Notes& notes) {
  if (archive.has("format")) {
    return rows_from_entries<T>(read_sparse(archive, ""), archive.bytes(), wanted);
  }
  if (auto rows =
          wanted.features ? archived_features<T>(archive, wanted.keep_sparse) : std::nullopt) {
    return std::move(*rows);
  }
  if (auto labels = wanted.labels ? archived_labels(archive, notes) : std::nullopt) {
    return {.labels = std::move(*labels)};
  }
  const std::vector<std::string> keys = archive.keys();
  require(keys.size() == 1, "it holds ", archive.listing(), "; call the array to read '",
          wanted.features ? 'x' : 'y', "', or save it alone");
  return archive.with(keys[0],
                      [&](const NpyArray& array) { return rows_from_array<T>(array, wanted); });
}

template <Real T>
NodeRows<T> parse_node_rows(Format format, std::string_view bytes, const TableOptions& options,
                            const Ids* nodes, WantedColumns wanted, Notes& notes) {
  switch (format) {
    case Format::npy:
      return rows_from_array<T>(NpyArray(bytes), wanted);
    case Format::npz:
      return rows_from_archive<T>(NpzArchive(bytes), wanted, notes);
    case Format::matrix_market:
      return rows_from_entries<T>(MarketReader(bytes).read(), std::ssize(bytes), wanted);
    default:
      return parse_node_table<T>(bytes, options, nodes, wanted, notes);
  }
}

template <Real T>
GraphFile<T> parse_graph(Format format, std::string_view bytes, const DatasetOptions& options,
                         Notes& notes) {
  switch (format) {
    case Format::npy:
      return graph_from_array<T>(NpyArray(bytes), notes);
    case Format::npz:
      return NpzGraphReader<T>(NpzArchive(bytes), notes).read(options);
    case Format::matrix_market:
      return graph_from_entries<T>(MarketReader(bytes).read(), 1);
    default:
      return parse_edge_list<T>(bytes, options.edge_table, notes);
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
  return read_noting(path, notes, [&](std::string_view bytes, Notes& own) {
    const Format format = find_format(path, bytes, options.nodes || !options.features.empty());
    GraphFile<T> file = parse_graph<T>(format, bytes, options, own);
    settle_nodes(file, options, std::ssize(bytes));
    require(file.node_set != NodeSet::mentioned || file.ids.size() > 0 || !options.features.empty(),
            "it holds no edges; a graph without any needs the option `nodes`");
    require_finite(const_view(file.features), "a feature");
    return file;
  });
}

/// Joins features or labels to the graph; both at once if `wanted` and the file is a table.
template <Real T>
void read_node_file(const std::filesystem::path& path, GraphFile<T>& file, WantedColumns wanted,
                    const DatasetOptions& options, Notes& notes) {
  read_noting(path, notes, [&](std::string_view bytes, Notes& own) {
    const Format format = find_format(path, bytes);
    const TableOptions& table = wanted.features ? options.feature_table : options.label_table;
    const auto read = [&](WantedColumns part) {
      part.keep_sparse = options.keep_sparse;
      part.label_heading = options.label_heading;
      require(!part.labels || part.label_heading.empty() || format == Format::table,
              "the labels are to be found by their heading, but only a text table has headings");
      NodeRows<T> rows = parse_node_rows<T>(format, bytes, table, &file.ids, part, own);
      if (rows.count() > file.ids.size()) {
        require_plausible_nodes(rows.count(), std::ssize(bytes));
      }
      join(file, std::move(rows), part, options, own);
    };
    if (format != Format::table && wanted.features && wanted.labels) {
      require(format == Format::npz, "one matrix cannot be both the features and the labels");
      read({.features = true});
      wanted.features = false;
    }
    read(wanted);
    return true;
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

}  // namespace detail

/// Reads a graph, with the features, labels and splits that its file holds or `options` names. The
/// content picks the format: an edge list, Matrix Market, NPY or NPZ; a LINQS `.cites` or
/// `.content` file brings in the other. In a matrix, rows are sources and columns targets. Tables
/// are joined to the nodes by id if they carry ids, and otherwise by row. Throws, with the file,
/// the line or key, and the cause, on what is damaged, ambiguous or past a limit.
template <Real T = float>
Dataset<T> read_dataset(const std::filesystem::path& path, const DatasetOptions& options = {}) {
  Dataset<T> data;
  const bool is_linqs =
      detail::is_one_of(detail::lower_case(path.extension().string()), {".cites", ".content"});
  detail::GraphFile<T> file = is_linqs ? detail::read_linqs<T>(path, options, data.notes)
                                       : detail::read_graph_file<T>(path, options, data.notes);
  const std::filesystem::path& labels =
      options.labels.empty() && !options.label_heading.empty() ? options.features : options.labels;
  detail::require(options.label_heading.empty() || !labels.empty(),
                  "a heading for the labels needs a table of `features` or `labels`");
  const bool together = labels == options.features;
  if (!options.features.empty()) {
    detail::read_node_file(options.features, file, {.features = true, .labels = together}, options,
                           data.notes);
  }
  if (!labels.empty() && !together) {
    detail::read_node_file(labels, file, {.labels = true}, options, data.notes);
  }
  data.labels = detail::naming((labels.empty() ? path : labels).string(), [&] {
    return detail::interpret_labels<T>(std::move(file.labels), options.regression, data.notes);
  });
  data.graph = detail::naming(path.string() + " (with nodes numbered from 0)", [&] {
    return from_edges<T>(file.ids.size(), file.edges, options.edges);
  });
  if (file.undirected) {
    data.graph = with_reverse_edges(data.graph);
  }
  data.features =
      file.features.size() == 0 ? Matrix<T>(file.ids.size(), 0) : std::move(file.features);
  data.kept_sparse.swap(file.kept_sparse);
  data.ids = std::move(file.ids);
  data.splits = std::move(file.splits);
  return data;
}

/// Reads a matrix as it stands: from NPY (a vector is one column), Matrix Market, an NPZ file of
/// one array or from SciPy, or a text table, less any title, header and column headed as ids.
/// Throws as `read_dataset` does.
template <Real T = float>
Matrix<T> read_matrix(const std::filesystem::path& path, const TableOptions& options = {}) {
  return detail::read_with(path, [&](std::string_view bytes) {
    detail::Notes notes;
    return detail::parse_node_rows<T>(detail::find_format(path, bytes), bytes, options, nullptr,
                                      {.features = true}, notes)
        .features;
  });
}

}  // namespace graphonet

GRAPHONET_COMPILE(read_dataset)
GRAPHONET_COMPILE(read_matrix)
