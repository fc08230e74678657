#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <graphonet/core/random.hpp>
#include <graphonet/graphon/graphon.hpp>
#include <graphonet/graphon/sampling_options.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// All that decides the edges of a sampled graph, in memory linear in its nodes. Any rows of the
/// graph can be drawn from it, by any thread or process.
///
/// Nodes are sorted into groups, with a ceiling on the chance of an edge between each two. For a
/// block model these are its blocks and exact chances; any other graphon has one group. Where
/// ceilings are low, the draws skip most pairs. Neither the groups nor that choice depends on the
/// number of nodes, which keeps graphs nested.
class EdgeModel {
 public:
  /// Throws what `sample` does, but for bad values of W that only drawing the edges would meet.
  template <Graphon W>
  EdgeModel(W w, Index nodes, Key key, const SamplingOptions& options)
      : key_(key), sparsity_(options.sparsity), bound_(options.bound) {
    require(is_positive(sparsity_) && sparsity_ <= 1, "the sparsity is ", sparsity_,
            "; it must lie in (0, 1]");
    require(is_within(bound_, 0, 1), "the bound is ", bound_, "; it must lie in [0, 1]");
    if constexpr (requires { w.bound(); }) {
      const double own = w.bound();
      bound_ = std::min(bound_, std::max(own, 0.0));
    }
    if (is_constant_between_breaks(w)) {
      breaks_ = breaks_of(w);
    }
    // One indirect call for a run of values lets everything else be compiled once, not for each W.
    evaluate_ = [graphon = std::move(w)](double u, const double* v, Index count, double* values) {
      if constexpr (requires { graphon.evaluate_row(u, std::span(v, count), values); }) {
        graphon.evaluate_row(u, std::span(v, count), values);
      } else {
        for (Index j = 0; j < count; ++j) {
          values[j] = graphon(u, v[j]);
        }
      }
    };
    prepare(*this, nodes, options);
  }

  /// The part of construction that is the same for every type of graphon.
  template <class = void>
  static void prepare(EdgeModel& model, Index nodes, const SamplingOptions& options);

  Index size() const { return latents_.size(); }
  const Vector<double>& latents() const { return latents_; }
  double sparsity() const { return sparsity_; }

  /// The entry of S at an edge: 1/(ρn).
  template <Real T>
  T weight() const {
    const auto entry =
        static_cast<T>(1 / (sparsity_ * static_cast<double>(std::max<Index>(size(), 1))));
    require(is_finite(entry), "the sparsity is ", sparsity_, ", so small that weights overflow");
    return entry;
  }

  /// An estimate of the share of pairs that are edges.
  double density() const { return density_; }
  /// What `EdgeStorage::automatic` comes to. It is the same whichever rows are drawn.
  EdgeStorage best_storage() const {
    return density_ >= 1.0 / 32 ? EdgeStorage::bits : EdgeStorage::sparse;
  }

  /// The key that decides a pair, once it is looked at.
  Key pair_key() const { return key_.child(1); }
  /// The key that decides which pairs between groups a ≥ b are looked at.
  Key skip_key(Index a, Index b) const { return key_.child(2).child(a * groups() + b); }

  Index groups() const { return ceilings_.rows(); }
  /// The nodes of `group`, in increasing order.
  std::span<const NodeId> members(Index group) const {
    return {members_.data() + group_start_[group], members_.data() + group_start_[group + 1]};
  }
  double ceiling(Index a, Index b) const { return ceilings_(a, b); }
  /// Whether each ceiling is the chance itself.
  bool is_block_model() const { return !breaks_.empty(); }
  /// The mean ceiling over [0, 1]².
  double mean_ceiling() const { return mean_ceiling_; }
  /// Whether few enough pairs can be edges that it pays to jump between them.
  bool skips() const { return mean_ceiling_ < 1.0 / 16; }

  /// Entry i·Side + j is the chance of an edge between nodes top + i and left + j, and 0 where
  /// top + i is past the last node or left + j ≥ top + i. Throws on a bad value of W.
  template <Index Side>
  std::array<double, Side * Side> tile_chances(Index top, Index left) const {
    std::array<double, Side * Side> out;
    for (Index i = 0; i < Side; ++i) {
      const Index count = top + i < size() ? std::min(Side, top + i - left) : 0;
      if (count > 0) {
        unchecked_values(top + i, left, count, &out[i * Side]);
      }
      std::fill(out.begin() + i * Side + count, out.begin() + (i + 1) * Side, 0.0);
    }
    if (is_block_model()) {
      return out;
    }
    // Checked only now: a vector load of values that were just stored one by one would stall.
    const double largest = tolerated_bound();
    Index good = 0;
    for (const double value : out) {
      good += static_cast<Index>(value >= 0) & static_cast<Index>(value <= largest);
    }
    const bool all_good = good == Side * Side && (!assumes_finite || all_finite(out));
    for (Index k = 0; !all_good && k < Side * Side; ++k) {
      if (is_nonzero(out[k])) {  // A zero may be padding, whose nodes do not exist.
        require_bounded(out[k], latents_[top + k / Side], latents_[left + k % Side]);
      }
    }
    for (Index k = 0; sparsity_ != 1 && k < Side * Side; ++k) {
      out[k] *= sparsity_;
    }
    return out;
  }

