#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/tasks/split.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace graphonet::examples::classify {

/// The whole graph, twice: once with only its training nodes counting, once its validation nodes.
struct Task {
  DataSplit split;
  Batch<float> training;
  Batch<float> validation;
};

/// Bags of words stay sparse, with each row summing to 1. Other features are standardised.
inline Features<float> prepare_features(const Dataset<float>& data) {
  const SparseMatrix<float> x = data.sparse_features();
  if ((x.coeffs() >= 0).all() && x.nonZeros() < x.rows() * x.cols() / 4) {
    const Vector<float> sums =
        (x * Vector<float>::Ones(x.cols())).cwiseMax(std::numeric_limits<float>::min());
    return SparseMatrix<float>(sums.cwiseInverse().asDiagonal() * x);
  }
  Eigen::ArrayXXd dense = Matrix<float>(x).cast<double>();
  dense.rowwise() -= dense.colwise().mean().eval();
  const Eigen::ArrayXXd deviation = dense.square().colwise().mean().sqrt();
  return dense.rowwise() / (deviation > 1e-12).select(deviation, 1).row(0);
}

/// Adds each missing reverse edge. Throws unless the nodes have features and classes.
inline Task make_task(const Dataset<float>& data, Index split, Key key) {
  Task task{.split = choose_split(data, split, key)};
  if (data.labels.classes.empty()) {
    throw Error("the labels are real numbers, not classes");
  }
  if (task.split.test.empty()) {
    throw Error("the split has no labelled nodes for a test");
  }
  if (data.feature_count() == 0) {
    throw Error("the nodes have no features; give them with --features");
  }
  const Index nodes = data.graph.size();
  const Batch<float> all{
      .graph = with_reverse_edges(data.graph),
      .input = prepare_features(data),
      .target = ConstView<Index>(data.labels.classes.data(), nodes, 1).cast<float>(),
      .weights = Matrix<float>::Zero(nodes, 1)};
  const auto only = [&](const std::vector<Index>& counted) {
    Batch<float> batch = all;
    for (const Index node : counted) {
      batch.weights(node) = 1;
    }
    return batch;
  };
  task.training = only(task.split.train);
  task.validation = only(task.split.validation);
  return task;
}

}  // namespace graphonet::examples::classify
