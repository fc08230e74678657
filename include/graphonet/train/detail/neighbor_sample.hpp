#pragma once

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/shift/detail/part_shift.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Appends to `entries`, in increasing order, the loops of `node` and up to `fanout` of its others.
template <Real T>
void sample_row(const Csr<T>& graph, Index node, Index fanout, Random& random,
                std::vector<Index>& entries) {
  const Index first = graph.offsets[node];
  const NodeId* const row = graph.columns.data() + first;
  const Index size = graph.offsets[node + 1] - first;
  const auto [loops_begin, loops_end] = std::equal_range(row, row + size, node);
  const Index loops = loops_end - loops_begin;
  const Index others = size - loops;
  const Index start = std::ssize(entries);
  if (others <= fanout) {
    entries.resize(start + size);
    std::iota(entries.begin() + start, entries.end(), first);
    return;
  }
  // Floyd's method draws once for each entry that it takes, however many there are.
  for (Index last = others - fanout; last < others; ++last) {
    const Index drawn = random.below(last + 1);
    const auto place = std::lower_bound(entries.begin() + start, entries.end(), drawn);
    if (place != entries.end() && *place == drawn) {
      entries.push_back(last);
    } else {
      entries.insert(place, drawn);
    }
  }
  const auto after = std::lower_bound(entries.begin() + start, entries.end(), loops_begin - row);
  std::for_each(after, entries.end(), [&](Index& place) { place += loops; });
  const auto inserted = entries.insert(after, loops, 0);
  std::iota(inserted, inserted + loops, loops_begin - row);
  std::for_each(entries.begin() + start, entries.end(), [&](Index& place) { place += first; });
}

/// `seeds` and a sample of their neighbours, hop by hop. Each node is sampled when first reached.
template <Real T>
PartLayout sample_neighbors(const Csr<T>& graph, const std::vector<Index>& seeds,
                            const std::vector<Index>& fanouts, Random& random) {
  std::vector<Index> reached = seeds;
  NodeMap place_of = numbered(seeds, graph.rows());
  std::vector<Index> entries;
  std::vector<Index> offsets{0};
  for (const Index fanout : fanouts) {
    const Index first_entry = std::ssize(entries);
    for (Index i = std::ssize(offsets) - 1; i < std::ssize(reached); ++i) {
      sample_row(graph, reached[i], fanout, random, entries);
      offsets.push_back(std::ssize(entries));
    }
    for (Index k = first_entry; k < std::ssize(entries); ++k) {
      if (const Index neighbor = graph.columns[entries[k]]; place_of.find(neighbor) < 0) {
        place_of.set(neighbor, std::ssize(reached));
        reached.push_back(neighbor);
      }
    }
  }
  offsets.resize(reached.size() + 1, offsets.back());
  PartLayout layout{.nodes = std::move(reached), .is_sample = true};
  sort_distinct(layout.nodes, graph.rows());
  layout.entries.reserve(entries.size());
  for (const Index node : layout.nodes) {
    const Index i = place_of.find(node);
    layout.entries.insert(layout.entries.end(), entries.begin() + offsets[i],
                          entries.begin() + offsets[i + 1]);
    layout.offsets.push_back(std::ssize(layout.entries));
  }
  return layout;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::sample_neighbors)
