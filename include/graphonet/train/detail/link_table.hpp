#pragma once

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/detail/filter_entries.hpp>
#include <graphonet/program/domain.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The links of a graph: the pairs i < j that an edge joins in either direction, in order.
class LinkTable {
 public:
  LinkTable() = default;

  template <Real T>
  explicit LinkTable(const Csr<T>& graph) : nodes_(graph.rows()) {
    graph.for_each([&](Index row, Index entry) {
      if (row != graph.columns[entry]) {
        places_.push_back(place_of({row, graph.columns[entry]}));
      }
    });
    std::ranges::sort(places_);
    places_.erase(std::unique(places_.begin(), places_.end()), places_.end());
  }

  Index size() const { return std::ssize(places_); }
  Pair operator[](Index link) const { return pair_at(places_[link]); }
  bool contains(Pair pair) const { return std::ranges::binary_search(places_, place_of(pair)); }
  /// The number of pairs that are no link.
  Index gaps() const { return first_of(nodes_) - size(); }

  /// Uniform among those pairs, and as quick when nearly all pairs are links.
  Pair draw_gap(Random& random) const {
    const Index gap = random.below(gaps());
    return pair_at(gap +
                   first_where(size(), [&](Index link) { return places_[link] - link > gap; }));
  }

  /// `graph` less every edge between the ends of one of `links`.
  template <Real T>
  static Graph<T> without(const Graph<T>& graph, std::span<const Pair> links) {
    const Csr<T>& in = rows(graph);
    std::vector<bool> is_hidden(in.entries());
    for (const auto [a, b] : links) {
      for (const auto& [row, column] : {std::pair(a, b), std::pair(b, a)}) {
        const auto [first, last] = std::equal_range(
            in.columns.data() + in.offsets[row], in.columns.data() + in.offsets[row + 1], column);
        std::fill_n(is_hidden.begin() + (first - in.columns.data()), last - first, true);
      }
    }
    return filter_entries(graph, [&](Index /*row*/, Index entry) { return !is_hidden[entry]; });
  }

 private:
  /// The first number below `count` from which on `holds` does, or `count`.
  template <class Holds>
  static Index first_where(Index count, const Holds& holds) {
    Index low = 0;
    while (low < count) {
      const Index middle = low + (count - low) / 2;
      holds(middle) ? count = middle : low = middle + 1;
    }
    return low;
  }

  // All pairs i < j are numbered by j, and then by i.
  static Index first_of(Index j) { return j * (j - 1) / 2; }
  static Index place_of(Pair pair) {
    return first_of(std::max(pair.source, pair.target)) + std::min(pair.source, pair.target);
  }
  Pair pair_at(Index place) const {
    const Index j = first_where(nodes_, [&](Index node) { return first_of(node + 1) > place; });
    return {place - first_of(j), j};
  }

  Index nodes_ = 0;
  std::vector<Index> places_;
};

}  // namespace graphonet::detail
