#include <functional>
#include <graphonet/graph/unroll.hpp>
#include <graphonet/nn/delayed.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <numeric>
#include <support/catch.hpp>
#include <support/center.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::delayed_tests {

/// Its filters widen, keep the width and narrow, so both orders of shifting and mixing are met.
template <Real T>
Model<T> deep_model() {
  Model<T> model(3);
  model.add(GraphFilter{.width = 11, .taps = 3}).add(Tanh{});
  model.add(Residual(GraphFilter{.width = 11, .taps = 2}, Tanh{}));
  model.add(GraphFilter{.width = 2, .taps = 4}).add(Linear{.width = 2});
  return model;
}

/// One tick of each of `agents`, who hear only what their neighbours sent before it.
template <Real T>
Matrix<T> step_each(std::vector<DelayedAgent<T>>& agents, const Vector<T>& parameters,
                    const NeighborGraph<T>& graph, const Matrix<T>& x, bool averages) {
  std::vector<Matrix<T>> inboxes;
  for (Index i = 0; i < graph.size(); ++i) {
    Matrix<T>& inbox = inboxes.emplace_back(graph.neighbors(i).size(), agents[i].message().cols());
    for (Index row = 0; row < inbox.rows(); ++row) {
      inbox.row(row) = agents[graph.neighbors(i)[row]].message();
    }
  }
  Matrix<T> y(graph.size(), 2);
  for (Index i = 0; i < graph.size(); ++i) {
    y.row(i) = averages ? agents[i].step(parameters, x.row(i), inboxes[i])
                        : agents[i].step(parameters, x.row(i), inboxes[i], graph.weights(i));
  }
  return y;
}

TEMPLATE_TEST_CASE("whole trajectories, ticks and agents agree", "", float, double) {
  using T = TestType;
  const Normalization normalization =
      GENERATE(Normalization::by_eigenvalue, Normalization::random_walk);
  const Model<T> model = deep_model<T>();
  const Vector<T> parameters = model.initialize(Key{1});
  const std::vector<Index> sizes{20, 20, 20, 26, 26, 9, 1, 30, 30, 30, 30, 30, 30, 30, 30};
  const Matrix<T> x = random_matrix<T>(std::reduce(sizes.begin(), sizes.end()), 3, 2);
  NeighborGraph<T> graph({.radius = 0.8, .normalization = normalization});
  DelayedSwarm<T> swarm(model);
  swarm.bind(std::cref(graph));
  std::vector<DelayedAgent<T>> agents;
  std::vector<Graph<T>> graphs;
  Matrix<T> by_tick(x.rows(), 2);
  Matrix<T> by_agent(x.rows(), 2);
  Index first = 0;
  for (const Index n : sizes) {
    graph.rebuild(random_matrix<T>(n, 2, first));
    graphs.push_back(graph.to_graph());
    while (std::ssize(agents) != n) {
      std::ssize(agents) < n ? void(agents.emplace_back(model)) : agents.pop_back();
    }
    by_tick.middleRows(first, n) = swarm.step(parameters, x.middleRows(first, n));
    by_agent.middleRows(first, n) = step_each<T>(agents, parameters, graph, x.middleRows(first, n),
                                                 normalization == Normalization::random_walk);
    CHECK(distance(agents.back().message(), swarm.messages().bottomRows(1)) <= rounding<T>);
    first += n;
  }
  const Matrix<T> whole = predict(model, parameters, unroll_in_time(graphs), x);
  CHECK(distance(by_tick, whole) <= rounding<T>);
  CHECK(distance(by_agent, whole) <= rounding<T>);
  CHECK(swarm.messages().cols() == 2 * 3 + 11 + 3 * 2);
}

TEST_CASE("a filter that runs tick by tick follows the delayed recursion") {
  const Index width = GENERATE(2, 5);
  Model<double> model(3);
  model.add(GraphFilter{.width = width, .taps = 3, .bias = false});
  const Vector<double> parameters = model.initialize(Key{1});
  DelayedSwarm<double> swarm(model);
  for (int flight = 0; flight < 2; ++flight) {
    Matrix<double> z = Matrix<double>::Zero(7, 9);
    for (int tick = 0; tick < 5; ++tick) {
      const Graph<double> graph = awkward_graph(7, 20, tick);
      z.rightCols(6) = dense(graph).lazyProduct(z.leftCols(6)).eval();
      z.leftCols(3) = random_matrix(7, 3, tick);
      swarm.bind(graph);
      CHECK(distance(swarm.step(parameters, z.leftCols(3)),
                     z.lazyProduct(model.parameter(parameters, "0.weight"))) <= rounding<double>);
    }
    swarm.reset();
  }
}

