#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <graphonet/core/error.hpp>
#include <graphonet/data/csv.hpp>
#include <graphonet/data/detail/fields.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graphonet::detail {

/// `bytes` less a byte-order mark. Throws if they are not text in an 8-bit encoding.
inline std::string_view plain_text(std::string_view bytes) {
  require(!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff"),
          "it is UTF-16 or UTF-32 text; save it as UTF-8");
  if (const std::size_t zero = bytes.find('\0'); zero != std::string_view::npos) {
    fail("line ", 1 + std::count(bytes.begin(), bytes.begin() + zero, '\n'),
         ": a zero byte; this is not UTF-8 text, nor any binary format that can be read");
  }
  return bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// Cuts text into rows of fields, for every text format. It passes over blank rows and lines that
/// start with # or %, takes LF, CRLF and CR, trims bare fields, and undoes CSV's quoting.
class Tokenizer {
 public:
  /// The separator " " stands for any run of spaces and tabs.
  Tokenizer(std::string_view text, std::string_view separator)
      : at_(std::to_address(text.begin())),
        end_(std::to_address(text.end())),
        separator_(separator),
        by_blanks_(separator == " ") {
    kinds_[' '] = kinds_['\t'] = blank;
    kinds_['\n'] = kinds_['\r'] = line_end;
    if (!by_blanks_) {
      kinds_[static_cast<unsigned char>(separator[0])] = separator_start;
    }
  }

  /// Moves to the next row that holds something; false at the end of the text.
  bool next() {
    blank_widths_.clear();
    while (at_ != end_) {
      line_ = next_line_;
      skip_blanks();
      const char* const start = comment_start();
      is_marked_ = start != nullptr && keeps_marked_ && touches_text(start);
      if (start != nullptr && !is_marked_) {
        finish_line();
        if (!seen_row_) {
          preface_.emplace_back(start, at_ - start);
        }
        continue;
      }
      split();
      finish_line();
      if (filled_ > 0) {
        seen_row_ = true;
        return true;
      }
      blank_widths_.push_back(std::ssize(fields_));
    }
    return false;
  }

  /// Valid until the next row.
  const std::vector<std::string_view>& fields() const { return fields_; }
  /// The number of fields up to the last that is not empty.
  Index filled() const { return filled_; }
  /// Where the row starts, from 1.
  Index line() const { return line_; }
  /// The number of fields in each blank row that the last `next` passed over.
  const std::vector<Index>& blank_widths() const { return blank_widths_; }
  /// From now on, a line whose # or % touches text, as in #ff0000, is a row.
  void keep_marked_rows() { keeps_marked_ = true; }
  /// Whether the row is such a line.
  bool is_marked() const { return is_marked_; }
  /// Whether a field opens a quote and does not end by closing it.
  bool has_stray_quote() const { return stray_quote_; }
  /// The text after the row.
  std::string_view rest() const { return {at_, end_}; }
  /// The comments above the first row, less their first character.
  const std::vector<std::string_view>& preface() const { return preface_; }

 private:
  enum Kind : unsigned char { ordinary, blank, separator_start, line_end };

  Kind kind(const char* place) const {
    return place == end_ ? line_end : kinds_[static_cast<unsigned char>(*place)];
  }
  bool is_separator(const char* place) const {
    return kind(place) == separator_start &&
           (separator_.size() == 1 ||
            std::string_view(place, end_ - place).starts_with(separator_));
  }
  /// The text after the mark, if the line is a comment; it may be indented even where tabs
  /// separate.
  const char* comment_start() const {
    const char* mark = at_;
    while (mark != end_ && (*mark == ' ' || *mark == '\t')) {
      ++mark;
    }
    if (mark == end_ || (*mark != '#' && *mark != '%')) {
      return nullptr;
    }
    // A spreadsheet's error in the first column is a damaged row.
    return is_spreadsheet_error({mark, end_}) ? nullptr : mark + 1;
  }
  bool touches_text(const char* place) const {
    return kind(place) != blank && kind(place) != line_end && *place != '#' && *place != '%';
  }
  void skip_blanks() {
    while (kind(at_) == blank) {
      ++at_;
    }
  }
  void finish_line() {
    while (kind(at_) != line_end) {
      ++at_;
    }
    if (at_ != end_) {
      at_ += *at_ == '\r' && at_ + 1 != end_ && at_[1] == '\n' ? 2 : 1;
    }
    ++next_line_;
  }

  void split() {
    fields_.clear();
    filled_ = 0;
    stray_quote_ = false;
    if (!unescaped_.empty()) {
      unescaped_.clear();
    }
    while (true) {
      if (at_ == end_ || (*at_ != '"' && *at_ != '{') ||
          !(*at_ == '{' ? take_dictionary() : take_quoted())) {
        take_bare();
      }
      if (!fields_.back().empty()) {
        filled_ = std::ssize(fields_);
      }
      skip_blanks();
      // A # that stands alone starts a remark; one that touches other text is part of an id.
      if (kind(at_) == line_end || (by_blanks_ && *at_ == '#' && kind(at_ + 1) != ordinary)) {
        return;
      }
      if (!by_blanks_) {
        at_ += separator_.size();
        skip_blanks();
      }
    }
  }

  void take_bare() {
    const char* const start = at_;
    const char* place = start;
    const char* stop = start;
    while (true) {
      const char* const word = place;
      while (kind(place) == ordinary) {
        ++place;
      }
      stop = place == word ? stop : place;
      if (by_blanks_ || kind(place) == line_end || is_separator(place)) {
        break;
      }
      stop = kind(place) == blank ? stop : place + 1;
      ++place;
    }
    fields_.emplace_back(start, stop - start);
    at_ = place;
  }

  /// NetworkX ends each line with a Python dictionary.
  [[gnu::noinline]] bool take_dictionary() {
    const char* stop = at_;
    while (kind(stop) != line_end) {
      ++stop;
    }
    const std::string_view field = trimmed({at_, stop});
    if (!field.starts_with("{'") || !field.ends_with('}')) {
      return false;
    }
    fields_.push_back(field);
    at_ = stop;
    return true;
  }

  [[gnu::noinline]] bool take_quoted() {
    std::string field;
    const char* place = at_ + 1;
    bool closed = false;
    while (place != end_ && !closed) {
      const bool doubled = *place == '"' && place + 1 != end_ && place[1] == '"';
      closed = *place == '"' && !doubled;
      field.append(closed ? 0 : 1, *place);
      place += doubled ? 2 : 1;
    }
    const char* after = place;
    while (!by_blanks_ && kind(after) == blank) {
      ++after;
    }
    if (!closed || (kind(after) != line_end && kind(after) != blank && !is_separator(after))) {
      stray_quote_ = true;
      return false;
    }
    next_line_ += std::count(at_, place, '\n');
    at_ = place;
    if (const std::string_view core = trimmed(field);
        core.size() < field.size() && looks_numeric(core)) {
      field = std::string(core);
    } else if (field.starts_with('\'') && hides_formula(field)) {
      field.erase(0, 1);
    }
    fields_.emplace_back(unescaped_.emplace_back(std::move(field)));
    return true;
  }

  const char* at_;
  const char* end_;
  std::string separator_;
  bool by_blanks_;
  std::array<Kind, 256> kinds_{};
  std::vector<std::string_view> fields_;
  std::deque<std::string> unescaped_;
  std::vector<std::string_view> preface_;
  std::vector<Index> blank_widths_;
  Index filled_ = 0;
  Index line_ = 0;
  Index next_line_ = 1;
  bool seen_row_ = false;
  bool keeps_marked_ = false;
  bool is_marked_ = false;
  bool stray_quote_ = false;
};

/// The words of the first line of `text`.
inline std::vector<std::string> words_of(std::string_view text) {
  Tokenizer words(text.substr(0, text.find_first_of("\r\n")), " ");
  if (!words.next()) {
    return {};
  }
  return {words.fields().begin(), words.fields().end()};
}

}  // namespace graphonet::detail
