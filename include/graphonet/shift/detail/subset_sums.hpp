#pragma once

#include <array>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/shift/detail/bit_rows.hpp>

// What the two kernels for 0/1 matrices share. Both use the method of the Four Russians: tabulate
// the sums of all subsets of a few rows of x, and a row of y then adds one table entry, which its
// bits name, in place of several rows.
namespace graphonet::detail {

/// Rows `begin` to `end` of y = weight·A·x for some columns of x and y, whose rows are `stride`
/// apart. `begin` is a multiple of `BitRows::row_unit`.
template <Real T>
struct BitProduct {
  const BitRows* bits;
  T weight;
  const T* x;
  T* y;
  Index stride;
  Index begin;
  Index end;
};

/// The most rows in one `BitProduct`. Their sums, 64 bytes a row, are on the stack and in the
/// second-level cache; with fewer, making the tables would take a noticeable share of the time.
inline constexpr Index bit_block_rows = 4096;

/// Sets table[s·Step] to the sum of `source(b)` over the set bits b of s, for s below 2^count.
template <int Step, class Value, class Source>
[[gnu::always_inline]] inline void tabulate_subset_sums(Value* table, int count,
                                                        const Source& source) {
  table[0] = Value{};
  for (int bit = 0; bit < count; ++bit) {
    const Value added = source(bit);
    Value* const with = table + (Step << bit);
    const int subsets = 1 << bit;
#pragma GCC unroll 4
    for (int subset = 0; subset < subsets; ++subset) {
      with[subset * Step] = table[subset * Step] + added;
    }
  }
}

}  // namespace graphonet::detail
