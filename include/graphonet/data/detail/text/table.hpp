#pragma once

#include <graphonet/data/detail/text/comment_rows.hpp>
#include <graphonet/data/detail/text/table_layout.hpp>
#include <graphonet/data/table_options.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet::detail {

using Notes = std::vector<std::string>;

/// The rows of a text table, each checked to be as wide as the rest.
class Table {
 public:
  /// `bytes` must outlive this. `least_width` is the fewest columns that the caller can use.
  /// A first row that holds one of the `expected` headings, or of the options', is a header.
  Table(std::string_view bytes, const TableOptions& options, Notes& notes, Index least_width = 1,
        std::vector<std::string> expected = {})
      : least_width_(least_width),
        text_ids_(options.text_ids),
        text_(plain_text(bytes)),
        separator_(choose_separator(options)),
        tokens_(text_, separator_) {
    std::vector<SampleRow> rows = sample_rows(text_, separator_, options.header == false);
    if (!rows.empty() && states_separator(text_)) {
      rows.erase(rows.begin());
      tokens_.next();
    }
    drop_comments(rows);
    if (rows.empty()) {
      return;
    }
    name_row_numbers(rows);
    const TableShape shape(rows);
    width_ = shape.width();
    expected.insert(expected.end(), options.headings.begin(), options.headings.end());
    expected.push_back(options.id_heading);
    expected.insert(expected.end(), options.usual_headings.begin(), options.usual_headings.end());
    const Index first = read_heading(rows, shape, options, expected, notes);
    if (options.header == false) {
      tokens_.keep_marked_rows();
    }
    while (first > 0 && tokens_.next() && tokens_.line() < rows[first - 1].line) {
      tokens_.keep_marked_rows();
    }
    if (first > 0) {
      tokens_.keep_marked_rows();
    }
    for (Index column = 0; column < width_; ++column) {
      numeric_.push_back(shape.is_numeric(column));
    }
    rows.erase(rows.begin(), rows.begin() + first);
    sample_ = std::move(rows);
    if (!options.header && names_.empty() && width_ > 0 && !numeric_[0]) {
      question_preface();
    }
    decimal_comma_ = options.decimal_comma.value_or(
        std::any_of(sample_.begin(), sample_.end(), [](const SampleRow& row) {
          return std::any_of(row.fields.begin(), row.fields.end(), shows_decimal_comma);
        }));
    for (const Index column : options.columns) {
      require(column >= 0 && column < width_, "the option `columns` asks for column ", column,
              ", but they run from 0 to ", width_ - 1);
    }
    require(options.columns.empty() || options.headings.empty(),
            "the options `columns` and `headings` cannot both be set");
    chosen_ = options.headings.empty() ? options.columns : headed(options.headings);
    if (decimal_comma_ && separator_ == " " && !options.decimal_comma &&
        options.separator.empty()) {
      notes.emplace_back(
          "blanks are read as separators, and commas as decimal marks (see the option "
          "`separator`)");
    }
  }

  /// 0 if there are no rows.
  Index width() const { return width_; }
  /// Empty if there is no header.
  const std::vector<std::string>& names() const { return names_; }
  /// The first rows of data.
  const std::vector<SampleRow>& sample() const { return sample_; }
  /// Whether most of the sample holds a number there.
  bool is_numeric(Index column) const { return numeric_[column]; }

  /// The first column whose name has `role`.
  std::optional<Index> named(Role role) const {
    const auto at = std::find_if(names_.begin(), names_.end(),
                                 [&](const std::string& name) { return names_role(name, role); });
    return at == names_.end() ? std::nullopt : std::optional(at - names_.begin());
  }

  /// The columns that the options choose, by number or by heading.
  const std::vector<Index>& chosen() const { return chosen_; }

  /// Chooses `columns` as the options could have.
  void choose(std::vector<Index> columns) { chosen_ = std::move(columns); }
  /// Gives a table of a known format the header that it lacks.
  void head(std::vector<std::string> names) { names_ = std::move(names); }

  /// The column with this heading: letter for letter, or else in any letter case. Throws if there
  /// are several.
  std::optional<Index> find_heading(std::string_view heading) const {
    const bool is_exact = std::ranges::count(names_, heading) > 0;
    const auto matches = [&](const std::string& name) {
      return !heading.empty() && (is_exact ? name == heading : folded(name) == folded(heading));
    };
    const Index count = std::ranges::count_if(names_, matches);
    require(count <= 1, "it has ", count, " columns headed ", shown(heading));
    return count == 0 ? std::nullopt
                      : std::optional(std::ranges::find_if(names_, matches) - names_.begin());
  }

