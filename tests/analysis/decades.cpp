#include <analysis/small_graphs.hpp>
#include <graphonet/analysis/oversmoothing.hpp>
#include <graphonet/analysis/rescale_weights.hpp>
#include <graphonet/graphonet.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::decades_tests {

constexpr Index width = 8;
const Gcn gcn{.width = width};
const Gat gat{.width = width};
const Sage sage{.width = width};

template <class... Layers>
Model<double> stack(Index times, const Layers&... layers) {
  Model<double> model(width);
  for (Index t = 0; t < times; ++t) {
    (model.add(layers), ...);
  }
  return model;
}

Graph<double> sample_graph() {
  Random random(Key{5});
  return looped_connected(30, 25, random);
}

Batch<double> sample_batch() {
  return {.graph = sample_graph(),
          .input = random_matrix(30, width, 2),
          .target = random_matrix(30, width, 3)};
}

OversmoothingReport report_of(const Model<double>& model,
                              const OversmoothingOptions& options = {}) {
  return report_oversmoothing(model, model.initialize(Key{1}), sample_batch(), options);
}

double dense_mu(const Matrix<double>& x) { return (x.rowwise() - x.colwise().mean()).norm(); }
double lost(const Matrix<double>& from, const Matrix<double>& to) {
  return std::log10(dense_mu(from) / dense_mu(to));
}

/// The input, and the output of every `stride`-th layer.
std::vector<Matrix<double>> outputs_of(const Model<double>& model, const Vector<double>& parameters,
                                       Index stride) {
  const Batch<double> batch = sample_batch();
  Workspace workspace(model);
  workspace.bind_batch(batch);
  workspace.forward(parameters, batch.input, {.keep_outputs = true});
  std::vector<Matrix<double>> outputs{batch.input.to_dense()};
  for (Index layer = stride - 1; layer < model.depth(); layer += stride) {
    outputs.emplace_back(workspace.layer_output(layer));
  }
  return outputs;
}

/// All of `Layers`, three times over and then a classifier, as one layer, as a traced model is.
template <class... Layers>
struct Whole {
  std::tuple<Layers...> layers;

  Value<double> build(Builder<double>& builder, Value<double> x) const {
    for (int block = 0; block < 3; ++block) {
      std::apply([&](const auto&... layer) { ((x = builder.apply(layer, x)), ...); }, layers);
    }
    return builder.apply(Linear{.width = 2}, x);
  }
};

template <class... Layers>
void check_blocks(const Layers&... layers) {
  const Model<double> body = stack(3, layers...);
  INFO(body.summary());
  const Model<double> model = Model(body).add(Linear{.width = 2});
  const Vector<double> parameters = model.initialize(Key{1});
  const auto outputs = outputs_of(body, parameters.head(body.parameter_count()), body.depth() / 3);
  const Model<double> whole = Model<double>(width).add(Whole<Layers...>{{layers...}});
  for (const Model<double>& each : {model, whole}) {
    const OversmoothingReport report = report_oversmoothing(each, parameters, sample_batch());
    REQUIRE(report.layers.size() == 4);
    for (Index t = 0; t < 3; ++t) {
      CHECK_THAT(report.layers[t + 1].mu / dense_mu(outputs[t + 1]), near(1, 1e-10));
      CHECK_THAT(report.decades_by_layer[t].total(), near(lost(outputs[t], outputs[t + 1]), 1e-10));
    }
    CHECK_THAT(report.decades.total(), near(lost(outputs.front(), outputs.back()), 1e-10));
  }
}

TEST_CASE("any model is measured at its blocks' outputs, and its decades add up") {
  check_blocks(gcn, Relu{});
  check_blocks(gat, Elu{});
  check_blocks(sage, Relu{}, Dropout{});
  check_blocks(Gat{.width = 2, .heads = 4}, PRelu{});
  check_blocks(Residual(gcn, Relu{}));
  check_blocks(Residual(LayerNorm{}, sage, Relu{}));
  check_blocks(Residual(gcn), LayerNorm{}, Relu{});
  check_blocks(Residual(LayerNorm{}, gat), Residual(LayerNorm{}, Linear{.width = width}, Gelu{}));
  check_blocks(gcn, PairNorm{}, Tanh{});
  check_blocks(TransformerConv{.width = 4, .heads = 2}, Relu{});
  check_blocks(GraphFilter{.width = width, .taps = 3}, Tanh{});
}

TEST_CASE("a softmax or jumping knowledge at the end is no part of the last block") {
  const Model<double> body = stack(3, gcn, Tanh{});
  const double last = report_of(body).layers.back().mu;
  CHECK(report_of(Model(body).add(Softmax{})).layers.back().mu == last);
  const auto joined = [](Builder<double>& builder, const Value<double>& x) {
    return concat(builder.layer_output(1), builder.layer_output(3), x);
  };
  CHECK(report_of(Model(body).add(joined)).layers.back().mu == last);
}

