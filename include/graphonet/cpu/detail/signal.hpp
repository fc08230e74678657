#pragma once

#include <algorithm>
#include <graphonet/graph/detail/csr.hpp>

namespace graphonet::detail {

/// out = the matrix with the entries of `pattern` and the given `values`, or its first rows.
template <Real T>
void densify(const Csr<T>& pattern, const T* values, View<T> out) {
  std::fill_n(out.data(), out.size(), T{0});
  for (Index row = 0; row < out.rows(); ++row) {
    for (Index entry = pattern.offsets[row]; entry < pattern.offsets[row + 1]; ++entry) {
      out(row, pattern.columns[entry]) += values[entry];
    }
  }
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
