#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <graphonet/train/detail/run_settings.hpp>
#include <graphonet/train/detail/train_parts.hpp>
#include <graphonet/train/detail/validation.hpp>
#include <graphonet/train/schedules.hpp>
#include <graphonet/train/state.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graphonet::detail {

template <Real T>
double norm_of(const Vector<T>& vector) {
  return std::sqrt(std::inner_product(vector.data(), vector.data() + vector.size(), vector.data(),
                                      0.0, std::plus<>(), std::multiplies<double>()));
}

/// Algorithm 1 of the growing-graphs paper: an epoch on a graph, then a larger graph.
template <Real T>
class Trainer {
 public:
  [[gnu::cold]] Trainer(const Model<T>& model, TrainParts<T> parts, const TrainOptions<T>& options);

  const Settings& settings() const { return state_.settings; }

  /// `parameters` change only when the run ends without an exception.
  TrainResult run(Vector<T>& parameters);

 private:
  enum Purpose : std::uint8_t { for_graphs, for_dropout, for_probes };
  /// The keys of an epoch's later draws lie past the children that a source takes of its own.
  static constexpr Index later_draws = Index{1} << 62;

  Index epoch() const { return std::ssize(state_.history); }

  /// Nothing if the run has stalled for good.
  std::optional<BatchSize> next_size() {
    const EpochRecord last = epoch() == 0 ? EpochRecord{} : state_.history.back();
    GrowthContext context{epoch(),
                          options_.epochs,
                          last.nodes,
                          {},
                          state_.history,
                          state_.parameters.size(),
                          parts_.source.max_nodes};
    context.gradient = [this](BatchSize size, std::uint64_t number) -> Vector<double> {
      const Key key = options_.key.child(for_probes).child(epoch()).child(number);
      find_gradient(outcome(), draw(size, {&key, 1}).front(), {});
      return gradient_.template cast<double>();
    };
    if (parts_.source.cost) {
      context.share = [this](BatchSize size) { return parts_.source.share(size); };
    }
    if (!stall_.has_run_out()) {
      return parts_.schedule(context);
    }
    const BatchSize stalled{last.nodes, last.fanout};
    const BatchSize size = parts_.final_size ? parts_.final_size(context) : stalled;
    return size != stalled ? std::optional(size) : std::nullopt;
  }

  TrainEnd run_epochs() {
    while (epoch() < options_.epochs) {
      const std::optional<BatchSize> size = next_size();
      if (!size) {
        return TrainEnd::no_improvement;
      }
      if (!run_epoch(*size)) {
        return TrainEnd::diverged;
      }
      if (options_.on_epoch) {
        options_.on_epoch(state_);
      }
      if (options_.should_stop && options_.should_stop(state_)) {
        return TrainEnd::stopped;
      }
    }
    return TrainEnd::finished;
  }

  /// The keys of the draws from step `first` on that are made at once, each by a thread.
  std::vector<Key> draw_keys(BatchSize size, Index first) const {
    constexpr Index most_held = 8;
    const bool draws_ahead = options_.fresh_batches && parts_.source.draws_in_parallel;
    const Index count =
        draws_ahead
            ? std::min({options_.steps_per_epoch.value_or(1) - first, Index{thread_count()},
                        most_held,
                        parts_.source.max_nodes.value_or(1) / std::max<Index>(size.nodes, 1)})
            : 1;
    const Key key = options_.key.child(for_graphs).child(epoch());
    std::vector<Key> keys;
    for (Index i = first; i < first + std::max<Index>(count, 1); ++i) {
      keys.push_back(i == 0 ? key : key.child(later_draws + i));
    }
    return keys;
  }

  bool run_epoch(BatchSize size) {
    EpochRecord record{.nodes = size.nodes,
                       .fanout = size.fanout,
                       .nodes_seen = epoch() == 0 ? 0 : state_.history.back().nodes_seen};
    std::vector<Batch<T>> batches = draw(size, draw_keys(size, 0));
    const Index steps = options_.steps_per_epoch.value_or(std::ssize(batches));
    const double factor = rate_factor(options_, epoch(), options_.epochs);
    for (Index i = 0, used = 0; i < steps; ++i) {
      if (used == std::ssize(batches) && options_.fresh_batches) {
        batches.clear();
        batches = draw(size, draw_keys(size, i));
        used = 0;
      }
      const Batch<T>& batch = batches[used++ % std::ssize(batches)];
      record.nodes_seen += parts_.source.cost ? parts_.source.cost(batch) : size.nodes;
      const std::optional<double> loss = step(batch, factor);
      if (!loss) {
        return false;
      }
      record.loss += *loss / static_cast<double>(steps);
      record.steps = ++steps_;
      if (options_.on_step) {
        options_.on_step(state_);
      }
    }
    batches.clear();
    validate(record);
    stall_.observe(record);
    record.seconds =
        earlier_seconds_ +
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    state_.history.push_back(record);
    return true;
  }

  std::vector<Batch<T>> draw(BatchSize size, std::span<const Key> keys) {
    require(size.nodes >= 1, "the schedule gives ", size.nodes, " nodes for epoch ", epoch(),
            "; it must give at least 1");
    // The last graph may take most of the memory there is, so it goes before the next is drawn,
    // unless someone else holds it too and may hand it in again.
    if (object_of(runner_of(workspace_).graph.shift()).use_count() == 1) {
      workspace_.bind({});
    }
    std::vector<std::vector<Batch<T>>> drawn(keys.size());
    parallel_tasks(std::ssize(keys), [&](Index k) {
      drawn[k] = parts_.source.draw(size, keys[k]);
      require(!drawn[k].empty(), "the source gives no batch for ", size.nodes, " nodes");
    });
    for (std::size_t k = 1; k < keys.size(); ++k) {
      drawn[0].push_back(std::move(drawn[k][0]));
    }
    return std::move(drawn[0]);
  }

