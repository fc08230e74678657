#include <algorithm>
#include <graphonet/core/random.hpp>
#include <map>
#include <set>
#include <support/catch.hpp>

namespace graphonet::test::random_tests {

constexpr int draws = 20'000;

/// Kolmogorov's statistic, times √draws, of values that should be uniform on [0, 1]. It passes 1.95
/// one time in a thousand.
template <class Draw>
double departure_from_uniform(Draw draw) {
  std::vector<double> values(draws);
  std::ranges::generate(values, draw);
  std::ranges::sort(values);
  double largest = 0;
  for (int i = 0; i < draws; ++i) {
    largest = std::max(largest, std::abs(values[i] - (i + 0.5) / draws));
  }
  return largest * std::sqrt(draws);
}

TEST_CASE("uniform and normal draws follow their distributions") {
  Random random(Key{1});
  CHECK(departure_from_uniform([&] { return random.uniform(); }) < 1.95);
  CHECK(departure_from_uniform([&] { return (random.uniform(-3, 5) + 3) / 8; }) < 1.95);
  CHECK(departure_from_uniform([&] { return std::erfc(random.normal() / std::sqrt(2)) / 2; }) <
        1.95);
  constexpr Index past_32_bits = Index{3} << 40;
  CHECK(departure_from_uniform([&] { return 1.0 * random.below(past_32_bits) / past_32_bits; }) <
        1.95);
}

TEST_CASE("every permutation is as likely as any other") {
  Random random(Key{2});
  std::map<std::vector<Index>, int> counts;
  for (int i = 0; i < 6000; ++i) {
    ++counts[random.permutation(3)];
  }
  CHECK(counts.size() == 6);
  for (const auto& [order, count] : counts) {
    CHECK(std::ranges::is_permutation(order, std::vector<Index>{0, 1, 2}));
    CHECK_THAT(count, near(1000, 120));
  }
  CHECK(random.permutation(0).empty());
  CHECK(random.below(1) == 0);
}

TEST_CASE("a key decides the draws, and its children are all unrelated") {
  CHECK((Random(Key{3}).normal_matrix(2, 3) ==
         Random(Key{3}).normal_matrix<double>(2, 3).cast<float>()));
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(Key{seed});
    for (std::uint64_t number = 0; number < 30; ++number) {
      seen.insert({Key{seed}.child(number).seed, random.bits()});
    }
  }
  CHECK(seen.size() == 1800);
  std::uint64_t number = 0;
  CHECK(departure_from_uniform([&] { return Random(Key{4}.child(number++)).uniform(); }) < 1.95);
}

TEST_CASE("impossible draws are refused") {
  Random random(Key{});
  CHECK_THROWS_WITH(random.below(0), says("one of 0"));
  CHECK_THROWS_WITH(random.permutation(-1), says("-1"));
  CHECK_THROWS_WITH(random.normal_matrix(2, -3), says("2 x -3"));
}

}  // namespace graphonet::test::random_tests
