#pragma once

#include <concepts>
#include <graphonet/ops/value.hpp>
#include <vector>

namespace graphonet {

namespace detail {

/// The entries of a fixed value from number `first` on, as a matrix of `rows` × `cols`.
template <Real T>
Value<T> part_of(const Value<T>& x, Index first, Index rows, Index cols) {
  return record<"rearrange">(
      {&x}, {.first = first, .count = rows, .extents = {rows * cols}, .strides = {1}});
}

}  // namespace detail

/// The `parts` side by side, which must lie on one domain. Throws if there are none.
template <Real T>
Value<T> concat(const std::vector<Value<T>>& parts) {
  detail::require(!parts.empty(), "concat needs at least one value");
  detail::Record joined;
  for (const Value<T>& part : parts) {
    joined.inputs.push_back(detail::number_in(part, detail::ref_of(parts[0]).trace));
  }
  return detail::record_beside<"concat">(parts[0], std::move(joined), nullptr);
}

/// The same, as `concat(a, b, c)`.
template <Real T, std::same_as<Value<T>>... Rest>
Value<T> concat(const Value<T>& first, const Rest&... rest) {
  return concat(std::vector<Value<T>>{first, rest...});
}

/// The `count` features of each row from number `first` on.
template <Real T>
Value<T> slice(const Value<T>& x, Index first, Index count) {
  return detail::record<"slice">({&x}, {.first = first, .count = count});
}

}  // namespace graphonet
