#pragma once

#include <chrono>
#include <graphonet/core/types.hpp>
#include <limits>

namespace graphonet::detail::jsr {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Counts work, in units of about a nanosecond. The methods take turns by this count, so a search
/// always runs the same way, and the clock decides only where it ends.
class Budget {
 public:
  Budget(double seconds, double max_work) : seconds_(seconds), max_work_(max_work) {}

  /// Books `work` that is about to be done. False, now and ever after, if it would not fit.
  bool spend(double work) {
    constexpr double between_clock_readings = 1e5;
    exhausted_ = exhausted_ || spent_ + work > max_work_;
    if (!exhausted_ && spent_ + work >= next_reading_) {
      const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
      // The pace so far, leaning on the nominal one while there is little to go by.
      const double pace = (elapsed + 1e-2) / (spent_ + 1e7);
      exhausted_ = elapsed + work * pace >= seconds_;
      next_reading_ = spent_ + between_clock_readings;
    }
    spent_ += work;
    return !exhausted_;
  }

  /// Whether a turn that ends at a count of `end` may go on.
  [[nodiscard]] bool before(double end) const { return !exhausted_ && spent_ < end; }
  [[nodiscard]] bool exhausted() const { return exhausted_; }
  [[nodiscard]] double spent() const { return spent_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  double seconds_;
  double max_work_;
  double spent_ = 0;
  double next_reading_ = 0;
  bool exhausted_ = false;
};

/// The work of the operations on n × n matrices.
struct Costs {
  double product;
  double precise_product;
  double singular_values;
  double singular_vectors;
  double schur;

  explicit Costs(Index size) {
    const auto n = static_cast<double>(size);
    product = 50 + n * n * (3 + n / 10);
    precise_product = 200 + n * n * (10 + 3 * n);
    singular_values = 300 + n * n * (40 + n / 2);
    singular_vectors = 600 + n * n * (80 + 2 * n);
    schur = 3000 + n * n * (500 + 40 * n);
  }
};

}  // namespace graphonet::detail::jsr
