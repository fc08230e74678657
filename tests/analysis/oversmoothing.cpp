#include <analysis/small_graphs.hpp>
#include <graphonet/analysis/oversmoothing.hpp>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gat_v2.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::oversmoothing_tests {

const Gcn walk{.width = 3, .normalization = Normalization::random_walk};

template <class... Layers>
Model<double> repeated(Index times, const Layers&... layers) {
  Model<double> model(3);
  for (Index t = 0; t < times; ++t) {
    (model.add(layers), ...);
  }
  return model;
}

OversmoothingReport report_of(const Model<double>& model,
                              const Graph<double>& graph = looped_path(6)) {
  return report_oversmoothing(model, model.initialize(Key{1}), graph,
                              random_matrix(graph.size(), 3, 2));
}

/// Every weight is `scale` · I, and there are no biases.
Vector<double> scaled_identities(const Model<double>& model, double scale) {
  Vector<double> parameters = Vector<double>::Zero(model.parameter_count());
  for (const ParameterSlot& slot : model.parameter_slots()) {
    if (slot.name.ends_with(".weight")) {
      model.parameter(parameters, slot.name).diagonal().setConstant(scale);
    }
  }
  return parameters;
}

Model<double> random_network(Random& random) {
  Model<double> model(3);
  for (Index depth = 1 + random.below(6); depth > 0; --depth) {
    const Index width = 2 + random.below(4);
    if (random.below(4) == 0) {
      model.add(Dropout{}).add(Linear{.width = 4});
    }
    const Index layer = random.below(3);
    layer == 0   ? model.add(Gat{.width = width})
    : layer == 1 ? model.add(GatV2{.width = width})
                 : model.add(Gcn{.width = width, .normalization = Normalization::random_walk});
    const Index activation = random.below(3);
    activation == 0   ? model.add(LeakyRelu{random.uniform(-2, 2)})
    : activation == 1 ? model.add(Tanh{})
                      : model.add(Relu{});
  }
  return model;
}

TEST_CASE("the three factors multiply to mu, and no bound on them is broken") {
  Random random(Key{4});
  int checked = 0;
  for (std::uint64_t trial = 0; trial < 150; ++trial) {
    CAPTURE(trial);
    const Index nodes = 4 + random.below(12);
    const Graph<double> graph = trial % 3 == 0 ? awkward_graph(nodes, 2 * nodes, trial)
                                               : looped_connected(nodes, random.below(9), random);
    const Model<double> model = random_network(random);
    const Vector<double> parameters = 0.7 * random_matrix(model.parameter_count(), 1, trial);
    const Matrix<double> x = random.normal_matrix<double>(nodes, 3);
    const OversmoothingReport report = report_oversmoothing(model, parameters, graph, x);
    REQUIRE(report.split);
    const DecaySplit split = report.split.value_or(DecaySplit{});
    const Matrix<double> y = predict(model, parameters, graph, x);
    const double measured = (y.rowwise() - y.colwise().mean()).norm();
    CHECK(measured <= std::pow(10, split.log10_certificate) + 1e-14 * y.norm());
    if (measured <= 1e-6 * y.norm()) {
      continue;
    }
    ++checked;
    double product = split.start;
    for (std::size_t t = 0; t < split.factors.size(); ++t) {
      for (const auto cause :
           {&DecayCauses::weights, &DecayCauses::graph, &DecayCauses::activation}) {
        product *= split.factors[t].*cause;
        CHECK(split.factors[t].*cause <= split.bounds[t].*cause * (1 + 1e-9));
      }
      CHECK(split.bounds[t].graph <= 1);
    }
    const auto [weights, by_graph, activation] = split.decades;
    CHECK_THAT(product / measured, near(1, 1e-9));
    CHECK_THAT(weights + by_graph + activation, near(std::log10(split.start / measured), 1e-9));
    CHECK_THAT(report.layers.back().mu / measured, near(1, 1e-9));
  }
  CHECK(checked > 100);
}

