#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <graphonet/data/read.hpp>
#include <graphonet/graph/components.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gat_v2.hpp>
#include <timing.hpp>
#include <vector>

namespace graphonet::bench::attention {

constexpr Index width = 32;
constexpr Index depth = 128;

/// Cora's largest component, or without the data a random graph of its size.
Graph<float> citations(benchmark::State& state) {
  const char* const folder = std::getenv("GRAPHONET_DATA");
  if (folder != nullptr && std::filesystem::exists(std::filesystem::path(folder) / "cora.npz")) {
    state.SetLabel("Cora");
    return largest_component(read_dataset(std::filesystem::path(folder) / "cora.npz").graph).graph;
  }
  state.SetLabel("random graph");
  constexpr Index nodes = 2485;
  Random random(Key{1});
  std::vector<Edge> edges(5069);
  for (Edge& edge : edges) {
    edge = {random.below(nodes), random.below(nodes)};
  }
  return with_reverse_edges(from_edges<float>(nodes, edges));
}

template <class L, class A>
void time_network(benchmark::State& state, const L& layer, const A& activation) {
  Model<float> model{width};
  model.add(layer);
  for (Index more = 1; more < depth; ++more) {
    model.add(activation).add(layer);
  }
  time_step<float>(state, model, citations(state));
}

void step(benchmark::State& state) { time_network(state, Gat{.width = width}, Tanh{}); }

/// Without biases the features and gradients shrink by some twenty decades, and their products are
/// subnormal.
void decaying(benchmark::State& state) {
  time_network(state, Gat{.width = width, .bias = false}, Relu{});
}

void heads(benchmark::State& state) {
  time_network(state, Gat{.width = width / 4, .heads = 4}, Tanh{});
}

void version_2(benchmark::State& state) { time_network(state, GatV2{.width = width}, Tanh{}); }

BENCHMARK(step)->Name("headline/attention_step")->Apply(in_milliseconds);
BENCHMARK(decaying)->Name("attention/decaying")->Apply(in_milliseconds);
BENCHMARK(heads)->Name("attention/four_heads")->Apply(in_milliseconds);
BENCHMARK(version_2)->Name("attention/gat_v2")->Apply(in_milliseconds);

}  // namespace graphonet::bench::attention
