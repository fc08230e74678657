#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/encoding.hpp>
#include <span>
#include <vector>

namespace graphonet {
namespace detail {

/// Keeps the categories that are met often enough to learn from.
inline void keep_common(FeatureColumn& column, const std::vector<Index>& counts, Index rows) {
  constexpr Index most = 100;
  const Index least_count = rows < 20 ? 1 : 2;
  std::vector<Index> kept = counting_to(std::ssize(counts));
  std::erase_if(kept, [&](Index k) { return counts[k] < least_count; });
  std::ranges::sort(kept, {}, [&](Index k) { return std::pair(-counts[k], k); });
  kept.resize(std::min(std::ssize(kept), most));
  std::ranges::sort(kept);
  const std::vector<std::string> all = std::exchange(column.categories, {});
  for (const Index k : kept) {
    column.categories.push_back(all[k]);
  }
}

/// Where `value` is counted: under its category, under 0 if it is a number, and for a gap under -1.
template <Real T>
Index counted_under(T value, const FeatureColumn& column) {
  if (column.is_text) {
    return category_at(value, column);
  }
  return is_nan(value) ? -1 : 0;
}

template <Real T>
void learn_and_encode(Matrix<T>& values, std::vector<FeatureColumn>& columns,
                      std::span<const Index> rows, bool numbers_text, Notes& notes) {
  if (columns.empty() && !has_gaps(values)) {
    return;
  }
  require(columns.empty() || (std::ssize(columns) == values.cols() && are_raw(columns)),
          "the features are already encoded");
  columns.resize(values.cols());
  const std::vector<FeatureColumn> raw = columns;
  std::vector<std::vector<Index>> counts;
  counts.reserve(raw.size());
  for (const FeatureColumn& column : raw) {
    counts.emplace_back(column.is_text ? column.categories.size() : 1);
  }
  std::vector<double> sums(raw.size());
  for (const Index row : rows) {
    require(row >= 0 && row < values.rows(), "there is no row ", row, " among ", values.rows());
    for (Index k = 0; k < values.cols(); ++k) {
      const T value = values(row, k);
      if (const Index place = counted_under(value, raw[k]); place >= 0) {
        ++counts[k][place];
        sums[k] += value;
      }
    }
  }
  constexpr Index most_notes = 10;
  for (Index k = 0, noted = 0; k < values.cols(); ++k) {
    FeatureColumn& column = columns[k];
    if (!column.is_text) {
      column.fill = sums[k] / static_cast<double>(std::max<Index>(counts[k][0], 1));
      continue;
    }
    keep_common(column, counts[k], std::ssize(rows));
    column.is_numbered = numbers_text;
    if (!raw[k].categories.empty() && ++noted <= most_notes) {
      notes.push_back(describe(column, k) +
                      (column.categories.empty()
                           ? " holds text that does not repeat, and is left out of the features"
                           : " holds the categories " + shown_list(column.categories, 5)));
    }
  }
  std::vector<Index> in_order = counting_to(std::ssize(columns));
  encode<T>(values, raw, columns, in_order, notes);
  // Without headings, even a column that is left out must keep its place.
  std::erase_if(columns, [](const FeatureColumn& column) {
    return column.width() == 0 && !column.name.empty();
  });
}

}  // namespace detail

/// Turns the raw columns that `DatasetOptions::keep_raw_columns` read into features, and learns how
/// from the `training` nodes alone. A gap gets the mean of its column. A column of text gets a
/// feature for each of its 100 commonest categories; among 20 rows or more, one must occur twice.
/// `data.feature_columns` then says how to read other files alike, and `data.notes` what was done.
/// Throws on a node that is out of range.
template <Real T>
void encode_features(Dataset<T>& data, std::span<const Index> training) {
  detail::learn_and_encode(data.features, data.feature_columns, training, false, data.notes);
}

/// The same for `data.edge_features`, with the `training` edges.
template <Real T>
void encode_edge_features(Dataset<T>& data, std::span<const Index> training) {
  detail::learn_and_encode(data.edge_features, data.edge_feature_columns, training, false,
                           data.notes);
}

}  // namespace graphonet
