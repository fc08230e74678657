#pragma once

#include <concepts>
#include <graphonet/graph/graph.hpp>

namespace graphonet {
namespace detail {

template <class S, class T>
concept ShiftByMembers = requires(const S& s, ConstView<T> x, View<T> y) {
  { s.size() } -> std::convertible_to<Index>;
  s.apply(x, y);
  s.apply_transposed(x, y);
};

template <class S>
concept AnyGraph = std::same_as<S, Graph<float>> || std::same_as<S, Graph<double>>;

}  // namespace detail

/// A linear operator S on signals of scalar type `T`, where S(i, j) is the weight with which node j
/// reaches node i: a `Graph`, an Eigen sparse or dense matrix, or any type with
///
///     Index size() const;                                      // the number of nodes
///     void apply(ConstView<T> x, View<T> y) const;             // y = S x
///     void apply_transposed(ConstView<T> x, View<T> y) const;  // y = Sᵀ x
///
/// The library passes x and y of `size()` rows and equal width that do not overlap; `AnyShift`
/// checks this for other callers. Three more members are optional:
///
///     T loop_weight(Index node) const;  // S(node, node): GCN then normalises S without its edges
///     Graph<T> to_graph() const;        // the edges, for attention; else S is probed for them
///     static constexpr bool undirected = true;  // out-degrees are S·1 too, and not Sᵀ·1
template <class S, class T>
concept Shift = Real<T> && (detail::AnyGraph<S> || detail::EigenSparse<S> ||
                            detail::EigenDense<S> || detail::ShiftByMembers<S, T>);

}  // namespace graphonet
