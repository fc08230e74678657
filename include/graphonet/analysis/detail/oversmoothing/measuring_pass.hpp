#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/oversmoothing/blocks.hpp>
#include <graphonet/analysis/detail/oversmoothing/meter.hpp>
#include <graphonet/analysis/detail/oversmoothing/watch.hpp>
#include <graphonet/analysis/oversmoothing/report.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/nn/workspace.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// One forward pass that measures each value of the path as it appears, and holds none.
template <Real T>
class MeasuringPass {
 public:
  /// Smoothness is measured along `edges`. All arguments are borrowed.
  MeasuringPass(const Model<T>& model, const Blocks& blocks, const Graph<T>& edges,
                const OversmoothingOptions& options, OversmoothingReport& report)
      : workspace_(model), blocks_(blocks), options_(options), report_(report), meter_(edges) {}

  /// Fills the report's `layers`, `overflow_layer`, `epsilon`, `start` and decades. Returns how
  /// many bytes a pass would need that held every value.
  Index run(const Vector<T>& parameters, const Batch<T>& batch);

 private:
  std::vector<Index> values_to_watch();
  void watch(Index value, const Signal<T>& x);
  Spread charge(Cause cause, const Signal<T>& x);
  void add_layer(Signal<T> x, const Spread& spread);
  void note_least_weight(const T* weights, Index count);
  Index note_graphs();

  Workspace<T> workspace_;
  const Blocks& blocks_;
  const OversmoothingOptions& options_;
  OversmoothingReport& report_;
  SmoothnessMeter<T> meter_;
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
  const Signal<T> input = signal_of(batch.input);
  const Spread spread = charge(Cause::none, input);
  require(is_finite(spread.norm), "the norm of the input is too large to hold");
  add_layer(input, spread);
  watch_values<T>(workspace_, values_to_watch(),
                  [this](Index value, View<T> x) { watch(value, {x.data(), x.rows(), x.cols()}); });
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
  return note_graphs();
}

// Steps of one cause are charged together, and what lies between them can then be rewritten as in
// any other pass. One without a cause changes nothing, and may be sparse.
template <Real T>
std::vector<Index> MeasuringPass<T>::values_to_watch() {
  const Network& program = data_of(workspace_.model()).program;
  const std::vector<PathStep>& path = blocks_.path();
  std::vector<Index> is_watched(program.size());
  for (Index place = 1; place <= blocks_.ends().back(); ++place) {
    const bool ends = std::ranges::binary_search(blocks_.ends(), place);
    const Cause cause = path[place].cause;
    is_watched[path[place].value] =
        ends || (cause != Cause::none && cause != path[place + 1].cause);
  }
  for (Index value = 0; value < program.size(); ++value) {
    is_watched[value] |= is_attention(program, value) && blocks_.place_of(value) != absent;
  }
  return is_watched;
}

template <Real T>
void MeasuringPass<T>::watch(Index value, const Signal<T>& x) {
  if (report_.overflow_layer) {
    return;
  }
  if (is_attention(data_of(workspace_.model()).program, value)) {
    note_least_weight(x.data, x.stored());
  }
  const Index place = blocks_.place_of(value);
  if (blocks_.path()[place].value != value) {
    return;
  }
  const Spread spread = charge(blocks_.path()[place].cause, x);
  if (!is_finite(spread.norm)) {
    report_.overflow_layer = std::ssize(report_.layers);
  } else if (place == blocks_.ends()[report_.layers.size()]) {
    add_layer(x, spread);
    report_.decades_by_layer.push_back(std::exchange(lost_, {}));
  }
}

// A μ of 0 is passed over, since a skip connection or the graph may bring differences back.
template <Real T>
Spread MeasuringPass<T>::charge(Cause cause, const Signal<T>& x) {
  const Spread spread = spread_of(x);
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
void MeasuringPass<T>::add_layer(Signal<T> x, const Spread& spread) {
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
void MeasuringPass<T>::note_least_weight(const T* weights, Index count) {
  if (count > 0 && all_finite(weights, count)) {
    const double least = *std::min_element(weights, weights + count);
    report_.epsilon = std::min(report_.epsilon.value_or(1), least);
  }
}

// Notes the least weight of each random walk, and returns the bytes that `run` does.
template <Real T>
Index MeasuringPass<T>::note_graphs() {
  const Network& program = data_of(workspace_.model()).program;
  Topology<T>& topology = runner_of(workspace_).executor.pass.topology;
  Index numbers = 0;
  for (Index value = 0; value < program.size(); ++value) {
    const Record& record = program[value];
    if (record.convention && record.convention->normalization == Normalization::random_walk &&
        blocks_.place_of(value) != absent) {
      const Csr<T>& walk = topology.graph_of(record).derived(*record.convention).edges();
      note_least_weight(walk.weights.data(), walk.entries());
    }
    const bool is_output = value > 0 && program.layers[record.layer].output == value;
    if (is_output || record.kind == "linear" || is_attention(program, value)) {
      numbers += topology.rows(record.domain) * record.width;
    }
  }
  return numbers * Index{sizeof(T)};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::MeasuringPass)
