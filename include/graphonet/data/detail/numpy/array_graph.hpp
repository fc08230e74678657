#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/coordinate_matrix.hpp>
#include <graphonet/data/npy.hpp>

// Graphs and labels out of single arrays.
namespace graphonet::detail {

template <Real T>
GraphFile<T> graph_from_entries(CoordinateMatrix entries, Index first_id = 0) {
  require(entries.rows == entries.cols, "a graph's matrix must be square, not ", entries.rows,
          " x ", entries.cols);
  return {.edges = std::move(entries.list), .ids = Ids::counting(entries.rows, first_id)};
}

/// From 2 × E or E × 2; `by_columns` says which a 2 × 2 array is.
inline Buffer<Edge> edges_from_pairs(const NpyArray& array, bool by_columns) {
  if (array.size() == 0) {
    return {};
  }
  const auto [rows, cols] = array.rows_and_cols();
  require(array.shape().size() == 2 && (rows == 2 || cols == 2), "its shape is ",
          shape_text(array.shape()), "; it must be (2, edges) or (edges, 2)");
  by_columns = rows == cols ? by_columns : rows == 2;
  const std::vector<Index> nodes = array.integers();
  const Index count = std::ssize(nodes) / 2;
  Buffer<Edge> edges(count);
  for (Index e = 0; e < count; ++e) {
    edges[e] = by_columns ? Edge{nodes[e], nodes[count + e]} : Edge{nodes[2 * e], nodes[2 * e + 1]};
  }
  return edges;
}

/// Numbers the nodes from 0 to the highest that an edge names.
template <Real T>
GraphFile<T> graph_from_numbered(Buffer<Edge> edges) {
  Index last = -1;
  for (Index e = 0; e < std::ssize(edges); ++e) {
    const auto [low, high] = std::minmax(edges[e].source, edges[e].target);
    require(low >= 0 && high < std::numeric_limits<NodeId>::max(), "edge ", e, " (",
            edges[e].source, " -> ", edges[e].target, ") is out of range");
    last = std::max(last, high);
  }
  return {
      .edges = std::move(edges), .ids = Ids::counting(last + 1), .node_set = NodeSet::from_zero};
}

/// An adjacency matrix, pairs of nodes, or rows of source, target and weight.
template <Real T>
GraphFile<T> graph_from_array(const NpyArray& array, Notes& notes) {
  const auto [rows, cols] = array.rows_and_cols();
  require(array.shape().size() == 2 && (rows == cols || rows == 2 || cols == 2 || cols == 3),
          "its shape is ", shape_text(array.shape()),
          "; a graph is (nodes, nodes), (2, edges), (edges, 2) or (edges, 3)");
  require(rows != 2 || cols != 2 || array.is_float(),
          "a 2 x 2 array of integers may be two edges or an adjacency matrix; save it in an NPZ"
          " file under the key 'edge_index' or 'edges', or a matrix as floats");
  if (rows != cols && (rows == 2 || cols == 2)) {
    require(cols != 3 || !array.is_float(),
            "a 2 x 3 array of floats may be three edges, or two with weights; save it in an NPZ "
            "file under the key 'edge_index'");
    return graph_from_numbered<T>(edges_from_pairs(array, true));
  }
  const Matrix<double> values = array.matrix<double>();
  CoordinateMatrix entries{.rows = rows, .cols = cols};
  if (rows != cols) {
    for (Index e = 0; e < rows; ++e) {
      const auto source = whole(values(e, 0));
      const auto target = whole(values(e, 1));
      require(source && target, "row ", e, " joins ", values(e, 0), " and ", values(e, 1),
              "; nodes are whole numbers");
      entries.list.push_back({*source, *target, values(e, 2)});
    }
    return graph_from_numbered<T>(std::move(entries.list));
  }
  if (rows == 2 || rows == 3) {
    notes.push_back(text("the array is read as an adjacency matrix, not as ", rows, " edges"));
  }
  for (Index at = 0; at < values.size(); ++at) {
    if (values.data()[at] != 0) {
      entries.add(at / cols, at % cols, values.data()[at]);
    }
  }
  return graph_from_entries<T>(std::move(entries));
}

inline RawLabels labels_from_array(const NpyArray& array) {
  if (!array.is_text()) {
    return {.values = array.matrix<double>(), .integer_type = !array.is_float()};
  }
  require(array.rows_and_cols().second == 1, "its shape is ", shape_text(array.shape()),
          "; text labels must be one column");
  return labels_from_text(array.strings());
}

}  // namespace graphonet::detail
