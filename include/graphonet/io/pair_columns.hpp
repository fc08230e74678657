#pragma once

#include <array>
#include <graphonet/io/table.hpp>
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

/// The columns that `options` gives, else those that the header names, and the others in order.
inline PairColumns choose_columns(const Table& table, const PairRoles& roles,
                                  const TableOptions& options, Notes& notes) {
  PairColumns columns{-1, -1, -1};
  if (!options.columns.empty()) {
    require(options.columns.size() == 2 || options.columns.size() == 3,
            "the option `columns` lists ", options.columns.size(),
            " columns; it takes two ids and a number");
    std::copy(options.columns.begin(), options.columns.end(), columns.begin());
    return columns;
  }
  const std::vector<Index> spare = match_names(table, roles, columns);
  const bool has_header = !table.names().empty();
  const bool number_named = columns[2] >= 0;
  const Index open = std::count(columns.begin(), columns.end(), -1);
  // A fourth column without a name is, by wide custom, a time.
  require(
      open == 0 || std::ssize(spare) <= open + (has_header ? 0 : 1), "it has ", table.width(),
      " columns, and no header that says which to read; name them, or set the option `columns`");
  auto unused = spare.begin();
  for (Index& column : columns) {
    column = column < 0 && unused != spare.end() ? *unused++ : column;
  }
  require(columns[0] >= 0 && columns[1] >= 0, "it needs two columns of ids, but its ",
          table.width(), " column(s) do not hold them (see the options `separator` and `columns`)");

  const bool is_weight = roles[2] == Role::weight;
  if (columns[2] < 0 && table.width() > 2) {
    notes.emplace_back("no column is read as a weight (see the option `columns`)");
  } else if (columns[2] >= 0 && !number_named && (has_header || (is_weight && table.width() > 3))) {
    notes.push_back(text(table.describe(columns[2]), " is read as the ",
                         is_weight ? "weight" : "rating", " (see the option `columns`)"));
  }
  return columns;
}

}  // namespace graphonet::detail
