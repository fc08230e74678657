#pragma once

#include <algorithm>
#include <concepts>
#include <exception>
#include <graphonet/core/error.hpp>
#include <graphonet/core/types.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace graphonet {

/// How many threads a call from this thread may use: OpenMP's setting, or 1 without OpenMP or
/// inside a parallel region. No result depends on it.
inline int thread_count() {
#ifdef _OPENMP
  return omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
#else
  return 1;
#endif
}

/// Sets `thread_count()` for the calling thread until the end of the scope.
class ThreadScope {
 public:
  /// Throws unless `threads` is at least 1.
  explicit ThreadScope(int threads) {
    detail::require(threads >= 1, "the number of threads is ", threads, "; it must be at least 1");
    set(threads);
  }
  ~ThreadScope() { set(previous_); }
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;

 private:
  static void set([[maybe_unused]] int threads) {
#ifdef _OPENMP
    omp_set_num_threads(threads);
#endif
  }

#ifdef _OPENMP
  int previous_ = omp_get_max_threads();  // In a parallel region `thread_count()` hides it.
#else
  int previous_ = 1;
#endif
};

namespace detail {

inline void run_tasks(Index tasks, const void* body, void (*call)(const void*, Index)) {
#ifdef _OPENMP
  if (tasks > 1 && thread_count() > 1) {
    // The lowest failing task is reported, so the message does not depend on timing.
    Index failed = tasks;
    std::exception_ptr failure;
    Index taken = 0;
#pragma omp parallel
    {
      // A thread starts on the task of its own number, so that it meets the same rows, still in
      // its cache, in one small operation after another.
      const Index team = omp_get_num_threads();
      Index task = omp_get_thread_num();
      while (task < tasks) {
        try {
          call(body, task);
        } catch (...) {
#pragma omp critical(graphonet_failure)
          if (task < failed) {
            failed = task;
            failure = std::current_exception();
          }
          break;
        }
        if (tasks <= team) {
          break;
        }
#pragma omp atomic capture
        task = taken++;
        task += team;
      }
    }
    if (failure) {
      std::rethrow_exception(failure);
    }
    return;
  }
#endif
  for (Index task = 0; task < tasks; ++task) {
    call(body, task);
  }
}

/// Calls `body(task)` for each task below `tasks`, on any thread and in any order. A reduction
/// gets the same bits on any number of threads if `tasks` depends on the data's shape alone.
template <class Body>
void parallel_tasks(Index tasks, const Body& body) {
  run_tasks(tasks, &body, [](const void* f, Index task) { (*static_cast<const Body*>(f))(task); });
}

/// How many pieces to cut `work` into, in units of about one scalar operation: one if waking a
/// thread would cost more than it saves, and several a thread if there is enough to balance.
inline Index piece_count(Index work) {
  constexpr Index worth_a_thread = Index{1} << 15;
  constexpr Index worth_balancing = Index{1} << 21;
  const Index threads = thread_count();
  if (threads == 1 || work < threads * worth_balancing) {
    return std::clamp<Index>(work / worth_a_thread, 1, threads);
  }
  return threads * std::min<Index>(work / (threads * worth_balancing), 16);
}

/// Calls `body(begin, end)` on ranges that cover [0, count), for items whose results do not depend
/// on each other. Ranges start at multiples of 64, so vector loops split alike on any thread count.
template <class Body>
void parallel_ranges(Index count, Index work_per_item, const Body& body) {
  constexpr Index unit = 64;
  const Index units = ceil_div(count, unit);
  const Index pieces = std::min(units, piece_count(count * work_per_item));
  parallel_tasks(pieces, [&](Index piece) {
    body(units * piece / pieces * unit, std::min(count, units * (piece + 1) / pieces * unit));
  });
}

}  // namespace detail

/// Calls `body(i)` once for each i from 0 to `count` − 1, on up to `thread_count()` threads and in
/// any order. The library's own work inside `body` stays on the calling thread, unless there is
/// only one call. If each call writes only its own result, none depends on the number of threads.
///
/// Throws if `count` is negative. If calls throw, the exception of the lowest i is passed on, and
/// later calls may not have been made.
template <std::invocable<Index> Body>
void run_in_parallel(Index count, const Body& body) {
  detail::require(count >= 0, "cannot run ", count, " tasks");
  detail::parallel_tasks(count, [&](Index task) { body(task); });
}
}  // namespace graphonet
