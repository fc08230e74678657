#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <graphonet/data/read.hpp>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/io/traced_files.hpp>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <timing.hpp>
#include <vector>

// The models are those of peer_message_passing.py and peer_solver.py. Each is built by hand, or
// `is_traced` and read from the folder that traced.py writes.
namespace graphonet::bench::message_passing {

constexpr Index width = 64;

/// Data as it arrives, before any graph is built of it.
struct Listed {
  Index nodes = 0;
  std::vector<Edge> edges{};
  std::vector<Index> graph_sizes{};
  Batch<float> batch{};

  Graph<float> graph() const {
    const Graph<float> whole =
        from_edges<float>(nodes, edges, {.duplicates = DuplicatePolicy::keep});
    return graph_sizes.empty() ? whole : batch_graphs(whole, graph_sizes);
  }
};

/// Empty, with the benchmark skipped, if there is no such folder.
std::optional<TracedModel<float>> traced(benchmark::State& state, const std::string& name) {
  const char* const folder = std::getenv("GRAPHONET_TRACED");
  if (folder == nullptr) {
    state.SkipWithError("bench/traced.py runs this");
    return std::nullopt;
  }
  return TracedModel(std::filesystem::path(folder) / (name + ".safetensors"));
}

/// All sources, then all targets.
std::vector<std::int64_t> edge_index(const auto& edges) {
  std::vector<std::int64_t> ends(2 * edges.size());
  for (std::size_t k = 0; k < edges.size(); ++k) {
    ends[k] = edges[k].source;
    ends[edges.size() + k] = edges[k].target;
  }
  return ends;
}

/// Each call takes the next of 40 graphs, and builds it from its list of edges.
void track_inference(benchmark::State& state, bool is_traced) {
  const ThreadScope one_thread(1);
  Model<float> model(3, 4);
  model.add(EdgeNodeBlock(Mlp{40, 40, 4}, Mlp{40, 40, 3}, {.residual = false}))
      .add([](Builder<float>& builder, const Value<float>& x) {
        return builder.apply(Mlp{40, 40, 1},
                             concat(at_target(x), at_source(x), builder.edge_features()));
      })
      .add(Sigmoid{});
  const Vector<float> parameters = model.initialize(Key{3});
  Random random(Key{1});
  std::vector<Listed> events;
  std::vector<std::pair<Matrix<float>, Matrix<float>>> features;
  for (Index nodes = 80; nodes < 120; ++nodes) {
    events.push_back({nodes, std::vector<Edge>(2 * nodes)});
    for (Edge& edge : events.back().edges) {
      edge = {random.below(nodes), random.below(nodes)};
    }
    features.emplace_back(random.normal_matrix(nodes, 3), random.normal_matrix(2 * nodes, 4));
  }
  const Capacity capacity{.nodes = 120, .entries = 240};
  std::size_t next = 0;
  if (is_traced) {
    std::vector<std::vector<std::int64_t>> ends(events.size());
    std::ranges::transform(events, ends.begin(),
                           [](const Listed& x) { return edge_index(x.edges); });
    if (auto net = traced(state, "track_inference")) {
      net->reserve(capacity);
      time_warm(state, [&] {
        next = (next + 1) % events.size();
        net->set("x", features[next].first);
        net->set("edge_index", ends[next]);
        net->set("edge_attr", features[next].second);
        benchmark::DoNotOptimize(net->predict().data());
      });
    }
    return;
  }
  Workspace workspace(model);
  workspace.reserve(capacity);
  time_warm(state, [&] {
    next = (next + 1) % events.size();
    workspace.bind(events[next].graph());
    workspace.set_edge_features(features[next].second);
    benchmark::DoNotOptimize(workspace.predict(parameters, features[next].first).data());
  });
}

/// A square grid with one diagonal in each cell, and every edge in both directions.
Graph<float> mesh(Index side) {
  std::vector<Edge> edges;
  for (Index row = 0; row < side; ++row) {
    for (Index column = 0; column < side; ++column) {
      for (const auto& [down, right] : {std::pair(0, 1), {1, 0}, {1, 1}}) {
        if (row + down < side && column + right < side) {
          const Edge edge{row * side + column, (row + down) * side + column + right};
          edges.insert(edges.end(), {edge, {edge.target, edge.source}});
        }
      }
    }
  }
  return from_edges<float>(side * side, edges);
}

void mesh_step(benchmark::State& state, bool is_traced) {
  Model<float> model(width, width);
  for (int block = 0; block < 4; ++block) {
    const Sequence update(Mlp{width, width}, LayerNorm{});
    model.add(EdgeNodeBlock(update, update));
  }
  const Graph<float> graph = mesh(150);
  Random random(Key{2});
  const Batch<float> batch{.graph = graph,
                           .input = random.normal_matrix(graph.size(), width),
                           .target = random.normal_matrix(graph.size(), width),
                           .edge_features = random.normal_matrix(graph.edge_count(), width)};
  const auto net = is_traced ? traced(state, "mesh_step") : std::nullopt;
  time_steps(state, net ? net->model() : model, [&]() -> const Batch<float>& { return batch; });
}

template <Real T>
Matrix<T> matrix_of(const detail::NpzArchive& file, const std::string& key) {
  return file.with(key, [](const detail::NpyArray& array) { return array.matrix<T>(); });
}

/// The first 50 batches of 32 molecules.
std::vector<Listed> molecules(const std::filesystem::path& path) {
  const detail::Buffer<char> bytes = detail::read_file(path);
  const detail::NpzArchive file(detail::as_text(bytes));
  const std::vector<Index> node_ptr = file.integers("node_ptr");
  const std::vector<Index> edge_ptr = file.integers("edge_ptr");
  const Matrix<double> ends = matrix_of<double>(file, "edge_index");
  const Matrix<float> atoms = matrix_of<float>(file, "x");
  const Matrix<float> bonds = matrix_of<float>(file, "edge_attr");
  const Matrix<float> labels = matrix_of<float>(file, "y");
  std::vector<Listed> batches(50);
  for (Index first = 0; Listed & listed : batches) {
    const Index last = first + 32;
    const Index offset = node_ptr[first];
    listed.nodes = node_ptr[last] - offset;
    for (Index edge = edge_ptr[first]; edge < edge_ptr[last]; ++edge) {
      listed.edges.push_back(
          {static_cast<Index>(ends(0, edge)) - offset, static_cast<Index>(ends(1, edge)) - offset});
    }
    listed.batch = {.input = atoms.middleRows(offset, listed.nodes),
                    .target = labels.middleRows(first, 32),
                    .edge_features = bonds.middleRows(edge_ptr[first], std::ssize(listed.edges))};
    for (; first < last; ++first) {
      listed.graph_sizes.push_back(node_ptr[first + 1] - node_ptr[first]);
    }
  }
  return batches;
}

/// Each step takes the next batch, and builds its graph from its list of edges.
void molecule_step(benchmark::State& state, bool is_traced) {
  const char* const folder = std::getenv("GRAPHONET_DATA");
  if (folder == nullptr || !std::filesystem::exists(std::filesystem::path(folder) / "hiv.npz")) {
    state.SkipWithError("GRAPHONET_DATA must name a folder that holds hiv.npz");
    return;
  }
  static std::vector<Listed> batches = molecules(std::filesystem::path(folder) / "hiv.npz");
  Model<float> model(9, 3);
  model.add(Linear{.width = width});
  for (int block = 0; block < 3; ++block) {
    model.add(Residual(Gine(Mlp{width, width}), BatchNorm{}, Relu{}));
  }
  model.add(Pool{}).add(Linear{.width = 1});
  std::size_t next = 0;
  const auto net = is_traced ? traced(state, "molecule_step") : std::nullopt;
  time_steps(state, net ? net->model() : model, [&]() -> const Batch<float>& {
    Listed& listed = batches[next++ % batches.size()];
    listed.batch.graph = listed.graph();
    return listed.batch;
  });
}

Value<float> solver(Builder<float>& builder, const Value<float>& given) {
  const Domain pairs = Domain::pairs("edges", "", "variables");
  const Value<float> of_variables = builder.input("variables", Domain::nodes("variables"), 19);
  const Value<float> values = builder.input("values", pairs, 1);
  const Linear plain{.width = width};
  const Linear unbiased{.width = width, .bias = false};
  const auto half = [&](const Value<float>& from, const Value<float>& to, bool is_forward) {
    const Value<float> here = builder.apply(plain, to);
    const Value<float> there = builder.apply(unbiased, from);
    const Value<float> messages = builder.apply(Sequence(LayerNorm{}, Relu{}, plain),
                                                builder.apply(unbiased, values) +
                                                    at_source(is_forward ? there : here, pairs) +
                                                    at_target(is_forward ? here : there, pairs));
    const Value<float> sums = is_forward ? aggregate(messages, Aggregation::sum)
                                         : aggregate_at_source(messages, Aggregation::sum);
    return builder.apply(Mlp{width, width}, concat(builder.apply(LayerNorm{}, sums), to));
  };
  const Sequence embedding(LayerNorm{}, plain, Relu{});
  const Value<float> variables = builder.apply(embedding, of_variables);
  const Value<float> constraints = half(variables, builder.apply(embedding, given), false);
  return builder.apply(Mlp{width, 1}, half(constraints, variables, true));
}

/// A set cover of 500 constraints and 1,000 variables, with 25,000 coefficients.
void solver_inference(benchmark::State& state, bool is_traced) {
  Random random(Key{4});
  const Matrix<float> constraints = random.normal_matrix(500, 5);
  const Matrix<float> variables = random.normal_matrix(1000, 19);
  const Matrix<float> values = random.normal_matrix(25'000, 1);
  std::vector<Pair> pairs(values.rows());
  for (Index k = 0; Pair & pair : pairs) {
    pair = {k++ / 50, random.below(variables.rows())};
  }
  if (!is_traced) {
    const Model model = Model<float>(5).add(
        [](Builder<float>& builder, const Value<float>& x) { return solver(builder, x); });
    const Vector<float> parameters = model.initialize(Key{3});
    const Batch<float> batch{.graph = from_edges<float>(constraints.rows(), {}),
                             .input = constraints,
                             .inputs = {{"variables", variables}, {"values", values}},
                             .pairs = {{"edges", pairs}}};
    Workspace workspace(model);
    time_warm(state, [&] {
      workspace.bind_batch(batch);
      benchmark::DoNotOptimize(workspace.predict(parameters, batch.input).data());
    });
  } else if (auto net = traced(state, "solver_inference")) {
    const std::vector<std::int64_t> ends = edge_index(pairs);
    net->set("constraints", constraints);
    net->set("edge_indices", ends);
    net->set("values", values);
    net->set("variables", variables);
    time_warm(state, [&] { benchmark::DoNotOptimize(net->predict().data()); });
  }
}

BENCHMARK_CAPTURE(track_inference, , false)
    ->Name("headline/track_inference")
    ->Apply(in_milliseconds);
BENCHMARK_CAPTURE(mesh_step, , false)->Name("headline/mesh_step")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(molecule_step, , false)->Name("headline/molecule_step")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(solver_inference, , false)->Name("solver_inference")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(track_inference, , true)->Name("traced/track_inference")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(mesh_step, , true)->Name("traced/mesh_step")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(molecule_step, , true)->Name("traced/molecule_step")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(solver_inference, , true)
    ->Name("traced/solver_inference")
    ->Apply(in_milliseconds);

}  // namespace graphonet::bench::message_passing
