#include <array>
#include <graphonet/shift/detail/kernel_race.hpp>
#include <support/catch.hpp>

namespace graphonet::test::kernel_race_tests {

using detail::KernelRace;
using detail::KernelRaces;

/// How often each kernel is picked in `calls` calls at the given paces.
std::array<int, 2> picks(KernelRace& race, std::array<double, 2> paces, int calls) {
  std::array<int, 2> counts{};
  for (int call = 0; call < calls; ++call) {
    ++counts[race.next()];
    race.record(paces[race.next()]);
  }
  return counts;
}

TEST_CASE("A race of kernels settles on the faster, and follows a lasting change") {
  const int faster = GENERATE(0, 1);
  std::array<double, 2> paces{2, 2};
  paces[faster] = 1;
  KernelRace race;
  CHECK(picks(race, paces, 1000)[faster] >= 960);

  paces[1 - faster] = 0.5;  // Only a retrial can show this.
  picks(race, paces, KernelRace::longest_wait + 1);
  CHECK(picks(race, paces, 1000)[1 - faster] >= 960);

  paces[1 - faster] = 3;
  picks(race, paces, 1);
  CHECK(race.next() == faster);
}

TEST_CASE("After one slow run the faster kernel leads again at its next turn") {
  KernelRace race;
  picks(race, {1, 2}, 100);
  REQUIRE(race.next() == 0);
  race.record(10);
  CHECK(picks(race, {1, 2}, 3) == std::array{2, 1});
}

TEST_CASE("Shapes that take turns each settle on their own faster kernel") {
  KernelRaces races;
  std::array<int, 2> faster_picks{};
  for (int turn = 0; turn < 1000; ++turn) {
    faster_picks[0] += picks(races.of({.rows = 1}), {1, 2}, 1)[0];
    faster_picks[1] += picks(races.of({.rows = 2}), {5, 3}, 1)[1];
  }
  CHECK(faster_picks[0] >= 960);
  CHECK(faster_picks[1] >= 960);
}

TEST_CASE("A full table of races forgets its oldest shape") {
  KernelRaces races;
  for (Index rows = 1; rows <= KernelRaces::capacity + 1; ++rows) {
    KernelRace& race = races.of({.rows = rows});
    REQUIRE(race.next() == 0);
    picks(race, {2, 1}, 3);
  }
  CHECK(races.of({.rows = 2}).next() == 1);
  CHECK(races.of({.rows = 1}).next() == 0);
}

}  // namespace graphonet::test::kernel_race_tests
