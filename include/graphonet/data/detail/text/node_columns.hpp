#pragma once

#include <graphonet/data/detail/text/feature_cells.hpp>
#include <graphonet/data/detail/text/id_column.hpp>
#include <graphonet/data/detail/text/split_columns.hpp>
#include <set>

// Tells the ids, features and labels in a table of nodes apart.
namespace graphonet::detail {

struct WantedColumns {
  bool features = false;
  bool labels = false;
  bool keep_sparse = false;
  std::string_view label_heading{};  ///< If the user gave one.
  WantedFeatures cells{};
  bool notes_unread = false;  ///< The keys of an archive that are not read.
};

struct NodeColumns {
  std::optional<Index> id;
  std::vector<Index> features{};
  std::vector<Index> labels{};
  bool has_choice = false;  ///< The label is one of several columns, and the user did not name it.
  SplitColumns split{};
};

/// "column 'a'", or "columns 'a', 'b'".
inline std::string describe_all(const Table& table, const std::vector<Index>& columns) {
  if (columns.size() == 1 || table.names().empty()) {
    return columns.size() == 1 ? table.describe(columns[0]) : text(columns.size(), " columns");
  }
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Index column : columns) {
    names.push_back(table.names()[column]);
  }
  return "columns " + shown_list(names);
}

[[noreturn]] inline void ask_for_label(const Table& table, const std::string& doubt) {
  fail(doubt, "; which column is the label? Name it in the option `label_heading`",
       table.names().empty() ? "" : ": it has " + shown_list(table.names()));
}

/// The one of `columns` whose heading most plainly calls it the label.
inline std::optional<Index> find_named_label(const Table& table,
                                             const std::vector<Index>& columns) {
  for (const char* const word : {"label", "labels", "class", "target", "category", "y"}) {
    for (const Index column : columns) {
      if (!table.names().empty() && column_stem(table.names()[column]) == word) {
        return column;
      }
    }
  }
  return std::nullopt;
}

/// The heading "label" or "class", if the table has one that the options do not set aside. Gephi's
/// "Label", which gives each node a name of its own, does not count.
inline std::string plain_label_heading(const Table& start, const TableOptions& options) {
  const std::vector<Index> ignored = start.headed(options.ignored_headings);
  for (const char* const word : {"label", "class"}) {
    const std::optional<Index> column = start.find_heading(word);
    if (!column || std::ranges::count(ignored, *column) > 0) {
      continue;
    }
    std::set<std::string> words;
    Index rows = 0;
    Index filled = 0;
    for (Table table = start; table.next(); ++rows) {
      filled += says_unlabeled(table[*column]) ? 0 : 1;
      if (!is_missing(table[*column]) && !table.try_number(*column) &&
          !parse_time(table[*column])) {
        words.emplace(table[*column]);
      }
    }
    if (filled > 0 && std::ssize(words) <= rows / 2 + 1) {
      return start.names()[*column];
    }
  }
  return "";
}

inline void leave_out_text(const Table& table, std::vector<Index>& features, Notes& notes) {
  const auto is_text = [&](Index column) { return holds_text(table, column); };
  if (std::all_of(features.begin(), features.end(), is_text)) {
    return;  // Its first cell will be refused.
  }
  for (const Index column : features) {
    if (is_text(column)) {
      notes.push_back(
          table.describe(column) +
          " holds text, and is left out of the features (see the option `keep_raw_columns`)");
    }
  }
  std::erase_if(features, is_text);
}

/// The columns that the options choose, or else all that they do not ignore, but for the ids.
inline std::vector<Index> value_columns(const Table& table, const TableOptions& options,
                                        std::optional<Index> id) {
  std::vector<Index> columns = table.chosen();
  for (Index column = 0; column < table.width() && table.chosen().empty(); ++column) {
    const std::string name = table.names().empty() ? "value" : table.names()[column];
    // Row numbers and a second id say nothing of a node, wherever they stand.
    if (column != id &&
        !(id && (column_stem(name) == "id" || (column == 0 && is_row_index(name))))) {
      columns.push_back(column);
    }
  }
  for (const Index column : table.headed(options.ignored_headings)) {
    std::erase(columns, column);
  }
  return columns;
}

