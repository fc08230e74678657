#pragma once

#include <graphonet/data/detail/collections/file_set.hpp>
#include <initializer_list>
#include <numeric>

// Collections of graphs that are spread over several text files.
namespace graphonet::detail {

/// Those of the tables with `endings` that exist, side by side. `source` gives their `rows`.
template <Real T>
Matrix<T> joined_columns(const FileSet& files, std::initializer_list<std::string_view> endings,
                         Index rows, std::string_view things, std::string_view source,
                         Notes& notes) {
  Matrix<T> all(rows, 0);
  for (const std::string_view ending : endings) {
    if (const auto table = files.find(ending, notes)) {
      table->expect_rows(rows, things, source);
      all.conservativeResize(rows, all.cols() + table->values.cols());
      all.rightCols(table->values.cols()) = table->values.cast<T>();
    }
  }
  return all;
}

inline Buffer<Edge> edges_of(const NumberTable& table, Index first) {
  const std::vector<Index> ends = table.integers(2);
  Buffer<Edge> edges(ends.size() / 2);
  for (Index edge = 0; edge < std::ssize(edges); ++edge) {
    edges[edge] = {ends[2 * edge] - first, ends[2 * edge + 1] - first};
  }
  return edges;
}

inline RawLabels graph_labels(const std::optional<NumberTable>& table, Index graphs,
                              std::string_view source) {
  if (!table) {
    return {};
  }
  table->expect_rows(graphs, "graphs", source);
  return {.values = table->values, .integer_type = true, .has_marks = false};
}

/// The layout of Morris and others, "TUDataset", 2020. Nodes and graphs are numbered from 1.
template <Real T>
GraphFile<T> read_tu_layout(const FileSet& files, Notes& notes) {
  const NumberTable pairs = files.get("_A.txt", notes);
  const NumberTable indicator = files.get("_graph_indicator.txt", notes);
  const std::vector<Index> owners = indicator.integers(1);
  const Index nodes = std::ssize(owners);
  require(nodes > 0, indicator.name, ": it lists no nodes");
  GraphFile<T> file{.edges = edges_of(pairs, 1),
                    .ids = Ids::counting(nodes, 1),
                    .graph_sizes = sizes_from_owners(owners, 1, indicator.places())};
  for (Index edge = 0; edge < std::ssize(file.edges); ++edge) {
    const auto [low, high] = std::minmax(file.edges[edge].source, file.edges[edge].target);
    if (low < 0 || high >= nodes) {
      fail(pairs.place(edge), ": there is no node ", (low < 0 ? low : high) + 1, "; ",
           indicator.name, " gives the nodes 1 to ", nodes);
    }
    if (owners[low] != owners[high]) {
      fail(pairs.place(edge), ": the edge joins graphs ", owners[low], " and ", owners[high],
           "; each must stay within one");
    }
  }
  file.features = joined_columns<T>(files, {"_node_labels.txt", "_node_attributes.txt"}, nodes,
                                    "nodes", indicator.name, notes);
  file.edge_features = joined_columns<T>(files, {"_edge_labels.txt", "_edge_attributes.txt"},
                                         std::ssize(file.edges), "edges", pairs.name, notes);
  const auto classes = files.find("_graph_labels.txt", notes, true);
  file.labels = graph_labels(classes ? classes : files.find("_graph_attributes.txt", notes, true),
                             std::ssize(file.graph_sizes), indicator.name);
  file.labels.integer_type = classes.has_value();
  return file;
}

/// One for each folder that has the files train, valid and test, in alphabetical order.
inline std::vector<DataSplit> read_ogb_splits(const FileSet& files, Index graphs, Notes& notes) {
  std::vector<DataSplit> splits;
  for (const std::string& name : files.all_ending("/train.csv")) {
    const std::string folder = '/' + name.substr(0, name.rfind('/') + 1);
    const auto read = [&](const char* part) {
      const NumberTable table = files.get(folder + part, notes);
      return part_of_split(table.integers(1), graphs, table.places());
    };
    splits.push_back({read("train.csv"), read("valid.csv"), read("test.csv")});
  }
  return splits;
}

/// The raw layout of Hu and others, "Open Graph Benchmark", 2020. The nodes of each graph are
/// numbered from 0, and an edge is listed in one direction for both.
template <Real T>
GraphFile<T> read_ogb_layout(const FileSet& files, Notes& notes) {
  const NumberTable pairs = files.get("/edge.csv", notes);
  const NumberTable node_list = files.get("/num-node-list.csv", notes);
  const NumberTable edge_list = files.get("/num-edge-list.csv", notes);
  const std::vector<Index> sizes = node_list.integers(1);
  const std::vector<Index> counts = edge_list.integers(1);
  const Index nodes = std::reduce(sizes.begin(), sizes.end());
  require(!sizes.empty(), node_list.name, ": it lists no graphs");
  edge_list.expect_rows(std::ssize(sizes), "graphs", node_list.name);
  pairs.expect_rows(std::reduce(counts.begin(), counts.end()), "edges", edge_list.name);
  GraphFile<T> file{.edges = edges_of(pairs, 0),
                    .ids = Ids::counting(nodes),
                    .undirected = true,
                    .graph_sizes = sizes};
  place_edges(file.edges, sizes, counts, true, pairs.places());
  file.features =
      joined_columns<T>(files, {"/node-feat.csv"}, nodes, "nodes", node_list.name, notes);
  file.edge_features = joined_columns<T>(files, {"/edge-feat.csv"}, std::ssize(file.edges), "edges",
                                         edge_list.name, notes);
  file.labels =
      graph_labels(files.find("/graph-label.csv", notes, true), std::ssize(sizes), node_list.name);
  file.splits = read_ogb_splits(files, std::ssize(sizes), notes);
  return file;
}

inline bool has_tu_layout(const FileSet& files) { return !files.all_ending("_A.txt").empty(); }
inline bool has_ogb_layout(const FileSet& files) { return !files.all_ending("/edge.csv").empty(); }

template <Real T>
GraphFile<T> read_layout(const FileSet& files, const DatasetOptions& options, Notes& notes) {
  require(has_tu_layout(files) || has_ogb_layout(files),
          "cannot read it: a directory must hold a collection of graphs, with a file NAME_A.txt or "
          "edge.csv.gz");
  require(files.all_ending("/node-label.csv").empty(),
          "it has labels on nodes, but of the Open Graph Benchmark's folders only collections of "
          "graphs are read; give its files one by one");
  require(options.label_domain.value_or(DomainKind::graphs) == DomainKind::graphs,
          "it holds a collection of graphs with a label for each, which is for `read_collection` "
          "and `fit --task graphs`");
  GraphFile<T> file =
      has_tu_layout(files) ? read_tu_layout<T>(files, notes) : read_ogb_layout<T>(files, notes);
  file.label_domain = DomainKind::graphs;
  return file;
}

}  // namespace graphonet::detail