TEST_CASE("each cause takes what a dense computation gives it") {
  const Model<double> model = stack(1, Residual(LayerNorm{}, gat, PRelu{}));
  const Vector<double> parameters = model.initialize(Key{1});
  const auto x = outputs_of(model, parameters, 1);
  const Matrix<double> product = x[1] * model.parameter(parameters, "1.weight");
  const DecadesLost decades = report_of(model).decades;
  CHECK_THAT(decades.norm, near(lost(x[0], x[1]), 1e-12));
  CHECK_THAT(decades.weights, near(lost(x[1], product), 1e-12));
  CHECK_THAT(decades.graph, near(lost(product, x[2]), 1e-12));
  CHECK_THAT(decades.activation, near(lost(x[2], x[3]), 1e-12));
  CHECK_THAT(decades.skip, near(lost(x[3], x[4]), 1e-12));
  CHECK(report_of(stack(2, gcn, PairNorm{})).decades.skip == 0);
  CHECK(report_of(stack(2, gcn, GraphNorm{})).decades.activation == 0);
}

TEST_CASE("a layer with a second input is parted into graph, skip and weights") {
  const Model<double> model = stack(2, Gcn2{.alpha = 0.3});
  const Vector<double> parameters = model.initialize(Key{1});
  const auto x = outputs_of(model, parameters, 1);
  const Matrix<double> heard = AnyShift(normalize(sample_graph(), Normalization::symmetric)) * x[1];
  const Matrix<double> mixed = 0.7 * heard + 0.3 * x[0];
  const DecadesLost second = report_of(model).decades_by_layer.at(1);
  CHECK_THAT(second.graph, near(lost(x[1], heard), 1e-12));
  CHECK_THAT(second.skip, near(lost(heard, mixed), 1e-12));
  CHECK_THAT(second.weights, near(lost(mixed, x[2]), 1e-12));
}

TEST_CASE("a report's measures are those of measure_smoothness") {
  const Model<double> model = stack(1, Gcn{.width = 4, .loops = SelfLoops::as_given});
  for (const Graph<double>& graph : {looped_path(9), from_edges<double>(9, {{0, 1, 2}, {3, 1}})}) {
    for (const double scale : {1.0, 1e-200, 1e200}) {
      Matrix<double> x = scale * random_matrix(9, width, 2);
      x.row(4).setZero();
      const Smoothness exact = measure_smoothness(graph, x);
      const Batch<double> sparse{.graph = graph, .input = SparseMatrix<double>(x.sparseView(0, 0))};
      const Smoothness found =
          report_oversmoothing(model, model.initialize(Key{1}), sparse).layers.front();
      for (const auto measure : {&Smoothness::norm, &Smoothness::mu, &Smoothness::relative_mu,
                                 &Smoothness::rounding_floor, &Smoothness::rayleigh_quotient,
                                 &Smoothness::cosine_distance, &Smoothness::numerical_rank,
                                 &Smoothness::effective_rank}) {
        CHECK_THAT(found.*measure / exact.*measure, near(1, 1e-10));
      }
      CHECK_THAT(found.dirichlet_energy.log10(), near(exact.dirichlet_energy.log10(), 1e-10));
      CHECK_THAT(found.normalized_dirichlet_energy.log10(),
                 near(exact.normalized_dirichlet_energy.log10(), 1e-10));
    }
  }
}

TEST_CASE("a signal that starts flat, dies in a branch or dies for good keeps its account") {
  Batch<double> flat = sample_batch();
  flat.input = Matrix<double>(Matrix<double>::Ones(30, width));
  const Model<double> plain = stack(2, gcn);
  const auto report = report_oversmoothing(plain, plain.initialize(Key{1}), flat);
  CHECK_THAT(report.decades.total(), near(std::log10(report.start / report.layers[2].mu), 1e-12));
  const Vector<double> zeros = Vector<double>::Zero(plain.parameter_count());
  CHECK(report_oversmoothing(stack(2, Residual(gcn)), zeros, sample_batch()).decades.total() == 0);
  const DecadesLost dead = report_oversmoothing(plain, zeros, sample_batch()).decades;
  CHECK((std::isinf(dead.weights) && dead.graph == 0));
  const auto silence = [](Builder<double>& /*builder*/, const Value<double>& x) { return 0 * x; };
  CHECK(std::isinf(report_of(stack(3, gat, silence)).decades_by_layer[0].weights));
}

TEST_CASE("the verdict names what goes wrong, and from which layer on") {
  const OversmoothingReport deep = report_of(stack(40, gat, Relu{}));
  const Index from = deep.verdict.shrinks_from.value_or(1);
  CHECK(deep.layers[from].norm < deep.layers[1].norm / 100);
  CHECK(deep.layers[from - 1].norm >= deep.layers[1].norm / 100);
  CHECK((deep.verdict.agrees_from && deep.verdict.loses_rank_from && !deep.verdict.grows_from));
  CHECK_THAT(deep.verdict.text,
             says("shrink from layer " + std::to_string(from)) && says("rescale_weights"));
  CHECK_THAT(report_of(stack(40, Residual(gat, Relu{}))).verdict.text, says("features grow"));
  CHECK_THAT(report_of(stack(1, gat)).verdict.text, says("Nothing here"));
}

