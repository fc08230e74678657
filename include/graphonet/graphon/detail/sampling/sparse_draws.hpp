#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/graphon/detail/sampling/edge_model.hpp>
#include <graphonet/graphon/detail/sampling/geometric_gaps.hpp>
#include <span>
#include <utility>

// Draws edges in time proportional to their number. Between two groups of nodes, each pair is a
// candidate with the groups' ceiling as its chance, and the draws jump from one candidate to the
// next. A candidate becomes an edge with its own chance over the ceiling.
//
// The pairs are cut into square tiles of a few dozen candidates, each with its own random stream,
// so some rows can be drawn without the rest. A node is placed by its rank within its group, which
// nodes added after it do not change.
namespace graphonet::detail {

/// Each tile holds from this many candidates to four times as many, on average.
inline constexpr double tile_candidates = 32;

struct NodePair {
  NodeId row;
  NodeId column;
};

/// Keeps the candidates that become edges, at the front of `pairs`, and returns them.
inline std::span<NodePair> thin(const EdgeModel& model, Key key, std::span<NodePair> pairs) {
  for (const NodePair& pair : pairs) {
    __builtin_prefetch(model.latents().data() + pair.column);
  }
  std::size_t kept = 0;
  for (const NodePair pair : pairs) {
    const NodeId high = std::max(pair.row, pair.column);
    const NodeId low = std::min(pair.row, pair.column);
    const double threshold =
        (philox<1>(key.seed, high, low)[0] + 0.5) * 0x1p-32 * model.ceiling(0, 0);
    pairs[kept] = pair;
    kept += threshold < model.chance(high, low) ? 1 : 0;
  }
  return pairs.first(kept);
}

/// The candidates from some nodes of the group `own` to all of the group `other`.
class Candidates {
 public:
  /// The rows are the members of `own` from node `first` to node `last`.
  Candidates(const EdgeModel& model, Index own, Index other, Index first, Index last)
      : own_(model.members(own)),
        other_(model.members(other)),
        begin_(std::lower_bound(own_.begin(), own_.end(), first) - own_.begin()),
        end_(std::lower_bound(own_.begin(), own_.end(), last) - own_.begin()),
        order_(own - other),
        trials_(model.skip_key(std::max(own, other), std::min(own, other)),
                model.ceiling(own, other)) {
    constexpr int most_bits = 26;  // A place in a tile must be below `BernoulliTrials::longest`.
    for (double mean = model.ceiling(own, other); bits_ < most_bits && mean < tile_candidates;
         mean *= 4) {
      ++bits_;
    }
  }

  /// Calls `take(pairs)` on runs of candidates. Those of one row come in order of column.
  template <class Take>
  void for_each_run(const Take& take) {
    take_ = {&take, [](const void* f, std::span<NodePair> pairs) {
               (*static_cast<const Take*>(f))(pairs);
             }};
    walk_tiles();
  }

 private:
  /// The caller's function with its type erased, so that the walk is compiled once.
  struct Taker {
    const void* function;
    void (*call)(const void*, std::span<NodePair>);
  };

  /// Ranks that wait to be looked up together, so that their cache misses overlap.
  struct Queue {
    std::array<NodePair, 512> pairs;
    Index count = 0;
  };

  [[gnu::noinline]] void walk_tiles() const {
    Queue queue;
    for (Index down = begin_ >> bits_; begin_ < end_ && down << bits_ < end_; ++down) {
      for (Index across = 0; across << bits_ < std::ssize(other_); ++across) {
        const Index order = order_ != 0 ? order_ : down - across;
        if (order >= 0) {
          walk<false>(down, across, queue);
        }
        if (order <= 0) {
          walk<true>(across, down, queue);
        }
      }
    }
    flush(queue);
  }

  /// Queues the candidates of a tile on or below the diagonal, or their mirror images.
  template <bool Mirrored>
  void walk(Index down, Index across, Queue& queue) const {
    const Index side = Index{1} << bits_;
    const Index top = down * side;
    const Index left = across * side;
    const Index places = std::min(side, (Mirrored ? std::ssize(other_) : end_) - top) * side;
    for (Index place = -1, batch = 0; place < places; ++batch) {
      for (const double gap : trials_.gaps(down << 32 | across, batch)) {
        place += 1 + static_cast<Index>(gap);
        if (place >= places) {
          break;
        }
        const Index i = top + (place >> bits_);
        const Index j = left + (place & (side - 1));
        const Index row = Mirrored ? j : i;
        const Index column = Mirrored ? i : j;
        // Each is written, and only those that are wanted are counted: no branch to mispredict.
        queue.pairs[queue.count] = {static_cast<NodeId>(row), static_cast<NodeId>(column)};
        queue.count += Index{row >= begin_} & Index{row < end_} &
                       Index{column < std::ssize(other_)} & Index{order_ != 0 || j < i};
      }
      if (queue.count + BernoulliTrials::batch > std::ssize(queue.pairs)) {
        flush(queue);
      }
    }
  }

  [[gnu::noinline]] void flush(Queue& queue) const {
    const std::span<NodePair> pairs(queue.pairs.data(), std::exchange(queue.count, 0));
    for (NodePair& pair : pairs) {
      pair = {own_[pair.row], other_[pair.column]};
    }
    take_.call(take_.function, pairs);
  }

  std::span<const NodeId> own_;
  std::span<const NodeId> other_;
  Index begin_;  // Ranks within `own_`.
  Index end_;
  Index order_;  // Positive below the diagonal, and 0 within one group.
  BernoulliTrials trials_;
  Taker take_{};
  int bits_ = 0;  // A tile's side is 2^bits.
};

/// Calls `visit(row, column)` for each edge in rows `first` to `last`. A row's edges come in the
/// same order whatever the range: by the column's group, and then by column.
template <class Visit>
void for_each_sparse_edge(const EdgeModel& model, Index first, Index last, const Visit& visit) {
  const Key key = model.pair_key();
  const auto take = [&](std::span<NodePair> pairs) {
    for (const NodePair& edge : model.is_block_model() ? pairs : thin(model, key, pairs)) {
      visit(Index{edge.row}, Index{edge.column});
    }
  };
  for (Index own = 0; own < model.groups(); ++own) {
    for (Index other = 0; !model.members(own).empty() && other < model.groups(); ++other) {
      if (model.ceiling(own, other) > 0 && !model.members(other).empty()) {
        Candidates(model, own, other, first, last).for_each_run(take);
      }
    }
  }
}

/// How many rows to draw at once, for the tiles that a range only partly uses to matter little.
inline double sparse_band_rows(const EdgeModel& model) {
  const double side = std::sqrt(2 * tile_candidates / std::max(model.mean_ceiling(), 1e-30));
  return 16 * side * static_cast<double>(model.groups());
}

}  // namespace graphonet::detail
