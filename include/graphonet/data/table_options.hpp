#pragma once

#include <graphonet/core/types.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// Settles what a text file leaves open. Whatever is not set is worked out from the file.
struct TableOptions {
  /// What stands between fields; " " is any run of spaces and tabs.
  std::string separator{};
  /// Whether the first row, below any title, names the columns.
  std::optional<bool> header{};
  /// Whether 1,5 is one and a half.
  std::optional<bool> decimal_comma{};
  /// Whether the first column of a feature or label table holds the nodes' ids.
  std::optional<bool> id_column{};
  /// Takes every id as text, letter for letter, whatever it looks like.
  bool text_ids = false;
  /// The columns to read, from 0: source, target and perhaps weight; user, item and rating; or
  /// the features or labels.
  std::vector<Index> columns{};
  /// The same by their headings, in any letter case.
  std::vector<std::string> headings{};
  /// The heading of the column that holds the nodes' ids, in a table of features or labels.
  std::string id_heading{};
  /// The headings of columns that are no features.
  std::vector<std::string> ignored_headings{};
  /// The headings of features that are categories, even if they look like numbers.
  std::vector<std::string> category_headings{};
  /// The headings that an earlier table was read by: of an edge list's ends and perhaps weight, or
  /// of the nodes' ids. They count only if this one has them all, and no other option chooses.
  /// Without a weight among them, none is read.
  std::vector<std::string> usual_headings{};
};

}  // namespace graphonet
