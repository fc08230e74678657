#pragma once

#include <algorithm>
#include <graphonet/program/detail/operation.hpp>
#include <string_view>

// The notation of the rules. Each function appends an operation. A rule that appends two in one
// expression leaves their order to the compiler, which can change nothing but rounding.
namespace graphonet::detail {

/// The operation called `name`, on `a`, `b` and perhaps `c`.
[[gnu::cold, gnu::noinline]] inline Term apply(std::string_view name, Term a, Term b, Term c = {}) {
  return (*a.emit)(name, {a, b, c});
}

/// Entry by entry. The narrower side has a column for each head of the other.
[[gnu::cold, gnu::noinline]] inline Term join(std::string_view name, Term a, Term b) {
  return (*a.emit)(name, {a, b},
                   {.heads = a.width() == b.width() ? 1 : std::min(a.width(), b.width())});
}
inline Term operator+(Term a, Term b) { return join("add", a, b); }
inline Term operator-(Term a, Term b) { return join("subtract", a, b); }
inline Term operator*(Term a, Term b) { return join("multiply", a, b); }
inline Term operator/(Term a, Term b) { return join("divide", a, b); }
inline Term operator*(double factor, Term x) { return x.then("affine", factor); }
inline Term operator+(Term x, double offset) { return x.then("affine", 1, offset); }
inline Term operator-(double offset, Term x) { return x.then("affine", -1, offset); }
inline Term operator-(Term x) { return -1 * x; }

/// `number` everywhere.
[[gnu::cold, gnu::noinline]] inline Term filled(Emitter& emit, Index domain, Index width,
                                                double number) {
  return emit("fill", {}, {.a = number, .domain = domain, .width = width});
}
/// g where y > `floor`, and elsewhere `slope`·g.
[[gnu::cold, gnu::noinline]] inline Term gate(Term g, Term y, double floor, double slope = 0) {
  return (*g.emit)("gate", {g, y}, {.a = floor, .b = slope});
}
/// aᵀ·b within each head of each row.
[[gnu::cold, gnu::noinline]] inline Term dot(Term a, Term b, Index heads = 1) {
  return (*a.emit)("dot", {a, b}, {.heads = heads});
}
/// X·W, or X·Wᵀ.
[[gnu::cold, gnu::noinline]] inline Term product(Term x, Term w, bool transposed) {
  return (*x.emit)("linear", {x, w}, {.transposed = transposed});
}
/// The operation called `name`, along the map of that number.
[[gnu::cold, gnu::noinline]] inline Term along(std::string_view name, Term x, Index map) {
  return (*x.emit)(name, {x}, {.map = map});
}
/// `count` columns from number `first` on.
[[gnu::cold, gnu::noinline]] inline Term columns(Term x, Index first, Index count) {
  return count == x.width() ? x : (*x.emit)("slice", {x}, {.first = first, .count = count});
}

/// The gradient of an `operand` that stood for several columns or for all rows, given that of each
/// copy.
[[gnu::cold, gnu::noinline]] inline Term summed_to(Term operand, Term g) {
  Emitter& emit = *g.emit;
  if (operand.is_row() && !g.is_row()) {
    g = apply("outer", filled(emit, g.domain(), 1, 1), g);
  }
  if (operand.width() < g.width()) {
    const Index row = emit.program.domain(fixed_rows(1));
    g = dot(g, filled(emit, row, g.width(), 1), operand.width());
  }
  return g;
}

/// The same given a ∘ b, which is not formed if one product gives the sum.
[[gnu::cold, gnu::noinline]] inline Term summed_to(Term operand, Term a, Term b) {
  if (operand.width() < a.width() && a.width() == b.width()) {
    return summed_to(operand, dot(a, b, operand.width()));
  }
  if (operand.is_row() && a.domain() == b.domain() && std::min(a.width(), b.width()) == 1) {
    return summed_to(operand, a.width() == 1 ? apply("outer", a, b) : apply("outer", b, a));
  }
  return summed_to(operand, a * b);
}

/// The derivative of what is constant, but for jumps.
inline Term no_derivative(const Site& /*site*/) { return {}; }
/// The derivative of what hands its first input on.
inline Term unchanged(const Site& s) { return s.k == 0 ? s.g : Term{}; }
/// The definition of the same.
inline Term first_input(const Site& s) { return s.x(); }

}  // namespace graphonet::detail
