#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/core/types.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The indices of `keys`, from that of the smallest on. Ties keep their order.
inline std::vector<Index> increasing_order(const Vector<double>& keys) {
  std::vector<Index> order = counting_to(std::ssize(keys));
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
  return order;
}

/// For each index, its place in that order.
inline std::vector<Index> increasing_ranks(const Vector<double>& keys) {
  const std::vector<Index> order = increasing_order(keys);
  std::vector<Index> ranks(order.size());
  for (Index place = 0; place < keys.size(); ++place) {
    ranks[order[place]] = place;
  }
  return ranks;
}

}  // namespace graphonet::detail
