#pragma once

#include <algorithm>
#include <graphonet/data/detail/text/table.hpp>
#include <graphonet/data/ids.hpp>
#include <optional>
#include <string>
#include <vector>

// Finds the column of a table that holds the nodes' ids.
namespace graphonet::detail {

/// Whether the first rows have words in `column`, and nothing like a number.
inline bool holds_text(const Table& table, Index column) {
  bool words = false;
  for (const SampleRow& row : table.sample()) {
    const std::string cell = column < row.filled ? lower_case(row.fields[column]) : "";
    if (!is_missing(cell) && !spells_infinity(cell) &&
        (looks_numeric(cell) || is_one_of(cell, {"true", "false"}))) {
      return false;
    }
    // "12 kg" and "$12" are numbers that need mending.
    words = words || (!is_missing(cell) &&
                      (column == 0 || std::none_of(cell.begin(), cell.end(), is_digit)));
  }
  return words;
}

/// How well a column matches the ids of a graph.
struct IdMatch {
  Index rows = 0;
  Index distinct = 0;
  Index known = 0;
  bool likely = false;
};

inline IdMatch match_ids(Table table, Index column, const Ids& nodes) {
  std::vector<std::string> cells;
  IdMatch match;
  while (table.next()) {
    const std::string_view cell = table[column];
    const std::optional<Index> number = parse_whole(cell);
    if (!number && looks_numeric(cell) && !nodes.find(cell)) {
      return {};
    }
    cells.push_back(number ? std::to_string(*number) : std::string(cell));
    match.known += nodes.find(cell) || nodes.find(cells.back()) ? 1 : 0;
  }
  match.rows = std::ssize(cells);
  std::sort(cells.begin(), cells.end());
  match.distinct = std::unique(cells.begin(), cells.end()) - cells.begin();
  // A few repeats are more likely a damaged list of ids than a feature.
  match.likely = 10 * match.distinct >= 9 * match.rows && match.known > 0 &&
                 2 * match.known >= std::min(match.rows, nodes.size());
  return match;
}

/// Whether a first column of numbers, which no header calls ids, holds those of `nodes`.
inline bool starts_with_ids(const Table& table, const Ids& nodes, bool has_features) {
  const auto [rows, distinct, known, likely] = match_ids(table, 0, nodes);
  if (!likely) {
    return false;
  }
  require(distinct == rows && (known == nodes.size() || (known == rows && !has_features)),
          "its first column may hold ids or values: ", known, " of its ", rows, " rows (", distinct,
          " distinct) name one of the graph's ", nodes.size(),
          " nodes; head it 'id', or set the option `id_column`");
  return true;
}

/// The column that is headed as ids, or that lists those of `nodes`. Row numbers are the last
/// resort.
inline std::optional<Index> find_named_ids(const Table& table, const std::vector<Index>& taken,
                                           const Ids* nodes) {
  std::vector<Index> named;
  std::vector<Index> suffixed;
  std::vector<Index> words;
  std::optional<Index> row_index;
  for (Index column = 0; column < std::ssize(table.names()); ++column) {
    const std::string& name = table.names()[column];
    if (std::ranges::count(taken, column) > 0) {
      continue;
    }
    if (is_row_index(name)) {
      row_index = column == 0 || !is_unnamed(name) ? column : row_index;
    } else if (names_role(name, Role::id)) {
      named.push_back(column);
    } else if (lower_case(name).ends_with("id")) {
      suffixed.push_back(column);
    } else if (named.empty() && !table.is_numeric(column)) {
      words.push_back(column);
    }
  }
  if (nodes == nullptr || (named.size() == 1 && suffixed.empty())) {
    return named.empty() ? row_index : named[0];
  }
  words.resize(named.empty() ? words.size() : 0);
  for (std::vector<Index> found : {named, suffixed, words}) {
    const bool is_named = found == named;
    std::erase_if(found, [&](Index column) { return !match_ids(table, column, *nodes).likely; });
    if (!found.empty()) {
      require(found.size() == 1 || is_named, table.describe(found[0]), " and ",
              table.describe(found.back()),
              " both list the graph's ids; name one in the option `id_heading`");
      return found[0];
    }
  }
  return named.empty() ? row_index : named[0];
}

/// `taken` are the columns that are known to hold something else.
inline std::optional<Index> find_id_column(const Table& table, const TableOptions& options,
                                           const std::vector<Index>& taken, const Ids* nodes,
                                           bool has_features) {
  if (!options.id_heading.empty()) {
    return table.headed({options.id_heading})[0];
  }
  if (options.id_column) {
    return *options.id_column ? std::optional<Index>(0) : std::nullopt;
  }
  if (table.has_all(options.usual_headings)) {
    return table.find_heading(options.usual_headings[0]);
  }
  require(table.width() > 1 || !table.named(Role::id), "it has no column but the ids");
  if (table.width() < 2) {
    return std::nullopt;
  }
  if (const auto named = find_named_ids(table, taken, nodes)) {
    return named;
  }
  const bool is_first = nodes != nullptr && std::ranges::count(taken, 0) == 0 &&
                        ((holds_text(table, 0) &&
                          (table.names().empty() || nodes->size() == 0 || !nodes->number(0))) ||
                         starts_with_ids(table, *nodes, has_features));
  return is_first ? std::optional<Index>(0) : std::nullopt;
}

}  // namespace graphonet::detail
