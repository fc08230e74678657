#pragma once

#include <graphonet/shift/any_shift.hpp>
#include <graphonet/shift/normalize.hpp>

namespace graphonet::detail {

/// A normalised graph that remembers what it was made from. A layer that normalises for itself
/// starts from that, and so does not normalise twice.
template <Real T>
class NormalizedGraph {
 public:
  NormalizedGraph(const Graph<T>& graph, Normalization normalization)
      : shift_(normalize(graph, normalization)), original_(graph) {}

  Index size() const { return shift_.size(); }
  void apply(ConstView<T> x, View<T> y) const { multiply_sparse(rows(shift_), x, y); }
  void apply_transposed(ConstView<T> x, View<T> y) const {
    multiply_sparse(transposed_rows(shift_), x, y);
  }
  const Csr<T>& compressed_rows(ShiftHook /*hook*/) const { return rows(shift_); }
  const AnyShift<T>& before_normalization(ShiftHook /*hook*/) const { return original_; }

 private:
  Graph<T> shift_;
  AnyShift<T> original_;
};

}  // namespace graphonet::detail
