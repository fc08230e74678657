#pragma once

#include <graphonet/graph/detail/csr.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace graphonet::detail {

inline constexpr Index unreached = -1;

/// Sets `hops` to the distance from `sources` for the nodes that it holds as unreached, stepping
/// from a row to its columns.
template <Real T>
void search_breadth_first(const Csr<T>& csr, std::vector<Index> sources, std::vector<Index>& hops) {
  std::vector<Index> queue = std::move(sources);
  for (const Index source : queue) {
    hops[source] = 0;
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Index node = queue[next];
    for (Index entry = csr.offsets[node]; entry < csr.offsets[node + 1]; ++entry) {
      if (hops[csr.columns[entry]] == unreached) {
        hops[csr.columns[entry]] = hops[node] + 1;
        queue.push_back(csr.columns[entry]);
      }
    }
  }
}

/// The number of steps from the nearest of `sources` to each node, or `unreached`.
template <Real T>
std::vector<Index> hop_distances(const Csr<T>& csr, std::vector<Index> sources) {
  std::vector<Index> hops(csr.rows(), unreached);
  search_breadth_first(csr, std::move(sources), hops);
  return hops;
}

/// The greatest common divisor of the lengths of the cycles through `root`, which every node that
/// it leads to must lead back to; 0 if there is no cycle.
template <Real T>
Index period_from(const Csr<T>& csr, Index root) {
  const std::vector<Index> hops = hop_distances(csr, {root});
  Index period = 0;
  csr.for_each([&](Index row, Index entry) {
    if (hops[row] != unreached) {
      period = std::gcd(period, hops[row] + 1 - hops[csr.columns[entry]]);
    }
  });
  return period;
}

}  // namespace graphonet::detail
