#include <graphonet/nn/layers/attention_matrix.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/ops/columns.hpp>
#include <support/layer_laws.hpp>

// Models that are more than a chain: several inputs and outputs, and shared parameters.
namespace graphonet::test::branching_models_tests {

using B = Builder<double>;
using V = Value<double>;

double gradient_error(const Model<double>& model) {
  return check_gradients(model, lively_parameters(model),
                         random_batch(model, awkward_batch({4, 0, 3})), MeanSquaredError{})
      .error;
}

std::vector<std::string> slot_names(const Model<double>& model) {
  std::vector<std::string> names;
  for (const ParameterSlot& slot : model.parameter_slots()) {
    names.push_back(slot.name);
  }
  return names;
}

/// Gives a value on the nodes, and two more outputs, on the edges and on the graphs.
V three_heads(B& builder, const V& x) {
  const V h = builder.apply(Linear{.width = 2},
                            concat(x, at_graph(builder.input("state", Domain::graphs(), 1))));
  const V e = builder.edge_features() * at_source(h);
  builder.output("edges", e);
  builder.output("graphs", pool(h, Aggregation::sum));
  return h + aggregate(e, Aggregation::mean);
}

TEST_CASE("the gradient of several outputs is the sum of each one's") {
  const Model<double> model = Model<double>(3, 2).add(&three_heads);
  const Graph<double> graph = awkward_batch({4, 0, 3});
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, graph, 2);
  Workspace workspace(model);
  Outcome expected = outcome_of(workspace, parameters, batch);
  const std::vector<ValueInfo> outputs = model.outputs();
  REQUIRE(outputs.size() == 3);
  CHECK((outputs[1].domain == Domain::edges() && outputs[2].domain == Domain::graphs()));
  for (std::size_t k = 1; k < 3; ++k) {
    const std::string& name = outputs[k].name;
    const Model<double> alone = Model<double>(3, 2).add([k](B& builder, const V& x) {
      const V h = builder.apply(Linear{.width = 2},
                                concat(x, at_graph(builder.input("state", Domain::graphs(), 1))));
      return k == 1 ? builder.edge_features() * at_source(h) : pool(h, Aggregation::sum);
    });
    const Batch<double> own = random_batch(alone, graph, 2);
    const Outcome part = outcome_of(alone, parameters, own);
    CHECK(distance(Matrix<double>(workspace.output(name)), part[0]) < 1e-14);
    workspace.set_output_gradient(name, own.target);
    for (std::size_t j = 1; j < part.size(); ++j) {
      expected[j] += part[j];
    }
  }
  Vector<double> gradient;
  workspace.backward(parameters, batch.target, gradient);
  CHECK(largest_gap({expected[0], gradient, workspace.input_gradient(),
                     workspace.input_gradient("edge_features"), workspace.input_gradient("state")},
                    expected) < 1e-13);
  // The further gradients last only until the next pass.
  CHECK(same_bits(outcome_of(workspace, parameters, batch), outcome_of(model, parameters, batch)));
}

TEST_CASE("keeping the layers' outputs changes no bit, and lists edges in the user's order") {
  Model<double> model(2, 2);
  model.add(Linear{.width = 2}).add([](B& builder, const V& x) {
    return at_source(x) + builder.edge_features();
  });
  const Model<double> half = model;
  model.add(Linear{.width = 2}).add(Pool{});
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, awkward_batch({4, 0, 3}));
  Workspace workspace(model);
  CHECK(same_bits(outcome_of(workspace, parameters, batch, {.keep_outputs = true}),
                  outcome_of(model, parameters, batch)));
  CHECK(distance(Matrix<double>(workspace.layer_output(1)),
                 predict(half, Vector<double>(parameters.head(6)), batch)) == 0);
}

TEST_CASE("two sets of nodes exchange messages along pairs") {
  const auto exchange = [](auto& builder, auto variables) {
    const auto constraints = builder.input("constraints", Domain::nodes("constraints"), 1);
    const Domain terms = Domain::pairs("terms", "", "constraints");
    const auto a = builder.input("coefficients", terms, 1);
    const auto slack = constraints - aggregate(a * at_source(variables, terms), Aggregation::sum);
    builder.output("slack", slack);
    return aggregate_at_source(a * at_target(slack, terms), Aggregation::sum);
  };
  Workspace workspace(Model<double>(1).add(exchange));
  workspace.bind(from_edges<double>(3, {}));
  workspace.set_input("constraints", Matrix<double>{{10}, {20}});
  workspace.set_input("coefficients", Matrix<double>{{2}, {3}, {4}});
  workspace.set_pairs("terms", std::vector<Pair>{{2, 1}, {0, 0}, {0, 1}});
  CHECK(Matrix<double>(workspace.predict({}, Matrix<double>{{1}, {7}, {5}})) ==
        Matrix<double>{{45}, {0}, {12}});
  CHECK(Matrix<double>(workspace.output("slack")) == Matrix<double>{{7}, {6}});

  laws::all(Model<double>(2).add(Linear{.width = 1}).add(exchange),
            Model<float>(2).add(Linear{.width = 1}).add(exchange), awkward_batch({4, 0, 3}));
}

