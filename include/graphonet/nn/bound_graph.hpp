#pragma once

#include <algorithm>
#include <deque>
#include <graphonet/core/random.hpp>
#include <graphonet/nn/derived_graph.hpp>
#include <utility>

namespace graphonet::detail {

/// The graph that a run of layers sees, and all that is derived from it. It points into itself.
template <Real T>
class BoundGraph {
 public:
  BoundGraph() = default;
  BoundGraph(const BoundGraph&) = delete;
  BoundGraph& operator=(const BoundGraph&) = delete;

  const AnyShift<T>& shift() const { return shift_; }

  /// Binding the operator that is bound already keeps what was derived from it.
  void bind(const AnyShift<T>& shift) {
    const bool same = ShiftAccess::object(shift) == ShiftAccess::object(shift_) &&
                      &ShiftAccess::table(shift) == &ShiftAccess::table(shift_);
    shift_ = shift;
    if (!same) {
      forget();
    }
  }

  /// Called before each pass: a borrowed operator may have changed since the last.
  void refresh() {
    if (ShiftAccess::object(shift_).use_count() == 0) {
      forget();
    }
  }

  /// Binds `whole` with each pair of nodes losing its edges, in both directions, at `rate`.
  void bind_thinned(BoundGraph& whole, double rate, Key key) {
    const Csr<T>& all = whole.derived({}).edges();
    const auto threshold = static_cast<std::uint64_t>(rate * 0x1p32);
    thinned_.kept.clear();
    most_entries_ = all.entries();
    thinned_.kept.reserve(all.rows(), most_entries_);
    thinned_.reverse.reserve(all.rows(), most_entries_);
    for (Index row = 0; row < all.rows(); ++row) {
      for (Index entry = all.offsets[row]; entry < all.offsets[row + 1]; ++entry) {
        const Index column = all.columns[entry];
        if (column == row ||
            philox<1>(key.seed, std::min(row, column), std::max(row, column))[0] >= threshold) {
          thinned_.kept.push(column, all.weights[entry]);
        }
      }
      thinned_.kept.end_row();
    }
    transpose(thinned_.kept, all.rows(), thinned_.reverse);
    shift_ = std::cref(thinned_);
    forget();
  }

  DerivedGraph<T>& derived(const Convention& convention) {
    for (DerivedGraph<T>& known : derived_) {
      if (known.convention() == convention) {
        return known;
      }
    }
    derived_.emplace_back(convention).reset(shift_, most_entries_);
    return derived_.back();
  }

  /// Where a partitioned operator's nodes start in the whole graph.
  Index first_node() const {
    const auto first = ShiftAccess::table(shift_).first_node;
    return first != nullptr ? first(ShiftAccess::object(shift_).get()) : 0;
  }

 private:
  struct Thinned {
    Csr<T> kept;
    Csr<T> reverse;

    Index size() const { return kept.rows(); }
    void apply(ConstView<T> x, View<T> y) const { multiply_sparse(kept, x, y); }
    void apply_transposed(ConstView<T> x, View<T> y) const { multiply_sparse(reverse, x, y); }
    const Csr<T>& compressed_rows(ShiftHook /*hook*/) const { return kept; }
  };

  void forget() {
    for (DerivedGraph<T>& known : derived_) {
      known.reset(shift_, most_entries_);
    }
  }

  AnyShift<T> shift_;
  Thinned thinned_;
  Index most_entries_ = 0;  ///< Of the graph that was thinned, if one was.
  std::deque<DerivedGraph<T>> derived_;
};

}  // namespace graphonet::detail
