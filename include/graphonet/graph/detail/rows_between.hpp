#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <graphonet/graph/detail/node_map.hpp>
#include <vector>

namespace graphonet::detail {

/// Writes the entries of row `node` whose columns `find` numbers, and returns how many there are.
template <Real T, class Find>
Index keep_entries(const Csr<T>& in, Index node, const Find& find, NodeId* columns, T* weights) {
  const NodeId* const from = in.columns.data() + in.offsets[node];
  const T* const from_weights = in.weights.data() + in.offsets[node];
  const Index count = in.offsets[node + 1] - in.offsets[node];
  constexpr Index chunk = 256;
  std::array<std::uint8_t, chunk> places;
  Index kept = 0;
  for (Index first = 0; first < count; first += chunk) {
    // Whether a neighbour stays is a coin toss, so every place is written and none is branched on.
    Index found = 0;
    const Index size = std::min(chunk, count - first);
#pragma GCC unroll 4
    for (Index k = 0; k < size; ++k) {
      places[found] = static_cast<std::uint8_t>(k);
      found += find(from[first + k]) >= 0 ? 1 : 0;
    }
    for (Index k = 0; k < found; ++k, ++kept) {
      columns[kept] = find(from[first + places[k]]);
      weights[kept] = from_weights[first + places[k]];
    }
  }
  return kept;
}

/// The entries of `in` between `nodes`, in the order of `in` within each row. Throws on a node that
/// is out of range or listed twice.
template <Real T>
Csr<T> rows_between(const Csr<T>& in, const std::vector<Index>& nodes) {
  const Index count = std::ssize(nodes);
  const NodeMap renumbered = numbered(nodes, in.rows());
  // Each row first gets room for all its entries, so that threads need not wait for each other.
  Csr<T> room;
  room.offsets.resize(count + 1);
  for (Index i = 0; i < count; ++i) {
    room.offsets[i + 1] = in.offsets[nodes[i] + 1] - in.offsets[nodes[i]];
  }
  room.allocate_counted();
  Csr<T> out;
  out.offsets.resize(count + 1);
  std::vector<Index> starts(count);
  const auto prefetch = [&](Index node) {  // In a large graph each row is a cache miss.
    constexpr Index line = 16;
    const Index end = std::min(in.offsets[node + 1] + line, in.offsets[node] + 8 * line);
    for (Index entry = in.offsets[node]; entry < std::min(end, in.entries()); entry += line) {
      __builtin_prefetch(in.columns.data() + entry);
      __builtin_prefetch(in.weights.data() + entry);
    }
  };
  parallel_rows(room, 4, [&](Index begin, Index end) {
    constexpr Index ahead = 4;
    renumbered.with_lookup([&](const auto find) {
      for (Index i = begin, next = room.offsets[begin]; i < end; next += out.offsets[++i]) {
        prefetch(nodes[std::min(i + ahead, end - 1)]);
        starts[i] = next;
        out.offsets[i + 1] = keep_entries(in, nodes[i], find, room.columns.data() + next,
                                          room.weights.data() + next);
      }
    });
  });
  out.allocate_counted();
  // The rows of one thread lie end to end, and move as one.
  for (Index first = 0, last = 1; first < count; first = last++) {
    while (last < count && starts[last] - starts[first] == out.offsets[last] - out.offsets[first]) {
      ++last;
    }
    const Index size = out.offsets[last] - out.offsets[first];
    std::copy_n(room.columns.data() + starts[first], size, out.columns.data() + out.offsets[first]);
    std::copy_n(room.weights.data() + starts[first], size, out.weights.data() + out.offsets[first]);
  }
  return out;
}

}  // namespace graphonet::detail
