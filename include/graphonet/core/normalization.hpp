#pragma once

#include <cstdint>

namespace graphonet {

/// How to make a shift operator S of an adjacency matrix A of n nodes. D holds the weighted
/// in-degrees A·1, and its inverse is 0 where a degree is.
enum class Normalization : std::uint8_t {
  none,                  ///< A
  by_size,               ///< A/n, which tends to the graphon's operator
  by_eigenvalue,         ///< A/λ_max, or A if λ_max is 0
  symmetric,             ///< D^−½ A D^−½
  random_walk,           ///< D⁻¹ A
  laplacian,             ///< D − A
  normalized_laplacian,  ///< I − D^−½ A D^−½
};

}  // namespace graphonet
