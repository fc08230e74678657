#pragma once

#include <algorithm>
#include <graphonet/core/types.hpp>
#include <span>
#include <utility>

namespace graphonet {

/// A `Graphon` whose formula works on arrays of `T`. `array_graphon` makes one.
template <Real T, class Formula>
class ArrayGraphon {
 public:
  /// Several threads may call `formula` at once.
  explicit ArrayGraphon(Formula formula) : formula_(std::move(formula)) {}

  /// W(u, v).
  double operator()(double u, double v) const {
    double value = 0;
    evaluate_row(u, {&v, 1}, &value);
    return value;
  }

  /// Sets `values[j]` to W(u, `v[j]`), with the bits that a single call gives. `values` must be as
  /// long as `v`.
  void evaluate_row(double u, std::span<const double> v, double* values) const {
    Chunk chunk;
    const auto through = [&](std::size_t first, std::size_t count) {
      std::copy_n(v.data() + first, count, chunk.data());
      evaluate(static_cast<T>(u), chunk);
      std::copy_n(chunk.data(), count, values + first);
    };
    std::size_t first = 0;
    for (; first + length <= v.size(); first += length) {
      through(first, length);
    }
    if (first < v.size()) {
      chunk.setConstant(static_cast<T>(v.back()));
      through(first, v.size() - first);
    }
  }

 private:
  static constexpr int length = 128 / sizeof(T);
  using Chunk = Eigen::Array<T, length, 1>;

  // One copy of the code, so that a value's bits do not depend on where it was asked for.
  [[gnu::noinline, gnu::flatten]] void evaluate(T u, Chunk& v) const {
    v = Chunk(formula_(u, std::as_const(v)));
  }

  Formula formula_;
};

/// The graphon of a formula that takes u and an Eigen array of several v, all of type `T`, and
/// gives W(u, v) for each. `sample` then evaluates it in vector registers:
///
///     array_graphon([](float u, const auto& v) { return 0.8F * (-2 * (v - u).abs()).exp(); })
///
/// `float` is the faster, and its seven digits are enough for a chance. The result may be an
/// expression of `v`, but not of an array that is local to the formula.
template <Real T = float, class Formula>
ArrayGraphon<T, Formula> array_graphon(Formula formula) {
  return ArrayGraphon<T, Formula>(std::move(formula));
}

}  // namespace graphonet
