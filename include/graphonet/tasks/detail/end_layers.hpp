#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/embed.hpp>
#include <graphonet/ops/gather.hpp>
#include <numeric>
#include <vector>

// The layers before and after a network's convolutions.
namespace graphonet::detail {

/// In a wider table, whole numbers are never taken for the codes of categories.
inline constexpr Index most_coded_columns = 32;

/// A learnt row for each category, plus a linear map of the columns that hold quantities.
struct Encoder {
  std::vector<Index> categories;  ///< As in `TaskInput`.
  Index width;
  /// The mean of the rows in place of their sum, so that many idle columns do not outrun the
  /// others.
  bool averages = false;

  Value<float> build(Builder<float>& builder, const Value<float>& x) const {
    std::vector<Index> counts;
    std::vector<Value<float>> numbers;
    std::vector<Value<float>> quantities;
    const bool has_categories = std::reduce(categories.begin(), categories.end()) > 0;
    // A wide table would pass the limit of a file's operations if each column were cut out alone.
    const bool joins_columns = x.width() > most_coded_columns;
    for (Index column = 0, end = 1; has_categories && column < x.width(); column = end++) {
      while (joins_columns && end < x.width() && categories[column] + categories[end] == 0) {
        ++end;
      }
      const Value<float> own = slice(x, column, end - column);
      if (const Index count = categories[column]; count > 0) {
        // Any higher category, which new data may have, takes one more row.
        counts.push_back(count + 1);
        numbers.push_back(own - builder.apply(Relu{}, own - static_cast<double>(count)));
      } else {
        quantities.push_back(own);
      }
    }
    if (!has_categories) {
      return builder.apply(Linear{.width = width}, x);
    }
    // Small rows, so that a category that training never meets disturbs little.
    const Value<float> table = builder.parameter(
        {"table", std::reduce(counts.begin(), counts.end()), width, 2 / std::sqrt(width)});
    Value<float> rows = embed(concat(numbers), table, counts);
    rows = averages ? rows * (1 / static_cast<double>(counts.size())) : rows;
    return quantities.empty() ? rows
                              : rows + builder.apply(Linear{.width = width}, concat(quantities));
  }
};

/// The mean, the sum and the maximum over each graph. Only the sum tells a graph's size.
struct GraphReadout {
  double usual_nodes;

  Value<float> build(Builder<float>& /*builder*/, const Value<float>& x) const {
    const Value<float> mean = pool(x, Aggregation::mean);
    const Value<float> sum = pool(x, Aggregation::sum) * (1 / usual_nodes);
    return concat(mean, sum, pool(x, Aggregation::max));
  }
};

/// For each edge, linear maps of its two ends and of their product, plus its own features.
struct EdgeReadout {
  static Value<float> build(Builder<float>& builder, const Value<float>& x) {
    const Linear linear{.width = x.width()};
    const Value<float> source = at_source(x);
    Value<float> y = builder.apply("product", linear, source * at_target(x));
    y = y + at_source(builder.apply("source", linear, x));
    y = y + at_target(builder.apply("target", linear, x));
    return builder.has_edge_features() ? y + builder.edge_features() : y;
  }
};

}  // namespace graphonet::detail
