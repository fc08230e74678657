#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/families.hpp>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/mpi.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <numbers>
#include <optional>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/stopwatch.hpp>

// Removes noise from smooth signals on a graph that is sampled from a graphon.
namespace graphonet::examples::denoising {

struct Flags {
  std::string mode = "graph";
  Index nodes = 4000;
  Index start = 0;
  Index steps = 50;
  Index batch = 16;
  double sparsity = 1;
  std::filesystem::path checkpoint;
};

/// Signals a + b·cos(πu) and their noisy copies, on the nodes from `first` on. Each node has a key
/// of its own, so its noise is the same on whichever rank it lies.
inline Batch<float> noisy_signals(const Vector<double>& latents, Index first, Index count,
                                  Key key) {
  constexpr double noise = 2.5;
  const Matrix<float> factors = Random(key.child(0)).normal_matrix(2, count) / 2;
  Matrix<float> clean(latents.size(), count);
  Matrix<float> noisy(latents.size(), count);
  for (Index node = 0; node < latents.size(); ++node) {
    const auto wave = static_cast<float>(std::cos(std::numbers::pi * latents[node]));
    Random random(key.child(1).child(first + node));
    for (Index signal = 0; signal < count; ++signal) {
      clean(node, signal) = factors(0, signal) + wave * factors(1, signal);
      noisy(node, signal) = clean(node, signal) + static_cast<float>(random.uniform(-noise, noise));
    }
  }
  return {.input = std::move(noisy), .target = std::move(clean)};
}

/// Fresh signals for each step, on a graph that is sampled again only when its size changes.
class Data {
 public:
  Data(mpi::Communicator ranks, Model<float> model, Flags flags, Key key)
      : ranks_(std::move(ranks)), model_(model), flags_(std::move(flags)), key_(key) {}

  Index graph_bytes() const { return part_ ? part_->bytes() : whole_ ? whole_->bytes() : 0; }

  Batch<float> draw(Index nodes, Key key) {
    constexpr ExponentialGraphon graphon{.scale = 0.8, .rate = 2};
    const SamplingOptions sampling{.sparsity = flags_.sparsity};
    if (flags_.mode == "graph") {
      if (!part_ || part_->whole_size() != nodes) {
        part_.reset();
        part_ = mpi::sample(ranks_, graphon, nodes, key_, sampling);
      }
      Batch<float> own = noisy_signals(part_->latents(), part_->share().first, flags_.batch, key);
      own.graph = *part_;
      return own;
    }
    if (!whole_ || whole_->size() != nodes) {
      whole_.reset();
      whole_ = sample(graphon, nodes, key_, sampling);
    }
    Batch<float> all = noisy_signals(whole_->latents(), 0, flags_.batch, key);
    all.graph = *whole_;
    return mpi::split_signals(ranks_, model_, all);
  }

 private:
  mpi::Communicator ranks_;
  Model<float> model_;
  Flags flags_;
  Key key_;
  std::optional<mpi::PartitionedGraph<float>> part_;
  std::optional<SampledGraph<float>> whole_;
};

inline void run(const mpi::Communicator& ranks, const Flags& flags, Program& program) {
  const GeometricGrowth growth{.start = flags.start > 0 ? flags.start : flags.nodes,
                               .limit = flags.nodes};
  if (growth.start > growth.limit) {
    throw Error(fmt::format("--start is {}, but --nodes is {}", growth.start, growth.limit));
  }
  const Stopwatch stopwatch;
  const Key key{program.seed()};
  Model model(1);
  model.add(GraphFilter{.width = 32, .taps = 3})
      .add(Tanh{})
      .add(GraphFilter{.width = 1, .taps = 3});
  Vector<float> parameters = model.initialize(key.child(0));
  Data data(ranks, model, flags, key.child(1));

  // An epoch is one step, so that each is recorded and saved.
  TrainOptions<float> options{.epochs = flags.steps, .key = key.child(2)};
  if (ranks.rank() == 0 && !flags.checkpoint.empty()) {
    options = with_checkpoint(flags.checkpoint, model, options,
                              {.settings = {{"batch", std::to_string(flags.batch)},
                                            {"sparsity", fmt::format("{}", flags.sparsity)}}});
  }
  const Index resumed = options.resume ? std::ssize(options.resume->history) : 0;
  std::optional<Progress> progress;
  if (ranks.rank() == 0) {
    progress.emplace("training", flags.steps - resumed);
    options.on_epoch = [&, save = options.on_epoch](const TrainState<float>& state) {
      if (save) {
        save(state);
      }
      progress->advance();
    };
  }
  const TrainResult result = mpi::train(
      ranks, model, parameters, [&](Index nodes, Key step) { return data.draw(nodes, step); },
      growth, MeanSquaredError{}, Adam{.learning_rate = 0.02}, options);
  progress.reset();
  if (result.end == TrainEnd::diverged) {
    throw Error(result.message);
  }

  const double seconds = stopwatch.seconds();
  const Index sent = ranks.maximum(ranks.bytes_sent());
  const Index bytes = ranks.maximum(data.graph_bytes());
  const Results results = program.results();
  results["ranks"] = ranks.size();
  results["loss"] = result.history.back().loss;
  results["graph_bytes"] = bytes;
  results["bytes_sent"] = sent;
  results["resumed_at"] = resumed;
  results["seconds"] = seconds;
  program.say("ranks        {}", ranks.size());
  program.say("steps        {} to {}", resumed, result.steps);
  program.say("last loss    {:.6f}", result.history.back().loss);
  program.say("graph bytes  {} on the fullest rank", bytes);
  program.say("bytes sent   {} by the busiest rank", sent);
  program.say("seconds      {:.2f}", seconds);
}

}  // namespace graphonet::examples::denoising
