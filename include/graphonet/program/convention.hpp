#pragma once

#include <cstdint>
#include <graphonet/core/normalization.hpp>

namespace graphonet {

/// Which loops a layer sees.
enum class SelfLoops : std::uint8_t {
  as_given,  ///< Those of the graph.
  removed,   ///< None.
  added,     ///< One at each node. An existing loop keeps its weight.
  appended,  ///< One more at each node, after any that it has.
};

/// How a layer reads the graph that it is run on. The fields apply in order; by default S is used
/// as given. A workspace derives each convention once for each graph.
struct Convention {
  bool unweighted = false;                ///< Give every entry the weight 1.
  SelfLoops loops = SelfLoops::as_given;  ///< See `SelfLoops`.
  double loop_weight = 1;                 ///< The weight of an added loop.
  /// Any but `by_size` and `by_eigenvalue`, which belong to the graph: use `normalize` for those.
  Normalization normalization = Normalization::none;
  /// D holds the out-degrees Sᵀ·1 instead of the in-degrees, and `random_walk` is A·D⁻¹.
  bool out_degree = false;

  /// Equal conventions give equal operators.
  friend bool operator==(const Convention&, const Convention&) = default;
};

}  // namespace graphonet
