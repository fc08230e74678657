#pragma once

// An upper bound on the gap. Symmetric weights w whose rows, divided by their sums s, lie in the
// family make a reversible P, so for any f: 1 − J ≤ ½ Σ w_ij (f_i − f_j)² / Σ s_i (f_i − f̄)².
// Weights that fall off steeply towards a cut make the quotient small.

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <graphonet/analysis/mixing.hpp>
#include <limits>
#include <numeric>
#include <vector>

namespace graphonet::detail {

/// Near the walk's eigenvector of second largest eigenvalue, by Chebyshev's recurrence.
inline Vector<double> fiedler_vector(const Graph<double>& pattern) {
  // Adding I puts the spectrum in [0, 2], so that the largest modulus is the largest value.
  const DeflatedWalk walk(pattern, 1);
  const double top = walk.radius({.tolerance = 1e-6}).value;
  const double gap = std::clamp(2 - top, 1e-6, 0.5);
  const double half = std::max(top, 1e-3) * (1 - gap / 4) / 2;
  Matrix<double> current = walk.start();
  Matrix<double> previous = current;
  Matrix<double> next = current;
  for (auto steps = static_cast<Index>(12 / std::sqrt(gap)); steps > 0; --steps) {
    walk.apply(const_view(current), view(next));
    previous = 2 * (next / half - current) - previous;
    previous.swap(current);
  }
  return current.col(0).cwiseQuotient(degrees(pattern).cwiseSqrt());
}

/// Negative nearer to one of two nodes that lie far apart, and positive nearer to the other.
inline Vector<double> along_diameter(const Csr<double>& csr) {
  const auto from_farthest = [&](const std::vector<Index>& hops) {
    return hop_distances(csr, {std::ranges::max_element(hops) - hops.begin()});
  };
  const std::vector<Index> first = from_farthest(hop_distances(csr, {0}));
  const std::vector<Index> second = from_farthest(first);
  Vector<double> position(csr.rows());
  for (Index node = 0; node < csr.rows(); ++node) {
    position[node] = static_cast<double>(first[node] - second[node]) - 0.5;
  }
  return position;
}

/// For each node, how many hops nearer it is to the cut `side` = 0 than the farthest on its side.
inline Vector<double> hops_towards_cut(const Csr<double>& csr, const Vector<double>& side) {
  std::vector<Index> border;
  csr.for_each([&](Index row, Index entry) {
    if ((side[row] < 0) != (side[csr.columns[entry]] < 0)) {
      border.push_back(row);
    }
  });
  const std::vector<Index> hops = hop_distances(csr, border);
  std::array<Index, 2> farthest{};
  for (Index node = 0; node < csr.rows(); ++node) {
    Index& most = farthest[side[node] < 0 ? 0 : 1];
    most = std::max(most, hops[node]);
  }
  Vector<double> nearer(csr.rows());
  for (Index node = 0; node < csr.rows(); ++node) {
    nearer[node] = static_cast<double>(farthest[side[node] < 0 ? 0 : 1] - hops[node]);
  }
  return nearer;
}

/// What the smallest weights of a row must be raised to for it to meet `floor`; 0 if it does.
inline double level_for_floor(const Eigen::Map<const Vector<double>>& row, double floor) {
  const auto degree = static_cast<double>(row.size());
  const double largest = row.maxCoeff();
  const double rounding = 1 + (degree + 4) * std::numeric_limits<double>::epsilon();
  double level = row.minCoeff();
  if (level == largest || level >= floor * row.sum() * rounding) {
    return 0;
  }
  // A little more than is needed, or neighbouring rows would nudge each other for ever.
  const double aim = floor * (1 + 0.02 * (1 - floor * degree)) * rounding * rounding;
  while (level < largest) {
    const auto raised = static_cast<double>((row.array() <= level).count());
    const double rest = (row.array() > level).select(row, 0).sum();
    const double needed = aim * raised < 1 ? aim * rest / (1 - aim * raised) : largest;
    if (needed <= level) {
      break;
    }
    level = needed;
  }
  return std::min(level, largest);
}

/// Raises symmetric weights until each row meets its floor. False if that takes too long.
inline bool raise_to_floors(Csr<double>& w, const Vector<double>& floors) {
  constexpr Index visits_per_node = 300;
  std::deque<Index> queue(w.rows());
  std::iota(queue.begin(), queue.end(), Index{0});
  std::vector<bool> queued(w.rows(), true);
  for (Index left = visits_per_node * w.rows(); !queue.empty() && left > 0; --left) {
    const Index row = queue.front();
    queue.pop_front();
    queued[row] = false;
    const Index first = w.offsets[row];
    const double level =
        level_for_floor({w.weights.data() + first, w.offsets[row + 1] - first}, floors[row]);
    for (Index entry = first; entry < w.offsets[row + 1]; ++entry) {
      if (w.weights[entry] < level) {
        const Index other = w.columns[entry];
        const NodeId* columns = w.columns.data();
        const NodeId* reverse =
            std::lower_bound(columns + w.offsets[other], columns + w.offsets[other + 1], row);
        w.weights[entry] = w.weights[reverse - columns] = level;
        if (!queued[other]) {
          queued[other] = true;
          queue.push_back(other);
        }
      }
    }
  }
  return queue.empty();
}

/// The least quotient, rounded up, of `f` and of what steps of the lazy chain make of it.
inline double least_quotient(const Csr<double>& w, Vector<double> f) {
  constexpr int most_steps = 200;
  const double rounding = 1 + 4 * static_cast<double>(w.entries() + 8) * 0x1p-52;
  Vector<double> sums(w.rows());
  for (Index row = 0; row < w.rows(); ++row) {
    sums[row] = row_sum(w, row);
  }
  Vector<double> pull(w.rows());
  double least = std::numeric_limits<double>::infinity();
  for (int step = 0; step < most_steps; ++step) {
    // Starts at a bound on whatever underflows.
    double energy = 1e-290;
    pull.setZero();
    w.for_each([&](Index row, Index entry) {
      const double difference = f[w.columns[entry]] - f[row];
      pull[row] += w.weights[entry] * difference;
      energy += w.weights[entry] * difference * difference / 2;
    });
    const Vector<double> centered = f.array() - sums.dot(f) / sums.sum();
    const double squares = sums.dot(centered.cwiseAbs2());
    // The mean is rounded, and squares about any other point are too large by this much.
    const double excess = std::pow(sums.dot(centered), 2) / sums.sum();
    const double quotient = rounding * energy / (squares - excess);
    if (excess >= squares / 8 || quotient > least * (1 - 1e-3)) {
      break;
    }
    least = quotient;
    f += 0.7 * pull.cwiseQuotient(sums);
  }
  return least;
}

/// Tries w_ij = g_i g_j, with g geometric in the distance to a cut, raised to meet the floors.
inline double gap_above_by_reversible_chains(const Graph<double>& pattern,
                                             const Vector<double>& floors) {
  Csr<double> w = rows(pattern);
  double least = 1;
  for (const Vector<double>& side : {fiedler_vector(pattern), along_diameter(w)}) {
    const Vector<double> hops = hops_towards_cut(w, side);
    const Vector<double> sign = (side.array() < 0).cast<double>();
    for (const double ratio : {0.8, 0.5, 0.1, 1e-4, 1e-30}) {
      const Vector<double> g = (hops * std::log(ratio)).cwiseMax(-320).array().exp();
      w.for_each([&](Index row, Index entry) { w.weights[entry] = g[row] * g[w.columns[entry]]; });
      if (raise_to_floors(w, floors)) {
        least = std::min({least, least_quotient(w, sign), least_quotient(w, side)});
      }
    }
  }
  return least;
}

}  // namespace graphonet::detail