/// y(t) = S(t)·x(t − 1), on three agents that have each sent their own input once.
struct Echo {
  static Model<double> model() {
    return Model<double>(1).add(GraphFilter{.width = 1, .taps = 2, .bias = false});
  }
  const Vector<double> parameters = Eigen::Vector2d(0, 1);
  const Matrix<double> x = Eigen::Vector3d(1, 2, 3);
  DelayedSwarm<double> swarm{model()};

  Echo() {
    swarm.reserve({.nodes = 4});
    swarm.bind(Matrix<double>::Identity(3, 3));
    swarm.step(parameters, x);
  }
};

TEST_CASE_METHOD(Echo, "messages follow agents that are renumbered") {
  CHECK_THROWS_WITH(swarm.renumber(std::vector<Index>{0, 3}), says("no node 3"));
  CHECK_THROWS_WITH(swarm.renumber(std::vector<Index>(5)), says("5 agents"));
  swarm.renumber(std::vector<Index>{2, -1, 0});
  CHECK(distance(swarm.step(parameters, x), Eigen::Vector3d(3, 0, 1)) == 0);
}

TEST_CASE_METHOD(Echo, "a tick that is refused has not happened") {
  CHECK_THROWS_WITH(swarm.step(parameters, x * HUGE_VAL), says("must be finite"));
  CHECK_THROWS_WITH(swarm.step(parameters, Matrix<double>::Zero(3, 2)), says("needs 3 x 1"));
  CHECK_THROWS_WITH(swarm.step(Vector<double>::Zero(3), x), says("2 parameters"));
  CHECK_THROWS_WITH(swarm.reserve({.nodes = 4, .batch = 2}), says("batch of 2"));
  swarm.bind(Matrix<double>::Identity(5, 5));
  CHECK_THROWS_WITH(swarm.step(parameters, Matrix<double>::Zero(5, 1)),
                    says("5 agents") && says("capacity of 4"));
  CHECK(distance(swarm.messages(), x) == 0);
}

TEST_CASE_METHOD(Echo, "an agent checks its inbox, and may have none") {
  DelayedAgent<double> agent(model());
  CHECK(agent.step(parameters, x.row(1), Matrix<double>())(0) == 0);
  CHECK_THROWS_WITH(agent.step(parameters, x.row(0), x.transpose()), says("has 3 numbers"));
  CHECK_THROWS_WITH(agent.step(parameters, x.row(0), x, std::vector{1.0}), says("1 weights"));
  CHECK_THROWS_WITH(agent.step(parameters, x.row(0), Eigen::Vector2d(1, std::nan(""))),
                    says("message 1"));
  CHECK(agent.step(parameters, x.row(0), agent.message())(0) == 2);
}

TEST_CASE("a model without a filter sends nothing") {
  const Model<double> model = Model<double>(2).add(Tanh{});
  const Matrix<double> x = random_matrix(4, 2, 1);
  const Matrix<double> expected = x.array().tanh();
  DelayedSwarm<double> swarm(model);
  swarm.bind(awkward_graph(4, 6, 1));
  CHECK(distance(swarm.step({}, x), expected) <= rounding<double>);
  DelayedAgent<double> agent(model);
  CHECK(distance(agent.step({}, x.row(0), swarm.messages()), expected.row(0)) <= rounding<double>);
}

struct Reverse {
  bool needs_whole_graph = false;

  LayerInfo describe(Index width) const {
    return {.type = "Reverse",
            .width = width,
            .graph = Convention{},
            .needs_whole_graph = needs_whole_graph,
            .is_local = true};
  }
  static void forward(const Pass<double>& pass) {
    pass.shift_transposed(pass.input(), pass.output());
  }
  static void backward(const Pass<double>& pass) {
    pass.shift(pass.output_gradient(), pass.input_gradient());
  }
};

TEST_CASE("layers that cannot be delayed are refused") {
  const auto swarm_with = [](const auto& layer) {
    return DelayedSwarm<double>(Model<double>(2).add(Tanh{}).add(layer));
  };
  CHECK_THROWS_WITH(swarm_with(GraphFilter{.width = 1, .convention = {.loops = SelfLoops::added}}),
                    says("GraphFilter at layer 1") && says("rewrites the graph"));
  CHECK_THROWS_WITH(swarm_with(Reverse{true}), says("Reverse at layer 1") && says("all nodes"));
  CHECK_THROWS_WITH(swarm_with(Reverse{}), says("transpose"));
  CHECK_THROWS_WITH(swarm_with(Center{}), says("layer 1, Center") && says("is_local"));
}

}  // namespace graphonet::test::delayed_tests
