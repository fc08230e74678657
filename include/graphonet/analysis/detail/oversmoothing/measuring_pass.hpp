#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/oversmoothing/blocks.hpp>
#include <graphonet/analysis/detail/oversmoothing/meter.hpp>
#include <graphonet/analysis/oversmoothing/report.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/nn/workspace.hpp>
#include <utility>

namespace graphonet::detail {

/// One forward pass that measures each value of the path as it appears, and holds none.
template <Real T>
class MeasuringPass {
 public:
  /// Smoothness is measured along `edges`. All arguments are borrowed.
  MeasuringPass(const Model<T>& model, const Blocks<T>& blocks, const Graph<T>& edges,
                const OversmoothingOptions& options, OversmoothingReport& report)
      : workspace_(model), blocks_(blocks), options_(options), report_(report), meter_(edges) {}

  /// Fills the report's `layers`, `overflow_layer`, `epsilon`, `start` and decades. Returns how
  /// many bytes a pass would need that held every value.
  Index run(const Vector<T>& parameters, const Batch<T>& batch);

 private:
  Executor<T>& executor() { return runner_of(workspace_).executor; }

  void watch(Index value);
  Cause take_kernel_apart(Index value, const KernelOperation<T>& kernel);
  Spread charge(Cause cause, Index value);
  void add_layer(Index value, const Spread& spread);
  void note_least_weight(const Step<T>& step);

