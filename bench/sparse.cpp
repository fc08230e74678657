#include <cstdlib>
#include <graphonet/data/read.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <timing.hpp>

namespace graphonet::bench::sparse {

constexpr Index headline_nodes = 169'343;
constexpr Index headline_edges = 1'166'243;

enum class Kind : std::uint8_t { uniform, directed, power_law };

/// The headline graph's mean degree on `nodes` nodes. In the power law an end falls on node ⌊n·u³⌋.
template <Real T = float>
Graph<T> draw_graph(Index nodes, Kind kind = Kind::uniform) {
  Random random(Key{1});
  const auto end = [&] {
    return static_cast<Index>(static_cast<double>(nodes) *
                              std::pow(random.uniform(), kind == Kind::power_law ? 3 : 1));
  };
  std::vector<Edge> edges((kind == Kind::directed ? 2 : 1) * nodes * headline_edges /
                          headline_nodes);
  for (Edge& edge : edges) {
    edge = {end(), end(), 1.0 / 14};
  }
  const Graph<T> graph = from_edges<T>(
      nodes, edges, {.undirected = kind != Kind::directed, .duplicates = DuplicatePolicy::first});
  return kind == Kind::power_law ? normalize(graph, Normalization::symmetric) : graph;
}

template <Real T>
void time_filters(benchmark::State& state, const Graph<T>& graph, Index width) {
  Model<T> model(width);
  model.add(GraphFilter{.width = width, .taps = 4})
      .add(Relu{})
      .add(GraphFilter{.width = width, .taps = 4});
  time_step<T>(state, model, graph);
}

void shift(benchmark::State& state) { time_shift<float>(state, draw_graph(headline_nodes), 64); }

void step(benchmark::State& state) { time_filters(state, draw_graph(headline_nodes), 64); }

void shift_of_width(benchmark::State& state) {
  time_shift<float>(state, draw_graph(headline_nodes), state.range(0));
}

void step_of_width(benchmark::State& state) {
  time_filters(state, draw_graph(headline_nodes / 10), state.range(0));
}

template <Real T, Kind GraphKind>
void step_of_kind(benchmark::State& state) {
  time_filters(state, draw_graph<T>(headline_nodes / 10, GraphKind), 64);
}

void step_on_one_thread(benchmark::State& state) {
  const ThreadScope one(1);
  step_of_kind<float, Kind::uniform>(state);
}

void step_on_data(benchmark::State& state, const char* file) {
  if (const char* folder = std::getenv("GRAPHONET_DATA")) {
    const Graph graph = read_dataset(std::filesystem::path(folder) / file).graph;
    time_filters(state, normalize(graph, Normalization::symmetric), 64);
  } else {
    state.SkipWithError("GRAPHONET_DATA is not set");
  }
}

void step_of_size(benchmark::State& state) { time_filters(state, draw_graph(state.range(0)), 64); }

/// The headline shift as Eigen alone does it.
template <int Order>
void eigen_shift(benchmark::State& state) {
  const Eigen::SparseMatrix<float, Order> s = draw_graph(headline_nodes).to_sparse();
  const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Order> x =
      Random(Key{2}).normal_matrix(headline_nodes, 64);
  auto y = x;
  time_warm(state, [&] { y.noalias() = s * x; });
}

BENCHMARK(shift)->Name("headline/sparse_shift")->Apply(in_milliseconds);
BENCHMARK(step)->Name("headline/sparse_step")->Apply(in_milliseconds);
BENCHMARK(shift_of_width)->Name("sparse/shift_width")->Apply(at_widths);
BENCHMARK(step_of_width)->Name("sparse/step_width")->Apply(at_widths);
BENCHMARK(step_of_kind<double, Kind::uniform>)->Name("sparse/step_double")->Apply(in_milliseconds);
BENCHMARK(step_of_kind<float, Kind::directed>)
    ->Name("sparse/step_directed")
    ->Apply(in_milliseconds);
BENCHMARK(step_of_kind<float, Kind::power_law>)
    ->Name("headline/power_law_step")
    ->Apply(in_milliseconds);
BENCHMARK(step_on_one_thread)->Name("sparse/step_one_thread")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(step_on_data, cora, "cora.npz")
    ->Name("headline/cora_step")
    ->Apply(in_milliseconds);
BENCHMARK_CAPTURE(step_on_data, tolokers, "tolokers.npz")
    ->Name("headline/tolokers_step")
    ->Apply(in_milliseconds);
BENCHMARK_CAPTURE(step_on_data, computers, "amazon_computers.npz")
    ->Name("headline/computers_step")
    ->Apply(in_milliseconds);
BENCHMARK(step_of_size)
    ->Name("scaling/sparse_step")
    ->Arg(headline_nodes / 10)
    ->Arg(headline_nodes)
    ->Arg(headline_nodes * 10)
    ->Apply(in_milliseconds);
BENCHMARK(eigen_shift<Eigen::RowMajor>)
    ->Name("eigen/sparse_shift_row_major")
    ->Apply(in_milliseconds);
BENCHMARK(eigen_shift<Eigen::ColMajor>)
    ->Name("eigen/sparse_shift_column_major")
    ->Apply(in_milliseconds);

}  // namespace graphonet::bench::sparse
