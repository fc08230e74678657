#pragma once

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
  Settings settings{{"rules", how.release == Release::current ? "1.2" : "1.1"},
                    {"learns_nodes", how.learns_nodes ? "yes" : "no"},
                    {"metric", data.metric},
                    {"validation_rows", digest(data.split.validation)}};
  if (data.task == TaskKind::edges) {
    std::vector<double> edges;
    for (const auto& [source, target, weight] : edge_list(data.graph)) {
      edges.insert(edges.end(), {static_cast<double>(source), static_cast<double>(target), weight});
    }
    settings["edges"] = digest(edges);
  }
  return settings;
}

/// `with_checkpoint`, which also takes up a checkpoint of release 1.1.
template <class = void>
TrainOptions<float> with_run_checkpoint(const std::filesystem::path& path,
                                        const Model<float>& model, TrainOptions<float> options,
                                        const Settings& settings) {
  if (saved_settings(path) != Settings{}) {
    return with_checkpoint(path, model, std::move(options), {.settings = settings});
  }
  options.resume = load_checkpoint(path, model);
  options.on_epoch = [=, report = options.on_epoch](const TrainState<float>& state) {
    save_checkpoint(path, model, state, settings);
    report(state);
  };
  return options;
}

}  // namespace graphonet::detail
