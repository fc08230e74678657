#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <graphonet/nn/layers/embedding.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/painn.hpp>
#include <graphonet/tasks/force_source.hpp>
#include <graphonet/train/one_cycle.hpp>
#include <graphonet/train/train.hpp>
#include <map>
#include <span>

namespace graphonet {

/// A model for a `Potential`: an `Embedding` of each element in `width` features, the `blocks`,
/// which are `Painn` or `SchNet`, and a perceptron that gives each atom's energy.
template <Real T = float, class Blocks = Painn>
Model<T> atomic_model(const Blocks& blocks = {}, Index width = 64) {
  return Model<T>(1, 3)
      .add(Embedding{{119}, width})
      .add(blocks)
      .add(Mlp({(width + 1) / 2, 1}, Silu{}));
}

/// How `train_potential` runs.
struct PotentialTraining {
  Index epochs = 30;            ///< Each goes through all the frames.
  Index atoms_per_step = 100;   ///< A step takes as many frames as have about so many atoms.
  double learning_rate = 4e-3;  ///< At its peak: see `OneCycle`.
  double weight_decay = 0;      ///< As in `AdamW`.
  double energy_weight = 1;     ///< See `ForceSource`.
  Key key{};                    ///< What the order of the frames is drawn from.
  std::function<void(const EpochRecord&)> on_epoch{};  ///< Called after each.
};

/// Moves the reference energies of `potential`, and gives one to each new element, so that its
/// energy for each atom has the least squared error on `frames`. Where they cannot tell elements
/// apart, as if all are one molecule, it makes the smallest such move. A potential that is new, and
/// not traced, first takes the root mean square of the forces as its scale, so that any units train
/// alike. Throws, naming the frame and changing nothing, on one without an energy or forces, and as
/// `compute` does.
template <Real T>
[[gnu::cold]] void fit_energy_scale(Potential<T>& potential, std::span<const Structure> frames) {
  std::map<std::int64_t, Index> place;
  double squares = 0;
  double components = 0;
  detail::for_each_frame(frames, [&](const Structure& frame) {
    detail::require_labels(frame);
    squares += frame.forces.squaredNorm();
    components += static_cast<double>(frame.forces.size());
    for (const std::int64_t element : frame.species) {
      place.try_emplace(element, std::ssize(place));
    }
  });
  const Index count = std::ssize(place);
  Potential<T> trial(potential.model(), potential.parameters(), potential.cutoff());
  trial.energy_scale() = potential.energy_scale();
  if (potential.is_new() && squares > 0) {
    trial.energy_scale().scale = std::sqrt(squares / components);
  }
  auto& references = trial.energy_scale().references;
  for (const auto& entry : place) {
    references.try_emplace(entry.first, 0);
  }
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(count, count);
  Eigen::VectorXd moments = Eigen::VectorXd::Zero(count);
  detail::for_each_frame(frames, [&](const Structure& frame) {
    const auto atoms = static_cast<double>(frame.size());
    Eigen::VectorXd shares = Eigen::VectorXd::Zero(count);
    for (const std::int64_t element : frame.species) {
      shares[place[element]] += 1 / atoms;
    }
    gram.noalias() += shares * shares.transpose();
    moments += (frame.energy.value_or(0) - trial.compute(frame).energy) / atoms * shares;
  });
  const auto [values, vectors] = detail::symmetric_eigen(gram);
  for (Index k = 0; k < count; ++k) {
    const bool is_told = values[k] > 1e-11 * values[count - 1];
    const double move = is_told ? vectors.col(k).dot(moments) / values[k] : 0;
    for (const auto& [element, row] : place) {
      references[element] += move * vectors(row, k);
    }
  }
  potential.energy_scale() = trial.energy_scale();
}

/// Trains `potential` on the energies and forces of `frames`, by `train` on a `ForceSource`, with
/// `fit_energy_scale` before and after. Throws as those do.
template <Real T>
[[gnu::cold]] TrainResult train_potential(Potential<T>& potential,
                                          std::span<const Structure> frames,
                                          const PotentialTraining& options = {}) {
  fit_energy_scale(potential, frames);
  const ForceSource<T> source(potential, frames, options.energy_weight);
  const auto size = std::max<Index>(options.atoms_per_step, 1);
  const AdamW rule{.learning_rate = options.learning_rate, .weight_decay = options.weight_decay};
  const auto report = [&](const TrainState<T>& state) {
    if (options.on_epoch) {
      options.on_epoch(state.history.back());
    }
  };
  TrainResult result =
      train(source.model(), potential.parameters(), source, FixedSize{size}, MeanSquaredError{},
            OneCycle{rule, options.epochs * source.steps(size)},
            {.epochs = options.epochs, .key = options.key, .clip_norm = 1, .on_epoch = report});
  if (result.end != TrainEnd::diverged) {
    fit_energy_scale(potential, frames);
  }
  return result;
}

}  // namespace graphonet

GRAPHONET_COMPILE(fit_energy_scale)
GRAPHONET_COMPILE(train_potential)
