#pragma once

#include <algorithm>
#include <graphonet/data/detail/fields.hpp>
#include <graphonet/data/detail/text/column_names.hpp>
#include <graphonet/data/detail/text/tokenizer.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

// Works out from its first rows how a table was saved. These are only proposals: every row is
// checked against them when it is read.
namespace graphonet::detail {

struct SampleRow {
  std::vector<std::string> fields;
  Index filled = 0;
  Index line = 0;
  bool follows_blank = false;
  bool is_marked = false;  ///< It starts with # or %, and may be a comment.
};

/// Lines that start with # or % are left out above the first row, unless `starts_with_rows`.
inline std::vector<SampleRow> sample_rows(std::string_view text, std::string_view separator,
                                          bool starts_with_rows = false) {
  constexpr std::size_t most_rows = 60;
  constexpr std::size_t most_fields = 100'000;
  std::vector<SampleRow> rows;
  std::size_t fields = 0;
  Tokenizer tokens(text, separator);
  if (starts_with_rows) {
    tokens.keep_marked_rows();
  }
  while (rows.size() < most_rows && (fields < most_fields || rows.size() < 4) && tokens.next()) {
    rows.push_back({{tokens.fields().begin(), tokens.fields().end()},
                    tokens.filled(),
                    tokens.line(),
                    !tokens.blank_widths().empty(),
                    tokens.is_marked()});
    tokens.keep_marked_rows();
    fields += tokens.fields().size();
  }
  return rows;
}

/// Whether `holds` is true of at least half of the later rows, where titles have no say.
template <class Predicate>
bool mostly(std::span<const SampleRow> rows, const Predicate& holds) {
  rows = rows.subspan(rows.size() / 2);
  return !rows.empty() && 2 * std::count_if(rows.begin(), rows.end(), holds) >= std::ssize(rows);
}

inline bool all_numeric(const SampleRow& row) {
  return std::all_of(row.fields.begin(), row.fields.begin() + row.filled, looks_numeric);
}

/// Removes the marked rows that are comments: all if the first column otherwise holds numbers, and
/// else those that are narrower or wider than every other row.
inline void drop_comments(std::vector<SampleRow>& rows) {
  std::vector<SampleRow> plain = rows;
  std::erase_if(plain, [](const SampleRow& row) { return row.is_marked; });
  const bool numbers_lead =
      mostly(plain, [](const SampleRow& row) { return looks_numeric(row.fields[0]); });
  std::erase_if(rows, [&](const SampleRow& row) {
    const auto is_as_wide = [&](const SampleRow& other) {
      return other.fields.size() == row.fields.size();
    };
    return row.is_marked && (numbers_lead || std::ranges::none_of(plain, is_as_wide));
  });
}

/// The start of `text`, with nothing that could separate left inside quotes or NetworkX's braces.
inline std::string with_opaque_fields(std::string_view text) {
  constexpr std::string_view marks = " \t,;|:";
  std::string start(text.substr(0, text.find('\n', std::size_t{1} << 20)));
  char closing = 0;
  for (std::size_t at = 0; at < start.size(); ++at) {
    const char before = at == 0 ? '\n' : start[at - 1];
    const bool may_open = before == '\n' || before == '\r' || before == '"' ||
                          marks.find(before) != std::string_view::npos;
    if (closing == 0 && may_open) {
      closing = start[at] == '"' ? '"' : start.compare(at, 2, "{'") == 0 ? '\n' : '\0';
    } else if (start[at] == closing || start[at] == '\n' || start[at] == '\r') {
      closing = 0;
    } else if (closing != 0 && marks.find(start[at]) != std::string_view::npos) {
      start[at] = '_';
    }
  }
  return start;
}

/// Whether `mark` cuts a first row of words, and each row below it, into as many fields.
inline bool parts_header(std::string_view text, std::string_view mark) {
  const std::vector<SampleRow> rows = sample_rows(text, mark);
  const auto is_as_wide = [&](const SampleRow& row) {
    return row.fields.size() == rows[0].fields.size();
  };
  return rows.size() > 1 && rows[0].filled > 1 &&
         std::ranges::none_of(rows[0].fields, looks_numeric) &&
         std::ranges::all_of(rows, is_as_wide);
}

/// The first `id_columns` of a row hold no fractions.
inline std::string find_separator(std::string_view whole, Index id_columns) {
  const std::string text = with_opaque_fields(whole);
  const auto splits = [](const SampleRow& row) { return row.fields.size() > 1; };
  const std::vector<SampleRow> words = sample_rows(text, " ");
  if (words.empty()) {
    return " ";
  }
  const auto tabs = sample_rows(text, "\t");
  if (mostly(tabs, [](const SampleRow& row) {
        return row.filled > 1 && !row.fields[0].ends_with(',') && !row.fields[0].ends_with(';');
      })) {
    // Columns of numbers may be lined up with any mixture of tabs and spaces.
    const auto same_width = [&](const SampleRow& row) { return row.filled == words.back().filled; };
    const auto late = std::span(words).subspan(words.size() / 2);
    const bool numbers =
        mostly(words, all_numeric) && std::all_of(late.begin(), late.end(), same_width);
    const bool spaced_names = tabs[0].filled == tabs.back().filled && !same_width(words[0]);
    return numbers && !spaced_names ? " " : "\t";
  }
  if (!parts_header(text, ";") && parts_header(text, ",")) {
    return ",";
  }
  if (mostly(sample_rows(text, ";"), splits)) {
    return ";";
  }
  // In "a b 0,5" the comma is a decimal mark.
  const bool commas_in_numbers = mostly(words, [&](const SampleRow& row) {
    return row.filled > id_columns && looks_numeric(row.fields.back()) &&
           std::all_of(row.fields.begin(), row.fields.end(), [](const auto& word) {
             return word.find(',') == std::string::npos ||
                    (word.front() != ',' && word.back() != ',' && looks_numeric(word));
           });
  });
  if (!commas_in_numbers && mostly(sample_rows(text, ","), splits)) {
    return ",";
  }
  // These two also occur inside ids, as in "std::map std::pair".
  for (const char* const mark : {"::", "|"}) {
    const auto rows = sample_rows(text, mark);
    const auto unmistakable = [&](const SampleRow& row) {
      return row.filled == 1 || row.fields[1] == mark;
    };
    if (mostly(rows, splits) &&
        (mostly(words, unmistakable) ||
         mostly(rows, [](const SampleRow& row) { return looks_numeric(row.fields[0]); }))) {
      return mark;
    }
  }
  return " ";
}

/// Whether a number such as 0,5 or 1234,5 shows that commas are not between thousands.
inline bool shows_decimal_comma(std::string_view field) {
  const std::size_t comma = field.find(',');
  if (comma == std::string_view::npos || !parse_decimal_comma(field)) {
    return false;
  }
  const std::size_t first = field.find_first_not_of("+-");
  return field.size() - comma != 4 || comma - first > 3 || field[first] == '0';
}

/// Whether every comma in the first rows is the decimal mark of a number that fills its line.
inline bool is_decimal_column(std::string_view text) {
  const std::vector<SampleRow> rows = sample_rows(text, ";");
  return std::all_of(rows.begin(), rows.end(), [](const SampleRow& row) {
    return row.fields[0].find(',') == std::string::npos || parse_decimal_comma(row.fields[0]);
  });
}

/// The columns of a table, and where its titles and header end.
class TableShape {
 public:
  /// `rows` must not be empty, and must outlive this.
  explicit TableShape(std::span<const SampleRow> rows) : rows_(rows) {
    // The later rows decide, and the earlier ones break a tie.
    std::map<std::size_t, std::size_t> votes;
    std::size_t usual = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::size_t size = rows[row].fields.size();
      const std::size_t count = votes[size] += row < rows.size() / 2 ? 1 : rows.size();
      usual = count > votes[usual] ? size : usual;
    }
    for (const SampleRow& row : rows) {
      width_ = std::max(width_, row.fields.size() == usual ? row.filled : 0);
    }
    for (Index column = 0; column < width_; ++column) {
      numeric_.push_back(mostly(rows, [&](const SampleRow& row) {
        return column < row.filled && looks_numeric(row.fields[column]);
      }));
    }
  }

