#pragma once

#include <chrono>

namespace graphonet::examples {

/// Wall time since it was made.
class Stopwatch {
 public:
  /// The seconds that have passed.
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace graphonet::examples
