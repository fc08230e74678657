#pragma once

#include <graphonet/io/dataset.hpp>
#include <graphonet/io/id_reader.hpp>

// Text tables with a row for each node: features, labels or both.
namespace graphonet::detail {

struct Wanted {
  bool features = false;
  bool labels = false;
};

/// Features or labels as one file holds them.
template <Real T>
struct NodeRows {
  Matrix<T> features;
  RawLabels labels;
  std::optional<Ids> ids;     ///< If the rows carry them.
  std::vector<Index> owners;  ///< The place in `ids` of each row's id.
};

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
  if (table.width() < 2 || std::count(options.columns.begin(), options.columns.end(), 0) > 0) {
    return std::nullopt;
  }
  if (const auto named = table.named(Role::id)) {
    return named;
  }
  const bool unnamed =
      !table.names().empty() && is_one_of(column_stem(table.names()[0]), {"", "unnamed0"});
  const bool is_text = !table.is_numeric(0) &&
                       !is_one_of(lower_case(table.sample()[0].fields[0]), {"true", "false"});
  if (unnamed || (nodes != nullptr && (is_text || starts_with_ids(table, *nodes, wanted, notes)))) {
    return 0;
  }
  return std::nullopt;
}

/// Collects label cells, which are numbers or the names of classes.
class LabelCells {
 public:
  void add(const Table& table, Index column) {
    const std::string_view cell = table[column];
    const std::optional<double> number = table.try_number(column);
    if (!number && !is_missing(cell)) {
      if (looks_numeric(cell)) {
        table.refuse_number(column);
      }
      if (words_++ == 0) {
        first_word_ = text("line ", table.line(), ", ", table.describe(column), ": ", shown(cell));
      }
    }
    numbers_ += number ? 1 : 0;
    values_.push_back(number.value_or(no_label));
    cells_.emplace_back(cell);
  }

  RawLabels finish(Index cols) const {
    if (words_ == 0) {
      return {.values = ConstView<double>(values_.data(), std::ssize(values_) / cols, cols)};
    }
    require(
        cols == 1, first_word_,
        " is not a number; if it is a class, head its column 'label' or set the option `columns`");
    require(words_ > numbers_, first_word_, " is not a number, unlike most labels");
    return labels_from_text(cells_);
  }

 private:
  std::vector<double> values_;
  std::vector<std::string> cells_;
  Index words_ = 0;
  Index numbers_ = 0;
  std::string first_word_;
};

struct NodeColumns {
  std::optional<Index> id;
  std::vector<Index> features;
  std::vector<Index> labels;
};

inline NodeColumns assign_columns(const Table& table, const TableOptions& options, const Ids* nodes,
                                  Wanted wanted, Notes& notes) {
  NodeColumns columns{.id = find_id_column(table, options, nodes, wanted, notes),
                      .features = options.columns};
  std::optional<Index> label;
  for (Index column = 0; column < table.width() && options.columns.empty(); ++column) {
    const std::string name = table.names().empty() ? "value" : table.names()[column];
    if (column == columns.id ||
        (column == 0 && columns.id && is_one_of(column_stem(name), {"", "unnamed0"}))) {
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
  return columns;
}

/// pandas heads unnamed columns 0, 1, 2, which would pass for a row of data.
inline void refuse_numbered_header(const Table& table) {
  const std::vector<SampleRow>& rows = table.sample();
  if (!table.names().empty() || table.width() < 2 || rows.size() < 2 ||
      rows[0].filled != table.width() || rows[1].filled != table.width()) {
    return;
  }
  for (Index column = 0; column < table.width(); ++column) {
    if (rows[0].fields[column] != std::to_string(column) || parse<Index>(rows[1].fields[column])) {
      return;
    }
  }
  fail("line ", rows[0].line,
       " counts 0, 1, ... and may be a header or data; set the option `header`");
}

/// `nodes`, if given, are the graph's: they help to tell a column of ids from a feature.
template <Real T>
NodeRows<T> parse_node_table(std::string_view bytes, const TableOptions& options, const Ids* nodes,
                             Wanted wanted, Notes& notes) {
  Table table(bytes, options, notes);
  require(!table.sample().empty(), "it holds no rows of data");
  if (!options.header) {
    refuse_numbered_header(table);
  }
  const NodeColumns columns = assign_columns(table, options, nodes, wanted, notes);
  NodeRows<T> rows;
  IdReader ids(options.text_ids);
  std::vector<T> features;
  LabelCells labels;
  std::vector<Index> lines;
  while (table.next()) {
    lines.push_back(table.line());
    if (columns.id) {
      rows.owners.push_back(ids.key(table[*columns.id], table.line()));
    }
    for (const Index column : columns.features) {
      features.push_back(static_cast<T>(table.number<T>(column)));
    }
    for (const Index column : columns.labels) {
      labels.add(table, column);
    }
  }
  rows.features = ConstView<T>(features.data(), std::ssize(lines), std::ssize(columns.features));
  if (wanted.labels) {
    rows.labels = labels.finish(std::ssize(columns.labels));
  }
  if (columns.id) {
    rows.ids = ids.finish(
        [&](const auto& visit) { std::for_each(rows.owners.begin(), rows.owners.end(), visit); },
        notes);
    std::vector<Index> first_lines(rows.ids->size());
    for (Index row = 0; row < std::ssize(lines); ++row) {
      if (const Index earlier = std::exchange(first_lines[rows.owners[row]], lines[row]);
          earlier > 0) {
        fail("line ", lines[row], ": the id ", shown((*rows.ids)[rows.owners[row]]),
             " already has line ", earlier);
      }
    }
  }
  return rows;
}

}  // namespace graphonet::detail