TEST_CASE("forces are the gradient of an energy") {
  // Springs of length 1, whose stiffness is the edge's weight.
  const Model<double> model = Model<double>(2).add([](B& builder, const V& position) {
    const V gap = at_source(position) - at_target(position);
    return pool(0.5 * builder.edge_weights() * pow(sqrt(row_dot(gap, gap)) - 1, 2),
                Aggregation::sum);
  });
  const Graph<double> graph = awkward_batch({4, 0, 3});
  Batch<double> batch = random_batch(model, graph);
  batch.target.setConstant(-1);
  const Matrix<double> position = batch.input.to_dense();
  Matrix<double> force = Matrix<double>::Zero(7, 2);
  for (const auto [a, b, stiffness] : edge_list(graph)) {
    const double length =
        std::hypot(position(a, 0) - position(b, 0), position(a, 1) - position(b, 1));
    for (Index j = 0; a != b && j < 2; ++j) {
      const double pull = stiffness * (length - 1) * (position(a, j) - position(b, j)) / length;
      force(a, j) -= pull;
      force(b, j) += pull;
    }
  }
  CHECK(distance(outcome_of(model, {}, batch)[2], force) < 1e-14);
}

/// `shared` must be `separate` with both halves of its parameters equal.
void check_sharing(const Model<double>& shared, const Model<double>& separate) {
  const Vector<double> parameters = lively_parameters(shared);
  const Index count = parameters.size();
  REQUIRE(separate.parameter_count() == 2 * count);
  Vector<double> both(2 * count);
  std::copy_n(parameters.data(), count, std::copy_n(parameters.data(), count, both.data()));
  const Batch<double> batch = random_batch(shared, awkward_graph(8, 22, 3), 2);
  Outcome expected = outcome_of(separate, both, batch, {.training = true});
  for (Index i = 0; i < count; ++i) {
    expected[1](i, 0) += expected[1](count + i, 0);
  }
  expected[1].conservativeResize(count, 1);
  CHECK(largest_gap(outcome_of(shared, parameters, batch, {.training = true}), expected) < 1e-13);
}

template <class L>
void check_ways_to_share(const L& layer) {
  const Model<double> first = Model<double>(2).add(layer).add(Tanh{});
  const Model<double> separate = Model<double>(first).add(layer);
  check_sharing(Model<double>(first).add(Tied(0, layer)), separate);
  check_sharing(Model<double>(2).add([&](B& builder, const V& x) {
    return builder.apply("both", layer, builder.apply(Tanh{}, builder.apply("both", layer, x)));
  }),
                separate);
}

TEST_CASE("layers that share parameters add their gradients, composed or hand-written") {
  check_ways_to_share(Gcn{.width = 2});
  check_ways_to_share(GraphFilter{.width = 2});
  check_ways_to_share(Sequence(Gat{.width = 2}, BatchNorm{}, Mlp{3, 2}));
}

TEST_CASE("an operation may share one parameter of a hand-written layer, before it or after") {
  const auto reuse = [](B& builder, const V& x) { return x * builder.shared_parameter("0.bias"); };
  Model<double> model(2);
  model.add(GraphFilter{.width = 2}).add(reuse).add(Tied(0, GraphFilter{.width = 2})).add(reuse);
  CHECK(slot_names(model) == std::vector<std::string>{"0.weight", "0.bias"});
  CHECK(gradient_error(model) < 1e-7);
}

TEST_CASE("hand-written layers may branch from one value, and take edges or graphs") {
  Model<double> model(2, 2);
  model.add(Linear{.width = 2}).add([](B& builder, const V& x) {
    const V filtered = builder.apply(GraphFilter{.width = 2}, x);
    const V attended = builder.apply(Residual(Gat{.width = 2}, Tanh{}), x);
    const V e = builder.apply(Silu{}, builder.edge_features());
    return filtered * attended + builder.apply(Tanh{}, x) * aggregate(e, Aggregation::sum);
  });
  model.add(Skip{.span = 1}).add(Pool{}).add(Residual(Tanh{}));
  CHECK(gradient_error(model) < 1e-7);
}

TEST_CASE("a layer's attention is its softmax over the edges, whatever it records first") {
  const Model<double> model = Model<double>(1).add([](B& builder, const V& x) {
    const V y = x + aggregate(edge_softmax(at_source(x, Domain::pairs())), Aggregation::sum);
    builder.output("attention", edge_softmax(0 * at_source(x)));
    return y;
  });
  Workspace workspace(model);
  outcome_of(workspace, {}, random_batch(model, from_edges<double>(2, {{1, 0}, {0, 0}, {0, 1}})));
  CHECK(Matrix<double>(attention_matrix(workspace, 0)) == Matrix<double>{{0.5, 0.5}, {1, 0}});
}

TEST_CASE("a model whose categories count from 1 can reserve") {
  const Model<double> model = Model<double>(1).add(
      [](B& builder, const V& x) { return embed(x - 1, builder.parameter({"table", 2, 1}), {2}); });
  Workspace workspace(model);
  workspace.reserve({.nodes = 3});
  workspace.bind(from_edges<double>(1, {}));
  const Vector<double> table{{5, 7}};
  CHECK(workspace.predict(table, Matrix<double>{{2}})(0, 0) == 7);
  CHECK_THROWS_WITH(workspace.predict(table, Matrix<double>{{0}}), says("holds -1"));
}

TEST_CASE("a summary lists the inputs, layers and outputs") {
  const Model<double> model = Model<double>(3, 2)
                                  .add(Mlp{4, 3})
                                  .add(BatchNorm{})
                                  .add([](B& builder, const V& x) {
                                    builder.output("ends", at_source(x));
                                    return x;
                                  })
                                  .add(Pool{});
  CHECK(model.summary() ==
        "layer  name           rows    width  parameters\n"
        "in     input          nodes       3\n"
        "in     edge_features  edges       2\n"
        "0      Mlp            nodes       3          31\n"
        "1      BatchNorm      nodes       3          12\n"
        "2      Function       nodes       3           0\n"
        "3      Pool           graphs      3           0\n"
        "out    ends           edges       3\n"
        "43 parameters, of which 6 are not trained\n");
  CHECK(slot_names(model)[2] == "0.1.weight");
}

}  // namespace graphonet::test::branching_models_tests
