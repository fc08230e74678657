#pragma once

#include <algorithm>
#include <graphonet/core/types.hpp>
#include <span>

namespace graphonet::detail {

/// Memory that the next block needs. A kernel fetches a share of it at each of its steps, and so
/// computes while it waits.
class Upcoming {
 public:
  Upcoming() = default;
  template <Real T>
  Upcoming(const T* from, Index count)
      : next_(reinterpret_cast<const char*>(from)), left_(count * Index{sizeof(T)}) {}

  void divide(Index steps) { share_ = ceil_div(left_, steps * line) * line; }
  void fetch_share() {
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

[[gnu::always_inline]] inline void fetch_shares(std::span<Upcoming> upcoming) {
  for (Upcoming& memory : upcoming) {
    memory.fetch_share();
  }
}

/// Matrices with fewer entries are in the cache already.
inline constexpr Index worth_fetching = Index{1} << 19;

}  // namespace graphonet::detail
