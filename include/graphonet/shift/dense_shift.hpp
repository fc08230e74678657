#pragma once

#include <algorithm>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/graph/graph.hpp>
#include <graphonet/shift/detail/shift_table.hpp>
#include <memory>

namespace graphonet {

/// A shift operator that stores all n² weights. It never changes, and copies share its memory.
template <Real T = float>
class DenseShift {
 public:
  /// The type of the weights.
  using Scalar = T;

  /// Copies `matrix`. Throws unless it is square and finite.
  template <class Derived>
  explicit DenseShift(const Eigen::DenseBase<Derived>& matrix)
      : DenseShift(Matrix<T>(matrix.derived().matrix().template cast<T>())) {}

  /// Takes `matrix` over without a copy. Throws unless it is square and finite.
  explicit DenseShift(Matrix<T>&& matrix)
      : matrix_(std::make_shared<const Matrix<T>>(std::move(matrix))) {
    detail::require(matrix_->rows() == matrix_->cols(), "a graph's matrix must be square, not ",
                    matrix_->rows(), " x ", matrix_->cols());
    detail::require_finite(const_view(*matrix_), "the graph's matrix");
  }

  /// The number of nodes.
  Index size() const { return matrix_->rows(); }
  /// S.
  const Matrix<T>& matrix() const& { return *matrix_; }
  /// The same of a temporary, as a copy. It is constant, so that `const_view` takes it.
  const Matrix<T> matrix() const&& { return matrix(); }
  /// S(node, node). Throws if there is no such node.
  T loop_weight(Index node) const {
    detail::require_node(node, size());
    return (*matrix_)(node, node);
  }
  /// The non-zero entries of S.
  Graph<T> to_graph() const { return Graph<T>(*matrix_); }

  /// y = S·x, unchecked: see `Shift`.
  void apply(ConstView<T> x, View<T> y) const { multiply(x, y, size(), 1); }
  /// y = Sᵀ·x, unchecked: see `Shift`.
  void apply_transposed(ConstView<T> x, View<T> y) const { multiply(x, y, 1, size()); }

  /// \cond
  double most_negative(detail::ShiftHook /*hook*/, const T* left, const T* right) const {
    T most = 0;
    for (Index i = 0; i < size(); ++i) {
      for (Index j = 0; j < size(); ++j) {
        most = i == j ? most : std::max(most, -left[i] * (*matrix_)(i, j) * right[j]);
      }
    }
    return most;
  }
  /// \endcond

 private:
  void multiply(const ConstView<T>& x, View<T> y, Index row_stride, Index column_stride) const {
    const Index n = size();
    const Index width = x.cols();
    detail::parallel_ranges(n, n * (1 + width / 8), [&](Index begin, Index end) {
      // Sources are taken a few at a time, so that their rows of x and of S stay in cache.
      const Index sources = column_stride == 1 ? 1024 : 32;
      for (Index first = 0; first < n; first += sources) {
        T* const out = y.data() + begin * width;
        const T* const block = matrix_->data() + begin * row_stride + first * column_stride;
        detail::multiply_block<T>({.a = block,
                                   .a_row = row_stride,
                                   .a_depth = column_stride,
                                   .b = x.data() + first * width,
                                   .b_row = width,
                                   .start = first == 0 ? nullptr : out,
                                   .start_row = width,
                                   .c = out,
                                   .c_row = width,
                                   .rows = end - begin,
                                   .depth = std::min(sources, n - first)},
                                  width);
      }
    });
  }

  detail::Holder<const Matrix<T>> matrix_;
};

/// A dense shift takes the scalar type of its matrix.
template <class Derived>
DenseShift(const Eigen::DenseBase<Derived>&) -> DenseShift<typename Derived::Scalar>;

}  // namespace graphonet
