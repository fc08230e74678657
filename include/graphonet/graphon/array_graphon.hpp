#pragma once

#include <algorithm>
#include <graphonet/core/types.hpp>
#include <span>
#include <utility>

namespace graphonet {

/// A `Graphon` whose formula takes a `double` u and an Eigen array of several v, and gives W(u, v)
/// for each. `sample` then evaluates it in vector registers:
///
///     ArrayGraphon([](double u, const auto& v) { return 0.8 * (-2 * (v - u).abs()).exp(); })
///
/// The result may be an expression of `v`, but not of an array that is local to the formula.
template <class Formula>
class ArrayGraphon {
 public:
  /// Several threads may call `formula` at once.
  explicit ArrayGraphon(Formula formula) : formula_(std::move(formula)) {}

  /// W(u, v).
  double operator()(double u, double v) const { return evaluate(u, Chunk::Constant(v))[0]; }

  /// Sets `values[j]` to W(u, `v[j]`), with the bits that a single call gives. `values` must be as
  /// long as `v`.
  void evaluate_row(double u, std::span<const double> v, double* values) const {
    std::size_t first = 0;
    for (; first + length <= v.size(); first += length) {
      Eigen::Map<Chunk>(values + first) = evaluate(u, Chunk(v.data() + first));
    }
    if (first < v.size()) {
      Chunk rest = Chunk::Constant(v.back());
      std::copy(v.begin() + first, v.end(), rest.data());
      std::copy_n(evaluate(u, rest).data(), v.size() - first, values + first);
    }
  }

 private:
  static constexpr int length = 16;
  using Chunk = Eigen::Array<double, length, 1>;

  // One copy of the code, so that a value's bits do not depend on where it was asked for.
  [[gnu::noinline]] Chunk evaluate(double u, const Chunk& v) const { return formula_(u, v); }

  Formula formula_;
};

}  // namespace graphonet
