#pragma once

#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/text/id_reader.hpp>
#include <graphonet/data/detail/text/node_columns.hpp>
#include <set>

// Text tables with a row for each node: features, labels or both.
namespace graphonet::detail {

/// Features or labels as one file holds them.
template <Real T>
struct NodeRows {
  Matrix<T> features;
  RawLabels labels;
  std::optional<Ids> ids;         ///< If the rows carry them.
  std::vector<Index> owners;      ///< The place in `ids` of each row's id.
  SparseMatrix<T> kept_sparse{};  ///< If it has columns, `features` has rows alone.
  std::vector<FeatureColumn> feature_columns{};
  std::string id_heading{};
  Matrix<double> split_masks{};  ///< For `split_from_masks`, if it has rows.

  Index count() const { return std::max(features.rows(), labels.values.rows()); }
};

/// Collects label cells, which are numbers or the names of classes.
class LabelCells {
 public:
  void add(const Table& table, Index column) {
    const std::string_view cell = table[column];
    const std::optional<double> number = table.try_number(column);
    if (says_unlabeled(cell) && !is_missing(cell)) {
      missing_word_ = cell;
    } else if (!number && !is_missing(cell)) {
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

  RawLabels finish(const Table& table, const std::vector<Index>& columns) const {
    const Index cols = std::ssize(columns);
    require(words_ + numbers_ > 0, "every label is missing");
    require(words_ == 0 || cols == 1, first_word_,
            " is not a number; which column is the label? Name it in the option `label_heading`");
    require(words_ == 0 || words_ > numbers_, first_word_, " is not a number, unlike most labels");
    RawLabels labels = words_ > 0 ? labels_from_text(cells_)
                                  : RawLabels{.values = ConstView<double>(
                                                  values_.data(), std::ssize(values_) / cols, cols),
                                              .missing_word = missing_word_};
    for (Index k = 0; k < cols && !table.names().empty(); ++k) {
      labels.headings.push_back(table.names()[columns[k]]);
    }
    return labels;
  }

  /// Whether nearly every row has a text of its own.
  bool are_names() const {
    const Index distinct = std::ssize(std::set(cells_.begin(), cells_.end()));
    return words_ > 2 && numbers_ == 0 && 10 * distinct > 9 * std::ssize(cells_);
  }

 private:
  std::vector<double> values_;
  std::vector<std::string> cells_;
  Index words_ = 0;
  Index numbers_ = 0;
  std::string first_word_;
  std::string missing_word_;
};

/// Throws if a first row that was read as data may be a header.
template <Real T>
void question_first_row(const Table& table, const NodeRows<T>& rows, const Ids* nodes) {
  const std::vector<SampleRow>& sample = table.sample();
  if (!table.names().empty() || sample.size() < 2) {
    return;
  }
  const bool one_too_many = nodes != nullptr && rows.count() == nodes->size() + 1;
  // pandas heads unnamed columns 0, 1, 2.
  bool counts = true;
  bool fractions_follow = true;
  for (Index column = 0; column < table.width(); ++column) {
    counts = counts && sample[0].fields[column] == std::to_string(column);
    fractions_follow = fractions_follow && !parse<Index>(sample[1].fields[column]);
  }
  const bool numbered =
      counts && !rows.ids &&
      (table.width() >= 3 || one_too_many || (table.width() > 1 && fractions_follow));
  // Nothing but its rarity marks out a heading such as "species" above text labels.
  const Matrix<double>& labels = rows.labels.values;
  const bool lone_class =
      nodes != nullptr && !rows.labels.names.empty() && rows.features.cols() == 0 &&
      (labels.array() == labels(0, 0)).count() == 1 &&
      (rows.ids ? !nodes->find((*rows.ids)[rows.owners[0]]) : labels.rows() > nodes->size());
  require(!numbered && !lone_class, "line ", sample[0].line, ", which starts with ",
          shown(sample[0].fields[0]), ", may be a header or data; set the option `header`");
}

inline Table open_node_table(std::string_view bytes, const TableOptions& options, const Ids* nodes,
                             const WantedColumns& wanted, Notes& notes) {
  const bool id_is_heading =
      nodes != nullptr && !nodes->find("id") && !nodes->find("Id") && !nodes->find("ID");
  Table table(
      bytes, options, notes, 1,
      {std::string(wanted.label_heading), wanted.cells.a_heading(), id_is_heading ? "id" : ""});
  require(!table.sample().empty(), "it holds no rows of data");
  return table;
}

/// In a table without ids, a row of empty cells may be a node or a spreadsheet's padding. Only the
/// number of `nodes` tells. `places` has the place of each filled row among all `total` rows.
template <Real T>
void restore_empty_rows(NodeRows<T>& rows, const std::vector<Index>& places, Index total,
                        const Ids& nodes) {
  Index needed = nodes.size();
  if (needed > 0 && nodes.number(0) >= 0 && nodes.number(needed - 1) <= total) {
    needed = *nodes.number(needed - 1) + (nodes.number(0) == 0 ? 1 : 0);
  }
  const Index filled = std::ssize(places);
  const Index empty_between = places.back() + 1 - filled;
  if (needed == filled || (empty_between == 0 && (needed < filled || needed > total))) {
    return;
  }
  require(places.back() < needed && needed <= total, "it has no ids, and ", filled, " rows and ",
          total - filled, " empty ones for the ", needed,
          " nodes that the edges name, so the empty rows may be nodes or not; add a column of ids");
  const auto spread = [&]<class Scalar>(Matrix<Scalar>& values) {
    Matrix<Scalar> all = Matrix<Scalar>::Constant(values.rows() == 0 ? 0 : needed, values.cols(),
                                                  static_cast<Scalar>(no_label));
    for (Index row = 0; row < values.rows(); ++row) {
      all.row(places[row]) = values.row(row);
    }
    values.swap(all);
  };
  spread(rows.features);
  spread(rows.labels.values);
  spread(rows.split_masks);
}

/// `nodes`, if given, are the graph's: they help to tell a column of ids from a feature.
template <Real T>
NodeRows<T> parse_node_table(std::string_view bytes, const TableOptions& options, const Ids* nodes,
                             WantedColumns wanted, Notes& notes) {
  Table table = open_node_table(bytes, options, nodes, wanted, notes);
  NodeColumns columns = assign_columns(table, options, nodes, wanted, notes);
  NodeRows<T> rows;
  IdReader ids(options.text_ids);
  FeatureCells<T> features(table, columns.features, wanted.features ? options : TableOptions{},
                           wanted.features ? wanted.cells : WantedFeatures{});
  bool repeats_ids = columns.has_choice && columns.id && columns.labels.size() == 1;
  LabelCells labels;
  std::vector<Index> lines;
  std::vector<Index> places;
  Index total = 0;
  for (; table.next(); ++total) {
    lines.push_back(table.line());
    places.push_back(total += table.empty_rows());
    columns.split.add(table);
    if (columns.id) {
      rows.owners.push_back(ids.key(table[*columns.id], table.line()));
    }
    features.add(table);
    repeats_ids = repeats_ids && table[*columns.id] == table[columns.labels[0]];
    for (const Index column : columns.labels) {
      labels.add(table, column);
    }
  }
  rows.feature_columns = features.finish(rows.features);
  rows.split_masks = columns.split.masks();
  if (wanted.labels) {
    if (columns.has_choice && columns.labels.size() == 1 &&
        ((repeats_ids && lines.size() > 2) || labels.are_names())) {
      ask_for_label(table,
                    table.describe(columns.labels[0]) + " gives each node a name of its own");
    }
    rows.labels = labels.finish(table, columns.labels);
  }
  if (columns.id) {
    rows.ids = ids.finish(rows.owners, notes);
    rows.id_heading = table.names().empty() ? "" : table.names()[*columns.id];
    std::vector<Index> first_lines(rows.ids->size());
    for (Index row = 0; row < std::ssize(lines); ++row) {
      if (const Index earlier = std::exchange(first_lines[rows.owners[row]], lines[row]);
          earlier > 0) {
        fail("line ", lines[row], ": the id ", shown((*rows.ids)[rows.owners[row]]),
             " already has line ", earlier);
      }
    }
  }
  if (!options.header) {
    question_first_row(table, rows, nodes);
  }
  if (!columns.id && nodes != nullptr && !places.empty()) {
    restore_empty_rows(rows, places, total + table.empty_rows(), *nodes);
  }
  return rows;
}

}  // namespace graphonet::detail
