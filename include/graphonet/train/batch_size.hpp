#pragma once

#include <cstdint>
#include <graphonet/core/types.hpp>
#include <limits>

namespace graphonet {

/// How much of a graph a step sees.
struct BatchSize {
  /// The fanout that keeps every neighbour.
  static constexpr Index all = std::numeric_limits<std::int32_t>::max();

  Index nodes = 0;  ///< Or whatever else the source counts, such as seeds or links.
  /// How many of its neighbours a node keeps, if the source lets a schedule say. With 0 the source
  /// decides.
  Index fanout = 0;

  /// Equal sizes give equal batches under one key.
  friend bool operator==(BatchSize, BatchSize) = default;
};

}  // namespace graphonet
