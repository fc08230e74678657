#pragma once

#include <cstdint>

namespace graphonet::test {

/// How often any thread of this program has taken memory from the heap, by any means.
std::int64_t allocations_so_far();

/// How often that happens during `work()`.
template <class Work>
std::int64_t allocations_in(const Work& work) {
  const std::int64_t before = allocations_so_far();
  work();
  return allocations_so_far() - before;
}

}  // namespace graphonet::test
