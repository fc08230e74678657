#include <cmath>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/refine.hpp>
#include <graphonet/graphon/signal.hpp>
#include <support/catch.hpp>
#include <support/shift_laws.hpp>

namespace graphonet::test::quadrature_tests {

/// The laws take the diagonal for loops and the entries for edges, and a graphon has neither.
template <Real T>
struct ProductsOnly {
  Quadrature<T> graphon;

  Index size() const { return graphon.size(); }
  void apply(ConstView<T> x, View<T> y) const { graphon.apply(x, y); }
  void apply_transposed(ConstView<T> x, View<T> y) const { graphon.apply_transposed(x, y); }
};

template <Real T, Graphon W>
void check_laws(const W& w, Index nodes, const QuadratureOptions& options = {}) {
  const Quadrature<T> q = quadrature<T>(w, nodes, options);
  const Matrix<double> expected = Matrix<double>::NullaryExpr(
      q.size(), q.size(),
      [&](Index i, Index j) { return w(q.latents()[i], q.latents()[j]) * q.weights()[j]; });
  check_shift_laws<T>(ProductsOnly<T>{q}, expected);
}

BlockGraphon blocks() { return BlockGraphon(Matrix<double>{{0.9, 0.2}, {0.2, 0.5}}, {0.3, 0.7}); }

TEST_CASE("The quadrature obeys the laws of a shift") {
  check_laws<float>(ProductGraphon{}, 200);
  check_laws<double>(blocks(), 1);
  check_laws<double>(blocks(), 21, {.breaks = {0.5}, .probes = Vector<double>{{0, 0.3, 1}}});
  check_laws<double>(InducedGraphon(from_edges(5, {{0, 1}, {1, 3, 0.5}}, {.undirected = true})), 5);
}

TEST_CASE("A panel of k nodes integrates polynomials below degree 2k") {
  for (Index k = 1; k <= 8; ++k) {
    const auto q = quadrature<double>(ConstantGraphon{}, k);
    REQUIRE(q.size() == k);
    for (int degree = 0; degree < 2 * k; ++degree) {
      CHECK_THAT((q.weights().array() * q.latents().array().pow(degree)).sum(),
                 near(1.0 / (degree + 1), 1e-14));
    }
  }
}

TEST_CASE("Panels end at the jumps of the graphon and of the signal") {
  const auto q =
      quadrature<double>(blocks(), 10, {.breaks = {0.45}, .probes = Vector<double>{{0.1, 0.9}}});
  const auto ramp = [](double u) { return u < 0.45 ? u : 0; };
  const Matrix<double> y = AnyShift(q) * sample_signal<double>(ramp, q.latents());
  const double first = 0.3 * 0.3 / 2;
  const double second = 0.45 * 0.45 / 2 - first;
  CHECK(distance(y.bottomRows(2),
                 Vector<double>{{0.9 * first + 0.2 * second, 0.2 * first + 0.5 * second}}) < 1e-15);
}

TEST_CASE("Refinement meets its tolerance across a kink, and its estimate covers the error") {
  // For W = min(u, v), T·sin(πu/2) = (2/π)²·sin(πu/2).
  const auto w = [](double u, double v) { return std::min(u, v); };
  const auto x = [](double u) { return std::sin(std::numbers::pi * u / 2); };
  const Vector<double> at{{0, 0.123, 0.5, 1}};
  const auto shifted = [&](const Quadrature<double>& q) -> Matrix<double> {
    return (AnyShift(q) * sample_signal<double>(x, q.latents())).bottomRows(4);
  };
  const Matrix<double> exact = sample_signal<double>(x, at) * std::pow(2 / std::numbers::pi, 2);
  const auto fine = refine<double>(w, shifted, {.tolerance = 1e-7}, {.probes = at});
  CHECK(fine.converged);
  CHECK(fine.nodes <= 512);
  CHECK(distance(fine.value, exact) <= fine.error);

  const auto capped =
      refine<double>(w, shifted, {.tolerance = 1e-13, .max_nodes = 64}, {.probes = at});
  CHECK_FALSE(capped.converged);
  CHECK(distance(capped.value, exact) <= capped.error);
  CHECK(std::isinf(refine<double>(w, shifted, {.max_nodes = 8}, {.probes = at}).error));
}

TEST_CASE("The quadrature refuses what it cannot stand for") {
  CHECK_THROWS_WITH(quadrature(blocks(), 0), says("0 nodes"));
  CHECK_THROWS_WITH(quadrature(ProductGraphon{}, 20'000), says("limit of 16384"));
  CHECK_THROWS_WITH(quadrature(blocks(), 4, {.breaks = {1.5}}), says("1.5"));
  CHECK_THROWS_WITH(quadrature(blocks(), 4, {.probes = Vector<double>::Constant(1, -1)}),
                    says("-1"));
  CHECK_THROWS_WITH(quadrature([](double u, double) { return u; }, 4), says("not symmetric"));
  CHECK_THROWS_WITH(quadrature(ConstantGraphon{2}, 4), says("is 2 at u = "));
  CHECK_THROWS_WITH(AnyShift(quadrature(blocks(), 4)).to_graph(), says("no edges"));
  const auto weights = [](const Quadrature<float>& q) { return q.weights(); };
  CHECK_THROWS_WITH(refine(blocks(), weights), says("shape"));
  CHECK_THROWS_WITH(refine(blocks(), weights, {.tolerance = -1}), says("tolerance = -1"));
}

TEST_CASE("Refinement reaches an interval too short for a second node at first") {
  const auto integral = [](const Quadrature<double>& q) {
    return q.weights().dot((20 * q.latents()).array().cos().matrix());
  };
  const auto found =
      refine<double>(ConstantGraphon{}, integral, {.tolerance = 1e-8}, {.breaks = {0, 0.01, 1}});
  CHECK_THAT(found.value, near(std::sin(20.0) / 20, 1e-8));
}

}  // namespace graphonet::test::quadrature_tests
