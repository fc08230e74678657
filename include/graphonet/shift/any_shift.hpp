#pragma once

#include <functional>
#include <graphonet/shift/dense_shift.hpp>
#include <graphonet/shift/detail/shift_table.hpp>
#include <graphonet/shift/shift.hpp>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

namespace detail {

template <Real T>
bool overlap(const ConstView<T>& a, const View<T>& b) {
  const std::less<const T*> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

}  // namespace detail

/// Holds any `Shift`, as `std::function` holds any callable, so it never dangles. The library's
/// own operators share their memory with the copy held here. An Eigen matrix is copied, into a
/// `Graph` or a `DenseShift`: make one of those yourself to copy only once.
template <Real T>
class AnyShift {
 public:
  /// The type of the signals.
  using Scalar = T;

  /// The graph of no nodes.
  AnyShift() : AnyShift(Graph<T>()) {}

  /// Shares the operator of `other`.
  AnyShift(const AnyShift& other) = default;
  /// Shares the operator of `other`.
  AnyShift& operator=(const AnyShift& other) = default;
  /// Leaves `other` with no nodes.
  AnyShift(AnyShift&& other) noexcept
      : held_(std::exchange(other.held_, {{}, &detail::empty_table<T>})) {}
  /// Leaves `other` with no nodes.
  AnyShift& operator=(AnyShift&& other) noexcept {
    held_ = std::exchange(other.held_, {{}, &detail::empty_table<T>});
    return *this;
  }

  /// Keeps `shift`.
  template <class S>
    requires(!std::same_as<std::remove_cvref_t<S>, AnyShift> && Shift<std::remove_cvref_t<S>, T>)
  AnyShift(S&& shift) {  // NOLINT(google-explicit-constructor): any operator may stand for one.
    using Plain = std::remove_cvref_t<S>;
    if constexpr (detail::AnyGraph<Plain>) {
      held_ = {shift.template cast<T>().storage().share(), &detail::graph_table<T>};
    } else if constexpr (detail::EigenSparse<Plain>) {
      *this = AnyShift(Graph<T>(shift));
    } else if constexpr (detail::EigenDense<Plain>) {
      *this = AnyShift(DenseShift<T>(std::forward<S>(shift)));
    } else {
      held_ = {std::make_shared<const Plain>(std::forward<S>(shift)),
               &detail::shift_table<T, Plain>};
    }
  }

  /// Borrows `std::cref(shift)`, which must outlive this and may change between uses.
  template <detail::ShiftByMembers<T> S>
  AnyShift(std::reference_wrapper<S> shift)  // NOLINT(google-explicit-constructor): as above.
      : held_{{std::shared_ptr<void>(), &shift.get()},
              &detail::shift_table<T, std::remove_const_t<S>>} {}

  /// The number of nodes.
  Index size() const { return held_.table->size(held_.object.get()); }

  /// y = S·x. Throws unless both are `size()` × the same width, and lie apart in memory.
  void apply(ConstView<T> x, View<T> y) const {
    check(x, y);
    held_.table->apply(held_.object.get(), x, y);
  }

  /// y = Sᵀ·x, with the errors of `apply`.
  void apply_transposed(ConstView<T> x, View<T> y) const {
    check(x, y);
    held_.table->apply_transposed(held_.object.get(), x, y);
  }

  /// S·x, for any Eigen expression of `size()` rows.
  template <class Derived>
  Matrix<T> operator*(const Eigen::DenseBase<Derived>& x) const {
    Matrix<T> copy;
    Matrix<T> y(x.rows(), x.cols());
    apply(detail::as_signal(x, copy), view(y));
    return y;
  }

  /// The edges of S. An operator that cannot list them is applied to each node's indicator
  /// instead, which is refused past 16,384 nodes. A partitioned graph is refused.
  Graph<T> to_graph() const;

  /// \cond
  const detail::ErasedShift<T>& erased() const { return held_; }
  /// \endcond

 private:
  void check(const ConstView<T>& x, const View<T>& y) const {
    detail::require(x.rows() == size() && y.rows() == size() && x.cols() == y.cols(), "a shift on ",
                    size(), " nodes cannot take a ", x.rows(), " x ", x.cols(), " signal to a ",
                    y.rows(), " x ", y.cols(), " one");
    detail::require(!detail::overlap(x, y), "a shift's output must not overlap its input");
  }

  [[gnu::cold]] Graph<T> probe() const {
    constexpr Index limit = 16'384;
    constexpr Index block = 64;
    const Index n = size();
    detail::require(n <= limit, "the edges of an operator on ", n, " nodes are needed; past ",
                    limit, " nodes it must have a member to_graph()");
    detail::Csr<T> rows;
    for (Index first = 0; first < n; first += block) {
      const Index count = std::min(block, n - first);
      Matrix<T> indicators = Matrix<T>::Zero(n, count);
      for (Index i = 0; i < count; ++i) {
        indicators(first + i, i) = 1;
      }
      Matrix<T> transposed(n, count);
      apply_transposed(const_view(indicators), view(transposed));
      for (Index i = 0; i < count; ++i) {
        for (Index j = 0; j < n; ++j) {
          if (transposed(j, i) != 0) {
            rows.push(j, transposed(j, i));
          }
        }
        rows.end_row();
      }
    }
    return detail::graph_of(std::move(rows));
  }

  detail::ErasedShift<T> held_;
};

template <Real T>
Graph<T> AnyShift<T>::to_graph() const {
  detail::require(held_.table->own_part == nullptr, "a partitioned graph cannot list its edges");
  if (held_.table->rows != nullptr) {
    return detail::graph_of(held_.table->rows(held_.object.get()));
  }
  return held_.table->to_graph != nullptr ? held_.table->to_graph(held_.object.get()) : probe();
}

/// An `AnyShift` takes the scalar type of an operator that has one.
template <class S>
AnyShift(const S&) -> AnyShift<typename S::Scalar>;

namespace detail {

/// An operator that changes in place, as a `NeighborGraph` does.
template <class S>
concept Rebuilt = requires(std::remove_const_t<S>& graph, const Matrix<float>& positions) {
  graph.rebuild(positions);
};

/// Whether `shift` is one process's rows of a larger graph.
template <Real T>
bool is_partitioned(const AnyShift<T>& shift) {
  return table_of(shift).own_part != nullptr;
}

/// Nulls unless `shift` is partitioned.
template <Real T>
OwnPart<T> own_part_of(const AnyShift<T>& shift, bool lists_edges = false) {
  const auto part = table_of(shift).own_part;
  return part != nullptr ? part(object_of(shift).get(), lists_edges) : OwnPart<T>{};
}

/// What `shift` was before it was normalised, or null unless it remembers.
template <Real T>
const AnyShift<T>* original_of(const AnyShift<T>& shift) {
  const auto original = table_of(shift).original;
  return original != nullptr ? original(object_of(shift).get()) : nullptr;
}

/// The compressed rows that `shift` stores, or null if it stores none.
template <Real T>
const Csr<T>* stored_rows(const AnyShift<T>& shift) {
  const auto stored = table_of(shift).rows;
  return stored != nullptr ? &stored(object_of(shift).get()) : nullptr;
}

}  // namespace detail
}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(AnyShift)
