#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <graphonet/train/detail/resuming.hpp>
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

  double rate_factor(Index epoch, Index epochs) const {
    return options_.learning_rate_factor ? options_.learning_rate_factor(epoch, epochs) : 1;
  }

  /// A hundred epochs tell two learning-rate schedules apart, however many are planned.
  [[gnu::cold]] std::string rate_digest(Index epochs) const {
    const Index stride = 1 + epochs / 100;
    std::vector<double> rates(ceil_div(epochs, stride));
    for (Index i = 0; i < std::ssize(rates); ++i) {
      rates[i] = rate_factor(i * stride, epochs);
    }
    return digest(rates);
  }

  [[gnu::cold]] Settings all_settings(const Model<T>& model) const {
    std::string layers = std::to_string(model.input_width());
    for (const LayerInfo& info : model.layers()) {
      layers += text(", ", info.type, " ", info.width);
    }
    Settings settings = parts_.settings;
    settings.insert({{"model.layers", layers},
                     {"model.parameters", std::to_string(model.parameter_count())},
                     {"epochs", std::to_string(options_.epochs)},
                     {"steps_per_epoch", std::to_string(options_.steps_per_epoch.value_or(0))},
                     {"key", std::to_string(options_.key.seed)},
                     {"clip_norm", exact_text(options_.clip_norm.value_or(0))},
                     {"learning_rate_factor", rate_digest(options_.epochs)},
                     {"validate", options_.validate ? "set" : "not set"},
                     {"patience", std::to_string(options_.patience.value_or(0))}});
    // What is not used has no setting, so that checkpoints from before it existed still resume.
    for (const auto& [name, value] :
         {std::pair<const char*, Index>("fresh_batches", options_.fresh_batches),
          {"average_parameters", options_.average_parameters},
          {"nodes_between_validations", options_.nodes_between_validations}}) {
      if (value != 0) {
        settings[name] = std::to_string(value);
      }
    }
    for (const auto& [name, value] :
         {std::pair<const char*, double>("min_improvement", options_.min_improvement),
          {"validation_spacing", options_.validation_spacing}}) {
      if (value != 0) {
        settings[name] = exact_text(value);
      }
    }
    return settings;
  }

  /// Whether this run plans more epochs than `saved` did, and can go on from where that is.
  [[gnu::cold]] bool extends(const TrainState<T>& saved) const {
    const Index planned = planned_epochs(saved.settings).value_or(-1);
    if (planned < 0 || planned >= options_.epochs || !sizes_go_on(saved.settings) ||
        setting_text(saved.settings, "learning_rate_factor") != rate_digest(planned)) {
      return false;
    }
    for (Index e = 0; e < std::ssize(saved.history); ++e) {
      if (rate_factor(e, planned) != rate_factor(e, options_.epochs)) {
        return false;
      }
    }
    return true;
  }

  [[gnu::cold]] void resume(TrainState<T> saved) {
    if (saved.settings.erase(std::string(others_may_differ)) > 0) {
      saved.settings.insert(state_.settings.begin(), state_.settings.end());
    }
    if (extends(saved)) {
      for (const char* name : {"epochs", "learning_rate_factor"}) {
        saved.settings[name] = state_.settings.at(name);
      }
    }
    // Files before release 1.2 have no fingerprint. Borders matter only to a model that reads them.
    if (!saved.settings.contains("source.fingerprint")) {
      excuse_setting("source.fingerprint", saved.settings, state_.settings);
    }
    if (!data_of(workspace_.model()).program.uses(DomainKind::graphs)) {
      excuse_setting("source.graphs", saved.settings, state_.settings);
    }
    require_same_settings(saved.settings, state_.settings);
    require(!options_.average_parameters || saved.average.size() == saved.parameters.size(),
            "cannot resume: the state has no average of the parameters");
    require(saved.optimizer.steps <= (saved.history.empty() ? 0 : saved.history.back().steps),
            "cannot resume: the state is from the middle of an epoch; save it in on_epoch");
    state_ = std::move(saved);
    for (const EpochRecord& record : state_.history) {
      stall_.observe(record);
    }
  }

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
    const double factor = rate_factor(epoch(), options_.epochs);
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
  Stall stall_{options_.patience.value_or(unlimited), options_.min_improvement};
  Index steps_ = 0;
  double earlier_seconds_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

template <Real T>
Trainer<T>::Trainer(const Model<T>& model, TrainParts<T> parts, const TrainOptions<T>& options)
    : parts_(std::move(parts)),
      options_(options),
      workspace_(parts_.source.stand_in_for ? parts_.source.stand_in_for(model) : model) {
  require(options.epochs >= 0, "the number of epochs is ", options.epochs,
          "; it must not be negative");
  require_positive("training", "steps_per_epoch", options.steps_per_epoch.value_or(1));
  require_positive("training", "patience", options.patience.value_or(1));
  require(!options.patience || options.validate, "patience needs a validate function");
  require(options.nodes_between_validations >= 0, "nodes_between_validations is ",
          options.nodes_between_validations, "; it must not be negative");
  require(is_finite(options.min_improvement) && options.min_improvement >= 0, "min_improvement is ",
          options.min_improvement, "; it must be finite and not negative");
  require(is_finite(options.validation_spacing) && options.validation_spacing >= 0,
          "validation_spacing is ", options.validation_spacing,
          "; it must be finite and not negative");
  require(is_positive(options.clip_norm.value_or(1)), "clip_norm is ",
          options.clip_norm.value_or(1), "; it must be positive");
  state_.settings = all_settings(model);
}

template <Real T>
TrainResult Trainer<T>::run(Vector<T>& parameters) {
  if (options_.resume) {
    resume(*options_.resume);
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
