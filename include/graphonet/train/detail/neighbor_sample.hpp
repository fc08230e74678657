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

/// Orders the entries of the rows from `first_row` on by the places of their columns. Those at
/// `fresh` or later are in order already.
template <Real T>
void order_rows(const Csr<T>& graph, const NodeMap& place_of, Index first_row, Index fresh,
                PartLayout& layout) {
  std::vector<std::pair<NodeId, Index>> known;
  for (Index row = first_row; row + 1 < std::ssize(layout.offsets); ++row) {
    Index* const entries = layout.entries.data();
    Index kept = layout.offsets[row + 1];
    known.clear();
    for (Index k = kept - 1; k >= layout.offsets[row]; --k) {
      if (const NodeId place = place_of.find(graph.columns[entries[k]]); place < fresh) {
        known.emplace_back(place, entries[k]);
      } else {
        entries[--kept] = entries[k];
      }
    }
    std::sort(known.begin(), known.end());
    std::transform(known.begin(), known.end(), entries + layout.offsets[row],
                   [](const auto& entry) { return entry.second; });
  }
}

/// `seeds` and a sample of their neighbours, hop by hop and within a hop in increasing order. Each
/// node is sampled when first reached.
template <Real T>
PartLayout sample_neighbors(const Csr<T>& graph, std::vector<Index> seeds,
                            const std::vector<Index>& fanouts, Random& random) {
  sort_distinct(seeds, graph.rows());
  NodeMap place_of = numbered(seeds, graph.rows());
  PartLayout layout{.nodes = std::move(seeds), .is_sample = true};
  auto& [nodes, entries, offsets, is_sample] = layout;
  for (const Index fanout : fanouts) {
    const Index first_row = std::ssize(offsets) - 1;
    const Index end = std::ssize(nodes);
    for (Index row = first_row; row < end; ++row) {
      sample_row(graph, nodes[row], fanout, random, entries);
      offsets.push_back(std::ssize(entries));
    }
    std::vector<Index> fresh;
    for (Index k = offsets[first_row]; k < std::ssize(entries); ++k) {
      if (const Index neighbor = graph.columns[entries[k]]; place_of.find(neighbor) < 0) {
        fresh.push_back(neighbor);
      }
    }
    sort_distinct(fresh, graph.rows());
    for (const Index node : fresh) {
      place_of.set(node, std::ssize(nodes));
      nodes.push_back(node);
    }
    order_rows(graph, place_of, first_row, end, layout);
  }
  offsets.resize(nodes.size() + 1, offsets.back());
  return layout;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::sample_neighbors)
