#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/objective.hpp>
#include <limits>
#include <string>
#include <vector>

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
  std::string worst{};  ///< Where that gap is: a parameter's name, or an input's, such as "input".
};

namespace detail {

/// Whether an embedding reads the input `value`, which then has no neighbourhood to differ over.
inline bool holds_categories(const Program& program, Index value) {
  std::vector<bool> is_read(program.size());
  for (Index k = program.size() - 1; k > value; --k) {
    const Record& record = program[k];
    if (record.kind == "embed") {
      is_read[record.inputs[0]] = true;
    }
    for (const Index input : record.inputs) {
      is_read[input] = is_read[input] || is_read[k];
    }
  }
  return is_read[value];
}

/// An input that is checked, and its gradient.
struct CheckedInput {
  std::string name;
  Features<double>* features;
  Matrix<double> gradient{};
};

template <class = void>
std::vector<CheckedInput> checked_inputs(const Model<double>& model, Batch<double>& batch) {
  const Network& program = data_of(model).program;
  std::vector<CheckedInput> checked;
  for (const auto& [name, value, layer, role] : program.inputs) {
    Features<double>* const features = value == 0                    ? &batch.input
                                       : batch.inputs.contains(name) ? &batch.inputs.at(name)
                                                                     : &batch.edge_features;
    if (!features->is_sparse() && !holds_categories(program, value)) {
      checked.push_back({name, features});
    }
  }
  return checked;
}

template <class = void>
GradientCheck compare_gradients(const Model<double>& model, Vector<double> parameters,
                                Batch<double> batch, const AnyLoss<double>& loss,
                                const GradientCheckOptions& options) {
  require(is_positive(options.step), "the step of a gradient check is ", options.step,
          "; it must be positive");
  std::vector<CheckedInput> inputs = checked_inputs(model, batch);
  const ForwardOptions forward{
      .training = options.training, .key = options.key, .input_gradient = !inputs.empty()};
  Workspace<double> workspace(model);
  Vector<double> gradient;
  loss.sums(workspace, parameters, batch, &gradient, forward);
  for (CheckedInput& input : inputs) {
    input.gradient = workspace.input_gradient(input.name);
  }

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
  for (Index number = 0; const ParameterSlot& slot : model.parameter_slots()) {
    const bool trained = data_of(model).is_trained(number++);
    for (Index i = slot.offset; trained && i < slot.offset + slot.rows * slot.cols; ++i) {
      compare(parameters[i], gradient[i], slot.name, [] {});
    }
  }
  for (const CheckedInput& input : inputs) {
    const Features<double> given = *input.features;
    Matrix<double> x = given.to_dense();
    for (Index i = 0; i < x.size(); ++i) {
      compare(x.data()[i], input.gradient.data()[i], input.name, [&] { *input.features = x; });
    }
    *input.features = given;
  }
  result.error /= largest;
  return result;
}

}  // namespace detail

/// Compares the backward passes of `model` and `loss` with central differences, for every trained
/// parameter and every entry of the dense inputs that hold no categories. Each costs two passes, so
/// keep the problem small.
template <Loss<double> L>
GradientCheck check_gradients(const Model<double>& model, const Vector<double>& parameters,
                              const Batch<double>& batch, const L& loss,
                              const GradientCheckOptions& options = {}) {
  return detail::compare_gradients(model, parameters, batch, detail::AnyLoss<double>(loss),
                                   options);
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::compare_gradients)
