#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/tasks/detail/complete.hpp>
#include <graphonet/tasks/detail/inputs.hpp>
#include <graphonet/tasks/detail/scores.hpp>
#include <graphonet/tasks/detail/split_leaks.hpp>
#include <graphonet/tasks/detail/typed_edges.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

namespace detail {

inline TaskKind task_for(Dataset<double>& raw, const FitOptions& options) {
  const TaskKind labeled = raw.label_domain == DomainKind::graphs  ? TaskKind::graphs
                           : raw.label_domain == DomainKind::edges ? TaskKind::edges
                                                                   : TaskKind::nodes;
  const bool has_labels = !raw.labels.classes.empty() || raw.labels.targets.size() > 0;
  if (!options.task && !has_labels && labeled == TaskKind::nodes) {
    raw.notes.emplace_back(
        "there are no labels, so the task is to predict links; see `label_heading`");
    return TaskKind::links;
  }
  const TaskKind task = options.task.value_or(labeled);
  require(task == labeled || (task == TaskKind::links && labeled != TaskKind::graphs),
          "the task is ", choice_name(task), ", but the data has labels for ",
          choice_name(labeled));
  return task;
}

/// A row needs only one of several labels.
template <class = void>
void take_split(Dataset<double>& raw, TaskData& data, Index which, Release release, Key key) {
  const Matrix<double>& targets = raw.labels.targets;
  std::vector<Index> labeled = raw.labels.labeled_nodes();
  if (targets.cols() > 1 && release != Release::v1_0) {
    labeled = counting_to(targets.rows());
    std::erase_if(labeled, [&](Index row) { return targets.row(row).array().isNaN().all(); });
  }
  const bool on_edges = data.task == TaskKind::edges;
  data.split = on_edges && raw.splits.empty() ? split_by_ends(raw, labeled, which, key)
                                              : split_rows(raw, labeled, which, key);
  if (release != Release::v1_0) {
    part_overlaps(data.split, labeled.back() + 1, raw.notes);
  }
  if (on_edges && !raw.splits.empty() && release == Release::current) {
    part_twins(raw, labeled, data.split, raw.notes);
  }
  if (const auto unmet = raw.labels.classes_absent_from(data.split.train);
      !unmet.empty() && raw.splits.empty()) {
    raw.notes.push_back(
        text("no training row has the class ", shown_list(unmet, 5), ", which cannot be learnt"));
  }
  if (data.split.test.empty()) {
    raw.notes.emplace_back(
        "the split has no labelled rows for a test, so only validation is scored");
  }
}

template <class = void>
void take_labels(const Dataset<double>& raw, TaskData& data, Release release) {
  const Labels<double>& labels = raw.labels;
  data.target_names = labels.headings;
  if (!labels.classes.empty()) {
    require(labels.class_names.size() > 1, "every label is ", shown(labels.class_names[0]),
            "; there is nothing to learn");
    data.usage.class_names = labels.class_names;
    data.target =
        ConstView<Index>(labels.classes.data(), std::ssize(labels.classes), 1).cast<float>();
    return;
  }
  const auto is_answer = [](double x) { return x == 0 || x == 1 || is_nan(x); };
  if (!labels.are_quantities && release != Release::v1_0 &&
      std::ranges::all_of(std::span(labels.targets.data(), labels.targets.size()), is_answer)) {
    data.target = labels.targets.cast<float>();
    data.usage.gives_logits = true;
    return;
  }
  refuse_outliers(const_view(labels.targets), [&](Index row, Index /*target*/) {
    return "the label of " + row_name(raw, raw.label_domain, row);
  });
  const bool in_floats = release != Release::current;
  const Matrix<double> values =
      in_floats ? labels.targets.cast<float>().cast<double>() : labels.targets;
  data.target_scaling = scaling_of(values, data.split.train, in_floats);
  data.target = data.target_scaling.apply(values);
}

/// Makes the held-out pairs the rows of `data`.
template <class = void>
void hold_out_links(TaskData& data, Key key) {
  const LinkSource<float>& links = data.links.emplace(
      data.graph, data.nodes.values, LinkSourceOptions{.key = key, .sides = data.sides});
  const Batch<float> test = links.test();
  Batch<float>& both = data.held_out = links.validation();
  both.edge_features = data.edges.values;
  std::vector<Pair>& pairs = both.pairs.begin()->second;
  const std::vector<Pair>& later = test.pairs.begin()->second;
  pairs.insert(pairs.end(), later.begin(), later.end());
  data.target.resize(std::ssize(pairs), 1);
  data.target << both.target, test.target;
  for (Index row = 0; row < std::ssize(pairs); ++row) {
    (row < both.target.rows() ? data.split.validation : data.split.test).push_back(row);
  }
}

inline void choose_metric(TaskData& data, const FitOptions& options) {
  const std::vector<std::string> metrics = metrics_for(data);
  data.metric = options.metric;
  require(options.metric.empty() || std::ranges::count(metrics, options.metric) > 0 ||
              (data.task == TaskKind::links && data.recall_depth() > 0),
          "the option `metric` ", options.metric, " does not suit these labels; choose from ",
          shown_list(metrics), data.task == TaskKind::links ? ", or recall@K" : "");
  require(!options.balance_classes || !data.usage.class_names.empty(),
          "the option `balance_classes` needs labels that are classes");
  if (data.classes() == 2 && options.metric != "accuracy" && options.metric != "macro_f1") {
    require_both_classes(
        data.split, [&](Index row) { return data.target(row, 0); }, choice_name(data.task),
        ", or set the option `metric` to accuracy");
  }
  data.metric = options.metric.empty() ? usual_metric(data) : options.metric;
  data.balances_classes = options.balance_classes;
}

/// Keeps about 5,000 of a large graph's validation rows, since each brings in all that it depends
/// on. Every class stays. Under ROC AUC, which ignores their ratio, two classes keep up to half
/// each.
inline void sample_validation(TaskData& data) {
  constexpr Index enough = 5000;
  const std::vector<Index>& all = data.split.validation;
  const Index stride = std::ssize(all) / enough;
  if (!data.is_large() || stride < 2 || data.recall_depth() > 0 ||
      (data.task != TaskKind::nodes && data.release != Release::current)) {
    return;
  }
  std::vector<Index> met(std::max<Index>(1, data.classes()));
  std::vector<Index> nodes;
  for (const Index place : Random(Key{}).permutation(std::ssize(all))) {
    const Index number =
        met[data.classes() > 0 ? static_cast<Index>(data.target(all[place])) : 0]++;
    if (data.classes() == 2 && data.metric == "roc_auc" ? number < enough / 2
                                                        : number % stride == 0) {
      nodes.push_back(all[place]);
    }
  }
  std::ranges::sort(nodes);
  data.notes.push_back(text("validation uses ", nodes.size(), " of its ", all.size(), " ",
                            data.links ? "pairs" : choice_name(data.task)));
  data.split.validation = std::move(nodes);
}

/// A model that only ever saw edges go both ways expects that of later graphs too.
template <class = void>
void take_graph(Dataset<double>& raw, TaskData& data, bool undirected) {
  undirected = undirected || data.task == TaskKind::links || data.task == TaskKind::edges;
  data.graph = raw.graph.cast<float>();
  data.graph = undirected ? with_reverse_edges(data.graph) : data.graph;
  if (!data.graph.is_symmetric() && raw.edge_types.empty()) {
    raw.notes.emplace_back(
        "the graph is directed; if its edges go both ways, set the option `undirected`");
  }
  data.usage = {.undirected = undirected || (data.graph.is_symmetric() && !raw.directed),
                .id_heading = raw.id_heading,
                .edge_headings = raw.edge_headings,
                .duplicates = raw.edge_options.duplicates,
                .removes_loops = raw.edge_options.loops == LoopPolicy::remove,
                .directed = raw.directed,
                .two_sided = raw.ids.has_sides()};
  if (data.task == TaskKind::links && data.release == Release::current && !raw.sides.empty()) {
    data.sides = raw.sides;
    data.usage.has_sides = true;
    raw.notes.emplace_back(
        "links are sought only from the sources to the targets (see the option `one_sided`)");
  }
}

/// Whether the default network is to tell the types of the edges apart. Throws if the options ask
/// for that, and it cannot be.
inline bool reads_types(Dataset<double>& raw, const TaskData& data, const FitOptions& options) {
  const bool can = !raw.edge_types.empty() && data.release == Release::current &&
                   (data.task == TaskKind::nodes || data.task == TaskKind::links);
  require(can || options.model != Convolution::rgcn,
          "the option `model` rgcn needs types on the edges, and labels on nodes or links; see the "
          "option `relation`");
  const bool does = can && !options.own_model &&
                    (options.model ? options.model == Convolution::rgcn : !data.ranks());
  if (can && !does) {
    raw.notes.emplace_back(
        "this network ignores the types of the edges; the option `model` rgcn reads them");
  }
  return does;
}

/// Gives `data` the graph and the edge feature that `Rgcn` takes.
template <class = void>
void take_types(Dataset<double>& raw, TaskData& data, bool undirected) {
  data.usage.undirected =
      undirected || (raw.graph.entries() > raw.graph.edge_count() && !raw.directed);
  data.usage.edge_feature_columns.clear();
  use_edge_types(raw, raw.relation_names, data.usage.undirected);
  data.graph = raw.graph.cast<float>();
  data.edges = {.values = raw.edge_features.cast<float>()};
}

}  // namespace detail

