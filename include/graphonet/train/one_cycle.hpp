#pragma once

#include <algorithm>
#include <graphonet/train/learning_rate.hpp>
#include <graphonet/train/optimizers.hpp>

namespace graphonet {

/// Another `Optimizer`, whose learning rate changes with every step of a run of known length. It
/// rises from 1/25 of its peak over the first tenth, and then falls to 0, each along half a cosine
/// (Smith and Topin, "Super-Convergence", 2019).
template <class Rule>
struct OneCycle {
  Rule rule{};                                ///< What takes the steps.
  Index steps = 1;                            ///< How many the run has.
  double learning_rate = rule.learning_rate;  ///< The peak.

  /// See `Optimizer`. Throws as `rule` does.
  template <Real T>
  void step(Vector<T>& parameters, const Vector<T>& gradient, OptimizerState<T>& state) const {
    const Index rising = steps / 10;
    const Index falling = std::max<Index>(steps - rising, 1);
    Rule now = rule;
    now.learning_rate =
        learning_rate * (state.steps < rising
                             ? CosineDecay{0.04}(rising - state.steps, rising)
                             : CosineDecay{}(std::min(state.steps - rising, falling), falling));
    now.step(parameters, gradient, state);
  }

  /// See `Settings`.
  Settings settings() const {
    Settings all = detail::settings_of(rule);
    all["learning_rate"] = detail::exact_text(learning_rate);
    all["cycle"] = std::to_string(steps);
    return all;
  }
};

}  // namespace graphonet
