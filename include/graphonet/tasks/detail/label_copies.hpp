#pragma once

#include <algorithm>
#include <graphonet/data/detail/encoding.hpp>
#include <map>
#include <string>
#include <vector>

namespace graphonet::detail {

/// How a raw column of features stands to one column of labels, on the rows that have both.
struct Likeness {
  Index rows = 0;
  bool is_equal = true;       ///< Cell for cell.
  bool is_determined = true;  ///< Rows of one label have one value.
  bool determines = true;     ///< Rows of one value have one label.
  bool varies = false;
};

/// `label_of(row)` is a class or a target, or NaN. Text is equal if it is the name of the class,
/// and a number if it is that name or the class's own number.
template <class LabelOf>
Likeness compare_with_label(const Matrix<double>& values, Index feature,
                            const FeatureColumn& column,
                            const std::vector<std::string>& class_names, const LabelOf& label_of) {
  Likeness likeness;
  std::map<double, double> value_of_label;
  std::map<double, double> label_of_value;
  for (Index row = 0; row < values.rows() && (likeness.is_equal || likeness.is_determined); ++row) {
    const double value = values(row, feature);
    const double label = label_of(row);
    if (is_nan(value) || is_nan(label) || (column.is_text && category_at(value, column) < 0)) {
      continue;
    }
    ++likeness.rows;
    const auto [known, is_new] = value_of_label.try_emplace(label, value);
    likeness.is_determined &= known->second == value;
    likeness.determines &= label_of_value.try_emplace(value, label).first->second == label;
    if (is_new) {
      const std::string name = class_names.empty() ? "" : class_names[static_cast<Index>(label)];
      likeness.is_equal &= column.is_text
                               ? column.categories[category_at(value, column)] == folded(name)
                               : static_cast<float>(value) == static_cast<float>(label) ||
                                     value == parse<double>(name);
    }
    likeness.is_equal &= likeness.is_determined;
  }
  likeness.varies = label_of_value.size() > 1;
  return likeness;
}

/// Leaves out each raw column of `values` that repeats a label: it holds the same cells, or has the
/// label's heading and follows from it. One that only tells the classes apart gets a note, since
/// that may be what there is to learn. Each note starts with `prefix`.
template <class = void>
void drop_label_copies(const Matrix<double>& values, std::vector<FeatureColumn>& columns,
                       const Labels<double>& labels, const std::string& prefix, Notes& notes) {
  constexpr Index enough_rows = 20;  // Fewer may agree by chance.
  if (!are_raw(columns)) {
    return;
  }
  const bool has_classes = !labels.classes.empty();
  for (Index k = 0; k < values.cols(); ++k) {
    const FeatureColumn column = columns.empty() ? FeatureColumn{} : columns[k];
    const bool shares_heading = std::ranges::any_of(labels.headings, [&](const std::string& name) {
      return folded(name) == folded(column.name) && !name.empty() && !looks_numeric(name);
    });
    for (Index target = 0; target < std::max<Index>(labels.targets.cols(), 1); ++target) {
      const Likeness likeness =
          compare_with_label(values, k, column, labels.class_names, [&](Index row) {
            return !has_classes              ? labels.targets(row, target)
                   : labels.classes[row] < 0 ? no_label
                                             : static_cast<double>(labels.classes[row]);
          });
      const bool is_sure = likeness.varies && likeness.rows >= enough_rows;
      if ((likeness.is_equal && (is_sure || shares_heading) && likeness.rows > 0) ||
          (shares_heading && has_classes && likeness.is_determined && likeness.varies)) {
        notes.push_back(prefix + describe(column, k) +
                        " repeats the label, and is left out of the features");
        columns.resize(values.cols());
        columns[k] = {.name = column.name, .is_text = true, .is_numbered = true};
        break;
      }
      if (has_classes && is_sure && likeness.is_determined && likeness.determines) {
        notes.push_back(prefix + describe(column, k) +
                        " alone tells every class; if it was made from the "
                        "label, name it in the option `ignored_headings`");
      } else if (shares_heading && target + 1 >= labels.targets.cols()) {
        notes.push_back(prefix + describe(column, k) +
                        " has the label's heading but other values, and is "
                        "a feature (see the option `ignored_headings`)");
      }
    }
  }
}

}  // namespace graphonet::detail
