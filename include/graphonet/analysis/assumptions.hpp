#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/transfer_bounds.hpp>
#include <graphonet/graphon/detail/quadrature_rule.hpp>
#include <graphonet/graphon/signal.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/losses.hpp>
#include <limits>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// One number that an assumption of the growing-graphs paper limits.
struct TransferCheck {
  int assumption = 0;      ///< 1 to 5, for AS1 to AS5.
  std::string quantity{};  ///< What was measured, in words.
  double value = 0;        ///< NaN if it is not known.
  double limit = 0;        ///< The most that the assumption allows.
  bool holds = false;      ///< Whether the value is within the limit, to rounding.
};

/// What `check_transfer_assumptions` found.
struct TransferReport {
  std::vector<TransferCheck> checks{};  ///< In order of assumption.

  /// Whether all the checks of AS`assumption` are met. Throws unless that is 1 to 5.
  bool meets(int assumption) const {
    detail::require(assumption >= 1 && assumption <= 5, "there is no assumption ", assumption);
    return std::all_of(checks.begin(), checks.end(), [&](const TransferCheck& check) {
      return check.assumption != assumption || check.holds;
    });
  }
};

/// Where `check_transfer_assumptions` looks.
struct TransferCheckOptions {
  double failure = 0.05;    ///< ξ in AS5, in (0, 1).
  double output_range = 1;  ///< The loss is tried on outputs from minus this to this; positive.
};

namespace detail {

/// Slopes are measured between neighbours of an even grid with this many steps.
inline constexpr Index slope_steps = 256;

inline Vector<double> slope_grid(double low, double high) {
  return Vector<double>::LinSpaced(slope_steps + 1, low, high);
}

/// The steepest slope down the rows of `values`, which span `length`.
inline double steepest_slope(const Matrix<double>& values, double length = 1) {
  const Index steps = values.rows() - 1;
  return (values.bottomRows(steps) - values.topRows(steps)).cwiseAbs().maxCoeff() *
         static_cast<double>(steps) / length;
}

inline void add_check(TransferReport& report, int assumption, std::string quantity, double value,
                      double limit) {
  report.checks.push_back({assumption, std::move(quantity), value, limit, value <= limit + 1e-9});
}

template <class = void>
double graphon_slope(const Kernel& kernel) {
  const Vector<double> grid = slope_grid(0, 1);
  return steepest_slope(Matrix<double>::NullaryExpr(
      grid.size(), grid.size(), [&](Index i, Index j) { return kernel.value(grid[i], grid[j]); }));
}

template <Real T>
void check_filters(TransferReport& report, const Model<T>& model, const Vector<T>& parameters) {
  double gain = 0;
  double slope = 0;
  double bias = 0;
  double foreign = 0;
  for (Index layer = 0; layer < model.depth(); ++layer) {
    const LayerInfo& info = model.layers()[layer];
    if (taps_of(model, layer) == 0 || info.graph.value_or(Convention{}) != Convention{}) {
      foreign += info.lipschitz || info.type == "Dropout" ? 0 : 1;
      continue;
    }
    Matrix<double> before = frequency_response(model, parameters, layer, -1);
    for (const double lambda : slope_grid(-1, 1)) {
      Matrix<double> response = frequency_response(model, parameters, layer, lambda);
      gain = std::max(gain, response.cwiseAbs().maxCoeff());
      slope = std::max(slope, (response - before).cwiseAbs().maxCoeff() * slope_steps / 2);
      before = std::move(response);
    }
    if (info.parameters.size() > 1) {
      const ConstView<T> b = model.parameter(parameters, std::to_string(layer) + ".bias");
      bias = std::max<double>(bias, b.cwiseAbs().maxCoeff());
    }
  }
  add_check(report, 2, "largest frequency response", gain, 1);
  add_check(report, 2, "slope of the frequency responses", slope, 1);
  add_check(report, 2, "largest bias", bias, 0);
  add_check(report, 2, "layers that are not filters of S or activations", foreign, 0);
}

/// |σ(0)| and the Lipschitz constant of σ′, for the library's own activations.
template <Real T>
std::pair<double, double> offset_and_curvature(const Model<T>& model, Index layer) {
  constexpr double kink = std::numeric_limits<double>::infinity();
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  if (const auto* leaky = model.template layer_as<LeakyRelu>(layer)) {
    return {0, leaky->negative_slope == 1 ? 0 : kink};
  }
  if (const auto* elu = model.template layer_as<Elu>(layer)) {
    return {0, elu->alpha == 1 ? 1 : kink};
  }
  if (model.template layer_as<Relu>(layer) != nullptr) {
    return {0, kink};
  }
  if (model.template layer_as<Tanh>(layer) != nullptr) {
    return {0, 4 / (3 * std::numbers::sqrt3)};
  }
  if (model.template layer_as<Sigmoid>(layer) != nullptr) {
    return {0.5, 1 / (6 * std::numbers::sqrt3)};
  }
  if (model.template layer_as<Gelu>(layer) != nullptr) {
    return {0, std::numbers::sqrt2 * std::numbers::inv_sqrtpi};
  }
  return {unknown, unknown};
}

template <Real T>
void check_activations(TransferReport& report, const Model<T>& model) {
  for (Index layer = 0; layer < model.depth(); ++layer) {
    if (const LayerInfo& info = model.layers()[layer]; info.lipschitz) {
      const std::string name = text(info.type, " (layer ", layer, ")");
      const auto [offset, curvature] = offset_and_curvature(model, layer);
      add_check(report, 3, "slope of " + name, *info.lipschitz, 1);
      add_check(report, 3, "slope of the derivative of " + name, curvature, 1);
      add_check(report, 3, "value at 0 of " + name, offset, 0);
    }
  }
}

/// Moves each output in turn through its range, against each row of `targets`.
template <Real T, Loss<T> L>
void check_loss(TransferReport& report, const L& loss, const Matrix<T>& targets, Index width,
                double range) {
  // Differences of a gradient in `float` are off by about this much.
  const double noise = slope_steps * std::numeric_limits<T>::epsilon() * (1 + 1 / range);
  const Vector<double> grid = slope_grid(-range, range);
  double slope = 0;
  double curvature = 0;
  double at_target = targets.cols() == width ? 0 : std::numeric_limits<double>::quiet_NaN();
  Matrix<T> gradients(grid.size(), width);
  for (Index row = 0; row < targets.rows(); row += 8) {
    const ConstView<T> target(&targets(row, 0), 1, targets.cols());
    for (Index feature = 0; feature < width; ++feature) {
      Matrix<T> output = Matrix<T>::Zero(1, width);
      for (Index i = 0; i < grid.size(); ++i) {
        output(feature) = static_cast<T>(grid[i]);
        loss(const_view(output), target, View<T>(&gradients(i, 0), 1, width));
      }
      slope = std::max<double>(slope, gradients.cwiseAbs().maxCoeff());
      curvature = std::max(curvature, steepest_slope(gradients.template cast<double>(), 2 * range));
    }
    if (targets.cols() == width) {
      at_target =
          std::max<double>(at_target, loss(target, target, View<T>(gradients.data(), 1, width)));
    }
  }
  add_check(report, 4, "slope of the loss", slope, 1);
  add_check(report, 4, "slope of the loss's gradient", curvature, 1);
  report.checks.back().holds = curvature <= 1 + noise;
  add_check(report, 4, "loss of a right answer", at_target, 0);
}

}  // namespace detail

