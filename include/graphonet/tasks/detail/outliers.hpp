#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <graphonet/data/detail/encoding.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace graphonet::detail {

/// No cell up to this size is an outlier.
inline constexpr double large_cell = 0x1p24;

/// The least of `sizes`, which are not negative, that stands so far above most others that beside
/// it a float could not tell them apart.
inline std::optional<double> least_outlier(std::vector<double> sizes) {
  constexpr double float_range = 0x1p24;
  std::ranges::sort(sizes);
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const bool leaps = 2 * k > sizes.size() && sizes[k] > float_range * std::max(sizes[k - 1], 1.0);
    // Times or counts beside a mark such as 0 for never are many, or hide nothing.
    const bool is_stray =
        sizes.size() - k <= 2 + sizes.size() / 20 && k > 0 && sizes[k - 1] > sizes[0];
    if ((leaps && (is_stray || sizes[k] > 0x1p64)) ||
        sizes[k] > std::numeric_limits<float>::max()) {
      return sizes[k];
    }
  }
  return std::nullopt;
}

/// Throws, naming it by `cell_name(row, column)`, on a cell that would drown the rest of its
/// column. Such a cell is mostly a mark for a missing value.
template <class = void>
void refuse_outliers(ConstView<double> values,
                     const std::function<std::string(Index, Index)>& cell_name) {
  std::vector<bool> has_large(values.cols());
  for (Index at = 0; at < values.size(); ++at) {
    if (std::abs(values.data()[at]) > large_cell) {
      has_large[at % values.cols()] = true;
    }
  }
  for (Index column = 0; column < values.cols(); ++column) {
    std::vector<double> sizes;
    for (Index row = 0; has_large[column] && row < values.rows(); ++row) {
      if (!is_nan(values(row, column))) {
        sizes.push_back(std::abs(values(row, column)));
      }
    }
    const std::optional<double> least = least_outlier(std::move(sizes));
    for (Index row = 0; least && row < values.rows(); ++row) {
      if (std::abs(values(row, column)) >= *least) {
        fail(cell_name(row, column), " is ", values(row, column),
             ", so far from the rest of its column that they would count for nothing; mend it, or "
             "leave it empty if it is missing");
      }
    }
  }
}

inline std::string row_name(const Dataset<double>& data, DomainKind domain, Index row) {
  if (domain == DomainKind::edges) {
    const Edge edge = edge_list(data.graph)[row];
    return text("the edge from ", shown(data.ids[edge.source]), " to ",
                shown(data.ids[edge.target]));
  }
  return domain == DomainKind::nodes ? "node " + shown(data.ids[row])
                                     : text("graph ", row, " (from 0)");
}

/// The same for all the features of `data`.
template <class = void>
void refuse_outlying_features(const Dataset<double>& data) {
  const auto namer = [&data](DomainKind domain, const std::vector<FeatureColumn>& columns) {
    return [&data, &columns, domain](Index row, Index feature) {
      return describe_feature(columns, feature) + " of " + row_name(data, domain, row);
    };
  };
  refuse_outliers(const_view(data.features), namer(DomainKind::nodes, data.feature_columns));
  refuse_outliers(const_view(data.edge_features),
                  namer(DomainKind::edges, data.edge_feature_columns));
  const SparseMatrix<double>& sparse = data.kept_sparse;
  refuse_outliers(
      ConstView<double>(sparse.valuePtr(), sparse.nonZeros(), 1), [&](Index entry, Index) {
        const auto* const starts = sparse.outerIndexPtr();
        const Index row = std::upper_bound(starts, starts + sparse.rows(), entry) - starts - 1;
        return namer(DomainKind::nodes, data.feature_columns)(row, sparse.innerIndexPtr()[entry]);
      });
}

}  // namespace graphonet::detail
