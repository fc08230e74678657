#pragma once

#include <cmath>
#include <filesystem>
#include <graphonet/io/detail/model_files/architecture.hpp>
#include <graphonet/io/detail/model_files/checksum.hpp>
#include <graphonet/io/detail/model_files/envelope.hpp>
#include <graphonet/train/detail/trainer.hpp>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// The columns of the tensor "history", which has a row for each epoch.
enum HistoryColumn : std::uint8_t {
  nodes_column,
  steps_column,
  loss_column,
  validated_column,
  validation_column,
  seconds_column,
  fanout_column,  ///< Files before release 1.2 end before this one.
  seen_column,
  history_columns,
};

template <class = void>
Matrix<double> history_table(const std::vector<EpochRecord>& history) {
  Matrix<double> table(std::ssize(history), Index{history_columns});
  for (Index epoch = 0; epoch < table.rows(); ++epoch) {
    const auto& [nodes, steps, loss, validation, seconds, fanout, seen] = history[epoch];
    table.row(epoch) << static_cast<double>(nodes), static_cast<double>(steps), loss,
        validation ? 1.0 : 0.0, validation.value_or(0), seconds, static_cast<double>(fanout),
        static_cast<double>(seen);
  }
  return table;
}

template <class = void>
std::vector<EpochRecord> read_history(const Tensor& tensor) {
  require(tensor.shape.size() == 2 &&
              (tensor.shape[1] == history_columns || tensor.shape[1] == fanout_column),
          "'history' has the shape ", shape_text(tensor.shape));
  const auto count = [](double value) {
    require(is_within(value, 0, 0x1p53) && value == std::floor(value), "'history' holds ", value,
            " as a count");
    return static_cast<Index>(value);
  };
  const Vector<double> values = values_of<double>(tensor);
  std::vector<EpochRecord> history;
  for (Index epoch = 0; epoch < tensor.shape[0]; ++epoch) {
    const double* const row = values.data() + epoch * tensor.shape[1];
    const bool is_older = tensor.shape[1] == fanout_column;
    const EpochRecord before = history.empty() ? EpochRecord{} : history.back();
    const double steps = row[steps_column] - static_cast<double>(before.steps);
    history.push_back(
        {count(row[nodes_column]), count(row[steps_column]), row[loss_column],
         row[validated_column] != 0 ? std::optional(row[validation_column]) : std::nullopt,
         row[seconds_column], is_older ? 0 : count(row[fanout_column]),
         count(is_older ? static_cast<double>(before.nodes_seen) + steps * row[nodes_column]
                        : row[seen_column])});
  }
  return history;
}

template <class = void>
void add_flattened(const std::string& name, const Json& value, Settings& settings) {
  if (value.is_array() && !value.empty() && value.front().is_object()) {
    for (std::size_t k = 0; k < value.size(); ++k) {
      add_flattened(text(name, '.', k), value[k], settings);
    }
    return;
  }
  if (!value.is_object()) {
    settings[name] = value.is_string() ? value.get<std::string>() : json_text(value);
    return;
  }
  for (const auto& [key, member] : value.get_ref<const Json::object_t&>()) {
    add_flattened(key == "type" ? name : text(name, '.', key), member, settings);
  }
}

/// Each layer's type and fields, as in "model.layer2.rate".
inline Settings architecture_settings(const Json& architecture) {
  JsonMembers members(architecture, "architecture");
  Settings settings{{"model.input_width", std::to_string(members.get<Index>("input_width"))}};
  settings["model.edge_width"] = std::to_string(members.get<Index>("edge_width", 0));
  Index number = 0;
  for (const Json& layer : members.list("layers")) {
    // Parsing fills in any field that was added to the layer after the file was written.
    add_flattened(text("model.layer", number++),
                  layer.contains("custom") || layer.contains("operations")
                      ? layer
                      : layer_json(parse_layer(layer)),
                  settings);
  }
  return settings;
}

