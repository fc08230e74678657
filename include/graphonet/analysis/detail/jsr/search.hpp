#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/block_search.hpp>
#include <graphonet/analysis/detail/jsr/blocks.hpp>
#include <graphonet/analysis/joint_spectral_radius.hpp>
#include <vector>

namespace graphonet::detail::jsr {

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

template <class>
JsrBounds search(const std::vector<Square>& matrices, const JsrOptions& options) {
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

}  // namespace graphonet::detail::jsr
