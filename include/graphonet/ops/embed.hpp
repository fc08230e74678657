#pragma once

#include <graphonet/ops/value.hpp>
#include <utility>
#include <vector>

namespace graphonet {

/// Looks each column j of `categories` up in its own `counts[j]` rows of `table`, which follow
/// those of the column before, and adds the results. A count is at most 2²⁴. A pass throws, with
/// the value, unless each entry is a whole number from 0 to below its column's count.
template <Real T>
Value<T> embed(const Value<T>& categories, const Value<T>& table, std::vector<Index> counts) {
  return detail::record<"embed">({&categories, &table}, {.extents = std::move(counts)});
}

}  // namespace graphonet
