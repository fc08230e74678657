#pragma once

#include <functional>
#include <graphonet/graph/detail/whole_degrees.hpp>
#include <graphonet/shift/dense_shift.hpp>
#include <graphonet/shift/detail/sparse_kernel.hpp>
#include <graphonet/shift/shift.hpp>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

template <Real T>
class AnyShift;

namespace detail {

/// What the library can ask of an operator. Past the first three, null means that it has no answer.
template <Real T>
struct ShiftTable {
  Index (*size)(const void*);
  void (*apply)(const void*, ConstView<T>, View<T>);
  void (*apply_transposed)(const void*, ConstView<T>, View<T>);
  const Csr<T>& (*rows)(const void*) = nullptr;
  T (*loop_weight)(const void*, Index) = nullptr;
  /// For an operator that may store several loops at a node, or one of weight 0: the last, if any.
  std::optional<T> (*last_loop)(const void*, Index) = nullptr;
  Graph<T> (*to_graph)(const void*) = nullptr;
  /// For an operator that holds only some rows of a larger graph: the number of its first.
  Index (*first_node)(const void*) = nullptr;
  /// For an operator that was normalised on its user's behalf: the stored graph that it came from.
  const AnyShift<T>& (*original)(const void*) = nullptr;
  /// For a part of a larger graph: replaces the part's own degrees by those to be expected in that
  /// graph, when it keeps a share of its edges.
  void (*whole_degrees)(const void*, const DegreeRule&, double kept_share, double*) = nullptr;
  /// For an operator that does not list its entries, and may have negative ones: the largest of 0
  /// and −left[i]·S(i, j)·right[j] for i ≠ j.
  double (*most_negative)(const void*, const T* left, const T* right) = nullptr;
  /// For stored rows: whether they are known to equal their transpose.
  bool (*known_symmetric)(const void*) = nullptr;
  /// For a quadrature: the weight wᵢ of each node.
  const Vector<double>& (*node_weights)(const void*) = nullptr;
  /// For a quadrature: the non-zero W(uᵢ, uⱼ)·wⱼ, i = j included, which weigh a mean over
  /// neighbours. Throws if there are too many.
  Graph<T> (*quadrature_entries)(const void*) = nullptr;
  /// S is not symmetric only because its nodes have unequal weights, so out-degrees are S·1 too.
  bool undirected = false;
};

/// The library's way into the private members that its own operators offer.
struct ShiftAccess {
  template <class S>
  static auto rows(const S& shift) -> decltype(shift.compressed_rows(ShiftHook{})) {
    return shift.compressed_rows(ShiftHook{});
  }
  template <class S>
  static auto first_node(const S& shift) -> decltype(shift.first_global_node(ShiftHook{})) {
    return shift.first_global_node(ShiftHook{});
  }
  template <class S>
  static auto last_loop(const S& shift, Index node)
      -> decltype(shift.last_stored_loop(ShiftHook{}, node)) {
    return shift.last_stored_loop(ShiftHook{}, node);
  }
  template <class S>
  static auto original(const S& shift) -> decltype(shift.before_normalization(ShiftHook{})) {
    return shift.before_normalization(ShiftHook{});
  }
  template <class S>
  static auto whole_degrees(const S& shift, const DegreeRule& rule, double share, double* degrees)
      -> decltype(shift.whole_degrees(ShiftHook{}, rule, share, degrees)) {
    return shift.whole_degrees(ShiftHook{}, rule, share, degrees);
  }
  template <class S, Real T>
  static auto most_negative(const S& shift, const T* left, const T* right)
      -> decltype(shift.most_negative(ShiftHook{}, left, right)) {
    return shift.most_negative(ShiftHook{}, left, right);
  }
  template <class S>
  static auto node_weights(const S& shift) -> decltype(shift.node_weights(ShiftHook{})) {
    return shift.node_weights(ShiftHook{});
  }
  template <class S>
  static auto quadrature_entries(const S& shift)
      -> decltype(shift.quadrature_entries(ShiftHook{})) {
    return shift.quadrature_entries(ShiftHook{});
  }
  /// The type of the address tells a static constant from a field or a function.
  template <class S>
  static constexpr auto undirected() -> decltype(&S::undirected) {
    return &S::undirected;
  }
  template <Real T>
  static const ShiftTable<T>& table(const AnyShift<T>& shift) {
    return *shift.table_;
  }
  /// A borrowed operator has a use count of 0.
  template <Real T>
  static const std::shared_ptr<const void>& object(const AnyShift<T>& shift) {
    return shift.object_;
  }
};

template <Real T, class S>
inline constexpr ShiftTable<T> shift_table = [] {
  using Self = const S*;
  ShiftTable<T> table{
      .size = [](const void* s) -> Index { return Self(s)->size(); },
      .apply = [](const void* s, ConstView<T> x, View<T> y) { Self(s)->apply(x, y); },
      .apply_transposed = [](const void* s, ConstView<T> x,
                             View<T> y) { Self(s)->apply_transposed(x, y); }};
  if constexpr (requires(const S& s) { ShiftAccess::rows(s); }) {
    table.rows = [](const void* s) -> const Csr<T>& { return ShiftAccess::rows(*Self(s)); };
  }
  if constexpr (requires(const S& s) { s.loop_weight(Index{}); }) {
    table.loop_weight = [](const void* s, Index node) {
      return static_cast<T>(Self(s)->loop_weight(node));
    };
  }
  if constexpr (requires(const S& s) { ShiftAccess::last_loop(s, 0); }) {
    table.last_loop = [](const void* s, Index i) { return ShiftAccess::last_loop(*Self(s), i); };
  }
  if constexpr (requires(const S& s) { s.to_graph(); }) {
    table.to_graph = [](const void* s) { return Self(s)->to_graph().template cast<T>(); };
  }
  if constexpr (requires(const S& s) { s.template to_graph<T>(); }) {  // Spares the cast.
    table.to_graph = [](const void* s) { return Self(s)->template to_graph<T>(); };
  }
  if constexpr (requires(const S& s) { ShiftAccess::first_node(s); }) {
    table.first_node = [](const void* s) -> Index { return ShiftAccess::first_node(*Self(s)); };
  }
  if constexpr (requires(const S& s) { ShiftAccess::original(s); }) {
    table.original = [](const void* s) -> const AnyShift<T>& {
      return ShiftAccess::original(*Self(s));
    };
  }
  if constexpr (requires(const S& s) { ShiftAccess::whole_degrees(s, {}, 1, nullptr); }) {
    table.whole_degrees = [](const void* s, const DegreeRule& rule, double share, double* degrees) {
      ShiftAccess::whole_degrees(*Self(s), rule, share, degrees);
    };
  }
  if constexpr (requires(const S& s, const T* factors) {
                  ShiftAccess::most_negative(s, factors, factors);
                }) {
    table.most_negative = [](const void* s, const T* left, const T* right) {
      return ShiftAccess::most_negative(*Self(s), left, right);
    };
  }
  if constexpr (requires(const S& s) { ShiftAccess::quadrature_entries(s); }) {
    table.node_weights = [](const void* s) -> const Vector<double>& {
      return ShiftAccess::node_weights(*Self(s));
    };
    table.quadrature_entries = [](const void* s) -> Graph<T> {
      return ShiftAccess::quadrature_entries(*Self(s));
    };
  }
  table.undirected = requires {
    { ShiftAccess::undirected<S>() } -> std::same_as<const bool*>;
    typename std::enable_if_t<*ShiftAccess::undirected<S>()>;
  };
  return table;
}();

template <Real T>
inline constexpr ShiftTable<T> graph_table = [] {
  using Self = const GraphData<T>*;
  return ShiftTable<T>{
      .size = [](const void* s) { return Self(s)->rows.rows(); },
      .apply = [](const void* s, ConstView<T> x,
                  View<T> y) { multiply_sparse(Self(s)->rows, x, y); },
      .apply_transposed = [](const void* s, ConstView<T> x,
                             View<T> y) { multiply_sparse(transposed_rows(*Self(s)), x, y); },
      .rows = [](const void* s) -> const Csr<T>& { return Self(s)->rows; },
      .known_symmetric = [](const void* s) -> bool { return Self(s)->symmetric; }};
}();

/// The operator on no nodes, which needs no object.
template <Real T>
inline constexpr ShiftTable<T> empty_table{
    .size = [](const void*) -> Index { return 0; },
    .apply = [](const void*, ConstView<T>, View<T>) {},
    .apply_transposed = [](const void*, ConstView<T>, View<T>) {}};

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
      : object_(std::move(other.object_)),
        table_(std::exchange(other.table_, &detail::empty_table<T>)) {}
  /// Leaves `other` with no nodes.
  AnyShift& operator=(AnyShift&& other) noexcept {
    object_ = std::move(other.object_);
    table_ = std::exchange(other.table_, &detail::empty_table<T>);
    return *this;
  }

