#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/data/encode_features.hpp>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/tasks/detail/diffusion.hpp>
#include <graphonet/tasks/detail/end_layers.hpp>
#include <graphonet/tasks/detail/label_copies.hpp>
#include <graphonet/tasks/detail/outliers.hpp>
#include <graphonet/tasks/detail/sparsity.hpp>
#include <graphonet/tasks/preparation.hpp>
#include <graphonet/tasks/task_data.hpp>
#include <set>
#include <vector>

// From a data set's features to a network's input. All that is learnt here comes from the training
// rows.
namespace graphonet::detail {

/// The nodes, or the listed edges, that training learns from: its own, or those of its graphs. If
/// the labels lie on something else, that is all of them.
template <class = void>
std::vector<Index> training_rows(const Dataset<double>& raw, const TaskData& data, bool of_edges) {
  if (data.task == (of_edges ? TaskKind::edges : TaskKind::nodes)) {
    return data.split.train;
  }
  std::vector<Index> rows = counting_to(of_edges ? raw.edge_features.rows() : raw.graph.size());
  if (data.task == TaskKind::graphs && !rows.empty()) {
    const Matrix<float> weights = data.training_weights();
    const std::vector<Index> graphs = label_rows_of(raw, data.task, of_edges);
    std::erase_if(rows, [&](Index row) { return weights(graphs[row]) == 0; });
  }
  return rows;
}

/// The values of a column on the `training` rows, if all of its values are small whole numbers.
inline std::vector<Index> codes_in(const Matrix<double>& values, Index column,
                                   const std::vector<Index>& training) {
  constexpr Index most_codes = 256;
  for (Index row = 0; row < values.rows(); ++row) {
    if (const Index code = whole(values(row, column)).value_or(-1);
        code < 0 || code >= most_codes) {
      return {};
    }
  }
  std::set<Index> codes;
  for (const Index row : training) {
    codes.insert(static_cast<Index>(values(row, column)));
  }
  return {codes.begin(), codes.end()};
}

/// Puts the features in the order of their columns' names, so that a table trains alike whatever
/// its own order.
inline void sort_by_name(TaskInput& input, Matrix<float>& values,
                         const std::vector<FeatureColumn>& columns) {
  constexpr std::size_t most = 256;
  std::vector<std::string> names;
  for (const FeatureColumn& column : columns) {
    names.insert(names.end(), column.width(), column.name);
  }
  if (std::ranges::is_sorted(names) || names.size() > most) {
    return;
  }
  input.order = counting_to(std::ssize(names));
  std::ranges::sort(input.order, {}, [&](Index k) { return std::pair(names[k], k); });
  const Matrix<float> before = values;
  const std::vector<Index> categories = input.categories;
  for (Index k = 0; k < values.cols(); ++k) {
    values.col(k) = before.col(input.order[k]);
    if (!categories.empty()) {
      input.categories[k] = categories[input.order[k]];
    }
  }
}

/// Standardised, but for categories and for each feature that `is_left`. With `finds_codes`, a
/// column of small whole numbers is one of categories too, and `columns` then say so.
template <class = void>
TaskInput dense_input(Matrix<double> values, std::vector<FeatureColumn>& columns,
                      const std::vector<Index>& training, bool finds_codes, const Preparation& how,
                      const std::vector<bool>& is_left = {}) {
  const bool is_current = how.release == Release::current;
  TaskInput input{.scaling = scaling_of(values, training, !is_current), .breadth = values.cols()};
  for (Index k = 0; k < std::ssize(is_left); ++k) {
    input.scaling.leave(k, is_left[k] ? 1 : 0);
  }
  finds_codes = finds_codes && values.cols() <= most_coded_columns && !training.empty();
  const auto is_numbered = [](const FeatureColumn& column) {
    return column.is_numbered && column.width() > 0;
  };
  if (finds_codes || std::ranges::any_of(columns, is_numbered)) {
    input.categories.resize(values.cols());
    columns.resize(columns.empty() ? values.cols() : columns.size());
  }
  for (Index first = 0; FeatureColumn & column : columns) {
    for (Index k = first; k < first + column.width(); ++k) {
      std::vector<Index> codes = finds_codes ? codes_in(values, k, training) : std::vector<Index>();
      if (column.is_numbered) {
        input.categories[k] = std::ssize(column.categories);
        input.breadth += input.categories[k] - 1;
      } else if (!codes.empty()) {
        input.categories[k] = codes.back() + 1;
      }
      input.scaling.leave(k, column.is_text || !codes.empty() ? 1 : 0);
      column.codes = column.is_text ? std::vector<Index>() : std::move(codes);
    }
    first += column.width();
  }
  Matrix<float> scaled = input.scaling.apply(std::exchange(values, {}));
  if (how.for_default_network && (is_current || input.categories.empty())) {
    sort_by_name(input, scaled, columns);
  }
  input.values = std::move(scaled);
  return input;
}

/// Fills the gaps of the nodes' or the edges' features, and numbers their categories.
template <class = void>
void encode_columns(Dataset<double>& raw, const TaskData& data, bool of_edges,
                    const std::vector<Index>& training, const Preparation& how) {
  Matrix<double>& values = of_edges ? raw.edge_features : raw.features;
  std::vector<FeatureColumn>& columns = of_edges ? raw.edge_feature_columns : raw.feature_columns;
  const bool is_current = how.release == Release::current;
  drop_label_copies(raw, data.task, of_edges);
  const auto round = [&] {
    if (!is_current) {
      values = values.cast<float>().cast<double>();
    }
  };
  round();
  if (are_raw(columns) && values.cols() > 0) {
    learn_and_encode(values, columns, training, is_current && how.for_default_network, raw.notes);
  }
  round();
}

/// Gives each node a learnt row, by one more column of `input`. The rows of targets come last.
template <class = void>
void add_node_rows(const Dataset<double>& raw, ModelUsage& usage, TaskInput& input) {
  const Index n = raw.graph.size();
  const Index width = input.values.cols();
  usage.made_features = MadeFeatures::numbers;
  Matrix<float> values = width > 0 ? input.values.to_dense() : Matrix<float>(n, 0);
  values.conservativeResize(n, width + 1);
  const bool parts = usage.has_sides || usage.two_sided;
  for (const bool of_targets : {false, true}) {
    for (Index node = 0; node < n; ++node) {
      if (of_targets == (parts && raw.sides[node] == Side::target)) {
        values(node, width) = static_cast<float>(usage.node_ids.size() + usage.target_ids.size());
        (of_targets ? usage.target_ids : usage.node_ids).push_back(raw.ids[node]);
      }
    }
  }
  input.values = std::move(values);
  input.categories.resize(width);
  input.categories.push_back(n);
  input.order.insert(input.order.end(), input.order.empty() ? 0 : 1, width);
  if (width > 0) {
    ++input.breadth;
    for (FloatRow* const row :
         {&input.scaling.origin, &input.scaling.mean, &input.scaling.deviation}) {
      row->conservativeResize(width + 1);
    }
    input.scaling.leave(width, 1);
  }
}

/// For nodes that have no features.
template <class = void>
TaskInput made_input(Dataset<double>& raw, TaskData& data, const std::vector<Index>& training,
                     const Preparation& how) {
  const Index n = raw.graph.size();
  ModelUsage& usage = data.usage;
  if (data.task == TaskKind::nodes && how.release != Release::v1_0 &&
      usage.relation_names.empty()) {
    raw.notes.emplace_back(
        "the nodes have no features, so each gets some that say where in this graph it lies");
    usage.made_features = MadeFeatures::diffusion;
    std::vector<FeatureColumn> none;
    return dense_input(
        diffusion_features(data.graph, raw.ids, n > 100'000 ? 32 : 256).template cast<double>(),
        none, training, false, how);
  }
  if ((data.task == TaskKind::edges || data.task == TaskKind::links) && how.for_default_network &&
      (raw.edge_features.cols() == 0 || how.learns_nodes)) {
    raw.notes.emplace_back("the nodes have no features, so each gets a learnt vector");
    TaskInput input;
    add_node_rows(raw, usage, input);
    return input;
  }
  raw.notes.emplace_back("the nodes have no features, so each gets the number 1");
  usage.made_features = MadeFeatures::ones;
  return {Matrix<float>::Ones(n, 1)};
}

/// Gives `data` the features of `raw`, which loses them.
template <class = void>
void take_features(Dataset<double>& raw, TaskData& data, const Preparation& how) {
  std::vector<Index> nodes = training_rows(raw, data, false);
  if (how.release == Release::v1_0) {
    nodes = counting_to(raw.graph.size());
  }
  const std::vector<Index> edges = training_rows(raw, data, true);
  encode_columns(raw, data, false, nodes, how);
  if (raw.edge_features.cols() > 0) {
    const auto has_weight_column = [&] {
      return raw.edge_headings.size() == 3 &&
             std::ranges::count(raw.edge_feature_columns, raw.edge_headings[2],
                                &FeatureColumn::name) > 0;
    };
    const bool had_weight_column = has_weight_column();
    encode_columns(raw, data, true, edges, how);
    if (had_weight_column && !has_weight_column()) {  // The weights repeat the label.
      data.graph = without_weights(data.graph);
      data.usage.unweighted = true;
      data.usage.edge_headings.pop_back();
    }
  }
  if (how.release == Release::current) {
    refuse_outlying_features(raw);
  }
  ModelUsage& usage = data.usage;
  const Sparsity sparsity = sparsity_of(raw, data.task, how.release);
  if (raw.feature_count() == 0) {
    data.nodes = made_input(raw, data, nodes, how);
  } else if (sparsity.stays_sparse) {
    usage.feature_columns = raw.feature_columns;
    data.nodes = {.values = SparseMatrix<float>(raw.sparse_features().cast<float>()),
                  .breadth = raw.feature_count()};
  } else {
    usage.feature_columns = raw.feature_columns;
    data.nodes = dense_input(
        raw.features.cols() > 0 ? std::move(raw.features) : Matrix<double>(raw.kept_sparse),
        usage.feature_columns, nodes, data.task == TaskKind::graphs, how, sparsity.is_left);
    if (!data.sides.empty() && how.for_default_network && !usage.feature_columns.empty()) {
      add_node_rows(raw, usage, data.nodes);  // Few features say what someone likes.
    }
  }
  data.nodes.is_mostly_zero = sparsity.stays_sparse || !sparsity.is_left.empty();
  usage.edge_feature_columns = raw.edge_feature_columns;
  if (raw.edge_features.cols() > 0) {
    data.edges =
        dense_input(std::move(raw.edge_features), usage.edge_feature_columns, edges, true, how);
  }
}

}  // namespace graphonet::detail
