#include <graphonet/graphon/quadrature.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/workspace.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::user_shift_tests {

/// Its in-degrees are 3 and 4, and its out-degrees 1 and 6.
struct Directed {
  Matrix<double> s{{1, 2}, {0, 4}};

  Index size() const { return s.rows(); }
  void apply(ConstView<double> x, View<double> y) const { y = s.lazyProduct(x); }
  void apply_transposed(ConstView<double> x, View<double> y) const {
    y = s.transpose().lazyProduct(x);
  }
};

struct WithField : Directed {
  bool undirected = false;
};
template <bool Value>
struct WithConstant : Directed {
  static constexpr bool undirected = Value;
};
struct WithFunction : Directed {
  static bool undirected() { return false; }
};
struct WithNamesakes : Directed {
  static int compressed_rows() { return 7; }
  static Index first_global_node() { return 7; }
  static int last_stored_loop(Index /*node*/) { return 7; }
};

/// S·D⁻¹·1, where D holds the out-degrees.
Matrix<double> walked(const AnyShift<double>& shift) {
  Model<double> model(1);
  model.add(
      GraphFilter{.width = 1,
                  .taps = 2,
                  .bias = false,
                  .convention = {.normalization = Normalization::random_walk, .out_degree = true}});
  return predict(model, Vector<double>{{0, 1}}, shift, Matrix<double>::Ones(2, 1));
}

TEST_CASE("a shift counts as undirected only if it has that constant, and it is true") {
  const Vector<double> directed{{1 + 2.0 / 6, 4.0 / 6}};
  CHECK(distance(walked(WithField{}), directed) < 1e-15);
  CHECK(distance(walked(WithConstant<false>{}), directed) < 1e-15);
  CHECK(distance(walked(WithFunction{}), directed) < 1e-15);
  CHECK(distance(walked(WithConstant<true>{}), Vector<double>{{1.0 / 3 + 2.0 / 4, 1}}) < 1e-15);
  STATIC_REQUIRE(
      detail::shift_table<double, Quadrature<double>>.undirected);  // Its own is private.
}

TEST_CASE("a user's members are not taken for those of the library's own operators") {
  CHECK(dense(AnyShift<double>(WithNamesakes{}).to_graph()) == Directed{}.s);
}

}  // namespace graphonet::test::user_shift_tests