  /// Keeps `shift`.
  template <class S>
    requires(!std::same_as<std::remove_cvref_t<S>, AnyShift> && Shift<std::remove_cvref_t<S>, T>)
  AnyShift(S&& shift) {  // NOLINT(google-explicit-constructor): any operator may stand for one.
    using Plain = std::remove_cvref_t<S>;
    if constexpr (detail::AnyGraph<Plain>) {
      object_ = detail::GraphAccess::data(shift.template cast<T>()).share();
      table_ = &detail::graph_table<T>;
    } else if constexpr (detail::EigenSparse<Plain>) {
      *this = AnyShift(Graph<T>(shift));
    } else if constexpr (detail::EigenDense<Plain>) {
      *this = AnyShift(DenseShift<T>(std::forward<S>(shift)));
    } else {
      object_ = std::make_shared<const Plain>(std::forward<S>(shift));
      table_ = &detail::shift_table<T, Plain>;
    }
  }

  /// Borrows `std::cref(shift)`, which must outlive this and may change between uses.
  template <detail::ShiftByMembers<T> S>
  AnyShift(std::reference_wrapper<S> shift)  // NOLINT(google-explicit-constructor): as above.
      : object_(std::shared_ptr<void>(), &shift.get()),
        table_(&detail::shift_table<T, std::remove_const_t<S>>) {}

