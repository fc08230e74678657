#pragma once

#include <graphonet/nn/features.hpp>
#include <graphonet/shift/any_shift.hpp>

namespace graphonet {

/// What one step of training sees: a graph, and any number of signals on it side by side. For
/// several graphs, join them with `block_diagonal` and stack their rows.
template <Real T = float>
struct Batch {
  AnyShift<T> graph{};  ///< S, normalised as the model expects.
  Features<T> input{};  ///< nodes × (batch · input width).
  Matrix<T> target{};   ///< nodes × (batch · target width).
  /// What each node counts for in the loss Σ w·ℓ / Σ w: nodes × 1, nodes × batch, or empty for all
  /// alike. None may be negative. A weight of 0 masks the node, whose target is then never read.
  Matrix<T> weights{};
};

}  // namespace graphonet
