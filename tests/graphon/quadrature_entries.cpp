#include <cmath>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/quadrature.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::quadrature_entries_tests {

template <Real T>
Graph<T> entries_of(const AnyShift<T>& shift) {
  return detail::table_of(shift).quadrature_entries(detail::object_of(shift).get());
}

template <Real T, Graphon W>
void check_entries(const W& w, Index nodes, const QuadratureOptions& options = {}) {
  const Quadrature<T> q = quadrature<T>(w, nodes, options);
  const AnyShift<T> shift = q;
  CHECK(detail::stored_rows(shift) == nullptr);
  CHECK(detail::table_of(shift).node_weights(detail::object_of(shift).get()) == q.weights());
  const Matrix<double> expected = Matrix<double>::NullaryExpr(
      q.size(), q.size(),
      [&](Index i, Index j) { return w(q.latents()[i], q.latents()[j]) * q.weights()[j]; });
  const Graph<T> entries = entries_of(shift);
  CHECK(distance(dense(entries), expected) < rounding<T>);
  CHECK(entries.entries() == (expected.array() != 0).count());
  CHECK(entries.edge_count() == entries.entries());
}

TEST_CASE("A quadrature's entries are the non-zero W(u, v) w, without the diagonal's correction") {
  const QuadratureOptions probed{.probes = Vector<double>{{0, 0.3}}};
  check_entries<double>([](double u, double v) { return std::exp(-std::abs(u - v)); }, 20, probed);
  check_entries<double>([](double u, double v) { return std::abs(u - v); }, 9, probed);
  check_entries<float>([](double u, double v) { return u * v; }, 1);
  check_entries<float>([](double, double) { return 0.0; }, 4);
  check_entries<double>(BlockGraphon(Matrix<double>{{0, 0.2}, {0.2, 0.5}}, {0.3, 0.7}), 12);
  const InducedGraphon induced(
      from_edges(5, {{0, 1}, {1, 3, 0.5}, {2, 2}, {2, 4, 0}}, {.undirected = true}));
  check_entries<double>(induced, 5);
  check_entries<double>(induced, 15);
}

TEST_CASE("A quadrature's entries are refused past 4,096 nodes, unless it is sparse") {
  const auto flat = [](double, double) { return 0.5; };
  const QuadratureOptions many{.probes = Vector<double>::Zero(4'096)};  // Quick to tabulate.
  CHECK_THROWS_WITH(entries_of<float>(quadrature(flat, 1, many)),
                    says("4097") && says("past 4096"));
  const InducedGraphon sparse(from_edges(5'000, {{0, 1}}, {.undirected = true}));
  CHECK(entries_of<float>(quadrature(sparse, 5'000)).entries() == 2);
}

}  // namespace graphonet::test::quadrature_entries_tests
