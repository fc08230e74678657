#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/link_scores.hpp>
#include <graphonet/train/link_source.hpp>
#include <graphonet/train/metrics.hpp>
#include <graphonet/train/train.hpp>
#include <numeric>
#include <support/catch.hpp>

namespace graphonet::test::link_source_tests {

/// Directed, with loops, duplicates, and some edges in both directions.
Graph<float> random_graph(Index n, Index count) {
  Random random(Key{1});
  std::vector<Edge> edges(count);
  for (Edge& edge : edges) {
    edge = {random.below(n), random.below(n)};
  }
  return from_edges(n, edges, {.duplicates = DuplicatePolicy::keep});
}

/// 1 where an edge joins two nodes in either direction.
Matrix<float> joined(const AnyShift<float>& graph) {
  const Matrix<float> identity = Matrix<float>::Identity(graph.size(), graph.size());
  Matrix<float> dense = identity;
  graph.apply(const_view(identity), view(dense));
  return ((dense + dense.transpose()).array() > 0).cast<float>();
}

/// 1 for the pairs of `batch` that have the `target`, in both directions.
Matrix<float> asked(const Batch<float>& batch, float target) {
  Matrix<float> marks = Matrix<float>::Zero(batch.graph.size(), batch.graph.size());
  const std::vector<Pair>& pairs = batch.pairs.at("pairs");
  for (Index row = 0; row < batch.target.rows(); ++row) {
    if (batch.target(row) == target) {
      marks(pairs[row].source, pairs[row].target) = marks(pairs[row].target, pairs[row].source) = 1;
    }
  }
  return marks;
}

TEST_CASE("a link is either asked for, held out, or carries messages, and a negative is none") {
  const Graph<float> graph = random_graph(20, 200);
  const LinkSource source(graph, Matrix<float>::Ones(20, 1), {.validation = 0.1, .test = 0.2});
  const Matrix<float> all = joined(graph);
  const float links = (all.sum() - all.trace()) / 2;
  const Matrix<float> held_out = asked(source.validation(), 1) + asked(source.test(), 1);
  CHECK(asked(source.test(), 1).sum() == 2 * std::ceil(0.2F * links));
  CHECK(joined(source.test().graph) + held_out == all);
  CHECK(joined(source.validation().graph) + held_out == all);

  Matrix<float> negatives = asked(source.test(), 0) + asked(source.validation(), 0);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Batch<float> batch = source(source.max_nodes(), Key{seed});
    CHECK(batch.target.sum() == static_cast<float>(source.max_nodes()));
    CHECK(joined(batch.graph) + asked(batch, 1) + held_out == all);
    negatives += asked(batch, 0);
  }
  const Matrix<float> taken = (all + Matrix<float>::Identity(20, 20)).cwiseMin(1);
  CHECK(negatives.cwiseMin(1) + taken == Matrix<float>::Ones(20, 20));
  CHECK(asked(source(5, Key{1}), 0) == asked(source(5, Key{1}), 0));
}

TEST_CASE("links are refused where there are too few, or no others") {
  const Matrix<float> x = Matrix<float>::Ones(5, 1);
  CHECK_THROWS_WITH(LinkSource(from_edges(5, {{0, 1}, {1, 0}, {2, 2}}), x), says("1 link(s)"));
  CHECK_THROWS_WITH(LinkSource(random_graph(5, 200), x), says("no link is missing"));
  CHECK_THROWS_WITH(LinkSource(random_graph(5, 9), x, {.test = 2}), says("0 to 1"));
  CHECK_THROWS_WITH(LinkSource(random_graph(6, 9), x), says("5 rows"));
  CHECK_THROWS_WITH(LinkSource(random_graph(5, 9), x)(100, Key{}), says("100 links"));
}

TEST_CASE("the scores of links are the formulas that they state") {
  const Batch<float> batch{.graph = from_edges(2, {{0, 1}}),
                           .input = Matrix<float>{{1, 2}, {3, -4}},
                           .pairs = {{"pairs", {{0, 1}, {1, 1}}}}};
  CHECK(predict(Model<float>(2).add(LinkDot{}), {}, batch) == Matrix<float>{{-5}, {25}});
  CHECK(predict(Model<float>(2).add(LinkScore(Linear{.width = 1})), Vector<float>{{2, 1, 10}},
                batch) == Matrix<float>{{8}, {44}});
}

TEST_CASE("a network finds the missing links of cliques through train") {
  std::vector<Edge> edges;
  for (Index i = 0; i < 100; ++i) {
    for (Index j = i + 1; j / 10 == i / 10; ++j) {
      edges.push_back({i, j});
    }
  }
  const LinkSource source(from_edges(100, edges, {.undirected = true}),
                          Random(Key{1}).normal_matrix(100, 16));
  Model model(16);
  model.add(Gcn{.width = 16}).add(Gcn{.width = 16}).add(LinkDot{});
  Vector<float> parameters = model.initialize(Key{2});
  train(model, parameters, source, FixedSize{50}, BinaryCrossEntropy{}, Adam{.learning_rate = 0.02},
        {.epochs = 50});
  const Batch<float> test = source.test();
  std::vector<Index> rows(test.target.rows());
  std::iota(rows.begin(), rows.end(), Index{0});
  CHECK(roc_auc(predict(model, parameters, test), test.target, rows) > 0.98);
}

}  // namespace graphonet::test::link_source_tests
