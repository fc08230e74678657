#include <cmath>
#include <graphonet/analysis/assumptions.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <numbers>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::transfer_bounds_tests {

double line(double u) { return u; }

TEST_CASE("The bounds are the paper's formulas") {
  Model<double> model(1);
  model.add(GraphFilter{.width = 8, .taps = 3}).add(Tanh{}).add(Linear{.width = 1});
  const NetworkShape shape = network_shape(model);
  CHECK_THAT(transfer_gamma(shape), near(15'050, 0.5));

  // L = 2, F = 8, K = 3 and n = 100, term by term.
  const SpectralBand band{.threshold = 0.1, .cardinality = 2, .margin = 0.25};
  const double crowding = 1 + 8 * std::numbers::pi;
  CHECK_THAT(
      output_gap_bound(shape, band, 100, 0.5),
      near(16 * crowding * 2 * (1 + std::sqrt(100 * std::log(400))) / 100 + 0.01 + 6.4, 1e-9));
  const double inner = 1536 * crowding * (1 + std::sqrt(100 * std::log(2000))) / 100 + 0.64 + 307.2;
  CHECK_THAT(gradient_gap_bound(shape, band, 100),
             near(std::sqrt(24) * inner + 8192 * std::sqrt(3) / 10, 1e-8));

  const GrowthCondition condition{.learning_rate = 0.1, .gradient_lipschitz = 2, .epsilon = 0.3};
  CHECK(meets_growth_condition(0.99, 4, condition));
  CHECK_FALSE(meets_growth_condition(1.01, 4, condition));

  CHECK_THROWS_WITH(gradient_gap_bound(shape, {.threshold = 0}, 10), says("threshold is 0"));
  CHECK_THROWS_WITH(gradient_gap_bound(shape, band, 0), says("on 0 nodes"));
  CHECK_THROWS_WITH(output_gap_bound(shape, band, 10, 1), says("failure is 1"));
  CHECK_THROWS_WITH(network_shape(Model<double>(1)), says("filter"));
  CHECK_THROWS_WITH(meets_growth_condition(-1, 1), says("-1"));
}

TEST_CASE("The band counts large eigenvalues, and the margin skips each one's partner") {
  const Vector<double> graphon{{0.6, -0.31, 0.3, 0.1, 0}};
  const Vector<double> graph{{0.58, 0.32, -0.3, 0.12}};
  CHECK(band_cardinality(graph, 0.3) == 3);
  CHECK_THAT(eigenvalue_margin(graphon, graph, 0.5), near(0.28, 1e-15));
  CHECK_THAT(eigenvalue_margin(graphon, graph, 0.2), near(0.22, 1e-15));
  CHECK(std::isinf(eigenvalue_margin(graphon, graph, 0.9)));
  // After a list that stops at 0.3, the next eigenvalue could be 0.3 too.
  CHECK(eigenvalue_margin(graphon.head(3), graph, 0.2) == 0);
  CHECK_THROWS_WITH(band_cardinality(graph, 0.1), says("list more"));
}

TEST_CASE("The frequency response is the filter's polynomial") {
  Model<double> model(2);
  model.add(GraphFilter{.width = 1, .taps = 3, .bias = false}).add(Tanh{});
  const Vector<double> parameters{{1, 2, 3, 4, 5, 6}};
  CHECK(distance(frequency_response(model, parameters, 0, -2), Vector<double>{{15.0, 18.0}}) == 0);
  CHECK_THROWS_WITH(frequency_response(model, parameters, 1, 0), says("Tanh"));
}

std::string failures(const TransferReport& report) {
  std::string failed;
  for (int assumption = 1; assumption <= 5; ++assumption) {
    failed += report.meets(assumption) ? "" : std::to_string(assumption);
  }
  return failed;
}

TEST_CASE("Each assumption fails for its own reason") {
  const GraphFilter filter{.width = 1, .taps = 3, .bias = false};
  const Model<double> plain = Model<double>(1).add(filter).add(Tanh{});
  const Vector<double> tame{{0.1, 0.2, 0.3}};
  const auto check = [&](const Model<double>& model, const Vector<double>& h, double rate = 1,
                         Index nodes = 100) {
    return check_transfer_assumptions(model, h, ExponentialGraphon{1, rate}, &line, &line,
                                      SmoothL1{}, nodes);
  };
  const TransferReport report = check(plain, tame);
  CHECK(failures(report).empty());
  CHECK_THAT(report.checks[3].value, near(0.6, 1e-12));
  CHECK_THAT(report.checks[4].value, near(0.8, 0.005));
  CHECK_THAT(report.checks.back().value,
             near((2 + std::log(4000)) / (2 - 2 * std::exp(-0.5)), 1e-9));

  CHECK(failures(check(plain, tame, 1.1)) == "1");
  CHECK(failures(check(plain, Vector<double>{{1.1, 0, 0}})) == "2");
  CHECK(failures(check(plain, Vector<double>{{0, 0, 0.6}})) == "2");
  CHECK(failures(check(Model<double>(1).add(Linear{.width = 1}), Vector<double>{{0.5, 0.1}})) ==
        "2");
  CHECK(failures(check(Model<double>(1).add(Residual(filter)), tame)) == "2");
  CHECK(failures(check(Model<double>(1).add(filter).add(Relu{}), tame)) == "3");
  CHECK(failures(check(Model<double>(1).add(filter).add(Sigmoid{}), tame)) == "3");
  CHECK(failures(check_transfer_assumptions(plain, tame, ProductGraphon{}, &line, &line,
                                            MeanSquaredError{}, 100)) == "4");
  CHECK(failures(check(plain, tame, 1, 9)) == "5");
  CHECK_THROWS_WITH(report.meets(6), says("no assumption 6"));
}

}  // namespace graphonet::test::transfer_bounds_tests