TEST_CASE("each factor and the graph's bound match a dense computation") {
  const Model<double> model = repeated(3, Gat{.width = 3, .bias = false}, Tanh{});
  const Vector<double> parameters = model.initialize(Key{1});
  const Matrix<double> input = random_matrix(6, 3, 2);
  Workspace<double> workspace(model);
  workspace.bind(looped_path(6));
  workspace.forward(parameters, input, {.keep_outputs = true});
  const auto sd = [](const Matrix<double>& x, const Vector<double>& pi) {
    return std::sqrt(pi.dot(x.rowwise().squaredNorm()) - (x.transpose() * pi).squaredNorm());
  };
  const OversmoothingReport report = report_of(model);
  const DecaySplit split = report.split.value_or(DecaySplit{});
  REQUIRE(split.factors.size() == 3);
  Vector<double> after = Vector<double>::Constant(6, 1.0 / 6);
  double least = 1;
  for (Index t = 2; t >= 0; --t) {
    const Matrix<double> p = attention_matrix(workspace, 2 * t);
    const Matrix<double> x = t == 0 ? input : Matrix<double>(workspace.layer_output(2 * t - 1));
    const Matrix<double> xw = x * model.parameter(parameters, std::to_string(2 * t) + ".weight");
    const Matrix<double> pxw = p * xw;
    const Vector<double> before = p.transpose() * after;
    CHECK_THAT(split.factors[t].weights, near(sd(xw, before) / sd(x, before), 1e-10));
    CHECK_THAT(split.factors[t].graph, near(sd(pxw, after) / sd(xw, before), 1e-10));
    CHECK_THAT(split.factors[t].activation,
               near(sd(pxw.array().tanh(), after) / sd(pxw, after), 1e-10));
    const Eigen::MatrixXd m =
        after.cwiseSqrt().asDiagonal() * p * before.cwiseSqrt().cwiseInverse().asDiagonal();
    const Eigen::MatrixXd gram = m.transpose() * m;
    const double second = std::sqrt(detail::symmetric_eigen(gram, false).values[4]);
    CHECK((second <= split.bounds[t].graph && split.bounds[t].graph < second + 1e-4));
    least = std::min(least, (p.array() > 0).select(p, 1).minCoeff());
    after = before;
  }
  CHECK(report.epsilon == least);
}

TEST_CASE("on an eigenvector of a cycle, the rate is known and the certificate is tight") {
  const Model<double> model = repeated(10, walk);
  const Matrix<double> x = Matrix<double>::NullaryExpr(
      6, 3, [](Index i, Index) { return std::cos(std::numbers::pi * static_cast<double>(i) / 3); });
  const OversmoothingReport report =
      report_oversmoothing(model, scaled_identities(model, 0.5), plain_cycle(6), x);
  const DecaySplit split = report.split.value_or(DecaySplit{});
  REQUIRE(report.layers.size() == 11);
  CHECK_THAT(report.mixing.value_or(WalkMixing{}).lambda, near(2.0 / 3, 1e-9));
  CHECK_THAT(report.fit.rate, near(1.0 / 3, 1e-12));
  CHECK_THAT(report.epsilon.value_or(0), near(1.0 / 3, 1e-15));
  CHECK_THAT(split.decades.weights, near(10 * std::log10(2), 1e-12));
  CHECK_THAT(split.decades.graph, near(10 * std::log10(1.5), 1e-12));
  CHECK(split.decades.activation == 0);
  CHECK_THAT(split.log10_certificate, near(std::log10(report.layers.back().mu), 1e-4));
  for (const OversmoothingFinding& finding : report.assumptions) {
    CHECK(finding.holds == true);
  }
}

