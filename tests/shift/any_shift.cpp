#include <graphonet/shift/any_shift.hpp>
#include <support/shift_laws.hpp>

namespace graphonet::test::any_shift_tests {

/// Node i hears twice node i + 1, round a ring. It has only the three members that a shift needs.
struct Ring {
  Index nodes;
  Index size() const { return nodes; }
  void apply(ConstView<double> x, View<double> y) const {
    for (Index i = 0; i < nodes; ++i) {
      y.row(i) = 2 * x.row((i + 1) % nodes);
    }
  }
  void apply_transposed(ConstView<double> x, View<double> y) const {
    for (Index i = 0; i < nodes; ++i) {
      y.row((i + 1) % nodes) = 2 * x.row(i);
    }
  }
};

static_assert(Shift<Ring, double> && !Shift<Ring, float> && !Shift<int, float>);

Matrix<double> ring_matrix(Index nodes) {
  Matrix<double> s = Matrix<double>::Zero(nodes, nodes);
  for (Index i = 0; i < nodes; ++i) {
    s(i, (i + 1) % nodes) = 2;
  }
  return s;
}

TEMPLATE_TEST_CASE("a graph obeys the laws of a shift", "", float, double) {
  const Index nodes = GENERATE(3, 37, 500);
  const auto graph = awkward_graph<TestType>(nodes, 40 * nodes, 1);
  check_shift_laws<TestType>(graph, dense(graph).template cast<double>());
}

TEST_CASE("graphs without edges or nodes obey the laws of a shift") {
  check_shift_laws<double>(from_edges<double>(4, {}), Matrix<double>::Zero(4, 4));
  check_shift_laws(AnyShift<double>(), Matrix<double>(0, 0));
}

TEST_CASE("Eigen matrices of any order and scalar type obey the laws of a shift") {
  const Matrix<double> s = dense(awkward_graph(21, 90, 2));
  check_shift_laws<double>(Eigen::MatrixXd(s), s);
  check_shift_laws<float>(s.transpose(), s.transpose());
  check_shift_laws<float>(Eigen::SparseMatrix<double>(s.sparseView()), s);
  check_shift_laws<float>(Graph(s), s);
}

TEST_CASE("a user's type obeys the laws of a shift") {
  check_shift_laws<double>(Ring{70}, ring_matrix(70));
}

TEST_CASE("a shift keeps its own copy unless it is told to borrow") {
  Ring ring{3};
  const AnyShift<double> kept = ring;
  const AnyShift<double> borrowed = std::cref(ring);
  ring.nodes = 5;
  CHECK(kept.size() == 3);
  check_shift_laws(borrowed, ring_matrix(5));
}

TEST_CASE("a shift multiplies any Eigen expression") {
  const Eigen::MatrixXd x = random_matrix(6, 5, 3);
  const AnyShift<double> shift = Ring{5};
  CHECK(distance(shift * x.transpose(), ring_matrix(5).lazyProduct(x.transpose())) == 0);
  CHECK(distance(shift * x.topRows(5), ring_matrix(5).lazyProduct(x.topRows(5))) == 0);
  CHECK_THROWS_WITH(shift * x, says("5 nodes") && says("6 x 5"));
}

TEST_CASE("a large operator is not probed for its edges") {
  CHECK_THROWS_WITH(AnyShift<double>(Ring{20'000}).to_graph(), says("20000") && says("to_graph"));
}

}  // namespace graphonet::test::any_shift_tests
