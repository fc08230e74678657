#pragma once

#include <graphonet/nn/features.hpp>
#include <graphonet/ops/domain.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <map>
#include <string>
#include <tuple>
#include <utility>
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
};

/// Lets `auto [graph, input, target, weights] = batch` name the first four fields alone.
template <std::size_t Field, class B>
  requires std::same_as<std::remove_cvref_t<B>, Batch<float>> ||
           std::same_as<std::remove_cvref_t<B>, Batch<double>>
auto&& get(B&& batch) {
  // NOLINTBEGIN(bugprone-use-after-move): each field is forwarded once.
  return std::get<Field>(
      std::forward_as_tuple(std::forward<B>(batch).graph, std::forward<B>(batch).input,
                            std::forward<B>(batch).target, std::forward<B>(batch).weights));
  // NOLINTEND(bugprone-use-after-move)
}

}  // namespace graphonet

/// \cond
template <graphonet::Real T>
struct std::tuple_size<graphonet::Batch<T>> : std::integral_constant<std::size_t, 4> {};

template <std::size_t Field, graphonet::Real T>
struct std::tuple_element<Field, graphonet::Batch<T>>
    : std::tuple_element<Field, std::tuple<graphonet::AnyShift<T>, graphonet::Features<T>,
                                           graphonet::Matrix<T>, graphonet::Matrix<T>>> {};
/// \endcond
