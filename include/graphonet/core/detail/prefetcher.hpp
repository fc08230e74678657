#pragma once

#include <algorithm>
#include <graphonet/core/types.hpp>
#include <span>

namespace graphonet::detail {

/// Memory that the next block needs. A kernel fetches a share of it at each of its steps, and so
/// computes while it waits.
class Prefetcher {
 public:
  Prefetcher() = default;
  template <Real T>
  Prefetcher(const T* from, Index count)
      : next_(reinterpret_cast<const char*>(from)), left_(count * Index{sizeof(T)}) {}

  void divide(Index steps) { share_ = ceil_div(left_, steps * line) * line; }
  void prefetch_next() {
    const Index bytes = std::min(share_, left_);
    for (Index place = 0; place < bytes; place += line) {
      __builtin_prefetch(next_ + place);
    }
    next_ += bytes;
    left_ -= bytes;
  }

 private:
  static constexpr Index line = 64;
  const char* next_ = nullptr;
  Index left_ = 0;
  Index share_ = 0;
};

[[gnu::always_inline]] inline void prefetch_next(std::span<Prefetcher> prefetchers) {
  for (Prefetcher& prefetcher : prefetchers) {
    prefetcher.prefetch_next();
  }
}

/// Matrices with fewer entries are in the cache already.
inline constexpr Index worth_prefetching = Index{1} << 19;

}  // namespace graphonet::detail
