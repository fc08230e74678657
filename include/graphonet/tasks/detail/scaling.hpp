#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/columns.hpp>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace graphonet::detail {

using FloatRow = Eigen::Array<float, 1, Eigen::Dynamic>;

/// x ↦ (x − origin − mean)/deviation, column by column. The origin is the float nearest to the
/// column's mean, and is taken off in doubles: so a Unix time keeps its seconds, though all three
/// are floats.
struct Scaling {
  FloatRow origin{};
  FloatRow mean{};
  FloatRow deviation{};

  Index width() const { return origin.size(); }

  void leave(Index first, Index count) {
    origin.segment(first, count) = mean.segment(first, count) = 0;
    deviation.segment(first, count) = 1;
  }

  Matrix<float> apply(const Matrix<double>& values) const {
    Matrix<float> scaled(values.rows(), values.cols());
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index k = 0; k < values.cols(); ++k) {
        scaled(row, k) = (static_cast<float>(values(row, k) - origin(k)) - mean(k)) / deviation(k);
      }
    }
    return scaled;
  }
};

/// What gives some cells the mean 0 and the deviation 1, in each of `width` columns. A constant
/// column keeps its size. `for_cells(use)` calls `use(column, value)` for each, alike every time.
/// `in_floats` rounds as releases before 1.2 did.
template <class ForCells>
Scaling scaling_of_cells(Index width, const ForCells& for_cells, bool in_floats) {
  std::vector<double> count(width);
  std::vector<double> center(width);
  std::vector<double> squares(width);
  for_cells([&](Index k, double x) {
    center[k] += x;
    ++count[k];
  });
  for (Index k = 0; k < width; ++k) {
    count[k] = std::max(count[k], 1.0);
    center[k] /= count[k];
  }
  for_cells([&](Index k, double x) { squares[k] += (x - center[k]) * (x - center[k]); });
  std::vector<double> rest(width);  // What rounding has left in `center`.
  for_cells([&](Index k, double x) { rest[k] += (x - center[k]) / count[k]; });
  Scaling scaling{FloatRow(width), FloatRow(width), FloatRow(width)};
  for (Index k = 0; k < width; ++k) {
    const auto origin = static_cast<float>(center[k]);
    const auto deviation = static_cast<float>(std::sqrt(squares[k] / count[k]));
    const double least = in_floats ? 1e-6F * std::abs(origin) : 2 * std::abs(rest[k]);
    scaling.origin(k) = origin;
    scaling.mean(k) = in_floats ? 0 : static_cast<float>(center[k] - origin);
    scaling.deviation(k) =
        deviation > std::max<double>(least, std::numeric_limits<float>::min()) ? deviation : 1;
  }
  return scaling;
}

/// The same of those `rows` of `values`, less any NaN.
inline Scaling scaling_of(const Matrix<double>& values, std::span<const Index> rows,
                          bool in_floats) {
  const auto for_cells = [&](const auto& use) {
    for (const Index row : rows) {
      for (Index k = 0; k < values.cols(); ++k) {
        if (!is_nan(values(row, k))) {
          use(k, values(row, k));
        }
      }
    }
  };
  return scaling_of_cells(values.cols(), for_cells, in_floats);
}

/// The columns of `x` that `wanted` lists, in that order.
inline Value<float> select_columns(const Value<float>& x, const std::vector<Index>& wanted) {
  std::vector<Value<float>> runs;
  for (Index first = 0, end = 1; first < std::ssize(wanted); first = end++) {
    while (end < std::ssize(wanted) && wanted[end] == wanted[end - 1] + 1) {
      ++end;
    }
    runs.push_back(slice(x, wanted[first], end - first));
  }
  return concat(runs);
}

/// A `Scaling` as a layer, so that a saved model takes raw features and gives the labels' units.
struct ScalingLayer {
  static constexpr auto of_nodes = "ScaleNodes";
  static constexpr auto of_edges = "ScaleEdges";
  static constexpr auto of_output = "UnscaleOutput";

  std::string name;
  std::vector<Index> order{};  ///< If not empty, the features then come in this order.

  Value<float> build(Builder<float>& builder, const Value<float>& x) const {
    const Value<float> raw = name == of_edges ? builder.edge_features() : x;
    const auto row = [&](const char* part, double center) {
      return builder.parameter(
          {.name = part, .cols = raw.width(), .center = center, .trained = false});
    };
    const Value<float> origin = row("origin", 0);
    const Value<float> mean = row("mean", 0);
    const Value<float> deviation = row("deviation", 1);
    if (name == of_output) {
      return raw * deviation + mean + origin;
    }
    Value<float> scaled = (raw - origin - mean) / deviation;
    scaled = order.empty() ? scaled : select_columns(scaled, order);
    if (name == of_edges) {
      builder.set_edge_features(scaled);
    }
    return name == of_edges ? x : scaled;
  }
};

}  // namespace graphonet::detail
