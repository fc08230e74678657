#include <graphonet/graph/duplicates.hpp>
#include <graphonet/graphonet.hpp>
#include <support/catch.hpp>
#include <support/trials.hpp>

namespace graphonet::test::block_source_tests {

constexpr Index nodes = 300;

/// Each row's target is its number, in every column.
Batch<double> numbered(const Model<double>& model,
                       const Graph<double>& graph = awkward_batch({nodes})) {
  const Index rows = model.output_domain() == Domain::edges() ? graph.edge_count() : graph.size();
  Batch<double> whole{.graph = graph,
                      .input = random_matrix(graph.size(), 3, 1),
                      .target = Vector<double>::LinSpaced(rows, 0, static_cast<double>(rows - 1))
                                    .replicate(1, model.output_width()),
                      .edge_features = random_matrix(graph.edge_count(), 2, 2)};
  Random random(Key{5});
  for (Index row = 0; row < rows; ++row) {
    whole.pairs["pairs"].push_back({random.below(graph.size()), random.below(graph.size())});
  }
  return whole;
}

Value<double> edge_head(Builder<double>& builder, const Value<double>& x) {
  const Value<double> mixed = concat(at_source(x) * at_target(x), builder.edge_features());
  return builder.apply(Mlp{3, 2}, mixed);
}

Value<double> add_sent(Builder<double>& /*builder*/, const Value<double>& x) {
  return x + aggregate_at_source(at_target(x), Aggregation::sum);
}

TEST_CASE(
    "With every neighbour, a block has the outputs and the gradient of its rows on the whole "
    "graph") {
  const Model<double> start(3, 2);
  const GraphFilter narrow{.width = 2, .convention = {.normalization = Normalization::symmetric}};
  // Each with the hops that are left after those that depend on no parameter.
  for (const auto& [model, hops] : std::vector<std::pair<Model<double>, Index>>{
           {Model(start).add(Linear{.width = 2}), 0},
           {Model(start).add(Gcn{.width = 2}).add(Relu{}).add(Gcn{.width = 2}), 1},
           {Model(start).add(Sage{.width = 5}).add(BatchNorm{}).add(Sage{.width = 2}), 1},
           {Model(start).add(narrow).add(Tanh{}).add(narrow), 2},
           {Model(start).add(Dropout{0.5}).add(Gcn{.width = 4}), 1},
           {Model(start).add(add_sent).add(Gin(Mlp{3, 3})).add(Gat{.width = 2}), 1},
           {Model(start).add(WithEdgeFeatures(Gat{.width = 2})).add(Gine(Linear{.width = 2})), 2},
           {Model(start).add(Gcn{.width = 4}).add(Sage{.width = 3}).add(edge_head), 1},
           {Model(start).add(Gat{.width = 4}).add(LinkScore(Mlp{3, 1})), 1}}) {
    INFO(model.summary());
    Batch<double> whole = numbered(model);
    const BlockSource source(model, whole);
    CHECK(source.hops() == hops);
    const Vector<double> parameters = lively_parameters(model);
    const Matrix<double> expected = predict(model, parameters, whole);
    const Model<double>& stand_in = source.stand_in_for(model);
    CHECK(distance(predict(stand_in, parameters, source(source.max_nodes(), Key{})), expected) <
          1e-12);

    const Batch<double> block = source(5, Key{3});
    CHECK(block.graph.size() < nodes / 2);
    const Matrix<double> y = predict(stand_in, parameters, block);
    REQUIRE(y.rows() == 5);
    whole.weights = Matrix<double>::Zero(expected.rows(), 1);
    for (Index row = 0; row < y.rows(); ++row) {
      const auto number = static_cast<Index>(block.target(row, 0));
      CHECK(distance(y.row(row), expected.row(number)) < 1e-12);
      whole.weights(number) = 1;
    }
    Workspace on_block(stand_in);
    Workspace on_whole(model);
    Vector<double> gradient;
    Vector<double> wanted;
    loss_gradient(on_block, parameters, block, MeanSquaredError{}, gradient);
    loss_gradient(on_whole, parameters, whole, MeanSquaredError{}, wanted);
    CHECK(distance(gradient, wanted) < 1e-10 * wanted.norm());
  }
}

TEST_CASE("A model whose rows may depend on any node gets the whole graph at every size") {
  const Model<double> start = Model<double>(3).add(Linear{.width = 2});
  const auto shares = [](Builder<double>& /*builder*/, const Value<double>& x) {
    return edge_softmax(at_source(x));
  };
  for (const Model<double>& model :
       {Model(start).add(PairNorm{}), Model(start).add(add_sent),
        Model(start).add(Chebyshev{.width = 2}), Model(start).add(shares)}) {
    const BlockSource source(model, numbered(model));
    CHECK(!source.hops());
    CHECK(source({5, 2}, Key{1}).graph.size() == nodes);
  }
}

TEST_CASE("Samples of neighbours shift without bias, whether or not they are seeds") {
  constexpr Index draws = 4000;
  const Model<double> model = Model<double>(3).add(Linear{.width = 2}).add(Gcn{.width = 1});
  // Parallel edges are summed: a seed would bring them all at once, and so count for more.
  const Graph<double> graph = with_duplicates(awkward_graph(12, 90, 1), DuplicatePolicy::sum);
  const Batch<double> whole = numbered(model, graph);
  const BlockSource source(model, whole);
  const Vector<double> parameters = lively_parameters(model);
  Matrix<double> sums = Matrix<double>::Zero(12, 1);
  Matrix<double> counts = sums;
  for (Index draw = 0; draw < draws; ++draw) {
    const Batch<double> block = source({4, 2}, Key{1}.child(draw));
    const Matrix<double> y = predict(source.stand_in_for(model), parameters, block);
    for (Index row = 0; row < y.rows(); ++row) {
      sums(static_cast<Index>(block.target(row))) += y(row);
      ++counts(static_cast<Index>(block.target(row)));
    }
  }
  const Matrix<double> expected = predict(model, parameters, whole);
  CHECK((sums.cwiseQuotient(counts) - expected).norm() < 0.06 * expected.norm());
}

TEST_CASE("On a block, a batch norm takes the moments of the seeds") {
  const Model<double> model =
      Model<double>(3).add(Linear{.width = 2}).add(Sage{.width = 1}).add(BatchNorm{});
  const BlockSource source(model, numbered(model));
  const Batch<double> block = source(20, Key{1});
  Workspace workspace(source.stand_in_for(model));
  workspace.bind_batch(block);
  const Matrix<double> y =
      workspace.forward(model.initialize(Key{1}), block.input, {.training = true});
  CHECK_THAT(y.mean(), near(0, 1e-12));
  CHECK_THAT(y.squaredNorm() / 20, near(1, 1e-3));
}

TEST_CASE(
    "A block of links gives what the whole graph gives without the links that it asks about") {
  const Convention outgoing{.normalization = Normalization::random_walk, .out_degree = true};
  const LinkSource links(awkward_batch({60}, 3), random_matrix(60, 3, 1));
  const Model<double> start(3);
  for (Model<double> model : {Model(start).add(Gcn{.width = 3}).add(Gcn{.width = 2}),
                              Model(start).add(Sage{.width = 3}).add(Gin(Mlp{3, 3})),
                              Model(start).add(GraphFilter{.width = 2, .convention = outgoing})}) {
    model.add(LinkDot{});
    const BlockSource source(model, links);
    const Vector<double> parameters = lively_parameters(model);
    const Batch<double> block = source(12, Key{2});
    const Batch<double> whole = links(12, Key{2});
    CHECK(block.target == whole.target);
    CHECK(distance(predict(source.stand_in_for(model), parameters, block),
                   predict(model, parameters, whole)) < 1e-12);

    const Batch<double> sample = source({12, 1}, Key{2});
    const Matrix<double> joined = Matrix<double>(sample.graph.to_graph().to_sparse());
    for (const auto [a, b] : std::span(sample.pairs.at("pairs")).first(12)) {
      CHECK(joined(a, b) + joined(b, a) == 0);
    }
  }
}

TEST_CASE("Training on blocks has the same bits on any number of threads, and after a break") {
  const Model<double> model =
      Model<double>(3).add(Sage{.width = 4}).add(Relu{}).add(Gcn{.width = 1});
  const BlockSource source(model, numbered(model, awkward_batch({20'000}, 4)));
  std::vector<TrainState<double>> states;
  TrainOptions<double> options{
      .epochs = 6,
      .steps_per_epoch = 5,
      .on_epoch = [&](const TrainState<double>& state) { states.push_back(state); },
      .fresh_batches = true,
      .average_parameters = true};
  const auto trained = [&](int threads) {
    const ThreadScope scope(threads);
    Vector<double> parameters = model.initialize(Key{1});
    train(model, parameters, source, AutomaticGrowth{}, MeanSquaredError{}, Adam{}, options);
    return parameters;
  };
  const Vector<double> expected = trained(1);
  CHECK(states.back().history.front().fanout < BatchSize::all);
  CHECK(states.back().history.back().fanout == BatchSize::all);
  CHECK(trained(3) == expected);
  options.resume = states[2];
  CHECK(trained(2) == expected);
}

TEST_CASE("A source of blocks refuses what does not fit it") {
  const Model<double> model = Model<double>(3).add(Gcn{.width = 1});
  Batch<double> whole = numbered(model);
  const BlockSource source(model, whole);
  Vector<double> parameters = model.initialize({});
  CHECK_THROWS_WITH(predict(model, parameters, source(5, Key{})), says("6 columns"));
  CHECK_THROWS_WITH(source.stand_in_for(Model<double>(3).add(Gcn{.width = 1})),
                    says("another model"));
  CHECK_THROWS_WITH(source(nodes + 1, Key{}), says("301 of 300"));
  CHECK_THROWS_WITH(source({1, -1}, Key{}), says("fanout of -1"));
  const auto same = [&](Index /*nodes*/, Key /*key*/) { return whole; };
  CHECK_THROWS_WITH(train(model, parameters, same, FixedSize{5, 2}, MeanSquaredError{}, Adam{}),
                    says("only a BlockSource"));
  whole.target = Matrix<double>::Zero(7, 1);
  CHECK_THROWS_WITH(BlockSource(model, whole), says("7 rows"));
  whole.weights = Matrix<double>::Zero(7, 1);
  CHECK_THROWS_WITH(BlockSource(model, whole), says("no row counts"));
}

}  // namespace graphonet::test::block_source_tests
