#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <graphonet/nn/delayed.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <vector>

namespace graphonet::bench::control {

constexpr NeighborGraphOptions radio{.radius = 2, .normalization = Normalization::random_walk};

Model<float> controller() {
  Model<float> model(6);
  model.add(GraphFilter{.width = 64, .taps = 3}).add(Tanh{}).add(Linear{.width = 2});
  return model;
}

/// Independent layouts, uniform in a square that has the density of 100 agents in 11 m by 11 m.
std::vector<Matrix<float>> layouts(Index agents, Index count) {
  const double side = 1.1 * std::sqrt(static_cast<double>(agents));
  Random random(Key{1});
  std::vector<Matrix<float>> all(count, Matrix<float>(agents, 2));
  for (Matrix<float>& positions : all) {
    std::generate_n(positions.data(), positions.size(),
                    [&] { return static_cast<float>(random.uniform(0, side)); });
  }
  return all;
}

/// Calls `tick(number)`, and reports the median and the 99.9th percentile beside the mean.
template <class Tick>
void time_each(benchmark::State& state, const Tick& tick) {
  std::vector<double> times(state.max_iterations);
  auto last = std::chrono::steady_clock::now();
  for (Index number = 0; state.KeepRunning(); ++number) {
    tick(number);
    const auto now = std::chrono::steady_clock::now();
    times[number] = std::chrono::duration<double, std::micro>(now - last).count();
    last = now;
  }
  std::ranges::sort(times);
  state.counters["median_us"] = times[times.size() / 2];
  state.counters["p99.9_us"] = times[times.size() * 999 / 1000];
}

/// Rebuilds the graph and runs the controller, from the caller's buffers into the caller's.
void time_ticks(benchmark::State& state, Index agents, const NeighborGraphOptions& options) {
  // With a new layout in every tick, the processor cannot learn the graph's branches.
  const Index layout_count = std::max<Index>(100'000 / agents, 16);
  const std::vector<Matrix<float>> positions = layouts(agents, layout_count);
  const Matrix<float> x = Random(Key{2}).normal_matrix(agents, 6);
  Matrix<float> acceleration(agents, 2);
  const Model<float> model = controller();
  const Vector<float> parameters = model.initialize(Key{3});
  const Capacity capacity{.nodes = agents, .entries = 20 * agents};
  NeighborGraph<float> graph(options);
  DelayedSwarm<float> swarm(model);
  graph.reserve(capacity);
  swarm.reserve(capacity);
  swarm.bind(std::cref(graph));
  time_each(state, [&](Index number) {
    graph.rebuild(positions[number % layout_count]);
    acceleration = swarm.step(parameters, x);
    benchmark::DoNotOptimize(acceleration.data());
  });
}

void headline(benchmark::State& state) { time_ticks(state, 100, radio); }

void tick(benchmark::State& state) { time_ticks(state, state.range(0), radio); }

void tick_by_eigenvalue(benchmark::State& state) {
  time_ticks(state, state.range(0), {.radius = 2, .normalization = Normalization::by_eigenvalue});
}

void tick_of_nearest(benchmark::State& state) {
  time_ticks(state, state.range(0), {.nearest = 8, .normalization = Normalization::random_walk});
}

void agent_tick(benchmark::State& state) {
  const Model<float> model = controller();
  const Vector<float> parameters = model.initialize(Key{3});
  DelayedAgent<float> agent(model);
  const Matrix<float> x = Random(Key{2}).normal_matrix(1, 6);
  const Matrix<float> inbox = Random(Key{4}).normal_matrix(9, agent.message().cols());
  time_each(state, [&](Index /*number*/) {
    benchmark::DoNotOptimize(agent.step(parameters, x, inbox).data());
  });
}

void in_microseconds(benchmark::internal::Benchmark* timed) {
  timed->UseRealTime()->Unit(benchmark::kMicrosecond);
}

void at_three_sizes(benchmark::internal::Benchmark* timed) {
  in_microseconds(timed->Arg(100)->Arg(1000)->Arg(10'000));
}

BENCHMARK(headline)->Name("headline/control_tick")->Apply(in_microseconds);
BENCHMARK(tick)->Name("control/tick")->Apply(at_three_sizes);
BENCHMARK(tick_by_eigenvalue)->Name("control/tick_by_eigenvalue")->Apply(at_three_sizes);
BENCHMARK(tick_of_nearest)->Name("control/tick_of_nearest")->Apply(at_three_sizes);
BENCHMARK(agent_tick)->Name("control/agent_tick")->Apply(in_microseconds);

}  // namespace graphonet::bench::control
