#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <support/csv.hpp>

namespace graphonet::examples {

std::string doubled(std::string_view text, char special) {
  std::string result;
  for (const char letter : text) {
    result.append(letter == special ? 2 : 1, letter);
  }
  return result;
}

// Quotes alone do not keep a spreadsheet from running a formula.
std::string csv_field(const std::string& text) {
  const std::size_t first = text.find_first_not_of('\'');
  const bool formula = first != std::string::npos && text.find_first_of("=+-@\t\r") == first;
  return fmt::format("\"{}{}\"", formula ? "'" : "", doubled(text, '"'));
}

std::string csv_name(const std::string& text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::to_string(number) == text ? text : csv_field(text);
}

}  // namespace graphonet::examples
