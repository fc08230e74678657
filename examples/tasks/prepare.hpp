#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/io/dataset.hpp>
#include <map>
#include <ranges>
#include <stdexcept>
#include <utility>
#include <vector>

namespace graphonet::examples {

/// Deals `nodes` to `hands` in turn, in random order but class after class, so that each hand gets
/// its share of a rare class.
inline void deal(const std::vector<Index>& nodes, const Labels<float>& labels,
                 const std::vector<std::vector<Index>*>& hands, Key key) {
  std::map<Index, std::vector<Index>> by_class;
  for (const Index place : Random(key).permutation(std::ssize(nodes))) {
    by_class[labels.classes.empty() ? 0 : labels.classes[nodes[place]]].push_back(nodes[place]);
  }
  std::size_t turn = 0;
  for (const auto& [label, members] : by_class) {
    for (const Index node : members) {
      hands[turn++ % hands.size()]->push_back(node);
    }
  }
}

/// The `labeled` rows of the file's split number `which`, with a quarter of its training rows for
/// validation if it has none. A file without splits is divided 60/20/20, or a collection of graphs
/// 80/10/10, anew for each `which`.
inline DataSplit choose_split(const Dataset<float>& data, const std::vector<Index>& labeled,
                              Index which, Key key) {
  const std::string owners = Domain{.kind = data.label_domain}.text();
  if (labeled.empty()) {
    throw std::runtime_error(fmt::format("the {} have no labels; give them with --labels", owners));
  }
  DataSplit split;
  if (data.splits.empty()) {
    std::vector<std::vector<Index>*> hands{&split.train, &split.validation, &split.test};
    hands.resize(data.label_domain == DomainKind::graphs ? 10 : 5, &split.train);
    deal(labeled, data.labels, hands, key.child(which));
  } else if (which >= std::ssize(data.splits)) {
    throw std::runtime_error(fmt::format("there is no split {}: the file has {}, numbered from 0",
                                         which, data.splits.size()));
  } else {
    split = data.splits[which];
    for (std::vector<Index>* part : {&split.train, &split.validation, &split.test}) {
      std::erase_if(*part, [&](Index node) {
        return !std::binary_search(labeled.begin(), labeled.end(), node);
      });
    }
    if (split.validation.empty()) {
      deal(std::exchange(split.train, {}), data.labels,
           {&split.train, &split.validation, &split.train, &split.train}, key);
    }
  }
  if (split.train.empty() || split.validation.empty() || split.test.empty()) {
    throw std::runtime_error(
        fmt::format("the split has {} labelled {} for training, {} for validation and {} for "
                    "testing; each needs one",
                    split.train.size(), owners, split.validation.size(), split.test.size()));
  }
  for (const auto& [name, part] :
       {std::pair("validation", &split.validation), std::pair("test", &split.test)}) {
    const auto differs = [&](Index a, Index b) {
      return data.labels.classes[a] != data.labels.classes[b];
    };
    if (data.labels.class_names.size() == 2 &&
        std::adjacent_find(part->begin(), part->end(), differs) == part->end()) {
      throw std::runtime_error(fmt::format("the {} {} {} all have one label; ROC AUC needs both",
                                           part->size(), name, owners));
    }
  }
  return split;
}

/// The same of the rows that have all their labels.
inline DataSplit choose_split(const Dataset<float>& data, Index which, Key key) {
  return choose_split(data, data.labels.labeled_nodes(), which, key);
}

/// Takes the training rows out of the other parts, and the validation rows out of the test, unless
/// that leaves a part empty. Returns a note if any were shared.
inline std::string part_overlaps(DataSplit& split, Index rows) {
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
  if (parted.validation.empty() || parted.test.empty()) {
    return "the parts of the split overlap so far that the scores below say nothing of new data";
  }
  const bool was_sound = parted.validation == split.validation && parted.test == split.test;
  split = std::move(parted);
  return was_sound ? ""
                   : "a row that is in two parts of the split counts for the earlier part alone";
}

/// The mean and deviation of each column over some rows, less any NaN. A constant column has
/// deviation 1.
struct Scaling {
  template <class Rows>
  Scaling(const Matrix<float>& values, const Rows& rows) {
    using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
    Row count = Row::Zero(values.cols());
    Row center = count;
    Row squares = count;
    for (const Index row : rows) {
      const auto x = values.row(row).cast<double>().array();
      center += x.isNaN().select(0, x);
      count += 1 - x.isNaN().template cast<double>();
    }
    count = count.max(1);
    center /= count;
    for (const Index row : rows) {
      const auto x = values.row(row).cast<double>().array();
      squares += x.isNaN().select(0, x - center).square();
    }
    mean = center.cast<float>();
    deviation = (squares / count).sqrt().cast<float>();
    deviation = (deviation > 1e-6F * mean.abs()).select(deviation, 1);
  }
  /// Over all rows.
  explicit Scaling(const Matrix<float>& values)
      : Scaling(values, std::views::iota(Index{0}, values.rows())) {}

  /// `values` with mean 0 and deviation 1 over those rows.
  Matrix<float> apply(Matrix<float> values) const {
    values = (values.array().rowwise() - mean).rowwise() / deviation;
    return values;
  }

  /// The inverse of `apply`.
  Matrix<float> undo(const Matrix<float>& values) const {
    return (values.array().rowwise() * deviation).rowwise() + mean;
  }

  Eigen::Array<float, 1, Eigen::Dynamic> mean;
  Eigen::Array<float, 1, Eigen::Dynamic> deviation;
};

}  // namespace graphonet::examples
