#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/train/schedules.hpp>
#include <numbers>

namespace graphonet {

/// Grows when the graph's gradient stops being a good guide to the graphon's, in the spirit of
/// Theorem 2 of the growing-graphs paper, with the gap measured instead of bounded.
///
/// Before each epoch it takes the gradients g(n) and g(n/2) on nested graphs. Whether the error of
/// g is noise that falls as 1/√n or a bias that falls as 1/n, their difference is about as large as
/// the error of g(n). If r = ‖g(n) − g(n/2)‖/‖g(n)‖ is above `tolerance`, n is multiplied by
/// √(r/tolerance), and at most by √2, which doubles the edges: one measurement is noisy.
/// So that training ends at `limit`, n is also at least limit/√2ᵏ when k epochs are to follow.
/// Measuring costs up to one and a half steps and graphs an epoch. The source must take any size.
struct AdaptiveGrowth {
  Index start = 0;  ///< The first size; at least 1.
  Index limit = 0;  ///< The largest size; at least `start`.
  /// Positive. While r is below 1, a step along −g(n) descends in the limit too. A gradient of pure
  /// noise has r near 1, so the default lies just below.
  double tolerance = 0.9;

  /// See `Schedule`. Throws on a field out of range.
  Index operator()(const GrowthContext& context) const {
    detail::require_growth("AdaptiveGrowth", start, limit);
    detail::require(detail::is_positive(tolerance), "AdaptiveGrowth has tolerance = ", tolerance,
                    "; it must be positive");
    const auto epochs_after = static_cast<double>(context.epochs - 1 - context.epoch);
    const double to_finish = static_cast<double>(limit) * std::exp2(-epochs_after / 2);
    auto wanted = static_cast<double>(std::max(context.nodes, start));
    if (context.nodes == 1) {
      wanted = 2;  // There is no half to compare with.
    } else if (context.nodes > 0 && context.nodes < limit &&
               to_finish < std::numbers::sqrt2 * wanted) {
      const Vector<double> gradient = context.gradient({context.nodes}, 0);
      const double gap = (gradient - context.gradient({(context.nodes + 1) / 2}, 0)).norm();
      const double allowed = tolerance * gradient.norm();
      // Without any gradient the graph was too small to hold a training node.
      wanted *= std::sqrt(gap < 2 * allowed ? std::max(1.0, gap / allowed) : 2);
    }
    return detail::at_most(limit, std::max(wanted, to_finish));
  }

  /// See `Settings`.
  Settings settings() const {
    return detail::growth_settings("AdaptiveGrowth", start, limit,
                                   {{"tolerance", detail::exact_text(tolerance)}});
  }
};

}  // namespace graphonet