  /// The number of nodes.
  Index size() const { return table_->size(object_.get()); }

  /// y = S·x. Throws unless both are `size()` × the same width, and lie apart in memory.
  void apply(ConstView<T> x, View<T> y) const {
    check(x, y);
    table_->apply(object_.get(), x, y);
  }

  /// y = Sᵀ·x, with the errors of `apply`.
  void apply_transposed(ConstView<T> x, View<T> y) const {
    check(x, y);
    table_->apply_transposed(object_.get(), x, y);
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

 private:
  friend struct detail::ShiftAccess;

  void check(const ConstView<T>& x, const View<T>& y) const {
    detail::require(x.rows() == size() && y.rows() == size() && x.cols() == y.cols(), "a shift on ",
                    size(), " nodes cannot take a ", x.rows(), " x ", x.cols(), " signal to a ",
                    y.rows(), " x ", y.cols(), " one");
    detail::require(!detail::overlap(x, y), "a shift's output must not overlap its input");
  }

  Graph<T> probe() const {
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
    return detail::GraphAccess::adopt(std::move(rows));
  }

  std::shared_ptr<const void> object_;
  const detail::ShiftTable<T>* table_ = nullptr;
};

template <Real T>
Graph<T> AnyShift<T>::to_graph() const {
  detail::require(table_->first_node == nullptr, "a partitioned graph cannot list its edges");
  if (table_->rows != nullptr) {
    return detail::GraphAccess::adopt(table_->rows(object_.get()));
  }
  return table_->to_graph != nullptr ? table_->to_graph(object_.get()) : probe();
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
  return ShiftAccess::table(shift).first_node != nullptr;
}

/// The compressed rows that `shift` stores, or null if it stores none.
template <Real T>
const Csr<T>* stored_rows(const AnyShift<T>& shift) {
  const auto stored = ShiftAccess::table(shift).rows;
  return stored != nullptr ? &stored(ShiftAccess::object(shift).get()) : nullptr;
}

}  // namespace detail
}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(AnyShift)
