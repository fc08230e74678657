#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <graphonet/core/detail/philox.hpp>
#include <graphonet/nn/batch.hpp>

// A fingerprint is a sum of one hash for each entry that is not 0. So it is the same however a
// matrix is stored, and the fingerprints of the processes' rows or signals add up to that of the
// whole.
namespace graphonet::detail {

/// `number` tells the matrices of one batch apart.
inline std::uint32_t entry_hash(std::uint64_t number, Index row, Index column, double entry) {
  return is_nonzero(entry)
             ? philox<1>(std::bit_cast<std::uint64_t>(entry), row, number << 32 | column)[0]
             : 0;
}

template <Real T>
std::uint32_t fingerprint(const Matrix<T>& m, std::uint64_t number, Index first_row,
                          Index signals = 1) {
  const Index width = std::max<Index>(m.cols() / signals, 1);
  std::uint32_t sum = 0;
  for (Index row = 0; row < m.rows(); ++row) {
    for (Index column = 0; column < m.cols(); ++column) {
      sum += entry_hash(number, first_row + row, column % width, m(row, column));
    }
  }
  return sum;
}

template <Real T>
std::uint32_t fingerprint(const Features<T>& x, std::uint64_t number, Index first_row,
                          Index signals) {
  if (!x.is_sparse()) {
    return fingerprint(data_of(x).dense, number, first_row, signals);
  }
  const Index width = std::max<Index>(x.cols() / signals, 1);
  const Csr<T>& stored = data_of(x).sparse;
  std::uint32_t sum = 0;
  stored.for_each([&](Index row, Index entry) {
    sum +=
        entry_hash(number, first_row + row, stored.columns[entry] % width, stored.weights[entry]);
  });
  return sum;
}

/// Of the rows from `first_row` on of an operator on `nodes` nodes. Unless it is a dense matrix,
/// some of its columns stand for all: a product with an indicator rounds alike on every machine.
template <Real T>
std::uint32_t fingerprint(const AnyShift<T>& graph, Index first_row, Index nodes) {
  if (&table_of(graph) == &shift_table<T, DenseShift<T>>) {
    return fingerprint(static_cast<const DenseShift<T>*>(object_of(graph).get())->matrix(), 0,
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

/// Of a batch of so many `signals`, whose rows are those from `first_row` on of `nodes`. What all
/// signals share counts once for each.
template <Real T>
std::uint32_t fingerprint(const Batch<T>& batch, Index signals, Index first_row, Index nodes) {
  if (signals == 0) {
    return 0;
  }
  std::uint64_t number = 4;
  std::uint32_t shared = fingerprint(batch.graph, first_row, nodes);
  std::uint32_t own = fingerprint(batch.input, 1, first_row, signals) +
                      fingerprint(batch.target, 2, first_row, signals) +
                      fingerprint(batch.edge_features, number, first_row, signals);
  (batch.weights.cols() == signals ? own : shared) +=
      fingerprint(batch.weights, 3, first_row, signals);
  for (const auto& named : batch.inputs) {
    own += fingerprint(named.second, ++number, first_row, signals);
  }
  for (const auto& [name, pairs] : batch.pairs) {
    ++number;
    for (Index row = 0; row < std::ssize(pairs); ++row) {
      shared +=
          entry_hash(number, row, pairs[row].source, static_cast<double>(pairs[row].target + 1));
    }
  }
  for (const auto& named : batch.relations) {
    const Csr<T>& edges = rows(named.second.graph());
    ++number;
    edges.for_each([&](Index row, Index entry) {
      shared += entry_hash(number, row, edges.columns[entry], edges.weights[entry]);
    });
  }
  return own + static_cast<std::uint32_t>(signals) * shared;
}

}  // namespace graphonet::detail
