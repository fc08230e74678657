#include <graphonet/graphonet.hpp>
#include <support/catch.hpp>
#include <support/trials.hpp>

namespace graphonet::test::ranking_tests {

/// Every third node is a target.
struct Shop {
  Graph<double> graph;
  std::vector<Side> sides;

  Shop(Index nodes, Index links) : sides(nodes, Side::source) {
    Random random(Key{1});
    std::vector<Edge> edges(links);
    for (Edge& edge : edges) {
      edge = {3 * random.below(nodes / 3) + 1 + random.below(2), 3 * random.below(nodes / 3)};
    }
    for (Index node = 0; node < nodes; node += 3) {
      sides[node] = Side::target;
    }
    graph = from_edges<double>(nodes, edges, {.undirected = true});
  }
};

bool joins(const Graph<double>& graph, Index a, Index b) {
  return std::ranges::binary_search(graph.neighbors(a), b);
}

TEST_CASE("with two sides, every pair leads from a source to a target") {
  const Shop shop(30, 120);
  const LinkSource links(shop.graph, random_matrix(30, 2, 1), {.sides = shop.sides});
  for (const Batch<double>& batch : {links.test(), links(20, Key{1})}) {
    for (Index row = 0; const auto [source, target] : batch.pairs.at("pairs")) {
      CHECK((shop.sides[source] == Side::source && shop.sides[target] == Side::target));
      CHECK(joins(shop.graph, source, target) == (batch.target(row++) == 1));
    }
  }
  CHECK_THROWS_WITH(
      LinkSource(shop.graph, random_matrix(30, 2, 1), {.sides = std::vector(30, Side::source)}),
      says("two sides"));
}

TEST_CASE("the softmax over targets has its formula's value, and that value's gradient") {
  const Shop shop(150, 500);
  const bool has_sides = GENERATE(true, false);
  const LinkSource links(shop.graph, random_matrix(150, 3, 1),
                         {.sides = has_sides ? shop.sides : std::vector<Side>()});
  const Model<double> model =
      Model<double>(3).add(Linear{.width = 3}).add(LightGcn{}).add(LinkDot{});
  const RankingSource source(model, links);
  Batch<double> batch = source(100, Key{2});
  batch.weights(0) = 0;
  batch.weights(3) = 2.5;
  Vector<double> parameters = lively_parameters(model);
  const Matrix<double> x = predict(source.stand_in_for(model), parameters, batch);
  const Graph<double> seen = batch.graph.to_graph();
  const std::vector<Pair>& pairs = batch.pairs.at("pairs");
  double expected = 0;
  for (const Pair link : pairs) {
    CHECK(!joins(seen, link.source, link.target));
    double sum = 0;
    for (Index k = 0; k < 150; ++k) {
      const bool is_known = k == link.source || joins(links.graph(), link.source, k);
      sum += is_known ? 0
                      : batch.weights(k) *
                            std::exp(x.row(link.source).dot(x.row(k) - x.row(link.target)));
    }
    expected += std::log1p(sum) / static_cast<double>(pairs.size());
  }
  Workspace workspace(source.stand_in_for(model));
  Vector<double> gradient;
  CHECK_THAT(loss_gradient(workspace, parameters, batch, TargetSoftmax{}, gradient),
             near(expected, 1e-10));
  const Vector<double> step = 1e-6 * random_matrix(parameters.size(), 1, 5);
  const auto loss_at = [&](const Vector<double>& moved) {
    return evaluate_loss(workspace, moved, batch, TargetSoftmax{});
  };
  CHECK_THAT(1e6 * (loss_at(parameters + step) - loss_at(parameters - step)) / 2,
             near(1e6 * gradient.dot(step), 1e-6));
}

TEST_CASE("the best links are those of scoring every pair") {
  const Index nodes = 1650;  // More targets than one panel holds.
  const Shop shop(nodes, 5000);
  const Batch<double> whole{shop.graph, random_matrix(nodes, 2, 1)};
  const Model<double> body = Model<double>(2).add(Sage{.width = 3});
  const std::vector<Index> askers{4, 1, 1000};
  for (const Model<double>& model :
       {Model(body).add(LinkDot{}), Model(body).add(LinkScore(Linear{.width = 1}))}) {
    const Vector<double> parameters = lively_parameters(model);
    const LinkRanker ranker(model, parameters, whole, shop.graph, shop.sides);
    const std::vector<ScoredLink> found = ranker.best_of_each(askers, 5);
    REQUIRE(found.size() == 15);
    for (Index row = 0; const Index source : askers) {
      Batch<double> asked = whole;
      for (Index target = 0; target < nodes; target += 3) {
        asked.pairs["pairs"].insert(asked.pairs["pairs"].end(),
                                    joins(shop.graph, source, target) ? 0 : 1, {source, target});
      }
      Vector<double> scores = predict(model, parameters, asked);
      for (Index k = 0; k < 5; ++k, ++row) {
        const auto best = std::ranges::max_element(scores);
        CHECK(found[row].target == asked.pairs["pairs"][best - scores.begin()].target);
        CHECK_THAT(found[row].score, near(std::exchange(*best, -1e9), 1e-12));
      }
    }
    std::vector<ScoredLink> all = ranker.best_of_each(ranker.sources(), 7);
    std::sort(all.begin(), all.end());
    CHECK(std::ranges::equal(ranker.best(7), std::span(all).first(7), {}, &ScoredLink::score,
                             &ScoredLink::score));
  }
}

TEST_CASE("on a large graph, the neighbours of a hub try only some of each other") {
  constexpr Index nodes = 10'001;
  std::vector<Edge> star(nodes - 1);
  for (Index leaf = 1; leaf < nodes; ++leaf) {
    star[leaf - 1] = {0, leaf};
  }
  const Graph<double> graph = from_edges<double>(nodes, star, {.undirected = true});
  const Model<double> model = Model<double>(1).add(LinkScore(Linear{.width = 1}));
  const LinkRanker ranker(model, lively_parameters(model), {graph, random_matrix(nodes, 1, 1)},
                          graph);
  CHECK(!ranker.tries_all());
  CHECK(ranker.best_of_each(std::vector<Index>{5}, nodes).size() == 512);
  CHECK(ranker.best_of_each(std::vector<Index>{5}, nodes, true).size() == nodes - 2);
}

}  // namespace graphonet::test::ranking_tests
