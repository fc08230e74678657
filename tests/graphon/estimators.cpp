#include <cmath>
#include <estimate/estimators.hpp>
#include <estimate/test_graphons.hpp>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/graph_statistics.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/graphon/signal.hpp>
#include <graphonet/graphon/statistics.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::estimators_tests {

using examples::estimate_by;
using examples::estimator_names;

Matrix<double> probabilities(const GraphonEstimate& estimate) {
  return Matrix<double>::NullaryExpr(estimate.nodes(), estimate.nodes(),
                                     [&](Index i, Index j) { return estimate.probability(i, j); });
}

template <Graphon W>
double error_of(const GraphonEstimate& estimate, const W& w, const SampledGraph<float>& graph) {
  return examples::probability_error(w, graph.latents(),
                                     [&](Index i, Index j) { return estimate.probability(i, j); });
}

TEST_CASE("Every estimate is a graphon near the truth, the same on any number of threads") {
  const auto drawn = sample(ProductGraphon{}, 250, Key{1});
  const Graph<float> graph = drawn.adjacency();
  for (const std::string& name : estimator_names()) {
    CAPTURE(name);
    const GraphonEstimate estimate = estimate_by(name, graph, Key{});
    const Matrix<double> p = probabilities(estimate);
    const Vector<double>& at = estimate.latents();
    CHECK(estimate.converged());
    CHECK(error_of(estimate, ProductGraphon{}, drawn) < 5e-3);  // A constant gets 5e-2.
    CHECK((p == p.transpose()));
    CHECK(p.maxCoeff() <= estimate.bound() + 1e-12);
    CHECK((p == Matrix<double>::NullaryExpr(
                    250, 250, [&](Index i, Index j) { return estimate(at[i], at[j]); })));
    CHECK((at - drawn.latents()).cwiseAbs().mean() < 0.08);
    CHECK((sample_signal<double>(estimate.signal(drawn.latents()), at) == drawn.latents()));
    CHECK_THAT(edge_density(estimate).value, near(p.mean(), 1e-12));
    const auto again = sample(estimate, 250, Key{2}, {.latents = at});
    CHECK_THAT(edge_density(again.adjacency()), near(edge_density(graph), 0.01));
    const ThreadScope threads(3);
    CHECK((probabilities(estimate_by(name, drawn.to_graph(), Key{})) == p));
  }
}

TEST_CASE("All but sort and smooth tell apart nodes of equal degree") {
  const auto w = [](double u, double v) { return std::abs(u - v); };
  const auto drawn = sample(w, 250, Key{3});
  for (const std::string& name : estimator_names()) {
    CAPTURE(name);
    CHECK((error_of(estimate_by(name, drawn.adjacency(), Key{}), w, drawn) < 0.012) ==
          (name != "sort_and_smooth"));
  }
}

/// The share of nodes in the block of the estimate that is most common in their true block.
double agreement(const GraphonEstimate& estimate, const BlockGraphon& truth,
                 const Vector<double>& latents) {
  Matrix<double> both = Matrix<double>::Zero(truth.probabilities().rows(), estimate.blocks());
  for (Index node = 0; node < latents.size(); ++node) {
    both(truth.block(latents[node]), estimate.block(estimate.latents()[node])) += 1;
  }
  return std::min(both.rowwise().maxCoeff().sum(), both.colwise().maxCoeff().sum()) / both.sum();
}

TEST_CASE("A planted block model is recovered, with its number of blocks") {
  const Matrix<double> five = 0.1 + 0.5 * Matrix<double>::Identity(5, 5).array();
  const Matrix<double> mixed{{0.05, 0.5, 0.2}, {0.5, 0.1, 0.2}, {0.2, 0.2, 0.6}};
  for (const BlockGraphon& truth : {BlockGraphon(five), BlockGraphon(mixed, {3, 2, 1}),
                                    BlockGraphon(Matrix<double>::Constant(1, 1, 0.3))}) {
    const auto drawn = sample(truth, 250, Key{4});
    const GraphonEstimate estimate = block_histogram(drawn.adjacency());
    CHECK(estimate.blocks() == truth.probabilities().rows());
    CHECK(agreement(estimate, truth, drawn.latents()) == 1);
    CHECK(error_of(estimate, truth, drawn) < 3e-4);
  }
}

TEST_CASE("A sparse planted model is recovered too") {
  const BlockGraphon truth(0.1 + 0.9 * Matrix<double>::Identity(3, 3).array());
  const auto drawn = sample(truth, 1500, Key{5}, {.sparsity = 0.025});  // Mean degree 15.
  const GraphonEstimate estimate = block_histogram(drawn.adjacency(), {.max_blocks = 8});
  CHECK(estimate.blocks() == 3);
  CHECK(agreement(estimate, truth, drawn.latents()) > 0.98);
  CHECK(block_histogram(drawn.adjacency(), {.blocks = 2}).blocks() == 2);
}

