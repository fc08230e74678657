#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <graphonet/core/detail/philox_packs.hpp>
#include <graphonet/core/random.hpp>
#include <numbers>

// The gaps between successes in a run of unlikely trials. They take a logarithm, and the standard
// one may round differently from one library to the next. This one feeds no product to a sum, so no
// compiler can fuse the two, and it has the same bits everywhere. It also vectorises.
namespace graphonet::detail {

/// log₂((1 + s)/(1 − s)) for |s| < 0.18, to 5e-9 of itself, from the continued fraction of artanh.
inline double log2_ratio(double s) {
  const double t = s * s;
  return 2 * std::numbers::log2e * s / (1 - t / (3 - 4 * t / (5 - 9 * t / 7)));
}

/// log₂ x, for a positive x that is not subnormal.
inline double portable_log2(double x) {
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto root_half = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t biased = (bits + (one - root_half)) >> 52;
  const auto near_one = std::bit_cast<double>(bits - (biased << 52) + one);
  return (static_cast<std::int32_t>(biased) - 1023) + log2_ratio((near_one - 1) / (near_one + 1));
}

/// Independent trials that each succeed with the same chance.
class BernoulliTrials {
 public:
  static constexpr int batch = 32;
  /// A gap that is longer is cut to this.
  static constexpr double longest = 0x1p53;

  /// `chance` must lie in (0, 1].
  BernoulliTrials(Key key, double chance) : key_(key) {
    if (chance < 0.25) {
      scale_ = -1 / std::max(log2_ratio(chance / (2 - chance)), 1e-300);
    } else if (chance < 1) {
      scale_ = 1 / portable_log2(1 - chance);
    }
  }

  /// For successes 32·number to 32·number + 31 of `stream`, the failures just before each: the
  /// whole part of log U / log(1 − chance), for a uniform U.
  std::array<double, batch> gaps(std::uint64_t stream, std::uint64_t number) const {
    const auto words = philox_packs<batch / 2>(key_.seed, stream, number * batch / 2);
    std::array<double, batch> lengths;
#pragma GCC unroll 1
    for (int i = 0; i < batch; ++i) {
      const std::uint64_t fraction = std::uint64_t{words[i]} << 20 | words[batch + i] >> 12;
      const double uniform =
          2 - std::bit_cast<double>(std::bit_cast<std::uint64_t>(1.0) | fraction);
      const double length = portable_log2(uniform) * scale_;
      lengths[i] = length < longest ? length : longest;
    }
    return lengths;
  }

 private:
  Key key_;
  double scale_ = 0;
};

}  // namespace graphonet::detail
