#pragma once

// A lower bound on the gap. If every product of T attention matrices has at least a_r throughout
// column r, any two of its rows overlap by Σ a_r, so J ≤ τ^{1/T} ≤ (1 − Σ a_r)^{1/T}.

#include <algorithm>
#include <cmath>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// 1 − (1 − overlap)^{1/steps}, rounded down, for an overlap that took `operations` roundings.
inline double gap_of_overlap(double overlap, Index steps, Index operations) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  const double safe = std::min(overlap, 1.0) * (1 - static_cast<double>(operations) * epsilon);
  return -std::expm1(std::log1p(-safe) / static_cast<double>(steps)) * (1 - 8 * epsilon);
}

/// For each node r, the least of Σ −ln floor over the paths by which `target` reads r.
inline Vector<double> reading_costs(const Csr<double>& csr, const Vector<double>& floors,
                                    Index target) {
  Vector<double> cost = Vector<double>::Constant(csr.rows(), std::numeric_limits<double>::max());
  std::priority_queue<std::pair<double, Index>> nearest;
  cost[target] = 0;
  nearest.emplace(0, target);
  while (!nearest.empty()) {
    const auto [negated, node] = nearest.top();
    nearest.pop();
    const double onward = -negated - std::log(std::max(floors[node], 1e-300));
    for (Index entry = csr.offsets[node]; entry < csr.offsets[node + 1]; ++entry) {
      if (onward < cost[csr.columns[entry]]) {
        cost[csr.columns[entry]] = onward;
        nearest.emplace(-onward, csr.columns[entry]);
      }
    }
  }
  return cost;
}

/// The nodes, most central first: by the cost at which a few outlying nodes read them.
inline std::vector<Index> central_nodes(const Csr<double>& csr, const Vector<double>& floors) {
  constexpr int sweeps = 8;
  Vector<double> worst = Vector<double>::Zero(csr.rows());
  Vector<double> total = worst;
  Index center = 0;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    Index outlier = 0;
    reading_costs(csr, floors, center).maxCoeff(&outlier);
    const Vector<double> cost = reading_costs(csr, floors, outlier);
    worst = worst.cwiseMax(cost);
    total += cost;
    worst.minCoeff(&center);
  }
  std::vector<Index> nodes = counting_to(csr.rows());
  std::ranges::sort(nodes, {},
                    [&](Index node) { return std::pair(worst[node] + 1e-3 * total[node], node); });
  return nodes;
}

/// next = the least that P·m can be, entry by entry: the floor on every neighbour, and the rest of
/// the row's weight on the smallest.
inline void least_average(const Csr<double>& csr, const Vector<double>& floors,
                          const Matrix<double>& m, Matrix<double>& next) {
  // Relative errors have no bound among subnormal numbers.
  constexpr double negligible = 1e-290;
  parallel_rows(csr, 2 * m.cols(), [&](Index begin, Index end) {
    Eigen::RowVectorXd sum(m.cols());
    Eigen::RowVectorXd least(m.cols());
    for (Index row = begin; row < end; ++row) {
      sum.setZero();
      least.setOnes();
      for (Index entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
        sum += m.row(csr.columns[entry]);
        least = least.cwiseMin(m.row(csr.columns[entry]));
      }
      const auto degree = static_cast<double>(csr.offsets[row + 1] - csr.offsets[row]);
      sum = floors[row] * sum + std::max(0.0, 1 - floors[row] * degree) * least;
      next.row(row) = (sum.array() < negligible).select(0, sum);
    }
  });
}

inline double gap_below_by_roots(const Csr<double>& csr, const Vector<double>& floors, Index roots,
                                 Index max_steps) {
  const Index n = csr.rows();
  roots = std::min(roots, n);
  const std::vector<Index> nodes = central_nodes(csr, floors);
  Matrix<double> m = Matrix<double>::Zero(n, roots);
  for (Index root = 0; root < roots; ++root) {
    m(nodes[root], root) = 1;
  }
  Index widest = 0;
  for (Index row = 0; row < n; ++row) {
    widest = std::max<Index>(widest, csr.offsets[row + 1] - csr.offsets[row]);
  }
  Matrix<double> next(n, roots);
  double best = 0;
  Index last_gain = 0;
  // The overlap levels off, and its root then falls: stop once it has long stopped paying.
  for (Index step = 1; step <= max_steps && (best == 0 || step <= last_gain * 3 / 2 + 8); ++step) {
    least_average(csr, floors, m, next);
    m.swap(next);
    Eigen::RowVectorXd least = m.row(0);
    for (Index row = 1; row < n; ++row) {
      least = least.cwiseMin(m.row(row));
    }
    const double gap = gap_of_overlap(least.sum(), step, step * (widest + 4) + roots);
    last_gain = gap > best * (1 + 0.1 / static_cast<double>(step)) ? step : last_gain;
    best = std::max(best, gap);
    if (best == 0 && m.isZero(0)) {
      break;
    }
  }
  return best;
}

}  // namespace graphonet::detail
