#pragma once

#include <graphonet/tasks.hpp>
#include <string>
#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test {

/// Nodes of two classes in turn, whose edges stay within a class. The column "a" hints at the
/// class.
inline Dataset<double> planted(Index nodes, std::uint64_t seed = 1) {
  Random random(Key{seed});
  Dataset<double> data;
  std::vector<Edge> edges;
  data.features = random.normal_matrix<double>(nodes, 1);
  for (Index node = 0; node < nodes; ++node) {
    edges.push_back({node, 2 * random.below(nodes / 2) + node % 2});
    data.labels.classes.push_back(node % 2);
    data.features(node, 0) += static_cast<double>(2 * (node % 2));
  }
  data.graph = from_edges<double>(nodes, edges, {.undirected = true});
  data.labels.class_names = {"no", "yes"};
  data.feature_columns = {{"a"}};
  return data;
}

/// Appends a column of numbers to the nodes' features.
inline void add_column(Dataset<double>& data, const std::string& name,
                       const Matrix<double>& values) {
  data.features.conservativeResize(values.rows(), data.features.cols() + 1);
  data.features.rightCols(1) = values;
  data.feature_columns.push_back({name});
}

inline std::vector<Index> coin_flips(Index count, std::uint64_t seed) {
  Random random(Key{seed});
  std::vector<Index> flips(count);
  for (Index& flip : flips) {
    flip = random.below(2);
  }
  return flips;
}

inline Matrix<double> as_column(const std::vector<Index>& numbers) {
  return ConstView<Index>(numbers.data(), std::ssize(numbers), 1).cast<double>();
}

/// A short run of a small network on the whole graph.
inline FitOptions quick(Index epochs = 30) {
  return {.width = 8, .training = Training::full, .epochs = epochs, .baseline = false};
}

inline std::string joined(const std::vector<std::string>& notes) {
  std::string all;
  for (const std::string& note : notes) {
    all += note + '\n';
  }
  return all;
}

}  // namespace graphonet::test
