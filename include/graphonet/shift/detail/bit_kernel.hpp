#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <graphonet/shift/detail/bit_column_kernel.hpp>
#include <graphonet/shift/detail/subset_sums.hpp>

// A 0/1 matrix times a dense one, a cache line of columns at a time. A word of 32 sources is cut
// into five fields, the fewest whose tables (28 KB) fit in the first-level cache together, so a row
// takes five additions for 32 sources.
namespace graphonet::detail {

/// Field f is bits `field_start[f]` up to `field_start[f + 1]` of a word.
inline constexpr std::array<int, 6> field_start{0, 6, 12, 18, 25, 32};
inline constexpr int field_count = field_start.size() - 1;

constexpr int field_bits(int f) { return field_start[f + 1] - field_start[f]; }

/// The tables lie end to end: field f's begins at entry `table_start[f]`.
inline constexpr auto table_start = [] {
  std::array<int, field_count + 1> start{};
  for (int f = 0; f < field_count; ++f) {
    start[f + 1] = start[f] + (1 << field_bits(f));
  }
  return start;
}();

/// How far apart entries lie: a power of two.
template <int Packs>
inline constexpr int entry_packs = Packs == 3 ? 4 : Packs;

template <Real T, int Packs>
[[gnu::noinline]] void tabulate_panel(const BitProduct<T>& p, const Tile<T, Packs> tile,
                                      Index panel, Pack<T>* tables) {
  for (int f = 0; f < field_count; ++f) {
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      Pack<T>* const table = tables + table_start[f] * entry_packs<Packs> + j;
      tabulate_subset_sums<entry_packs<Packs>>(table, field_bits(f), [&](int bit) {
        // No row names a source past the last, so any value may stand for it.
        const Index source = std::min(panel * word_bits + field_start[f] + bit, p.bits->cols() - 1);
        return tile.load(p.x + source * p.stride, j);
      });
    }
  }
}

template <Real T, int Packs>
[[gnu::noinline]] void add_table_entries(const Pack<T>* tables, const std::uint32_t* words,
                                         Index rows, Pack<T>* sums) {
  constexpr int entry_bits = std::countr_zero(sizeof(Pack<T>) * entry_packs<Packs>);
  for (Index row = 0; row < rows; ++row, sums += Packs) {
    std::array<Pack<T>, Packs> sum;
#pragma GCC unroll 8
    for (int f = 0; f < field_count; ++f) {
      // A rotation and a mask give the entry's place in bytes. Any more arithmetic than that, and
      // the processor cannot issue the additions as fast as it could load for them.
      const std::uint32_t offset = std::rotr(words[row], field_start[f] - entry_bits) &
                                   ((1U << field_bits(f)) - 1) << entry_bits;
      const auto* const entry =
          reinterpret_cast<const Pack<T>*>(reinterpret_cast<const std::byte*>(tables) + offset);
#pragma GCC unroll 4
      for (int j = 0; j < Packs; ++j) {
        const Pack<T> added = entry[table_start[f] * entry_packs<Packs> + j];
        sum[j] = f == 0 ? added : sum[j] + added;
      }
    }
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      sums[j] += sum[j];
    }
  }
}

template <Real T, int Packs>
[[gnu::noinline]] void multiply_bit_tile(const BitProduct<T> p, const Tile<T, Packs> tile) {
  const Index rows = p.end - p.begin;
  alignas(64) std::array<Pack<T>, Index{table_start.back()} * entry_packs<Packs>> tables;
  alignas(64) std::array<Pack<T>, bit_block_rows * Packs> sums;
  std::fill_n(sums.begin(), rows * Packs, Pack<T>{});
  for (Index panel = 0; panel < p.bits->panels(); ++panel) {
    tabulate_panel(p, tile, panel, tables.data());
    add_table_entries<T, Packs>(tables.data(), p.bits->panel(panel) + p.begin, rows, sums.data());
  }
  for (Index row = 0; row < rows; ++row) {
#pragma GCC unroll 4
    for (int j = 0; j < Packs; ++j) {
      tile.store(p.y + (p.begin + row) * p.stride, j, p.weight * sums[row * Packs + j]);
    }
  }
}

/// y = weight·A·x, where x has `bits.cols()` rows and y has `bits.rows()`. A row of y has the same
/// bits whichever other rows A holds. It allocates nothing, and takes 290 KB of stack.
template <Real T>
void multiply_bits(const BitRows& bits, T weight, const ConstView<T>& x, View<T> y) {
  constexpr int line_packs = 64 / pack_bytes;
  constexpr Index line = line_packs * lanes<T>;
  const Index width = x.cols();
  const Index strips = ceil_div(width, line);
  const Index units = ceil_div(bits.rows(), BitRows::row_unit);
  const Index threads =
      std::min<Index>(thread_count(), piece_count(bits.rows() * bits.panels() * (1 + width / 2)));
  const Index blocks = std::min(units, ceil_div(bits.rows(), threads * bit_block_rows) * threads);
  const auto boundary = [&](Index block) {
    return std::min(units * block / blocks * BitRows::row_unit, bits.rows());
  };
  const auto multiply_strip = [&](Index task) {
    const Index first = task / blocks * line;
    const BitProduct<T> part{.bits = &bits,
                             .weight = weight,
                             .x = x.data() + first,
                             .y = y.data() + first,
                             .stride = width,
                             .begin = boundary(task % blocks),
                             .end = boundary(task % blocks + 1)};
    if (first + 1 == width) {
      multiply_bit_column(part);
    } else {
      call_with_tile<T, line_packs>(first, std::min(line, width - first),
                                    [&](auto tile, Index) { multiply_bit_tile(part, tile); });
    }
  };
  if (threads > 1) {
    parallel_tasks(strips * blocks, multiply_strip);
  } else {
    for (Index task = 0; task < strips * blocks; ++task) {
      multiply_strip(task);
    }
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_bits)
