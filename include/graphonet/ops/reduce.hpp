#pragma once

#include <graphonet/ops/value.hpp>

namespace graphonet {

/// The sum, mean, maximum or minimum of the features of each head: `heads` columns. The heads lie
/// side by side in a row, and must be equally wide.
template <Real T>
Value<T> reduce_features(const Value<T>& x, Aggregation aggregation, Index heads = 1) {
  return detail::record<"reduce">({&x}, {.heads = heads, .aggregation = aggregation});
}

/// The same over the heads, feature by feature: width/`heads` columns.
template <Real T>
Value<T> reduce_heads(const Value<T>& x, Aggregation aggregation, Index heads) {
  return detail::record<"reduce">({&x},
                                  {.heads = heads, .aggregation = aggregation, .across = true});
}

/// The dot product of each head of each row of `a` with the same of `b`: `heads` columns. Either
/// may be a parameter of one row.
template <Real T>
Value<T> row_dot(const Value<T>& a, const Value<T>& b, Index heads = 1) {
  return detail::record<"dot">({&a, &b}, {.heads = heads});
}

}  // namespace graphonet