TEST_CASE("a report says which assumption fails") {
  const auto fails = [](const OversmoothingReport& report, int number, const std::string& why) {
    CHECK(report.assumptions.at(number - 1).holds == false);
    CHECK_THAT(report.assumptions.at(number - 1).reason, says(why));
    CHECK(report.split);
  };
  Gcn without_loops = walk;
  without_loops.loops = SelfLoops::as_given;
  fails(report_of(repeated(2, walk), undirected(4, {{0, 1}, {2, 3}})), 1, "2 components");
  fails(report_of(repeated(2, without_loops), plain_cycle(4)), 1, "bipartite");
  fails(report_of(repeated(2, walk), from_edges<double>(2, {{0, 1}})), 1, "directed");
  fails(report_of(repeated(20, walk)), 3, "keep growing");
  fails(report_of(repeated(2, walk, LeakyRelu{-0.1})), 4, "layer 1 (LeakyRelu)");
}

TEST_CASE("a network that the split does not cover is measured, and told why") {
  const auto unsplit = [](const OversmoothingReport& report, const std::string& why) {
    CHECK(report.layers.size() == 3);
    CHECK(!report.split);
    CHECK_THAT(report.why_no_split, says(why));
  };
  unsplit(report_of(repeated(2, Gat{.width = 3, .heads = 2})), "layer 0 (Gat) has 2 heads");
  unsplit(report_of(repeated(2, Gat{.width = 3, .residual = true})), "skip");
  unsplit(report_of(repeated(2, Residual(walk, Relu{}))), "layer 2 (Skip) has a skip");
  unsplit(report_of(repeated(2, Gcn{.width = 3})), "random walk");
  unsplit(
      report_of(repeated(2, Gat{.width = 3, .loops = SelfLoops::removed}), undirected(3, {{0, 1}})),
      "node 2 no neighbour");
  unsplit(report_of(repeated(2, walk), undirected(3, {{0, 1, -0.5}, {1, 2}})), "negative");
  CHECK(!report_of(repeated(2, Residual(walk))).assumptions[2].holds.has_value());
}

TEST_CASE("a report survives signals that vanish or overflow") {
  const Model<double> model = repeated(4, walk);
  const auto scaled = [&](double scale) {
    return report_oversmoothing(model, scaled_identities(model, scale), looped_path(6),
                                random_matrix(6, 3, 2));
  };
  const auto decades = [&](double scale) {
    return scaled(scale).split.value_or(DecaySplit{}).decades;
  };
  CHECK_THAT(decades(1e-70).weights, near(280, 1e-9));
  CHECK_THAT(decades(1e-70).graph, near(decades(1).graph, 1e-9));
  CHECK(std::isinf(decades(0).weights));
  CHECK(decades(0).graph == 0);
  CHECK(scaled(0).fit.floor_layer == 1);
  const OversmoothingReport huge = scaled(1e120);
  CHECK(huge.overflow_layer == 3);
  CHECK(huge.layers.size() == 3);
  CHECK_THAT(huge.why_no_split, says("overflows"));
}

TEST_CASE("a report leaves out a classifier and wide ranks, and refuses misuse") {
  const Model<double> body = repeated(2, walk, Relu{});
  CHECK(report_of(Model(body).add(Linear{.width = 2})).layers.back().mu ==
        report_of(body).layers.back().mu);
  const auto run = [&](Index rows, Index cols, const OversmoothingOptions& options) {
    return report_oversmoothing(body, body.initialize(Key{1}), looped_path(6),
                                random_matrix(rows, cols, 2), options);
  };
  CHECK(std::isnan(run(6, 3, {.max_rank_width = 2}).layers[0].effective_rank));
  CHECK(run(6, 3, {.max_rank_width = 3}).layers[0].effective_rank > 2);
  const OversmoothingReport hasty = run(6, 3, {.contraction = {.max_iterations = 1}});
  CHECK(hasty.split.value_or(DecaySplit{}).bounds.at(0).graph == 1);
  CHECK_THROWS_WITH(run(6, 6, {}), says("6 columns"));
  CHECK_THROWS_WITH(run(5, 3, {}), says("5 rows"));
  CHECK_THROWS_WITH(run(6, 3, {.max_rank_width = -1}), says("-1"));
  CHECK_THROWS_WITH(report_of(repeated(2, Relu{})), says("uses the graph"));
}

}  // namespace graphonet::test::oversmoothing_tests