/// Moves the label, or in a table of labels perhaps all, from the features to the labels.
inline void guess_label(const Table& table, bool has_features, NodeColumns& columns) {
  const std::optional<Index> named = find_named_label(table, columns.features);
  columns.has_choice = columns.features.size() > 1;
  if (named && column_stem(table.names()[*named]) == "y" && table.find_heading("x") &&
      columns.features.size() > 2) {
    ask_for_label(table, table.describe(*named) + " may be a coordinate");
  }
  if (named || (has_features && !columns.features.empty())) {
    columns.labels = {named.value_or(columns.features.back())};
  } else {
    columns.labels = columns.features;
  }
}

/// Adds to `taken` the columns that a model has asked for as features.
inline void add_given_columns(const Table& table, const WantedFeatures& wanted,
                              std::vector<Index>& taken) {
  std::set<std::string> given;
  for (const FeatureColumn& column : wanted.columns) {
    given.insert(folded(column.name));
  }
  for (Index column = 0; column < std::ssize(table.names()); ++column) {
    if (!table.names()[column].empty() && given.contains(folded(table.names()[column]))) {
      taken.push_back(column);
    }
  }
}

inline void note_columns(const Table& table, const TableOptions& options,
                         const NodeColumns& columns, bool always, Notes& notes) {
  const bool finds_ids = columns.id && options.id_heading.empty() && !options.id_column &&
                         columns.id != table.named(Role::id);
  if (finds_ids || columns.has_choice || always || !columns.split.empty()) {
    notes.push_back(
        text("ids: ", columns.id ? table.describe(*columns.id) : "the order of the rows",
             columns.features.empty() ? "" : "; features: " + describe_all(table, columns.features),
             columns.labels.empty() ? "" : "; label: " + describe_all(table, columns.labels),
             columns.split.empty() ? "" : "; split: as the table gives it",
             " (see the options `id_heading`, `headings` and `label_heading`)"));
  }
}

/// `nodes`, if given, are the graph's. One note says what was taken for what, unless all is plain.
inline NodeColumns assign_columns(const Table& table, const TableOptions& options, const Ids* nodes,
                                  const WantedColumns& wanted, Notes& notes) {
  const std::string heading(wanted.label_heading);
  const std::optional<Index> headed =
      wanted.labels && !heading.empty() ? table.headed({heading})[0] : table.find_heading(heading);
  std::vector<Index> taken = table.chosen();
  taken.push_back(headed && folded(heading) != "id" ? *headed : -1);
  add_given_columns(table, wanted.cells, taken);
  NodeColumns columns{.id = find_id_column(table, options, taken, nodes, wanted.features)};
  require(!headed || headed != columns.id, table.describe(headed.value_or(0)),
          " holds the ids, so it cannot be the label");
  columns.features = value_columns(table, options, columns.id);
  if (nodes != nullptr && wanted.cells.columns.empty()) {
    columns.split = SplitColumns(table, options, {columns.id.value_or(-1), headed.value_or(-1)});
    std::erase_if(columns.features, [&](Index column) { return columns.split.has(column); });
  }
  if (wanted.labels && headed) {
    columns.labels = {*headed};
  } else if (wanted.labels && !wanted.features && !table.chosen().empty()) {
    columns.labels = columns.features;
  } else if (wanted.labels) {
    guess_label(table, wanted.features, columns);
  }
  require(!wanted.labels || !columns.labels.empty(), "it has no column of labels");
  std::erase_if(columns.features, [&](Index column) {
    return !wanted.features || column == headed || (wanted.labels && column == columns.labels[0]);
  });
  if (!wanted.cells.columns.empty() && !columns.id && !table.names().empty()) {
    notes.emplace_back("ids: the order of the rows (see the option `id_heading`)");
  }
  if (nodes == nullptr || !wanted.cells.columns.empty()) {
    return columns;
  }
  if (const auto label = find_named_label(table, columns.features);
      label && !wanted.labels && table.chosen().empty() &&
      column_stem(table.names()[*label]) != "y") {
    notes.push_back(
        table.describe(*label) +
        " is read as a feature; if it is the label, name it in the option `label_heading`");
  }
  if (!wanted.cells.is_raw() && table.chosen().empty() && !table.names().empty()) {
    leave_out_text(table, columns.features, notes);
  }
  note_columns(table, options, columns, wanted.cells.keeps_raw, notes);
  return columns;
}

}  // namespace graphonet::detail
