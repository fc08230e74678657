#include <graphonet/train/adaptive_growth.hpp>
#include <support/catch.hpp>
#include <vector>

namespace graphonet::test::schedules_tests {

using Sizes = std::vector<Index>;

/// The sizes when the gradient on n nodes is (signal, bias/n).
template <Schedule S>
Sizes sizes(const S& schedule, Index epochs, double signal = 1, double bias = 0) {
  const auto gradient = [=](BatchSize size, std::uint64_t) -> Vector<double> {
    return Eigen::Vector2d(signal, bias / static_cast<double>(size.nodes));
  };
  Sizes all;
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    all.push_back(
        detail::as_size(schedule({epoch, epochs, all.empty() ? 0 : all.back(), gradient})).nodes);
  }
  return all;
}

TEST_CASE("schedules give their sizes, and end at the limit if left to choose the rate") {
  CHECK(sizes(FixedSize{7}, 2) == Sizes{7, 7});
  CHECK(sizes(LinearGrowth{.start = 10, .limit = 35, .step = 10}, 5) == Sizes{10, 20, 30, 35, 35});
  CHECK(sizes(LinearGrowth{.start = 10, .limit = 40}, 4) == Sizes{10, 20, 30, 40});
  CHECK(sizes(GeometricGrowth{.start = 10, .limit = 50, .factor = 2}, 4) == Sizes{10, 20, 40, 50});
  CHECK(sizes(GeometricGrowth{.start = 1, .limit = 1000}, 4) == Sizes{1, 10, 100, 1000});
  CHECK(sizes(GeometricGrowth{.start = 1, .limit = 9}, 1) == Sizes{9});
  CHECK(sizes(GeometricGrowth{.start = 1, .limit = 9, .factor = 1e300}, 3) == Sizes{1, 9, 9});
}

TEST_CASE("adaptive growth goes as far as the gap demands, and then ends at the limit") {
  CHECK(sizes(AdaptiveGrowth{.start = 10, .limit = 20}, 6) == Sizes{10, 10, 10, 10, 14, 20});
  CHECK(sizes(AdaptiveGrowth{.start = 10, .limit = 80}, 8, 0) ==
        Sizes{10, 14, 20, 28, 40, 57, 80, 80});
  // The gap is 300/n beside a gradient of √(1 + (300/n)²), and they stand at 0.6 when n = 400.
  const Sizes biased =
      sizes(AdaptiveGrowth{.start = 10, .limit = 10'000, .tolerance = 0.6}, 100, 1, 300);
  CHECK(std::is_sorted(biased.begin(), biased.end()));
  CHECK_THAT(static_cast<double>(biased[80]), near(400, 4));
  CHECK(biased.back() == 10'000);
}

TEST_CASE("impossible schedules are refused with their values") {
  CHECK_THROWS_WITH(sizes(LinearGrowth{.start = 9, .limit = 5}, 2),
                    says("start = 9 and limit = 5"));
  CHECK_THROWS_WITH(sizes(LinearGrowth{.start = 1, .limit = 5, .step = 0}, 2), says("step = 0"));
  CHECK_THROWS_WITH(sizes(GeometricGrowth{.limit = 5}, 2), says("start = 0"));
  CHECK_THROWS_WITH(sizes(GeometricGrowth{.start = 1, .limit = 5, .factor = 0.5}, 2),
                    says("factor = 0.5"));
  CHECK_THROWS_WITH(sizes(AdaptiveGrowth{.start = 1, .limit = 5, .tolerance = 0}, 2),
                    says("tolerance = 0"));
}

}  // namespace graphonet::test::schedules_tests
