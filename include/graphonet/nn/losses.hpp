#pragma once

#include <cmath>
#include <concepts>
#include <graphonet/core/error.hpp>
#include <graphonet/core/settings.hpp>
#include <graphonet/core/types.hpp>

namespace graphonet {

template <Real T>
struct Batch;

/// The loss at one node of one signal. Its arguments are single rows; it returns the loss and
/// writes its derivative by the output:
///
///     T operator()(ConstView<T> output, ConstView<T> target, View<T> gradient) const;
///
/// A target is as wide as the output, unless the loss has a constant `target_width`. A loss that
/// compares rows, as `TargetSoftmax` does, has this in its place. It returns the sum of its terms
/// and their number, and writes the derivative of that sum:
///
///     std::pair<double, double> on_batch(ConstView<T> output, const Batch<T>& batch, View<T>
///     gradient) const;
template <class L, class T>
concept Loss = requires(const L& loss, ConstView<T> row, View<T> gradient) {
  { loss(row, row, gradient) } -> std::convertible_to<T>;
} || requires(const L& loss, ConstView<T> output, const Batch<T>& batch, View<T> gradient) {
  loss.on_batch(output, batch, gradient);
};

/// The mean over features of (y − t)².
struct MeanSquaredError {
  /// See `Loss`.
  template <Real T>
  T operator()(ConstView<T> output, ConstView<T> target, View<T> gradient) const {
    const T share = T{1} / static_cast<T>(output.size());
    gradient = 2 * share * (output - target);
    return share * (output - target).squaredNorm();
  }

  /// See `Settings`.
  static Settings settings() { return {{"type", "MeanSquaredError"}}; }
};

/// The mean over features of d²/(2·beta) where d = |y − t| is below beta, else d − beta/2.
struct SmoothL1 {
  double beta = 1;  ///< Not negative; 0 gives the mean absolute error.

  /// See `Loss`. Throws if `beta` is negative.
  template <Real T>
  T operator()(ConstView<T> output, ConstView<T> target, View<T> gradient) const {
    detail::require(detail::is_non_negative(beta), "SmoothL1 has beta = ", beta,
                    "; it must not be negative");
    const T share = T{1} / static_cast<T>(output.size());
    const auto knee = static_cast<T>(beta);
    T sum = 0;
    for (Index j = 0; j < output.size(); ++j) {
      const T error = output(j) - target(j);
      const bool is_near = std::abs(error) < knee;
      sum += is_near ? error * error / (2 * knee) : std::abs(error) - knee / 2;
      gradient(j) = share * (is_near ? error / knee : static_cast<T>((error > 0) - (error < 0)));
    }
    return share * sum;
  }

  /// See `Settings`.
  Settings settings() const { return {{"type", "SmoothL1"}, {"beta", detail::exact_text(beta)}}; }
};

/// −ln softmax(y)_t, where the outputs y are logits and the target t is a class, from 0.
struct CrossEntropy {
  static constexpr Index target_width = 1;  ///< One class for each node.

  /// See `Loss`. Throws if the target is not one of the classes.
  template <Real T>
  T operator()(ConstView<T> output, ConstView<T> target, View<T> gradient) const {
    const T label = target(0);
    detail::require(detail::is_non_negative(label) && label < static_cast<T>(output.size()) &&
                        label == std::floor(label),
                    "the target ", label, " is not a class from 0 to ", output.size() - 1);
    const T largest = output.maxCoeff();
    T sum = 0;
    for (Index j = 0; j < output.size(); ++j) {
      gradient(j) = std::exp(output(j) - largest);
      sum += gradient(j);
    }
    gradient /= sum;
    gradient(static_cast<Index>(label)) -= 1;
    return std::log(sum) + (largest - output(static_cast<Index>(label)));
  }

  /// See `Settings`.
  static Settings settings() { return {{"type", "CrossEntropy"}}; }
};

/// The mean over features of −t·ln p − (1 − t)·ln(1 − p), where p is the sigmoid of the logit y.
struct BinaryCrossEntropy {
  /// See `Loss`. Throws if a target lies outside 0 to 1.
  template <Real T>
  T operator()(ConstView<T> output, ConstView<T> target, View<T> gradient) const {
    const T share = T{1} / static_cast<T>(output.size());
    T sum = 0;
    for (Index j = 0; j < output.size(); ++j) {
      const T y = output(j);
      const T t = target(j);
      detail::require(detail::is_within(t, 0, 1), "the target ", t, " is not a probability");
      const T odds = std::exp(-std::abs(y));
      sum += (y > 0 ? y : 0) - t * y + std::log1p(odds);
      gradient(j) = share * ((y > 0 ? 1 : odds) / (1 + odds) - t);
    }
    return share * sum;
  }

  /// See `Settings`.
  static Settings settings() { return {{"type", "BinaryCrossEntropy"}}; }
};

/// A loss that is a mean over features, for targets of which some are missing, as in
/// `SkipMissing<BinaryCrossEntropy>{}`. A target that is NaN adds 0 to that mean.
template <class L>
  requires(!requires { L::target_width; })
struct SkipMissing {
  L loss{};  ///< It is given one feature at a time.

  /// See `Loss`.
  template <Real T>
  T operator()(ConstView<T> output, ConstView<T> target, View<T> gradient) const {
    const T share = T{1} / static_cast<T>(output.size());
    T sum = 0;
    gradient.setZero();
    for (Index j = 0; j < output.size(); ++j) {
      if (!detail::is_nan(target(j))) {
        sum += loss(ConstView<T>(output.data() + j, 1, 1), ConstView<T>(target.data() + j, 1, 1),
                    View<T>(gradient.data() + j, 1, 1));
      }
    }
    gradient *= share;
    return share * sum;
  }

  /// See `Settings`.
  Settings settings() const { return detail::settings_of(loss); }
};

}  // namespace graphonet
