#pragma once

#include <cstdint>
#include <graphonet/train/schedules.hpp>
#include <vector>

namespace graphonet::detail {

/// Squared lengths, as shares of that of one batch's gradient. They are estimates, and may be
/// negative. The scales come from the same few draws, so where a gradient is mostly noise its gap
/// is overstated, by at most a factor of two.
struct GradientTest {
  double signal = 0;  ///< Of the mean gradient, which is what all batches agree on.
  double gap = 0;     ///< Of the mean difference between the two fidelities.
};

/// Compares the gradients at `size` with those of the same draws at `finer`, which may be the same.
///
/// For independent draws, the product of two is the square of their mean, whatever their noise.
/// Each parameter is measured by its own scale, as Adam moves it. A mean over many neighbours is
/// small, so the gradient of its weights is too, and in the plain norm their gap would hide behind
/// the others.
template <class = void>
GradientTest test_gradient(const GrowthContext& context, BatchSize size, BatchSize finer) {
  constexpr std::uint64_t draws = 4;
  struct Sums {
    double sum = 0;
    double squares = 0;

    void add(double value) {
      sum += value;
      squares += value * value;
    }
    double products() const { return sum * sum - squares; }
  };
  std::vector<Sums> gradients(context.parameter_count);
  std::vector<Sums> gaps(context.parameter_count);
  double total = 0;
  for (std::uint64_t draw = 0; draw < draws; ++draw) {
    const Vector<double> own = context.gradient(size, draw);
    const Vector<double> better = finer != size ? context.gradient(finer, draw) : own;
    for (Index k = 0; k < context.parameter_count; ++k) {
      gradients[k].add(better[k]);
      gaps[k].add(better[k] - own[k]);
      total += better[k] * better[k];
    }
  }
  if (!is_positive(total)) {  // The batches were too small to hold a label.
    return {};
  }
  const double least_scale = total / static_cast<double>(100 * context.parameter_count);
  GradientTest test;
  double unit = 0;
  for (Index k = 0; k < context.parameter_count; ++k) {
    const double scale = gradients[k].squares + least_scale;
    test.signal += gradients[k].products() / scale;
    test.gap += gaps[k].products() / scale;
    unit += (draws - 1) * gradients[k].squares / scale;
  }
  return {test.signal / unit, test.gap / unit};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::test_gradient)
