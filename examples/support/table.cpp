#include <fmt/core.h>

#include <algorithm>
#include <support/table.hpp>

namespace graphonet::examples {

std::string Table::text() const {
  const auto starts_a_letter = [](char byte) { return (byte & 0xC0) != 0x80; };  // In UTF-8.
  std::vector<std::ptrdiff_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] =
          std::max(widths[column], std::ranges::count_if(row[column], starts_a_letter));
    }
  }
  std::vector<std::string> rule(widths.size());
  std::ranges::transform(widths, rule.begin(), [](auto width) { return std::string(width, '-'); });
  auto rows = rows_;
  rows.insert(rows.begin() + 1, rule);

  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += column == 0 ? fmt::format("{:<{}}", row[column], widths[column])
                          : fmt::format("  {:>{}}", row[column], widths[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace graphonet::examples
