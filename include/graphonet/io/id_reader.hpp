#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <graphonet/graph/csr.hpp>
#include <graphonet/io/ids.hpp>
#include <graphonet/io/table.hpp>
#include <unordered_map>

namespace graphonet::detail {

/// Numbers distinct integers from 0 as they are met. Open addressing makes it several times as fast
/// as `std::unordered_map`, on the one path that every edge of a file with sparse ids takes.
class KeyNumbering {
 public:
  Index operator()(Index key) {
    if (2 * keys_.size() >= slots_.size()) {
      slots_.assign(std::max<std::size_t>(64, 2 * slots_.size()), {0, -1});
      for (Index number = 0; number < std::ssize(keys_); ++number) {
        slot(keys_[number]) = {keys_[number], number};
      }
    }
    auto& found = slot(key);
    if (found.second < 0) {
      found = {key, std::ssize(keys_)};
      keys_.push_back(key);
    }
    return found.second;
  }

  const std::vector<Index>& keys() const { return keys_; }

 private:
  std::pair<Index, Index>& slot(Index key) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15 >>
                     std::countl_zero(std::uint64_t{mask});
    while (slots_[at].second >= 0 && slots_[at].first != key) {
      at = (at + 1) & mask;
    }
    return slots_[at];
  }

  std::vector<std::pair<Index, Index>> slots_;
  std::vector<Index> keys_;
};

/// Replaces whole numbers by their ranks, and returns them in order. `each(visit)` must call
/// `visit(Index&)` on every one.
template <class Each>
Ids rank_numbers(const Each& each) {
  Index count = 0;
  Index low = 0;
  Index high = 0;
  each([&](Index key) {
    low = std::min(low, key);
    high = std::max(high, key);
    ++count;
  });
  std::vector<Index> sorted;
  std::vector<NodeId> ranks;
  if (low == 0 && high < 4 * count) {
    // One bit an id stays in cache where a table of ranks would not.
    std::vector<bool> seen(high + 1);
    each([&](Index key) { seen[key] = true; });
    ranks.resize(high + 1);
    for (Index key = 0; key <= high; ++key) {
      if (seen[key]) {
        ranks[key] = static_cast<NodeId>(sorted.size());
        sorted.push_back(key);
      }
    }
    if (const Index first = sorted[0]; high - first + 1 == std::ssize(sorted)) {
      if (first != 0) {
        each([&](Index& key) { key -= first; });
      }
      return Ids::counting(std::ssize(sorted), first);
    }
  } else {
    KeyNumbering numbering;
    each([&](Index& key) { key = numbering(key); });
    sorted = numbering.keys();
    std::sort(sorted.begin(), sorted.end());
    ranks.resize(sorted.size());
    for (Index rank = 0; rank < std::ssize(sorted); ++rank) {
      ranks[numbering(sorted[rank])] = static_cast<NodeId>(rank);
    }
  }
  require_node_count(std::ssize(sorted));
  each([&](Index& key) { key = ranks[key]; });
  return Ids::numbers(std::move(sorted));
}

/// Turns the ids in a table into numbers from 0: whole numbers in increasing order, and text in
/// order of appearance.
class IdReader {
 public:
  explicit IdReader(bool text_ids) : text_ids_(text_ids) {}

  /// A stand-in for `id` until `finish`: its value if it is plain digits, and otherwise negative.
  Index key(std::string_view id, Index line) {
    ++count_;
    if (id.empty() || id.size() > 18 || (id[0] == '0' && id.size() > 1)) {
      return text_key(id, line);
    }
    Index value = 0;
    for (const char c : id) {
      if (!is_digit(c)) {
        return text_key(id, line);
      }
      value = 10 * value + (c - '0');
    }
    return value;
  }

  /// Replaces every key by its number. `each(visit)` must call `visit(Index&)` on them in order.
  template <class Each>
  Ids finish(const Each& each, Notes& notes) {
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
    if (!text_ids_ && values.size() == words_.size()) {
      if (!values.empty()) {
        each([&](Index& key) { key = key < 0 ? values[-1 - key] : key; });
      }
      return rank_numbers(each);
    }
    if (!text_ids_) {
      question_text(notes);
    }
    KeyNumbering numbering;
    each([&](Index& key) { key = numbering(key); });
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

  /// Any text is a valid id, so a footer or a damaged cell would otherwise become a node.
  void question_text(Notes& notes) const {
    constexpr std::string_view remedy = "; if it is an id, set the option `text_ids`";
    const Word* first = nullptr;
    Index uses = 0;
    std::unordered_map<std::string, const Word*> folded;
    bool case_noted = false;
    for (const Word& word : words_) {
      const std::string lower = lower_case(word.id);
      if (word.count == 1 && word.line == last_line_ &&
          is_one_of(lower, {"total", "totals", "grand total"})) {
        fail("line ", word.line, ": ", shown(word.id), " looks like a row of totals", remedy);
      }
      if (!parse_whole(word.id)) {
        first = first == nullptr ? &word : first;
        uses += word.count;
      }
      if (const auto [other, fresh] = folded.emplace(lower, &word); !fresh && !case_noted) {
        notes.push_back(text("the ids ", shown(other->second->id), " and ", shown(word.id),
                             " (line ", word.line,
                             ") differ only in letter case, and are kept apart"));
        case_noted = true;
      }
    }
    if (first != nullptr && 2 * uses <= count_) {
      const std::string odd = text("line ", first->line, ": ", shown(first->id),
                                   " is not a whole number, unlike most ids");
      require(
          uses > 2 || (count_ < 8 * uses && !is_missing(first->id) && !looks_numeric(first->id)),
          odd, remedy);
      notes.push_back(odd + "; all are read as text");
    }
  }

  bool text_ids_;
  Index count_ = 0;
  Index last_line_ = 0;
  std::deque<Word> words_;
  std::unordered_map<std::string_view, Index> index_;
};

}  // namespace graphonet::detail