TEST_CASE("the verdict blames a sigmoid that is the activation, and not one that is a gate") {
  const auto advice = [](const Model<double>& model) { return report_of(model).verdict.text; };
  CHECK_THAT(advice(stack(40, gat, Sigmoid{})), says("replace Sigmoid"));
  CHECK_THAT(advice(stack(40, Residual(gat, Sigmoid{}))), says("replace Sigmoid"));
  CHECK_THAT(advice(stack(40, gat, Sigmoid{}, PairNorm{})), !says("Sigmoid"));
  const auto gate = [](Builder<double>& builder, const Value<double>& x) {
    return builder.apply(Sigmoid{}, x) * x;
  };
  CHECK_THAT(advice(stack(40, gat, gate)), says("rescale_weights") && !says("Sigmoid"));
}

TEST_CASE("gradient norms are by block, and can be followed through training") {
  const Model<double> model = stack(2, Residual(LayerNorm{}, sage, Tanh{}));
  const Batch<double> batch = sample_batch();
  Vector<double> parameters = model.initialize(Key{1});
  std::vector<Index> epochs;
  OversmoothingReport last;
  const auto keep = [&](Index epoch, const OversmoothingReport& report) {
    epochs.push_back(epoch);
    last = report;
  };
  train(model, parameters, batch, MeanSquaredError{}, Adam{},
        {.epochs = 6, .on_epoch = follow_oversmoothing(model, batch, MeanSquaredError{}, 3, keep)});
  CHECK(epochs == std::vector<Index>{3, 6});
  Workspace workspace(model);
  Vector<double> gradient;
  loss_gradient(workspace, parameters, batch, MeanSquaredError{}, gradient);
  REQUIRE(last.gradient_norms.size() == 2);
  CHECK_THAT(last.gradient_norms[0], near(gradient.head(gradient.size() / 2).norm(), 1e-12));
  CHECK_THAT(last.gradient_norms[1], near(gradient.tail(gradient.size() / 2).norm(), 1e-12));
  CHECK_THROWS_WITH(follow_oversmoothing(model, batch, MeanSquaredError{}, 0, keep), says("every"));
}

TEST_CASE("budgets leave out the bounds, say so, and change no measure") {
  const Model<double> model = stack(3, gat, Tanh{});
  const OversmoothingReport whole = report_of(model);
  CHECK((whole.split && whole.mixing && whole.cut_short.empty()));
  const OversmoothingReport off = report_of(model, {.eigenvalue_budget = 0});
  CHECK((!off.split && !off.mixing && off.cut_short.size() == 2));
  CHECK(off.decades.graph == whole.decades.graph);
  CHECK(off.assumptions[0].holds == true);
  CHECK_THAT(report_of(model, {.eigenvalue_budget = 500}).cut_short.at(0), says("too small"));
  const OversmoothingReport small = report_oversmoothing(
      model, model.initialize(Key{1}), sample_batch(), MeanSquaredError{}, {.max_held_bytes = 99});
  CHECK_THAT(small.why_no_split, says("max_held_bytes"));
  CHECK((small.gradient_norms.empty() && small.cut_short.size() == 2));
}

TEST_CASE("rescaled weights hold the signal's size through many layers") {
  const auto sizes = [](const Model<double>& model, double size = 1) {
    const Vector<double> scaled =
        rescale_weights(model, model.initialize(Key{1}), sample_batch(), size);
    std::vector<double> all;
    for (const Matrix<double>& x : outputs_of(model, scaled, 1)) {
      all.push_back(x.norm() / std::sqrt(30.0 * width));
    }
    return all;
  };
  for (const Model<double>& model :
       {stack(40, gat, Gelu{}), stack(40, GatV2{.width = width}, Tanh{}),
        stack(40, GraphFilter{.width = width}, Tanh{})}) {
    const std::vector<double> found = sizes(model, 2);
    for (Index layer = 1; layer < 80; layer += 2) {
      CHECK_THAT(found[layer], near(2, 0.02));
    }
  }
  for (const Model<double>& model :
       {stack(40, gcn, Tanh{}), stack(40, sage, Relu{}), stack(40, Residual(gat, Relu{}))}) {
    const double last = sizes(model).back();
    CHECK((0.3 < last && last < 3));
  }
  const Model<double> kept = stack(2, Gcn2{.theta = 0.1}).add(Linear{.width = 2});
  const Vector<double> fresh = kept.initialize(Key{1});
  CHECK(rescale_weights(kept, fresh, sample_batch()) == fresh);
  CHECK_THROWS_WITH(rescale_weights(kept, fresh, sample_batch(), 0), says("size is 0"));
}

}  // namespace graphonet::test::decades_tests
