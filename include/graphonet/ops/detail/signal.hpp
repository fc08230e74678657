#pragma once

#include <graphonet/graph/detail/csr.hpp>

namespace graphonet::detail {

/// out = the matrix with the entries of `pattern` and the given `values`.
template <Real T>
void densify(const Csr<T>& pattern, const T* values, View<T> out) {
  out.setZero();
  pattern.for_each([&](Index row, Index e) { out(row, pattern.columns[e]) += values[e]; });
}

/// A matrix in someone else's memory. With a `pattern`, `data` holds only the stored entries.
template <Real T>
struct Signal {
  const T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  const Csr<T>* pattern = nullptr;

  /// How many numbers `data` holds.
  Index stored() const { return pattern != nullptr ? pattern->entries() : rows * cols; }
};

}  // namespace graphonet::detail
