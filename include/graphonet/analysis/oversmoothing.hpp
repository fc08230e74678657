#pragma once

#include <functional>
#include <graphonet/analysis/detail/oversmoothing/reporter.hpp>
#include <graphonet/analysis/oversmoothing/report.hpp>
#include <graphonet/train/state.hpp>
#include <type_traits>
#include <utility>

namespace graphonet {

/// Runs `model` on the graph and the inputs of `batch` with dropout off, and reports how and why
/// the nodes' features come to agree. The target is not read. The measures and `decades` cost a few
/// forward passes and hold a few layers at once; the rest keeps to the budgets in `options`. What
/// an entry does not cover, the entry says. Throws if no layer uses the graph, on a negative
/// option, unless the input is one signal on at least one node, and as `Workspace::predict` does.
template <Real T>
OversmoothingReport report_oversmoothing(const Model<T>& model, const Vector<T>& parameters,
                                         const std::type_identity_t<Batch<T>>& batch,
                                         const OversmoothingOptions& options = {}) {
  return detail::Reporter<T>(model, parameters, batch, options).run(nullptr);
}

/// The same with `gradient_norms`, of `loss` on the batch's target. Throws as `loss_gradient` does
/// too.
template <Real T, Loss<T> L>
OversmoothingReport report_oversmoothing(const Model<T>& model, const Vector<T>& parameters,
                                         const std::type_identity_t<Batch<T>>& batch, const L& loss,
                                         const OversmoothingOptions& options = {}) {
  const detail::AnyLoss<T> any(loss);
  return detail::Reporter<T>(model, parameters, batch, options).run(&any);
}

/// The same for `x`, any Eigen matrix of nodes × input width, which is copied as a dense one.
template <Real T, EigenMatrix M>
OversmoothingReport report_oversmoothing(const Model<T>& model, const Vector<T>& parameters,
                                         const Graph<T>& graph, const M& x,
                                         const OversmoothingOptions& options = {}) {
  const Batch<T> batch{
      .graph = graph, .input = Matrix<T>(detail::checked_dense(x, "the input").template cast<T>())};
  return report_oversmoothing(model, parameters, batch, options);
}

/// A function for `TrainOptions::on_epoch`. After every `every` epochs it calls
/// `on_report(epochs so far, report)`, with a report on the parameters of that moment that has
/// `gradient_norms` and, by default, no eigenvalues. It keeps copies of its arguments, and leaves
/// the training as it would have been. Throws unless `every` is positive and `on_report` is set.
template <Real T, Loss<T> L>
std::function<void(const TrainState<T>&)> follow_oversmoothing(
    const Model<T>& model, const std::type_identity_t<Batch<T>>& batch, const L& loss, Index every,
    std::function<void(Index, const OversmoothingReport&)> on_report,
    const OversmoothingOptions& options = {.eigenvalue_budget = 0}) {
  detail::require_positive("follow_oversmoothing", "every", every);
  detail::require(on_report != nullptr, "follow_oversmoothing needs a function to call");
  return [=, on_report = std::move(on_report)](const TrainState<T>& state) {
    if (const Index epochs = std::ssize(state.history); epochs % every == 0) {
      on_report(epochs, report_oversmoothing(model, state.parameters, batch, loss, options));
    }
  };
}

}  // namespace graphonet
