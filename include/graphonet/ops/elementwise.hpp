#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

namespace detail {

/// The function `Name` of each entry, with settings that must be finite.
template <KindName Name, Real T>
Value<T> each_entry(const Value<T>& x, double a = 0, double b = 0) {
  const Network& network = *ref_of(x).trace->network;
  for (const double number : {a, b}) {
    if (!is_finite(static_cast<T>(number))) {
      fail(network.layer_name(std::ssize(network.layers) - 1), ": the constant ", number,
           " is not finite");
    }
  }
  return record<Name>({&x}, {.a = a, .b = b});
}

}  // namespace detail

/// eˣ of each entry.
template <Real T>
Value<T> exp(const Value<T>& x) {
  return detail::each_entry<"exp">(x);
}

/// ln x of each entry.
template <Real T>
Value<T> log(const Value<T>& x) {
  return detail::each_entry<"log">(x);
}

/// eˣ − 1 of each entry, which keeps its digits near 0.
template <Real T>
Value<T> expm1(const Value<T>& x) {
  return detail::each_entry<"expm1">(x);
}

/// ln(1 + x) of each entry, which keeps its digits near 0.
template <Real T>
Value<T> log1p(const Value<T>& x) {
  return detail::each_entry<"log1p">(x);
}

/// √x of each entry. Its slope at 0 is taken as 0, so that the length of a zero vector has a
/// gradient.
template <Real T>
Value<T> sqrt(const Value<T>& x) {
  return detail::each_entry<"sqrt">(x);
}

/// |x| of each entry, with slope 0 at 0.
template <Real T>
Value<T> abs(const Value<T>& x) {
  return detail::each_entry<"abs">(x);
}

/// sin x of each entry.
template <Real T>
Value<T> sin(const Value<T>& x) {
  return detail::each_entry<"sin">(x);
}

/// cos x of each entry.
template <Real T>
Value<T> cos(const Value<T>& x) {
  return detail::each_entry<"cos">(x);
}

/// The angle between −π/2 and π/2 whose tangent is each entry.
template <Real T>
Value<T> atan(const Value<T>& x) {
  return detail::each_entry<"atan">(x);
}

/// Each entry to the power `exponent`, which must be finite.
template <Real T>
Value<T> pow(const Value<T>& x, double exponent) {
  return detail::each_entry<"pow">(x, exponent);
}

/// The larger of each entry and `floor`, which must be finite. The slope at `floor` is 0.
template <Real T>
Value<T> maximum(const Value<T>& x, double floor) {
  return detail::each_entry<"at_least">(x, floor);
}

/// −x.
template <Real T>
Value<T> operator-(const Value<T>& x) {
  return detail::each_entry<"affine">(x, -1, 0);
}

/// The nearest number to each entry from `low` to `high`, which must be finite. The slope at both
/// is 1.
template <Real T>
Value<T> clamp(const Value<T>& x, double low, double high) {
  return -detail::each_entry<"clamp">(-detail::each_entry<"clamp">(x, low), -high);
}

/// Arithmetic of each entry with a number, which must be finite.
///@{
template <Real T>
Value<T> operator+(const Value<T>& x, double number) {
  return detail::each_entry<"affine">(x, 1, number);
}
template <Real T>
Value<T> operator+(double number, const Value<T>& x) {
  return x + number;
}
template <Real T>
Value<T> operator-(const Value<T>& x, double number) {
  return x + -number;
}
template <Real T>
Value<T> operator-(double number, const Value<T>& x) {
  return detail::each_entry<"affine">(x, -1, number);
}
template <Real T>
Value<T> operator*(const Value<T>& x, double number) {
  return detail::each_entry<"affine">(x, number, 0);
}
template <Real T>
Value<T> operator*(double number, const Value<T>& x) {
  return x * number;
}
template <Real T>
Value<T> operator/(const Value<T>& x, double number) {
  return x * (1 / number);
}
template <Real T>
Value<T> operator/(double number, const Value<T>& x) {
  return number * pow(x, -1);
}
///@}

}  // namespace graphonet
