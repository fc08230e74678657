#pragma once

#include <cstdint>
#include <functional>
#include <graphonet/core/random.hpp>
#include <graphonet/core/settings.hpp>
#include <graphonet/train/optimizers.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// What happened in one epoch.
struct EpochRecord {
  Index nodes = 0;                     ///< The size that the schedule gave.
  Index steps = 0;                     ///< The steps taken so far, this epoch's included.
  double loss = 0;                     ///< The mean loss of this epoch's steps.
  std::optional<double> validation{};  ///< What `TrainOptions::validate` gave after it.
  double seconds = 0;                  ///< Wall time so far, with sampling and validation.
  Index fanout = 0;                    ///< The `BatchSize::fanout` that the schedule gave.
  /// What all steps so far have seen: their sizes, or their costs if the `Source` tells those.
  Index nodes_seen = 0;
};

/// All that a run needs to go on from the end of an epoch. Random draws follow from the key in
/// `settings` and the epoch and step numbers, and the schedule from the history.
template <Real T = float>
struct TrainState {
  Settings settings{};                 ///< What the run was started with.
  Vector<T> parameters{};              ///< After the last epoch.
  OptimizerState<T> optimizer{};       ///< It carries on as the graph grows.
  std::vector<EpochRecord> history{};  ///< One record for each finished epoch.
  std::optional<Index> best_epoch{};   ///< The first with the lowest validation value.
  Vector<T> best_parameters{};         ///< After that epoch; their average, if one is kept.
  Vector<T> average{};                 ///< Empty unless `TrainOptions::average_parameters` is set.
};

/// How `train` runs.
template <Real T = float>
struct TrainOptions {
  Index epochs = 100;  ///< Each draws a new graph.
  /// Steps go through the source's batches in turn. If empty, each batch gets one.
  std::optional<Index> steps_per_epoch{};
  Key key{};  ///< What graphs, signals and dropout are drawn from.
  /// A gradient longer than this is scaled down to it.
  std::optional<double> clip_norm{};
  /// What to multiply the learning rate by in an epoch, such as `CosineDecay{}`. It must
  /// depend on its arguments alone, since it is also called before training.
  std::function<double(Index epoch, Index epochs)> learning_rate_factor{};

  /// Scores the parameters after each epoch. Lower is better, so negate an accuracy.
  std::function<double(const Vector<T>& parameters)> validate{};
  /// Stop after this many epochs in a row without a better score, unless the `Schedule` has a final
  /// size to try. It needs `validate`.
  std::optional<Index> patience{};
  /// With `validate`, end with the best epoch's parameters instead of the last.
  bool keep_best = true;

  /// Called after each epoch, to report or to save a checkpoint.
  std::function<void(const TrainState<T>&)> on_epoch{};
  /// Asked after each epoch whether to stop.
  std::function<bool(const TrainState<T>&)> should_stop{};
  /// Go on from here, to the same bits as a run that was never broken. Refused, naming the setting,
  /// if the state comes from a run with other settings. Only `epochs` may be raised, unless the
  /// learning rate or a schedule's automatic pace follows from it. The bits then stay the same but
  /// under `AutomaticGrowth` or `nodes_between_validations`, which treat a run's last epochs apart.
  std::optional<TrainState<T>> resume{};

  /// Ask the source again whenever its batches have each had a step, instead of going through them
  /// again. A source of one batch then gives every step a fresh one, and only that is held.
  bool fresh_batches = false;
  /// Validate, and end with, a running average of the parameters, which has less of the noise of
  /// small batches. Step t moves it 8/(t + 7) of the way, so it lags by a ninth of the run.
  bool average_parameters = false;
  /// Validate only once `EpochRecord::nodes_seen` has risen by this much since the last validation,
  /// and after the last epoch. `patience` then counts validations.
  Index nodes_between_validations = 0;
  /// For `patience`, a score is better only if it is lower by more than this than the last that
  /// was.
  double min_improvement = 0;
  /// Called after each step. The state's history lacks the epoch under way, so it cannot be
  /// resumed.
  std::function<void(const TrainState<T>&)> on_step{};
  /// Also wait with a validation until `EpochRecord::nodes_seen` has risen by this share, so that
  /// a longer run validates less often, and has more patience.
  double validation_spacing = 0;
  /// `patience` runs out only once `EpochRecord::nodes_seen` has also risen by this much since the
  /// last gain.
  Index patience_nodes = 0;
};

/// Why training ended.
enum class TrainEnd : std::uint8_t {
  finished,        ///< All epochs ran.
  no_improvement,  ///< `TrainOptions::patience` ran out.
  stopped,         ///< `TrainOptions::should_stop` said so.
  diverged,        ///< A loss, a gradient or a parameter was no longer finite.
};

/// What `train` reports.
struct TrainResult {
  TrainEnd end = TrainEnd::finished;   ///< Why it ended.
  std::string message{};               ///< The same in words, with the epoch and step.
  Index steps = 0;                     ///< The steps that succeeded.
  std::vector<EpochRecord> history{};  ///< One record for each finished epoch.
  std::optional<Index> best_epoch{};   ///< The first with the lowest validation value.
};

}  // namespace graphonet
