#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <graphonet/graph/edit.hpp>
#include <map>
#include <tasks/prepare_inputs.hpp>
#include <utility>
#include <vector>

// From what a file holds to what a network trains on.
namespace graphonet::examples {

/// What the user chose.
struct Preparation {
  bool undirected = false;
  Index split = 0;     ///< See `choose_split`.
  bool links = false;  ///< Ignore the labels, and leave the target and the split empty.
  /// A row needs only one of several labels, and columns of 0 and 1 are questions of yes or no.
  bool several_labels = false;
  bool regression = false;  ///< Even such columns are real values.
  /// As release 1.0 did, so that its checkpoints go on: scale by all nodes, and give nodes without
  /// features the number 1.
  bool as_version_1 = false;
};

/// The edges between the same two nodes go to one part, since each gives the others' label away.
inline DataSplit split_edges(const Dataset<float>& raw, const std::vector<Index>& labeled,
                             Index which, Key key) {
  const std::vector<Edge> edges = edge_list(raw.graph);
  const auto ends = [&](Index edge) -> std::pair<Index, Index> {
    return std::minmax(edges[edge].source, edges[edge].target);
  };
  std::map<std::pair<Index, Index>, std::vector<Index>> between;
  std::vector<Index> firsts;
  for (const Index edge : labeled) {
    std::vector<Index>& twins = between[ends(edge)];
    if (twins.empty()) {
      firsts.push_back(edge);
    }
    twins.push_back(edge);
  }
  DataSplit split = choose_split(raw, firsts, which, key);
  for (std::vector<Index>* part : {&split.train, &split.validation, &split.test}) {
    for (const Index first : std::exchange(*part, {})) {
      const std::vector<Index>& twins = between[ends(first)];
      part->insert(part->end(), twins.begin(), twins.end());
    }
  }
  return split;
}

inline void prepare_labels(Dataset<float>& raw, const Preparation& how, Key key, TaskData& data) {
  const auto targets = raw.labels.targets.array();
  std::vector<Index> labeled = raw.labels.labeled_nodes();
  if (how.several_labels && targets.cols() > 1) {
    labeled.resize(targets.rows());
    std::iota(labeled.begin(), labeled.end(), Index{0});
    std::erase_if(labeled, [&](Index row) { return targets.row(row).isNaN().all(); });
  }
  data.split = data.domain == DomainKind::edges && raw.splits.empty()
                   ? split_edges(raw, labeled, how.split, key)
                   : choose_split(raw, labeled, how.split, key);
  data.usage.class_names = data.class_names = raw.labels.class_names;
  if (const std::string note =
          how.as_version_1 ? "" : part_overlaps(data.split, labeled.back() + 1);
      !note.empty()) {
    raw.notes.push_back(note);
  }
  if (const auto absent = raw.labels.classes_absent_from(data.split.train);
      !absent.empty() && raw.splits.empty()) {
    raw.notes.push_back(fmt::format("no training row has the class '{}', which cannot be learnt",
                                    fmt::join(absent, "', '")));
  }
  if (data.classes() == 1) {
    throw Error(fmt::format("every label is '{}'; there is nothing to learn", data.class_names[0]));
  }
  if (data.classes() > 0) {
    const std::vector<Index>& classes = raw.labels.classes;
    data.target = ConstView<Index>(classes.data(), std::ssize(classes), 1).cast<float>();
  } else if (how.several_labels && !how.regression &&
             (targets == 0 || targets == 1 || targets.isNaN()).all()) {
    data.target = targets;
    data.usage.metadata["output"] = "logits";
  } else {
    data.target =
        data.target_scaling.emplace(raw.labels.targets, data.split.train).apply(raw.labels.targets);
  }
  for (Index label = 0; label < data.classes(); ++label) {
    data.usage.metadata[fmt::format("class.{}", label)] =
        fmt::format("{:?}", data.class_names[label]);
  }
}

/// Collections in two classes of like size are published with their accuracy, not their ROC AUC.
inline std::string usual_metric(const TaskData& data) {
  const std::vector<Index>& rows = data.split.train;
  const Index ones =
      std::ranges::count_if(rows, [&](Index row) { return data.target(row, 0) == 1; });
  const bool is_even = data.domain == DomainKind::graphs && data.classes() == 2 &&
                       10 * std::min(ones, std::ssize(rows) - ones) >= 3 * std::ssize(rows);
  return is_even ? "accuracy" : data.metrics().front();
}

/// In a task on edges or links, messages always go both ways.
inline TaskData prepare_data(Dataset<float> raw, const Preparation& how, Key key) {
  const bool undirected = how.undirected || how.links || raw.label_domain == DomainKind::edges;
  if (!undirected && !raw.graph.is_symmetric()) {
    raw.notes.emplace_back("the graph is directed; if its edges go both ways, add --undirected");
  }
  TaskData data{.domain = how.links ? DomainKind::pairs : raw.label_domain,
                .graph = undirected ? with_reverse_edges(raw.graph) : raw.graph,
                .usage = {.undirected = undirected}};
  if (how.links) {
    data.class_names = {"no link", "link"};
  } else {
    prepare_labels(raw, how, key, data);
  }
  data.metric = usual_metric(data);
  std::vector<Index> training = training_rows(raw, data, DomainKind::nodes);
  if (how.as_version_1) {
    training.resize(raw.graph.size());
    std::iota(training.begin(), training.end(), Index{0});
  }
  if (how.as_version_1 && raw.feature_count() == 0) {
    data.usage.metadata["features"] = "ones";
    data.nodes = {Matrix<float>::Ones(raw.graph.size(), 1)};
  } else {
    data.nodes = node_input(raw, data, training);
  }
  if (raw.edge_features.cols() > 0) {
    data.edges = edge_input(raw, data);
  }
  if (!how.as_version_1) {
    data.usage.id_heading = raw.id_heading;
    if (raw.label_domain != DomainKind::edges) {
      data.usage.edge_headings = raw.edge_headings;
    }
  }
  data.ids = std::move(raw.ids);
  data.notes = std::move(raw.notes);
  return data;
}

/// Notes for `predict` the flags that would silently change its input if they were forgotten.
inline void remember_reading(const DatasetOptions& options, ModelUsage& usage) {
  if (options.directed) {
    usage.metadata["directed"] = "yes";
  }
}

/// Keeps about 5,000 of a large graph's validation nodes, since each brings in all that it depends
/// on. Every class stays. Under ROC AUC, which ignores their ratio, two classes keep up to half
/// each.
inline void sample_validation(TaskData& data) {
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
    if (data.classes() == 2 && data.metric == "roc_auc" ? number < enough / 2
                                                        : number % stride == 0) {
      nodes.push_back(all[place]);
    }
  }
  std::ranges::sort(nodes);
  data.notes.push_back(fmt::format("validation uses {} of its {} nodes", nodes.size(), all.size()));
  data.split.validation = std::move(nodes);
}

}  // namespace graphonet::examples
