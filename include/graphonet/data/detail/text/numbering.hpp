#pragma once

#include <bit>
#include <cstdint>
#include <graphonet/data/ids.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Numbers distinct integers from 0 as they are met. Open addressing makes it several times as fast
/// as `std::unordered_map`, on the one path that every edge of a file with sparse ids takes.
class KeyNumbering {
 public:
  Index operator()(Index key) {
    if (2 * keys_.size() >= slots_.size()) {
      slots_.assign(2 * slots_.size(), {0, -1});
      for (Index number = 0; number < std::ssize(keys_); ++number) {
        slot(keys_[number]) = {keys_[number], number};
      }
    }
    auto& found = slot(key);
    if (found.second < 0) {
      found = {key, std::ssize(keys_)};
      keys_.push_back(key);
    }
    return found.second;
  }

  /// Replaces `key(0)` to `key(count - 1)` by their numbers.
  template <class At>
  void replace(Index count, const At& key) {
    constexpr Index ahead = 32;
    for (Index i = 0; i < count; ++i) {
      __builtin_prefetch(&slots_[home(key(std::min(i + ahead, count - 1)))]);
      key(i) = (*this)(key(i));
    }
  }

  const std::vector<Index>& keys() const { return keys_; }

 private:
  using Slot = std::pair<Index, Index>;

  std::size_t home(Index key) const {
    // Ids are often multiples of some number, which one multiplication can leave in clusters.
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = static_cast<std::uint64_t>(key) * golden;
    return (mixed ^ mixed >> 32) * golden >> std::countl_zero(std::uint64_t{slots_.size() - 1});
  }

  Slot& slot(Index key) {
    std::size_t at = home(key);
    while (slots_[at].second >= 0 && slots_[at].first != key) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  }

  Buffer<Slot> slots_ = Buffer<Slot>(64, {0, -1});
  std::vector<Index> keys_;
};

/// Replaces each key k by `ranks[k]`.
template <class At>
void look_up(Index count, const At& key, const Buffer<NodeId>& ranks) {
  parallel_ranges(count, 2, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      key(i) = ranks[key(i)];
    }
  });
}

/// `rank_numbers` for keys from 0 to a few times their count, which can index a table; else none.
template <class At>
std::optional<Ids> rank_small_numbers(Index count, const At& key) {
  // One bit an id stays in cache where a table of ranks would not.
  std::vector<std::uint64_t> seen(ceil_div(4 * count, 64));
  Index high = -1;
  for (Index i = 0; i < count; ++i) {
    const Index value = key(i);
    if (value < 0 || value >= 4 * count) {
      return std::nullopt;
    }
    seen[value / 64] |= std::uint64_t{1} << value % 64;
    high = std::max(high, value);
  }
  std::vector<Index> sorted;
  Buffer<NodeId> ranks(high + 1);
  for (Index value = 0; value <= high; ++value) {
    if ((seen[value / 64] >> value % 64 & 1) != 0) {
      ranks[value] = static_cast<NodeId>(sorted.size());
      sorted.push_back(value);
    }
  }
  require_node_count(std::ssize(sorted));
  if (std::ssize(sorted) == high + 1) {
    return Ids::counting(high + 1);
  }
  look_up(count, key, ranks);
  return Ids::numbers(std::move(sorted));
}

/// Replaces the whole numbers `key(0)` to `key(count - 1)` by their ranks, and returns the distinct
/// ones in order.
template <class At>
Ids rank_numbers(Index count, const At& key) {
  if (std::optional<Ids> ids = rank_small_numbers(count, key)) {
    return std::move(*ids);
  }
  KeyNumbering numbering;
  numbering.replace(count, key);
  std::vector<Index> sorted = numbering.keys();
  require_node_count(std::ssize(sorted));
  std::sort(sorted.begin(), sorted.end());
  std::vector<Index> numbers = sorted;
  numbering.replace(std::ssize(numbers), [&](Index rank) -> Index& { return numbers[rank]; });
  Buffer<NodeId> ranks(sorted.size());
  for (Index rank = 0; rank < std::ssize(sorted); ++rank) {
    ranks[numbers[rank]] = static_cast<NodeId>(rank);
  }
  look_up(count, key, ranks);
  return Ids::numbers(std::move(sorted));
}

}  // namespace graphonet::detail
