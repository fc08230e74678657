#pragma once

#include <graphonet/core/types.hpp>
#include <string>
#include <vector>

namespace graphonet {

/// A column of a table, and how it becomes features. A column of numbers is one feature. A column
/// of text is one feature for each of its `categories`, which is 1 in that category's rows and 0 in
/// the others.
struct FeatureColumn {
  std::string name{};                     ///< Its heading; empty if the table has none.
  bool is_text = false;                   ///< Whether it holds categories.
  std::vector<std::string> categories{};  ///< In lower case, since letter case is ignored.
  double fill = 0;                        ///< The number that stands in for an empty cell.

  /// How many features it becomes.
  Index width() const { return is_text ? std::ssize(categories) : 1; }

  /// Equal in every field.
  friend bool operator==(const FeatureColumn&, const FeatureColumn&) = default;
};

}  // namespace graphonet
