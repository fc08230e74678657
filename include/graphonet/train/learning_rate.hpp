#pragma once

#include <cmath>
#include <graphonet/core/error.hpp>
#include <numbers>

namespace graphonet {

/// A learning-rate factor that falls along half a cosine, from 1 at the first epoch towards
/// `floor` after the last.
struct CosineDecay {
  double floor = 0;  ///< Not negative.

  /// floor + (1 − floor)·(1 + cos(π · epoch/epochs))/2.
  double operator()(Index epoch, Index epochs) const {
    const double angle =
        std::numbers::pi * static_cast<double>(epoch) / static_cast<double>(epochs);
    return floor + (1 - floor) * (1 + std::cos(angle)) / 2;
  }
};

/// A learning-rate factor that is multiplied by `factor` after each `every` epochs.
struct StepDecay {
  Index every = 1;      ///< At least 1.
  double factor = 0.5;  ///< Not negative.

  /// factor^⌊epoch/every⌋. Throws if `every` is below 1.
  double operator()(Index epoch, Index /*epochs*/) const {
    detail::require(every >= 1, "StepDecay has every = ", every, "; it must be at least 1");
    const Index decays = epoch / every;
    return std::pow(factor, static_cast<double>(decays));
  }
};

}  // namespace graphonet
