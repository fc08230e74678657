#pragma once

#include <array>
#include <graphonet/data/detail/text/table.hpp>
#include <span>
#include <utility>
#include <vector>

// Tables of two ids and a number: edges and ratings.
namespace graphonet::detail {

/// For the two ids and the number; −1 where there is none.
using PairColumns = std::array<Index, 3>;
using PairRoles = std::array<Role, 3>;

/// Fills in the columns that the header names, and returns those that might fill the rest.
inline std::vector<Index> match_names(const Table& table, const PairRoles& roles,
                                      PairColumns& columns) {
  std::vector<Index> spare;
  const bool only_ids = table.width() == 2;
  for (Index column = 0; column < table.width(); ++column) {
    const auto is_named = [&](Role role) {
      return !table.names().empty() && names_role(table.names()[column], role);
    };
    const Index role = std::find_if(roles.begin(), roles.end(), is_named) - roles.begin();
    if (role < 3 && columns[role] >= 0) {
      fail(table.describe(columns[role]), " and ", table.describe(column),
           " have names of one meaning; set the option `columns`");
    }
    if (role < 3) {
      columns[role] = column;
    } else if (only_ids || !is_named(Role::aside)) {
      spare.push_back(column);
    }
  }
  if (columns[0] >= 0 && columns[1] >= 0) {
    std::erase_if(spare, [&](Index column) { return !table.is_numeric(column); });
  }
  return spare;
}

/// Ids that no name points to are trusted only as the first two columns, in order.
inline void question_places(const Table& table, const PairColumns& columns, bool number_named) {
  std::vector<Index> places;
  for (Index column = 0; column < table.width(); ++column) {
    const bool row_numbers = column == 0 && table.width() > 2 && is_unnamed(table.names()[0]);
    if (!row_numbers && (!number_named || column != columns[2])) {
      places.push_back(column);
    }
  }
  require(places.size() > 1 && places[0] == columns[0] && places[1] == columns[1],
          "its header does not say whether the ids are in ", table.describe(columns[0]), " and ",
          table.describe(columns[1]), "; rename the columns, or set the option `columns`");
}

/// Without a header, a first column that counts from 0 or 1 may be only the rows' numbers.
inline void question_counting(const Table& table, bool is_edges, Notes& notes) {
  const std::vector<SampleRow>& rows = table.sample();
  if (rows.size() < 3 || table.width() < (is_edges ? 3 : 4)) {
    return;
  }
  const Index first = parse_whole(rows[0].fields[0]) == 1 ? 1 : 0;
  for (Index at = 0; at < std::ssize(rows); ++at) {
    const std::vector<std::string>& cells = rows[at].fields;
    if (cells.size() < 3 || parse_whole(cells[0]) != first + at ||
        (looks_numeric(cells[2]) && !parse_whole(cells[2]))) {
      return;
    }
  }
  const std::string doubt =
      text("its first column counts from ", first, ", and may be row numbers");
  require(is_edges, doubt, " or users; set the option `columns`");
  notes.push_back(doubt + "; it is read as the source (see the option `columns`)");
}

/// Whether the first rows hold only Unix times in `column`: seconds since 1970, or their
/// thousandths, from 1980 to 2040.
inline bool holds_times(const Table& table, Index column) {
  return std::ranges::any_of(std::array{1.0, 1e3, 1e6, 1e9}, [&](double unit) {
    return std::ranges::all_of(table.sample(), [&](const SampleRow& row) {
      const double time = column < row.filled ? parse<double>(row.fields[column]).value_or(0) : 0;
      return time > 3.15e8 * unit && time < 2.21e9 * unit;
    });
  });
}

/// The columns that the options choose, else those that the header names, and the others in order.
/// Under a header of words, only a name makes the third, unless it is taken `by_place`.
inline PairColumns choose_columns(const Table& table, const PairRoles& roles, bool by_place,
                                  Notes& notes) {
  PairColumns columns{-1, -1, -1};
  if (const std::vector<Index>& chosen = table.chosen(); !chosen.empty()) {
    require(chosen.size() == 2 || chosen.size() == 3, "the option `columns` lists ", chosen.size(),
            " columns; it takes two ids and a number");
    std::copy(chosen.begin(), chosen.end(), columns.begin());
    return columns;
  }
  const std::vector<Index> spare = match_names(table, roles, columns);
  const bool has_header = !table.names().empty();
  const bool number_named = columns[2] >= 0;
  const bool ids_named = columns[0] >= 0 && columns[1] >= 0;
  by_place = by_place || !has_header || looks_numeric(table.names().back());
  const std::span<Index> wanted = std::span(columns).first(by_place ? 3 : 2);
  const Index open = std::ranges::count(wanted, -1);
  // A fourth column without a name is, by wide custom, a time.
  require(
      open == 0 || std::ssize(spare) <= open + (has_header && by_place ? 0 : 1), "it has ",
      table.width(),
      " columns, and no header that says which to read; name them, or set the option `columns`");
  auto unused = spare.begin();
  for (Index& column : wanted) {
    column = column < 0 && unused != spare.end() ? *unused++ : column;
  }
  require(columns[0] >= 0 && columns[1] >= 0, "it needs two columns of ids, but its ",
          table.width(), " column(s) do not hold them (see the options `separator` and `columns`)");

  const bool is_weight = roles[2] == Role::weight;
  if (!has_header) {
    question_counting(table, is_weight, notes);
  } else if (!ids_named) {
    question_places(table, columns, number_named);
  }
  if (columns[2] >= 0 && is_weight && !number_named && holds_times(table, columns[2])) {
    notes.push_back(table.describe(std::exchange(columns[2], -1)) +
                    " holds times, and is not read as a weight (see the option `columns`)");
  } else if (columns[2] < 0 && table.width() > 2) {
    notes.emplace_back(
        "no column is read as a weight; head one 'weight', or name it in the option `columns`");
  } else if (columns[2] >= 0 && !number_named && (has_header || (is_weight && table.width() > 3))) {
    notes.push_back(text(table.describe(columns[2]), " is read as the ",
                         is_weight ? "weight" : "rating", " (see the option `columns`)"));
  }
  return columns;
}

}  // namespace graphonet::detail
