#pragma once

#include <graphonet/io/ids.hpp>
#include <graphonet/io/table.hpp>

// Tells the ids, features and labels in a table of nodes apart.
namespace graphonet::detail {

struct Wanted {
  bool features = false;
  bool labels = false;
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

/// Whether a first column of numbers, which no header calls ids, holds those of `nodes`.
inline bool starts_with_ids(Table table, const Ids& nodes, Wanted wanted, Notes& notes) {
  std::vector<Index> numbers;
  Index known = 0;
  while (table.next()) {
    const std::optional<Index> number = parse_whole(table[0]);
    if (!number && looks_numeric(table[0])) {
      return false;
    }
    known += nodes.find(table[0]) || (number && nodes.find(std::to_string(*number))) ? 1 : 0;
    numbers.push_back(number.value_or(-1 - table.line()));
  }
  const Index rows = std::ssize(numbers);
  std::sort(numbers.begin(), numbers.end());
  const Index distinct = std::unique(numbers.begin(), numbers.end()) - numbers.begin();
  // A few repeats are more likely a damaged list of ids than a feature.
  if (10 * distinct < 9 * rows || 2 * known < std::min(rows, nodes.size()) || known == 0) {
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

inline std::optional<Index> find_id_column(const Table& table, const TableOptions& options,
                                           const Ids* nodes, Wanted wanted, Notes& notes) {
  if (options.id_column) {
    return *options.id_column ? std::optional<Index>(0) : std::nullopt;
  }
  require(table.width() > 1 || !table.named(Role::id), "it has no column but the ids");
  if (table.width() < 2 || std::count(options.columns.begin(), options.columns.end(), 0) > 0) {
    return std::nullopt;
  }
  if (const auto named = table.named(Role::id)) {
    return named;
  }
  const bool unnamed = !table.names().empty() && is_unnamed(table.names()[0]);

  if (unnamed || (nodes != nullptr &&
                  (holds_text(table, 0) || starts_with_ids(table, *nodes, wanted, notes)))) {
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
                                  Wanted wanted, Notes& notes) {
  NodeColumns columns{.id = find_id_column(table, options, nodes, wanted, notes),
                      .features = options.columns};
  std::optional<Index> label;
  for (Index column = 0; column < table.width() && options.columns.empty(); ++column) {
    const std::string name = table.names().empty() ? "value" : table.names()[column];
    if (column == columns.id || (column == 0 && columns.id && is_unnamed(name))) {
      continue;
    }
    columns.features.push_back(column);
    // A "y" may be a coordinate, so any other name for a label comes first.
    if (names_role(name, Role::label) && (!label || column_stem(name) != "y")) {
      label = column;
    }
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
