#pragma once

#include <array>
#include <graphonet/cpu/detail/call.hpp>
#include <span>

// The kernel of a formula: see `program/detail/formulas.hpp`.
namespace graphonet::detail {

/// A `Move` with its operands and settings.
template <Real T>
struct BoundMove {
  Move::Action action;
  Move::Term term;
  T a;
  T b;
  Rows<T> x;
  Rows<T> y;
};

/// Calls `body(k)` for each of `Packs` packs, which then stay in registers.
template <int Packs, class Body>
[[gnu::always_inline]] inline void for_packs(const Body& body) {
#pragma GCC unroll 4
  for (int k = 0; k < Packs; ++k) {
    body(k);
  }
}

/// The term of `move` in the columns of `tile`, from number `first` on, of one row.
template <Real T, int Packs>
[[gnu::always_inline]] inline std::array<Pack<T>, Packs> term_of(const BoundMove<T>& move,
                                                                 const Tile<T, Packs>& tile,
                                                                 Index row, Index first,
                                                                 Pack<T> zero) {
  std::array<Pack<T>, Packs> t{};
  const T* const x = move.x[row];
  if (move.term == Move::column) {
    for_packs<Packs>([&](int k) { t[k] = splat(*x); });
  } else if (move.term != Move::none) {
    for_packs<Packs>([&](int k) { t[k] = tile.load(x + first, k); });
  }
  if (move.term == Move::row_by_row) {
    for_packs<Packs>([&, y = move.y[row] + first](int k) { t[k] = t[k] * tile.load(y, k) + zero; });
  } else if (move.term == Move::row_by_column) {
    for_packs<Packs>([&, y = splat(*move.y[row])](int k) { t[k] = t[k] * y + zero; });
  }
  return t;
}

/// The columns of `tile`, from number `first` on, of so many `rows` of `out`, which lie `stride`
/// apart.
template <Real T, int Packs>
[[gnu::noinline]] void run_moves(std::span<const BoundMove<T>> moves, const Tile<T, Packs> tile,
                                 Index first, Index rows, T* out, Index stride) {
  // A product is added to this, so that the compiler cannot fuse it with the sum that follows.
  static const volatile T unknown_zero = -T{0};
  const Pack<T> zero = splat<T>(unknown_zero);
  for (Index row = 0; row < rows; ++row) {
    std::array<Pack<T>, Packs> v{};
    for (const BoundMove<T>& move : moves) {
      const std::array<Pack<T>, Packs> t = term_of(move, tile, row, first, zero);
      if (move.action == Move::start) {
        v = t;
      } else if (move.action == Move::add) {
        for_packs<Packs>([&](int k) { v[k] += t[k]; });
      } else if (move.action == Move::multiply) {
        for_packs<Packs>([&](int k) { v[k] *= t[k]; });
      } else if (move.action == Move::affine) {
        for_packs<Packs>([&](int k) { v[k] = multiply_add(move.a, v[k], splat(move.b)); });
      } else if (move.action == Move::at_least) {
        for_packs<Packs>([&](int k) { v[k] = v[k] < move.a ? splat(move.a) : v[k]; });
      } else if (move.action == Move::gated) {
        for_packs<Packs>([&](int k) { v[k] *= t[k] > move.a ? splat<T>(1) : splat(move.b); });
      } else {
        const bool is_reversed = move.action == Move::subtract_from;
        for_packs<Packs>([&](int k) { v[k] = is_reversed ? t[k] - v[k] : v[k] - t[k]; });
      }
    }
    for_packs<Packs>([&](int k) { tile.store(out + row * stride + first, k, v[k]); });
  }
}

template <Real T>
void compute(Is<"formula">, const Call<T>& call) {
  constexpr int packs = 4;
  std::array<BoundMove<T>, most_moves> bound;
  const std::span moves(bound.data(), call.record->extents.size());
  const Index width = call.width();
  bool is_flat = true;
  for (Index k = 0, next = 0; BoundMove<T> & own : moves) {
    const Move move = Move::from(call.record->extents[k++]);
    const Record& origin = move.origin != absent ? call.program[move.origin] : *call.record;
    own = {move.action, move.term, static_cast<T>(origin.a), static_cast<T>(origin.b), {}, {}};
    for (Index operand = 0; operand < move.operands(); ++operand) {
      const Rows<T>& rows = (operand == 0 ? own.x : own.y) = call.input(next++);
      is_flat = is_flat && rows.is_plain() && rows.width == width;
    }
  }
  const auto run = [&](Index from, Index columns, Index rows, Index stride) {
    for_each_tile<T, packs>(columns, [&](auto tile, Index first) {
      run_moves<T>(moves, tile, from + first, rows, call.output(), stride);
    });
  };
  if (!is_flat) {
    run(0, width, call.rows, width);
    return;
  }
  // Where no row differs from another, the block is cut into rows of whole tiles, and a rest.
  constexpr Index length = packs * lanes<T>;
  const Index count = call.rows * width;
  for (BoundMove<T>& move : moves) {
    move.x.stride = move.term != Move::none ? length : 0;
    move.y.stride = length;
  }
  run(0, length, count / length, length);
  run(count / length * length, count % length, 1, 0);
}

}  // namespace graphonet::detail
