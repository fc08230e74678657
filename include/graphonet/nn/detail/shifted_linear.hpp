#pragma once

#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/shift.hpp>

namespace graphonet::detail {

/// S·X·W + b, with the narrower of X and X·W shifted. The bias may be empty.
template <Real T>
Value<T> shifted_linear(const Value<T>& x, const Convention& convention, const Value<T>& weight,
                        const Value<T>& bias) {
  if (weight.width() > x.width()) {
    return linear(shifted(x, convention), weight, bias);
  }
  const Value<T> y = shifted(linear(x, weight), convention);
  return bias ? y + bias : y;
}

}  // namespace graphonet::detail
