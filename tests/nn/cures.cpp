#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/appnp.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <support/layer_laws.hpp>

namespace graphonet::test::cures_tests {

constexpr Index nodes = 60;

Matrix<double> identity() { return Matrix<double>::Identity(nodes, nodes); }

Graph<double> complete() { return Graph<double>(Matrix<double>::Ones(nodes, nodes)); }

/// The last layer's output for X = I, which shows the operator that a model applies.
Matrix<double> operator_of(const Model<double>& model, const ForwardOptions& options) {
  Workspace workspace(model);
  workspace.bind(complete());
  return workspace.forward(Vector<double>(), identity(), options);
}

Appnp one_shift(Normalization normalization) {
  return {.steps = 1, .alpha = 0, .normalization = normalization, .loops = SelfLoops::as_given};
}

TEST_CASE("DropEdge drops both directions together, keeps loops, and only in training") {
  const auto model =
      Model<double>(nodes).add(DropEdge{.rate = 0.3}).add(one_shift(Normalization::none));
  const Matrix<double> s = operator_of(model, {.training = true, .key = Key{1}});
  CHECK(distance(s, s.transpose()) == 0);
  CHECK(distance(s, s.cwiseAbs2()) == 0);
  CHECK(s.trace() == nodes);
  CHECK_THAT((s.sum() - nodes) / (nodes * (nodes - 1)), near(0.7, 0.04));
  CHECK(distance(operator_of(model, {.training = true, .key = Key{1}}), s) == 0);
  CHECK(distance(operator_of(model, {.training = true, .key = Key{2}}), s) == 1);
  CHECK(distance(operator_of(model, {}), dense(complete())) == 0);
}

TEST_CASE("layers normalise after DropEdge, and a second one draws from the whole graph") {
  const auto walk = Model<double>(nodes).add(DropEdge{}).add(one_shift(Normalization::random_walk));
  CHECK(distance(operator_of(walk, {.training = true}).rowwise().sum(),
                 Vector<double>::Ones(nodes)) < 1e-12);
  auto model = Model<double>(nodes).add(DropEdge{.rate = 1}).add(one_shift(Normalization::none));
  CHECK(distance(operator_of(model, {.training = true}), identity()) == 0);
  model.add(DropEdge{.rate = 0.2}).add(one_shift(Normalization::none));
  CHECK_THAT(operator_of(model, {.training = true}).mean(), near(0.8, 0.04));
}

TEST_CASE("Appnp's dropout does not compound over steps") {
  // On loops alone, a node's output is 2³ if it survives three independent halvings, else 0.
  const auto model = Model<double>(1).add(Appnp{.steps = 3, .alpha = 0, .dropout = 0.5});
  Workspace workspace(model);
  workspace.bind(from_edges<double>(4000, {}));
  const Matrix<double> y =
      workspace.forward(Vector<double>(), Matrix<double>::Ones(4000, 1), {.training = true});
  CHECK(y.maxCoeff() == 8);
  CHECK_THAT(y.mean(), near(1, 0.15));
}

TEST_CASE("Gcn2 takes its initial features from before the first one's dropout") {
  Model<double> model(3);
  model.add(Tanh{})
      .add(Dropout{})
      .add(DropEdge{})
      .add(Gcn2{.theta = 0.5})
      .add(Relu{})
      .add(Dropout{});
  model.add(Gcn2{.alpha = 1, .theta = 0, .layer = 2});
  Workspace workspace(model);
  workspace.bind(awkward_graph(9, 30, 1));
  const auto x = random_matrix(9, 3, 2);
  CHECK(distance(workspace.forward(model.initialize(Key{3}), x, {.training = true}),
                 x.array().tanh().matrix()) < 1e-15);
}

TEST_CASE("the norms take features that are all alike") {
  for (const auto& model : {Model<double>(2).add(PairNorm{}),
                            Model<double>(2).add(PairNorm{.scale_individually = true}),
                            Model<double>(2).add(LayerNorm{}),
                            Model<double>(2).add(LayerNorm{.scope = NormScope::graph})}) {
    const auto parameters = model.initialize(Key{1});
    Workspace workspace(model);
    workspace.bind(from_edges<double>(4, {}));
    CHECK(workspace.forward(parameters, Matrix<double>::Ones(4, 2), {.input_gradient = true})
              .isZero());
    Vector<double> gradient;
    workspace.backward(parameters, random_matrix(4, 2, 2), gradient);
    CHECK(workspace.input_gradient().allFinite());
  }
}

TEST_CASE("the cures obey the layer laws") {
  check_layer_laws(3, Dropout{}, Gcn2{.theta = 0.5}, Tanh{}, Dropout{}, Gcn2{.alpha = 0.3});
  check_layer_laws(2, Linear{.width = 3}, Gcn2{.alpha = 1},
                   Gcn2{.theta = 1, .layer = 2, .shared_weights = false});
  check_layer_laws(3, Appnp{.steps = 4});
  check_layer_laws(3, Linear{.width = 2}, Appnp{.steps = 3, .dropout = 0.4});
  check_layer_laws(2, Appnp{.steps = 0});
  check_layer_laws(3, PairNorm{.scale = 2});
  check_layer_laws(3, Linear{.width = 9}, PairNorm{.scale_individually = true});
  check_layer_laws(9, LayerNorm{});
  check_layer_laws(3, LayerNorm{.scope = NormScope::graph, .bias = false});
  check_layer_laws(3, LayerNorm{.affine = false});
  check_layer_laws(3, DropEdge{}, Gcn{.width = 2}, GraphFilter{.width = 2}, DropEdge{.rate = 0.2},
                   Gat{.width = 2, .heads = 2, .dropout = 0.2});
}

TEST_CASE("the cures refuse settings that make no sense") {
  Model<double> model(2);
  CHECK_THROWS_WITH(model.add(Gcn2{.alpha = 1.5}), says("Gcn2 has alpha = 1.5"));
  CHECK_THROWS_WITH(model.add(Gcn2{.theta = -1}), says("theta = -1"));
  CHECK_THROWS_WITH(model.add(Gcn2{.layer = 0}), says("layer = 0"));
  CHECK_THROWS_WITH(model.add(Gcn2{.initial = 3}), says("input of layer 3"));
  CHECK_THROWS_WITH(model.add(Appnp{.steps = -1}), says("steps = -1"));
  CHECK_THROWS_WITH(model.add(Appnp{.normalization = Normalization::laplacian}), says("symmetric"));
  CHECK_THROWS_WITH(model.add(PairNorm{.epsilon = 0}), says("epsilon = 0"));
  CHECK_THROWS_WITH(model.add(LayerNorm{.epsilon = -1}), says("epsilon = -1"));
  CHECK_THROWS_WITH(model.add(DropEdge{.rate = -0.1}), says("rate of -0.1"));
  model.add(Gcn2{}).add(Linear{.width = 3});
  CHECK_THROWS_WITH(model.add(Gcn2{}), says("joins the 2 features"));
}

}  // namespace graphonet::test::cures_tests
