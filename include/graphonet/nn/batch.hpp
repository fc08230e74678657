#pragma once

#include <graphonet/graph/relation.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/program/domain.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// What one step of training sees: a graph, and any number of signals on it side by side. For
/// several graphs, join them with `batch_graphs` and stack their rows. The target and the weights
/// have a row for each row of the model's output, which is for each node unless it lies on edges,
/// graphs or pairs. Inputs that the model does not take are ignored.
template <Real T = float>
struct Batch {
  AnyShift<T> graph{};  ///< S, normalised as the model expects.
  Features<T> input{};  ///< nodes × (batch · input width).
  Matrix<T> target{};   ///< nodes × (batch · target width).
  /// What each node counts for in the loss Σ w·ℓ / Σ w: nodes × 1, nodes × batch, or empty for all
  /// alike. None may be negative. A weight of 0 masks the node, whose target is then never read.
  Matrix<T> weights{};
  /// edges × (batch · edge width), in the order in which the graph's edges were listed.
  Features<T> edge_features{};
  std::map<std::string, Features<T>> inputs{};       ///< Those that `Builder::input` names.
  std::map<std::string, std::vector<Pair>> pairs{};  ///< Those that `Domain::pairs` names.
  /// How many signals lie side by side. If empty there is one, unless the target has columns for
  /// each of several.
  std::optional<Index> signals{};
  std::map<std::string, Relation<T>> relations{};  ///< Those that `Domain::relation` names.
  /// If set, an output on the nodes has rows for only so many of the first, as the target then
  /// must. See `Workspace::set_seeds`.
  std::optional<Index> seeds{};
};

namespace detail {

/// `owner` is the word for what `index` counts.
template <Real T>
void require_loss_weight(T weight, const char* owner, Index index) {
  require(is_finite(weight) && weight >= 0, owner, " ", index, " has the weight ", weight,
          "; it must be finite and not negative");
}

}  // namespace detail
}  // namespace graphonet
