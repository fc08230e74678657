#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <concepts>
#include <cstdint>
#include <graphonet/core/detail/compiled.hpp>
#include <graphonet/core/detail/vector_layout.hpp>

namespace graphonet {

/// The scalar types that the library computes in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// Sizes, counts and node numbers.
using Index = Eigen::Index;

/// A row-major matrix. A signal is nodes × features; a batch of signals on one graph is
/// nodes × (batch · features).
template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A column vector. A model's parameters and their gradient are each one of these.
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

/// A row-major sparse matrix that can hold more than 2³¹ entries.
template <class T>
using SparseMatrix = Eigen::SparseMatrix<T, Eigen::RowMajor, std::int64_t>;

/// A writable window on contiguous row-major memory that belongs to someone else.
template <class T>
using View = Eigen::Map<Matrix<T>>;

/// A read-only window on contiguous row-major memory that belongs to someone else.
template <class T>
using ConstView = Eigen::Map<const Matrix<T>>;

/// A view of `matrix`, valid until it is resized or destroyed.
template <class T>
View<T> view(Matrix<T>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}

/// A read-only view of `matrix`, valid until it is resized or destroyed.
template <class T>
ConstView<T> const_view(const Matrix<T>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}

/// The same memory as `writable`, read-only.
template <class T>
ConstView<T> const_view(const View<T>& writable) {
  return {writable.data(), writable.rows(), writable.cols()};
}

/// Refused: the view would outlive the matrix.
template <class T>
void const_view(Matrix<T>&&) = delete;

namespace detail {

template <class Derived>
void accepts_dense(const Eigen::DenseBase<Derived>&);
template <class Derived>
void accepts_sparse(const Eigen::SparseMatrixBase<Derived>&);

template <class M>
concept EigenDense = requires(const M& m) { detail::accepts_dense(m); };
template <class M>
concept EigenSparse = requires(const M& m) { detail::accepts_sparse(m); };

/// ⌈a/b⌉ for a ≥ 0 and b ≥ 1, up to the largest `Index`.
constexpr Index ceil_div(Index a, Index b) { return a > 0 ? (a - 1) / b + 1 : 0; }

/// Views `matrix` in place if it is laid out as a signal, and otherwise evaluates it into `copy`.
template <Real T, class Derived>
ConstView<T> as_signal(const Eigen::DenseBase<Derived>& matrix, Matrix<T>& copy) {
  if constexpr (std::same_as<typename Derived::Scalar, T> &&
                (Derived::Flags & Eigen::DirectAccessBit) != 0) {
    const Derived& m = matrix.derived();
    if ((m.cols() <= 1 || m.colStride() == 1) && (m.rows() <= 1 || m.rowStride() == m.cols())) {
      return {m.data(), m.rows(), m.cols()};
    }
  }
  copy = matrix.derived().matrix().template cast<T>();
  return const_view(copy);
}

}  // namespace detail

/// Any Eigen matrix, array or expression, dense or sparse.
template <class M>
concept EigenMatrix = detail::EigenDense<M> || detail::EigenSparse<M>;

}  // namespace graphonet
