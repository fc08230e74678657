#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/oversmoothing/measuring_pass.hpp>
#include <graphonet/analysis/detail/oversmoothing/verdict.hpp>
#include <graphonet/nn/objective.hpp>
#include <limits>
#include <string>
#include <vector>

namespace graphonet::detail {

template <Real T>
void require_one_signal(const Model<T>& model, const Batch<T>& batch) {
  require(batch.input.cols() == model.input_width(), "the input has ", batch.input.cols(),
          " columns, but this takes one signal of ", model.input_width(), " features");
  require_not_empty(batch.input.rows(), batch.input.cols(), "the input");
  require(!is_partitioned(batch.graph), "the graph is partitioned, but this needs all its nodes");
}

/// Puts a report together, within the budgets of its options. It borrows all that it is given.
template <Real T>
class Reporter {
 public:
  Reporter(const Model<T>& model, const Vector<T>& parameters, const Batch<T>& batch,
           const OversmoothingOptions& options)
      : model_(model),
        parameters_(parameters),
        batch_(batch),
        options_(options),
        blocks_(data_of(model).program) {}

  /// `loss` may be null.
  OversmoothingReport run(const AnyLoss<T>* loss) &&;

 private:
  Index iterations_for(Index visits_per_iteration, Index most) const {
    return std::min(most, options_.eigenvalue_budget / std::max<Index>(visits_per_iteration, 1));
  }

  Architecture architecture() const;
  void add_theory(RecordedPass<T>& pass, const Graph<T>& graph);
  std::string add_split(RecordedPass<T>& pass, Index entries);
  void add_gradient_norms(const AnyLoss<T>& loss);

