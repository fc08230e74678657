#include <algorithm>
#include <allocation/counter.hpp>
#include <array>
#include <cmath>
#include <functional>
#include <graphonet/nn/delayed.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/edge_conv.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::inference_tests {

// Large enough for the search by cells, and for work to be shared between threads.
constexpr Capacity capacity{.nodes = 500, .entries = 20'000};

/// A caller's own memory, for a swarm that moves and changes its size in every tick.
class Buffers {
 public:
  void move(Index tick) {
    agents_ = tick % 100 == 99 ? capacity.nodes - random_.below(2) * 50 : random_.below(50);
    const double side = std::sqrt(static_cast<double>(agents_));
    std::generate_n(positions_.begin(), 2 * agents_,
                    [&] { return static_cast<float>(random_.uniform(0, side)); });
    std::generate_n(states_.begin(), 6 * agents_,
                    [&] { return static_cast<float>(random_.uniform(-1, 1)); });
  }

  ConstView<float> positions() const { return {positions_.data(), agents_, 2}; }
  ConstView<float> states() const { return {states_.data(), agents_, 6}; }
  View<float> commands() { return {commands_.data(), agents_, 2}; }

 private:
  Random random_{Key{1}};
  Index agents_ = 0;
  std::array<float, 2 * capacity.nodes> positions_{};
  std::array<float, 6 * capacity.nodes> states_{};
  std::array<float, 2 * capacity.nodes> commands_{};
};

Model<float> controller(Index width) {
  Model<float> model(6);
  model.add(GraphFilter{.width = width}).add(Tanh{}).add(Linear{.width = 2});
  return model;
}

TEST_CASE("1,000 ticks of a swarm allocate nothing") {
  const auto [width, normalization] = GENERATE(std::pair(64, Normalization::by_eigenvalue),
                                               std::pair(256, Normalization::random_walk));
  CAPTURE(width);
  const ThreadScope threads(2);
  const Model<float> model = controller(width);
  const Vector<float> parameters = model.initialize(Key{1});
  NeighborGraph<float> graph({.radius = 2, .normalization = normalization});
  DelayedSwarm<float> swarm(model);
  graph.reserve(capacity);
  swarm.reserve(capacity);
  Buffers buffers;
  std::vector<Index> former(capacity.nodes, -1);
  const auto fly = [&] {
    swarm.bind(std::cref(graph));
    for (Index tick = 0; tick < 1000; ++tick) {
      buffers.move(tick);
      graph.rebuild(buffers.positions());
      if (tick % 300 == 7) {
        swarm.renumber(former);
        swarm.reset();
      }
      buffers.commands() = swarm.step(parameters, buffers.states());
    }
  };
  CHECK(allocations_in(fly) == 0);
  CHECK(buffers.commands().norm() > 0);
}

TEST_CASE("1,000 ticks of one agent allocate nothing") {
  const Model<float> model = controller(GENERATE(64, 256));
  const Vector<float> parameters = model.initialize(Key{1});
  DelayedAgent<float> agent(model);
  const Matrix<float> inbox = random_matrix<float>(40, agent.message().cols(), 1);
  const Matrix<double> x = random_matrix(1000, 6, 2);
  const auto fly = [&] {
    for (Index tick = 0; tick < 1000; ++tick) {
      agent.step(parameters, x.row(tick), inbox.topRows(tick % 41));
    }
  };
  CHECK(allocations_in(fly) == 0);
}

TEST_CASE("layers with conventions of their own allocate nothing on a neighbour graph") {
  Model<float> model(6);
  model.add(Gcn{.width = 8}).add(Residual(Gat{.width = 4, .heads = 2}, Relu{}));
  model.add(GraphFilter{.width = 2, .convention = {.normalization = Normalization::laplacian}});
  const Vector<float> parameters = model.initialize(Key{1});
  for (const NeighborGraphOptions& options :
       {NeighborGraphOptions{.radius = 2, .normalization = Normalization::symmetric},
        {.nearest = 6}}) {
    NeighborGraph<float> graph(options);
    Workspace<float> workspace(model);
    graph.reserve(capacity);
    workspace.reserve(capacity);
    workspace.bind(std::cref(graph));
    Buffers buffers;
    const auto fly = [&] {
      for (Index tick = 0; tick < 200; ++tick) {
        buffers.move(tick);
        graph.rebuild(buffers.positions());
        buffers.commands() = workspace.predict(parameters, buffers.states());
      }
    };
    CHECK(allocations_in(fly) == 0);
    CHECK((buffers.commands() == predict(model, parameters, graph.to_graph(), buffers.states())));
  }
}

TEST_CASE("after reserve, an input's gradient allocates nothing") {
  const Model<float> model =
      Model<float>(3).add(Gat{.width = 8}).add(Silu{}).add(EdgeConv(Mlp{8, 1}));
  const Vector<float> parameters = model.initialize(Key{1});
  Workspace<float> workspace(model);
  workspace.reserve({.nodes = 50, .entries = 200}, {.input_gradient = true, .hoist = true});
  const Matrix<float> x = random_matrix<float>(50, 3, 1);
  for (const Index nodes : {9, 50, 20}) {
    const Graph<float> graph = awkward_graph<float>(nodes, 4 * nodes, 1);
    const Matrix<float> ones = Matrix<float>::Ones(nodes, 1);
    float size = 0;
    CHECK(allocations_in([&] {
            workspace.bind(graph);
            workspace.forward(parameters, x.topRows(nodes), {.hoist = true});
            size = workspace.backward(parameters, ones).norm();
          }) == 0);
    CHECK(size > 0);
  }
}

TEST_CASE("a workspace allocates nothing up to its capacity, and refuses more") {
  const Model<float> model = Model<float>(2).add(Gcn{.width = 3});
  const Vector<float> parameters = model.initialize(Key{1});
  Workspace<float> workspace(model);
  workspace.reserve({.nodes = 10, .entries = 30, .batch = 2});
  const Matrix<float> x = random_matrix<float>(11, 6, 1);
  const auto run = [&](const AnyShift<float>& graph, Index batch) {
    return allocations_in([&] {
      workspace.bind(graph, batch);
      workspace.predict(parameters, x.topLeftCorner(graph.size(), 2 * batch));
    });
  };
  CHECK(run(awkward_graph<float>(10, 30, 1), 2) == 0);
  CHECK(run(Matrix<float>::Ones(10, 10), 2) == 0);
  CHECK_THROWS_WITH(run(awkward_graph<float>(10, 31, 1), 1), says("31 entries") && says("of 30"));
  CHECK_THROWS_WITH(run(awkward_graph<float>(11, 30, 1), 1), says("11 nodes") && says("of 10"));
  CHECK_THROWS_WITH(run(awkward_graph<float>(10, 30, 1), 3),
                    says("batch of 3") && says("Capacity::batch"));
  CHECK_THROWS_WITH(workspace.reserve({}), says("0 nodes"));
  CHECK(run(awkward_graph<float>(4, 30, 1), 1) == 0);
}

}  // namespace graphonet::test::inference_tests
