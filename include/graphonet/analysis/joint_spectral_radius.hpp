#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/block_search.hpp>
#include <graphonet/analysis/detail/jsr/blocks.hpp>
#include <limits>
#include <vector>

namespace graphonet {

/// When `joint_spectral_radius` stops.
struct JsrOptions {
  double tolerance = 1e-3;  ///< Once upper ≤ lower · (1 + tolerance).
  double max_seconds = 10;  ///< After this much wall time. May be infinite.
  /// After this much work, in units of about a nanosecond. Unlike `max_seconds`, it stops at the
  /// same place on every run.
  double max_work = std::numeric_limits<double>::infinity();
};

/// An interval that holds the joint spectral radius, with rounding allowed for.
struct JsrBounds {
  double lower = 0;  ///< At most ρ(`product`)^{1/length}.
  double upper = 0;  ///< At least the joint spectral radius.
  /// The numbers of the matrices, from 0, whose product from left to right gives `lower`.
  std::vector<Index> product{0};
  bool converged = false;  ///< Whether the tolerance was met before the budget ran out.
};

namespace detail::jsr {

/// value · 2^exponent, moved towards `direction` if that is not representable.
inline double rescaled(double value, int exponent, double direction) {
  const double result = std::ldexp(value, exponent);
  const double back = std::ldexp(result, -exponent);
  const bool wrong_side = direction == 0 ? back > value : back < value;
  return wrong_side ? std::nextafter(result, direction) : result;
}

inline void raise_lower(JsrBounds& bounds, const Block& block, double growth, const Word& word) {
  const double lower = rescaled(growth, block.exponent, 0);
  if (lower > bounds.lower) {
    bounds.lower = lower;
    bounds.product = word;
    for (Index& letter : bounds.product) {
      letter = block.letters[letter];
    }
  }
}

/// The bounds of the blocks of one row and column, which are exact. Those blocks are taken out.
inline JsrBounds take_scalar_blocks(std::vector<Block>& blocks) {
  const auto is_scalar = [](const Block& block) { return block.family.size() == 1; };
  JsrBounds bounds;
  for (const Block& block : blocks) {
    for (Index letter = 0; is_scalar(block) && letter < block.family.count(); ++letter) {
      raise_lower(bounds, block, block.family.matrices[letter](0, 0), {letter});
    }
  }
  bounds.upper = bounds.lower;
  std::erase_if(blocks, is_scalar);
  return bounds;
}

inline JsrBounds search(const std::vector<Square>& matrices, const JsrOptions& options) {
  const ThreadScope one_thread(1);  // Eigen's products round differently on several.
  Budget budget(options.max_seconds, options.max_work);
  std::vector<Block> blocks = split_into_blocks(matrices);
  JsrBounds bounds = take_scalar_blocks(blocks);
  const double scalar_bound = bounds.upper;
  std::vector<BlockSearch> searches;
  searches.reserve(blocks.size());
  for (const Block& block : blocks) {
    const BestProduct& best = searches.emplace_back(block.family, options.tolerance).best();
    raise_lower(bounds, block, best.growth(), best.word());
  }
  for (bool working = true; working;) {
    working = false;
    bounds.upper = scalar_bound;
    for (std::size_t k = 0; k < blocks.size(); ++k) {
      const double known = std::ldexp(bounds.lower, -blocks[k].exponent);
      if (searches[k].take_turn(known, budget)) {
        working = true;
        raise_lower(bounds, blocks[k], searches[k].best().growth(), searches[k].best().word());
      }
      bounds.upper =
          std::max(bounds.upper, rescaled(searches[k].upper(), blocks[k].exponent, infinity));
    }
  }
  bounds.converged = bounds.upper - bounds.lower <= options.tolerance * bounds.lower;
  return bounds;
}

}  // namespace detail::jsr

/// Bounds the joint spectral radius lim max ‖A_{i₁} ⋯ A_{i_k}‖^{1/k} of a finite set of real Eigen
/// matrices, on one thread. If the budget runs out first, the interval is wider than was asked but
/// still holds it. Throws if there are no matrices; if one is empty, not square, of another size
/// than the first or not finite; and unless the tolerance is positive and the budget at least 0.
template <EigenMatrix M = Matrix<double>>
JsrBounds joint_spectral_radius(const std::vector<M>& matrices, const JsrOptions& options = {}) {
  detail::require(options.tolerance > 0 && detail::is_finite(options.tolerance),
                  "the tolerance is ", options.tolerance, "; it must be positive and finite");
  detail::require(
      detail::is_non_negative(options.max_seconds) && detail::is_non_negative(options.max_work),
      "the budget is ", options.max_seconds, " seconds and ", options.max_work,
      " units of work; both must be at least 0");
  detail::require(!matrices.empty(), "the joint spectral radius needs at least one matrix");
  std::vector<detail::jsr::Square> checked;
  for (const M& matrix : matrices) {
    const std::string name = detail::text("matrix ", checked.size());
    checked.emplace_back(detail::checked_dense(matrix, name));
    detail::require_square_of(matrices.front().rows(), matrix.rows(), matrix.cols(), name);
  }
  return detail::jsr::search(checked, options);
}

}  // namespace graphonet