  const Model<T>& model_;
  const Vector<T>& parameters_;
  const Batch<T>& batch_;
  const OversmoothingOptions& options_;
  Blocks blocks_;
  OversmoothingReport report_;
  std::string too_large_;  ///< Empty if every layer's output may be held.
};

template <Real T>
OversmoothingReport Reporter<T>::run(const AnyLoss<T>* loss) && {
  require(options_.max_rank_width >= 0 && options_.contraction.max_iterations >= 0 &&
              is_non_negative(options_.contraction.tolerance) && options_.eigenvalue_budget >= 0 &&
              options_.max_held_bytes >= 0,
          "no option may be negative, but max_rank_width is ", options_.max_rank_width,
          ", max_iterations ", options_.contraction.max_iterations, ", tolerance ",
          options_.contraction.tolerance, ", eigenvalue_budget ", options_.eigenvalue_budget,
          " and max_held_bytes ", options_.max_held_bytes);
  require_one_signal(model_, batch_);
  {
    RecordedPass<T> pass(model_, parameters_, batch_);
    const auto layer = std::ranges::find_if(
        model_.layers(), [](const LayerInfo& info) { return info.graph.has_value(); });
    Convention first =
        layer != model_.layers().end() ? layer->graph.value_or(Convention{}) : Convention{};
    first.normalization = Normalization::none;
    const Graph<T> graph = pass.seen_as(first);
    const Index bytes =
        MeasuringPass<T>(model_, blocks_, graph, options_, report_).run(parameters_, batch_);
    if (bytes > options_.max_held_bytes) {
      too_large_ = text("all layers' outputs take ", bytes, " bytes, more than max_held_bytes");
    }
    report_.fit = fit_decay(report_.layers);
    add_theory(pass, graph);
  }
  if (loss != nullptr && !too_large_.empty()) {
    report_.cut_short.push_back("There are no gradient norms: " + too_large_ + ".");
  } else if (loss != nullptr && !report_.overflow_layer) {
    add_gradient_norms(*loss);
  }
  std::vector<Index> widths;
  for (const Index place : blocks_.ends()) {
    widths.push_back(data_of(model_).program[blocks_.path()[place].value].width);
  }
  judge(report_, widths, architecture());
  return std::move(report_);
}

// A gate has a sigmoid too, but the product that follows it is then the block's last activation.
// A norm after a sigmoid takes off what it added.
template <Real T>
Architecture Reporter<T>::architecture() const {
  const std::vector<PathStep>& path = blocks_.path();
  Index sigmoids = 0;
  for (Index block = 0; block < blocks_.count(); ++block) {
    bool is_sigmoid = false;
    for (Index place = blocks_.ends()[block] + 1; place <= blocks_.ends()[block + 1]; ++place) {
      if (path[place].cause == Cause::activation) {
        is_sigmoid = data_of(model_).program[path[place].value].kind == "sigmoid";
      } else if (path[place].cause == Cause::norm) {
        is_sigmoid = false;
      }
    }
    sigmoids += is_sigmoid ? 1 : 0;
  }
  return {
      .is_residual = 2 * std::ranges::count(path, true, &PathStep::is_identity) > blocks_.count(),
      .ends_in_sigmoid = 2 * sigmoids > blocks_.count()};
}

template <Real T>
void Reporter<T>::add_theory(RecordedPass<T>& pass, const Graph<T>& graph) {
  const Index end = blocks_.layer_at(blocks_.ends().back()) + 1;
  const Index iterations = iterations_for(graph.entries(), IterationOptions{}.max_iterations);
  report_.assumptions = {check_graph(graph, report_.mixing, {.max_iterations = iterations}),
                         check_scores(pass, end), check_weights(pass, end),
                         check_shrinking(pass, end)};
  if (report_.mixing && iterations == 0) {
    report_.mixing.reset();
    report_.cut_short.emplace_back("There is no lambda: eigenvalue_budget allows no iteration.");
  } else if (report_.mixing && !report_.mixing->converged) {
    report_.cut_short.push_back(
        text("Lanczos stopped after ", iterations, " iterations, so lambda is too small."));
  }
  report_.why_no_split = add_split(pass, graph.entries());
}

template <Real T>
std::string Reporter<T>::add_split(RecordedPass<T>& pass, Index entries) {
  if (report_.overflow_layer) {
    return text("the signal overflows in graph layer ", *report_.overflow_layer);
  }
  std::vector<Index> measured;
  for (const Index place : blocks_.ends()) {
    measured.push_back(blocks_.layer_at(place) + 1);
  }
  const auto first_obstacle = [&](const auto& obstacle_of) -> std::string {
    for (Index layer = 0; layer < measured.back(); ++layer) {
      if (const std::string obstacle = obstacle_of(pass, layer); !obstacle.empty()) {
        return pass.name(layer) + " " + obstacle;
      }
    }
    return "";
  };
  if (std::string obstacle = first_obstacle(obstacle_to_split<T>); !obstacle.empty()) {
    return obstacle;
  }
  const Index input_bytes = batch_.input.rows() * batch_.input.cols() * Index{sizeof(T)};
  if (!too_large_.empty() || input_bytes > options_.max_held_bytes ||
      options_.eigenvalue_budget == 0) {
    std::string why = options_.eigenvalue_budget == 0 ? "eigenvalue_budget is 0"
                      : too_large_.empty()            ? "the input exceeds max_held_bytes"
                                                      : too_large_;
    report_.cut_short.push_back("There is no certificate: " + why + ".");
    return why;
  }
  pass.record();
  if (std::string obstacle = first_obstacle(obstacle_in_pass<T>); !obstacle.empty()) {
    return obstacle;
  }
  IterationOptions contraction = options_.contraction;
  contraction.max_iterations =
      iterations_for(2 * entries * blocks_.count(), contraction.max_iterations);
  if (contraction.max_iterations < options_.contraction.max_iterations) {
    report_.cut_short.push_back(text("The graph's bounds got ", contraction.max_iterations,
                                     " iterations each, and are 1 where those were too few."));
  }
  report_.split = split_decay(pass, measured, contraction);
  return "";
}

template <Real T>
void Reporter<T>::add_gradient_norms(const AnyLoss<T>& loss) {
  Workspace<T> workspace(model_);
  Vector<T> gradient;
  take_mean(loss.sums(workspace, parameters_, batch_, &gradient), workspace, gradient);
  report_.gradient_norms.assign(blocks_.count(), std::numeric_limits<double>::quiet_NaN());
  const ModelData<T>& data = data_of(model_);
  for (std::size_t k = 0; k < data.slots.size(); ++k) {
    const ParameterSlot& slot = data.slots[k];
    if (const Index place = blocks_.place_of(data.slot_values[k]);
        place != absent && data.is_trained(static_cast<Index>(k))) {
      double& norm = report_.gradient_norms[blocks_.block_at(place)];
      const Signal<T> part{gradient.data() + slot.offset, slot.rows, slot.cols};
      norm = std::hypot(is_finite(norm) ? norm : 0, spread_of(part).norm);
    }
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Reporter)
