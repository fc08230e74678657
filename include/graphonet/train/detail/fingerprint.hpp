#pragma once

#include <bit>
#include <cstdint>
#include <graphonet/core/detail/philox.hpp>
#include <graphonet/nn/batch.hpp>

// A fingerprint is a sum of one hash for each entry that is not 0. So it is the same however a
// matrix is stored, and the fingerprints of the processes' rows add up to that of the whole.
namespace graphonet::detail {

/// `number` tells the matrices of one batch apart.
inline std::uint32_t entry_hash(std::uint64_t number, Index row, Index column, double entry) {
  return is_nonzero(entry)
             ? philox<1>(std::bit_cast<std::uint64_t>(entry), row, number << 32 | column)[0]
             : 0;
}

template <Real T>
std::uint32_t fingerprint(const Matrix<T>& m, std::uint64_t number, Index first_row) {
  std::uint32_t sum = 0;
  for (Index row = 0; row < m.rows(); ++row) {
    for (Index column = 0; column < m.cols(); ++column) {
      sum += entry_hash(number, first_row + row, column, m(row, column));
    }
  }
  return sum;
}

template <Real T>
std::uint32_t fingerprint(const Features<T>& x, std::uint64_t number, Index first_row) {
  if (!x.is_sparse()) {
    return fingerprint(data_of(x).dense, number, first_row);
  }
  const Csr<T>& stored = data_of(x).sparse;
  std::uint32_t sum = 0;
  stored.for_each([&](Index row, Index entry) {
    sum += entry_hash(number, first_row + row, stored.columns[entry], stored.weights[entry]);
  });
  return sum;
}

/// Of the rows from `first_row` on of an operator on `nodes` nodes. Unless it is a dense matrix,
/// some of its columns stand for all: a product with an indicator rounds alike on every machine.
template <Real T>
std::uint32_t fingerprint(const AnyShift<T>& graph, Index first_row, Index nodes) {
  if (&ShiftAccess::table(graph) == &shift_table<T, DenseShift<T>>) {
    return fingerprint(
        static_cast<const DenseShift<T>*>(ShiftAccess::object(graph).get())->matrix(), 0,
        first_row);
  }
  constexpr Index columns = 16;
  Matrix<T> indicators = Matrix<T>::Zero(graph.size(), columns);
  for (Index column = 0; column < columns; ++column) {
    if (const Index row = (column * nodes / columns) - first_row; row >= 0 && row < graph.size()) {
      indicators(row, column) = 1;
    }
  }
  return fingerprint(graph * indicators, 0, first_row);
}

/// Of what `batch` holds beside its graph.
template <Real T>
std::uint32_t signals_fingerprint(const Batch<T>& batch, Index first_row) {
  std::uint64_t number = 4;
  std::uint32_t sum = fingerprint(batch.input, 1, first_row) +
                      fingerprint(batch.target, 2, first_row) +
                      fingerprint(batch.weights, 3, first_row) +
                      fingerprint(batch.edge_features, number, first_row);
  for (const auto& named : batch.inputs) {
    sum += fingerprint(named.second, ++number, first_row);
  }
  return sum;
}

}  // namespace graphonet::detail
