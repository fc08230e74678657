#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <graphonet/data/xyz.hpp>
#include <graphonet/tasks/train_potential.hpp>
#include <timing.hpp>
#include <vector>

// The model is that of peer_potential.py.
namespace graphonet::bench::potential {

Potential<float> painn() {
  const Model<float> model = atomic_model();
  return {model, model.initialize(Key{3}), 5};
}

/// The first `count` frames. None, with the benchmark skipped, if there is no such file.
std::vector<Structure> aspirin(benchmark::State& state, Index count) {
  const char* const folder = std::getenv("GRAPHONET_DATA");
  const auto path = std::filesystem::path(folder != nullptr ? folder : "") / "aspirin_train.xyz";
  if (!std::filesystem::exists(path)) {
    state.SkipWithError("GRAPHONET_DATA must name a folder that holds aspirin_train.xyz");
    return {};
  }
  static const std::vector<Structure> frames = read_xyz(path);
  return {frames.begin(), frames.begin() + count};
}

/// Unlike the peer's, each call also lists the neighbours, from the candidates of the last search.
void force_call(benchmark::State& state) {
  const ThreadScope one_thread(1);
  Potential potential = painn();
  for (const Structure& frame : aspirin(state, 1)) {
    time_warm(state, [&] { benchmark::DoNotOptimize(potential.compute(frame).energy); });
  }
}

/// Each step joins its batch, and clips its gradient.
void force_step(benchmark::State& state) {
  const std::vector<Structure> frames = aspirin(state, 4);
  if (frames.empty()) {
    return;
  }
  Potential potential = painn();
  train_potential(potential, frames, {.epochs = 1});
  const ForceSource source(potential, frames);
  Workspace workspace(source.model());
  Vector<float> gradient;
  OptimizerState<float> moments;
  time_warm(state, [&] {
    loss_gradient(workspace, potential.parameters(), source(100, Key{1})[0], MeanSquaredError{},
                  gradient, {.training = true});
    gradient /= std::max(gradient.norm(), 1.0F);
    Adam{.learning_rate = 1e-4}.step(potential.parameters(), gradient, moments);
  });
}

/// Energy and forces of a crystal of so many cubic cells along each side, with 8 atoms in each.
void silicon(benchmark::State& state) {
  constexpr double lattice = 5.43;
  const Index side = state.range(0);
  const Index atoms = 8 * side * side * side;
  Structure crystal{.species = std::vector<std::int64_t>(atoms, 14),
                    .positions = 0.05 * Random(Key{1}).normal_matrix<double>(atoms, 3),
                    .cell = {lattice * static_cast<double>(side) * Eigen::Matrix3d::Identity(),
                             {true, true, true}}};
  for (Index atom = 0; atom < atoms; ++atom) {
    for (Index axis = 0, place = atom / 8; axis < 3; ++axis, place /= side) {
      const Index face = atom % 4 != 3 && atom % 4 != axis ? 2 : 0;
      const Index quarters = 4 * (place % side) + face + atom / 4 % 2;
      crystal.positions(atom, axis) += lattice / 4 * static_cast<double>(quarters);
    }
  }
  Potential potential = painn();
  time_warm(state, [&] { benchmark::DoNotOptimize(potential.compute(crystal).energy); });
  state.SetItemsProcessed(state.iterations() * atoms);
}

BENCHMARK(force_call)->Name("headline/force_call")->Apply(in_milliseconds);
BENCHMARK(force_step)->Name("headline/force_step")->Apply(in_milliseconds);
BENCHMARK(silicon)->Name("potential/silicon")->Arg(5)->Arg(24)->Apply(in_milliseconds);

}  // namespace graphonet::bench::potential