TEST_CASE("USVT keeps the eigenvalues above its threshold") {
  const Graph<double> graph = sample<double>(ExponentialGraphon{1, 3}, 150, Key{6}).adjacency();
  const double p = edge_density(graph);
  const detail::SymmetricEigen all = detail::symmetric_eigen(dense(graph));
  Matrix<double> expected = Matrix<double>::Zero(150, 150);
  for (Index k = 0; k < 150; ++k) {
    if (std::abs(all.values[k]) >= 2.01 * std::sqrt(150 * p * (1 - p))) {
      expected += all.values[k] * all.vectors.col(k).lazyProduct(all.vectors.col(k).transpose());
    }
  }
  CHECK(distance(probabilities(usvt(graph)), expected.cwiseMax(0).cwiseMin(1)) < 1e-5);
  CHECK_FALSE(usvt(graph, {.max_rank = 1}).converged());
}

TEST_CASE("USVT gives the density if nothing stands out, even from a search that did not end") {
  // The eigenvalues of a path lie below the threshold, and crowd together at ±2.
  constexpr Index nodes = 3000;
  std::vector<Edge> edges;
  for (Index node = 0; node + 1 < nodes; ++node) {
    edges.push_back({node, node + 1});
  }
  const GraphonEstimate estimate = usvt(from_edges(nodes, edges, {.undirected = true}));
  CHECK_FALSE(estimate.converged());
  CHECK_THAT(estimate.probability(0, 7), near(2.0 / nodes, 1e-12));
}

TEST_CASE("Neighbourhood smoothing follows its definition") {
  constexpr Index n = 40;
  const Graph<double> graph = sample<double>(ProductGraphon{}, n, Key{7}).adjacency();
  const Matrix<double> a = dense(graph);
  const Matrix<double> square = a.lazyProduct(a);
  Matrix<double> means(n, n);
  for (Index i = 0; i < n; ++i) {
    Vector<double> apart(n);
    for (Index j = 0; j < n; ++j) {
      Eigen::RowVectorXd gaps = (square.row(i) - square.row(j)).cwiseAbs();
      gaps[i] = gaps[j] = 0;
      apart[j] = i == j ? 1e9 : gaps.maxCoeff();
    }
    Vector<double> sorted = apart;
    std::sort(sorted.begin(), sorted.end());
    // 39·√(ln 40 / 40) rounds to 12.
    const Vector<double> chosen = (apart.array() <= sorted[11]).cast<double>();
    means.row(i) = chosen.transpose().lazyProduct(a) / chosen.sum();
  }
  CHECK(distance(probabilities(neighborhood_smoothing(graph)), (means + means.transpose()) / 2) <
        1e-15);
}

TEST_CASE("Total variation shrinks a square by its perimeter over its area") {
  Matrix<double> corner = Matrix<double>::Zero(6, 6);
  corner.topLeftCorner(2, 2).setOnes();
  const Matrix<double> expected =
      corner.array() * (1 - 0.1 * 4 / 4) + (1 - corner.array()) * 0.1 * 4 / 32;
  CHECK(distance(detail::total_variation_denoised(corner, 0.1), expected) < 1e-4);
}

TEST_CASE("Estimators take the extreme graphs, and refuse what they cannot take") {
  const Graph<float> pair = from_edges(2, {{0, 1}}, {.undirected = true});
  for (const std::string& name : estimator_names()) {
    CAPTURE(name);
    CHECK(estimate_by(name, sample(ConstantGraphon{0}, 200, Key{}).adjacency(), Key{}).bound() ==
          0);
    CHECK(estimate_by(name, sample(ConstantGraphon{1}, 200, Key{}).adjacency(), Key{})
              .probability(3, 150) > 0.99);
    CHECK(estimate_by(name, pair, Key{}).nodes() == 2);
    CHECK(probabilities(estimate_by(name, from_edges(3, {{0, 1}}, {.undirected = true}), Key{}))
              .allFinite());
    CHECK_THROWS_WITH(estimate_by(name, from_edges(3, {{0, 1}}), Key{}), says("nodes 0 and 1"));
    CHECK_THROWS_WITH(estimate_by(name, Graph<float>(), Key{}), says("2 nodes"));
  }
  CHECK_THROWS_WITH(neighborhood_smoothing(from_edges(5001, {{0, 0}})),
                    says("5001") && says("5000"));
  CHECK_THROWS_WITH(block_histogram(pair, {.blocks = 3}), says("3 blocks"));
  CHECK_THROWS_WITH(sort_and_smooth(pair, {.bins = 0}), says("0 bins"));
  CHECK_THROWS_WITH(usvt(pair, {.threshold = -1}), says("-1"));
  CHECK_THROWS_WITH(usvt(pair, {.threshold = std::nan("")}), says("nan"));
  CHECK_THROWS_WITH(usvt(pair).probability(0, 2), says("no node 2"));
  CHECK_THROWS_WITH(usvt(pair).signal(Vector<double>::Zero(3)), says("3 rows"));
}

}  // namespace graphonet::test::estimators_tests
