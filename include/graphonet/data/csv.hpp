#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace graphonet {
namespace detail {

/// Whether a spreadsheet would run `text`, once the apostrophes before it are gone. An apostrophe
/// more keeps it text, which quotes alone do not.
inline bool hides_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r") == first;
}

}  // namespace detail

/// `text` as one field of a CSV file. A whole number stays bare, and all else is put in quotes.
/// Text that a spreadsheet would run as a formula gets an apostrophe in front, which the library's
/// readers remove.
inline std::string csv_field(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  if (std::to_string(number) == text) {
    return std::string(text);
  }
  std::string field = detail::hides_formula(text) ? "\"'" : "\"";
  for (const char letter : text) {
    field.append(letter == '"' ? 2 : 1, letter);
  }
  return field + '"';
}

}  // namespace graphonet
