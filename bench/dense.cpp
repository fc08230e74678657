#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <timing.hpp>

namespace graphonet::bench::dense {

constexpr Index headline_nodes = 8000;

/// Its density is 0.454.
template <Real T = float>
SampledGraph<T> draw_graph(Index nodes, EdgeStorage storage = EdgeStorage::automatic) {
  return sample<T>(ExponentialGraphon{.scale = 0.8, .rate = 2}, nodes, Key{1},
                   {.latents = LatentRule::grid, .storage = storage});
}

template <Real T>
void time_sampled_shift(benchmark::State& state, const SampledGraph<T>& graph, Index width) {
  time_shift<T>(state, graph, width);
  state.counters["bytes"] = static_cast<double>(graph.bytes());
}

void time_filters(benchmark::State& state, Index nodes) {
  Model<float> model{1};
  model.add(GraphFilter{.width = 32, .taps = 4}).add(Relu{});
  model.add(GraphFilter{.width = 32, .taps = 4}).add(Relu{});
  model.add(GraphFilter{.width = 1, .taps = 4});
  time_step<float>(state, model, draw_graph(nodes));
}

void shift(benchmark::State& state) { time_sampled_shift(state, draw_graph(headline_nodes), 32); }

void step(benchmark::State& state) { time_filters(state, headline_nodes); }

template <Real T>
void shift_of_width(benchmark::State& state) {
  time_sampled_shift(state, draw_graph<T>(headline_nodes), state.range(0));
}

template <EdgeStorage Kind>
void shift_in_storage(benchmark::State& state) {
  time_sampled_shift(state, draw_graph(headline_nodes, Kind), 32);
}

/// The peak is that of the whole process, so run this one alone.
void large_step(benchmark::State& state) {
  time_filters(state, 100'000);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_bytes"] = 1024 * static_cast<double>(usage.ru_maxrss);
}

BENCHMARK(shift)->Name("headline/dense_shift")->Apply(in_milliseconds);
BENCHMARK(step)->Name("headline/dense_step")->Apply(in_milliseconds);
BENCHMARK(shift_of_width<float>)->Name("dense/shift_float")->Apply(at_widths);
BENCHMARK(shift_of_width<double>)->Name("dense/shift_double")->Apply(at_widths);
BENCHMARK(shift_in_storage<EdgeStorage::sparse>)
    ->Name("dense/shift_as_sparse")
    ->Apply(in_milliseconds);
BENCHMARK(shift_in_storage<EdgeStorage::matrix_free>)
    ->Name("dense/shift_matrix_free")
    ->Apply(in_milliseconds);
BENCHMARK(large_step)->Name("dense/step_100000_nodes")->Iterations(1)->Apply(in_milliseconds);

}  // namespace graphonet::bench::dense
