#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <graphonet/nn/model.hpp>
#include <graphonet/tasks/choices.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// What a model must take and give to suit some data.
struct TaskShape {
  TaskKind task = TaskKind::nodes;  ///< What the rows of its output stand for.
  Index input_width = 0;            ///< The features of a node.
  Index edge_width = 0;             ///< The features of an edge, which a model may leave unread.
  /// A logit for each class, or one for two classes or for a link; or one for each label or target.
  Index output_width = 0;
};

/// One of the default networks, and the settings of its optimiser, Adam. Each layer is a
/// convolution, any residual, a norm, ReLU and dropout; then comes a head that suits the task.
struct Recipe {
  Convolution model = Convolution::gcn;   ///< See `Convolution`.
  Index layers = 2;                       ///< The number of convolutions.
  Index width = 64;                       ///< The features after each.
  double dropout = 0;                     ///< The rate after each.
  double input_dropout = 0;               ///< The rate on the nodes' features.
  Norm norm = Norm::none;                 ///< See `Norm`.
  bool residual = false;                  ///< Add a linear map of its input to each.
  PairScore link_score = PairScore::mlp;  ///< For links.
  double learning_rate = 0.01;            ///< Adam's.
  double weight_decay = 0;                ///< Adam's.

  /// Whether it has over four layers.
  bool is_deep() const { return layers > 4; }
  /// Equal recipes give equal networks.
  friend bool operator==(const Recipe&, const Recipe&) = default;
};

/// What `fit` has settled by the time that it trains.
struct FitSetup {
  TaskKind task = TaskKind::nodes;     ///< What is predicted.
  std::string description{};           ///< Such as "2 classes on 60 training nodes of 150".
  std::string metric{};                ///< The score.
  bool higher_is_better = true;        ///< Of that score.
  Recipe recipe{};                     ///< With a model of one's own, only Adam's settings count.
  Index parameter_count = 0;           ///< Of the network.
  Training training = Training::full;  ///< What each step sees.
  std::vector<std::string> notes{};    ///< What was assumed of the data. Show these to the user.
  /// Whether the task is to put each source's targets in order. The baseline is then their
  /// popularity.
  bool ranks = false;
  std::optional<bool> node_rows{};  ///< As in `FitOptions`, where there was that choice.
  bool is_partitioned = false;      ///< Whether each rank of `mpi::fit` holds only its part.
};

/// Where `fit` stands after an epoch.
struct FitProgress {
  Index run = 0;                       ///< From 0.
  bool is_baseline = false;            ///< Whether this run is that of the baseline.
  Index epochs = 0;                    ///< Those that the run has finished.
  double expected_epochs = 0;          ///< About when it will end, if it gains nothing more.
  Index size = 0;                      ///< Of the last epoch's batches.
  std::optional<double> best_score{};  ///< On the validation rows, so far.
};

/// What `fit` learns, and how. Whatever is not set is chosen to suit the data.
struct FitOptions {
  /// By default it is whatever has the labels, or links if there are none.
  std::optional<TaskKind> task{};
  /// Add each missing reverse edge. For edges and links that is always done.
  bool undirected = false;
  Index split = 0;  ///< Which of the data's splits, or which random one.
  /// The score that chooses the epoch and is reported: "accuracy", "macro_f1", "roc_auc",
  /// "average_precision", "hits@10", "hits@20", "hits@50", "hits@100", for links "recall@K" with
  /// any K, "rmse" or "mae".
  std::string metric{};
  bool balance_classes = false;  ///< Make each class count alike in the loss.

  std::optional<Convolution> model{};     ///< As in `Recipe`, like the nine after it.
  std::optional<Index> layers{};          ///< At least 1.
  std::optional<Index> width{};           ///< At least 1.
  std::optional<double> dropout{};        ///< From 0 to below 1.
  std::optional<double> input_dropout{};  ///< The same. It is 0 if only `dropout` is set.
  std::optional<Norm> norm{};             ///< See `Norm`.
  std::optional<bool> residual{};         ///< See `Recipe`.
  std::optional<PairScore> link_score{};  ///< Only for links.
  std::optional<double> learning_rate{};  ///< Positive.
  std::optional<double> weight_decay{};   ///< Not negative.
  /// For edges or links, where only the edges have features: whether each node gets a learnt row.
  /// By default a short trial decides.
  std::optional<bool> node_rows{};
  /// Makes a model of one's own, in place of the default network. It takes standardised numbers,
  /// and a feature for each category of a column of text. Two classes may also get a logit each.
  std::function<Model<float>(const TaskShape&)> own_model{};

  /// By default it is growing for the default network on the nodes of a graph that is large enough
  /// to gain by it, and otherwise full.
  std::optional<Training> training{};
  /// The nodes, seeds, graphs or links of a batch, or the most nodes for growing; 0 chooses.
  Index size = 0;
  /// The most; 0 chooses. Each is a step on the whole graph, ten on samples, or a pass over all
  /// graphs. On nodes, unless `training` or `own_model` is set, it always counts for ten steps.
  Index epochs = 0;
  Index patience = 0;      ///< Stop after so many validations without a gain; 0 chooses.
  Index runs = 1;          ///< How often to train, with seeds counting up. The best is kept.
  std::uint64_t seed = 1;  ///< It decides every random draw.
  /// Save here after each epoch, and resume if it exists. Later runs add ".2", ".3" and so on.
  std::filesystem::path checkpoint{};

  bool baseline = true;   ///< Also train the default network without its convolutions.
  bool predicts = false;  ///< Fill `FitResult::predictions`.
  Index top = 1000;       ///< How many missing links those list.

  /// Called once, when the data and any checkpoint have been accepted.
  std::function<void(const FitSetup&)> on_start{};
  /// Called after each epoch.
  std::function<void(const FitProgress&)> on_epoch{};

  /// The checkpoint of run number `run`, from 0.
  std::filesystem::path checkpoint_of(Index run) const {
    return run == 0 || checkpoint.empty() ? checkpoint.string()
                                          : checkpoint.string() + '.' + std::to_string(run + 1);
  }
};

}  // namespace graphonet