/// The first step of `fit`, for those who train by themselves. It splits the labels, leaves out any
/// feature that repeats them, and learns from the training rows alone how to encode and scale the
/// rest. Throws, naming the cause, on data that cannot be learnt from as `options` ask.
template <class = void>
std::shared_ptr<const TaskData> prepare_task(Dataset<double> raw, const FitOptions& options,
                                             const Preparation& how = {}) {
  const Key key = Key{options.seed}.child(0);
  detail::complete_nodes(raw);
  detail::complete_labels(raw);
  const auto data = std::make_shared<TaskData>(
      TaskData{.task = detail::task_for(raw, options), .release = how.release});
  detail::take_graph(raw, *data, options.undirected);
  if (data->task != TaskKind::links) {
    detail::take_split(raw, *data, options.split, how.release, key);
    detail::take_labels(raw, *data, how.release);
  }
  detail::choose_metric(*data, options);
  const bool reads_types = detail::reads_types(raw, *data, options);
  if (reads_types) {
    data->usage.relation_names = raw.relation_names;
  }
  if (reads_types || raw.edge_headings.empty()) {  // Without a header, it also tells the ends.
    data->usage.relation_heading = raw.relation_heading;
  }
  detail::take_features(raw, *data, how);
  if (reads_types) {
    detail::take_types(raw, *data, options.undirected);
  }
  if (data->task == TaskKind::links) {
    detail::hold_out_links(*data, key.child(options.split));
  }
  if (how.release != Release::current) {
    raw.notes.emplace_back(
        "the checkpoint is of an earlier release, so the data is prepared as it was then; without "
        "it, today's rules apply");
  }
  data->ids = std::move(raw.ids);
  data->notes = std::move(raw.notes);
  detail::sample_validation(*data);
  return data;
}

