#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

/// Entry by entry, on one domain. A side of one column stands for all columns, and a parameter of
/// one row for all rows.
///@{
template <Real T>
Value<T> operator+(const Value<T>& a, const Value<T>& b) {
  return detail::record<"add">({&a, &b});
}
template <Real T>
Value<T> operator-(const Value<T>& a, const Value<T>& b) {
  return detail::record<"subtract">({&a, &b});
}
template <Real T>
Value<T> operator*(const Value<T>& a, const Value<T>& b) {
  return detail::record<"multiply">({&a, &b});
}
template <Real T>
Value<T> operator/(const Value<T>& a, const Value<T>& b) {
  return detail::record<"divide">({&a, &b});
}
///@}

/// The larger of each two entries, matched as in a sum. Two that tie share the gradient equally.
template <Real T>
Value<T> maximum(const Value<T>& a, const Value<T>& b) {
  return detail::record<"maximum">({&a, &b});
}

/// The smaller of each two entries, alike.
template <Real T>
Value<T> minimum(const Value<T>& a, const Value<T>& b) {
  return detail::record<"minimum">({&a, &b});
}

/// Multiplies each head of `x` by its column of `factors`. The heads lie side by side in a row, and
/// must be equally wide.
template <Real T>
Value<T> scale_heads(const Value<T>& x, const Value<T>& factors) {
  return detail::record<"multiply">({&x, &factors}, {.heads = factors.width()});
}

}  // namespace graphonet