  /// Whether there are any `headings`, and it has them all.
  bool has_all(const std::vector<std::string>& headings) const {
    return !headings.empty() && std::ranges::all_of(headings, [&](const std::string& heading) {
      return find_heading(heading).has_value();
    });
  }

  [[noreturn]] void refuse_heading(std::string_view heading) const {
    fail("it has no column headed ", shown(heading), "; ",
         names_.empty() ? "it has no header" : "it has " + shown_list(names_));
  }

  /// Throws if one is not there.
  std::vector<Index> headed(const std::vector<std::string>& headings) const {
    std::vector<Index> columns;
    for (const std::string& heading : headings) {
      const std::optional<Index> column = find_heading(heading);
      if (!column) {
        refuse_heading(heading);
      }
      columns.push_back(*column);
    }
    return columns;
  }

  /// "column 3", or "column 'weight'".
  std::string describe(Index column) const {
    return names_.empty() || names_[column].empty() ? text("column ", column + 1)
                                                    : "column " + shown(names_[column]);
  }

  /// Moves to the next row of data; false at the end.
  bool next() {
    do {
      if (!tokens_.next()) {
        return false;
      }
      tokens_.keep_marked_rows();
    } while (tokens_.is_marked() && is_comment());
    if (!row_fits()) [[unlikely]] {
      refuse_row();
    }
    return true;
  }

  /// How many rows of empty cells the last `next` passed over.
  Index empty_rows() const {
    return std::ranges::count_if(tokens_.blank_widths(),
                                 [&](Index width) { return width >= width_; });
  }

  /// The text that has not been read.
  std::string_view rest() const { return tokens_.rest(); }

  /// The same table on some whole lines of `rest()`, which it counts from 1 again.
  Table part(std::string_view lines) const {
    Table table = *this;
    table.tokens_ = Tokenizer(lines, separator_);
    if (!names_.empty() || !numeric_[0] || text_ids_) {
      table.tokens_.keep_marked_rows();
    }
    return table;
  }

  Index line() const { return tokens_.line(); }
  std::string_view operator[](Index column) const { return tokens_.fields()[column]; }

  /// The number in a cell, if it holds one; true and false are 1 and 0.
  std::optional<double> try_number(Index column) const {
    const std::string_view field = (*this)[column];
    if (const auto value = decimal_comma_ ? parse_decimal_comma(field) : parse<double>(field)) {
      return value;
    }
    const std::string word = lower_case(field);
    return is_one_of(word, {"true", "false"}) ? std::optional(word == "true" ? 1.0 : 0.0)
                                              : std::nullopt;
  }

  /// The number in a cell. Throws unless it is finite as a `T`.
  template <Real T>
  double number(Index column) const {
    const auto value = try_number(column);
    if (!value || !is_finite(static_cast<T>(*value))) [[unlikely]] {
      refuse_number(column);
    }
    return for_rounding<T>(*value, (*this)[column]);
  }

  [[noreturn, gnu::noinline]] void refuse_number(Index column) const {
    const std::string_view field = (*this)[column];
    const std::string place = text("line ", line(), ", ", describe(column));
    require(!field.empty(), place, ": the cell is empty, but a number is needed");
    require(!try_number(column), place, ": ", shown(field), " is not finite, or is too large");
    require(!is_marked_number(field), place, ": a mark in ", shown(field),
            " may be a decimal mark or stand between thousands; write numbers without thousands"
            " marks, and set the option `decimal_comma` if 1,5 is one and a half");
    fail(place, ": ", shown(field), " is not a number",
         is_numeric(column) ? "" : "; the option `columns` says which columns to read");
  }

 private:
  bool row_fits() const {
    return !tokens_.has_stray_quote() && tokens_.filled() <= width_ &&
           std::ssize(tokens_.fields()) >= width_;
  }

  /// A line whose # or % touches text is a row if it is as wide as the table. But in a first column
  /// of numbers it may be a row that was put out of use, which without a header is the custom.
  bool is_comment() const {
    if (!row_fits() || !numeric_[0] || text_ids_) {
      return !row_fits();
    }
    require(names_.empty(), "line ", line(), ", which starts with ", shown((*this)[0]),
            ", may be a row or a comment; set the option `text_ids` if it is a row, or put a blank "
            "after its mark");
    return true;
  }

  void question_preface() const {
    if (const auto rows = rows_in_preface(text_, separator_, width_); !rows.empty()) {
      fail("line ", rows[0].line, ", which starts with ", shown(rows[0].fields[0]),
           ", may be a row or a comment; set the option `header` to false if it is a row, or put a "
           "blank after its mark");
    }
  }

