#pragma once

#include <deque>
#include <graphonet/data/detail/text/numbering.hpp>
#include <graphonet/data/detail/text/table.hpp>
#include <unordered_map>

namespace graphonet::detail {

/// Turns the ids in a table into numbers from 0: whole numbers in increasing order, and text in
/// order of appearance.
class IdReader {
 public:
  explicit IdReader(bool text_ids) : text_ids_(text_ids) {}

  /// The value of an id of plain digits, which can be written out again as it was; else −1.
  static Index plain(std::string_view id) {
    if (id.empty() || id.size() > 18 || (id[0] == '0' && id.size() > 1)) {
      return -1;
    }
    Index value = 0;
    for (const char c : id) {
      if (!is_digit(c)) {
        return -1;
      }
      value = 10 * value + (c - '0');
    }
    return value;
  }

  /// A stand-in for `id` until `finish`: its value if it is plain, and otherwise negative.
  Index key(std::string_view id, Index line) {
    const Index value = plain(id);
    return value >= 0 ? value : text_key(id, line);
  }

  /// Replaces the keys in a list by their numbers.
  Ids finish(std::vector<Index>& keys, Notes& notes) {
    return finish(std::ssize(keys), [&](Index i) -> Index& { return keys[i]; }, notes);
  }

  /// The same for `at(0)` to `at(count - 1)`, which are references to them.
  template <class At>
  Ids finish(Index count, const At& at, Notes& notes) {
    std::vector<Index> values;
    for (const Word& word : words_) {
      // Leading zeros would be lost.
      const bool padded = word.id.size() > 1 && word.id[0] == '0' && is_digit(word.id[1]);
      const std::optional<Index> value = padded ? std::nullopt : parse_whole(word.id);
      if (!value) {
        break;
      }
      values.push_back(*value);
    }
    if (!text_ids_) {
      refuse_rounded(values.size() == words_.size());
    }
    if (!text_ids_ && values.size() == words_.size()) {
      for (Index i = 0; i < count && !values.empty(); ++i) {
        at(i) = at(i) < 0 ? values[-1 - at(i)] : at(i);
      }
      return rank_numbers(count, at);
    }
    if (!text_ids_) {
      refuse_strays(count, notes);
      note_lookalikes(notes);
    }
    KeyNumbering numbering;
    numbering.replace(count, at);
    std::vector<std::string> names;
    for (const Index key : numbering.keys()) {
      names.push_back(key < 0 ? words_[-1 - key].id : std::to_string(key));
    }
    return Ids::names(std::move(names));
  }

 private:
  struct Word {
    std::string id;
    Index line = 0;
    Index count = 0;
  };

  [[gnu::noinline]] Index text_key(std::string_view id, Index line) {
    require(!id.empty(), "line ", line, ": an id is empty");
    auto found = index_.find(id);
    if (found == index_.end()) {
      words_.push_back({std::string(id), line, 0});
      found = index_.emplace(words_.back().id, std::ssize(words_) - 1).first;
    }
    ++words_[found->second].count;
    last_line_ = line;
    return -1 - found->second;
  }

  /// A spreadsheet shortens 123456789012 to 1.23457E+11, which merges it with its neighbours.
  void refuse_rounded(bool all_whole) const {
    for (const Word& word : words_) {
      const std::string_view id = word.id;
      const std::size_t exponent = id.find_first_of("eE");
      // Among names, 12e45 is one more name.
      if (exponent == std::string_view::npos ||
          (!all_whole && !id.substr(exponent + 1).starts_with('+'))) {
        continue;
      }
      const std::string_view mantissa = id.substr(0, exponent);
      const auto digits = std::count_if(mantissa.begin(), mantissa.end(), is_digit);
      if (std::abs(parse<double>(id).value_or(0)) >= std::pow(10.0, static_cast<double>(digits))) {
        fail(
            "line ", word.line, ": the id ", shown(id),
            " may have been rounded; save ids with all their digits, or set the option `text_ids`");
      }
    }
  }

  /// Any text is a valid id, so a footer or a damaged cell would otherwise become a node.
  void refuse_strays(Index count, Notes& notes) const {
    constexpr std::string_view remedy = "; if it is an id, set the option `text_ids`";
    const Word* first = nullptr;
    Index uses = 0;
    bool all_numeric = true;
    for (const Word& word : words_) {
      if (word.count == 1 && word.line == last_line_ &&
          is_one_of(lower_case(word.id), {"total", "totals", "grand total"})) {
        fail("line ", word.line, ": ", shown(word.id), " looks like a row of totals", remedy);
      }
      require(!is_spreadsheet_error(word.id), "line ", word.line, ": ", shown(word.id),
              " is a spreadsheet's error", remedy);
      if (!parse_whole(word.id) && !std::all_of(word.id.begin(), word.id.end(), is_digit)) {
        first = first == nullptr ? &word : first;
        uses += word.count;
        all_numeric = all_numeric && (looks_numeric(word.id) || is_missing(word.id));
      }
    }
    if (first == nullptr) {
      return;
    }
    const std::string odd =
        text("line ", first->line, ": ", shown(first->id), " is not a whole number");
    require(!all_numeric, odd, remedy);
    if (2 * uses <= count) {
      // In a list of a few edges, one name among numbers is no stranger than the numbers.
      const bool rare = uses <= 2 && count >= 8 * uses;
      require(!rare && !is_marked_number(first->id), odd, ", unlike most ids", remedy);
      notes.push_back(odd + ", so all ids are read as text");
    }
  }

  void note_lookalikes(Notes& notes) const {
    const auto marked = std::ranges::find_if(
        words_, [](const Word& word) { return word.id[0] == '#' || word.id[0] == '%'; });
    if (marked != words_.end()) {
      notes.push_back(text("line ", marked->line, " has the id ", shown(marked->id),
                           ", and is a row; a comment needs a blank after its mark"));
    }
    std::unordered_map<std::string, const Word*> folded;
    for (const Word& word : words_) {
      if (const auto [other, fresh] = folded.emplace(lower_case(word.id), &word); !fresh) {
        notes.push_back(text("the ids ", shown(other->second->id), " and ", shown(word.id),
                             " (line ", word.line,
                             ") differ only in letter case, and are kept apart"));
        return;
      }
    }
  }

  bool text_ids_;

  Index last_line_ = 0;
  std::deque<Word> words_;
  std::unordered_map<std::string_view, Index> index_;
};

}  // namespace graphonet::detail
