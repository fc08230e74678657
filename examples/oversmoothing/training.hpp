#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <graphonet/core/settings.hpp>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/train/metrics.hpp>
#include <graphonet/train/train.hpp>
#include <oversmoothing/network.hpp>
#include <oversmoothing/task.hpp>
#include <string>
#include <support/progress.hpp>
#include <vector>

namespace graphonet::examples::oversmoothing {

/// How the networks are trained: by default as in the paper, but for the number of epochs.
struct Training {
  Index epochs = 0;              ///< Each is one step of Adam on the whole graph.
  double learning_rate = 1e-5;   ///< Adam's.
  double weight_decay = 5e-4;    ///< Added to the gradient.
  std::filesystem::path keep{};  ///< If set, where networks are kept, trained or partway.
};

/// A network's body after training.
struct Trained {
  Vector<double> parameters;  ///< Those of `make_body`.
  double accuracy = 0;        ///< On the test nodes.
};

/// A file name that differs whenever the data or a setting does.
inline std::string kept_name(const Network& network, const Task& task, const Training& training,
                             std::uint64_t seed) {
  std::vector<double> facts{static_cast<double>(network.width), network.bias ? 1.0 : 0.0,
                            training.learning_rate, training.weight_decay};
  const auto add = [&](const auto& values) {
    facts.insert(facts.end(), values.data(), values.data() + values.size());
  };
  for (Index node = 0; node < task.graph.size(); ++node) {
    add(task.graph.neighbors(node));
  }
  add(task.input.to_dense());
  add(task.training.target);
  add(task.training.weights);
  const std::string digest = settings_digest(facts);
  return fmt::format("{}-{}-layers{}-epochs{}-seed{}-{}.safetensors", network.model,
                     network.activation, network.layers, training.epochs, seed,
                     digest.substr(digest.rfind(' ') + 1));
}

/// Trains `network` with a linear classifier after it, in `float`, or reads it from
/// `training.keep`. Each epoch advances `progress` by 1. Throws if training diverges.
inline Trained train_network(const Network& network, const Task& task, const Training& training,
                             std::uint64_t seed, Progress& progress) {
  Model<float> model = make_body<float>(network, task.input.cols());
  const Index body = model.parameter_count();
  model.add(Linear{.width = task.classes});
  Vector<float> parameters = model.initialize(Key{seed});
  const bool keeps = !training.keep.empty();
  const auto file = training.keep / (keeps ? kept_name(network, task, training, seed) : "");
  if (keeps && std::filesystem::exists(file)) {
    parameters = load_parameters(file, model);
    progress.advance(static_cast<double>(training.epochs));
  } else {
    const auto show = [&](const TrainState<float>& state) {
      progress.advance(1, fmt::format("{} {}, loss {:.4f}", network.model, network.activation,
                                      state.history.back().loss));
    };
    const std::string checkpoint = file.string() + ".checkpoint";
    const TrainOptions<float> options{.epochs = training.epochs, .on_epoch = show};
    const TrainResult result =
        train(model, parameters, task.training, CrossEntropy{},
              Adam{.learning_rate = training.learning_rate, .weight_decay = training.weight_decay},
              keeps ? with_checkpoint(checkpoint, model, options, {.every = 50}) : options);
    if (result.end == TrainEnd::diverged) {
      throw Error(fmt::format("{} with {}: {}", network.model, network.activation, result.message));
    }
    if (keeps) {
      save_model(file, model, parameters, {.undirected = true, .unweighted = true});
      std::filesystem::remove(checkpoint);
    }
  }
  return {parameters.head(body).cast<double>(),
          accuracy(predict(model, parameters, task.graph, task.input), task.training.target,
                   task.tested)};
}

}  // namespace graphonet::examples::oversmoothing