template <Real T>
void require_consistent(const TrainState<T>& state, Index count) {
  require(state.parameters.size() == count, "the model has ", count,
          " parameters, but the state holds ", state.parameters.size());
  require(state.average.size() == 0 || state.average.size() == count, "the model has ", count,
          " parameters, but their average has ", state.average.size());
  require(state.optimizer.steps >= 0, "the optimiser has taken ", state.optimizer.steps, " steps");
  if (const std::optional<Index> best = state.best_epoch) {
    require(*best >= 0 && *best < std::ssize(state.history) &&
                state.history[*best].validation.has_value(),
            "the best epoch is ", *best, ", which has no validation score");
    require(state.best_parameters.size() == count, "the model has ", count,
            " parameters, but the best epoch has ", state.best_parameters.size());
  }
}

template <Real T>
void read_progress(const Json& object, TrainState<T>& state) {
  JsonMembers members(object, "progress");
  state.optimizer.steps = members.get<Index>("optimizer_steps");
  state.best_epoch = members.get<std::optional<Index>>("best_epoch");
  members.require_all_taken(too_new);
}

inline Settings read_settings(const Json& object) {
  require_json(object.is_object(), "settings", object, "an object");
  Settings settings;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    settings[name] = json_as<std::string>(value, name);
  }
  return settings;
}

/// A model that is read from an earlier release's file may be written otherwise today.
template <Real T>
void require_same_layers(TensorFile& file, const Model<T>& model) {
  const Json given = architecture_json(model);
  const auto migrated = [&](Json saved) {
    architecture_settings(saved);  // Throws unless it has the right form.
    require_few_operations(saved["layers"].template get_ref<const Json::array_t&>());
    for (Index layer = 0; layer < std::min(model.depth(), std::ssize(saved["layers"])); ++layer) {
      if (Json& own = saved["layers"][layer]; own != given["layers"][layer]) {
        own = as_written_today(own, model, layer);
      }
    }
    return architecture_settings(saved);
  };
  require_same_settings(parse_part(file, "architecture", migrated), architecture_settings(given));
}

template <Real T>
TrainState<T> parse_checkpoint(std::string_view bytes, const Model<T>& model,
                               const Settings& settings) {
  TensorFile file(bytes);
  require_kind(file, "checkpoint");
  require_seal(bytes);
  require_same_settings({{"the scalar type", file.take("parameters").dtype}},
                        {{"the scalar type", dtype_of<T>}});
  require_same_layers(file, model);
  require_same_settings(parse_part(file, "user_settings", read_settings), settings);
  TrainState<T> state{.settings = parse_part(file, "settings", read_settings),
                      .parameters = values_of<T>(file.take("parameters")),
                      .history = read_history(file.take("history")),
                      .best_parameters = values_of<T>(file.take("best_parameters"))};
  parse_part(file, "progress", [&](const Json& object) { read_progress(object, state); });
  if (file.has("average")) {
    state.average = values_of<T>(file.take("average"));
  }
  const Tensor& moments = file.take("moments");
  require(moments.shape.size() == 2, "'moments' has the shape ", shape_text(moments.shape));
  const Vector<T> values = values_of<T>(moments);
  state.optimizer.moments = ConstView<T>(values.data(), moments.shape[0], moments.shape[1]);
  require_consistent(state, model.parameter_count());
  return state;
}

}  // namespace detail

