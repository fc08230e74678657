#include <graphonet/graphonet.hpp>
#include <support/catch.hpp>
#include <support/trials.hpp>

namespace graphonet::test::relations_tests {

using B = Builder<double>;
using V = Value<double>;

const Domain rates = Domain::relation("rates", "", "items");

TEST_CASE("a shift between two sets is the dense product, under each normalisation") {
  const Relation<double> relation(4, 3, {{0, 0, 2}, {3, 0, 1}, {3, 2, 0.5}, {1, 2, 3}, {3, 2, 1}});
  const Matrix<double> s{{2, 0, 0, 1}, {0, 0, 0, 0}, {0, 3, 0, 1.5}};
  const Matrix<double> x = random_matrix(4, 2, 1);
  const auto product = [&](const Convention& convention) {
    const Model<double> model =
        Model<double>(2).add([&](B&, const V& in) { return shifted(in, rates, convention); });
    return predict(
        model, {},
        {.graph = from_edges<double>(4, {}), .input = x, .relations = {{"rates", relation}}});
  };
  const Vector<double> in{{1 / 3.0, 0, 1 / 4.5}};
  const Vector<double> out{{1 / 2.0, 1 / 3.0, 0, 1 / 2.5}};
  CHECK(distance(product({}), s * x) < 1e-15);
  CHECK(distance(product({.unweighted = true}),
                 Matrix<double>{{1, 0, 0, 1}, {0, 0, 0, 0}, {0, 1, 0, 2}} * x) < 1e-15);
  CHECK(distance(product({.normalization = Normalization::random_walk}), in.asDiagonal() * s * x) <
        1e-15);
  CHECK(distance(product({.normalization = Normalization::random_walk, .out_degree = true}),
                 s * out.asDiagonal() * x) < 1e-15);
  CHECK(distance(product({.normalization = Normalization::symmetric}),
                 in.cwiseSqrt().asDiagonal() * s * out.cwiseSqrt().asDiagonal() * x) < 1e-15);
  CHECK_THROWS_WITH(product({.loops = SelfLoops::added}), says("'rates'") && says("no loops"));
  CHECK(dense(relation.reversed().graph()).topLeftCorner(4, 3) == s.transpose());
}

TEST_CASE(
    "values on a relation's edges come and go in the listed order, also once it is reversed") {
  const Relation<double> relation(2, 3, {{1, 2}, {0, 0}, {1, 0}});
  const Domain back = Domain::relation("back", "items", "");
  const Model<double> model = Model<double>(1).add([&](B& builder, const V& x) {
    const V items =
        aggregate(at_source(x, rates) * builder.input("stars", rates, 1), Aggregation::sum);
    return at_source(items, back);
  });
  const Matrix<double> y =
      predict(model, {},
              {.graph = from_edges<double>(2, {}),
               .input = Matrix<double>{{1}, {10}},
               .inputs = {{"stars", Matrix<double>{{2}, {3}, {5}}}},
               .relations = {{"rates", relation}, {"back", relation.reversed()}}});
  CHECK(y == Matrix<double>{{20}, {53}, {53}});
}

TEST_CASE("any layer along a relation does what it does on that graph") {
  const Graph<double> own = awkward_graph(9, 25, 1);
  const Graph<double> other = awkward_graph(9, 14, 2);
  const auto check = [&](const auto& layer) {
    const Model<double> plain = Model<double>(3).add(layer);
    const Model<double> along = Model<double>(3).add(Along("cites", layer));
    INFO(plain.layers()[0].type);
    const Vector<double> parameters = lively_parameters(plain);
    Batch<double> batch = random_batch(plain, other);
    const Outcome expected = outcome_of(plain, parameters, batch);
    batch.graph = own;
    Workspace workspace(along);
    for (const Graph<double>& relation : {own, other}) {  // Nothing of the first may linger.
      batch.relations["cites"] = relation;
      CHECK((largest_gap(outcome_of(workspace, parameters, batch), expected) < 1e-13) ==
            (relation.entries() == other.entries()));
    }
  };
  check(Gcn{.width = 2});
  check(Chebyshev{.width = 2, .normalization = Normalization::none});
  check(Gat{.width = 2, .heads = 2});
  check(GraphConv{.width = 2, .aggregation = Aggregation::max});
}

TEST_CASE("a model on two sets and two types of edge has the right gradients") {
  const Model<double> model = Model<double>(2).add([](B& builder, const V& x) {
    const V cited = builder.apply(Along("cites", Sage{.width = 2}), x);
    const V own = builder.input("item features", Domain::nodes("items"), 2);
    const V items =
        sin(own + shifted(cited + shifted(x), rates, {.normalization = Normalization::symmetric}));
    return aggregate_at_source(at_target(items, rates), Aggregation::mean);
  });
  const Batch<double> batch = random_batch(model, awkward_graph(7, 15, 1), GENERATE(1, 2));
  CHECK(check_gradients(model, lively_parameters(model), batch, MeanSquaredError{}).error < 1e-7);
}

TEST_CASE("relations that are missing or do not fit are refused") {
  const Model<double> model = Model<double>(1).add([](B& builder, const V& x) {
    return shifted(x, rates) + builder.input("own", Domain::nodes("items"), 1);
  });
  Batch<double> batch = random_batch(model, awkward_graph(6, 9, 1));
  batch.relations["rates"] = Relation<double>(5, 3, {});
  CHECK_THROWS_WITH(predict(model, {}, batch), says("'rates' has 5 sources") && says("6 nodes"));
  batch.relations["rates"] = Relation<double>(6, 4, {});
  CHECK_THROWS_WITH(predict(model, {}, batch), says("4 targets") && says("3 nodes 'items'"));
  batch.relations.clear();
  CHECK_THROWS_WITH(predict(model, {}, batch), says("needs the relation 'rates'"));
  CHECK_THROWS_WITH(Workspace(model).set_relation("likes", {}), says("no relation called 'likes'"));
  CHECK_THROWS_WITH(Relation<double>(2, 3, {{2, 0}}), says("2 -> 0") && says("2 sources"));
  CHECK_THROWS_WITH(Model<double>(1).add(Along("cites", DropEdge{0.5})), says("of a relation"));
  const auto loops = [](B&, const V& x) { return shifted(x, Domain::edges(SelfLoops::added)); };
  CHECK_THROWS_WITH(Model<double>(1).add(loops), says("from its Convention"));
  const auto rooted = [](B&, const V& x) {
    return shifted(x, rates, {.normalization = Normalization::symmetric});
  };
  batch.relations["rates"] = Relation<double>(6, 3, {{0, 0}, {2, 1, -1}});
  CHECK_THROWS_WITH(predict(Model<double>(1).add(rooted), {}, batch),
                    says("degree of node") && says("is -1"));
  const Relation<double> both_ways = from_edges<double>(2, {{0, 1}}, {.undirected = true});
  CHECK(both_ways.reversed().graph().edge_count() == 1);
  const auto clash = [](B&, const V& x) { return shifted(x, Domain::relation("rates")); };
  CHECK_THROWS_WITH(Model<double>(model).add(clash), says("already join other sets"));
}

}  // namespace graphonet::test::relations_tests