  Workspace<T> workspace_;
  const Blocks<T>& blocks_;
  const OversmoothingOptions& options_;
  OversmoothingReport& report_;
  SmoothnessMeter<T> meter_;
  BoundGraph<T> loops_;
  Index place_ = 0;
  Index bytes_ = 0;
  DecadesLost lost_;  ///< In the block under way.
  double mu_ = 0;     ///< The last that was not 0.
  /// What has made μ 0, and in which block, if it still is.
  std::optional<std::pair<Cause, Index>> erased_by_;
};

inline double& share_of(DecadesLost& decades, Cause cause) {
  switch (cause) {
    case Cause::graph:
      return decades.graph;
    case Cause::activation:
      return decades.activation;
    case Cause::norm:
      return decades.norm;
    case Cause::skip:
      return decades.skip;
    default:
      return decades.weights;
  }
}

template <Real T>
Index MeasuringPass<T>::run(const Vector<T>& parameters, const Batch<T>& batch) {
  loops_.bind(with_loops(from_edges<T>(batch.graph.size(), std::vector<Edge>())));
  executor().watch([this](Index value) { watch(value); });
  workspace_.bind_batch(batch);
  workspace_.predict(parameters, batch.input);
  if (erased_by_ && report_.layers.back().mu == 0 &&
      erased_by_->second < std::ssize(report_.decades_by_layer)) {
    share_of(report_.decades_by_layer[erased_by_->second], erased_by_->first) =
        std::numeric_limits<double>::infinity();
  }
  for (DecadesLost& layer : report_.decades_by_layer) {
    for (const Cause cause :
         {Cause::weights, Cause::graph, Cause::activation, Cause::norm, Cause::skip}) {
      share_of(report_.decades, cause) += share_of(layer, cause);
    }
  }
  return bytes_;
}

template <Real T>
void MeasuringPass<T>::watch(Index value) {
  if (report_.layers.empty()) {
    const Spread spread = charge(Cause::none, 0);
    require(is_finite(spread.norm), "the norm of the input is too large to hold");
    add_layer(0, spread);
  }
  const Step<T> step = executor().step(value);
  bytes_ += step.own().signal.stored() * Index{sizeof(T)};
  if (report_.overflow_layer || place_ == blocks_.ends().back()) {
    executor().run(value);
    return;
  }
  const PathStep& next = blocks_.path()[place_ + 1];
  const auto* const kernel = step.node().template as<KernelOperation<T>>();
  const Cause cause = value == next.value && next.is_hop && kernel != nullptr
                          ? take_kernel_apart(value, *kernel)
                          : next.cause;
  executor().run(value);
  note_least_weight(step);
  if (value != next.value) {
    return;
  }
  const Spread spread = charge(cause, value);
  if (!is_finite(spread.norm)) {
    report_.overflow_layer = std::ssize(report_.layers);
  } else if (++place_ == blocks_.ends()[report_.layers.size()]) {
    add_layer(value, spread);
    report_.decades_by_layer.push_back(std::exchange(lost_, {}));
  }
}

// On loops alone, a kernel shows what its weights do. With its own input in place of its second, it
// shows what weights and graph do without the skip. Returns the cause of the rest.
template <Real T>
Cause MeasuringPass<T>::take_kernel_apart(Index value, const KernelOperation<T>& kernel) {
  const Step<T> step = executor().step(value);
  if (kernel.info.elementwise) {  // It may overwrite its input.
    return Cause::graph;
  }
  Signal<T>& second = executor().state(step.node().inputs[kernel.first_parameter - 1].value).signal;
  const Signal<T> true_second = second;
  const bool skips = second.data != step.signal(0).data && second.pattern == nullptr;
  if (skips) {
    second.data = step.input(0).data();
  }
  if (!kernel.info.parameters.empty()) {
    BoundGraph<T>& graph = step.pass().topology.exchange_whole(loops_);
    executor().run(value);
    step.pass().topology.exchange_whole(graph);
    const auto erased_before = erased_by_;
    if (charge(Cause::weights, value).mu == 0) {  // A layer that removes loops sees nothing here.
      erased_by_ = erased_before;
    }
  }
  if (skips) {
    executor().run(value);
    charge(Cause::graph, value);
    second = true_second;
  }
  return skips ? Cause::skip : Cause::graph;
}

// A μ of 0 is passed over, since a skip connection or the graph may bring differences back.
template <Real T>
Spread MeasuringPass<T>::charge(Cause cause, Index value) {
  const Spread spread = spread_of(executor().state(value).signal);
  if (!is_finite(spread.norm)) {
    return spread;
  }
  if (spread.mu > 0) {
    report_.start = mu_ > 0 ? report_.start : spread.mu;
    share_of(lost_, cause) += mu_ > 0 ? std::log10(mu_) - std::log10(spread.mu) : 0;
    mu_ = spread.mu;
    erased_by_.reset();
  } else if (mu_ > 0 && !erased_by_) {
    erased_by_.emplace(cause, std::ssize(report_.decades_by_layer));
  }
  return spread;
}

template <Real T>
void MeasuringPass<T>::add_layer(Index value, const Spread& spread) {
  Signal<T> x = executor().state(value).signal;
  Matrix<T> dense;
  if (x.pattern != nullptr && x.rows * x.cols <= options_.max_held_bytes / Index{sizeof(T)}) {
    dense.resize(x.rows, x.cols);
    densify(*x.pattern, x.data, view(dense));
    x = {dense.data(), x.rows, x.cols};
  } else if (x.pattern != nullptr) {
    report_.cut_short.emplace_back(
        "The sparse input has only its norm and mu: dense, it would exceed max_held_bytes.");
  }
  report_.layers.push_back(
      meter_.measure(x, spread, std::min(x.rows, x.cols) <= options_.max_rank_width));
}

template <Real T>
void MeasuringPass<T>::note_least_weight(const Step<T>& step) {
  const auto note = [&](const T* weights, Index count) {
    if (count > 0 && all_finite(weights, count)) {
      const double least = ConstView<T>(weights, count, 1).minCoeff();
      report_.epsilon = std::min(report_.epsilon.value_or(1), least);
    }
  };
  const Node<T>& node = step.node();
  const auto* const kernel = node.template as<KernelOperation<T>>();
  const Convention convention = node.traits.graph.value_or(Convention{});
  if (node.traits.is_attention &&
      step.pass().program.domains[node.domain].kind == DomainKind::edges) {
    note(step.output().data(), step.output().size());
  } else if (kernel != nullptr && kernel->info.attention_heads > 0 && node.traits.one_hop) {
    const View<T> weights = attention_weights(step, kernel->info.attention_heads);
    for (Index head = 0; head < weights.rows(); ++head) {
      note(weights.row(head).data(), step.graph().edges().entries());
    }
  } else if (convention.normalization == Normalization::random_walk) {
    note(step.graph().edges().weights.data(), step.graph().edges().entries());
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::MeasuringPass)