  /// The chance of an edge between two nodes. Throws on a bad value of W.
  double chance(Index i, Index j) const {
    double result = 0;
    evaluate_(latents_[i], latents_.data() + j, 1, &result);
    require_bounded(result, latents_[i], latents_[j]);
    return sparsity_ * result;
  }

  /// W(u, v), checked in both orders.
  double value(double u, double v) const {
    const auto w = [&](double a, double b) {
      double result = 0;
      evaluate_(a, &b, 1, &result);
      return result;
    };
    const double result = checked_value(w, u, v);
    require_bounded(result, u, v);
    return result;
  }

  Index bytes() const {
    return 8 * (size() + ceilings_.size() + std::ssize(group_start_) + std::ssize(breaks_)) +
           4 * (std::ssize(members_) + std::ssize(group_of_));
  }

 private:
  /// A value may pass its bound by rounding, even in `float`.
  double tolerated_bound() const { return std::min(bound_ * (1 + 1e-6), 1.0); }

  /// W from `node` to `count` nodes from `first` on; for a block model, times the sparsity.
  void unchecked_values(Index node, Index first, Index count, double* out) const {
    if (!is_block_model()) {
      evaluate_(latents_[node], latents_.data() + first, count, out);
      return;
    }
    const double* const row = ceilings_.data() + group_of_[node] * groups();
    for (Index j = 0; j < count; ++j) {
      out[j] = row[group_of_[first + j]];
    }
  }

  void require_bounded(double value, double u, double v) const {
    require_probability(value, u, v);
    require(value <= tolerated_bound(), "the graphon is ", value, " at u = ", u, ", v = ", v,
            ", above its bound of ", bound_);
  }

  template <class = void>
  void place_nodes(Index nodes, const SamplingOptions& options) {
    require_node_count(nodes);
    if (const auto* given = std::get_if<Vector<double>>(&options.latents)) {
      require(given->size() == nodes, given->size(), " latents are given for ", nodes, " nodes");
      require_latents(*given);
      latents_ = *given;
    } else {
      latents_ = draw_latents(std::get<LatentRule>(options.latents), nodes, key_.child(0));
    }
  }

  template <class = void>
  void set_ceilings() {
    // A step graphon of a large graph has too many blocks to visit every pair of them.
    constexpr Index most_groups = 2048;
    const Index k = std::ssize(breaks_) - 1;
    if (k < 1 || k > most_groups) {
      breaks_ = {};
      mean_ceiling_ = sparsity_ * bound_;
      ceilings_.setConstant(1, 1, mean_ceiling_);
      return;
    }
    const auto middle = [&](Index a) { return (breaks_[a] + breaks_[a + 1]) / 2; };
    const auto length = [&](Index a) { return breaks_[a + 1] - breaks_[a]; };
    ceilings_.resize(k, k);
    for (Index a = 0; a < k; ++a) {
      for (Index b = 0; b <= a; ++b) {
        ceilings_(a, b) = ceilings_(b, a) = sparsity_ * value(middle(a), middle(b));
        const double area = (a == b ? 1 : 2) * length(a) * length(b);
        mean_ceiling_ = std::fma(area, ceilings_(a, b), mean_ceiling_);
      }
    }
  }

  template <class = void>
  void group_nodes() {
    group_of_.resize(size());
    group_start_.assign(groups() + 1, 0);
    for (Index node = 0; node < size(); ++node) {
      group_of_[node] = static_cast<NodeId>(interval_of(breaks_, latents_[node]));
      ++group_start_[group_of_[node] + 1];
    }
    std::partial_sum(group_start_.begin(), group_start_.end(), group_start_.begin());
    std::vector<Index> next = group_start_;
    members_.resize(size());
    for (Index node = 0; node < size(); ++node) {
      members_[next[group_of_[node]]++] = static_cast<NodeId>(node);
    }
  }

  /// Estimates the density, and checks symmetry, on every pair of a small graph or on some of a
  /// large one: to try every edge in both orders would double the cost of sampling.
  template <class = void>
  [[gnu::cold]] void probe() {
    const Index all = size() * (size() - 1) / 2;
    const Index pairs = std::min(all, 512 + size() / 64);
    Random random(key_.child(3));
    for (Index pair = 0; pair < pairs; ++pair) {
      const Index i = pairs == all ? pair % size() : random.below(size());
      const Index offset = pairs == all ? pair / size() : random.below(size() - 1);
      density_ += value(latents_[i], latents_[(i + 1 + offset) % size()]);
    }
    density_ *= sparsity_ / static_cast<double>(std::max<Index>(pairs, 1));
  }

  Key key_;
  double sparsity_;
  double bound_;
  std::function<void(double, const double*, Index, double*)> evaluate_;
  Vector<double> latents_;
  std::vector<double> breaks_;  // Empty but for a block model.
  Matrix<double> ceilings_;
  double mean_ceiling_ = 0;
  double density_ = 0;
  Buffer<NodeId> group_of_;
  Buffer<NodeId> members_;
  std::vector<Index> group_start_;
};

template <class>
void EdgeModel::prepare(EdgeModel& model, Index nodes, const SamplingOptions& options) {
  model.place_nodes(nodes, options);
  model.set_ceilings();
  model.group_nodes();
  model.probe();
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::EdgeModel::prepare)