/// Which of the paper's assumptions hold for a model, a task and graphs of `nodes` nodes:
///
/// 1. W, X and Y have slopes of at most 1.
/// 2. Each h(λ) and its slope stay within ±1 for |λ| ≤ 1, and the model has only unbiased filters
///    of S and activations.
/// 3. Each activation and its derivative have slopes of at most 1, and σ(0) = 0.
/// 4. The loss and its gradient have slopes of at most 1, and ℓ(y, y) = 0.
/// 5. n·d > 2 + ln(2n/ξ), where d is the graphon's largest degree.
///
/// Slopes are measured on 256 even steps: a jump shows as a steep slope, and anything narrower than
/// a step can be missed. Throws on an option out of range, on a target of the wrong width, and what
/// evaluating the graphon, the signals or the loss throws.
template <Real T, Graphon W, GraphonSignal X, GraphonSignal Y, Loss<T> L>
TransferReport check_transfer_assumptions(const Model<T>& model, const Vector<T>& parameters,
                                          const W& w, const X& input, const Y& target,
                                          const L& loss, Index nodes,
                                          const TransferCheckOptions& options = {}) {
  detail::require_failure_chance(options.failure);
  detail::require(nodes >= 1 && options.output_range > 0 && detail::is_finite(options.output_range),
                  "the assumptions need a positive number of nodes and output range, not ", nodes,
                  " and ", options.output_range);
  const Vector<double> grid = detail::slope_grid(0, 1);
  const Matrix<double> targets = sample_signal<double>(target, grid);
  Index target_width = model.output_width();
  if constexpr (requires { L::target_width; }) {
    target_width = L::target_width;
  }
  detail::require(targets.cols() == target_width, "the target has ", targets.cols(),
                  " features, but the loss needs ", target_width);
  const detail::Kernel kernel = detail::kernel_of(w);
  TransferReport report;
  detail::add_check(report, 1, "slope of the graphon", detail::graphon_slope(kernel), 1);
  detail::add_check(report, 1, "slope of the input",
                    detail::steepest_slope(sample_signal<double>(input, grid)), 1);
  detail::add_check(report, 1, "slope of the target", detail::steepest_slope(targets), 1);
  detail::check_filters(report, model, parameters);
  detail::check_activations(report, model);
  detail::check_loss<T>(report, loss, targets.cast<T>(), model.output_width(),
                        options.output_range);
  const auto n = static_cast<double>(nodes);
  const detail::QuadratureRule rule(kernel.breaks, detail::slope_steps);
  const double degree = rule.row_integrals(kernel, grid).maxCoeff();
  detail::add_check(report, 5, "nodes needed", (2 + std::log(2 * n / options.failure)) / degree, n);
  return report;
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::graphon_slope)
GRAPHONET_COMPILE(detail::check_filters)
GRAPHONET_COMPILE(detail::check_activations)
