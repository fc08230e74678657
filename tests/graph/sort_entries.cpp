#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/build.hpp>
#include <support/catch.hpp>
#include <tuple>

namespace graphonet::test::sort_entries_tests {

TEST_CASE("edges are ordered as a stable sort would, on any number of threads") {
  const Index nodes = GENERATE(1, 3, 5'000);
  Random random(Key{1});
  std::vector<Edge> edges(140'000);
  for (Index e = 0; e < std::ssize(edges); ++e) {
    edges[e] = {random.below(nodes), random.below(nodes), static_cast<double>(e)};
  }
  std::vector<Edge> sorted = edges;
  std::sort(sorted.begin(), sorted.end(), [](const Edge& a, const Edge& b) {
    return std::tie(a.target, a.source, a.weight) < std::tie(b.target, b.source, b.weight);
  });
  for (const int threads : {1, 3}) {
    const ThreadScope scope(threads);
    const auto built = to_edges(from_edges(nodes, edges, {.duplicates = DuplicatePolicy::keep}));
    CHECK(std::ranges::equal(built, sorted, [](const Edge& a, const Edge& b) {
      return a.source == b.source && a.target == b.target && a.weight == b.weight;
    }));
  }
}

}  // namespace graphonet::test::sort_entries_tests
