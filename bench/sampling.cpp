#include <benchmark/benchmark.h>

#include <cmath>
#include <graphonet/graphon/array_graphon.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/sample.hpp>
#include <timing.hpp>

namespace graphonet::bench::sampling {

constexpr auto decay = [](double u, double v) { return 0.8 * std::exp(-2 * std::abs(u - v)); };
constexpr double decay_density = 0.4541;
constexpr double mean_degree = 20;

template <Graphon W>
void time_sampling(benchmark::State& state, const W& w, Index nodes,
                   const SamplingOptions& options) {
  std::uint64_t seed = 0;
  while (state.KeepRunning()) {
    const SampledGraph<float> graph = sample(w, nodes, Key{seed++}, options);
    state.counters["entries"] = static_cast<double>(graph.entries());
    state.counters["bytes"] = static_cast<double>(graph.bytes());
  }
}

void dense(benchmark::State& state) {
  const auto on_arrays =
      array_graphon([](float u, const auto& v) { return 0.8F * (-2 * (v - u).abs()).exp(); });
  time_sampling(state, on_arrays, 8000, {.latents = LatentRule::grid});
}

void dense_scalar(benchmark::State& state) {
  time_sampling(state, decay, 8000, {.latents = LatentRule::grid});
}

/// The sampler's own cost, with a graphon that costs next to nothing.
void dense_product(benchmark::State& state) {
  time_sampling(state, [](double u, double v) { return u * v; }, 8000,
                {.latents = LatentRule::grid});
}

/// Four equal blocks, whose nodes are four times as likely to be joined within as between.
void time_blocks(benchmark::State& state, Index nodes) {
  const Matrix<double> ratios = Matrix<double>::Ones(4, 4) + 3 * Matrix<double>::Identity(4, 4);
  const double scale = mean_degree / (ratios.mean() * static_cast<double>(nodes));
  time_sampling(state, BlockGraphon(scale * ratios), nodes, {});
}

void sparse(benchmark::State& state) { time_blocks(state, 1'000'000); }

void sparse_blocks(benchmark::State& state) { time_blocks(state, state.range(0)); }

void sparse_callable(benchmark::State& state) {
  const Index nodes = state.range(0);
  const double sparsity = mean_degree / (decay_density * static_cast<double>(nodes));
  time_sampling(state, decay, nodes, {.sparsity = sparsity, .bound = 0.8});
}

BENCHMARK(dense)->Name("headline/sample_dense")->Apply(in_milliseconds);
BENCHMARK(sparse)->Name("headline/sample_sparse")->Apply(in_milliseconds);
BENCHMARK(dense_scalar)->Name("sampling/dense_scalar")->Apply(in_milliseconds);
BENCHMARK(dense_product)->Name("sampling/dense_product")->Apply(in_milliseconds);
BENCHMARK(sparse_blocks)
    ->Name("sampling/blocks")
    ->Arg(100'000)
    ->Arg(10'000'000)
    ->Apply(in_milliseconds);
BENCHMARK(sparse_callable)
    ->Name("sampling/callable")
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Apply(in_milliseconds);

}  // namespace graphonet::bench::sampling
