#include <graphonet/nn/layers/attention.hpp>
#include <graphonet/nn/layers/attention_matrix.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gat_v2.hpp>
#include <support/layer_laws.hpp>

namespace graphonet::test::attention_tests {

/// −Σ_k w_k·(z_ik − z_jk)², with learnt w.
struct Nearness {
  static Index parameter_count(Index width) { return width; }

  template <Real T>
  T value(const ScoreInput<T>& edge) const {
    return -edge.parameters.dot((edge.target - edge.source).cwiseAbs2());
  }

  template <Real T>
  void backward(const ScoreInput<T>& edge, T slope, ScoreGradient<T>& gradient) const {
    const auto gap = edge.target - edge.source;
    gradient.target -= 2 * slope * edge.parameters.cwiseProduct(gap);
    gradient.source += 2 * slope * edge.parameters.cwiseProduct(gap);
    gradient.parameters -= slope * gap.cwiseAbs2();
  }
};

/// The softmax of `score(i, j)` over the edges of `graph`, with one loop at each node.
Matrix<double> plain_softmax(const Graph<double>& graph,
                             const std::function<double(Index, Index)>& score) {
  Matrix<double> p = Matrix<double>::Zero(graph.size(), graph.size());
  for (Index i = 0; i < graph.size(); ++i) {
    for (const Index j : graph.neighbors(i)) {
      p(i, j) += std::exp(score(i, j));
    }
    p(i, i) = std::exp(score(i, i));
    p.row(i) /= p.row(i).sum();
  }
  return p;
}

TEST_CASE("each attention layer is its formula, for every head and signal, at ragged widths") {
  const Index width = GENERATE(1, 4, 11, 37);
  const std::string type = GENERATE("gat", "gatv2", "dot", "nearness");
  const auto graph = awkward_graph(150, 500, 1);
  Model<double> model(2);
  if (type == "gat") {
    model.add(Gat{.width = width, .heads = 2, .bias = false});
  } else if (type == "gatv2") {
    model.add(GatV2{.width = width, .heads = 2, .bias = false, .shared_weights = true});
  } else if (type == "dot") {
    model.add(Attention<>{.width = width, .heads = 2, .bias = false});
  } else {
    model.add(Attention<Nearness>{.width = width, .heads = 2, .bias = false});
  }
  const auto parameters = model.initialize(Key{2});
  const auto x = random_matrix(150, 4, 3);
  Workspace workspace(model);
  workspace.bind(graph, 2);
  const Matrix<double> y = workspace.forward(parameters, x);
  for (Index channel = 0; channel < 4; ++channel) {
    const Index signal = channel / 2;
    const Index head = channel % 2;
    const auto own = [&](const char* name) { return model.parameter(parameters, name).row(head); };
    const auto weight =
        model.parameter(parameters, type == "gatv2" ? "0.source_weight" : "0.weight");
    const Matrix<double> z =
        x.middleCols(2 * signal, 2).lazyProduct(weight.middleCols(head * width, width));
    const Matrix<double> p = plain_softmax(graph, [&](Index i, Index j) {
      if (type == "gat") {
        const double sum =
            own("0.source_attention").dot(z.row(j)) + own("0.target_attention").dot(z.row(i));
        return std::max(sum, 0.2 * sum);
      }
      if (type == "gatv2") {
        return own("0.attention").dot((z.row(i) + z.row(j)).cwiseMax(0.2 * (z.row(i) + z.row(j))));
      }
      return type == "dot" ? z.row(i).dot(z.row(j)) / std::sqrt(width)
                           : -own("0.score").dot((z.row(i) - z.row(j)).cwiseAbs2());
    });
    INFO(type << ", width " << width << ", channel " << channel);
    CHECK(distance(Matrix<double>(attention_matrix(workspace, 0, head, signal)), p) < 1e-12);
    CHECK(distance(y.middleCols(channel * width, width), p.lazyProduct(z)) < 1e-12);
  }
}

TEMPLATE_TEST_CASE("attention scores of 1000 and 1001 do not overflow", "", float, double) {
  Model<TestType> model(1);
  model.add(Gat{.width = 1, .bias = false});
  const Vector<TestType> parameters{{1, 1, 0}};
  Workspace workspace(model);
  workspace.bind(from_edges<TestType>(2, {{0, 1}, {1, 0}}));
  workspace.forward(parameters, Matrix<TestType>{{1000}, {1001}});
  const Matrix<double> expected{{0.268941, 0.731059}, {0.268941, 0.731059}};
  CHECK(distance(Matrix<TestType>(attention_matrix(workspace, 0)), expected) < 1e-6);
}

TEST_CASE("attention dropout drops shares after the softmax, for each head apart") {
  constexpr Index nodes = 60;
  Model<double> model(nodes);
  model.add(Gat{.width = nodes, .heads = 2, .dropout = 0.25, .bias = false});
  Vector<double> parameters = model.initialize(Key{1});
  const Matrix<double> identity = Matrix<double>::Identity(nodes, nodes);
  model.parameter(parameters, "0.weight") = identity.replicate(1, 2);
  Workspace workspace(model);
  workspace.bind(Graph<double>(Matrix<double>::Ones(nodes, nodes)));
  const Matrix<double> dropped = workspace.forward(parameters, identity, {.training = true});
  const Matrix<double> kept = dropped.array().sign();
  for (const Index head : {0, 1}) {
    const Matrix<double> p = attention_matrix(workspace, 0, head);
    CHECK(distance(p.rowwise().sum(), Vector<double>::Ones(nodes)) < 1e-12);
    CHECK(distance(dropped.middleCols(head * nodes, nodes),
                   p.cwiseProduct(kept.middleCols(head * nodes, nodes)) / 0.75) < 1e-12);
  }
  CHECK_THAT(kept.mean(), near(0.75, 0.02));
  CHECK_THAT(kept.leftCols(nodes).cwiseProduct(kept.rightCols(nodes)).mean(), near(0.5625, 0.03));
  CHECK(workspace.predict(parameters, identity).minCoeff() > 0);
}

TEST_CASE("attention layers obey the layer laws") {
  check_layer_laws(3, Gat{.width = 9, .heads = 2, .dropout = 0.3, .residual = true});
  check_layer_laws(3, Gat{.width = 2, .heads = 3, .concat = false, .loops = SelfLoops::as_given});
  check_layer_laws(2, Gat{.width = 1, .negative_slope = -0.5, .residual = true, .bias = false});
  check_layer_laws(3, GatV2{.width = 9, .heads = 2, .dropout = 0.3, .residual = true});
  check_layer_laws(3, GatV2{.width = 2,
                            .heads = 3,
                            .concat = false,
                            .loops = SelfLoops::removed,
                            .bias = false,
                            .shared_weights = true});
  check_layer_laws(3, Attention<>{.width = 5, .heads = 2, .concat = false, .residual = true});
  check_layer_laws(3, Attention<Nearness>{.width = 3, .heads = 2, .dropout = 0.3});
}

TEST_CASE("attention refuses wrong settings, and a read-out of what is not there") {
  Model<double> model(1);
  CHECK_THROWS_WITH(model.add(Gat{.width = 1, .heads = 0}), says("Gat has heads = 0"));
  CHECK_THROWS_WITH(model.add(GatV2{.width = -1, .heads = -1}), says("GatV2 has width = -1"));
  CHECK_THROWS_WITH(model.add(Attention<>{.width = 1, .dropout = 2}), says("rate of 2"));
  CHECK_THROWS_WITH(model.add(Gat{.width = 1, .negative_slope = HUGE_VAL}), says("slope = inf"));
  model.add(Gat{.width = 1, .heads = 2}).add(Linear{.width = 1});
  const auto parameters = model.initialize(Key{1});
  const auto x = random_matrix(5, 1, 2);
  Workspace workspace(model);
  workspace.bind(awkward_graph(5, 9, 3));
  workspace.predict(parameters, x);
  CHECK_THROWS_WITH(attention_matrix(workspace, 0), says("needs a forward pass"));
  workspace.forward(parameters, x);
  CHECK_THROWS_WITH(attention_matrix(workspace, 2), says("no layer 2"));
  CHECK_THROWS_WITH(attention_matrix(workspace, 1), says("Linear, which has no attention"));
  CHECK_THROWS_WITH(attention_matrix(workspace, 0, 2), says("no head 2"));
  CHECK_THROWS_WITH(attention_matrix(workspace, 0, 0, 1), says("no signal 1"));
  workspace.bind(awkward_graph(5, 12, 4));
  CHECK_THROWS_WITH(attention_matrix(workspace, 0), says("needs a forward pass"));
}

}  // namespace graphonet::test::attention_tests
