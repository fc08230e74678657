#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <graphonet/graph/detail/edge_order.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace graphonet::detail {

template <Real T>
struct Entry {
  NodeId row;
  NodeId column;
  T weight;
  Origin origin;
};

/// A stable radix sort by column, which leaves `entries` on whichever memory holds the result.
template <Real T>
void sort_by_column(std::span<Entry<T>>& entries, std::span<Entry<T>> spare, int bits) {
  const int width = static_cast<int>(ceil_div(bits, std::max<Index>(1, ceil_div(bits, 11))));
  std::vector<Index> places(Index{1} << width);
  for (int low = 0; low < bits; low += width) {
    const auto digit = [&](const Entry<T>& entry) {
      return entry.column >> low & ((1 << width) - 1);
    };
    std::fill(places.begin(), places.end(), 0);
    for (const Entry<T>& entry : entries) {
      ++places[digit(entry)];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), Index{0});
    for (const Entry<T>& entry : entries) {
      spare[places[digit(entry)]++] = entry;
    }
    std::swap(entries, spare);
  }
}

/// The square matrix of the entries that `list(begin, end, put)` gives by calling
/// `put(row, column, weight, origin)` for items below `items`. Parallel entries keep their order.
/// `origins` gets the origin of each entry.
///
/// Scattering entries straight to their rows would miss the cache on each. So they go first to
/// blocks of rows, few enough for the ends of all to stay in cache and small enough to sort there.
template <Real T, class List>
Csr<T> sort_entries(Index rows, Index items, const List& list, Buffer<Origin>& origins) {
  const auto bit_count = [](Index n) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n)));
  };
  const int bits = bit_count(std::max<Index>(rows - 1, 0));
  const int block_bits = std::max(0, bits - std::min(bit_count(items >> 15), 11));
  const Index blocks = ceil_div(rows, Index{1} << block_bits);
  const Index pieces = piece_count(items);
  std::vector<Index> places(pieces * blocks);
  const auto each_piece = [&](const auto& put) {
    parallel_tasks(pieces, [&](Index piece) {
      list(items * piece / pieces, items * (piece + 1) / pieces,
           [&](Index row, Index column, T weight, Index origin) {
             put(places[piece * blocks + (row >> block_bits)],
                 Entry<T>{static_cast<NodeId>(row), static_cast<NodeId>(column), weight,
                          static_cast<Origin>(origin)});
           });
    });
  };
  each_piece([](Index& count, const Entry<T>&) { ++count; });
  std::vector<Index> starts(blocks + 1);
  for (Index block = 0; block < blocks; ++block) {
    Index& end = starts[block + 1] = starts[block];
    for (Index piece = 0; piece < pieces; ++piece) {
      end += std::exchange(places[piece * blocks + block], end);
    }
  }
  Buffer<Entry<T>> grouped(starts.back());
  each_piece([&](Index& place, const Entry<T>& entry) { grouped[place++] = entry; });

  Csr<T> out;
  out.offsets.assign(rows + 1, 0);
  out.columns.resize(grouped.size());
  out.weights.resize(grouped.size());
  origins.resize(grouped.size());
  parallel_tasks(blocks, [&](Index block) {
    auto entries = std::span(grouped).subspan(starts[block], starts[block + 1] - starts[block]);
    Buffer<Entry<T>> spare(entries.size());
    sort_by_column(entries, std::span(spare), bits);
    // Each row's start, kept where its end belongs, becomes that end as the row is filled.
    std::int64_t* const ends = out.offsets.data() + 1;
    for (const Entry<T>& entry : entries) {
      ++ends[entry.row];
    }
    std::int64_t* const first = ends + (block << block_bits);
    std::exclusive_scan(first, ends + std::min(rows, (block + 1) << block_bits), first,
                        std::int64_t{starts[block]});
    for (const Entry<T>& entry : entries) {
      const Index place = ends[entry.row]++;
      out.columns[place] = entry.column;
      out.weights[place] = entry.weight;
      origins[place] = entry.origin;
    }
  });
  return out;
}

}  // namespace graphonet::detail
