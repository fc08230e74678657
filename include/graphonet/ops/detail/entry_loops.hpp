#pragma once

#include <graphonet/core/detail/pack.hpp>
#include <graphonet/core/threads.hpp>

// Threaded loops over all entries of equally shaped matrices.
namespace graphonet::detail {

template <Real T>
using Array = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;
template <Real T>
using ConstArray = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

template <Real T>
Array<T> entries(View<T> matrix, Index begin, Index end) {
  return {matrix.data() + begin, end - begin};
}

template <Real T>
ConstArray<T> entries(const ConstView<T>& matrix, Index begin, Index end) {
  return {matrix.data() + begin, end - begin};
}

/// Calls `body` with like stretches of the entries of equally shaped views, as Eigen arrays.
template <class Body, class First, class... Rest>
void for_entries(Index work_per_entry, const Body& body, const First& first, const Rest&... rest) {
  parallel_ranges(first.size(), work_per_entry, [&](Index begin, Index end) {
    body(entries(first, begin, end), entries(rest, begin, end)...);
  });
}

/// to = from, where the two may be one.
template <Real T>
void copy_signal(const ConstView<T>& from, View<T> to) {
  if (from.data() != to.data()) {
    for_entries(1, [](Array<T> y, ConstArray<T> x) { y = x; }, to, from);
  }
}

/// to += from.
template <Real T>
void add_signal(const ConstView<T>& from, View<T> to) {
  for_entries(1, [](Array<T> y, ConstArray<T> x) { y += x; }, to, from);
}

/// y = a·y + b·x.
template <Real T>
void blend(double a, View<T> y, double b, const ConstView<T>& x) {
  const auto own = static_cast<T>(a);
  const auto other = static_cast<T>(b);
  for_entries(1, [&](Array<T> to, ConstArray<T> from) { to = own * to + other * from; }, y, x);
}

/// x = eˣ, on the calling thread. Every entry goes through the vector code, so its bits do not
/// depend on where it lies.
template <Real T>
void exponentiate(T* x, Index count) {
  using Chunk = Eigen::Array<T, lanes<T>, 1>;
  for_each_tile<T, 1>(count, [&](auto tile, Index first) {
    Chunk chunk;
    store(chunk.data(), tile.load(x + first, 0));
    chunk = chunk.exp();
    tile.store(x + first, 0, load(chunk.data()));
  });
}

/// 1 where x > 0, else 0. Eigen 3.4 does not vectorise `select`, and branches on every entry.
template <class Derived>
auto is_positive(const Eigen::ArrayBase<Derived>& x) {
  using T = typename Derived::Scalar;
  return x.derived().max(T{0}).min(T{1}).ceil();
}

/// `value` in the scalar type of `x`.
template <class Derived>
auto like(const Eigen::ArrayBase<Derived>& /*x*/, double value) {
  return static_cast<typename Derived::Scalar>(value);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::copy_signal)
GRAPHONET_COMPILE(detail::add_signal)
