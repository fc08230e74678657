#pragma once

#include <graphonet/core/types.hpp>
#include <string>
#include <vector>

namespace graphonet {

/// A column of a table, and how it becomes features. A column of numbers is one feature. A column
/// of text is one feature for each of its `categories`, which is 1 in that category's rows and 0 in
/// the others, unless it `is_numbered`.
struct FeatureColumn {
  std::string name{};                     ///< Its heading; empty if the table has none.
  bool is_text = false;                   ///< Whether it holds categories.
  std::vector<std::string> categories{};  ///< In lower case, since letter case is ignored.
  double fill = 0;                        ///< The number that stands in for an empty cell.
  /// Text is one feature: the place of its category, or for any other text their number.
  bool is_numbered = false;
  /// If its numbers are codes for categories, those that training met, in increasing order.
  std::vector<Index> codes{};
  bool is_time = false;  ///< Whether its cells are dates, which become seconds since 1970.

  /// How many features it becomes. Text without categories is left out.
  Index width() const {
    return !is_text || (is_numbered && !categories.empty()) ? 1 : std::ssize(categories);
  }

  /// Equal in every field.
  friend bool operator==(const FeatureColumn&, const FeatureColumn&) = default;
};

}  // namespace graphonet
