#pragma once

#include <algorithm>
#include <graphonet/graphon/refine.hpp>
#include <graphonet/graphon/signal.hpp>
#include <graphonet/nn/objective.hpp>
#include <vector>

// The graphon neural network Φ(X; H, W): the same model and parameters, on a graphon's quadrature.
// A signal may name its jumps with `breaks()` and `constant_between_breaks()`, as a graphon does.
namespace graphonet {
namespace detail {

template <GraphonSignal X>
bool is_step_signal(const X& signal) {
  return std::same_as<X, InducedSignal> || is_constant_between_breaks(signal);
}

template <Real T>
void require_limit(const Model<T>& model) {
  require(model.output_domain() == Domain::nodes(), "the model's output lies on the ",
          model.output_domain().text(), ", but a graphon's signals lie on its nodes");
}

/// A graphon signal gives its values for as many signals as it likes.
template <Real T>
ConstView<T> output_on(Workspace<T>& workspace, const Vector<T>& parameters,
                       const std::type_identity_t<AnyShift<T>>& graph, const Matrix<T>& x) {
  workspace.bind(graph, signals_that_fit(x.cols(), workspace.model()));
  return workspace.predict(parameters, x);
}

/// The output at `latents`, a share of them at a time, since probes cost memory as other nodes do.
template <Real T, GraphonSignal X>
Matrix<T> probe_output(Workspace<T>& workspace, const Vector<T>& parameters, const Kernel& kernel,
                       const QuadratureRule& rule, const X& input, const Vector<double>& latents) {
  const Index share = std::clamp<Index>(rule.size(), 128, 1024);
  Matrix<T> output;
  for (Index first = 0; first == 0 || first < latents.size(); first += share) {
    const Index count = std::min(share, latents.size() - first);
    const auto graphon = Quadrature<T>(kernel, rule, latents.segment(first, count));
    const ConstView<T> all =
        output_on(workspace, parameters, graphon, sample_signal<T>(input, graphon.latents()));
    output.conservativeResize(latents.size(), all.cols());
    output.middleRows(first, count) = all.bottomRows(count);
  }
  return output;
}

}  // namespace detail

/// What to train on to train on the graphon itself: X and Y at the nodes of `graphon`, whose
/// weights make the loss ∫ ℓ(Φ(u), Y(u)) du. They also weigh every mean over neighbours or
/// nodes. Throws what `sample_signal` does.
template <Real T, GraphonSignal X, GraphonSignal Y>
Batch<T> graphon_batch(const Quadrature<T>& graphon, const X& input, const Y& target) {
  return {.graph = graphon,
          .input = sample_signal<T>(input, graphon.latents()),
          .target = sample_signal<T>(target, graphon.latents()),
          .weights = graphon.weights().template cast<T>()};
}

/// Φ(X; H, W) at each position of `latents`: one row for each. It is exact if W and X are step
/// functions. Throws what `refine`, `sample_signal` and `predict` do, and on a layer that has no
/// limit.
template <Real T, Graphon W, GraphonSignal X>
Refined<Matrix<T>> graphon_output(const Model<T>& model, const Vector<T>& parameters, const W& w,
                                  const X& input, const Vector<double>& latents,
                                  const RefinementOptions& options = {}) {
  detail::require_latents(latents);
  detail::require_limit(model);
  const detail::Kernel kernel = detail::kernel_of(w);
  const std::vector<double> breaks = detail::joined_breaks(kernel.breaks, detail::breaks_of(input));
  const bool is_exact = kernel.is_step && detail::is_step_signal(input);
  Workspace<T> workspace(model);
  return detail::refine_rule(breaks, is_exact, options, [&](const detail::QuadratureRule& rule) {
    if (!is_exact) {
      return detail::probe_output(workspace, parameters, kernel, rule, input, latents);
    }
    const ConstView<T> steps = detail::output_on(workspace, parameters, Quadrature<T>(kernel, rule),
                                                 sample_signal<T>(input, rule.latents()));
    Matrix<T> output(latents.size(), steps.cols());
    for (Index i = 0; i < latents.size(); ++i) {
      output.row(i) = steps.row(detail::interval_of(breaks, latents[i]));
    }
    return output;
  });
}

/// The gradient by the parameters of ∫ ℓ(Φ(u), Y(u)) du, with dropout off. It is exact if W, X and
/// Y are step functions. Throws what `refine`, `sample_signal` and `loss_gradient` do, and on a
/// layer that has no limit.
template <Real T, Graphon W, GraphonSignal X, GraphonSignal Y, Loss<T> L>
Refined<Vector<T>> graphon_gradient(const Model<T>& model, const Vector<T>& parameters, const W& w,
                                    const X& input, const Y& target, const L& loss,
                                    const RefinementOptions& options = {}) {
  detail::require_limit(model);
  const detail::Kernel kernel = detail::kernel_of(w);
  const std::vector<double> breaks = detail::joined_breaks(
      kernel.breaks, detail::joined_breaks(detail::breaks_of(input), detail::breaks_of(target)));
  const bool is_exact =
      kernel.is_step && detail::is_step_signal(input) && detail::is_step_signal(target);
  Workspace<T> workspace(model);
  return detail::refine_rule(breaks, is_exact, options, [&](const detail::QuadratureRule& rule) {
    const Batch<T> batch = graphon_batch(Quadrature<T>(kernel, rule), input, target);
    Vector<T> gradient;
    loss_gradient(workspace, parameters, batch, loss, gradient);
    return gradient;
  });
}

}  // namespace graphonet