  LossSums find_gradient(const Vector<T>& parameters, const Batch<T>& batch,
                         const ForwardOptions& options) {
    if (!parts_.joint_sums) {
      require_whole(batch);
    }
    const LossSums sums =
        parts_.joint_sums ? parts_.joint_sums(workspace_, parameters, batch, &gradient_, options)
                          : parts_.loss.sums(workspace_, parameters, batch, &gradient_, options);
    take_mean(sums, workspace_, gradient_);
    return sums;
  }

  /// The loss, or nothing if the step went wrong.
  std::optional<double> step(const Batch<T>& batch, double factor) {
    const LossSums sums = find_gradient(
        state_.parameters, batch,
        {.training = true, .key = options_.key.child(for_dropout).child(steps_), .hoist = true});
    const double norm = options_.clip_norm ? norm_of(gradient_) : 0;
    if (!is_finite(sums.loss) || !is_finite(norm) || !all_finite(gradient_)) {
      return std::nullopt;
    }
    last_good_ = state_.parameters;
    if (sums.weight > 0) {
      if (options_.clip_norm && norm > *options_.clip_norm) {
        gradient_ *= static_cast<T>(*options_.clip_norm / norm);
      }
      parts_.update(state_.parameters, gradient_, state_.optimizer, factor);
      workspace_.update_statistics(state_.parameters);
    }
    const double loss = sums.mean();
    if (!all_finite(state_.parameters) || !is_finite(loss)) {
      return std::nullopt;
    }
    if (options_.average_parameters) {
      const double share = 8 / (static_cast<double>(steps_) + 8);
      const auto own = static_cast<T>(1 - share);
      const auto other = static_cast<T>(share);
      write_row(state_.average.data(), state_.average.size(), false, [&](auto at) {
        return own * at(state_.average.data()) + other * at(state_.parameters.data());
      });
    }
    return loss;
  }

  /// What is validated, and what a run ends with.
  const Vector<T>& outcome() const {
    return options_.average_parameters ? state_.average : state_.parameters;
  }

  void validate(EpochRecord& record) {
    const Index before = nodes_at_validation(state_.history);
    const double wait = std::max(static_cast<double>(options_.nodes_between_validations),
                                 options_.validation_spacing * static_cast<double>(before));
    if (!options_.validate ||
        (epoch() + 1 < options_.epochs && static_cast<double>(record.nodes_seen - before) < wait)) {
      return;
    }
    record.validation = options_.validate(outcome());
    if (!is_nan(*record.validation) &&
        *record.validation <
            (state_.best_epoch ? *state_.history[*state_.best_epoch].validation : unbounded)) {
      state_.best_epoch = epoch();
      state_.best_parameters = outcome();
    }
  }

  [[gnu::cold]] std::string message(TrainEnd end) const {
    if (end == TrainEnd::diverged) {
      return text("training diverged at step ", steps_, " of the run, in epoch ", epoch(),
                  ": the loss, its gradient or the update is not finite");
    }
    const char* const how = end == TrainEnd::finished  ? "finished"
                            : end == TrainEnd::stopped ? "was told to stop"
                                                       : "stopped improving";
    return text("training ", how, " after ", epoch(), " epochs and ", steps_, " steps");
  }

  TrainParts<T> parts_;
  const TrainOptions<T>& options_;
  Workspace<T> workspace_;
  TrainState<T> state_;
  Vector<T> gradient_;
  Vector<T> last_good_;
  Stall stall_{options_.patience.value_or(unlimited), options_.min_improvement,
               options_.patience_nodes};
  Index steps_ = 0;
  double earlier_seconds_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

template <Real T>
Trainer<T>::Trainer(const Model<T>& model, TrainParts<T> parts, const TrainOptions<T>& options)
    : parts_(std::move(parts)),
      options_(options),
      workspace_(parts_.source.stand_in_for ? parts_.source.stand_in_for(model) : model) {
  require_sound(options);
  state_.settings = settings_of_run(model, options, parts_.settings);
}

template <Real T>
TrainResult Trainer<T>::run(Vector<T>& parameters) {
  if (options_.resume) {
    state_ = resumed(*options_.resume, state_.settings, options_,
                     data_of(workspace_.model()).program.uses(DomainKind::graphs));
    for (const EpochRecord& record : state_.history) {
      stall_.observe(record);
    }
  } else {
    state_.parameters = parameters;
    state_.average = options_.average_parameters ? parameters : Vector<T>();
  }
  steps_ = state_.history.empty() ? 0 : state_.history.back().steps;
  earlier_seconds_ = state_.history.empty() ? 0 : state_.history.back().seconds;
  last_good_ = state_.parameters;
  const TrainEnd end = run_epochs();
  const bool best = options_.keep_best && state_.best_epoch;
  parameters = best ? state_.best_parameters : end == TrainEnd::diverged ? last_good_ : outcome();
  return {end, message(end), steps_, state_.history, state_.best_epoch};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Trainer)
