#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/oversmoothing/recorded_pass.hpp>
#include <graphonet/analysis/mixing.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/attention.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// What is known of one assumption.
struct OversmoothingFinding {
  std::optional<bool> holds{};  ///< Empty if that cannot be told.
  std::string reason{};         ///< Why, in words.
};

namespace detail {

/// A1, and the walk's mixing if it has one.
template <Real T>
OversmoothingFinding check_graph(const Graph<T>& graph, std::optional<WalkMixing>& walk,
                                 const IterationOptions& options) {
  if (!graph.is_symmetric()) {
    return {false, "the graph is directed"};
  }
  if (std::ranges::any_of(rows(graph).weights, [](T weight) { return weight <= 0; })) {
    return {{}, "the graph has weights that are not positive"};
  }
  walk = walk_mixing(graph, options);
  if (!walk->connected) {
    return {false,
            text("the graph is disconnected: its ", walk->components, " components never mix")};
  }
  if (walk->bipartite) {
    return {false, "the graph is bipartite and has no loops, so averages oscillate"};
  }
  return {true, "the graph is connected and not bipartite"};
}

/// A2, for the layers before `end`.
template <Real T>
OversmoothingFinding check_scores(const RecordedPass<T>& pass, Index end) {
  bool attends = false;
  for (Index layer = 0; layer < end; ++layer) {
    attends = attends || pass.info(layer).attention_heads > 0 || pass.contains(layer, is_attention);
    if (pass.info(layer).type == "Attention" && !pass.template is<Attention<>>(layer)) {
      return {{}, pass.name(layer) + " has a score of the user's own"};
    }
  }
  return {true, attends ? "the attention scores are continuous" : "no layer has attention scores"};
}

/// A3. No finite product is unbounded, so this asks whether the sum of the entries of |W_0|⋯|W_t|
/// reaches new heights in the second half of the layers.
template <Real T>
OversmoothingFinding check_weights(const RecordedPass<T>& pass, Index end) {
  Vector<double> sums = Vector<double>::Ones(pass.model().input_width());
  std::vector<double> logs;
  for (Index layer = 0; layer < end; ++layer) {
    if (const auto w = pass.weight(layer)) {
      sums = (w->cwiseAbs().transpose() * sums).eval();
      const double total = sums.sum();
      logs.push_back((logs.empty() ? 0 : logs.back()) + std::log10(total));
      sums /= total > 0 ? total : 1;
    } else if (!pass.info(layer).lipschitz && !pass.is_idle(layer)) {
      return {{}, pass.name(layer) + " is not a product with one matrix W"};
    }
  }
  constexpr double rounding = 1e-5;
  const auto middle = logs.begin() + (std::ssize(logs) + 1) / 2;
  const double early = *std::max_element(logs.begin(), middle);
  const double peak = *std::max_element(logs.begin(), logs.end());
  const bool grows = peak > early + rounding;
  return {!grows, text("the products of |W| ", grows ? "keep growing, to 10^" : "stay within 10^",
                       std::ceil(10 * peak) / 10)};
}

/// Whether 0 ≤ σ(x)/x ≤ 1, for the library's own activations.
template <Real T>
std::optional<bool> shrinks_entries(const RecordedPass<T>& pass, Index layer) {
  if (const auto* leaky = pass.model().template layer_as<LeakyRelu>(layer)) {
    return leaky->negative_slope >= 0 && leaky->negative_slope <= 1;
  }
  if (const auto* elu = pass.model().template layer_as<Elu>(layer)) {
    return elu->alpha <= 1;
  }
  if (pass.template is<Sigmoid>(layer)) {
    return false;
  }
  if (pass.template is<Relu>(layer) || pass.template is<Tanh>(layer) ||
      pass.template is<Gelu>(layer)) {
    return true;
  }
  return {};
}

/// A4.
template <Real T>
OversmoothingFinding check_shrinking(const RecordedPass<T>& pass, Index end) {
  OversmoothingFinding finding{true, "every activation has 0 <= f(x)/x <= 1"};
  for (Index layer = 0; layer < end; ++layer) {
    const std::optional<bool> holds =
        pass.info(layer).lipschitz ? shrinks_entries(pass, layer) : true;
    const auto activates = [](const Program& program, Index value) {
      const Record& record = program[value];
      const bool on_rows = record.domain == 0 || program.domain_of(value).has_ends();
      return record.kind == "function" || (operation_of(record).cause == Cause::activation &&
                                           record.reach == Reach::entry && on_rows);
    };
    if (!pass.info(layer).lipschitz && !pass.attends(layer) && pass.contains(layer, activates)) {
      finding = {{}, pass.name(layer) + " has activations within it"};
    } else if (!holds) {
      finding = {{}, pass.name(layer) + " is an activation of the user's own"};
    } else if (!*holds) {
      return {false, pass.name(layer) + " has f(x)/x outside [0, 1]"};
    }
  }
  return finding;
}

}  // namespace detail
}  // namespace graphonet
