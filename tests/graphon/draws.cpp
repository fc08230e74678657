#include <algorithm>
#include <cmath>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

// The statistical tests allow about four standard deviations.
namespace graphonet::test::draws_tests {

TEST_CASE("Philox in packs gives the words of Philox") {
  constexpr std::uint64_t key = 0xFEDCBA9876543210;
  for (const std::uint64_t first : {std::uint64_t{0}, std::uint64_t{0xFFFFFFF5}}) {
    CHECK(detail::philox_packs<32>(key, ~key / 3, first) ==
          detail::philox<32>(key, ~key / 3, first));
  }
}

TEST_CASE("The portable logarithm agrees with the standard one") {
  for (const double x : {0x1p-52, 1e-9, 0.3, 0.5, 0.7071, 0.7072, 0.9, 1 - 1e-12, 1.0}) {
    CHECK_THAT(detail::portable_log2(x), near(std::log2(x), -5e-9 * std::log2(x)));
  }
}

TEST_CASE("Gaps between successes are geometric") {
  for (const double chance : {1e-12, 1e-3, 0.2, 0.3, 0.9, 1.0}) {
    CAPTURE(chance);
    const detail::BernoulliTrials trials(Key{1}, chance);
    const double typical = std::ceil(1 / chance);
    constexpr int batches = 1000;
    constexpr double count = batches * detail::BernoulliTrials::batch;
    double longer = 0;
    double sum = 0;
    for (int batch = 0; batch < batches; ++batch) {
      for (const double gap : trials.gaps(0, batch)) {
        longer += gap >= typical ? 1 : 0;
        sum += std::floor(gap);
      }
    }
    CHECK_THAT(longer / count, near(std::exp(typical * std::log1p(-chance)), 2 / std::sqrt(count)));
    CHECK_THAT(chance * sum / count, near(1 - chance, 4 / std::sqrt(count)));
  }
}

/// Pearson's statistic for the count of each pair over many keys, in standard deviations.
template <Graphon W>
double pair_misfit(const W& w, double sparsity) {
  constexpr Index n = 70;
  constexpr int keys = 300;
  const Vector<double> u = sample(w, n, Key{1}).latents();
  Matrix<double> counts = Matrix<double>::Zero(n, n);
  for (std::uint64_t seed = 0; seed < keys; ++seed) {
    counts +=
        dense(sample<double>(w, n, Key{seed}, {.latents = u, .sparsity = sparsity}).adjacency());
  }
  double statistic = 0;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double p = sparsity * w(u[i], u[j]);
      statistic += std::pow(counts(i, j) - keys * p, 2) / (keys * p * (1 - p));
    }
  }
  constexpr double pairs = n * (n - 1) / 2.0;
  return (statistic - pairs) / std::sqrt(2 * pairs);
}

TEST_CASE("Every pair is an edge as often as it should be") {
  const BlockGraphon blocks(Matrix<double>{{0.9, 0.3}, {0.3, 0.5}}, {1, 2});
  for (const double sparsity : {1.0, 0.07}) {
    CAPTURE(sparsity);
    CHECK_THAT(pair_misfit(blocks, sparsity), near(0, 4));
    CHECK_THAT(pair_misfit(ExponentialGraphon{0.8, 1}, sparsity), near(0, 4));
  }
}

/// Ordered triples of nodes that are all joined.
double closed_triples(const Graph<float>& graph) {
  double count = 0;
  std::vector<Index> marked_by(graph.size(), -1);
  for (Index i = 0; i < graph.size(); ++i) {
    for (const Index j : graph.neighbors(i)) {
      marked_by[j] = i;
    }
    for (const Index j : graph.neighbors(i)) {
      count +=
          std::ranges::count_if(graph.neighbors(j), [&](Index k) { return marked_by[k] == i; });
    }
  }
  return count;
}

TEST_CASE("Edge and triangle densities are those of the graphon") {
  // W = uv has edge density 1/4 and triangle density 1/27. Midpoints as latents leave only the
  // noise of the edges: 0.4% and 1.3% at most.
  for (const auto& [n, sparsity] : {std::pair{600, 1.0}, {3000, 0.05}}) {
    CAPTURE(sparsity);
    const Vector<double> u = Vector<double>::LinSpaced(n, 0.5 / n, 1 - 0.5 / n);
    const auto graph = sample(ProductGraphon{}, n, Key{1}, {.latents = u, .sparsity = sparsity});
    const double pairs = n * (n - 1.0);
    CHECK_THAT(4 * static_cast<double>(graph.entries()) / (sparsity * pairs), near(1, 0.016));
    CHECK_THAT(27 * closed_triples(graph.adjacency()) / (std::pow(sparsity, 3) * pairs * (n - 2)),
               near(1, 0.05));
  }
}

TEST_CASE("Uniform latents are uniform") {
  constexpr Index n = 10'000;
  Vector<double> u = sample(ConstantGraphon{0}, n, Key{1}).latents();
  std::sort(u.begin(), u.end());
  // Kolmogorov's bound at the level 0.001.
  CHECK(distance(u, Vector<double>::LinSpaced(n, 0, 1)) < 1.95 / std::sqrt(n));
}

TEST_CASE("Two blocks whose pairs number over 2^31 have the right degree") {
  constexpr Index n = 2 * Index{46'342};
  const BlockGraphon w(Matrix<double>::Identity(2, 2) * 6 / n);
  const auto graph = sample(w, n, Key{1}, {.latents = LatentRule::grid});
  CHECK_THAT(static_cast<double>(graph.entries()) / n, near(3, 0.035));
  Index between = 0;
  for (const Edge& edge : to_edges(graph.to_graph())) {
    between += edge.source / (n / 2) != edge.target / (n / 2) ? 1 : 0;
  }
  CHECK(between == 0);
}

template <Graphon W>
std::uint64_t fingerprint(const W& w, Index nodes, double sparsity) {
  std::uint64_t hash = 0;
  for (const Edge& edge : to_edges(sample(w, nodes, Key{1}, {.sparsity = sparsity}).to_graph())) {
    hash = hash * 1'000'003 + static_cast<std::uint64_t>(edge.target * nodes + edge.source);
  }
  return hash;
}

// The values were recorded on x86-64. A change to them changes the graph of every saved seed.
TEST_CASE("A key gives the same graph on every compiler and processor") {
  const BlockGraphon blocks(Matrix<double>{{0.9, 0.3}, {0.3, 0.5}}, {1, 2});
  CHECK(fingerprint(ProductGraphon{}, 200, 1) == 0x7DAA5D25FEB28718);
  CHECK(fingerprint(ProductGraphon{}, 10'000, 1e-3) == 0xD57CA54F816575C8);
  CHECK(fingerprint(blocks, 10'000, 1e-3) == 0xDECA0FDEA7195352);
}

}  // namespace graphonet::test::draws_tests
