#pragma once

#include <concepts>
#include <graphonet/graph/detail/whole_degrees.hpp>
#include <graphonet/graph/graph.hpp>
#include <graphonet/shift/detail/sparse_kernel.hpp>
#include <memory>
#include <optional>
#include <type_traits>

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

/// The first argument of each member that only the library's operators offer. A user's member of
/// the same name does not take it, and so is never called.
struct ShiftHook {};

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

}  // namespace detail
}  // namespace graphonet
