#pragma once

#include <graphonet/core/error.hpp>
#include <graphonet/data/detail/fields.hpp>
#include <graphonet/data/structure.hpp>
#include <map>

// The second line of a frame of extended XYZ: key=value key="two words" key=[1, 2] flag
namespace graphonet::detail {

class XyzCommentLine {
 public:
  explicit XyzCommentLine(std::string_view line) : rest_(trimmed(line)) {}

  /// A key that stands alone has the value "T". Free text becomes the key "comment".
  std::vector<Structure::Info> read() {
    std::vector<Structure::Info> keys;
    if (!rest_.empty() && (rest_.find('=') == std::string_view::npos || rest_[0] == '=')) {
      keys.push_back({"comment", std::string(rest_)});
      return keys;
    }
    std::map<std::string, std::string> seen;
    for (; !rest_.empty(); rest_ = trimmed(rest_)) {
      const Structure::Info key = next_key();
      const auto [before, is_new] = seen.emplace(key.name, key.value);
      if (before->second != key.value) {
        fail("the key ", shown(key.name), " is given twice, as ", shown(before->second), " and as ",
             shown(key.value));
      }
      if (is_new && !key.name.empty()) {
        keys.push_back(key);
      }
    }
    return keys;
  }

 private:
  Structure::Info next_key() {
    // Among keys there may be prose, whose quotes and brackets need not close.
    const std::optional<std::string> quoted_name = enclosed();
    const std::string name = quoted_name ? *quoted_name : until(" \t=");
    rest_ = trimmed(rest_);
    if (!rest_.starts_with('=')) {
      return {name, "T"};
    }
    const bool has_gap = rest_.find_first_not_of(" \t", 1) != 1;
    rest_ = trimmed(rest_.substr(1));
    if (closing_mark() != 0) {
      const std::optional<std::string> value = enclosed();
      if (!value) {
        fail("the value of ", shown(name), " lacks its closing ", closing_mark());
      }
      return {name, *value};
    }
    // In `a= b=1`, which is how ASE writes empty text, b is the next key.
    const bool is_empty = has_gap && rest_.find('=') < rest_.find_first_of(" \t");
    return {name, is_empty ? "" : until(" \t")};
  }

  char closing_mark() const {
    const std::size_t kind = std::string_view("\"'{[").find(rest_.empty() ? ' ' : rest_[0]);
    return kind == std::string_view::npos ? '\0' : "\"'}]"[kind];
  }

  /// Takes the text up to one of `stops`. A backslash makes the next character an ordinary one.
  std::string until(std::string_view stops) {
    std::string word;
    while (!rest_.empty() && stops.find(rest_[0]) == std::string_view::npos) {
      rest_.remove_prefix(rest_[0] == '\\' && rest_.size() > 1 ? 1 : 0);
      word += rest_[0];
      rest_.remove_prefix(1);
    }
    return word;
  }

  /// Takes what is in the quotes or brackets that open here, if they do and if they close. A list
  /// of lists keeps all its brackets, since they give its shape.
  std::optional<std::string> enclosed() {
    const std::string_view start = rest_;
    const std::string marks{closing_mark(), start[0]};
    if (marks[0] == 0) {
      return std::nullopt;
    }
    rest_.remove_prefix(1);
    std::string inside;
    bool is_nested = false;
    for (Index depth = 1; inside += until(marks), !rest_.empty();) {
      const char mark = rest_[0];
      rest_.remove_prefix(1);
      depth += mark == marks[0] ? -1 : 1;
      if (depth == 0) {
        return is_nested ? marks[1] + inside + marks[0] : inside;
      }
      inside += mark;
      is_nested = true;
    }
    rest_ = start;
    return std::nullopt;
  }

  std::string_view rest_;
};

/// `word` as a key or a value that reads back the same.
inline std::string xyz_quoted(std::string_view word) {
  if (word.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos) {
    fail("the text ", shown(word), " spans lines or has a zero byte, so the file cannot hold it");
  }
  if (!word.empty() && word.find_first_of(" \t\"'{}[]=\\") == std::string_view::npos) {
    return std::string(word);
  }
  std::string quoted = "\"";
  for (const char c : word) {
    quoted.append(c == '"' || c == '\\' ? "\\" : "") += c;
  }
  return quoted + '"';
}

}  // namespace graphonet::detail