  Index width() const { return width_; }
  bool is_numeric(Index column) const { return numeric_[column]; }

  bool is_header(const SampleRow& row) const {
    if (!fits(row)) {
      return false;
    }
    const auto [numbers, words] = in_numeric_columns(row);
    if (numbers == 0) {
      return has_known_names(row) || (words > 0 && !recurs(row));
    }
    // pandas numbers the columns that have no names.
    for (Index column = 1; column < width_; ++column) {
      if (parse<Index>(row.fields[column]) != column - 1) {
        return false;
      }
    }
    return row.fields[0].empty() || names_role(row.fields[0], Role::id);
  }

  /// How many rows stand above the table. Something must set them apart from it, so that a damaged
  /// first row is not taken for a title.
  Index count_titles() const {
    constexpr Index most = 12;
    Index titles = 0;
    bool none_fits = true;
    for (Index next = 1; next < std::min(std::ssize(rows_), most + 1); ++next) {
      const SampleRow& title = rows_[next - 1];
      const SampleRow& row = rows_[next];
      const auto [numbers, words] = in_numeric_columns(title);
      if (all_numeric(title) ||
          (fits(title) && (looks_numeric(title.fields[0]) || (numbers > 0 && words == 0)))) {
        break;
      }
      none_fits = none_fits && !fits(title);
      const bool only_words = std::none_of(title.fields.begin(), title.fields.end(), looks_numeric);
      const bool names_follow =
          only_words && has_known_names(row) && !has_known_names(title) && titles == next - 1;
      const bool set_apart = row.follows_blank || (only_words && all_numeric(row));
      if (is_header(row) ? none_fits || row.follows_blank || names_follow
                         : none_fits && fits(row) && set_apart) {
        titles = next;
      }
    }
    return titles;
  }

