#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <graphonet/core/types.hpp>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphonet::detail {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline std::string lower_case(std::string_view field) {
  std::string lower(field);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

inline std::string_view trimmed(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(" \t"), field.size()));
  return field.substr(0, field.find_last_not_of(" \t") + 1);
}

/// What names that differ only in letter case, or by blanks around them, have in common.
inline std::string folded(std::string_view name) { return lower_case(trimmed(name)); }

inline bool is_one_of(std::string_view field, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), field) != words.end();
}

/// A user's text for a message: in quotes, on one line, and of bounded length.
inline std::string shown(std::string_view field) {
  constexpr std::size_t most = 60;
  std::string line(field.substr(0, most));
  std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, '?');
  return "'" + line + (field.size() > most ? "...'" : "'");
}

/// The first few of `names`, for a message.
inline std::string shown_list(const std::vector<std::string>& names, std::size_t most = 12) {
  std::string list;
  for (std::size_t k = 0; k < std::min(names.size(), most); ++k) {
    list += (k == 0 ? "" : ", ") + shown(names[k]);
  }
  return names.size() > most ? list + " and " + std::to_string(names.size() - most) + " more"
                             : list;
}

/// All of `field` as a number, in every locale alike.
template <class Number>
std::optional<Number> parse(std::string_view field) {
  if (field.size() > 1 && field[0] == '+' && field[1] != '-') {
    field.remove_prefix(1);
  }
  Number value{};
  const char* const end = std::to_address(field.end());
  const auto [stop, error] = std::from_chars(std::to_address(field.begin()), end, value);
  if (error == std::errc::result_out_of_range && stop == end && std::is_floating_point_v<Number> &&
      lower_case(field).find("e-") != std::string::npos) [[unlikely]] {
    return Number{};  // It is too small.
  }
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

/// `value`, which was read from `field`, such that rounding it to a `T` gives the `T` nearest to
/// the text. That takes a second look only if it lies halfway between two floats.
template <Real T>
double for_rounding(double value, std::string_view field) {
  constexpr std::uint64_t half = std::uint64_t{1} << 28;
  const bool is_halfway = (std::bit_cast<std::uint64_t>(value) & (2 * half - 1)) == half;
  const auto nearest = sizeof(T) == 4 && is_halfway ? parse<float>(field) : std::nullopt;
  return nearest ? std::nextafter(value, double{*nearest}) : value;
}

/// `field` as a number whose decimal mark, if it has one, is a comma.
inline std::optional<double> parse_decimal_comma(std::string_view field) {
  if (field.find('.') != std::string_view::npos) {
    return std::nullopt;
  }
  std::string with_point(field);
  std::replace(with_point.begin(), with_point.end(), ',', '.');
  return parse<double>(with_point);
}

inline bool looks_numeric(std::string_view field) {
  return parse<double>(field) || parse_decimal_comma(field);
}

/// Whether text such as "12 kg", "$12" or "2024-01-05" is more likely a quantity than a category.
inline bool may_be_quantity(std::string_view cell) {
  // The other bytes spell the signs of the euro, the pound and the yen.
  const std::size_t first = cell.find_first_not_of("+-(<>~$ .\xe2\x82\xac\xc2\xa3\xa5");
  return first != std::string_view::npos && is_digit(cell[first]);
}

/// Whether `field` is digits among the marks of some locale, as in 1,234.5 or 1 234.
inline bool is_marked_number(std::string_view field) {
  field.remove_prefix(field.starts_with('-') ? 1 : 0);
  // The last five bytes spell the two no-break spaces.
  return field.find_first_not_of("0123456789.,' \xc2\xa0\xe2\x80\xaf") == std::string_view::npos &&
         !field.empty() && is_digit(field[0]) && !std::all_of(field.begin(), field.end(), is_digit);
}

/// `value` as an integer, if it is one and no rounding can have changed it.
inline std::optional<Index> whole(double value) {
  return std::abs(value) < 0x1p53 && value == std::floor(value)
             ? std::optional(static_cast<Index>(value))
             : std::nullopt;
}

/// A whole number in any spelling: 12, 12.0, or 1.2e+01 as `numpy.savetxt` writes it.
inline std::optional<Index> parse_whole(std::string_view field) {
  if (const auto integer = parse<Index>(field)) {
    return integer;
  }
  const auto real = parse<double>(field);
  return real ? whole(*real) : std::nullopt;
}

/// Whether `field` is how a spreadsheet, R or pandas writes that a value is missing.
inline bool is_missing(std::string_view field) {
  return is_one_of(lower_case(field), {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"});
}

/// The same in a column of text. Where empty cells mark its gaps, "NA" is a name.
inline bool is_missing_text(std::string_view field, bool has_empty_cells) {
  return is_missing(field) && !(has_empty_cells && lower_case(field) == "na");
}

/// Whether `field` is a word that also reads as a number.
inline bool spells_infinity(std::string_view field) {
  return is_one_of(lower_case(field), {"inf", "infinity"});
}

/// Whether `text` starts with what a spreadsheet shows for a formula that failed.
inline bool is_spreadsheet_error(std::string_view text) {
  const auto errors = {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return std::ranges::any_of(errors, [&](const char* error) { return text.starts_with(error); });
}

/// Appends the shortest text that reads back as exactly `value`.
template <class Number>
void append_number(std::string& line, Number value) {
  char digits[32];
  line.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
}

}  // namespace graphonet::detail
