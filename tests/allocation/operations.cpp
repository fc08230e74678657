#include <allocation/counter.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/layers/with_edge_features.hpp>
#include <graphonet/nn/objective.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <support/catch.hpp>
#include <support/operations.hpp>
#include <support/trials.hpp>

namespace graphonet::test::operations_tests {

constexpr Capacity capacity{.nodes = 40, .entries = 120, .batch = 2, .graphs = 4, .pairs = 40};

/// The last is as large as the capacity allows.
std::vector<Graph<float>> changing_graphs() {
  return {awkward_batch<float>({4, 0, 3}), awkward_batch<float>({0}),
          awkward_graph<float>(40, 9, 1), with_reverse_edges(awkward_graph<float>(5, 50, 2)),
          awkward_batch<float>({10, 0, 25, 5}, 3)};
}

TEST_CASE("after reserve, no operation allocates on graphs, edge features and pairs that change") {
  const std::vector<Graph<float>> graphs = changing_graphs();
  for (const OperationCase& operation : operation_cases<float>(6, 2)) {
    INFO(operation.name);
    const Model<float> model = operation.model<float>();
    const Vector<float> parameters = model.initialize({});
    Workspace<float> workspace(model);
    workspace.reserve(capacity);
    for (const Graph<float>& graph : graphs) {
      const Batch<float> batch = random_batch(model, graph, graph.size() == 40 ? 2 : 1);
      CAPTURE(graph.size(), graph.entries());
      CHECK(allocations_in([&] {
              workspace.bind_batch(batch);
              workspace.predict(parameters, batch.input);
            }) == 0);
    }
  }
}

/// Trains once on the largest graph, and counts what the steps on all of them then allocate.
std::int64_t allocations_in_training(const Model<float>& model,
                                     const std::vector<Graph<float>>& graphs) {
  Vector<float> parameters = model.initialize({});
  Workspace<float> workspace(model);
  Vector<float> gradient;
  std::uint64_t steps = 0;
  const auto step = [&](const Graph<float>& graph) {
    const Batch<float> batch = random_batch(model, graph);
    return allocations_in([&] {
      loss_gradient(workspace, parameters, batch, MeanSquaredError{}, gradient,
                    {.training = true, .key = Key{++steps}, .input_gradient = true});
      workspace.update_statistics(parameters);
    });
  };
  CHECK(step(graphs.back()) > 0);
  std::int64_t count = 0;
  for (const Graph<float>& graph : graphs) {
    count += step(graph);
  }
  return count;
}

/// A graph finds its transpose when that is first asked for, which is not the workspace's doing.
std::vector<Graph<float>> transposed_already(std::vector<Graph<float>> graphs) {
  for (const Graph<float>& graph : graphs) {
    detail::transposed_rows(graph);
  }
  return graphs;
}

TEST_CASE("after one training step, no operation allocates in another of that size or less") {
  const std::vector<Graph<float>> graphs = transposed_already(changing_graphs());
  for (const OperationCase& operation : operation_cases<float>(6, 2)) {
    INFO(operation.name);
    CHECK(allocations_in_training(operation.model<float>(), graphs) == 0);
  }
}

Model<float> edge_network() {
  Model<float> model(2, 2);
  model.add(DropEdge{}).add(EdgeNodeBlock(Mlp{8, 2}, Mlp{8, 2})).add(BatchNorm{});
  return model.add(WithEdgeFeatures(Gat{.width = 4, .heads = 2})).add(GraphNorm{}).add(Pool{});
}

TEST_CASE("an edge network allocates nothing in training, however many edges are drawn") {
  const Graph<float> graph = awkward_batch<float>({10, 0, 25, 5}, 3);
  CHECK(allocations_in_training(edge_network(), std::vector(10, graph)) == 0);
}

TEST_CASE("an edge network allocates nothing on a neighbour graph with relative positions") {
  constexpr Capacity swarm{.nodes = 60, .entries = 1000};
  const Model<float> model = edge_network();
  const Vector<float> parameters = model.initialize({});
  NeighborGraph<float> graph({.radius = 0.7});
  Workspace<float> workspace(model);
  graph.reserve(swarm);
  workspace.reserve(swarm);
  workspace.bind(std::cref(graph));
  Matrix<float> room(swarm.entries, 2);
  Matrix<float> output(1, 8);
  for (const Index agents : {7, 0, 60, 1, 33}) {
    const Matrix<float> positions = noise<float>(agents, 2, agents);
    CHECK(allocations_in([&] {
            graph.rebuild(positions);
            const View<float> gaps(room.data(), graph.edge_count(), 2);
            graph.relative_positions(positions, gaps);
            workspace.set_edge_features(gaps);
            output = workspace.predict(parameters, positions);
          }) == 0);
    CHECK(output == predict(model, parameters,
                            {.graph = graph.to_graph(),
                             .input = positions,
                             .edge_features = room.topRows(graph.edge_count())}));
  }
}

}  // namespace graphonet::test::operations_tests
