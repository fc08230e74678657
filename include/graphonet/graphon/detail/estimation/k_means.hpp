#pragma once

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/core/threads.hpp>
#include <vector>

namespace graphonet::detail {

/// k-means++: each further centre is a row drawn in proportion to its squared distance from the
/// nearest centre so far.
template <class = void>
Matrix<double> spread_centers(const Matrix<double>& points, Index k, Key key) {
  Random random(key);
  Matrix<double> centers(k, points.cols());
  Vector<double> squares = Vector<double>::Ones(points.rows());
  for (Index c = 0; c < k; ++c) {
    Index row = 0;
    for (double left = random.uniform() * squares.sum();
         row + 1 < points.rows() && left >= squares[row]; ++row) {
      left -= squares[row];
    }
    centers.row(c) = points.row(row);
    for (Index i = 0; i < points.rows(); ++i) {
      const double square = (points.row(i) - centers.row(c)).squaredNorm();
      squares[i] = c == 0 ? square : std::min(squares[i], square);
    }
  }
  return centers;
}

/// A cluster below `k` for each row, after a few of Lloyd's rounds. Some clusters may be empty.
template <class = void>
std::vector<Index> k_means(const Matrix<double>& points, Index k, Key key) {
  constexpr int rounds = 8;
  Matrix<double> centers = spread_centers(points, k, key);
  std::vector<Index> labels(points.rows());
  for (int round = 0; round < rounds; ++round) {
    parallel_ranges(points.rows(), centers.size(), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        (centers.rowwise() - points.row(i)).rowwise().squaredNorm().minCoeff(&labels[i]);
      }
    });
    std::vector<double> members(k);
    for (Index i = 0; i < points.rows(); ++i) {
      centers.row(labels[i]) += (points.row(i) - centers.row(labels[i])) / ++members[labels[i]];
    }
  }
  return labels;
}

}  // namespace graphonet::detail