/// Writes `state`, with the layers of `model`, any `settings` of the caller's own, and a checksum.
/// Whatever fails, and whenever the process dies, `path` holds the old checkpoint or the new one.
/// Throws if the state does not fit the model or the file cannot be written.
template <Real T>
[[gnu::cold]] void save_checkpoint(const std::filesystem::path& path, const Model<T>& model,
                                   const TrainState<T>& state, const Settings& settings = {}) {
  using detail::tensor_of;
  detail::require_consistent(state, model.parameter_count());
  const Matrix<double> history = detail::history_table(state.history);
  const Matrix<T>& moments = state.optimizer.moments;
  const detail::Json progress = {
      {"optimizer_steps", state.optimizer.steps},
      {"best_epoch", state.best_epoch ? detail::Json(*state.best_epoch) : detail::Json()}};
  detail::Tensors tensors{
      {"parameters", tensor_of(state.parameters.data(), {state.parameters.size()})},
      {"best_parameters", tensor_of(state.best_parameters.data(), {state.best_parameters.size()})},
      {"moments", tensor_of(moments.data(), {moments.rows(), moments.cols()})},
      {"history", tensor_of(history.data(), {history.rows(), history.cols()})}};
  if (state.average.size() > 0) {
    tensors["average"] = tensor_of(state.average.data(), {state.average.size()});
  }
  detail::write_sealed(
      path, tensors,
      detail::envelope("checkpoint", {{"architecture", detail::architecture_json(model)},
                                      {"settings", state.settings},
                                      {"user_settings", settings},
                                      {"progress", progress}}));
}

/// The state that `save_checkpoint` wrote, for `TrainOptions::resume`. Throws if the file is cut
/// short or altered, and, naming what differs, if the scalar type, a layer, a layer's field or one
/// of `settings` is not as it was. `train` compares its own settings.
template <Real T>
[[gnu::cold]] TrainState<T> load_checkpoint(const std::filesystem::path& path,
                                            const Model<T>& model, const Settings& settings = {}) {
  return detail::read_with(path, [&](std::string_view bytes) {
    return detail::parse_checkpoint(bytes, model, settings);
  });
}

/// The layers that a checkpoint was saved with, for `load_checkpoint`. Throws as `load_model` does.
template <Real T = float>
[[gnu::cold]] Model<T> load_checkpoint_model(const std::filesystem::path& path) {
  return detail::read_with(path, [](std::string_view bytes) {
    detail::TensorFile file(bytes);
    detail::require_kind(file, "checkpoint");
    detail::require_seal(bytes);
    return detail::parse_part(file, "architecture", detail::parse_architecture<T>);
  });
}

/// How `with_checkpoint` saves.
struct CheckpointOptions {
  Index every = 1;  ///< Save after every so many epochs, and after the last planned; at least 1.
  /// What else shapes the run and `train` cannot see, such as the name of the data.
  Settings settings{};
};

/// `options`, changed to resume from `path` if that file exists, and to save there as the run goes,
/// before any `on_epoch` of its own:
///
///     train(model, parameters, source, schedule, loss, optimizer,
///           with_checkpoint("run.safetensors", model, {.epochs = 100}));
///
/// Throws as `load_checkpoint` does, and if `path` cannot be written. A save that fails later
/// throws out of `train`.
template <Real T>
TrainOptions<T> with_checkpoint(const std::filesystem::path& path, const Model<T>& model,
                                std::type_identity_t<TrainOptions<T>> options = {},
                                const CheckpointOptions& checkpoint = {}) {
  detail::require_positive("with_checkpoint", "every", checkpoint.every);
  std::error_code unreadable;
  if (std::filesystem::status(path, unreadable).type() != std::filesystem::file_type::not_found) {
    options.resume = load_checkpoint(path, model, checkpoint.settings);
  }
  if (!options.resume || std::ssize(options.resume->history) < options.epochs) {
    // A missing or read-only folder should not cost an epoch to find.
    detail::naming(path.string(), [&] { const detail::PendingFile trial(path); });
  }
  options.on_epoch = [path, model, checkpoint, last = options.epochs,
                      report = options.on_epoch](const TrainState<T>& state) {
    const Index epochs = std::ssize(state.history);
    if (epochs % checkpoint.every == 0 || epochs == last) {
      save_checkpoint(path, model, state, checkpoint.settings);
    }
    if (report) {
      report(state);
    }
  };
  return options;
}

}  // namespace graphonet

GRAPHONET_COMPILE(save_checkpoint)
GRAPHONET_COMPILE(load_checkpoint)
GRAPHONET_COMPILE(with_checkpoint)