  /// Excel's way of saying it.
  static bool states_separator(std::string_view text) {
    return text.size() > 5 && lower_case(text.substr(0, 4)) == "sep=" &&
           is_one_of(text.substr(4, 1), {",", ";", "\t", "|"}) &&
           is_one_of(text.substr(5, 1), {"\r", "\n"});
  }

  std::string choose_separator(const TableOptions& options) const {
    require(options.separator.find_first_of("\r\n\"") == std::string::npos &&
                (options.separator.size() < 2 ||
                 (options.separator[0] != ' ' && options.separator[0] != '\t')),
            "the separator cannot be ", shown(options.separator));
    if (!options.separator.empty()) {
      return options.separator;
    }
    if (states_separator(text_)) {
      return std::string(text_.substr(4, 1));
    }
    const std::string found = find_separator(text_, least_width_);
    return found == "," && options.decimal_comma == true && is_decimal_column(text_) ? ";" : found;
  }

  /// Finds the names of the columns, and returns how many of `rows` stand above the data.
  Index read_heading(const std::vector<SampleRow>& rows, const TableShape& shape,
                     const TableOptions& options, const std::vector<std::string>& expected,
                     Notes& notes) {
    const Index first =
        std::max(shape.count_titles(), options.header == false ? 0 : shape.count_above_names());
    if (first > 0) {
      const bool may_be_heading = least_width_ == 1 && separator_ == "," &&
                                  options.separator.empty() && !options.decimal_comma &&
                                  !rows[first].follows_blank;
      require(!may_be_heading || !is_decimal_column(text_), "line ", rows[first - 1].line, ": ",
              shown(rows[first - 1].fields[0]),
              " may head one column with decimal commas, or be a title above two columns; set the "
              "option `decimal_comma`");
      notes.push_back(text("the text above line ", rows[first].line, ", from ",
                           shown(rows[0].fields[0]), ", is skipped as a title"));
    }
    const auto is_expected = [&](const std::string& cell) {
      return !cell.empty() && !looks_numeric(cell) &&
             std::ranges::any_of(
                 expected, [&](const std::string& name) { return folded(name) == folded(cell); });
    };
    const bool is_header =
        shape.is_header(rows[first]) || std::ranges::any_of(rows[first].fields, is_expected);
    if (!is_header && options.header.value_or(true) &&
        (!options.header || all_numeric(rows[first])) && take_comment_header(notes)) {
      return first;
    }
    if (!options.header.value_or(is_header)) {
      return first;
    }
    names_ = rows[first].fields;
    names_.resize(width_);
    return first + 1;
  }

  bool take_comment_header(Notes& notes) {
    names_ = find_comment_header(text_, separator_, width_);
    if (names_.empty()) {
      return false;
    }
    if (named(Role::source) != 0 || named(Role::target) != 1) {
      notes.emplace_back(
          "the last comment above the data is read as its header (see the option `header`)");
    }
    return true;
  }

  /// R numbers the rows from 1, and leaves that column out of the header.
  static void name_row_numbers(std::vector<SampleRow>& rows) {
    for (Index row = 1; row < std::ssize(rows); ++row) {
      if (rows[row].follows_blank || rows[row].fields.size() != rows[0].fields.size() + 1 ||
          parse<Index>(rows[row].fields[0]) != row) {
        return;
      }
    }
    if (rows.size() > 2 && rows[0].filled > 1 && !looks_numeric(rows[0].fields[0])) {
      rows[0].fields.emplace(rows[0].fields.begin());
      ++rows[0].filled;
    }
  }

  [[noreturn, gnu::noinline]] void refuse_row() const {
    require(!tokens_.has_stray_quote(), "line ", line(),
            ": a field opens a quote and does not end by closing it");
    fail("line ", line(), ", which starts with ", shown((*this)[0]), ", has ", tokens_.filled(),
         " fields where the table has ", width_, ", separated by ",
         separator_ == " "    ? "blanks"
         : separator_ == "\t" ? "tabs"
                              : shown(separator_),
         " (see the option `separator`)");
  }

  Index least_width_;
  bool text_ids_;
  std::string_view text_;
  std::string separator_;
  Tokenizer tokens_;
  Index width_ = 0;
  std::vector<std::string> names_;
  std::vector<Index> chosen_;
  std::vector<SampleRow> sample_;
  std::vector<bool> numeric_;
  bool decimal_comma_ = false;
};

}  // namespace graphonet::detail
