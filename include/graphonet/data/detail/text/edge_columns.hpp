#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/text/node_columns.hpp>
#include <graphonet/data/detail/text/pair_columns.hpp>

// Tells the ids, features and label in an edge list apart.
namespace graphonet::detail {

inline constexpr PairRoles edge_roles{Role::source, Role::target, Role::weight};

struct EdgeColumns {
  PairColumns pair{-1, -1, -1};
  std::vector<Index> features{};
  std::optional<Index> label{};
  SplitColumns split{};
  std::optional<Index> relation{};

  bool is_end(Index column) const { return column == pair[0] || column == pair[1]; }
};

/// The ends that the header names, or else the first two columns. Only a name makes a weight.
inline PairColumns ends_among_many(const Table& table, Notes& notes) {
  if (!table.chosen().empty() || table.width() <= 2) {
    return choose_columns(table, edge_roles, false, notes);
  }
  PairColumns pair{-1, -1, -1};
  match_names(table, edge_roles, pair);
  if (pair[0] >= 0 && pair[1] >= 0) {
    return pair;
  }
  const bool has_header = !table.names().empty();
  const Index first = has_header && is_unnamed(table.names()[0]) ? 1 : 0;
  require(!has_header || (!names_role(table.names()[first], Role::aside) && pair[0] <= first &&
                          pair[1] != first && (pair[2] < 0 || pair[2] > first + 1)),
          "its header does not say which columns hold the ids; head them 'source' and 'target', or "
          "set the option `columns`");
  if (!has_header) {
    question_counting(table, true, notes);
  }
  return {first, first + 1, pair[2]};
}

inline bool names_edge_label(std::string_view name) {
  return is_one_of(column_stem(name), {"label", "labels", "class", "y"});
}

/// The column that a heading marks as the edges' label, if it has any.
inline std::optional<Index> find_edge_label(const Table& table, const DatasetOptions& options) {
  if (!options.labels.empty() ||
      options.label_domain.value_or(DomainKind::edges) != DomainKind::edges) {
    return std::nullopt;
  }
  if (!options.label_heading.empty()) {
    return options.label_domain || options.features.empty()
               ? table.headed({options.label_heading})[0]
               : table.find_heading(options.label_heading);
  }
  for (Index column = 0; column < std::ssize(table.names()); ++column) {
    const auto has_label = [&](const SampleRow& row) {
      return column < row.filled && !is_missing(row.fields[column]);
    };
    if (names_edge_label(table.names()[column]) &&
        (options.label_domain || std::ranges::any_of(table.sample(), has_label))) {
      return column;
    }
  }
  return std::nullopt;
}

/// Gephi's column "Type", which says of each edge whether it is directed.
inline std::optional<Index> direction_column(const Table& table) {
  const SampleRow& first = table.sample()[0];
  for (Index column = 0; column < std::min(std::ssize(table.names()), first.filled); ++column) {
    if (folded(table.names()[column]) == "type" &&
        is_one_of(folded(first.fields[column]), {"directed", "undirected", "mutual"})) {
      return column;
    }
  }
  return std::nullopt;
}

inline bool holds_numbers(const Table& table, Index column) {
  const SampleRow& first = table.sample()[0];
  return table.is_numeric(column) ||
         (column < first.filled &&
          (is_one_of(lower_case(first.fields[column]), {"true", "false"}) ||
           parse_time(first.fields[column])));
}

/// The last column before those of the split, or the rating if that column is the time behind it.
inline Index last_value_column(const Table& table, const SplitColumns& split) {
  Index last = table.chosen().size() == 3 ? table.chosen()[2] : table.width() - 1;
  while (split.has(last)) {
    --last;
  }
  const bool is_aside = !table.names().empty() && names_role(table.names()[last], Role::aside) &&
                        !names_edge_label(table.names()[last]);
  return is_aside ? table.named(Role::rating).value_or(last) : last;
}

inline EdgeColumns assign_edge_columns(const Table& table, const TableOptions& layout,
                                       const DatasetOptions& options, std::optional<Index> relation,
                                       Notes& notes) {
  const bool labels_edges = options.label_domain == DomainKind::edges;
  EdgeColumns columns{.label = find_edge_label(table, options)};
  if (!columns.label && !labels_edges && !options.keep_edge_features) {
    return {.pair = choose_columns(table, edge_roles, options.weight_by_place, notes),
            .relation = relation};
  }
  columns.pair = ends_among_many(table, notes);
  if (options.edge_feature_columns.empty()) {
    columns.split =
        SplitColumns(table, layout, {columns.pair[0], columns.pair[1], columns.label.value_or(-1)});
  }
  if (!columns.split.empty()) {
    notes.emplace_back("split: as the table gives it, and not among the features of the edges");
  }
  const Index last = last_value_column(table, columns.split);
  if (labels_edges && !columns.label && options.labels.empty() && !columns.is_end(last)) {
    columns.label = last;
    notes.push_back(table.describe(last) + " is read as the label, since it is the last");
  }
  if (columns.label) {
    require(!columns.is_end(*columns.label), table.describe(*columns.label),
            " holds the ids, so it cannot be the label");
    columns.pair[2] = columns.pair[2] == *columns.label ? -1 : columns.pair[2];
  }
  // Where edges have labels, their type is one more feature.
  columns.relation =
      columns.label || labels_edges || options.relation.empty() ? std::nullopt : relation;
  const std::vector<Index> ignored = table.headed(layout.ignored_headings);
  const bool has_given = !options.edge_feature_columns.empty();
  for (Index column = 0; column < table.width() && (!has_given || table.names().empty());
       ++column) {
    const std::string name = table.names().empty() ? "value" : table.names()[column];
    if (columns.is_end(column) || column == columns.label || columns.split.has(column) ||
        std::ranges::count(ignored, column) > 0) {
      continue;
    }
    // Beside a file of labels, such a column is likely to give them away.
    if (!columns.label &&
        (names_edge_label(name) || lower_case(name) == lower_case(options.label_heading))) {
      notes.push_back(table.describe(column) +
                      " is headed as a label, and is no feature of the edges");
    } else if ((holds_numbers(table, column) || has_given ||
                (options.keep_raw_columns && holds_text(table, column) &&
                 column != direction_column(table))) &&
               !is_one_of(column_stem(name), {"", "unnamed0", "id", "index", "idx", "edge"})) {
      columns.features.push_back(column);
    } else {
      notes.push_back(table.describe(column) +
                      " holds text or ids, and is no feature of the edges");
    }
  }
  return columns;
}

}  // namespace graphonet::detail