  /// How many rows stand above a header of known names; 0 if there is none, or numbers come first.
  Index count_above_names() const {
    constexpr Index most = 12;
    for (Index row = 0; width_ > 1 && row < std::min(std::ssize(rows_), most + 1); ++row) {
      if (has_known_names(rows_[row]) && is_header(rows_[row])) {
        return row;
      }
      const auto [numbers, words] = in_numeric_columns(rows_[row]);
      if (all_numeric(rows_[row]) || (fits(rows_[row]) && numbers > 0 && words == 0)) {
        break;
      }
    }
    return 0;
  }

 private:
  /// All there is to go by when no column holds numbers. "node1 node2" could well be an edge.
  bool has_known_names(const SampleRow& row) const {
    const auto has = [&](Role role) {
      return std::any_of(row.fields.begin(), row.fields.end(),
                         [&](const std::string& name) { return names_role(name, role); });
    };
    const std::string& first = row.fields[0];
    return (has(Role::source) && has(Role::target) && !is_one_of(column_stem(first), {"1", "2"})) ||
           (has(Role::user) && has(Role::item) && (has(Role::rating) || first.size() > 1)) ||
           (row.filled > 2 && find_triple(std::span(row.fields).first(3))) ||
           (has(Role::label) &&
            (has(Role::id) || first.empty() || (width_ == 1 && first.size() > 1)));
  }

  /// Whether a later, different row starts with one of its first two fields, as with ids.
  bool recurs(const SampleRow& row) const {
    const auto shares = [&](const SampleRow& other) {
      return other.line > row.line && other.fields != row.fields && row.filled > 1 &&
             !row.fields[0].empty() && is_one_of(other.fields[0], {row.fields[0], row.fields[1]}) &&
             !looks_numeric(other.fields[0]);
    };
    return width_ == 2 && std::any_of(rows_.begin(), rows_.end(), shares);
  }

  /// A spreadsheet pads a title with separators, so one filled cell is not a row.
  bool fits(const SampleRow& row) const {
    return row.filled <= width_ && std::ssize(row.fields) >= width_ &&
           (row.filled > 1 || width_ == 1);
  }

  std::pair<Index, Index> in_numeric_columns(const SampleRow& row) const {
    Index numbers = 0;
    Index words = 0;
    for (Index column = 0; column < std::min(width_, row.filled); ++column) {
      if (numeric_[column] && !is_missing(row.fields[column])) {
        ++(looks_numeric(row.fields[column]) ? numbers : words);
      }
    }
    return {numbers, words};
  }

  std::span<const SampleRow> rows_;
  Index width_ = 0;
  std::vector<bool> numeric_;
};

}  // namespace graphonet::detail
