#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

/// ∂(the sum of all entries of `y`)/∂`x`, which has the shape of `x`. With `y` the energy of each
/// graph and `x` the positions of its atoms, that is minus the forces. It is a value like any
/// other: a model can be trained on it, and it has a gradient of its own. Throws unless `y` depends
/// on `x`. A pass throws if it needs the second derivative of a hand-written layer.
template <Real T>
Value<T> gradient(const Value<T>& y, const Value<T>& x) {
  return detail::record<"gradient">({&y, &x});
}

/// The same numbers as `x`, which every derivative takes for constants.
template <Real T>
Value<T> detach(const Value<T>& x) {
  return detail::record<"detach">({&x});
}

}  // namespace graphonet
