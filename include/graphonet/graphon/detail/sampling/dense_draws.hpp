#pragma once

#include <algorithm>
#include <array>
#include <graphonet/core/detail/philox_packs.hpp>
#include <graphonet/graphon/detail/sampling/edge_model.hpp>
#include <graphonet/shift/detail/bit_rows.hpp>

// Draws edges by looking at every pair, in tiles of 32 × 32. A tile's random words depend only on
// the key and its place, and a tile above the diagonal is the transpose of one below.
namespace graphonet::detail {

/// Rows 32·down … and columns 32·across … of A, for across ≤ down. `key` is the model's `pair_key`.
inline BitTile draw_lower_tile(const EdgeModel& model, Key key, Index down, Index across) {
  const Index top = down * word_bits;
  const Index left = across * word_bits;
  const Index rows = std::min(word_bits, model.size() - top);
  const auto words = philox_packs<word_bits * word_bits / 4>(key.seed, down << 32 | across, 0);
  BitTile tile{};
  const auto chances = model.tile_chances<word_bits>(top, left);
  for (Index i = 0; i < rows; ++i) {
    std::uint32_t row = 0;
#pragma GCC unroll 1
    for (std::uint32_t j = 0; j < word_bits; ++j) {
      const auto word = static_cast<std::int32_t>(words[i * word_bits + j] >> 1);
      row |= static_cast<std::uint32_t>(word + 0.5 < chances[i * word_bits + j] * 0x1p31) << j;
    }
    tile[i] = row;
  }
  if (down == across) {
    const BitTile upper = transposed(tile);
    for (Index i = 0; i < word_bits; ++i) {
      tile[i] |= upper[i];
    }
  } else if (!model.is_block_model()) {
    // One more pair in each tile is tried for symmetry.
    model.value(model.latents()[top + across % rows], model.latents()[left + down % word_bits]);
  }
  return tile;
}

/// Calls `visit(row, column)` for each edge in rows `first` to `last`, in order of column within
/// a row.
template <class Visit>
void for_each_dense_edge(const EdgeModel& model, Index first, Index last, const Visit& visit) {
  const Key key = model.pair_key();
  for (Index down = first / word_bits; down * word_bits < last; ++down) {
    const Index top = down * word_bits;
    for (Index across = 0; across * word_bits < model.size(); ++across) {
      const BitTile tile = across <= down ? draw_lower_tile(model, key, down, across)
                                          : transposed(draw_lower_tile(model, key, across, down));
      for (Index row = std::max(top, first); row < std::min(top + word_bits, last); ++row) {
        for_each_bit(tile[row - top], across * word_bits,
                     [&](Index column) { visit(row, column); });
      }
    }
  }
}

/// Fills `bits` with the rows of A from `first` on. A tile is drawn once even if its mirror image
/// is in these rows too.
template <class = void>
void draw_dense_bits(const EdgeModel& model, Index first, BitRows& bits) {
  const Key key = model.pair_key();
  const Index last = first + bits.rows();
  const Index first_tile = first / word_bits;
  const Index last_tile = ceil_div(last, word_bits);
  const auto keep = [&](const BitTile& tile, Index down, Index across) {
    const Index top = down * word_bits;
    const Index begin = std::max(top, first);
    std::copy(tile.begin() + (begin - top), tile.begin() + std::min(word_bits, last - top),
              bits.panel(across) + (begin - first));
  };
  parallel_tasks(last_tile - first_tile, [&](Index task) {
    const Index down = last_tile - 1 - task;  // The longest first, so that threads end together.
    for (Index across = 0; across <= down; ++across) {
      const BitTile tile = draw_lower_tile(model, key, down, across);
      keep(tile, down, across);
      if (across >= first_tile && across < down) {
        keep(transposed(tile), across, down);
      }
    }
    for (Index across = last_tile; across < bits.panels(); ++across) {
      keep(transposed(draw_lower_tile(model, key, across, down)), down, across);
    }
  });
}

}  // namespace graphonet::detail
