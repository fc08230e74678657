#pragma once

#include <filesystem>
#include <graphonet/data/detail/file.hpp>
#include <graphonet/data/detail/text/id_reader.hpp>
#include <graphonet/data/detail/text/pair_columns.hpp>
#include <string>
#include <vector>

namespace graphonet {

/// One user's rating of one item.
struct Rating {
  Index user = 0;    ///< From 0; see `Ratings::users`.
  Index item = 0;    ///< From 0; see `Ratings::items`.
  double value = 0;  ///< Any finite number.

  /// Equal in all three.
  friend bool operator==(const Rating&, const Rating&) = default;
};

/// A table of ratings. Whole-number ids are in increasing order, and text in order of appearance.
struct Ratings {
  std::vector<Rating> entries;     ///< In the file's order.
  Ids users;                       ///< What the file calls each user.
  Ids items;                       ///< What the file calls each item.
  std::vector<std::string> notes;  ///< What was assumed or left out. Show these to the user.
};

namespace detail {

template <class = void>
void note_repeats(const Ratings& ratings, Notes& notes) {
  std::vector<std::pair<Index, Index>> pairs;
  pairs.reserve(ratings.entries.size());
  for (const Rating& rating : ratings.entries) {
    pairs.emplace_back(rating.user, rating.item);
  }
  std::sort(pairs.begin(), pairs.end());
  if (const auto twice = std::adjacent_find(pairs.begin(), pairs.end()); twice != pairs.end()) {
    const auto [user, item] = *twice;
    const Index repeats = pairs.end() - std::unique(pairs.begin(), pairs.end());
    notes.push_back(text(repeats, " rating(s) repeat a user and item, such as ",
                         shown(ratings.users[user]), " and ", shown(ratings.items[item]),
                         "; all are kept"));
  }
}

template <class = void>
Ratings parse_ratings(std::string_view bytes, const TableOptions& options, Notes& notes) {
  Ratings ratings;
  Table table(bytes, options, notes);
  require(!table.sample().empty(), "it holds no ratings");
  const auto [user, item, value] =
      choose_columns(table, {Role::user, Role::item, Role::rating}, true, notes);
  require(value >= 0,
          "it needs a user, an item and a rating on each row, but no column holds the "
          "rating (see the option `columns`)");
  IdReader users(options.text_ids);
  IdReader items(options.text_ids);
  while (table.next()) {
    ratings.entries.push_back({users.key(table[user], table.line()),
                               items.key(table[item], table.line()), table.number<float>(value)});
  }
  std::vector<Rating>& entries = ratings.entries;
  ratings.users =
      users.finish(std::ssize(entries), [&](Index i) -> Index& { return entries[i].user; }, notes);
  ratings.items =
      items.finish(std::ssize(entries), [&](Index i) -> Index& { return entries[i].item; }, notes);
  note_repeats(ratings, notes);
  return ratings;
}

}  // namespace detail

/// Reads rows of user, item and rating: in that order, or in any that a header names. MovieLens's
/// `u.data`, `ratings.csv` and `ratings.dat` are such tables. Throws, with the file, line and
/// cause, on what is damaged or ambiguous.
inline Ratings read_ratings(const std::filesystem::path& path, const TableOptions& options = {}) {
  detail::Notes notes;
  Ratings ratings =
      detail::read_noting(path, notes, [&](std::string_view bytes, detail::Notes& own) {
        return detail::parse_ratings(bytes, options, own);
      });
  ratings.notes = std::move(notes);
  return ratings;
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::parse_ratings)
