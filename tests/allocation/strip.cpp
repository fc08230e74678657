#include <allocation/counter.hpp>
#include <graphonet/nn/delayed.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::strip_tests {

constexpr Index nodes = 2200;
constexpr Index large = detail::cached_bytes / (nodes * sizeof(double)) + 1;

/// The strip is the whole process's, so each case starts by giving it back.
Graph<double> graph_without_strip() {
  detail::strip_memory().bytes = detail::Buffer<std::byte>();
  return awkward_graph(nodes, nodes, 1);
}

TEST_CASE("the first shift of a large signal allocates the strip, and no other does") {
  const AnyShift<double> graph = graph_without_strip();
  const Matrix<double> x = Matrix<double>::Ones(nodes, large);
  Matrix<double> y = x;
  const auto shift = [&](Index width) {
    return allocations_in([&] { graph.apply({x.data(), nodes, width}, {y.data(), nodes, width}); });
  };
  shift(large - 1);  // Starts the threads.
  CHECK(shift(large) == 1);
  CHECK(shift(large) == 0);
}

TEST_CASE("a workspace that has met a size on any operator has the strip") {
  const Graph<double> graph = graph_without_strip();
  Model<double> model(1);
  model.add(GraphFilter{.width = 1, .taps = 2});
  const Vector<double> parameters = model.initialize(Key{1});
  const Matrix<double> x = Matrix<double>::Ones(nodes, large);
  Workspace<double> workspace(model);
  if (GENERATE(false, true)) {
    workspace.reserve({.nodes = nodes, .batch = large});
  } else {
    workspace.bind(detail::UnlistedGraph<double>{graph});
    workspace.predict(parameters, x);
  }
  workspace.bind(graph);
  CHECK(allocations_in([&] { workspace.predict(parameters, x); }) == 0);
}

TEST_CASE("a swarm reserves the strip for its messages") {
  const Graph<double> graph = graph_without_strip();
  Model<double> model(1);
  model.add(GraphFilter{.width = 1, .taps = large + 1});
  const Vector<double> parameters = model.initialize(Key{1});
  const Matrix<double> x = Matrix<double>::Ones(nodes, 1);
  DelayedSwarm<double> swarm(model);
  swarm.reserve({.nodes = nodes});
  swarm.bind(graph);
  CHECK(allocations_in([&] { swarm.step(parameters, x); }) == 0);
  CHECK(swarm.messages().cols() == large);
}

}  // namespace graphonet::test::strip_tests
