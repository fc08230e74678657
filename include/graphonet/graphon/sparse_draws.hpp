#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/edge_model.hpp>
#include <graphonet/graphon/gaps.hpp>
#include <span>

// Draws edges in time proportional to their number. Between two groups of nodes, each pair is a
// candidate with the groups' ceiling as its chance, and the draws jump from one candidate to the
// next. A candidate becomes an edge with its own chance over the ceiling.
//
// The pairs are cut into square tiles of a few dozen candidates, each with its own random stream,
// so some rows can be drawn without the rest. A node is placed by its rank within its group, which
// nodes added after it do not change.
namespace graphonet::detail {

/// Each tile holds from this many candidates to four times as many, on average.
inline constexpr double tile_candidates = 24;

/// The candidates between groups a ≥ b, with a's members down the side and b's across the top.
class Candidates {
 public:
  Candidates(const EdgeModel& model, Index a, Index b)
      : down_(model.members(a)),
        across_(model.members(b)),
        same_group_(a == b),
        trials_(model.skip_key(a, b), model.ceiling(a, b)) {
    constexpr int most_bits = 26;  // A place in a tile must be below `Trials::longest`.
    while (bits_ < most_bits && std::ldexp(model.ceiling(a, b), 2 * bits_) < tile_candidates) {
      ++bits_;
    }
  }

  /// Calls `visit(row, column)` for the candidates whose row is from `first` to `last` and in a.
  /// Within one group, that is those whose column is the lower node.
  template <class Visit>
  void by_rows_down(Index first, Index last, const Visit& visit) const {
    const auto [begin, end] = ranks(down_, first, last);
    for (Index down = begin >> bits_; begin < end && down << bits_ < end; ++down) {
      const Index columns = same_group_ ? end : std::ssize(across_);
      for (Index across = 0; across << bits_ < columns && (!same_group_ || across <= down);
           ++across) {
        walk(down, across, {begin, end}, {0, columns}, visit);
      }
    }
  }

  /// The same for rows in b. Within one group, that is those whose column is the higher node.
  template <class Visit>
  void by_rows_across(Index first, Index last, const Visit& visit) const {
    const auto [begin, end] = ranks(across_, first, last);
    const Index columns = std::ssize(down_);
    for (Index across = begin >> bits_; begin < end && across << bits_ < end; ++across) {
      for (Index down = same_group_ ? across : 0; down << bits_ < columns; ++down) {
        walk(down, across, {0, columns}, {begin, end}, [&](Index i, Index j) { visit(j, i); });
      }
    }
  }

 private:
  struct Ranks {
    Index begin;
    Index end;
  };

  static Ranks ranks(std::span<const NodeId> members, Index first, Index last) {
    return {std::lower_bound(members.begin(), members.end(), first) - members.begin(),
            std::lower_bound(members.begin(), members.end(), last) - members.begin()};
  }

  /// Visits one tile's candidates within the given ranks, in reading order.
  template <class Visit>
  void walk(Index down, Index across, Ranks rows, Ranks columns, const Visit& visit) const {
    const Index side = Index{1} << bits_;
    const Index top = down * side;
    const Index left = across * side;
    const Index places = std::min(side, rows.end - top) * side;
    Index place = -1;
    for (Index batch = 0;; ++batch) {
      for (const double gap : trials_.gaps(down << 32 | across, batch)) {
        place += 1 + static_cast<Index>(gap);
        if (place >= places) {
          return;
        }
        const Index i = top + (place >> bits_);
        const Index j = left + (place & (side - 1));
        if (i >= rows.begin && j >= columns.begin && j < columns.end && (!same_group_ || j < i)) {
          visit(Index{down_[i]}, Index{across_[j]});
        }
      }
    }
  }

  std::span<const NodeId> down_;
  std::span<const NodeId> across_;
  bool same_group_;
  Trials trials_;
  int bits_ = 0;  // A tile's side is 2^bits.
};

/// Calls `visit(row, column)` for each edge in rows `first` to `last`. A row's edges come in the
/// same order whatever the range: by the column's group, and then by column.
template <class Visit>
void for_each_sparse_edge(const EdgeModel& model, Index first, Index last, const Visit& visit) {
  const Key key = model.pair_key();
  const auto survives = [&](Index high, Index low) {
    double chance = 0;
    model.chances(high, low, 1, &chance);
    return philox<1>(key.seed, high, low)[0] + 0.5 < chance / model.ceiling(0, 0) * 0x1p32;
  };
  const auto thin = [&](Index row, Index column) {
    if (model.is_block_model() || survives(std::max(row, column), std::min(row, column))) {
      visit(row, column);
    }
  };
  for (Index own = 0; own < model.groups(); ++own) {
    for (Index other = 0; other < model.groups(); ++other) {
      if (model.ceiling(own, other) == 0 || model.members(own).empty() ||
          model.members(other).empty()) {
        continue;
      }
      const Candidates candidates(model, std::max(own, other), std::min(own, other));
      if (own >= other) {
        candidates.by_rows_down(first, last, thin);
      }
      if (own <= other) {
        candidates.by_rows_across(first, last, thin);
      }
    }
  }
}

/// How many rows to draw at once, for the tiles that a range only partly uses to matter little.
inline double sparse_band_rows(const EdgeModel& model) {
  const double side = std::sqrt(2 * tile_candidates / std::max(model.mean_ceiling(), 1e-30));
  return 8 * side * static_cast<double>(model.groups());
}

}  // namespace graphonet::detail
