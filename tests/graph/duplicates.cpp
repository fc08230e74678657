#include <graphonet/graph/duplicates.hpp>
#include <support/catch.hpp>

namespace graphonet::test::duplicates_tests {

TEST_CASE("a graph can be given another rule for its repeated edges") {
  const std::vector<Edge> edges{{0, 1}, {1, 2, 0.5}, {0, 1}, {2, 0, 0}, {0, 1}};
  const bool undirected = GENERATE(false, true);
  const auto built = [&](DuplicatePolicy policy) {
    return from_edges(3, edges, {.undirected = undirected, .duplicates = policy});
  };
  using enum DuplicatePolicy;
  for (const auto& [from, to] :
       {std::pair(sum, keep), {keep, sum}, {keep, first}, {keep, keep}, {sum, sum}}) {
    CHECK(detail::rows(with_duplicates(built(from), to)) == detail::rows(built(to)));
  }
  CHECK_THROWS_WITH(with_duplicates(built(keep), refuse), says("more than once"));
}

}  // namespace graphonet::test::duplicates_tests
