#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <ctime>
#include <graphonet/data/detail/fields.hpp>
#include <optional>
#include <string>

namespace graphonet::detail {

/// Reads the start of `text` into `time` by the first of `formats` that fits, and moves past it.
inline bool take_time(const char*& text, std::initializer_list<const char*> formats,
                      std::tm& time) {
  for (const char* const format : formats) {
    std::tm read = time;
    // A year of two digits could as well be a day.
    if (const char* const rest = ::strptime(text, format, &read);
        rest != nullptr && read.tm_year >= 1000 - 1900) {
      text = rest;
      time = read;
      return true;
    }
  }
  return false;
}

/// The seconds since 1970 of a date that can be read in one way only, with any time of day. A time
/// without a zone is in UTC.
inline std::optional<double> parse_time(std::string_view field) {
  if (field.size() < 8 || field.size() > 40 || std::ranges::none_of(field, is_digit)) {
    return std::nullopt;
  }
  const std::string cell(trimmed(field));
  const char* text = cell.c_str();
  std::tm time{};
  if (!take_time(text,
                 {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y",
                  "%b %d, %Y", "%b %d %Y"},
                 time)) {
    return std::nullopt;
  }
  double fraction = 0;
  if (take_time(text, {"T%H:%M:%S", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", "T%H:%M", " %H:%M"},
                time)) {
    text = *text == '.'
               ? std::from_chars(text, text + std::strspn(text, ".0123456789"), fraction).ptr
               : text;
    take_time(text, {" %z", " UTC"}, time);
  }
  const std::chrono::year_month_day date =
      std::chrono::year(1900 + time.tm_year) / (time.tm_mon + 1) / time.tm_mday;
  if (*text != '\0' || !date.ok()) {
    return std::nullopt;
  }
  const Index days = std::chrono::sys_days(date).time_since_epoch().count();
  return static_cast<double>(((24 * days + time.tm_hour) * 60 + time.tm_min) * 60 + time.tm_sec -
                             time.tm_gmtoff) +
         fraction;
}

/// Whether `field` is a date such as 5/7/2023 or 05-07-23, whose day may come first or second.
inline bool may_be_date(std::string_view field) {
  const std::string cell(field);
  std::tm time{};
  return std::ranges::any_of(std::array{"%d/%d/%Y", "%d-%d-%Y"}, [&](const char* format) {
    const char* const rest = ::strptime(cell.c_str(), format, &time);
    return rest != nullptr && (*rest == '\0' || *rest == ' ');
  });
}

}  // namespace graphonet::detail
