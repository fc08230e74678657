#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::moved_from_tests {

/// `object`, after a move out of it.
template <class Object>
Object& emptied(Object& object) {
  const Object taken = std::move(object);
  return object;  // NOLINT(bugprone-use-after-move): that is the test.
}

template <class S>
void check_no_nodes(S shift) {
  CHECK(shift.size() > 0);
  CHECK(emptied(shift).size() == 0);
  const AnyShift<float> any = shift;
  CHECK((any * Matrix<float>(0, 2)).rows() == 0);
  CHECK(any.to_graph().entries() == 0);
}

TEST_CASE("a shift that was moved from has no nodes") {
  check_no_nodes(from_edges(2, {{0, 1}}));
  check_no_nodes(AnyShift(from_edges(2, {{0, 1}})));
  check_no_nodes(DenseShift(Matrix<float>::Ones(2, 2)));
  check_no_nodes(sample(ConstantGraphon{0.5}, 5, Key{1}));
}

TEST_CASE("a neighbour graph that was moved from has no nodes, and can be rebuilt") {
  const Matrix<float> points{{0, 0}, {1, 0}, {5, 0}};
  NeighborGraph<float> graph({.radius = 2});
  graph.rebuild(points);
  check_no_nodes(graph);
  emptied(graph).rebuild(points);
  CHECK(dense(graph.to_graph()) == Matrix<float>{{0, 1, 0}, {1, 0, 0}, {0, 0, 0}});
}

TEST_CASE("features that were moved from are empty, and such a workspace throws") {
  Features<float> features = Matrix<float>::Ones(2, 3);
  CHECK(emptied(features).to_dense().size() == 0);
  Workspace workspace{Model(1)};
  CHECK_THROWS_WITH(emptied(workspace).bind({}), says("moved from"));
}

}  // namespace graphonet::test::moved_from_tests
