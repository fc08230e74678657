#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/graph/components.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/tasks/split.hpp>
#include <vector>

namespace graphonet::examples::oversmoothing {

/// The number of features that are drawn where there are none.
inline constexpr Index drawn_features = 32;

/// What every network of the experiment sees: the largest component of a graph.
struct Task {
  Graph<float> graph;           ///< Undirected, with loops, and of weight 1 throughout.
  std::vector<Index> nodes;     ///< Node i is `nodes[i]` of the whole graph.
  Features<float> input;        ///< As given, and sparse if most are 0.
  Index classes = 0;            ///< 0 until `add_labels`.
  Batch<float> training{};      ///< Set by `add_labels`.
  std::vector<Index> tested{};  ///< Set by `add_labels`.
};

/// Four sparse communities of about 100 nodes, whose features hint at the community.
inline Dataset<float> sampled_dataset(Key key) {
  constexpr Index nodes = 400;
  const BlockGraphon blocks(0.05 * Matrix<double>::Identity(4, 4).array() + 0.002);
  const SampledGraph<float> drawn = sample(blocks, nodes, key.child(0));
  Dataset<float> data;
  data.graph = drawn.adjacency();
  data.features = Random(key.child(1)).normal_matrix(nodes, drawn_features);
  data.labels.class_names = {"0", "1", "2", "3"};
  for (Index node = 0; node < nodes; ++node) {
    data.labels.classes.push_back(blocks.block(drawn.latents()[node]));
    data.features(node, data.labels.classes.back()) += 2;
  }
  return data;
}

/// The task on `data`, with standard normal features if it has none. Throws if it has no nodes.
inline Task make_task(const Dataset<float>& data, Key key) {
  if (data.graph.size() == 0) {
    throw Error("the graph has no nodes");
  }
  const auto [component, nodes] = largest_component(with_reverse_edges(data.graph));
  SparseMatrix<float> pattern = with_loops(component).to_sparse();
  pattern.coeffs().setOnes();
  Matrix<float> x = Random(key).normal_matrix(component.size(), drawn_features);
  if (data.feature_count() > 0) {
    x = Features<float>(data.sparse_features()).select(nodes).to_dense();
  }
  Task task{.graph = Graph<float>(pattern), .nodes = nodes, .input = x};
  if ((x.array() != 0).count() < x.size() / 4) {
    task.input = SparseMatrix<float>(x.sparseView());
  }
  return task;
}

/// Readies `task` for training on the first split of `data`. Throws if the component has no node
/// with a class to train on, or none to test on.
inline void add_labels(Task& task, const Dataset<float>& data, Key key) {
  const DataSplit split = choose_split(data, 0, key);
  if (data.labels.classes.empty()) {
    throw Error("the labels are real numbers, but training needs classes");
  }
  std::vector<bool> trains(data.graph.size());
  std::vector<bool> tests(data.graph.size());
  for (const Index node : split.train) {
    trains[node] = true;
  }
  for (const Index node : split.test) {
    tests[node] = true;
  }
  const Index n = task.graph.size();
  task.classes = std::ssize(data.labels.class_names);
  task.training = {task.graph, task.input, Matrix<float>(n, 1), Matrix<float>(n, 1)};
  for (Index i = 0; i < n; ++i) {
    task.training.target(i) = static_cast<float>(data.labels.classes[task.nodes[i]]);
    task.training.weights(i) = trains[task.nodes[i]] ? 1 : 0;
    if (tests[task.nodes[i]]) {
      task.tested.push_back(i);
    }
  }
  if (task.training.weights.isZero() || task.tested.empty()) {
    throw Error("the largest component has no training nodes or no test nodes");
  }
}

}  // namespace graphonet::examples::oversmoothing
