#include <graphonet/shift/normalize.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::normalize_tests {

TEMPLATE_TEST_CASE("normalisations follow their formulas", "", float, double) {
  constexpr Index n = 14;
  const auto directed = awkward_graph<TestType>(n, 60, 1);
  const auto graph = GENERATE(true, false) ? directed : symmetrize(directed);
  const Matrix<double> a = dense(graph).template cast<double>();
  const Vector<double> degree = a.rowwise().sum();
  const Vector<double> inverse = degree.unaryExpr([](double d) { return d == 0 ? 0 : 1 / d; });
  const Vector<double> root = inverse.cwiseSqrt();
  const Matrix<double> symmetric = root.asDiagonal() * a * root.asDiagonal();

  const auto check = [&](Normalization normalization, const Matrix<double>& expected) {
    CAPTURE(normalization);
    const auto normalized = normalize(graph, normalization);
    const Matrix<TestType> s = dense(normalized);
    CHECK(distance(s, expected) <= rounding<TestType>);
    CHECK(normalized.is_symmetric() == (s == s.transpose()));
  };
  check(Normalization::none, a);
  check(Normalization::by_size, a / n);
  check(Normalization::symmetric, symmetric);
  check(Normalization::random_walk, inverse.asDiagonal() * a);
  check(Normalization::laplacian, Matrix<double>(degree.asDiagonal()) - a);
  check(Normalization::normalized_laplacian, Matrix<double>::Identity(n, n) - symmetric);
}

TEST_CASE("a star of four leaves is divided by its eigenvalue, 2") {
  const auto star = from_edges<double>(5, {{0, 1}, {0, 2}, {0, 3}, {0, 4}}, {.undirected = true});
  CHECK(distance(dense(normalize(star, Normalization::by_eigenvalue)), dense(star) / 2) < 1e-10);
}

TEST_CASE("graphs without edges or nodes can be normalised") {
  const Index nodes = GENERATE(0, 3);
  const auto normalization = GENERATE(Normalization::by_size, Normalization::by_eigenvalue,
                                      Normalization::symmetric, Normalization::laplacian);
  CHECK(distance(dense(normalize(from_edges<double>(nodes, {}), normalization)),
                 Matrix<double>::Zero(nodes, nodes)) == 0);
}

TEST_CASE("a normalisation that does not exist is refused") {
  const auto negative = from_edges<double>(3, {{0, 1}, {1, 2, -4}});
  CHECK_THROWS_WITH(normalize(negative, Normalization::symmetric), says("node 2 has degree -4"));
  CHECK_THROWS_WITH(normalize(negative, Normalization::by_eigenvalue),
                    says("needs a symmetric graph"));
  // The eigenvalue 1 is defective, so power iteration only creeps towards it.
  const auto defective = from_edges<double>(2, {{0, 0}, {1, 1}, {0, 1}});
  CHECK_THROWS_WITH(normalize(defective, Normalization::by_eigenvalue), says("did not converge"));
}

}  // namespace graphonet::test::normalize_tests
