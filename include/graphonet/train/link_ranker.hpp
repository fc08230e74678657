#pragma once

#include <algorithm>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/graph/detail/node_map.hpp>
#include <graphonet/graph/side.hpp>
#include <graphonet/train/detail/pair_scorer.hpp>
#include <limits>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// A pair of nodes that is not linked, and what a model makes of it.
struct ScoredLink {
  Index source = 0;  ///< From 0.
  Index target = 0;  ///< From 0.
  double score = 0;  ///< Higher is likelier.

  /// The higher score comes first, and of equal ones the lower nodes.
  friend bool operator<(const ScoredLink& a, const ScoredLink& b) {
    return std::tie(b.score, a.source, a.target) < std::tie(a.score, b.source, b.target);
  }
};

/// Finds the best new links of a model that scores pairs. It runs the model on the nodes once, and
/// then scores a few sources at a time, so its memory does not grow as sources × targets. With
/// `LinkDot` that is a dense product. Threads may share it.
///
/// A source's candidates are all targets that no edge of `known` joins it to. Without sides every
/// other node is a target. If scoring all pairs would then take long, which is above 10,000 nodes
/// or with `LinkDot` above 200,000, `tries_all` is false. The candidates are then up to 512 nodes
/// with a common neighbour, by way of the neighbours that have the fewest of their own.
template <Real T = float>
class LinkRanker {
 public:
  /// `whole` has the graph and the inputs that the model runs on. `known` has each link both ways.
  /// Throws unless the model gives each pair one score from its two ends.
  LinkRanker(const Model<T>& model, const Vector<T>& parameters,
             const std::type_identity_t<Batch<T>>& whole, Graph<T> known,
             const std::vector<Side>& sides = {});

  /// See above.
  bool tries_all() const {
    return has_sides_ || known_.size() <= (scorer_.is_dot ? 200'000 : 10'000);
  }
  /// The nodes that may ask.
  std::vector<Index> sources() const { return sources_; }

  /// The `count` best links of each of `sources`, or as many as it has, source by source and best
  /// first. With `all`, every target is tried whatever the size. Throws on a node out of range, or
  /// unless `count` is positive.
  std::vector<ScoredLink> best_of_each(std::span<const Index> sources, Index count,
                                       bool all = false) const {
    return search(sources, {count, -std::numeric_limits<double>::max(), false, all || tries_all()});
  }
  /// The `count` best links of all, each once and best first.
  std::vector<ScoredLink> best(Index count) const;

 private:
  struct Search {
    Index count;
    double floor;     ///< No link at or below it is kept.
    bool only_later;  ///< Only targets numbered after their source count.
    bool tries_all;
  };
  class Leaders;
  static constexpr Index panel = 512;  ///< Targets, whose rows stay in the cache.

  std::vector<ScoredLink> search(std::span<const Index> sources, const Search& how) const;
  void multiply(std::span<Leaders> block) const;
  std::vector<Pair> candidates(Index source, const Search& how) const;

  detail::PairScorer<T> scorer_;
  Graph<T> known_;
  bool has_sides_;
  std::vector<Index> sources_;
  std::vector<Index> targets_;
  std::vector<detail::Buffer<T>> panels_;  ///< The targets' rows, packed for the dense product.
};

/// \cond
/// The best links of one source so far.
template <Real T>
class LinkRanker<T>::Leaders {
 public:
  Leaders(Index own, const Graph<T>& known, const Search& how)
      : source(own), known_(known.neighbors(own)), how_(&how), floor_(how.floor) {}

  void offer(Index target, T score) {
    if (score > floor_ || detail::is_nan(score)) [[unlikely]] {
      take(target, score);
    }
  }

  Index source;
  std::vector<ScoredLink> heap;  ///< The worst is first.

