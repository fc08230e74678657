#pragma once

#include <cmath>
#include <graphonet/core/error.hpp>
#include <map>
#include <span>

namespace graphonet {

/// The `Batch::weights` that make each class count as much in the loss: m/(classes · its count) for
/// each of the m `rows`, and 0 for the others. Only classes that occur in `rows` count. `labels`
/// and the result are n × 1. Throws on a row out of range, or a label that is not a whole number.
template <Real T>
Matrix<T> balanced_class_weights(const Matrix<T>& labels, std::span<const Index> rows) {
  detail::require(labels.cols() == 1, "classes are one column of labels, not ", labels.cols());
  std::map<T, double> counts;
  for (const Index row : rows) {
    detail::require(row >= 0 && row < labels.rows(), "there is no row ", row, " among ",
                    labels.rows(), " labels");
    detail::require(detail::is_finite(labels(row)) && labels(row) == std::floor(labels(row)),
                    "row ", row, " has the label ", labels(row), ", which is not a class");
    ++counts[labels(row)];
  }
  Matrix<T> weights = Matrix<T>::Zero(labels.rows(), 1);
  for (const Index row : rows) {
    weights(row) = static_cast<T>(static_cast<double>(rows.size()) /
                                  (static_cast<double>(counts.size()) * counts[labels(row)]));
  }
  return weights;
}

}  // namespace graphonet