/// `raw` in floats, for a program that takes features as they are. Text is one-hot and gaps are
/// filled, as learnt from the `training` nodes. If it `scales`, a table's numbers are also
/// standardised as `prepare_task` does; those of a matrix never are. Throws as `prepare_task` does.
template <class = void>
Dataset<float> encode_table(Dataset<double> raw, const std::vector<Index>& training, bool scales) {
  const Preparation how{.for_default_network = false};
  detail::complete_nodes(raw);
  detail::complete_labels(raw);
  scales = scales && !raw.feature_columns.empty();
  const bool has_labels = !raw.labels.labeled_nodes().empty();
  const TaskData data{.task = has_labels ? TaskKind::nodes : TaskKind::links};
  detail::encode_columns(raw, data, false, training, how);
  detail::refuse_outlying_features(raw);
  const detail::Sparsity sparsity =
      scales ? detail::sparsity_of(raw, data.task, how.release) : detail::Sparsity{};
  Dataset<float> encoded{.graph = raw.graph.cast<float>(),
                         .ids = raw.ids,
                         .splits = raw.splits,
                         .notes = raw.notes,
                         .kept_sparse = raw.kept_sparse.cast<float>(),
                         .label_domain = raw.label_domain};
  encoded.labels = {raw.labels.classes, raw.labels.class_names, raw.labels.targets.cast<float>()};
  encoded.features = scales && !sparsity.stays_sparse
                         ? detail::dense_input(std::move(raw.features), raw.feature_columns,
                                               training, false, how, sparsity.is_left)
                               .values.to_dense()
                         : Matrix<float>(raw.features.cast<float>());
  return encoded;
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(prepare_task)
GRAPHONET_COMPILE_ONCE(encode_table)
