#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <graphonet/graph/edit.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/train/metrics.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <tasks/prepare.hpp>
#include <utility>
#include <vector>

namespace graphonet::examples {

/// A user's graph, ready for node classification or regression.
struct NodeData {
  Graph<float> graph;
  Ids ids;
  /// Sparse and unscaled if under a tenth of the features are not 0, and otherwise standardised.
  Features<float> input{};
  Matrix<float> target{};  ///< Class numbers, or standardised values.
  DataSplit split;
  std::vector<std::string> class_names;  ///< None for regression.
  std::optional<Scaling> feature_scaling{};
  std::optional<Scaling> target_scaling{};
  ModelUsage usage{};
  std::vector<std::string> notes;

  Index classes() const { return std::ssize(class_names); }
  /// The width of a model's output. Two classes share one logit.
  Index outputs() const { return classes() > 2 ? classes() : target.cols(); }
  /// Whether under a tenth of the nodes are for training.
  bool has_few_labels() const { return 10 * std::ssize(split.train) < graph.size(); }
  /// Whether passes over the whole graph should go in pieces.
  bool is_large() const { return graph.size() + graph.entries() > 4'000'000; }

  /// 1 for the training nodes, and 0 for the others.
  Matrix<float> training_weights() const {
    Matrix<float> weights = Matrix<float>::Zero(graph.size(), 1);
    for (const Index node : split.train) {
      weights(node) = 1;
    }
    return weights;
  }

  /// The score of `output`, which has a row for each of `nodes`.
  double score(const Matrix<float>& output, const std::vector<Index>& nodes) const {
    const Matrix<float> wanted = target(nodes, Eigen::all);
    std::vector<Index> rows(nodes.size());
    std::iota(rows.begin(), rows.end(), Index{0});
    if (target_scaling) {
      return rmse(target_scaling->undo(output), target_scaling->undo(wanted), rows);
    }
    return classes() == 2 ? roc_auc(output, wanted, rows) : accuracy(output, wanted, rows);
  }
};

inline Features<float> prepare_features(Dataset<float>& raw, std::optional<Scaling>& scaling) {
  const Index size = raw.graph.size() * raw.feature_count();
  if (raw.feature_count() == 0) {
    raw.notes.emplace_back("the nodes have no features, so each gets the number 1");
    return Matrix<float>::Ones(raw.graph.size(), 1);
  }
  if (raw.kept_sparse.nonZeros() + (raw.features.array() != 0).count() < size / 10) {
    return raw.sparse_features();
  }
  Matrix<float> dense =
      raw.features.cols() > 0 ? std::move(raw.features) : Matrix<float>(raw.kept_sparse);
  scaling.emplace(dense);
  return scaling->apply(std::move(dense));
}

/// `raw`, with its split number `split`: see `choose_split`.
inline NodeData prepare_nodes(Dataset<float> raw, bool undirected, Index split, Key key) {
  if (undirected) {
    raw.graph = with_reverse_edges(raw.graph);
  } else if (!raw.graph.is_symmetric()) {
    raw.notes.emplace_back("the graph is directed; if its edges go both ways, add --undirected");
  }
  NodeData data{.graph = raw.graph,
                .split = choose_split(raw, split, key),
                .class_names = raw.labels.class_names,
                .usage = {.undirected = undirected}};
  if (data.classes() == 1) {
    throw Error(fmt::format("every label is '{}'; there is nothing to learn", data.class_names[0]));
  }
  if (raw.feature_count() == 0) {
    data.usage.metadata["features"] = "ones";
  }
  data.input = prepare_features(raw, data.feature_scaling);
  if (data.classes() > 0) {
    data.target = ConstView<Index>(raw.labels.classes.data(), raw.graph.size(), 1).cast<float>();
  } else {
    data.target =
        data.target_scaling.emplace(raw.labels.targets, data.split.train).apply(raw.labels.targets);
  }
  for (Index label = 0; label < data.classes(); ++label) {
    data.usage.metadata[fmt::format("class.{}", label)] =
        fmt::format("{:?}", data.class_names[label]);
  }
  data.ids = std::move(raw.ids);
  data.notes = std::move(raw.notes);
  return data;
}

/// Keeps about 5,000 of a large graph's validation nodes, since each brings in all that it depends
/// on. Every class stays. Two classes keep up to half each, as ROC AUC ignores their ratio.
inline void sample_validation(NodeData& data) {
  constexpr Index enough = 5000;
  const std::vector<Index>& all = data.split.validation;
  const Index stride = std::ssize(all) / enough;
  if (!data.is_large() || stride < 2) {
    return;
  }
  std::vector<Index> met(std::max<Index>(1, data.classes()));
  std::vector<Index> nodes;
  for (const Index place : Random(Key{}).permutation(std::ssize(all))) {
    const Index number =
        met[data.classes() > 0 ? static_cast<Index>(data.target(all[place])) : 0]++;
    if (data.classes() == 2 ? number < enough / 2 : number % stride == 0) {
      nodes.push_back(all[place]);
    }
  }
  std::ranges::sort(nodes);
  data.notes.push_back(fmt::format("validation uses {} of its {} nodes", nodes.size(), all.size()));
  data.split.validation = std::move(nodes);
}

}  // namespace graphonet::examples
