#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <graphonet/graph/detail/csr.hpp>

namespace graphonet::detail {

inline constexpr Index word_bits = 32;

/// A square of a 0/1 matrix: entry (i, j) is bit j of word i.
using BitTile = std::array<std::uint32_t, word_bits>;

/// Exchanges the off-diagonal quarters of the tile, then those of each quarter, and so on down.
[[gnu::noinline]] inline BitTile transposed(BitTile tile) {
  std::uint32_t low = 0xFFFF;
#pragma GCC unroll 5
  for (int half = 16; half > 0; half /= 2) {
    for (int top = 0; top < word_bits; top += 2 * half) {
      for (int i = top; i < top + half; ++i) {
        const std::uint32_t difference = ((tile[i] >> half) ^ tile[i + half]) & low;
        tile[i] ^= difference << half;
        tile[i + half] ^= difference;
      }
    }
    low ^= low << (half / 2);
  }
  return tile;
}

/// Calls `visit(first + j)` for each set bit j of `word`, in increasing order.
template <class Visit>
void for_each_bit(std::uint32_t word, Index first, const Visit& visit) {
  for (; word != 0; word &= word - 1) {
    visit(first + std::countr_zero(word));
  }
}

/// A 0/1 matrix of any shape, at one bit an entry. A panel is 32 columns: one word for each row,
/// side by side, since a product takes every row past the same few columns.
class BitRows {
 public:
  /// Panels are padded with zeros to a multiple of this many rows, which kernels may read.
  static constexpr Index row_unit = 32;

  BitRows() = default;

  /// All zeros.
  BitRows(Index rows, Index cols)
      : rows_(rows), cols_(cols), stride_(ceil_div(rows, row_unit) * row_unit) {
    words_.resize(panels() * stride_);
    parallel_ranges(std::ssize(words_), 1, [&](Index begin, Index end) {
      std::fill(words_.data() + begin, words_.data() + end, 0);
    });
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index panels() const { return ceil_div(cols_, word_bits); }
  Index bytes() const { return std::ssize(words_) * word_bits / 8; }

  std::uint32_t* panel(Index number) { return words_.data() + number * stride_; }
  const std::uint32_t* panel(Index number) const { return words_.data() + number * stride_; }

  /// Threads may set entries of different rows at once.
  void set(Index row, Index column) {
    panel(column / word_bits)[row] |= std::uint32_t{1} << (column % word_bits);
  }

  /// The number of ones.
  Index entries() const {
    Index count = 0;
    for (const std::uint32_t word : words_) {
      count += std::popcount(word);
    }
    return count;
  }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
  Buffer<std::uint32_t> words_;
};

/// The same matrix times `weight`, as compressed rows.
template <Real T>
Csr<T> to_csr(const BitRows& bits, T weight) {
  Csr<T> csr;
  csr.offsets.assign(bits.rows() + 1, 0);
  parallel_ranges(bits.rows(), bits.panels(), [&](Index begin, Index end) {
    for (Index panel = 0; panel < bits.panels(); ++panel) {
      for (Index row = begin; row < end; ++row) {
        csr.offsets[row + 1] += std::popcount(bits.panel(panel)[row]);
      }
    }
  });
  csr.allocate_counted();
  parallel_rows(csr, 4, [&](Index begin, Index end) {
    Index entry = csr.offsets[begin];
    for (Index row = begin; row < end; ++row) {
      for (Index panel = 0; panel < bits.panels(); ++panel) {
        for_each_bit(bits.panel(panel)[row], panel * word_bits, [&](Index column) {
          csr.columns[entry] = static_cast<NodeId>(column);
          csr.weights[entry++] = weight;
        });
      }
    }
  });
  return csr;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::to_csr)
