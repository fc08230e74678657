#pragma once

#include <string>
#include <utility>
#include <vector>

namespace graphonet::examples {

/// Columns for a person to read: the first aligned left, and the others right.
///
///     Table table({"training", "score"});
///     table.add({"growing", fmt::format("{:.3f}", score)});
///     program.print(table);
class Table {
 public:
  /// A table of no rows.
  explicit Table(std::vector<std::string> headings) { add(std::move(headings)); }

  /// Adds a row, which may be shorter than the others.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

  /// The headings, a rule, and the rows, each ending in a newline.
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace graphonet::examples
