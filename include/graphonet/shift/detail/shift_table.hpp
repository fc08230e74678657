#pragma once

#include <concepts>
#include <graphonet/core/detail/halo.hpp>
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

/// One rank's part of a partitioned graph.
template <Real T>
struct OwnPart {
  const Halo* halo = nullptr;
  /// A graph on the known nodes, in which the halo's rows are empty. If it is null, so is the halo,
  /// and the operator fetches what it needs by itself.
  const AnyShift<T>* known = nullptr;
};

/// What the library can ask of an operator. Past the first three, null means that it has no answer.
template <Real T>
struct ShiftTable {
  Index (*size)(const void*);
  void (*apply)(const void*, ConstView<T>, View<T>);
  void (*apply_transposed)(const void*, ConstView<T>, View<T>);
  const Csr<T>& (*rows)(const void*) = nullptr;
  T (*loop_weight)(const void*, Index) = nullptr;
  Graph<T> (*to_graph)(const void*) = nullptr;
  /// For an operator that holds only some rows of a larger graph. If it is asked to list its edges,
  /// it must be asked on all ranks.
  OwnPart<T> (*own_part)(const void*, bool lists_edges) = nullptr;
  /// For an operator that was normalised on its user's behalf: the stored graph that it came from,
  /// or null.
  const AnyShift<T>* (*original)(const void*) = nullptr;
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

/// What an `AnyShift` is: an operator, and what it can answer.
template <Real T>
struct ErasedShift {
  std::shared_ptr<const void> object;  ///< A borrowed operator has a use count of 0.
  const ShiftTable<T>* table = nullptr;
};

template <Real T>
const ShiftTable<T>& table_of(const AnyShift<T>& shift) {
  return *shift.erased().table;
}

template <Real T>
const std::shared_ptr<const void>& object_of(const AnyShift<T>& shift) {
  return shift.erased().object;
}

template <Real T, class S>
inline constexpr ShiftTable<T> shift_table = [] {
  using Self = const S*;
  ShiftTable<T> table{
      .size = [](const void* s) -> Index { return Self(s)->size(); },
      .apply = [](const void* s, ConstView<T> x, View<T> y) { Self(s)->apply(x, y); },
      .apply_transposed = [](const void* s, ConstView<T> x,
                             View<T> y) { Self(s)->apply_transposed(x, y); }};
  if constexpr (requires(const S& s) { s.compressed_rows(ShiftHook{}); }) {
    table.rows = [](const void* s) -> const Csr<T>& {
      return Self(s)->compressed_rows(ShiftHook{});
    };
  }
  if constexpr (requires(const S& s) { s.loop_weight(Index{}); }) {
    table.loop_weight = [](const void* s, Index node) {
      return static_cast<T>(Self(s)->loop_weight(node));
    };
  }
  if constexpr (requires(const S& s) { s.to_graph(); }) {
    table.to_graph = [](const void* s) { return Self(s)->to_graph().template cast<T>(); };
  }
  if constexpr (requires(const S& s) { s.template to_graph<T>(); }) {  // Spares the cast.
    table.to_graph = [](const void* s) { return Self(s)->template to_graph<T>(); };
  }
  if constexpr (requires(const S& s) { s.own_part(ShiftHook{}, true); }) {
    table.own_part = [](const void* s, bool lists_edges) {
      return Self(s)->own_part(ShiftHook{}, lists_edges);
    };
  }
  if constexpr (requires(const S& s) { s.before_normalization(ShiftHook{}); }) {
    table.original = [](const void* s) -> const AnyShift<T>* {
      return &Self(s)->before_normalization(ShiftHook{});
    };
  }
  if constexpr (requires(const S& s) { s.whole_degrees(ShiftHook{}, {}, 1, nullptr); }) {
    table.whole_degrees = [](const void* s, const DegreeRule& rule, double share, double* degrees) {
      Self(s)->whole_degrees(ShiftHook{}, rule, share, degrees);
    };
  }
  if constexpr (requires(const S& s, const T* factors) {
                  s.most_negative(ShiftHook{}, factors, factors);
                }) {
    table.most_negative = [](const void* s, const T* left, const T* right) {
      return Self(s)->most_negative(ShiftHook{}, left, right);
    };
  }
  if constexpr (requires(const S& s) { s.quadrature_entries(ShiftHook{}); }) {
    table.node_weights = [](const void* s) -> const Vector<double>& {
      return Self(s)->node_weights(ShiftHook{});
    };
    table.quadrature_entries = [](const void* s) -> Graph<T> {
      return Self(s)->quadrature_entries(ShiftHook{});
    };
  }
  // The type of the address tells a static constant from a field or a function.
  table.undirected = requires {
    { &S::undirected } -> std::same_as<const bool*>;
    typename std::enable_if_t<S::undirected>;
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
      .original =
          [](const void* s) { return static_cast<const AnyShift<T>*>(Self(s)->original.get()); },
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
