#pragma once

#include <concepts>
#include <graphonet/core/random.hpp>
#include <graphonet/nn/batch.hpp>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

template <class B, class T>
concept Batches = std::convertible_to<B, Batch<T>> || std::convertible_to<B, std::vector<Batch<T>>>;

template <Real T, Batches<T> B>
std::vector<Batch<T>> as_batches(B&& drawn) {
  if constexpr (std::convertible_to<B, Batch<T>>) {
    std::vector<Batch<T>> one;
    one.push_back(std::forward<B>(drawn));
    return one;
  } else {
    return std::forward<B>(drawn);
  }
}

}  // namespace detail

/// Gives an epoch its data: any function of `(Index nodes, Key key)` that returns a `Batch<T>` or
/// a `std::vector` of them. For a run to be repeatable, it must draw from `key` alone.
template <class S, class T>
concept Source = requires(const S& source) {
  { source(Index{}, Key{}) } -> detail::Batches<T>;
};

}  // namespace graphonet
