#include <graphonet/nn/delayed.hpp>
#include <graphonet/nn/layers/edge_conv.hpp>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/layers/embedding.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/graph_conv.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/jumping_knowledge.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/layers/sequence.hpp>
#include <limits>
#include <support/catch.hpp>
#include <support/trials.hpp>

// What is refused when a model is built, and when it runs.
namespace graphonet::test::bad_models_tests {

using B = Builder<double>;
using V = Value<double>;

/// Adds one of everything that a failure must take back, and then goes wrong.
struct Faulty {
  V (*fault)(B& builder, const V& x);

  V build(B& builder, const V& x) const {
    builder.input("extra", Domain::nodes("extra"), 1);
    builder.output("spare", at_source(builder.apply(Sequence(Linear{.width = 7}, BatchNorm{}), x),
                                      Domain::pairs()));
    builder.set_edge_features(concat(builder.edge_features(), builder.edge_weights()));
    return fault(builder, x);
  }
};

TEST_CASE("a mismatch names the layer and both sides, and leaves the model as it was") {
  struct Mistake {
    V (*fault)(B&, const V&);
    std::vector<std::string> parts;
  };
  const std::vector<Mistake> mistakes{
      {[](B&, const V& x) { return x + slice(x, 0, 2); },
       {"4 features on the nodes", "2 features on the nodes"}},
      {[](B&, const V& x) { return x * at_source(x); },
       {"4 features on the nodes", "4 features on the edges"}},
      {[](B&, const V& x) { return concat(x, pool(x, Aggregation::sum)); },
       {"concat", "on the nodes", "on the graphs"}},
      {[](B&, const V& x) { return at_source(x) - at_source(x, Domain::edges(SelfLoops::added)); },
       {"on the edges with 4", "loops added"}},
      {[](B&, const V& x) { return row_dot(x, x, 3); }, {"4 features", "3 heads"}},
      {[](B& b, const V& x) { return linear(x, b.parameter({"w", 3, 2})); },
       {"4 features", "3 fixed row"}},
      {[](B& b, const V& x) { return layer_norm(x, b.parameter({"w", 1, 3})); },
       {"4 features", "3 features"}},
      {[](B&, const V& x) { return slice(x, 3, 2); }, {"2 features from number 3", "4 features"}},
      {[](B&, const V& x) { return aggregate(x, Aggregation::sum); }, {"edges or pairs", "nodes"}},
      {[](B&, const V& x) { return at_graph(x); }, {"on the graphs", "on the nodes"}},
      {[](B&, const V& x) { return shifted(at_source(x)); }, {"on the nodes", "on the edges"}},
      {[](B&, const V& x) { return at_source(x, Domain::pairs("p", "extra")); },
       {"nodes 'extra'", "on the nodes"}},
      {[](B&, const V& x) { return at_source(x, Domain::pairs("p", "", "unknown")); },
       {"'unknown'"}},
      {[](B&, const V& x) { return x / 0; }, {"inf", "not finite"}},
      {[](B& b, const V& x) { return b.apply(GraphFilter{.width = 2}, at_source(x)); },
       {"in shift", "on the edges"}},
      {[](B& b, const V& x) { return b.apply_tied(0, Linear{.width = 5}, x); },
       {"'0.weight' as 4 x 5", "3 x 4"}},
      {[](B& b, const V& x) {
         return b.apply_tied(0, PairNorm{}, x) * b.shared_parameter("0.gain");
       },
       {"'0.gain'"}},
      {[](B& b, const V&) { return b.input("extra", Domain::graphs(), 2); },
       {"on the graphs", "nodes 'extra'"}},
      {[](B& b, const V&) { return b.layer_output(1); }, {"layer 1, which does not come before"}},
      {[](B&, const V&) { return V(); }, {"empty Value"}},
  };
  const auto begun = [] { return Model<double>(3, 2).add(Linear{.width = 4}); };
  const Gine last(Linear{.width = 2});
  const Model<double> expected = begun().add(last);
  Model<double> model = begun();
  for (const auto& [fault, parts] : mistakes) {
    for (const std::string& part : parts) {
      CHECK_THROWS_WITH(model.add(Faulty{fault}), says("layer 1, Faulty") && says(part));
    }
  }
  model.add(last);
  CHECK(model.summary() == expected.summary());
  const Batch<double> batch = random_batch(expected, awkward_graph(5, 9, 1));
  CHECK(same_bits(outcome_of(model, lively_parameters(model), batch),
                  outcome_of(expected, lively_parameters(expected), batch)));
}

TEST_CASE("layers say what they lack") {
  const Linear two{.width = 2};
  CHECK_THROWS_WITH(Model<double>(2).add(Gine(two)),
                    says("layer 0, Gine") && says("Model(input_width, edge_width)"));
  CHECK_THROWS_WITH(Model<double>(2, 3).add(Gine(two, {.project_edges = false})),
                    says("Gine") && says("3 edge features") && says("2 node features"));
  CHECK_THROWS_WITH(Model<double>(2, 3).add(EdgeNodeBlock(two, two)),
                    says("EdgeNodeBlock") && says("2 new") && says("3 on the edges"));
  CHECK_THROWS_WITH(Model<double>(2).add(Pool{}).add(EdgeConv(two)),
                    says("layer 1, EdgeConv") && says("graphs"));
  CHECK_THROWS_WITH(Model<double>(2).add(Embedding{{3}, 2}), says("1 columns") && says("has 2"));
  CHECK_THROWS_WITH(Model<double>(2).add(JumpingKnowledge{}), says("no layer before it"));
  CHECK_THROWS_WITH(Model<double>(2).add(BatchNorm{.momentum = 2}),
                    says("BatchNorm") && says("momentum is 2"));
  CHECK_THROWS_WITH(Model<double>(2).add(Tanh{}).add(Tied(0, two)),
                    says("Tied") && says("'0.weight'"));
}

TEST_CASE("a value does not outlive its layer") {
  V kept;
  Model<double> model(2);
  model.add([&](B&, const V& x) { return kept = x; });
  CHECK_THROWS_WITH(model.add([&](B&, const V& x) { return x + kept; }),
                    says("Builder::layer_output"));
  CHECK(model.depth() == 1);
}

/// Takes edge features, categories, a row for each graph, and pairs.
Model<double> demanding() {
  return Model<double>(2, 2).add(Gine(Linear{.width = 2})).add([](B& builder, const V& x) {
    const V kinds =
        builder.apply(Embedding{{3}, 2}, builder.input("categories", Domain::nodes(), 1));
    return at_source(x + kinds + at_graph(builder.input("state", Domain::graphs(), 1)),
                     Domain::pairs());
  });
}

TEST_CASE("bad data is refused with its values, and the workspace goes on") {
  const Model<double> model = demanding();
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> good = random_batch(model, awkward_batch({4, 0, 3}));
  const Outcome expected = outcome_of(model, parameters, good);
  Workspace workspace(model);
  using Data = Batch<double>;
  const auto refusal = [&](void (*spoil)(Data&)) {
    Data bad = good;
    spoil(bad);
    std::string message;
    try {
      outcome_of(workspace, parameters, bad);
    } catch (const Error& error) {
      message = error.what();
    }
    CHECK(same_bits(outcome_of(workspace, parameters, good), expected));
    return message;
  };
  CHECK_THAT(refusal([](Data& d) { d.edge_features = noise<double>(13, 2, 1); }),
             says("'edge_features' has 13 rows") && says("14 listed edges"));
  CHECK_THAT(refusal([](Data& d) { d.edge_features = noise<double>(14, 3, 1); }),
             says("3 columns") && says("2 features"));
  CHECK_THAT(refusal([](Data& d) { d.edge_features = noise<double>(14, 4, 1); }),
             says("4 columns") && says("1 signal"));
  CHECK_THAT(refusal([](Data& d) { d.edge_features = {}; }),
             says("needs the input 'edge_features'"));
  CHECK_THAT(refusal([](Data& d) { d.inputs.erase("state"); }), says("needs the input 'state'"));
  CHECK_THAT(refusal([](Data& d) { d.inputs["state"] = noise<double>(2, 1, 1); }),
             says("2 rows") && says("3 graphs"));
  CHECK_THAT(refusal([](Data& d) { d.pairs.clear(); }), says("needs the pairs 'pairs'"));
  CHECK_THAT(refusal([](Data& d) { d.pairs["pairs"][1] = {7, 0}; }),
             says("pair 1") && says("7 -> 0") && says("7 sources"));
  CHECK_THAT(refusal([](Data& d) { d.inputs["categories"] = Matrix<double>::Constant(7, 1, 3); }),
             says("layer 1") && says("holds 3") && says("0 to 2"));
  CHECK_THAT(refusal([](Data& d) { d.inputs["categories"] = Matrix<double>::Constant(7, 1, -1); }),
             says("holds -1"));
  CHECK_THAT(refusal([](Data& d) { d.inputs["categories"] = Matrix<double>::Constant(7, 1, 0.5); }),
             says("holds 0.5"));

  const Matrix<double> nan =
      Matrix<double>::Constant(14, 2, std::numeric_limits<double>::quiet_NaN());
  CHECK_THROWS_WITH(workspace.set_edge_features(nan), says("'edge_features'") && says("nan"));
  CHECK_THROWS_WITH(workspace.predict(parameters, good.input),
                    says("needs the input 'edge_features'"));
  CHECK_THROWS_WITH(workspace.set_input("sate", nan), says("no input called 'sate'"));
  CHECK_THROWS_WITH(workspace.set_pairs("links", {}), says("no pairs called 'links'"));
  CHECK_THROWS_WITH(workspace.output("scores"), says("no output called 'scores'"));
}

TEST_CASE("edges that were merged cannot carry features") {
  const Model<double> model = Model<double>(2, 2).add(Gine(Linear{.width = 2}));
  const Batch<double> batch = random_batch(model, from_edges<double>(2, {{0, 1}, {0, 1}}));
  CHECK_THROWS_WITH(predict(model, lively_parameters(model), batch), says("keep"));
}

TEST_CASE("edges, graphs and pairs past the capacity are refused") {
  const Model<double> model = demanding();
  const Batch<double> batch = random_batch(model, awkward_batch({4, 0, 3}));
  const auto run = [&](const Capacity& capacity) {
    Workspace workspace(model);
    workspace.reserve(capacity);
    workspace.bind_batch(batch);
    return workspace.predict(lively_parameters(model), batch.input).rows();
  };
  CHECK(run({.nodes = 7, .entries = 14, .graphs = 3, .pairs = 7}) == 7);
  CHECK_THROWS_WITH(run({.nodes = 7, .entries = 13, .graphs = 3, .pairs = 7}),
                    says("14") && says("of 13") && says("Capacity::entries"));
  CHECK_THROWS_WITH(run({.nodes = 7, .entries = 14, .graphs = 2, .pairs = 7}),
                    says("3 rows") && says("of 2") && says("Capacity::graphs"));
  CHECK_THROWS_WITH(run({.nodes = 7, .entries = 14, .graphs = 3, .pairs = 6}),
                    says("7 pairs") && says("of 6"));
}

TEST_CASE("statistics need a training pass, and a variance that is not negative") {
  const Model<double> model = Model<double>(2).add(BatchNorm{});
  const Batch<double> batch = random_batch(model, awkward_graph(5, 9, 1));
  Vector<double> parameters = model.initialize({});
  Workspace workspace(model);
  outcome_of(workspace, parameters, batch);
  CHECK_THROWS_WITH(workspace.update_statistics(parameters), says("training set"));
  model.parameter(parameters, "0.running_var")(0, 1) = -2;
  CHECK_THROWS_WITH(predict(model, parameters, batch),
                    says("BatchNorm") && says("feature 1 is -2"));
}

TEST_CASE("with delays, layers that need edges or all nodes are refused by name") {
  const Linear two{.width = 2};
  const Model<double> first = Model<double>(2).add(GraphConv{.width = 2}).add(BatchNorm{});
  const auto after = [&](const auto& layer) {
    return DelayedSwarm<double>(Model<double>(first).add(layer));
  };
  CHECK_NOTHROW(after(Mlp{2, 2}));
  CHECK_THROWS_WITH(after(EdgeConv(two)), says("EdgeConv at layer 2"));
  CHECK_THROWS_WITH(after(Gin(two)), says("Gin at layer 2"));
  CHECK_THROWS_WITH(after(GraphNorm{}), says("GraphNorm at layer 2"));
  CHECK_THROWS_WITH(after(Pool{}), says("Pool at layer 2"));
  CHECK_THROWS_WITH(DelayedSwarm<double>(Model<double>(2, 2).add(Gine(two))),
                    says("Gine at layer 0"));
}

}  // namespace graphonet::test::bad_models_tests
