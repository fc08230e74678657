#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/data/detail/encoding.hpp>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/tasks/choices.hpp>
#include <map>
#include <string>
#include <vector>

namespace graphonet::detail {

/// How a raw column of features stands to one column of labels.
class Likeness {
 public:
  /// `class_names` are none for real targets. Both must outlive this.
  Likeness(const FeatureColumn& column, const std::vector<std::string>& class_names)
      : column_(column), class_names_(class_names) {}

  /// `label` is a class or a target. Returns whether further rows can change the outcome.
  bool add(double value, double label) {
    const bool is_gap = is_nan(value) || (column_.is_text && category_at(value, column_) < 0);
    if (!class_names_.empty() && tells_) {
      tells_ =
          label_of_value_.try_emplace(is_gap ? unbounded : value, label).first->second == label &&
          label_of_value_.size() <= class_names_.size() + 1;
    }
    if (!is_gap) {
      is_equal_ = is_equal_ && equals(value, label);
      add_to_line(value, label);
    }
    return is_equal_ || tells_;
  }

  /// Whether it holds the label's own cells, wherever it holds any.
  bool repeats_label() const { return is_equal_ && varies_ && rows_ >= enough_rows; }
  /// Whether a few values give every class, or a straight line every target.
  bool tells_label() const {
    return tells_ && rows_ >= enough_rows && (varies_ || label_of_value_.size() > 1);
  }

 private:
  static constexpr Index enough_rows = 20;  // Fewer may agree by chance.

  /// Text must be the name of the class, and a number that name or the class's own number.
  bool equals(double value, double label) const {
    const std::string name = class_names_.empty() ? "" : class_names_[static_cast<Index>(label)];
    return column_.is_text ? column_.categories[category_at(value, column_)] == folded(name)
                           : value == label || static_cast<float>(value) == label ||
                                 value == static_cast<float>(label) || value == parse<double>(name);
  }

  void add_to_line(double value, double label) {
    if (rows_++ == 0) {
      first_ = {value, label};
    }
    const double run = value - first_.first;
    const double rise = label - first_.second;
    if (!varies_ && run != 0) {
      varies_ = true;
      slope_ = rise / run;
    }
    if (class_names_.empty()) {
      tells_ = tells_ && !column_.is_text && std::abs(rise - slope_ * run) <= 1e-3 * std::abs(rise);
    }
  }

  const FeatureColumn& column_;
  const std::vector<std::string>& class_names_;
  std::map<double, double> label_of_value_;
  std::pair<double, double> first_;
  double slope_ = 0;
  Index rows_ = 0;
  bool is_equal_ = true;
  bool tells_ = true;
  bool varies_ = false;
};

/// For each node, or each listed edge, the row of the labels that it falls under. None if there is
/// no such row.
template <class = void>
std::vector<Index> label_rows_of(const Dataset<double>& raw, TaskKind task, bool of_edges) {
  std::vector<Index> rows;
  if (task == (of_edges ? TaskKind::edges : TaskKind::nodes)) {
    rows = counting_to(of_edges ? raw.graph.edge_count() : raw.graph.size());
  } else if (task == TaskKind::graphs) {
    for (Index graph = 0; const Index size : graph_sizes(raw.graph)) {
      rows.insert(rows.end(), size, graph++);
    }
    if (of_edges) {
      const std::vector<Index> of_nodes = std::exchange(rows, {});
      for (const Edge& edge : edge_list(raw.graph)) {
        rows.push_back(of_nodes[edge.target]);
      }
    }
  }
  return rows;
}

/// Whether the feature whose cell `value_at(row)` gives repeats a label, and whether it tells one.
template <class ValueAt>
std::pair<bool, bool> compare_with_labels(const FeatureColumn& column, const ValueAt& value_at,
                                          const Labels<double>& labels,
                                          const std::vector<Index>& label_rows) {
  // A file that is sorted by its labels would show no difference for long, so rows go in strides.
  constexpr Index prime = 2'147'483'647;
  bool tells = false;
  for (Index target = 0; target < std::max<Index>(labels.targets.cols(), 1); ++target) {
    Likeness likeness(column, labels.class_names);
    bool is_open = true;
    for (Index seen = 0; is_open && seen < std::ssize(label_rows); ++seen) {
      const Index row = seen * prime % std::ssize(label_rows);
      const Index owner = label_rows[row];
      const double label = labels.classes.empty()      ? labels.targets(owner, target)
                           : labels.classes[owner] < 0 ? no_label
                                                       : static_cast<double>(labels.classes[owner]);
      is_open = is_nan(label) || likeness.add(value_at(row), label);
    }
    if (likeness.repeats_label()) {
      return {true, true};
    }
    tells = tells || likeness.tells_label();
  }
  return {false, tells};
}

/// Leaves out each raw feature of the nodes or the edges that has the heading of a label or repeats
/// its cells. One that only tells the label gets a note, since that may be what there is to learn.
/// Throws on a copy in a sparse matrix, whose columns have no names to leave it out by.
template <class = void>
void drop_label_copies(Dataset<double>& raw, TaskKind task, bool of_edges) {
  const Matrix<double>& values = of_edges ? raw.edge_features : raw.features;
  std::vector<FeatureColumn>& columns = of_edges ? raw.edge_feature_columns : raw.feature_columns;
  const std::vector<Index> label_rows = label_rows_of(raw, task, of_edges);
  if (label_rows.empty() || !are_raw(columns)) {
    return;
  }
  for (Index k = 0; k < (of_edges ? values.cols() : raw.feature_count()); ++k) {
    const FeatureColumn column = columns.empty() ? FeatureColumn{} : columns[k];
    const auto value_at = [&](Index row) {
      return values.cols() > 0 ? values(row, k) : raw.kept_sparse.coeff(row, k);
    };
    const auto [repeats, tells] = compare_with_labels(column, value_at, raw.labels, label_rows);
    const bool shares_heading =
        std::ranges::any_of(raw.labels.headings, [&](const std::string& name) {
          return folded(name) == folded(column.name) && !name.empty() && !looks_numeric(name);
        });
    const auto name = [&] { return (of_edges ? "edge " : "") + describe(column, k); };
    if (repeats || shares_heading) {
      require(values.cols() > 0, name(), " of the sparse matrix repeats the label; take it out");
      raw.notes.push_back(name() + (repeats ? " repeats the label, and is left out of the features"
                                            : " has the label's heading, and is left out of the "
                                              "features; if it is something else, rename it"));
      columns.resize(values.cols());
      columns[k] = {.name = column.name, .is_text = true, .is_numbered = true};
    } else if (tells) {
      raw.notes.push_back(name() +
                          " alone tells every label; if it was made from the label, name it in the "
                          "option `ignored_headings`");
    }
  }
}

}  // namespace graphonet::detail
