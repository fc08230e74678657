#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/core/settings.hpp>
#include <graphonet/core/threads.hpp>
#include <graphonet/core/types.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet {

/// What an optimiser remembers between steps. It starts empty.
template <Real T = float>
struct OptimizerState {
  Index steps = 0;      ///< How many it has taken.
  Matrix<T> moments{};  ///< A row for each running average, laid out as the parameters are.
};

/// An update rule, with a field `learning_rate` and
///
///     void step(Vector<T>& parameters, const Vector<T>& gradient, OptimizerState<T>& state) const;
template <class O, class T>
concept Optimizer = requires(O rule, Vector<T>& parameters, OptimizerState<T>& state) {
  rule.learning_rate *= 1.0;
  std::as_const(rule).step(parameters, std::as_const(parameters), state);
};

namespace detail {

inline void require_within(std::string_view type, std::string_view field, double value,
                           double above) {
  require(is_non_negative(value) && value < above, type, " has ", field, " = ", value,
          "; it must be at least 0 and below ", above);
}

/// Checks what all rules share, makes room for `moments` rows, and counts the step.
template <Real T, class Rule>
void begin_step(std::string_view type, const Rule& rule, const Vector<T>& parameters,
                const Vector<T>& gradient, OptimizerState<T>& state, Index moments) {
  const Index count = parameters.size();
  require_within(type, "learning_rate", rule.learning_rate, unbounded);
  require_within(type, "weight_decay", rule.weight_decay, unbounded);
  require(gradient.size() == count, "there are ", count, " parameters, but the gradient has ",
          gradient.size(), " entries");
  require(rule.decay_factors.empty() || std::ssize(rule.decay_factors) == count, "there are ",
          count, " parameters, but ", rule.decay_factors.size(), " decay factors");
  if (state.steps == 0) {
    state.moments.setZero(moments, count);
  }
  require(state.moments.rows() == moments && state.moments.cols() == count, type, " needs ",
          moments, " x ", count, " moments, but its state holds ", state.moments.rows(), " x ",
          state.moments.cols());
  ++state.steps;
}

/// The weight decay of parameter `i`.
template <Real T, class Rule>
T decay_of(const Rule& rule, Index i) {
  return static_cast<T>(rule.weight_decay *
                        (rule.decay_factors.empty() ? 1 : rule.decay_factors[i]));
}

template <class Rule>
Settings shared_settings(const std::string& type, const Rule& rule) {
  return {{"type", type},
          {"learning_rate", exact_text(rule.learning_rate)},
          {"weight_decay", exact_text(rule.weight_decay)},
          {"decay_factors", digest(rule.decay_factors)}};
}

template <Real T, class Rule>
void adam_step(std::string_view type, const Rule& rule, bool decoupled, Vector<T>& parameters,
               const Vector<T>& gradient, OptimizerState<T>& state) {
  require_within(type, "beta1", rule.beta1, 1);
  require_within(type, "beta2", rule.beta2, 1);
  require(is_positive(rule.epsilon), type, " has epsilon = ", rule.epsilon,
          "; it must be positive");
  begin_step(type, rule, parameters, gradient, state, 2);
  T* const p = parameters.data();
  T* const mean = state.moments.data();
  T* const square = mean + parameters.size();
  const auto mean_share = static_cast<T>(1 - rule.beta1);
  const auto square_share = static_cast<T>(1 - rule.beta2);
  const auto shrink = static_cast<T>(decoupled ? rule.learning_rate : 0);
  const auto pull = static_cast<T>(decoupled ? 0 : 1);
  const auto epsilon = static_cast<T>(rule.epsilon);
  const auto steps = static_cast<double>(state.steps);
  const auto rate = static_cast<T>(rule.learning_rate / (1 - std::pow(rule.beta1, steps)));
  const auto unbias = static_cast<T>(1 / std::sqrt(1 - std::pow(rule.beta2, steps)));
  const auto update = [&](Index first, Index count) {
    const Tail<T> some(count);
    Pack<T> decay = static_cast<T>(rule.weight_decay) - Pack<T>{};
    for (Index lane = 0; !rule.decay_factors.empty() && lane < count; ++lane) {
      decay[lane] = decay_of<T>(rule, first + lane);
    }
    const Pack<T> old = some.load(p + first);
    decay *= old;
    const Pack<T> g = multiply_add(pull, decay, some.load(gradient.data() + first));
    Pack<T> m = some.load(mean + first);
    Pack<T> v = some.load(square + first);
    m += mean_share * (g - m);
    v += square_share * (g * g - v);
    some.store(mean + first, m);
    some.store(square + first, v);
    some.store(p + first,
               old - (shrink * decay + rate * m / (square_root<T>(v) * unbias + epsilon)));
  };
  parallel_ranges(parameters.size(), 2, [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += lanes<T>) {
      update(first, std::min(lanes<T>, end - first));
    }
  });
}

