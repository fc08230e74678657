#pragma once

#include <graphonet/data/detail/fields.hpp>
#include <graphonet/data/elements.hpp>
#include <graphonet/data/structure.hpp>

// What the words of an extended XYZ file mean.
namespace graphonet::detail {

/// Appends the runs of `text` between any of `separators`.
inline void append_words(std::vector<std::string_view>& words, std::string_view text,
                         std::string_view separators) {
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    words.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
}

/// The entries of a list. ASE writes a matrix as JSON, and marks it so.
inline std::vector<std::string_view> xyz_entries(std::string_view value) {
  std::vector<std::string_view> words;
  append_words(words, value.substr(value.starts_with("_JSON ") ? 6 : 0), " \t,[]");
  return words;
}

inline double xyz_number(std::string_view word, std::string_view name) {
  std::optional<double> number = parse<double>(word);
  if (const std::size_t mark = number ? word.size() : word.find_first_of("dD");
      mark < word.size()) {
    std::string usual(word);
    usual[mark] = 'e';  // Fortran's 1.5D-03.
    number = parse<double>(usual);
  }
  if (!number || !is_finite(*number)) {
    fail(shown(word), " in ", shown(name), " is not a finite number");
  }
  return *number;
}

/// There must be `count` of them, or `other_count`.
inline std::vector<double> xyz_numbers(const Structure::Info& key, Index count,
                                       Index other_count = -1) {
  std::vector<double> numbers;
  for (const std::string_view word : xyz_entries(key.value)) {
    numbers.push_back(xyz_number(word, key.name));
  }
  if (std::ssize(numbers) != count && std::ssize(numbers) != other_count) {
    fail(shown(key.name), " has ", numbers.size(), " numbers, not ", count,
         other_count < 0 ? "" : text(" or ", other_count));
  }
  return numbers;
}

inline Index xyz_element(std::string_view word) {
  const std::optional<Index> number = is_digit(word[0]) ? parse_whole(word) : std::nullopt;
  return atomic_number(number ? element_symbol(*number) : word);
}

inline std::optional<bool> xyz_logical(std::string_view word) {
  const std::string lower = lower_case(word);
  const bool is_true = is_one_of(lower, {"t", "true"});
  return is_true || is_one_of(lower, {"f", "false"}) ? std::optional(is_true) : std::nullopt;
}

inline std::array<bool, 3> xyz_periodic(const Structure::Info& key) {
  const std::vector<std::string_view> words = xyz_entries(key.value);
  std::array<bool, 3> periodic{};
  for (std::size_t d = 0; d < 3; ++d) {
    const std::string_view word = words.size() == 3 ? words[d] : words.size() == 1 ? words[0] : "";
    if (!xyz_logical(word) && !is_one_of(word, {"0", "1"})) {
      fail(shown(key.name), " is ", shown(key.value), "; it must be three of T and F");
    }
    periodic[d] = xyz_logical(word).value_or(word == "1");
  }
  return periodic;
}

/// A flat list goes column by column, and a list of lists row by row.
inline Eigen::Matrix3d xyz_stress(const Structure::Info& key) {
  std::vector<double> s = xyz_numbers(key, 9, 6);
  if (s.size() == 6) {
    s = {s[0], s[5], s[4], s[5], s[1], s[3], s[4], s[3], s[2]};  // From xx yy zz yz xz xy.
  }
  Eigen::Matrix3d stress(s.data());
  if (key.value.find('[') != std::string::npos) {
    stress.transposeInPlace();
  }
  return stress;
}

inline bool is_xyz_type(char type) {
  return std::string_view("SRIL").find(type) != std::string_view::npos;
}

/// The columns that the key `Properties` declares, without their cells.
inline std::vector<Structure::Column> xyz_columns(std::string_view properties) {
  std::vector<std::string_view> words;
  append_words(words, properties, ":");
  std::vector<Structure::Column> columns;
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < words.size(); at += 3) {
    const Index width = at + 2 < words.size() ? parse<std::int32_t>(words[at + 2]).value_or(0) : 0;
    if (width < 1 || words[at + 1].size() != 1 || !is_xyz_type(words[at + 1][0])) {
      fail("in Properties, ", shown(words[at]),
           " must be followed by a type (S, R, I or L) and a count, as in pos:R:3");
    }
    columns.push_back({std::string(words[at]), words[at + 1][0], width});
    names.push_back(words[at]);
  }
  std::sort(names.begin(), names.end());
  if (const auto twice = std::adjacent_find(names.begin(), names.end()); twice != names.end()) {
    fail("Properties names ", shown(*twice), " twice");
  }
  return columns;
}

}  // namespace graphonet::detail
