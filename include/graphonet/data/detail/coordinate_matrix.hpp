#pragma once

#include <graphonet/data/detail/limits.hpp>
#include <graphonet/graph/build.hpp>
#include <vector>

namespace graphonet::detail {

/// A sparse matrix as a file lists it. A row is an edge's source and a column its target, as in
/// SciPy, NetworkX and PyTorch Geometric.
struct CoordinateMatrix {
  Index rows = 0;
  Index cols = 0;
  Buffer<Edge> list;

  void add(Index row, Index col, double value) {
    require(row >= 0 && row < rows && col >= 0 && col < cols, "an entry lies at row ", row,
            ", column ", col, ", outside the ", rows, " x ", cols, " matrix");
    list.push_back({row, col, value});
  }

  /// With repeated entries summed.
  template <Real T>
  Matrix<T> dense(Index file_bytes) const {
    require_plausible_dense(rows, cols, file_bytes);
    Matrix<T> matrix = Matrix<T>::Zero(rows, cols);
    for (const auto& [row, col, value] : list) {
      matrix(row, col) += static_cast<T>(value);
    }
    return matrix;
  }

  /// The same without its zeros. Throws, naming the place, on an entry that is not finite.
  template <Real T>
  SparseMatrix<T> sparse(Index file_bytes) const {
    require_plausible_sparse(rows, cols, file_bytes);
    Csr<T> csr;
    fill_by_rows(csr, rows, [&](const auto& put) {
      for (const auto& [row, col, value] : list) {
        put(row, col, static_cast<T>(value));
      }
    });
    sort_rows(csr, cols);
    SparseMatrix<T> matrix = to_eigen(csr, cols);
    matrix.prune([](Index row, Index col, T value) {
      require(is_finite(value), "a feature is ", value, " at row ", row, ", column ", col,
              "; it must be finite");
      return value != 0;
    });
    return matrix;
  }
};

}  // namespace graphonet::detail
