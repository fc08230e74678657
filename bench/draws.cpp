#include <benchmark/benchmark.h>

#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/train/neighbor_source.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <timing.hpp>

// A batch of 1,024 nodes or seeds, with 16 features, from a random graph of mean degree 20.
namespace graphonet::bench::draws {

template <class Source, class Options>
void time_draws(benchmark::State& state, const Options& options) {
  const Index nodes = state.range(0);
  const BlockGraphon w(Matrix<double>::Constant(1, 1, 20 / static_cast<double>(nodes)));
  const Source source(sample(w, nodes, Key{1}).to_graph(), Matrix<float>::Ones(nodes, 16),
                      Matrix<float>::Ones(nodes, 1), {}, options);
  std::uint64_t seed = 0;
  time_warm(state, [&] { benchmark::DoNotOptimize(source(1024, Key{seed++})); });
}

void subgraphs(benchmark::State& state, NodeSelection selection) {
  time_draws<SubgraphSource<float>>(state, SubgraphSourceOptions{.selection = selection});
}

void neighbors(benchmark::State& state) {
  time_draws<NeighborSource<float>>(state, NeighborSourceOptions{.fanouts = {5}});
}

void at_two_sizes(benchmark::internal::Benchmark* timed) {
  // A fixed count builds each graph only once.
  in_milliseconds(timed->Arg(100'000)->Arg(10'000'000)->Iterations(2000));
}

BENCHMARK_CAPTURE(subgraphs, uniform, NodeSelection::uniform)
    ->Name("draws/uniform")
    ->Apply(at_two_sizes);
BENCHMARK_CAPTURE(subgraphs, stratified, NodeSelection::stratified)
    ->Name("draws/stratified")
    ->Apply(at_two_sizes);
BENCHMARK_CAPTURE(subgraphs, regions, NodeSelection::regions)
    ->Name("draws/regions")
    ->Apply(at_two_sizes);
BENCHMARK_CAPTURE(subgraphs, clusters, NodeSelection::clusters)
    ->Name("draws/clusters")
    ->Apply(at_two_sizes);
BENCHMARK(neighbors)->Name("draws/neighbors")->Apply(at_two_sizes);

}  // namespace graphonet::bench::draws
