#include <allocation/counter.hpp>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/neighbor_list.hpp>
#include <support/catch.hpp>

namespace graphonet::test::neighbor_list_tests {

TEST_CASE("a neighbour list allocates nothing after it has reserved") {
  // The widest skin has more candidates than there is room for.
  NeighborList list(1.2, GENERATE(0.0, 0.3, 6.0));
  list.reserve({.nodes = 30, .entries = 400});
  Random random(Key{1});
  const Matrix<double> positions = 3 * random.normal_matrix<double>(30, 3);
  for (const Index atoms : {0, 1, 12, 12, 30, 5}) {
    for (const bool periodic : {false, true, true}) {
      const double side = atoms == 1 ? 0.5 : 3;
      const Cell cell{side * Eigen::Matrix3d{{1, 0, 0}, {5, 1, 0}, {0, 3, 1}},
                      {periodic, periodic, periodic}};
      CHECK(allocations_in([&] { list.update({positions.data(), atoms, 3}, cell); }) == 0);
    }
  }
  CHECK(list.searches() == 12);
}

}  // namespace graphonet::test::neighbor_list_tests
