#include <graphonet/graph/unroll.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::unroll_tests {

TEST_CASE("an unrolled graph has each tick's matrix below the diagonal") {
  const std::vector<Graph<double>> ticks{awkward_graph(4, 9, 1), awkward_graph(6, 30, 2),
                                         awkward_graph(3, 6, 3)};
  Matrix<double> expected = Matrix<double>::Zero(13, 13);
  expected.block(4, 0, 6, 4) = dense(ticks[1]).leftCols(4);
  expected.block(10, 4, 3, 3) = dense(ticks[2]);
  CHECK(distance(dense(unroll_in_time(ticks)), expected) == 0);
  CHECK(unroll_in_time<double>({}).size() == 0);
}

}  // namespace graphonet::test::unroll_tests
