#pragma once

#include <cstdint>
#include <graphonet/tasks/fitted_model.hpp>
#include <graphonet/train/state.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// One training of the network.
struct FitRun {
  std::uint64_t seed = 0;        ///< What it drew from.
  TrainResult training{};        ///< Its epochs. Their validation values are lower if better.
  double validation = 0;         ///< The best score on the validation rows.
  std::optional<double> test{};  ///< The score on the test rows at that epoch, if there are any.
  /// With several targets or labels, the score of each on the test rows, or else on the validation
  /// rows.
  std::vector<double> target_scores{};
  double seconds = 0;  ///< Wall time, with that before any checkpoint.
};

/// Where one class is under a fifth as common as another, accuracy alone would praise a model that
/// never names it. These figures are those of the best run, on the rows that were scored.
struct RareClass {
  std::string name{};       ///< Of the rarest class.
  Index count = 0;          ///< Its rows.
  Index rows = 0;           ///< All rows.
  std::string commonest{};  ///< The name of the commonest class.
  double majority = 0;      ///< The accuracy of always answering that.
  double accuracy = 0;      ///< The model's.
  double macro_f1 = 0;      ///< The model's.
};

/// What `fit` gives.
struct FitResult {
  FittedModel<float> model;    ///< Of the run that validates best.
  FitSetup setup{};            ///< The task, the score's name, the network, and the notes.
  std::vector<FitRun> runs{};  ///< In the order of their seeds.
  /// The mean of the runs' test scores. It is empty if the split has no test.
  std::optional<double> score{};
  double validation = 0;                    ///< The mean of their validation scores.
  std::vector<double> target_scores{};      ///< The mean of theirs.
  std::vector<std::string> target_names{};  ///< The headings that go with those, if there were any.
  /// The test score, or without a test the validation score, of a network that ignores the graph.
  /// It is empty if that was not asked for, or diverged.
  std::optional<double> baseline{};
  std::optional<RareClass> rare_class{};  ///< See `RareClass`.
  /// Under `FitOptions::predicts`, what `model` says of the data that it was trained on.
  Predictions predictions{};
};

}  // namespace graphonet
