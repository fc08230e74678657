#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/embed.hpp>
#include <numbers>
#include <vector>

namespace graphonet {

/// A learnt row for each category (Bengio, Ducharme, Vincent and Jauvin, "A Neural Probabilistic
/// Language Model", 2003). Each input column holds category numbers, and the output is the sum of
/// their rows. Parameter: `weight` (Σ categories × width, of variance 1), where each column's rows
/// follow those of the one before. A pass throws, with the value, on a category out of range.
struct Embedding {
  std::vector<Index> categories{};  ///< How many each input column has; from 1 to 2²⁴.
  Index width = 0;                  ///< The number of output features; at least 1.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_positive("Embedding", "width", width);
    detail::require(std::ssize(categories) == x.width(), "Embedding lists the categories of ",
                    categories.size(), " columns, but its input has ", x.width());
    Index rows = 0;
    for (const Index count : categories) {
      detail::require(count >= 1 && count <= detail::max_categories, "Embedding has a column of ",
                      count, " categories; it must have 1 to ", detail::max_categories);
      rows += count;
    }
    return embed(x, builder.parameter({"weight", rows, width, std::numbers::sqrt3}), categories);
  }
};

}  // namespace graphonet
