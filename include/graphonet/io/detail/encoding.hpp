#pragma once

#include <algorithm>
#include <graphonet/core/error.hpp>
#include <graphonet/io/detail/fields.hpp>
#include <graphonet/io/feature_column.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

// From raw columns, with their gaps and numbered categories, to features.
namespace graphonet::detail {

inline std::string describe(const FeatureColumn& column, Index place) {
  return column.name.empty() ? text("feature ", place + 1) : "column " + shown(column.name);
}

/// The place of each of `categories` among those of `column`, or −1.
inline std::vector<Index> places_among(const std::vector<std::string>& categories,
                                       const FeatureColumn& column, Index number,
                                       std::vector<std::string>& notes) {
  std::vector<Index> places;
  std::vector<std::string> unknown;
  const std::vector<std::string>& known = column.categories;
  for (const std::string& category : categories) {
    const Index place = std::ranges::find(known, category) - known.begin();
    places.push_back(place < std::ssize(known) ? place : -1);
    unknown.insert(unknown.end(), place < std::ssize(known) ? 0 : 1, category);
  }
  if (!unknown.empty() && !known.empty()) {
    notes.push_back(text(describe(column, number), ": training saw too little or nothing of ",
                         shown_list(unknown, 5), "; an unseen category counts as an empty cell"));
  }
  return places;
}

/// The place among the categories of the raw `column` that `value` stands for.
inline Index category_at(double value, const FeatureColumn& column) {
  require(value >= 0 && value < static_cast<double>(column.categories.size()),
          "a column of text holds ", value,
          ", which is no place among its categories; were the features encoded already?");
  return static_cast<Index>(value);
}

/// The features that `columns` make of `values`, whose own columns are `raw`.
template <Real T>
Matrix<T> encoded(const Matrix<T>& values, std::span<const FeatureColumn> raw,
                  std::span<const FeatureColumn> columns, std::vector<std::string>& notes) {
  Index width = 0;
  for (const FeatureColumn& column : columns) {
    width += column.width();
  }
  Matrix<T> features = Matrix<T>::Zero(values.rows(), width);
  std::vector<Index> firsts;
  std::vector<std::vector<Index>> places(columns.size());  // Of each raw category, or −1.
  std::vector<Index> gaps(columns.size());
  for (Index k = 0, first = 0; k < std::ssize(columns); first += columns[k++].width()) {
    firsts.push_back(first);
    places[k] = places_among(raw[k].categories, columns[k], k, notes);
  }
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index k = 0; k < std::ssize(columns); ++k) {
      const T value = values(row, k);
      if (!columns[k].is_text) {
        features(row, firsts[k]) = is_nan(value) ? static_cast<T>(columns[k].fill) : value;
        gaps[k] += is_nan(value) ? 1 : 0;
      } else if (const Index place = is_nan(value) ? -1 : places[k][category_at(value, raw[k])];
                 place >= 0) {
        features(row, firsts[k] + place) = 1;
      }
    }
  }
  constexpr Index most_notes = 10;
  for (Index k = 0, noted = 0; k < std::ssize(columns) && noted < most_notes; ++k) {
    if (gaps[k] > 0) {
      notes.push_back(text(describe(columns[k], k), ": ", gaps[k],
                           " empty cell(s) are filled with ", static_cast<float>(columns[k].fill),
                           ", the mean of the training rows",
                           ++noted == most_notes ? "; further columns may have some too" : ""));
    }
  }
  return features;
}

/// Encodes `values`, which were read as `columns`, as `given` says.
template <Real T>
void encode_as_given(Matrix<T>& values, std::vector<FeatureColumn>& columns,
                     const std::vector<FeatureColumn>& given, std::vector<std::string>& notes) {
  if (given.empty() || values.cols() == 0) {
    return;
  }
  if (columns.empty()) {
    require(
        values.cols() == std::ssize(given) && std::ranges::none_of(given, &FeatureColumn::is_text),
        "the features are a matrix of ", values.cols(),
        " columns, but the model was trained on a table of ", given.size(), ", starting with ",
        describe(given[0], 0));
    columns.resize(given.size());
  }
  if (columns.back().name.empty() && !given.back().name.empty()) {
    notes.push_back(text("the features have no headings, and are taken in the model's order, from ",
                         describe(given[0], 0), " on"));
  }
  values = encoded(values, columns, given, notes);
  columns = given;
}

}  // namespace graphonet::detail
