#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/core/types.hpp>
#include <limits>
#include <type_traits>

// Tests for NaN and infinity that read the bits. Under -ffast-math the compiler removes
// `std::isfinite` and `std::isnan`, and a comparison with NaN may come out either way.
namespace graphonet::detail {

/// Whether the compiler may assume that no number is NaN or infinite.
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
constexpr bool assumes_finite = true;
#else
constexpr bool assumes_finite = false;
#endif

/// A limit that no finite number passes: infinity, where the compiler honours it.
[[maybe_unused]] constexpr double unbounded =
    assumes_finite ? std::numeric_limits<double>::max()
                   : std::bit_cast<double>(std::uint64_t{0x7FF} << 52);

template <Real T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <Real T>
inline constexpr BitsOf<T> sign_bit = BitsOf<T>{1} << (8 * sizeof(T) - 1);
template <Real T>
inline constexpr BitsOf<T> lowest_exponent_bit =
    BitsOf<T>{1} << (std::numeric_limits<T>::digits - 1);
/// All of these are set in infinity and in NaN, and in nothing else.
template <Real T>
inline constexpr BitsOf<T> exponent_bits = sign_bit<T> - lowest_exponent_bit<T>;

template <Real T>
BitsOf<T> magnitude_bits(T value) {
  auto bits = std::bit_cast<BitsOf<T>>(value);
  asm("" : "+r"(bits));  // Or clang recognises the tests below, and removes them too.
  return bits & ~sign_bit<T>;
}

template <Real T>
bool is_finite(T value) {
  return magnitude_bits(value) < exponent_bits<T>;
}

template <Real T>
bool is_infinite(T value) {
  return magnitude_bits(value) == exponent_bits<T>;
}

template <Real T>
bool is_nan(T value) {
  return magnitude_bits(value) > exponent_bits<T>;
}

/// NaN fails the comparisons below by itself, unless the compiler assumes that there is none.
inline bool is_comparable(double value) { return !assumes_finite || !is_nan(value); }

inline bool is_positive(double value) { return is_comparable(value) && value > 0; }
inline bool is_non_negative(double value) { return is_comparable(value) && value >= 0; }
inline bool is_nonzero(double value) { return !is_comparable(value) || value != 0; }
/// low ≤ value ≤ high.
inline bool is_within(double value, double low, double high) {
  return is_comparable(value) && value >= low && value <= high;
}

template <Real T>
bool all_finite(const T* values, Index count) {
  // Adding 1 to an exponent carries into the sign exactly when all its bits are set.
  Pack<BitsOf<T>> carries{};
  Index i = 0;
#pragma GCC unroll 4
  for (; i < count - count % lanes<T>; i += lanes<T>) {
    Pack<BitsOf<T>> bits;
    std::memcpy(&bits, values + i, sizeof bits);
    carries |= (bits & exponent_bits<T>)+lowest_exponent_bit<T>;
  }
  BitsOf<T> any = 0;
  for (Index lane = 0; lane < lanes<T>; ++lane) {
    any |= carries[lane];
  }
  for (; i < count; ++i) {
    any |= magnitude_bits(values[i]) + lowest_exponent_bit<T>;
  }
  return (any & sign_bit<T>) == 0;
}

/// For a matrix, a vector or a view, whose entries lie one after another.
template <class Contiguous>
bool all_finite(const Contiguous& values) {
  return all_finite(values.data(), static_cast<Index>(values.size()));
}

/// Whether an entry in `row` of any Eigen expression is NaN.
template <class Derived>
bool row_has_nan(const Eigen::MatrixBase<Derived>& matrix, Index row) {
  return matrix.row(row)
      .unaryExpr([](auto value) { return is_nan(static_cast<double>(value)); })
      .any();
}

}  // namespace graphonet::detail
