#pragma once

#include <graphonet/nn/model.hpp>
#include <graphonet/train/detail/resuming.hpp>
#include <graphonet/train/state.hpp>
#include <string>
#include <utility>
#include <vector>

// What a run is started with, and whether a saved run was started with the same.
namespace graphonet::detail {

template <Real T>
[[gnu::cold]] void require_sound(const TrainOptions<T>& options) {
  require(options.epochs >= 0, "the number of epochs is ", options.epochs,
          "; it must not be negative");
  require_positive("training", "steps_per_epoch", options.steps_per_epoch.value_or(1));
  require_positive("training", "patience", options.patience.value_or(1));
  require(!options.patience || options.validate, "patience needs a validate function");
  require(options.nodes_between_validations >= 0, "nodes_between_validations is ",
          options.nodes_between_validations, "; it must not be negative");
  require(options.patience_nodes >= 0, "patience_nodes is ", options.patience_nodes,
          "; it must not be negative");
  require(is_finite(options.min_improvement) && options.min_improvement >= 0, "min_improvement is ",
          options.min_improvement, "; it must be finite and not negative");
  require(is_finite(options.validation_spacing) && options.validation_spacing >= 0,
          "validation_spacing is ", options.validation_spacing,
          "; it must be finite and not negative");
  require(is_positive(options.clip_norm.value_or(1)), "clip_norm is ",
          options.clip_norm.value_or(1), "; it must be positive");
}

template <Real T>
double rate_factor(const TrainOptions<T>& options, Index epoch, Index epochs) {
  return options.learning_rate_factor ? options.learning_rate_factor(epoch, epochs) : 1;
}

/// A hundred epochs tell two learning-rate schedules apart, however many are planned.
template <Real T>
[[gnu::cold]] std::string rate_digest(const TrainOptions<T>& options, Index epochs) {
  const Index stride = 1 + epochs / 100;
  std::vector<double> rates(ceil_div(epochs, stride));
  for (Index i = 0; i < std::ssize(rates); ++i) {
    rates[i] = rate_factor(options, i * stride, epochs);
  }
  return digest(rates);
}

/// The `settings` of a run's source, schedule, loss and optimiser, with those of its model and
/// options.
template <Real T>
[[gnu::cold]] Settings settings_of_run(const Model<T>& model, const TrainOptions<T>& options,
                                       Settings settings) {
  std::string layers = std::to_string(model.input_width());
  for (const LayerInfo& info : model.layers()) {
    layers += text(", ", info.type, " ", info.width);
  }
  settings.insert({{"model.layers", layers},
                   {"model.parameters", std::to_string(model.parameter_count())},
                   {"epochs", std::to_string(options.epochs)},
                   {"steps_per_epoch", std::to_string(options.steps_per_epoch.value_or(0))},
                   {"key", std::to_string(options.key.seed)},
                   {"clip_norm", exact_text(options.clip_norm.value_or(0))},
                   {"learning_rate_factor", rate_digest(options, options.epochs)},
                   {"validate", options.validate ? "set" : "not set"},
                   {"patience", std::to_string(options.patience.value_or(0))}});
  // What is not used has no setting, so that checkpoints from before it existed still resume.
  for (const auto& [name, value] :
       {std::pair<const char*, std::string>("fresh_batches", options.fresh_batches ? "1" : "0"),
        {"average_parameters", options.average_parameters ? "1" : "0"},
        {"nodes_between_validations", std::to_string(options.nodes_between_validations)},
        {"min_improvement", exact_text(options.min_improvement)},
        {"validation_spacing", exact_text(options.validation_spacing)},
        {"patience_nodes", std::to_string(options.patience_nodes)}}) {
    if (value != "0") {
      settings[name] = value;
    }
  }
  return settings;
}

/// Whether `options` plan more epochs than `saved` did, and can go on from where that is.
template <Real T>
[[gnu::cold]] bool extends(const TrainOptions<T>& options, const TrainState<T>& saved) {
  const Index planned = planned_epochs(saved.settings).value_or(-1);
  if (planned < 0 || planned >= options.epochs || !sizes_go_on(saved.settings) ||
      setting_text(saved.settings, "learning_rate_factor") != rate_digest(options, planned)) {
    return false;
  }
  for (Index e = 0; e < std::ssize(saved.history); ++e) {
    if (rate_factor(options, e, planned) != rate_factor(options, e, options.epochs)) {
      return false;
    }
  }
  return true;
}

/// `saved`, as the state of a run with those `settings`. Throws unless it can go on so.
template <Real T>
[[gnu::cold]] TrainState<T> resumed(TrainState<T> saved, const Settings& settings,
                                    const TrainOptions<T>& options, bool reads_borders) {
  if (saved.settings.erase(std::string(others_may_differ)) > 0) {
    saved.settings.insert(settings.begin(), settings.end());
  }
  if (extends(options, saved)) {
    for (const char* name : {"epochs", "learning_rate_factor"}) {
      saved.settings[name] = settings.at(name);
    }
  }
  // Files before release 1.2 have no fingerprint. Borders matter only to a model that reads them.
  if (!saved.settings.contains("source.fingerprint")) {
    excuse_setting("source.fingerprint", saved.settings, settings);
  }
  if (!reads_borders) {
    excuse_setting("source.graphs", saved.settings, settings);
  }
  require_same_settings(saved.settings, settings);
  require(!options.average_parameters || saved.average.size() == saved.parameters.size(),
          "cannot resume: the state has no average of the parameters");
  require(saved.optimizer.steps <= (saved.history.empty() ? 0 : saved.history.back().steps),
          "cannot resume: the state is from the middle of an epoch; save it in on_epoch");
  return saved;
}

}  // namespace graphonet::detail
