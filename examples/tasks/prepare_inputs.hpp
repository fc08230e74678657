#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <graphonet/io/encode_features.hpp>
#include <numeric>
#include <tasks/graph_features.hpp>
#include <tasks/task_data.hpp>
#include <vector>

// From a file's features to a network's input. All that is learnt here comes from the training
// rows.
namespace graphonet::examples {

/// The nodes, or the listed edges, that training learns from: its own, or those of its graphs. If
/// the labels lie on something else, that is all of them.
inline std::vector<Index> training_rows(const Dataset<float>& raw, const TaskData& data,
                                        DomainKind domain) {
  if (data.domain == domain) {
    return data.split.train;
  }
  std::vector<Index> rows(domain == DomainKind::nodes ? raw.graph.size()
                                                      : raw.edge_features.rows());
  std::iota(rows.begin(), rows.end(), Index{0});
  if (data.domain == DomainKind::graphs) {
    const Matrix<float> weights = data.training_weights();
    std::vector<bool> trains;
    for (Index graph = 0; const Index size : graph_sizes(raw.graph)) {
      trains.insert(trains.end(), size, weights(graph++) > 0);
    }
    const std::vector<Edge> edges =
        domain == DomainKind::edges ? edge_list(raw.graph) : std::vector<Edge>();
    std::erase_if(rows,
                  [&](Index row) { return !trains[edges.empty() ? row : edges[row].target]; });
  }
  return rows;
}

/// Standardised, but for the features of categories. With `finds_categories`, a column of small
/// whole numbers stays as it is too.
inline Input dense_input(Matrix<float> values, const std::vector<FeatureColumn>& columns,
                         const std::vector<Index>& training, bool finds_categories) {
  constexpr Index most_columns = 32;
  constexpr float most_categories = 256;
  Input input{.scaling = Scaling(values, training)};
  const auto keep = [&](Index first, Index count) {
    input.scaling->mean.segment(first, count) = 0;
    input.scaling->deviation.segment(first, count) = 1;
  };
  if (finds_categories && values.cols() <= most_columns && !training.empty()) {
    input.categories.resize(values.cols());
    for (Index column = 0; column < values.cols(); ++column) {
      const auto x = values.col(column).array();
      if ((x >= 0 && x < most_categories && x == x.floor()).all()) {
        input.categories[column] = static_cast<Index>(x(training).maxCoeff()) + 1;
        keep(column, 1);
      }
    }
  }
  for (Index first = 0; const FeatureColumn& column : columns) {
    keep(first, column.is_text ? column.width() : 0);
    first += column.width();
  }
  input.values = input.scaling->apply(std::move(values));
  return input;
}

/// Puts the features in the order of their columns' names, so that a table trains alike whatever
/// its own order.
inline void sort_by_name(Input& input, const std::vector<FeatureColumn>& columns) {
  constexpr std::size_t most = 256;
  std::vector<std::string> names;
  for (const FeatureColumn& column : columns) {
    names.insert(names.end(), column.width(), column.name);
  }
  if (std::ranges::is_sorted(names) || names.size() > most || !input.scaling ||
      !input.categories.empty()) {
    return;
  }
  input.order.resize(names.size());
  std::iota(input.order.begin(), input.order.end(), Index{0});
  std::ranges::sort(input.order, {}, [&](Index k) { return std::pair(names[k], k); });
  input.values = Matrix<float>(input.values.to_dense()(Eigen::indexing::all, input.order));
}

/// For nodes that have no features.
inline Input made_up_input(Dataset<float>& raw, TaskData& data,
                           const std::vector<Index>& training) {
  const Index n = raw.graph.size();
  if (data.domain == DomainKind::nodes) {
    raw.notes.emplace_back(
        "the nodes have no features, so each gets some that say where in this graph it lies");
    data.usage.metadata["features"] = "diffusion";
    return dense_input(diffusion_features(raw.graph, raw.ids, n > 100'000 ? 32 : 256), {}, training,
                       false);
  }
  if (raw.edge_features.cols() == 0 && data.domain != DomainKind::graphs) {
    raw.notes.emplace_back("the nodes have no features, so each gets a learnt vector");
    data.usage.metadata["features"] = "numbers";
    std::string& ids = data.usage.metadata["ids"];
    for (Index node = 0; node < n; ++node) {
      ids += fmt::format("{:?}\n", raw.ids[node]);
    }
    return {.values = Vector<float>::LinSpaced(n, 0, static_cast<float>(n - 1)), .categories = {n}};
  }
  raw.notes.emplace_back("the nodes have no features, so each gets the number 1");
  data.usage.metadata["features"] = "ones";
  return {Matrix<float>::Ones(n, 1)};
}

/// Features of which under a tenth are not 0 stay sparse and unscaled, unless some are categories.
inline Input node_input(Dataset<float>& raw, TaskData& data, const std::vector<Index>& training) {
  encode_features(raw, training);
  if (raw.feature_count() == 0) {
    return made_up_input(raw, data, training);
  }
  const std::vector<FeatureColumn>& columns = data.usage.feature_columns = raw.feature_columns;
  const bool is_collection = data.domain == DomainKind::graphs;
  const Index filled = raw.kept_sparse.nonZeros() + (raw.features.array() != 0).count();
  if (filled < raw.graph.size() * raw.feature_count() / 10 &&
      (!is_collection || raw.feature_count() > 10) &&
      std::ranges::none_of(columns, &FeatureColumn::is_text)) {
    return {raw.sparse_features()};
  }
  return dense_input(
      raw.features.cols() > 0 ? std::move(raw.features) : Matrix<float>(raw.kept_sparse), columns,
      training, is_collection);
}

inline Input edge_input(Dataset<float>& raw, TaskData& data) {
  const std::vector<Index> training = training_rows(raw, data, DomainKind::edges);
  encode_edge_features(raw, training);
  data.usage.edge_feature_columns = raw.edge_feature_columns;
  return raw.edge_features.cols() == 0
             ? Input{}
             : dense_input(std::move(raw.edge_features), raw.edge_feature_columns, training, true);
}

}  // namespace graphonet::examples
