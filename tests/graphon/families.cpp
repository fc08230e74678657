#include <cmath>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/template_graph.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

namespace graphonet::test::families_tests {

static_assert(Graphon<ConstantGraphon> && Graphon<BlockGraphon> &&
              Graphon<double (*)(double, double)>);
static_assert(!Graphon<double> && !Graphon<double (*)(double)>);

struct WithBreaks {
  std::vector<double> points;
  double operator()(double /*u*/, double /*v*/) const { return 0; }
  std::vector<double> breaks() const { return points; }
};

TEST_CASE("The named graphons follow their formulas") {
  CHECK(ConstantGraphon{0.3}(0.1, 0.9) == 0.3);
  CHECK_THAT((ExponentialGraphon{.scale = 0.8, .rate = 2}(0.75, 0.25)),
             near(0.8 / std::exp(1), 1e-15));
  CHECK(GeometricGraphon{.radius = 0.25, .probability = 0.5}(0.5, 0.75) == 0.5);
  CHECK(GeometricGraphon{.radius = 0.25}(0.5, 0.76) == 0);
  CHECK(ProductGraphon{0.5}(0.5, 0.25) == 0.0625);
  CHECK_THAT((PowerLawGraphon{.scale = 0.1, .exponent = 0.5}(0.25, 0.25)), near(0.4, 1e-15));
  CHECK(PowerLawGraphon{}(0, 0.5) == 1);
  CHECK_THROWS_WITH(GeometricGraphon{.radius = -1}(0, 0), says("radius is -1"));
}

TEST_CASE("A block graphon's intervals hold their left ends") {
  const BlockGraphon w(Matrix<double>{{0.9, 0.1, 0}, {0.1, 0.5, 0.2}, {0, 0.2, 1}}, {1, 1, 2});
  CHECK(w.breaks() == std::vector<double>{0, 0.25, 0.5, 1});
  CHECK(w(0, 0.2499) == 0.9);
  CHECK(w(0, 0.25) == 0.1);
  CHECK(w(0.5, 0.3) == 0.2);
  CHECK(w(1, 1) == 1);
  CHECK_THROWS_WITH(w(1.5, 0), says("1.5"));
  for (const Index k : {1, 2, 5, 8, 13}) {
    const BlockGraphon equal(Matrix<float>::Zero(k, k));
    for (Index a = 0; a < k; ++a) {
      CHECK(equal.block(equal.breaks()[a]) == a);
      CHECK(equal.block(std::nextafter(equal.breaks()[a + 1], 0)) == a);
    }
  }
}

TEST_CASE("A block graphon refuses what is not one") {
  const Matrix<double> zero = Matrix<double>::Zero(2, 2);
  CHECK_THROWS_WITH(BlockGraphon(Matrix<double>::Zero(2, 3)), says("2 x 3"));
  CHECK_THROWS_WITH(BlockGraphon(Matrix<double>{{0, 0.1}, {0.2, 0}}), says("not symmetric"));
  CHECK_THROWS_WITH(BlockGraphon(Matrix<double>{{0, 0}, {0, 2}}), says("2 at u = 0.5, v = 0.5"));
  CHECK_THROWS_WITH(BlockGraphon(zero, {1, 2, 3}), says("2 blocks but 3 sizes"));
  CHECK_THROWS_WITH(BlockGraphon(zero, {1, 0}), says("block 1 has size 0"));
  CHECK_THROWS_WITH(BlockGraphon(zero, {1, 1e-30}), says("rounds to nothing"));
}

TEST_CASE("Breaks must increase from 0 to 1") {
  CHECK(detail::breaks_of(ProductGraphon{}) == std::vector<double>{0, 1});
  CHECK(detail::breaks_of(WithBreaks{{0, 0.3, 1}}) == std::vector<double>{0, 0.3, 1});
  CHECK_THROWS_WITH(detail::breaks_of(WithBreaks{}), says("0 breaks"));
  CHECK_THROWS_WITH(detail::breaks_of(WithBreaks{{0, 0.5}}), says("0 to 0.5"));
  CHECK_THROWS_WITH(detail::breaks_of(WithBreaks{{0, 0.6, 0.4, 1}}), says("0.4 follows 0.6"));
}

TEST_CASE("A template graph holds the graphon's values over n") {
  const Vector<double> grid = Vector<double>::LinSpaced(200, 0, 0.995);
  CHECK(distance(200 * template_graph<double>(ProductGraphon{}, 200).matrix(),
                 grid * grid.transpose()) < 1e-15);
  CHECK(template_graph(ProductGraphon{}, Vector<double>{{1, 0.5}}).matrix() ==
        Matrix<float>{{0.5, 0.25}, {0.25, 0.125}});
  CHECK(template_graph(ProductGraphon{}, 0).size() == 0);
  CHECK_THROWS_WITH(template_graph(ProductGraphon{}, Vector<double>{{0, 2}}), says("node 1 is 2"));
  CHECK_THROWS_WITH(template_graph([](double u, double) { return u; }, 2),
                    says("not symmetric") && says("u = 0.5, v = 0"));
}

}  // namespace graphonet::test::families_tests
