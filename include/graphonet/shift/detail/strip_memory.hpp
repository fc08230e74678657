#pragma once

#include <cstddef>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/shift/detail/kernel_race.hpp>
#include <mutex>

// The memory of the kernel by strips. A process has one strip, as two would not fit the cache.
namespace graphonet::detail {

/// How much of the last cache we count on.
inline constexpr Index cached_bytes = Index{1} << 24;

struct StripMemory {
  std::mutex in_use;
  Buffer<std::byte> bytes;
  KernelRaces races;  ///< Of strips, which are kernel 0, against rows.
};

/// Never destroyed, since the destructor of a user's global may still shift.
inline StripMemory& strip_memory() {
  static auto* const memory = new StripMemory;
  return *memory;
}

/// Holds the strip while it lives, unless a signal of `size` entries fits in the cache whole or
/// another thread has it. It never waits. The first to hold the strip allocates it.
template <Real T>
class HeldStrip {
 public:
  explicit HeldStrip(Index size) {
    if (size * Index{sizeof(T)} > cached_bytes) {
      lock_ = std::unique_lock(strip_memory().in_use, std::try_to_lock);
    }
    if (lock_.owns_lock()) {
      data_ = reinterpret_cast<T*>(ensure_size(strip_memory().bytes, cached_bytes));
    }
  }

  /// Null if it is not held.
  T* data() const { return data_; }

 private:
  std::unique_lock<std::mutex> lock_;
  T* data_ = nullptr;
};

/// After this, no sparse shift of up to `size` entries allocates.
template <Real T>
void reserve_strip(Index size) {
  const HeldStrip<T> strip(size);
}

}  // namespace graphonet::detail