 private:
  void take(Index target, T score) {
    detail::require(detail::is_finite(score), "the score of ", source, " -> ", target, " is ",
                    score, "; it must be finite");
    if (target == source || (how_->only_later && target < source) ||
        std::ranges::binary_search(known_, target)) {
      return;
    }
    heap.push_back({source, target, score});
    std::push_heap(heap.begin(), heap.end());
    if (std::ssize(heap) > how_->count) {
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    floor_ = std::ssize(heap) == how_->count ? heap[0].score : floor_;
  }

  std::span<const std::int32_t> known_;
  const Search* how_;
  double floor_;
};

template <Real T>
LinkRanker<T>::LinkRanker(const Model<T>& model, const Vector<T>& parameters,
                          const std::type_identity_t<Batch<T>>& whole, Graph<T> known,
                          const std::vector<Side>& sides)
    : scorer_(model, parameters, whole),
      known_(std::move(known)),
      has_sides_(!sides.empty()),
      sources_(detail::nodes_on(Side::source, sides, known_.size())),
      targets_(detail::nodes_on(Side::target, sides, known_.size())) {
  detail::require(known_.size() == whole.graph.size(), "the known links are among ", known_.size(),
                  " nodes, but the graph has ", whole.graph.size());
  for (Index first = 0; scorer_.is_dot && first < std::ssize(targets_); first += panel) {
    const Matrix<T> rows = detail::select_rows(
        scorer_.rows[0],
        std::span(targets_).subspan(first, std::min(panel, std::ssize(targets_) - first)));
    detail::pack_weights(rows.data(), rows.cols(), rows.rows(), true, panels_.emplace_back());
  }
}

template <Real T>
void LinkRanker<T>::multiply(std::span<Leaders> block) const {
  const Matrix<T>& all = scorer_.rows[0];
  Matrix<T> own(std::ssize(block), all.cols());
  for (Index i = 0; i < own.rows(); ++i) {
    own.row(i) = all.row(block[i].source);
  }
  std::vector<T> scores(own.rows() * panel);
  for (Index first = 0; first < std::ssize(targets_); first += panel) {
    const Index count = std::min(panel, std::ssize(targets_) - first);
    const detail::Buffer<T>& packed = panels_[first / panel];
    detail::multiply_by_weights<T>(
        own.data(), own.rows(), {packed.data(), all.cols(), count, std::ssize(packed) / all.cols()},
        nullptr, 0, scores.data(), {});
    for (Index i = 0; i < own.rows(); ++i) {
      for (Index k = 0; k < count; ++k) {
        block[i].offer(targets_[first + k], scores[i * count + k]);
      }
    }
  }
}

template <Real T>
std::vector<Pair> LinkRanker<T>::candidates(Index source, const Search& how) const {
  constexpr std::size_t most = 512;
  std::vector<Index> near;
  if (!how.tries_all) {
    std::vector<Index> between(known_.neighbors(source).begin(), known_.neighbors(source).end());
    std::ranges::sort(between, {},
                      [&](Index node) { return std::pair(known_.neighbors(node).size(), node); });
    for (const Index node : between) {
      const std::span<const std::int32_t> far = known_.neighbors(node);
      // Of a hub's neighbours, each source tries those that follow it, so that all get tried.
      const std::size_t start = std::ranges::upper_bound(far, source) - far.begin();
      for (std::size_t k = 0; k < far.size() && near.size() < most; ++k) {
        near.push_back(far[(start + k) % far.size()]);
      }
    }
    detail::sort_distinct(near, known_.size());
  }
  std::vector<Pair> pairs;
  for (const Index target : how.tries_all ? targets_ : near) {
    if (!how.only_later || target > source) {
      pairs.push_back({source, target});
    }
  }
  return pairs;
}

template <Real T>
std::vector<ScoredLink> LinkRanker<T>::search(std::span<const Index> sources,
                                              const Search& how) const {
  constexpr Index block = 48;
  detail::require_positive("the ranking", "count", how.count);
  std::vector<Leaders> leaders;
  for (const Index source : sources) {
    leaders.emplace_back(source, known_, how);
  }
  detail::parallel_ranges(std::ssize(leaders), Index{1} << 16, [&](Index begin, Index end) {
    if (scorer_.is_dot && how.tries_all) {
      for (Index first = begin; first < end; first += block) {
        multiply(std::span(leaders).subspan(first, std::min(block, end - first)));
      }
      return;
    }
    typename detail::PairScorer<T>::Head head(scorer_);
    for (Leaders& own : std::span(leaders).subspan(begin, end - begin)) {
      const std::vector<Pair> pairs = candidates(own.source, how);
      const T* const scores = pairs.empty() ? nullptr : head.scores(pairs);
      for (std::size_t k = 0; k < pairs.size(); ++k) {
        own.offer(pairs[k].target, scores[k]);
      }
    }
  });
  std::vector<ScoredLink> links;
  for (Leaders& own : leaders) {
    std::sort_heap(own.heap.begin(), own.heap.end());
    links.insert(links.end(), own.heap.begin(), own.heap.end());
  }
  return links;
}

template <Real T>
std::vector<ScoredLink> LinkRanker<T>::best(Index count) const {
  detail::require_positive("the ranking", "count", count);
  const std::size_t at_once = std::clamp<Index>((Index{1} << 21) / count, 1, 2048);
  Search how{count, -std::numeric_limits<double>::max(), !has_sides_, tries_all()};
  std::vector<ScoredLink> links;
  for (std::size_t first = 0; first < sources_.size(); first += at_once) {
    const std::vector<ScoredLink> more =
        search(std::span(sources_).subspan(first, std::min(at_once, sources_.size() - first)), how);
    links.insert(links.end(), more.begin(), more.end());
    if (std::ssize(links) >= count) {
      std::nth_element(links.begin(), links.begin() + count - 1, links.end());
      links.resize(count);
      how.floor = links.back().score;
    }
  }
  std::sort(links.begin(), links.end());
  return links;
}
/// \endcond

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(LinkRanker)
