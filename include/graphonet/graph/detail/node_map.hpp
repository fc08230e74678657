#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <graphonet/graph/detail/csr.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A number for each of some nodes, and −1 for the others. Time and memory follow how many have
/// one, however large the graph: it is a hash table, until a plain array would cost as little.
class NodeMap {
 public:
  /// For nodes below `bound`, of which about `expected` will get a number.
  NodeMap(Index bound, Index expected) : bound_(bound) { allocate(expected); }

  NodeId find(Index node) const { return values_[keys_.empty() ? node : slot_of(node)]; }

  void set(Index node, Index value) {
    if (keys_.empty()) {
      values_[node] = static_cast<NodeId>(value);
      return;
    }
    const Index slot = slot_of(node);
    values_[slot] = static_cast<NodeId>(value);
    const bool is_new = std::exchange(keys_[slot], static_cast<NodeId>(node)) < 0;
    if (is_new && ++count_ * slots_per_node > std::ssize(keys_)) {
      reserve(2 * count_);
    }
  }

  /// Makes room for about so many numbers in all.
  [[gnu::noinline]] void reserve(Index expected) {
    if (keys_.empty() || expected * slots_per_node <= std::ssize(keys_)) {
      return;
    }
    const std::vector<NodeId> keys = std::move(keys_);
    const std::vector<NodeId> values = std::move(values_);
    allocate(expected);
    count_ = 0;
    for (std::size_t slot = 0; slot < keys.size(); ++slot) {
      if (keys[slot] >= 0) {
        set(keys[slot], values[slot]);
      }
    }
  }

  /// Calls `body(find)` with a `find` that no longer asks which kind of table this is.
  template <class Body>
  void with_lookup(const Body& body) const {
    if (keys_.empty()) {
      body([values = values_.data()](Index node) { return values[node]; });
    } else {
      body([this](Index node) { return values_[slot_of(node)]; });
    }
  }

 private:
  /// Most lookups are for a node that has no number, and should end at the first slot.
  static constexpr Index slots_per_node = 8;

  Index slot_of(Index node) const {
    auto slot = static_cast<Index>(static_cast<std::uint64_t>(node) * 0x9E3779B97F4A7C15 >> shift_);
    while (keys_[slot] >= 0 && keys_[slot] != node) {
      slot = (slot + 1) & (std::ssize(keys_) - 1);
    }
    return slot;
  }

  void allocate(Index expected) {
    const std::uint64_t slots = std::bit_ceil<std::uint64_t>(slots_per_node * (expected + 1));
    const bool hashes = 4 * static_cast<Index>(slots) < bound_;
    keys_.assign(hashes ? slots : 0, -1);
    values_.assign(hashes ? slots : bound_, -1);
    shift_ = 64 - std::countr_zero(slots);
  }

  Index bound_;
  Index count_ = 0;
  int shift_ = 0;
  std::vector<NodeId> keys_;  ///< Empty if `values_` is by node.
  std::vector<NodeId> values_;
};

/// Gives each of `nodes` its place in that list. Throws on one out of range or listed twice.
inline NodeMap numbered(std::span<const Index> nodes, Index bound) {
  NodeMap numbers(bound, std::ssize(nodes));
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    require_node(nodes[i], bound);
    require(numbers.find(nodes[i]) < 0, "node ", nodes[i], " is listed twice for a subgraph");
    numbers.set(nodes[i], i);
  }
  return numbers;
}

/// Sorts `numbers`, which lie below `bound`, and drops repeats.
inline void sort_distinct(std::vector<Index>& numbers, Index bound) {
  const Index words = ceil_div(bound, 64);
  if (words > 16 * std::ssize(numbers)) {
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return;
  }
  std::vector<std::uint64_t> bits(words);
  for (const Index number : numbers) {
    bits[number / 64] |= std::uint64_t{1} << number % 64;
  }
  numbers.clear();
  for (Index word = 0; word < words; ++word) {
    for (std::uint64_t rest = bits[word]; rest != 0; rest &= rest - 1) {
      numbers.push_back(64 * word + std::countr_zero(rest));
    }
  }
}

}  // namespace graphonet::detail
