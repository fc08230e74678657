#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/objective.hpp>
#include <limits>
#include <string>

namespace graphonet {

/// How `check_gradients` runs.
struct GradientCheckOptions {
  double step = 1e-6;    ///< The half width of each difference.
  bool training = true;  ///< Leave dropout on, with the same draws in every pass.
  Key key{};             ///< What dropout draws from.
};

/// What `check_gradients` found.
struct GradientCheck {
  /// The largest gap between a derivative and its finite difference, over the largest of either.
  /// A right backward pass gives about 1e-9, unless a kink lies within a step.
  double error = 0;
  std::string worst{};  ///< Where that gap is: a parameter's name, or "input".
};

namespace detail {

inline GradientCheck compare_gradients(const Model<double>& model, Vector<double> parameters,
                                       Batch<double> batch, const AnyLoss<double>& loss,
                                       const GradientCheckOptions& options) {
  require(is_positive(options.step), "the step of a gradient check is ", options.step,
          "; it must be positive");
  const bool checks_input = !batch.input.is_sparse();
  const ForwardOptions forward{
      .training = options.training, .key = options.key, .input_gradient = checks_input};
  Workspace<double> workspace(model);
  Vector<double> gradient;
  loss.sums(workspace, parameters, batch, &gradient, forward);
  const Matrix<double> input_gradient =
      checks_input ? Matrix<double>(workspace.input_gradient()) : Matrix<double>();

  GradientCheck result;
  double largest = std::numeric_limits<double>::min();
  const auto compare = [&](double& variable, double derivative, const std::string& name,
                           const auto& changed) {
    const auto loss_at = [&](double value) {
      variable = value;
      changed();
      return loss.sums(workspace, parameters, batch, nullptr, forward).loss;
    };
    const double middle = variable;
    const double above = loss_at(middle + options.step);
    const double difference = (above - loss_at(middle - options.step)) / (2 * options.step);
    variable = middle;
    const double gap = std::abs(difference - derivative);
    if (is_nan(gap) || gap > result.error) {
      result = {is_nan(gap) ? std::numeric_limits<double>::infinity() : gap, name};
    }
    largest =
        is_finite(gap) ? std::max({largest, std::abs(difference), std::abs(derivative)}) : largest;
  };
  for (const ParameterSlot& slot : model.parameter_slots()) {
    for (Index i = slot.offset; i < slot.offset + slot.rows * slot.cols; ++i) {
      compare(parameters[i], gradient[i], slot.name, [] {});
    }
  }
  Matrix<double> x = checks_input ? batch.input.to_dense() : Matrix<double>();
  for (Index i = 0; i < x.size(); ++i) {
    compare(x.data()[i], input_gradient.data()[i], "input", [&] { batch.input = x; });
  }
  result.error /= largest;
  return result;
}

}  // namespace detail

/// Compares the backward passes of `model` and `loss` with central differences, for every parameter
/// and every entry of a dense input. Each costs two passes, so keep the problem small.
template <Loss<double> L>
GradientCheck check_gradients(const Model<double>& model, const Vector<double>& parameters,
                              const Batch<double>& batch, const L& loss,
                              const GradientCheckOptions& options = {}) {
  return detail::compare_gradients(model, parameters, batch, detail::AnyLoss<double>(loss),
                                   options);
}

}  // namespace graphonet
