#pragma once

#include <algorithm>
#include <graphonet/data/detail/text/column_names.hpp>
#include <graphonet/data/detail/text/table_layout.hpp>
#include <graphonet/data/detail/text/tokenizer.hpp>
#include <string>
#include <vector>

// Comments that are really a header, or a row of data.
namespace graphonet::detail {

/// The fields of a comment's text, if there are `width` of them.
inline std::vector<std::string> comment_fields(std::string_view comment, std::string_view separator,
                                               Index width) {
  comment.remove_prefix(std::min(comment.find_first_not_of("#% "), comment.size()));
  Tokenizer tokens(comment, separator);
  if (!tokens.next() || tokens.filled() != width) {
    return {};
  }
  return {tokens.fields().begin(), tokens.fields().begin() + width};
}

inline bool has_any_role(const std::string& name) {
  const auto roles = {Role::source, Role::target, Role::weight, Role::user, Role::item,
                      Role::rating, Role::id,     Role::label,  Role::aside};
  return std::any_of(roles.begin(), roles.end(), [&](Role role) { return names_role(name, role); });
}

/// Whether `words` name columns. Between blanks, they may be prose: "edges from to", "node
/// degrees".
inline bool are_column_names(const std::vector<std::string>& words, bool by_blanks) {
  const bool may_be_prose = by_blanks && !std::all_of(words.begin(), words.end(), has_any_role);
  const auto has = [&](Role role) {
    return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
      const std::string lower = lower_case(word);
      if (may_be_prose && is_one_of(lower, {"from", "to", "start", "end", "node", "vertex", "name",
                                            "index", "paper", "class", "category", "labels"})) {
        return false;
      }
      return names_role(word, role) || (role == Role::id && lower.ends_with("_id"));
    });
  };
  return std::none_of(words.begin(), words.end(), looks_numeric) &&
         ((has(Role::source) && has(Role::target)) || (has(Role::user) && has(Role::item)) ||
          has(Role::id) || (has(Role::label) && !(may_be_prose && has(Role::target))));
}

/// A header behind a comment mark, as `numpy.savetxt` writes it: the last comment above the first
/// row, which need not use the table's separator. Empty if there is none.
inline std::vector<std::string> find_comment_header(std::string_view text,
                                                    std::string_view separator, Index width) {
  Tokenizer tokens(text, separator);
  tokens.next();
  if (tokens.preface().empty() || width < 2) {
    return {};
  }
  const std::string_view comment = tokens.preface().back();
  for (const std::string_view mark : {separator, std::string_view(","), std::string_view(" ")}) {
    std::vector<std::string> names = comment_fields(comment, mark, width);
    if (are_column_names(names, mark == " ")) {
      return names;
    }
  }
  return {};
}

/// The comments above the first row that would be rows of `width` fields if their mark began an id.
inline std::vector<SampleRow> rows_in_preface(std::string_view text, std::string_view separator,
                                              Index width) {
  std::vector<SampleRow> rows = sample_rows(text, separator, true);
  rows.erase(std::ranges::find(rows, false, &SampleRow::is_marked), rows.end());
  std::erase_if(rows, [&](const SampleRow& row) { return row.filled != width; });
  return rows;
}

}  // namespace graphonet::detail
