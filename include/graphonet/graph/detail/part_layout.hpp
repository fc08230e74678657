#pragma once

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/detail/node_map.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Which of a graph's entries a part has.
struct PartLayout {
  /// An entry that the part treats as if the whole did not have it.
  struct Hidden {
    Index row;  ///< In the part, as is the next.
    Index column;
    Index entry;  ///< Of the whole.
  };

  std::vector<Index> nodes;       ///< Distinct: the seeds, and then the others by their hop.
  std::vector<Index> entries{};   ///< Of the whole: row by row, in the order of `nodes`.
  std::vector<NodeId> columns{};  ///< The place of each one's source among the nodes.
  std::vector<Index> offsets{
      0};  ///< Where each node's entries start in those lists, and their end.
  /// For each row that lists entries: how many of the whole's each stands for, loops apart.
  std::vector<double> stands_for{};
  bool is_sample = false;  ///< Whether any stands for more than itself.
  std::vector<Hidden> hidden{};
};

/// What a part holds beside its seeds.
struct PartRule {
  /// For each hop, how many neighbours a node keeps, evenly spaced from a random start. Loops all
  /// stay.
  std::span<const Index> fanouts{};
  Key key{};
  /// A seed keeps every other seed that reaches it, since those cost nothing more, and counts them
  /// towards its fanout.
  bool joins_seeds = false;
  /// Places of two seeds, in both orders and sorted, between which every entry is hidden.
  std::span<const std::pair<Index, Index>> hidden{};
};

/// Lays out one part. Each node is sampled when it is first reached.
template <Real T>
class PartWalk {
 public:
  /// Borrows `graph` and `rule`.
  PartWalk(const Csr<T>& graph, std::vector<Index> seeds, const PartRule& rule);

  PartLayout layout;

 private:
  void add_row(Index row, Index fanout);
  void take(Index entry) {
    const Index node = graph_.columns[entry];
    if (const NodeId place = place_of_.find(node); place >= 0) {
      known_.emplace_back(place, entry);
    } else {
      place_of_.set(node, std::ssize(layout.nodes));
      fresh_.emplace_back(layout.nodes.size(), entry);
      layout.nodes.push_back(node);
    }
  }

  const Csr<T>& graph_;
  const PartRule& rule_;
  Index seeds_;
  NodeMap place_of_;
  Random random_;
  std::vector<std::pair<NodeId, Index>> known_;  ///< A row's places and entries, to be sorted,
  std::vector<std::pair<NodeId, Index>> fresh_;  ///< and those that are new, and so in order.
  std::vector<Index> others_;
};

template <Real T>
PartWalk<T>::PartWalk(const Csr<T>& graph, std::vector<Index> seeds, const PartRule& rule)
    : layout{std::move(seeds)},
      graph_(graph),
      rule_(rule),
      seeds_(std::ssize(layout.nodes)),
      place_of_(numbered(layout.nodes, graph.rows())),
      random_(rule.key) {
  constexpr Index ahead =
      8;  // In a large graph a row's offset is a cache miss, and its entries another.
  Index row = 0;
  for (const Index fanout : rule.fanouts) {
    const Index last = std::ssize(layout.nodes) - 1;
    place_of_.reserve(std::ssize(layout.nodes) +
                      (last + 1 - row) *
                          std::min(fanout, 1 + graph.entries() / std::max<Index>(1, graph.rows())));
    for (; row <= last; ++row) {
      __builtin_prefetch(graph.offsets.data() + layout.nodes[std::min(row + 2 * ahead, last)]);
      __builtin_prefetch(graph.columns.data() +
                         graph.offsets[layout.nodes[std::min(row + ahead, last)]]);
      add_row(row, fanout);
    }
  }
  layout.offsets.resize(layout.nodes.size() + 1, layout.offsets.back());
}

template <Real T>
void PartWalk<T>::add_row(Index row, Index fanout) {
  const Index node = layout.nodes[row];
  const NodeId* const columns = graph_.columns.data();
  const Index first = graph_.offsets[node];
  const Index end = graph_.offsets[node + 1];
  const auto [loops_begin, loops_end] = std::equal_range(columns + first, columns + end, node);
  const Index loops = loops_end - loops_begin;
  known_.clear();
  fresh_.clear();
  others_.clear();
  const bool looks = row < seeds_ &&
                     (!rule_.hidden.empty() || (rule_.joins_seeds && end - first - loops > fanout));
  for (Index entry = first; looks && entry < end; ++entry) {
    const Index place = place_of_.find(columns[entry]);
    const bool is_seed = place >= 0 && place < seeds_;
    if (is_seed && std::ranges::binary_search(rule_.hidden, std::pair(row, place))) {
      layout.hidden.push_back({row, place, entry});
    } else if (place != row) {
      is_seed&& rule_.joins_seeds ? take(entry) : others_.push_back(entry);
    }
  }
  const Index joined = std::ssize(known_);
  const Index others = looks ? std::ssize(others_) : end - first - loops;
  const Index drawn = std::clamp<Index>(fanout - joined, 0, others);
  const double step = static_cast<double>(others) / static_cast<double>(std::max<Index>(drawn, 1));
  const double start = drawn > 0 && drawn < others ? random_.uniform() : 0;
  for (Index k = 0; k < drawn; ++k) {
    const Index at =
        std::min(static_cast<Index>((start + static_cast<double>(k)) * step), others - drawn + k);
    take(looks ? others_[at] : first + at + (columns + first + at >= loops_begin ? loops : 0));
  }
  for (const NodeId* loop = loops_begin; loop != loops_end; ++loop) {
    take(loop - columns);
  }
  // A parallel entry from a node that this row has brought in belongs behind its twin.
  const auto is_old = [&](const auto& taken) {
    return fresh_.empty() || taken.first < fresh_[0].first;
  };
  const bool has_twins = !std::ranges::all_of(known_, is_old);
  const Index unsorted = std::ssize(known_);
  known_.insert(known_.end(), fresh_.begin(), fresh_.end());
  std::sort(known_.begin(), has_twins ? known_.end() : known_.begin() + unsorted);
  for (const auto& [place, entry] : known_) {
    layout.columns.push_back(place);
    layout.entries.push_back(entry);
  }
  layout.offsets.push_back(std::ssize(layout.entries));
  layout.stands_for.push_back(drawn < others ? static_cast<double>(joined + others) /
                                                   static_cast<double>(joined + drawn)
                                             : 1);
  layout.is_sample = layout.is_sample || drawn < others;
}

/// The part of `graph` around the distinct `seeds`.
template <Real T>
std::shared_ptr<const PartLayout> lay_out_part(const Csr<T>& graph, std::vector<Index> seeds,
                                               const PartRule& rule) {
  return std::make_shared<const PartLayout>(
      std::move(PartWalk<T>(graph, std::move(seeds), rule).layout));
}

/// The distinct ends of `pairs`, which lie below `bound`, in increasing order.
template <class Pairs>
std::vector<Index> ends_of(const Pairs& pairs, Index bound) {
  std::vector<Index> ends;
  for (const auto [source, target] : pairs) {
    ends.insert(ends.end(), {source, target});
  }
  sort_distinct(ends, bound);
  return ends;
}

/// The same, and each of `pairs` then names its ends by their places in that list.
template <class Pairs>
std::vector<Index> number_ends(Pairs& pairs, Index bound) {
  std::vector<Index> ends = ends_of(pairs, bound);
  const NodeMap place_of = numbered(ends, bound);
  for (auto& pair : pairs) {
    pair = {place_of.find(pair.source), place_of.find(pair.target)};
  }
  return ends;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::lay_out_part)
