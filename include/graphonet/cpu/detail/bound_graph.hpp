#pragma once

#include <algorithm>
#include <deque>
#include <graphonet/core/random.hpp>
#include <graphonet/cpu/detail/derived_graph.hpp>
#include <utility>

namespace graphonet::detail {

/// Decides which pairs of nodes lose their edges, in both directions. Loops stay.
class EdgeDropper {
 public:
  EdgeDropper() = default;
  /// With a `halo`, the nodes are those that a rank knows.
  EdgeDropper(double rate, Key key, const Halo* halo)
      : threshold_(static_cast<std::uint64_t>(rate * 0x1p32)), key_(key), halo_(halo) {}

  double kept_share() const { return 1 - static_cast<double>(threshold_) / 0x1p32; }

  bool keeps(Index a, Index b) const {
    if (threshold_ == 0 || a == b) {
      return true;
    }
    a = halo_ != nullptr ? halo_->in_whole(a) : a;
    b = halo_ != nullptr ? halo_->in_whole(b) : b;
    return philox<1>(key_.seed, std::min(a, b), std::max(a, b))[0] >= threshold_;
  }

 private:
  std::uint64_t threshold_ = 0;
  Key key_{};
  const Halo* halo_ = nullptr;
};

/// The graph that a run of layers sees, and all that is derived from it. It points into itself.
template <Real T>
class BoundGraph {
 public:
  BoundGraph() = default;
  BoundGraph(const BoundGraph&) = delete;
  BoundGraph& operator=(const BoundGraph&) = delete;

  const AnyShift<T>& shift() const { return shift_; }
  /// The same or, of a partitioned graph that stores its entries, those of this rank.
  const AnyShift<T>& known() const { return part_.known != nullptr ? *part_.known : shift_; }
  /// Null unless it is partitioned.
  const Halo* halo() const { return part_.halo; }
  /// Changes whenever what was derived from the graph goes stale.
  Index version() const { return version_; }

  /// Binding the operator that is bound already keeps what was derived from it.
  void bind(const AnyShift<T>& shift, bool lists_edges = false) {
    const bool same =
        object_of(shift) == object_of(shift_) && &table_of(shift) == &table_of(shift_);
    part_ = same && !is_partitioned(shift) ? part_ : own_part_of(shift, lists_edges);
    shift_ = shift;
    original_ = original_of(known());
    if (!same) {
      forget();
    }
  }

  /// Takes what is bound for a relation between the known nodes of `halo`, which may be null.
  void share(const Halo* halo) {
    if (std::exchange(part_.halo, halo) != halo) {
      forget();
    }
  }

  /// Called before each pass: a borrowed operator may have changed since the last.
  void refresh() {
    if (object_of(shift_).use_count() == 0) {
      forget();
    }
  }

  /// Binds `whole` without the edges that `dropper` drops.
  void bind_thinned(BoundGraph& whole, const EdgeDropper& dropper) {
    const Csr<T>& all = whole.derived({}).edges();
    const Csr<T>* const original =
        whole.original_ != nullptr ? stored_rows(*whole.original_) : nullptr;
    most_entries_ = std::max(all.entries(), original != nullptr ? original->entries() : 0);
    thinned_.draw(whole.shift_, all, dropper);
    original_ = nullptr;
    if (original != nullptr) {
      thinned_original_.draw(*whole.original_, *original, dropper);
      original_ = &thinned_original_shift_;
    }
    shift_ = std::cref(thinned_);
    part_ = {whole.halo()};
    forget();
  }

  DerivedGraph<T>& derived(const Convention& convention) {
    for (DerivedGraph<T>& kept : derived_) {
      if (kept.convention() == convention) {
        return kept;
      }
    }
    derived_.emplace_back(convention).reset(source_for(convention), most_entries_, halo());
    return derived_.back();
  }

 private:
  struct Thinned {
    Csr<T> kept;
    Csr<T> reverse;
    const AnyShift<T>* source = nullptr;
    double kept_share = 1;

    Index size() const { return kept.rows(); }
    void apply(ConstView<T> x, View<T> y) const { multiply_sparse(kept, x, y); }
    void apply_transposed(ConstView<T> x, View<T> y) const { multiply_sparse(reverse, x, y); }
    const Csr<T>& compressed_rows(ShiftHook /*hook*/) const { return kept; }

    void whole_degrees(ShiftHook /*hook*/, const DegreeRule& rule, double share,
                       double* degrees) const {
      if (const auto of_whole = table_of(*source).whole_degrees) {
        of_whole(object_of(*source).get(), rule, share * kept_share, degrees);
      }
    }

    void draw(const AnyShift<T>& shift, const Csr<T>& all, const EdgeDropper& dropper) {
      source = &shift;
      kept_share = dropper.kept_share();
      kept.clear();
      kept.reserve(all.rows(), all.entries());
      reverse.reserve(all.rows(), all.entries());
      for (Index row = 0; row < all.rows(); ++row) {
        for (Index entry = all.offsets[row]; entry < all.offsets[row + 1]; ++entry) {
          const Index column = all.columns[entry];
          if (dropper.keeps(row, column)) {
            kept.push(column, all.weights[entry]);
          }
        }
        kept.end_row();
      }
      kept.members = all.members;
      kept.stands_for = all.stands_for;
      transpose(kept, all.rows(), reverse);
    }
  };

  const AnyShift<T>& source_for(const Convention& convention) const {
    const bool normalizes = convention.normalization != Normalization::none;
    return normalizes && original_ != nullptr ? *original_ : known();
  }

  void forget() {
    ++version_;
    for (DerivedGraph<T>& kept : derived_) {
      kept.reset(source_for(kept.convention()), most_entries_, halo());
    }
  }

  AnyShift<T> shift_;
  OwnPart<T> part_;
  const AnyShift<T>* original_ = nullptr;  ///< `shift_` before it was normalised, if it remembers.
  Thinned thinned_;
  Thinned thinned_original_;
  AnyShift<T> thinned_original_shift_ = std::cref(thinned_original_);
  Index most_entries_ = 0;  ///< Of the graph that was thinned, if one was.
  Index version_ = 0;
  std::deque<DerivedGraph<T>> derived_;
};

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::BoundGraph)
