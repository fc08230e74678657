#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/train/collection_source.hpp>
#include <support/catch.hpp>

namespace graphonet::test::collection_source_tests {

using Numbers = std::vector<Index>;

/// Random graphs, each with its own data, whose target is its number. Graph g has 7g mod 10 nodes.
std::vector<Batch<double>> members(Index count, std::vector<Graph<double>>& graphs) {
  Random random(Key{1});
  std::vector<Batch<double>> all;
  for (Index g = 0; g < count; ++g) {
    const Index n = 7 * g % 10;
    std::vector<Edge> edges(2 * n);
    for (Edge& edge : edges) {
      edge = {random.below(n), random.below(n)};
    }
    graphs.push_back(
        with_reverse_edges(from_edges<double>(n, edges, {.duplicates = DuplicatePolicy::keep})));
    all.push_back({.graph = graphs.back(),
                   .input = random.normal_matrix<double>(n, 2),
                   .target = Matrix<double>::Constant(1, 1, static_cast<double>(g)),
                   .edge_features = random.normal_matrix<double>(2 * n, 3)});
  }
  return all;
}

struct Collection {
  std::vector<Graph<double>> graphs;
  std::vector<Batch<double>> each = members(21, graphs);

  Matrix<double> stacked(Features<double> Batch<double>::* part) const {
    Matrix<double> all(0, (each[0].*part).cols());
    for (const Batch<double>& member : each) {
      all.conservativeResize(all.rows() + (member.*part).rows(), all.cols());
      all.bottomRows((member.*part).rows()) = (member.*part).to_dense();
    }
    return all;
  }

  CollectionSource<double> source(const Matrix<double>& weights = {}) const {
    return CollectionSource(batch_graphs(graphs), stacked(&Batch<double>::input),
                            Vector<double>::LinSpaced(21, 0, 20), weights, {.graphs_per_batch = 4})
        .with_edge_features(stacked(&Batch<double>::edge_features));
  }
};

Numbers graphs_in(const std::vector<Batch<double>>& batches) {
  Numbers all;
  for (const Batch<double>& batch : batches) {
    CHECK(batch.target.rows() <= 4);
    for (const double number : batch.target.reshaped()) {
      all.push_back(static_cast<Index>(number));
    }
  }
  return all;
}

Numbers sorted(Numbers numbers) {
  std::ranges::sort(numbers);
  return numbers;
}

TEST_CASE("a batch of a collection gives each graph the output that it has alone") {
  const Collection collection;
  Model<double> model(2, 3);
  model.add(Gine(Mlp{4, 4})).add(Pool{Aggregation::sum});
  const Vector<double> parameters = model.initialize(Key{2});
  const Numbers chosen{13, 20, 2, 0, 7};
  const Matrix<double> together = predict(model, parameters, collection.source().batch(chosen));
  REQUIRE(together.rows() == 5);
  for (Index row = 0; row < 5; ++row) {
    CHECK((together.row(row) - predict(model, parameters, collection.each[chosen[row]])).norm() <
          1e-12);
  }
  CHECK(graph_sizes(batch_graphs(collection.graphs))[13] == 1);
}

TEST_CASE("an epoch of a collection has each graph that counts and fits once, as the key says") {
  Matrix<double> weights = Matrix<double>::Ones(21, 1);
  weights(7) = weights(17) = weights(3) = 0;
  const CollectionSource source = Collection().source(weights);
  CHECK(source.max_nodes() == 8);
  const Numbers all = graphs_in(source(8, Key{1}));
  CHECK(sorted(all) == Numbers{0, 1, 2, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 19, 20});
  CHECK(graphs_in(source(8, Key{1})) == all);
  CHECK(graphs_in(source(8, Key{2})) != all);
  CHECK(sorted(graphs_in(source(3, Key{1}))) == Numbers{0, 6, 9, 10, 13, 16, 19, 20});
  CHECK(sorted(graphs_in(source(0, Key{1}))) == Numbers{0, 10, 13, 20});
}

TEST_CASE("a collection refuses rows that do not fit") {
  const Collection collection;
  CHECK_THROWS_WITH(collection.source(Matrix<double>::Ones(3, 1)), says("21 graph(s)"));
  CHECK_THROWS_WITH(collection.source(Matrix<double>::Zero(21, 1)), says("no graph counts"));
  CHECK_THROWS_WITH(collection.source().batch(Numbers{21}), says("no graph 21"));
  CHECK_THROWS_WITH(collection.source().batch(Numbers{1, 1}), says("twice"));
  CHECK_THROWS_WITH(collection.source().with_edge_features(Matrix<double>::Ones(1, 1)),
                    says("1 rows"));
}

}  // namespace graphonet::test::collection_source_tests
