#pragma once

#include <algorithm>
#include <array>
#include <graphonet/core/types.hpp>

namespace graphonet::detail {

/// Picks whichever of two kernels, 0 and 1, was faster when each last ran. The other is tried again
/// after waits that double, so a passing disturbance is soon undone and a lasting loser costs
/// little.
class KernelRace {
 public:
  static constexpr int longest_wait = 32;

  int next() const { return runs_ < wait_ ? leader_ : 1 - leader_; }

  /// The kernel `next()` has run, and took `pace` for each unit of work.
  void record(double pace) {
    const int kernel = next();
    paces_[kernel] = pace;
    if (const int other = 1 - leader_; paces_[other] > 0 && paces_[other] < paces_[leader_]) {
      leader_ = other;
      wait_ = 1;
      runs_ = 0;
    } else if (kernel == leader_) {
      ++runs_;
    } else {
      wait_ = std::min(2 * wait_, longest_wait);
      runs_ = 0;
    }
  }

 private:
  std::array<double, 2> paces_{};  // 0 until the kernel has run.
  int leader_ = 0;
  int wait_ = 2;  // A first run also pays for touching its memory.
  int runs_ = 0;  // Of the leader, since the other last ran.
};

/// A race for each of the last few shapes of problem, since the paces of two shapes can differ by
/// more than those of the two kernels.
class KernelRaces {
 public:
  static constexpr int capacity = 16;

  struct Shape {
    Index rows = 0;
    Index row_bytes = 0;
    Index mean_degree = 0;
    int threads = 0;

    bool operator==(const Shape&) const = default;
  };

  /// A new shape starts afresh, in the place of the oldest.
  KernelRace& of(const Shape& shape) {
    Index place = std::find(shapes_.begin(), shapes_.end(), shape) - shapes_.begin();
    if (place == capacity) {
      place = oldest_;
      oldest_ = (oldest_ + 1) % capacity;
      shapes_[place] = shape;
      races_[place] = {};
    }
    return races_[place];
  }

 private:
  std::array<Shape, capacity> shapes_{};
  std::array<KernelRace, capacity> races_{};
  Index oldest_ = 0;
};

}  // namespace graphonet::detail
