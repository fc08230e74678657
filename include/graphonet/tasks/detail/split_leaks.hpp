#pragma once

#include <algorithm>
#include <graphonet/tasks/split.hpp>
#include <map>
#include <set>
#include <utility>
#include <vector>

// Keeps what training sees apart from what it is scored on.
namespace graphonet::detail {

/// The listed edges between each two nodes, whichever way they run.
using Twins = std::map<std::pair<Index, Index>, std::vector<Index>>;

inline Twins twins_among(const std::vector<Edge>& edges, const std::vector<Index>& rows) {
  Twins twins;
  for (const Index row : rows) {
    twins[std::minmax(edges[row].source, edges[row].target)].push_back(row);
  }
  return twins;
}

/// The edges between the same two nodes go to one part, since each gives the others' label away.
template <class = void>
DataSplit split_by_ends(const Dataset<double>& raw, const std::vector<Index>& labeled, Index which,
                        Key key) {
  const std::vector<Edge> edges = edge_list(raw.graph);
  const Twins twins = twins_among(edges, labeled);
  std::vector<Index> firsts;
  for (const auto& [ends, rows] : twins) {
    firsts.push_back(rows.front());
  }
  std::ranges::sort(firsts);
  DataSplit split = split_rows(raw, firsts, which, key);
  for (std::vector<Index>* part : {&split.train, &split.validation, &split.test}) {
    for (const Index first : std::exchange(*part, {})) {
      const std::vector<Index>& rows =
          twins.at(std::minmax(edges[first].source, edges[first].target));
      part->insert(part->end(), rows.begin(), rows.end());
    }
  }
  return split;
}

/// Takes from the earlier parts of a given split each edge whose twin lies in a later one, so that
/// the test stays whole. Edges that run the same way are twins only if such always share their
/// label: otherwise they are separate events.
template <class = void>
void part_twins(const Dataset<double>& raw, const std::vector<Index>& labeled, DataSplit& split,
                Notes& notes) {
  const std::vector<Edge> edges = edge_list(raw.graph);
  const Labels<double>& labels = raw.labels;
  const auto agree = [&](Index a, Index b) {
    if (!labels.classes.empty()) {
      return labels.classes[a] == labels.classes[b];
    }
    return !((labels.targets.row(a) - labels.targets.row(b)).array().abs() > 0).any();
  };
  std::map<std::pair<Index, Index>, Index> firsts;
  bool repeats_agree = true;
  for (const Index row : labeled) {
    const Index first =
        firsts.try_emplace({edges[row].source, edges[row].target}, row).first->second;
    repeats_agree = repeats_agree && agree(first, row);
  }
  DataSplit parted = split;
  std::set<std::pair<Index, Index>> later;
  Index removed = 0;
  for (std::vector<Index>* part : {&parted.test, &parted.validation, &parted.train}) {
    removed += std::erase_if(*part, [&](Index row) {
      const auto [source, target, weight] = edges[row];
      return later.contains({target, source}) ||
             (repeats_agree && later.contains({source, target}));
    });
    for (const Index row : *part) {
      later.emplace(edges[row].source, edges[row].target);
    }
  }
  require(
      !parted.train.empty() && !parted.validation.empty(),
      "in the data's split, every edge for training or for validation has a twin between the "
      "same two nodes in a later part, which gives its label away; keep such edges in one part");
  if (removed > 0) {
    notes.push_back(text(removed,
                         " edge(s) are left out of training and validation, since an edge "
                         "between the same two nodes lies in a later part of the split"));
    split = std::move(parted);
  }
}

/// Takes the training rows out of the other parts, and the validation rows out of the test, unless
/// that leaves a part empty.
inline void part_overlaps(DataSplit& split, Index rows, Notes& notes) {
  DataSplit parted = split;
  std::vector<bool> seen(rows);
  for (const Index row : split.train) {
    seen[row] = true;
  }
  for (std::vector<Index>* part : {&parted.validation, &parted.test}) {
    std::erase_if(*part, [&](Index row) {
      const bool was_seen = seen[row];
      seen[row] = true;
      return was_seen;
    });
  }
  if (parted.validation.empty() || parted.test.empty() != split.test.empty()) {
    notes.emplace_back(
        "the parts of the split overlap so far that the scores say nothing of new data");
  } else if (parted.validation != split.validation || parted.test != split.test) {
    notes.emplace_back("a row that is in two parts of the split counts for the earlier part alone");
    split = std::move(parted);
  }
}

}  // namespace graphonet::detail
