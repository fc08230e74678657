#pragma once

#include <graphonet/io/ids.hpp>
#include <graphonet/io/table.hpp>

// Tells the ids, features and labels in a table of nodes apart.
namespace graphonet::detail {

struct WantedColumns {
  bool features = false;
  bool labels = false;
  bool keep_sparse = false;
  std::string_view label_heading{};  ///< If the user gave one.
};

/// Whether the first rows have words in `column`, and nothing like a number.
inline bool holds_text(const Table& table, Index column) {
  bool words = false;
  for (const SampleRow& row : table.sample()) {
    const std::string cell = column < row.filled ? lower_case(row.fields[column]) : "";
    if (!is_missing(cell) && (looks_numeric(cell) || is_one_of(cell, {"true", "false"}))) {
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
    if (!number && looks_numeric(cell)) {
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
inline bool starts_with_ids(const Table& table, const Ids& nodes, WantedColumns wanted,
                            Notes& notes) {
  const auto [rows, distinct, known, likely] = match_ids(table, 0, nodes);
  if (!likely) {
    return false;
  }
  require(distinct == rows && (known == nodes.size() || (known == rows && !wanted.features)),
          "its first column may hold ids or values: ", known, " of its ", rows, " rows (", distinct,
          " distinct) name one of the graph's ", nodes.size(),
          " nodes; head it 'id', or set the option `id_column`");
  notes.emplace_back(
      "its first column matches the graph's ids, and is read as ids (see the option `id_column`)");
  return true;
}

/// The one of `columns` that has a name such as "user_id" and lists the ids of `nodes`.
inline std::optional<Index> find_listed_ids(const Table& table, const std::vector<Index>& columns,
                                            const Ids& nodes, Notes& notes) {
  std::vector<Index> found;
  for (const Index column : columns) {
    if (lower_case(table.names()[column]).ends_with("id") &&
        match_ids(table, column, nodes).likely) {
      found.push_back(column);
    }
  }
  if (found.empty()) {
    return std::nullopt;
  }
  require(found.size() == 1, table.describe(found[0]), " and ", table.describe(found.back()),
          " both list the graph's ids; head one 'id', or set the option `id_column`");
  notes.push_back(table.describe(found[0]) +
                  " matches the graph's ids, and is read as ids (see the option `id_column`)");
  return found[0];
}

/// The ids that a header points to. Row numbers are the last resort.
inline std::optional<Index> find_named_ids(const Table& table, const TableOptions& options,
                                           const Ids* nodes, Notes& notes) {
  std::vector<Index> others;
  std::optional<Index> row_index;
  for (Index column = 0; column < std::ssize(table.names()); ++column) {
    const std::string& name = table.names()[column];
    if (std::count(options.columns.begin(), options.columns.end(), column) > 0) {
      continue;
    }
    if (!is_row_index(name) && names_role(name, Role::id)) {
      return column;
    }
    if (is_row_index(name) && (column == 0 || !is_unnamed(name))) {
      row_index = column;
    } else {
      others.push_back(column);
    }
  }
  const auto listed =
      nodes == nullptr ? std::nullopt : find_listed_ids(table, others, *nodes, notes);
  return listed ? listed : row_index;
}

/// The column with the label's heading: letter for letter, or else in any letter case. Only a table
/// of labels must have it.
inline std::optional<Index> find_headed_label(const Table& table, WantedColumns wanted) {
  const std::string_view name = wanted.label_heading;
  const std::vector<std::string>& names = table.names();
  const bool is_exact = std::count(names.begin(), names.end(), name) > 0;
  const auto matches = [&](const std::string& heading) {
    return is_exact ? heading == name : lower_case(heading) == lower_case(name);
  };
  const Index count = std::count_if(names.begin(), names.end(), matches);
  if (name.empty() || (count == 0 && !wanted.labels)) {
    return std::nullopt;
  }
  require(count == 1, "the labels are to be in the column headed ", shown(name), ", but it has ",
          names.empty() ? "no header" : text(count, " columns with that heading"));
  return std::find_if(names.begin(), names.end(), matches) - names.begin();
}

inline std::optional<Index> find_id_column(const Table& table, const TableOptions& options,
                                           const Ids* nodes, WantedColumns wanted, Notes& notes) {
  if (options.id_column) {
    return *options.id_column ? std::optional<Index>(0) : std::nullopt;
  }
  require(table.width() > 1 || !table.named(Role::id), "it has no column but the ids");
  if (table.width() < 2) {
    return std::nullopt;
  }
  if (const auto named = find_named_ids(table, options, nodes, notes)) {
    return named;
  }
  if (nodes != nullptr && std::count(options.columns.begin(), options.columns.end(), 0) == 0 &&
      find_headed_label(table, wanted) != 0 &&
      (holds_text(table, 0) || starts_with_ids(table, *nodes, wanted, notes))) {
    return 0;
  }
  return std::nullopt;
}

struct NodeColumns {
  std::optional<Index> id;
  std::vector<Index> features;
  std::vector<Index> labels;
};

inline void leave_out_text(const Table& table, std::vector<Index>& features, Notes& notes) {
  const auto is_text = [&](Index column) { return holds_text(table, column); };
  if (std::all_of(features.begin(), features.end(), is_text)) {
    return;  // Its first cell will be refused.
  }
  for (const Index column : features) {
    if (is_text(column)) {
      notes.push_back(table.describe(column) + " holds text, and is left out of the features");
    }
  }
  std::erase_if(features, is_text);
}

inline NodeColumns assign_columns(const Table& table, const TableOptions& options, const Ids* nodes,
                                  WantedColumns wanted, Notes& notes) {
  NodeColumns columns{.id = find_id_column(table, options, nodes, wanted, notes),
                      .features = options.columns};
  std::optional<Index> label;
  for (Index column = 0; column < table.width() && options.columns.empty(); ++column) {
    const std::string name = table.names().empty() ? "value" : table.names()[column];
    if (column == columns.id || (column == 0 && columns.id && is_row_index(name))) {
      continue;
    }
    columns.features.push_back(column);
    // A "y" may be a coordinate, so any other name for a label comes first.
    if (names_role(name, Role::label) && (!label || column_stem(name) != "y")) {
      label = column;
    }
  }
  if (const std::optional<Index> headed = find_headed_label(table, wanted)) {
    require(headed != columns.id, table.describe(*headed),
            " holds the ids, so it cannot be the label");
    label = wanted.labels ? headed : std::nullopt;
    std::erase(columns.features, label ? -1 : *headed);
  }
  if (wanted.labels && !wanted.features && !label) {
    columns.labels.swap(columns.features);
  } else if (wanted.labels && !columns.features.empty()) {
    columns.labels = {label.value_or(columns.features.back())};
    std::erase_if(columns.features,
                  [&](Index column) { return !wanted.features || column == columns.labels[0]; });
  } else if (label && column_stem(table.names()[*label]) != "y") {
    notes.push_back(table.describe(*label) +
                    " is read as a feature; give this file as the labels too if it holds them");
  }
  require(!wanted.labels || !columns.labels.empty(), "it has no column of labels");
  if (wanted.features && wanted.labels && !label && nodes != nullptr) {
    notes.push_back(table.describe(columns.labels[0]) +
                    " is read as the label, since it is the last");
  }
  if (nodes != nullptr && options.columns.empty() && !table.names().empty()) {
    leave_out_text(table, columns.features, notes);
  }
  return columns;
}

}  // namespace graphonet::detail
