#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/threads.hpp>

namespace graphonet::detail {

/// A reduction cuts its rows into at most so many parts.
inline constexpr Index most_parts = 32;

/// The most scratch that `reduce_rows` takes for `size` numbers.
constexpr Index reduction_scratch(Index size) { return most_parts * ceil_div(size, 16) * 16; }

/// Sums `size` numbers over `rows` rows in an order that depends on the shape alone.
/// `add(begin, end, sums)` adds the share of a few rows to `sums`. With `accumulate`, the total is
/// added to what `out` holds.
template <Real T, class Add>
void reduce_rows(Index rows, Index work_per_row, T* out, Index size, Buffer<T>& scratch,
                 const Add& add, bool accumulate = false) {
  constexpr Index cached_rows = 64;
  const Index pairs =
      std::min({rows * work_per_row >> 16, rows / (4 * cached_rows), most_parts / 2});
  const Index parts = std::max<Index>(2 * pairs, 1);
  const Index stride = ceil_div(size, 16) * 16;
  T* const partial = ensure_size(scratch, parts * stride);
  const Index pieces = std::min(parts, piece_count(rows * work_per_row));
  parallel_tasks(pieces, [&](Index piece) {
    for (Index part = parts * piece / pieces; part < parts * (piece + 1) / pieces; ++part) {
      std::fill_n(partial + part * stride, size, T{0});
      const Index end = rows * (part + 1) / parts;
      for (Index top = rows * part / parts; top < end; top += cached_rows) {
        add(top, std::min(top + cached_rows, end), partial + part * stride);
      }
    }
  });
  if (!accumulate) {
    std::copy_n(partial, size, out);
  }
  for (Index part = accumulate ? 0 : 1; part < parts; ++part) {
    std::transform(out, out + size, partial + part * stride, out, std::plus<>());
  }
}

}  // namespace graphonet::detail
