#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/core/detail/philox.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/core/types.hpp>
#include <numbers>
#include <utility>
#include <vector>

namespace graphonet {

/// Names a source of randomness: the same key always gives the same draws, on every compiler and
/// any number of threads. Use a key for one purpose, and `child` to make keys for others.
struct Key {
  std::uint64_t seed = 0;  ///< Any number.

  /// A key independent of this one, and of its children of other numbers.
  [[nodiscard]] Key child(std::uint64_t number) const {
    const auto words = detail::philox<1>(seed, ~std::uint64_t{0}, number);
    return {words[0] | std::uint64_t{words[1]} << 32};
  }

  /// Equal keys give equal draws.
  friend bool operator==(Key, Key) = default;
};

/// The sequence of draws that a key stands for.
class Random {
 public:
  /// Starts at the first draw of `key`.
  explicit Random(Key key) : key_(key) {}

  /// 64 uniform bits.
  std::uint64_t bits() {
    if (drawn_ % 2 == 0) {
      block_ = detail::philox<1>(key_.seed, ~std::uint64_t{1}, drawn_ / 2);
    }
    const std::uint64_t first = 2 * (drawn_++ % 2);
    return block_[first] | std::uint64_t{block_[first + 1]} << 32;
  }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /// Uniform between `low` and `high`.
  double uniform(double low, double high) { return std::fma(high - low, uniform(), low); }

  /// Standard normal. Its last bits follow the platform's `log` and `cos`.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Uniform on 0 … count − 1. Throws unless `count` is positive.
  Index below(Index count) {
    detail::require(count > 0, "cannot draw one of ", count, " values");
    const auto bound = static_cast<std::uint64_t>(count);
    const std::uint64_t mask = std::bit_ceil(bound) - 1;
    std::uint64_t value = bits() & mask;
    while (value >= bound) {
      value = bits() & mask;
    }
    return static_cast<Index>(value);
  }

  /// 0 … count − 1 in uniformly random order. Throws if `count` is negative.
  std::vector<Index> permutation(Index count) {
    detail::require(count >= 0, "cannot permute ", count, " values");
    std::vector<Index> order = detail::counting_to(count);
    for (Index i = 0; i + 1 < count; ++i) {
      std::swap(order[i], order[i + below(count - i)]);
    }
    return order;
  }

  /// A `rows` × `cols` matrix of standard normal entries. Throws if a size is negative.
  template <Real T = float>
  Matrix<T> normal_matrix(Index rows, Index cols) {
    detail::require(rows >= 0 && cols >= 0, "cannot draw a ", rows, " x ", cols, " matrix");
    Matrix<T> matrix(rows, cols);
    for (Index i = 0; i < matrix.size(); ++i) {
      matrix.data()[i] = static_cast<T>(normal());
    }
    return matrix;
  }

 private:
  Key key_;
  std::uint64_t drawn_ = 0;
  std::array<std::uint32_t, 4> block_{};
};

}  // namespace graphonet
