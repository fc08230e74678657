#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/gradient.hpp>
#include <graphonet/tasks/potential.hpp>
#include <span>
#include <vector>

namespace graphonet {
namespace detail {

/// Errors give the frame's number, from 1.
template <class Visit>
void for_each_frame(std::span<const Structure> frames, const Visit& visit) {
  require(!frames.empty(), "there are no frames");
  for (std::size_t k = 0; k < frames.size(); ++k) {
    naming(text("frame ", k + 1), [&] { visit(frames[k]); });
  }
}

inline void require_labels(const Structure& frame) {
  require(frame.size() > 0, "it has no atoms");
  require(frame.energy.has_value(),
          "it has no energy; if its key has an unusual name, give that as `energy`");
  require(frame.forces.rows() == frame.size() && frame.forces.cols() == 3, "it has no forces");
}

}  // namespace detail

/// A `Source` of frames, and the model that trains a `Potential` on them under `MeanSquaredError`.
/// That has the potential's parameters. It gives each atom √(3·`energy_weight`) times the mean
/// energy of its frame's atoms, and then its force, in units of the potential's scale. The loss is
/// therefore 3/4 of: `energy_weight` · (error in the energy for each atom)² + mean (error in a
/// force component)².
template <Real T = float>
class ForceSource {
 public:
  /// It keeps what it needs of both. Throws, naming the frame, on one without an energy or forces,
  /// and as `Potential::compute` does. Throws also if the potential is not traced, and has not been
  /// through `fit_energy_scale`.
  ForceSource(const Potential<T>& potential, std::span<const Structure> frames,
              double energy_weight = 1);

  /// The model to give `train`.
  const Model<T>& model() const { return model_; }
  /// How many batches an epoch has, when each has about so many `atoms`.
  Index steps(Index atoms) const { return detail::ceil_div(std::ssize(frames_), frames_in(atoms)); }
  /// All the frames in a random order, in batches of about so many `atoms`, or of one frame.
  std::vector<Batch<T>> operator()(Index atoms, Key key) const;

 private:
  struct Frame {
    std::vector<std::int64_t> species;
    std::vector<double>
        geometry;  ///< The edges' vectors, or for a model without them the positions.
    std::vector<std::int64_t> ends;
    Matrix<T> target;
  };

  Index frames_in(Index atoms) const {
    return std::max<Index>(atoms * std::ssize(frames_) / atoms_, 1);
  }
  Batch<T> joined(std::span<const Index> numbers) const;

  detail::AtomicInputs<T> inputs_;
  Model<T> model_;
  std::vector<Frame> frames_;
  Index atoms_ = 0;
};

template <Real T>
[[gnu::cold]] ForceSource<T>::ForceSource(const Potential<T>& potential,
                                          std::span<const Structure> frames, double energy_weight)
    : inputs_(potential.inputs()), model_(potential.model()) {
  detail::require(detail::is_non_negative(energy_weight), "the energy's weight is ", energy_weight,
                  "; it must not be negative");
  detail::require(!potential.is_new(),
                  "the potential has no reference energies yet; call fit_energy_scale first");
  const double weight = std::sqrt(3 * energy_weight);
  const bool by_edges = inputs_.by_edges();
  model_.add([variable = inputs_.variable(), sign = inputs_.sign, by_edges, weight](
                 Builder<T>& builder, const Value<T>& energy) {
    const Value<T> slopes =
        gradient(energy, builder.input(variable.name, variable.domain, variable.width));
    const Value<T> forces = by_edges ? sign * (aggregate(slopes, Aggregation::sum) -
                                               aggregate_at_source(slopes, Aggregation::sum))
                                     : -slopes;
    const Value<T> atoms = pool(0 * slice(builder.input(), 0, 1) + 1, Aggregation::sum);
    const bool is_summed = energy.domain() != Domain::nodes();
    return concat(weight * at_graph((is_summed ? energy : pool(energy, Aggregation::sum)) / atoms),
                  forces);
  });

  const EnergyScale& units = potential.energy_scale();
  NeighborList pairs(potential.cutoff());
  detail::for_each_frame(frames, [&](const Structure& frame) {
    detail::require_labels(frame);
    inputs_.require_space(frame.cell);
    pairs.update(const_view(frame.positions), frame.cell);
    const ConstView<double> geometry = by_edges ? pairs.vectors() : const_view(frame.positions);
    const double energy = (frame.energy.value_or(0) - units.reference(frame.species)) /
                          static_cast<double>(frame.size());
    Matrix<double> target(frame.size(), 4);
    target.col(0).setConstant(weight * energy);
    target.rightCols(3) = frame.forces;
    frames_.push_back({frame.species,
                       {geometry.data(), geometry.data() + geometry.size()},
                       {pairs.ends().begin(), pairs.ends().end()},
                       (target / units.scale).cast<T>()});
    atoms_ += frame.size();
  });
}

template <Real T>
Batch<T> ForceSource<T>::joined(std::span<const Index> numbers) const {
  Frame all;
  std::vector<std::int64_t> targets;
  std::vector<std::int64_t> frame_of;
  std::vector<T> labels;
  for (std::int64_t place = 0; const Index number : numbers) {
    const Frame& frame = frames_[number];
    const Index edges = std::ssize(frame.ends) / 2;
    for (Index k = 0; k < edges; ++k) {
      all.ends.push_back(std::ssize(all.species) + frame.ends[k]);
      targets.push_back(std::ssize(all.species) + frame.ends[edges + k]);
    }
    all.species.insert(all.species.end(), frame.species.begin(), frame.species.end());
    all.geometry.insert(all.geometry.end(), frame.geometry.begin(), frame.geometry.end());
    labels.insert(labels.end(), frame.target.data(), frame.target.data() + frame.target.size());
    frame_of.resize(all.species.size(), place++);
  }
  all.ends.insert(all.ends.end(), targets.begin(), targets.end());
  detail::Atoms atoms{.species = all.species,
                      .ends = all.ends,
                      .structure_of = frame_of,
                      .structures = std::ssize(numbers)};
  (inputs_.by_edges() ? atoms.vectors : atoms.positions) = all.geometry;
  Batch<T> batch = inputs_.batch(atoms);
  batch.target = ConstView<T>(labels.data(), std::ssize(all.species), 4);
  return batch;
}

template <Real T>
std::vector<Batch<T>> ForceSource<T>::operator()(Index atoms, Key key) const {
  const std::vector<Index> order = Random(key).permutation(std::ssize(frames_));
  std::vector<Batch<T>> batches;
  for (std::span<const Index> rest = order; !rest.empty();) {
    const std::size_t count = std::min<std::size_t>(frames_in(atoms), rest.size());
    batches.push_back(joined(rest.first(count)));
    rest = rest.subspan(count);
  }
  return batches;
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(ForceSource)
