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

/// The labelled nodes of the file's split number `which`, with a quarter of its training nodes for
/// validation if it has none. A file without splits is divided 60/20/20, anew for each `which`.
inline DataSplit choose_split(const Dataset<float>& data, Index which, Key key) {
  const std::vector<Index> labeled = data.labels.labeled_nodes();
  if (labeled.empty()) {
    throw std::runtime_error("the nodes have no labels; give them with --labels");
  }
  DataSplit split;
  if (data.splits.empty()) {
    deal(labeled, data.labels,
         {&split.train, &split.validation, &split.test, &split.train, &split.train},
         key.child(which));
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
        fmt::format("the split has {} labelled nodes for training, {} for validation and {} for "
                    "testing; each needs one",
                    split.train.size(), split.validation.size(), split.test.size()));
  }
  for (const auto& [name, part] :
       {std::pair("validation", &split.validation), std::pair("test", &split.test)}) {
    const auto differs = [&](Index a, Index b) {
      return data.labels.classes[a] != data.labels.classes[b];
    };
    if (data.labels.class_names.size() == 2 &&
        std::adjacent_find(part->begin(), part->end(), differs) == part->end()) {
      throw std::runtime_error(fmt::format("the {} {} nodes all have one label; ROC AUC needs both",
                                           part->size(), name));
    }
  }
  return split;
}

/// The mean and deviation of each column over some rows. A constant column has deviation 1.
struct Scaling {
  template <class Rows>
  Scaling(const Matrix<float>& values, const Rows& rows) {
    using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
    const auto count = static_cast<double>(rows.size());
    Row center = Row::Zero(values.cols());
    Row squares = center;
    for (const Index row : rows) {
      center += values.row(row).cast<double>().array();
    }
    center /= count;
    for (const Index row : rows) {
      squares += (values.row(row).cast<double>().array() - center).square();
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
