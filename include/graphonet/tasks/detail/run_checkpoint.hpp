#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/tasks/preparation.hpp>
#include <graphonet/tasks/task_data.hpp>
#include <string>

// The checkpoints of `fit`.
namespace graphonet::detail {

/// The `CheckpointOptions::settings` of the checkpoint at `path`, if there is one.
template <class = void>
std::optional<Settings> saved_settings(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (path.empty() || !std::filesystem::exists(path, unreadable)) {
    return std::nullopt;
  }
  return read_safetensors(path, [](const TensorFile& file) {
    require_kind(file, "checkpoint");
    return parse_part(file, "user_settings", read_settings);
  });
}

/// How the run of a checkpoint with these `settings` prepared its data. Release 1.1 saved none.
inline Preparation preparation_of(const Settings& settings) {
  return {.learns_nodes = setting_text(settings, "learns_nodes") == "yes",
          .release = setting_text(settings, "rules") == "1.2" ? Release::current : Release::v1_1};
}

/// What shapes a run of `fit`, and its source does not tell.
template <class = void>
Settings run_settings(const TaskData& data, const Preparation& how) {
  return {{"rules", how.release == Release::current ? "1.2" : "1.1"},
          {"learns_nodes", how.learns_nodes ? "yes" : "no"},
          {"metric", data.metric},
          {"validation_rows", digest(data.split.validation)}};
}

/// Lets a `state` of release 1.1 go on under today's sources and schedules. Its data, model and
/// optimiser must still be the same.
template <class = void>
void migrate_run(TrainState<float>& state, const TaskData& data, bool averages) {
  Settings& settings = state.settings;
  if (data.task == TaskKind::edges) {  // Its digests went column by column.
    for (const auto& [name, values] :
         {std::pair<const char*, Matrix<float>>("source.target", data.target),
          {"source.weights", data.training_weights()},
          {"source.input", data.nodes.values.to_dense()},
          {"source.edge_features", data.edges.values.to_dense()}}) {
      require_same_settings({{name, setting_text(settings, name)}},
                            {{name, digest(values.reshaped())}});
      settings.erase(name);
    }
  }
  std::erase_if(settings, [](const auto& setting) {
    const auto names = [&](const char* start) { return setting.first.starts_with(start); };
    return std::ranges::none_of(
        std::array{"model.", "loss.", "optimizer.", "key", "source.graph", "source.input",
                   "source.target", "source.weights", "source.edge_", "source.pairs",
                   "source.links", "source.key"},
        names);
  });
  settings[std::string(others_may_differ)];
  if (!averages || state.average.size() == 0) {
    state.average = averages ? state.parameters : Vector<float>();
  }
}

/// `with_checkpoint`, which also takes up a checkpoint of release 1.1.
template <class = void>
TrainOptions<float> with_run_checkpoint(const std::filesystem::path& path,
                                        const Model<float>& model, TrainOptions<float> options,
                                        const Settings& settings, const TaskData& data) {
  if (saved_settings(path) != Settings{}) {
    return with_checkpoint(path, model, std::move(options), {.settings = settings});
  }
  options.resume = load_checkpoint(path, model);
  if (data.task != TaskKind::graphs) {
    migrate_run(*options.resume, data, options.average_parameters);
  }
  options.on_epoch = [=, report = options.on_epoch](const TrainState<float>& state) {
    save_checkpoint(path, model, state, settings);
    report(state);
  };
  return options;
}

}  // namespace graphonet::detail