template <class Rule>
Settings adam_settings(const std::string& type, const Rule& rule) {
  Settings settings = shared_settings(type, rule);
  settings.insert({{"beta1", exact_text(rule.beta1)},
                   {"beta2", exact_text(rule.beta2)},
                   {"epsilon", exact_text(rule.epsilon)}});
  return settings;
}

}  // namespace detail

/// v ← momentum · v + g + weight_decay · θ, then θ ← θ − learning_rate · v.
struct Sgd {
  double learning_rate = 1e-2;  ///< Not negative.
  double momentum = 0;          ///< At least 0 and below 1.
  double weight_decay = 0;      ///< Not negative.
  /// Empty, or for each parameter a number to multiply `weight_decay` by.
  std::vector<double> decay_factors{};

  /// See `Optimizer`. Throws on a field out of range, or lengths that differ.
  template <Real T>
  void step(Vector<T>& parameters, const Vector<T>& gradient, OptimizerState<T>& state) const {
    detail::require_within("Sgd", "momentum", momentum, 1);
    detail::begin_step("Sgd", *this, parameters, gradient, state, 1);
    T* const velocity = state.moments.data();
    for (Index i = 0; i < parameters.size(); ++i) {
      velocity[i] = static_cast<T>(momentum) * velocity[i] + gradient[i] +
                    detail::decay_of<T>(*this, i) * parameters[i];
      parameters[i] -= static_cast<T>(learning_rate) * velocity[i];
    }
  }

  /// See `Settings`.
  Settings settings() const {
    Settings all = detail::shared_settings("Sgd", *this);
    all["momentum"] = detail::exact_text(momentum);
    return all;
  }
};

/// θ ← θ − learning_rate · m/(√v + epsilon), where m and v are the running means, corrected for
/// their start at 0, of g + weight_decay · θ and of its square (Kingma and Ba, 2015).
struct Adam {
  double learning_rate = 1e-3;          ///< Not negative.
  double beta1 = 0.9;                   ///< How much of m stays at each step; below 1.
  double beta2 = 0.999;                 ///< How much of v stays; below 1.
  double epsilon = 1e-8;                ///< Positive.
  double weight_decay = 0;              ///< Not negative.
  std::vector<double> decay_factors{};  ///< As in `Sgd`.

  /// See `Optimizer`. Throws on a field out of range, or lengths that differ.
  template <Real T>
  void step(Vector<T>& parameters, const Vector<T>& gradient, OptimizerState<T>& state) const {
    detail::adam_step("Adam", *this, false, parameters, gradient, state);
  }

  /// See `Settings`.
  Settings settings() const { return detail::adam_settings("Adam", *this); }
};

/// `Adam` whose decay bypasses the means: θ first shrinks by learning_rate · weight_decay · θ
/// (Loshchilov and Hutter, 2019).
struct AdamW {
  double learning_rate = 1e-3;          ///< As in `Adam`.
  double beta1 = 0.9;                   ///< As in `Adam`.
  double beta2 = 0.999;                 ///< As in `Adam`.
  double epsilon = 1e-8;                ///< As in `Adam`.
  double weight_decay = 1e-2;           ///< Not negative.
  std::vector<double> decay_factors{};  ///< As in `Sgd`.

  /// See `Optimizer`. Throws on a field out of range, or lengths that differ.
  template <Real T>
  void step(Vector<T>& parameters, const Vector<T>& gradient, OptimizerState<T>& state) const {
    detail::adam_step("AdamW", *this, true, parameters, gradient, state);
  }

  /// See `Settings`.
  Settings settings() const { return detail::adam_settings("AdamW", *this); }
};

}  // namespace graphonet

GRAPHONET_COMPILE(detail::adam_step, Adam)
GRAPHONET_COMPILE(detail::adam_step, AdamW)
GRAPHONET_COMPILE_ONCE(detail::adam_settings, Adam)
GRAPHONET_COMPILE_ONCE(detail::adam_settings, AdamW)
