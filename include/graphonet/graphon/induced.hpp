#pragma once

#include <algorithm>
#include <graphonet/graph/build.hpp>
#include <graphonet/graphon/graphon.hpp>
#include <vector>

// A graph and its signals as step functions, where node i of n owns the interval [i/n, (i + 1)/n).
namespace graphonet {
namespace detail {

inline double grid_point(Index i, Index count) {
  return static_cast<double>(i) / static_cast<double>(count);
}

/// The node that owns u. Rounding may put u·n just across a whole number, so the ends decide.
inline Index grid_interval(double u, Index count) {
  require_position(u);
  auto i = static_cast<Index>(u * static_cast<double>(count));
  i -= u < grid_point(i, count) ? 1 : 0;
  i += u >= grid_point(i + 1, count) ? 1 : 0;
  return std::min(i, count - 1);
}

inline std::vector<double> grid_breaks(Index count) {
  std::vector<double> breaks(count + 1);
  for (Index i = 0; i <= count; ++i) {
    breaks[i] = grid_point(i, count);
  }
  return breaks;
}

}  // namespace detail

/// The step graphon of a graph on n nodes (equation 10): W(u, v) = A(⌊un⌋, ⌊vn⌋). Its operator acts
/// on induced signals as S = A/n acts on the graph's. It stores only A's entries, and copies share
/// them.
class InducedGraphon {
 public:
  /// Throws unless `adjacency`, which is A, has a node, is symmetric and has weights in [0, 1] once
  /// parallel edges are summed.
  template <Real T>
  explicit InducedGraphon(const Graph<T>& adjacency) {
    detail::require(adjacency.size() > 0, "a graph of no nodes induces no graphon");
    detail::Csr<double> rows = detail::rows(adjacency.template cast<double>());
    detail::merge_duplicates(rows, DuplicatePolicy::sum);
    rows.for_each([&](Index row, Index entry) {
      const double weight = rows.weights[entry];
      detail::require(weight >= 0 && weight <= 1, "the edge ", rows.columns[entry], " -> ", row,
                      " has weight ", weight, "; an induced graphon needs weights in [0, 1]");
      bound_ = std::max(bound_, weight);
    });
    adjacency_ = detail::graph_of(std::move(rows));
    detail::require_symmetric(adjacency_, "an induced graphon");
  }

  /// W(u, v). Throws unless u and v lie in [0, 1].
  double operator()(double u, double v) const {
    const Index row = detail::grid_interval(u, adjacency_.size());
    const Index column = detail::grid_interval(v, adjacency_.size());
    const auto neighbors = adjacency_.neighbors(row);
    const auto found = std::lower_bound(neighbors.begin(), neighbors.end(), column);
    return found != neighbors.end() && *found == column
               ? adjacency_.weights(row)[found - neighbors.begin()]
               : 0;
  }

  /// A.
  const Graph<double>& adjacency() const& { return adjacency_; }
  /// The same of a temporary, as a copy.
  Graph<double> adjacency() const&& { return adjacency(); }
  /// i/n for i from 0 to n.
  std::vector<double> breaks() const { return detail::grid_breaks(adjacency_.size()); }
  /// True: see `Graphon`.
  static bool constant_between_breaks() { return true; }
  /// The largest value.
  double bound() const { return bound_; }

 private:
  Graph<double> adjacency_;
  double bound_ = 0;
};

/// The step function of a signal on n nodes: X(u) is row ⌊un⌋.
class InducedSignal {
 public:
  /// Copies `signal`, n × features. Throws unless it has a row and is finite.
  template <class Derived>
  explicit InducedSignal(const Eigen::DenseBase<Derived>& signal)
      : values_(signal.derived().matrix().template cast<double>()) {
    detail::require(values_.rows() > 0, "a signal on no nodes induces no graphon signal");
    detail::require_finite(const_view(values_), "the signal");
  }

  /// X(u), 1 × features. Throws unless u lies in [0, 1].
  Eigen::RowVectorXd operator()(double u) const {
    return values_.row(detail::grid_interval(u, values_.rows()));
  }

  /// i/n for i from 0 to n.
  std::vector<double> breaks() const { return detail::grid_breaks(values_.rows()); }

 private:
  Matrix<double> values_;
};

}  // namespace graphonet
