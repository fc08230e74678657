#pragma once

#include <algorithm>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/cpu/detail/row_loops.hpp>
#include <graphonet/cpu/detail/signal.hpp>
#include <memory>
#include <span>
#include <utility>

namespace graphonet {

template <Real T>
class Features;

namespace detail {

template <Real T>
struct FeatureData {
  Index cols = 0;
  bool is_sparse = false;
  Matrix<T> dense;
  Csr<T> sparse;
};

template <Real T>
const FeatureData<T>& data_of(const Features<T>& features) {
  return *features.data_;
}

/// It lasts as long as `features` or a copy does.
template <Real T>
Signal<T> signal_of(const Features<T>& features) {
  const FeatureData<T>& data = data_of(features);
  return {.data = data.is_sparse ? data.sparse.weights.data() : data.dense.data(),
          .rows = features.rows(),
          .cols = features.cols(),
          .pattern = data.is_sparse ? &data.sparse : nullptr};
}

/// Those rows of `all`, or none if it is empty.
template <Real T>
Matrix<T> select_rows(const Matrix<T>& all, std::span<const Index> rows) {
  constexpr Index ahead = 8;  // In a large matrix each row is a cache miss.
  const Index width = all.cols();
  Matrix<T> some(all.rows() == 0 ? 0 : std::ssize(rows), width);
  for (Index i = 0; i < some.rows(); ++i) {
    __builtin_prefetch(all.data() + rows[std::min(i + ahead, some.rows() - 1)] * width);
    copy_row(some.data() + i * width, width, false, all.data() + rows[i] * width);
  }
  return some;
}

template <Real T>
Csr<T> select_sparse_rows(const Csr<T>& all, std::span<const Index> rows) {
  Csr<T> some;
  some.offsets.resize(rows.size() + 1);
  for (Index i = 0; i < some.rows(); ++i) {
    some.offsets[i + 1] = all.offsets[rows[i] + 1] - all.offsets[rows[i]];
  }
  some.allocate_counted();
  for (Index i = 0; i < some.rows(); ++i) {
    const Index count = some.offsets[i + 1] - some.offsets[i];
    const Index from = all.offsets[rows[i]];
    std::copy_n(all.columns.data() + from, count, some.columns.data() + some.offsets[i]);
    std::copy_n(all.weights.data() + from, count, some.weights.data() + some.offsets[i]);
  }
  return some;
}

}  // namespace detail

/// A network's input, nodes × (batch · features), made from any Eigen expression. Sparse features
/// stay sparse through dropout and the first product. It never changes, and copies share memory.
template <Real T = float>
class Features {
 public:
  /// No rows and no columns.
  Features() : Features(Matrix<T>()) {}

  /// Takes `matrix` over. Throws, naming the place, unless every entry is finite.
  Features(Matrix<T> matrix) {  // NOLINT(google-explicit-constructor): a matrix stands for one.
    detail::require_finite(const_view(matrix), "the input");
    auto data = std::make_shared<detail::FeatureData<T>>();
    data->cols = matrix.cols();
    data->dense = std::move(matrix);
    data_ = {std::move(data)};
  }

  /// Evaluates `matrix`, with the same errors.
  template <class Derived>
  Features(const Eigen::DenseBase<Derived>& matrix)  // NOLINT(google-explicit-constructor)
      : Features(Matrix<T>(matrix.derived().matrix().template cast<T>())) {}

  /// Copies the entries that `matrix` stores, with the same errors.
  template <class Derived>
  Features(const Eigen::SparseMatrixBase<Derived>& matrix) {  // NOLINT(google-explicit-constructor)
    auto data = std::make_shared<detail::FeatureData<T>>();
    data->cols = matrix.cols();
    data->is_sparse = true;
    detail::Csr<T>& sparse = data->sparse;
    detail::copy_sparse(matrix, sparse);
    sparse.for_each([&](Index row, Index e) {
      detail::require(detail::is_finite(sparse.weights[e]), "the input is ", sparse.weights[e],
                      " at row ", row, ", column ", sparse.columns[e], "; it must be finite");
    });
    data_ = {std::move(data)};
  }

  /// The number of nodes.
  Index rows() const { return is_sparse() ? data_->sparse.rows() : data_->dense.rows(); }
  /// batch · features.
  Index cols() const { return data_->cols; }
  /// Whether only the non-zero entries are stored.
  bool is_sparse() const { return data_->is_sparse; }

  /// A copy with every entry.
  Matrix<T> to_dense() const {
    if (!is_sparse()) {
      return data_->dense;
    }
    Matrix<T> dense(rows(), cols());
    detail::densify(data_->sparse, data_->sparse.weights.data(), view(dense));
    return dense;
  }

  /// The rows of `nodes`, in that order. Throws on a node out of range.
  Features select(std::span<const Index> nodes) const;

 private:
  friend const detail::FeatureData<T>& detail::data_of<T>(const Features& features);

  detail::Holder<const detail::FeatureData<T>> data_;
};

template <Real T>
Features<T> Features<T>::select(std::span<const Index> nodes) const {
  for (const Index node : nodes) {
    detail::require(node >= 0 && node < rows(), "there is no row ", node, " in an input of ",
                    rows());
  }
  auto data = std::make_shared<detail::FeatureData<T>>();
  data->cols = cols();
  data->is_sparse = is_sparse();
  if (is_sparse()) {
    data->sparse = detail::select_sparse_rows(data_->sparse, nodes);
  } else {
    data->dense = detail::select_rows(data_->dense, nodes);
  }
  Features selected = *this;
  selected.data_ = {std::move(data)};
  return selected;
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::select_rows)
GRAPHONET_COMPILE_CLASS(Features)
