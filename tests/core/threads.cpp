#include <graphonet/core/threads.hpp>
#include <support/catch.hpp>
#include <vector>

namespace graphonet::test::threads_tests {

#ifdef _OPENMP
TEST_CASE("a thread scope ends with its block, and parallel work does not nest") {
  const ThreadScope outer(3);
  {
    const ThreadScope inner(5);
    CHECK(thread_count() == 5);
  }
  CHECK(thread_count() == 3);
  std::vector<int> inside(4);
  detail::parallel_tasks(4, [&](Index task) { inside[task] = thread_count(); });
  CHECK(inside == std::vector{1, 1, 1, 1});
}

TEST_CASE("a thread scope inside a parallel region restores OpenMP's setting") {
  const ThreadScope outer(2);
  std::vector<int> after(2);
  detail::parallel_tasks(2, [&](Index task) {
    omp_set_num_threads(3);
    {
      const ThreadScope inner(5);
    }
    after[task] = omp_get_max_threads();
  });
  CHECK(after == std::vector{3, 3});
}
#endif

TEST_CASE("there must be a thread") { CHECK_THROWS_WITH(ThreadScope(0), says("threads is 0")); }

TEST_CASE("ranges cover every item once, and start at multiples of 64") {
  const ThreadScope scope(GENERATE(1, 2, 5));
  const Index count = GENERATE(0, 1, 65, 10'000);
  const Index work = GENERATE(1, 100, 100'000);
  std::vector<int> visits(count);
  detail::parallel_ranges(count, work, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      visits[i] += begin % 64 == 0 ? 1 : 2;
    }
  });
  CHECK(std::ranges::count(visits, 1) == count);
}

TEST_CASE("of several tasks that fail, the first is reported") {
  const ThreadScope scope(GENERATE(1, 2, 5));
  const auto fail_from_7 = [](Index task) { detail::require(task < 7, "task ", task); };
  CHECK_THROWS_WITH(detail::parallel_tasks(100, fail_from_7), "task 7");
}

TEST_CASE("a parallel loop makes each call once, and passes on the first failure") {
  const ThreadScope scope(GENERATE(1, 3));
  std::vector<Index> squares(5);
  run_in_parallel(5, [&](Index i) { squares[i] += i * i; });
  CHECK(squares == std::vector<Index>{0, 1, 4, 9, 16});
  CHECK_THROWS_WITH(run_in_parallel(9, [](Index i) { detail::require(i < 4, i); }), "4");
  CHECK_THROWS_WITH(run_in_parallel(-1, [](Index) {}), says("-1"));
}

}  // namespace graphonet::test::threads_tests
