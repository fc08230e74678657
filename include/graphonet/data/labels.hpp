#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/data/detail/text/table.hpp>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace graphonet {

/// What is to be predicted at each node: classes or real targets, or neither if the data has none.
/// Under `Dataset::label_domain`, edges or graphs may take the place of the nodes.
template <Real T = float>
struct Labels {
  /// The class of each node, from 0, or −1 where it has none. Empty unless the labels are classes.
  std::vector<Index> classes;
  /// What the file calls each class: numbers in increasing order, or text in alphabetical order.
  std::vector<std::string> class_names;
  /// nodes × targets, with NaN where there is none. Empty unless the labels are real targets.
  Matrix<T> targets;
  /// The heading of each column that they were read from, if it had one.
  std::vector<std::string> headings{};
  /// Whether even `targets` of 0 and 1 are quantities, and not answers of no and yes.
  bool are_quantities = false;

  /// The nodes that have a class, or all of their targets, in increasing order.
  std::vector<Index> labeled_nodes() const {
    std::vector<Index> nodes;
    for (Index node = 0; node < std::max(std::ssize(classes), targets.rows()); ++node) {
      if (classes.empty() ? !detail::row_has_nan(targets, node) : classes[node] >= 0) {
        nodes.push_back(node);
      }
    }
    return nodes;
  }

  /// The names of the classes that none of `nodes` has. Throws on a node that is out of range, or
  /// whose class has no name.
  std::vector<std::string> classes_absent_from(std::span<const Index> nodes) const {
    std::vector<bool> is_met(class_names.size() + 1);
    for (const Index node : nodes) {
      detail::require(classes.empty() || (node >= 0 && node < std::ssize(classes)),
                      "there is no node ", node);
      const Index number = classes.empty() ? -1 : std::max<Index>(classes[node], -1);
      detail::require(number < std::ssize(class_names), "class ", number, " has no name");
      is_met[number + 1] = true;
    }
    std::vector<std::string> lacking;
    for (std::size_t k = 0; k < class_names.size(); ++k) {
      lacking.insert(lacking.end(), is_met[k + 1] ? 0 : 1, class_names[k]);
    }
    return lacking;
  }
};

namespace detail {

inline constexpr double no_label = std::numeric_limits<double>::quiet_NaN();

inline bool says_unlabeled(std::string_view cell) {
  return is_missing(cell) || is_one_of(lower_case(cell), {"unknown", "unlabeled", "unlabelled"});
}

/// Labels as a file holds them.
struct RawLabels {
  Matrix<double> values;           ///< A row for each node; NaN where there is none.
  std::vector<std::string> names;  ///< If there are any, the values are places in this list.
  bool integer_type = false;
  std::string missing_word;  ///< One such as "NA" among text labels, which might be a class.
  std::vector<std::string> headings{};
  bool has_marks = true;  ///< Whether −1 and −100 may stand for a missing label.
};

template <class = void>
RawLabels labels_from_text(const std::vector<std::string>& cells) {
  RawLabels labels{.values = Matrix<double>::Constant(std::ssize(cells), 1, no_label)};
  std::map<std::string, std::string_view> spellings;
  const bool has_empty_cells = std::ranges::count(cells, "") > 0;
  const auto is_class = [&](const std::string& cell) {
    return is_missing(cell) ? !is_missing_text(cell, has_empty_cells) : !says_unlabeled(cell);
  };
  for (const std::string& cell : cells) {
    if (is_class(cell)) {
      const std::string_view known = spellings.emplace(folded(cell), cell).first->second;
      if (known != cell) {
        fail("the classes ", shown(known), " and ", shown(cell),
             " differ only in letter case or blanks; spell them alike, or apart");
      }
    } else if (cell.size() > 1) {
      labels.missing_word = cell;
    }
  }
  std::map<std::string_view, double> places;
  for (const auto& [lower, name] : spellings) {
    places[name] = static_cast<double>(labels.names.size());
    labels.names.emplace_back(name);
  }
  for (Index row = 0; row < std::ssize(cells); ++row) {
    labels.values(row, 0) = is_class(cells[row]) ? places[cells[row]] : no_label;
  }
  return labels;
}

/// PyTorch ignores the class −100, and most data sets mark a missing label with −1.
inline bool marks_no_label(double value) { return value == -1 || value == -100; }

/// Makes several columns of answers hold 1 for yes, 0 for no and NaN for a gap. Beside 0 and 1 a
/// mark is a gap, and beside 1 alone −1 is no. Returns false if they hold anything else.
template <class = void>
bool read_as_answers(RawLabels& labels, Notes& notes) {
  const std::span values(labels.values.data(), labels.values.size());
  const auto is_answer = [](double x) {
    return x == 0 || x == 1 || marks_no_label(x) || is_nan(x);
  };
  if (labels.values.cols() < 2 || !std::ranges::all_of(values, is_answer)) {
    return false;
  }
  if (std::ranges::count(values, 0) == 0) {
    std::ranges::replace(values, -1, 0);
  }
  if (std::ranges::any_of(values, marks_no_label)) {
    notes.emplace_back("among labels of 0 and 1, -1 and -100 are read as gaps");
    std::ranges::replace_if(values, marks_no_label, no_label);
  }
  return true;
}

/// If each labelled row of answers has one yes, it becomes that column's number. A row of noes
/// rules this out, unless `wants_classes`: it then has no label.
template <class = void>
void collapse_one_hot(RawLabels& labels, bool wants_classes, Notes& notes) {
  Matrix<double> places = Matrix<double>::Constant(labels.values.rows(), 1, no_label);
  Index noes = 0;
  for (Index row = 0; row < places.rows(); ++row) {
    const std::span answers(&labels.values(row, 0), labels.values.cols());
    const Index yeses = std::ranges::count(answers, 1);
    const Index known = yeses + std::ranges::count(answers, 0);
    if (yeses > 1 || (known > 0 && known < std::ssize(answers))) {
      return;
    }
    noes += known > 0 && yeses == 0 ? 1 : 0;
    if (yeses == 1) {
      places(row, 0) = static_cast<double>(std::ranges::find(answers, 1) - answers.begin());
    }
  }
  if (noes > 0 && !wants_classes) {
    notes.push_back(
        text("each column of the labels is a question of its own; if they are one-hot "
             "classes, and the ",
             noes, " row(s) of zeros have none, set the option `regression` to false"));
    return;
  }
  labels.values = std::move(places);
  labels.integer_type = true;
}

/// The distinct labels in order, unless some are not whole numbers.
template <class = void>
std::optional<std::vector<Index>> distinct_whole(const Matrix<double>& values) {
  std::vector<Index> distinct;
  for (const double value : values.reshaped()) {
    if (const std::optional<Index> exact = whole(value)) {
      distinct.push_back(*exact);
    } else if (!is_nan(value)) {
      return std::nullopt;
    }
  }
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  return distinct;
}

/// Classes are few, and numbered without large gaps; counts and prices are not.
inline bool look_like_classes(const std::vector<Index>& distinct, const RawLabels& raw,
                              Notes& notes) {
  const Index count = std::ssize(distinct);
  const bool has_no_gaps =
      count > 2 && distinct[0] >= -1 && distinct[0] <= 1 && distinct.back() <= count;
  if (count <= 2 || !raw.names.empty() || (has_no_gaps && (raw.integer_type || count <= 20))) {
    return true;
  }
  const bool classes = count <= 20 || (has_no_gaps && 2 * count <= raw.values.rows()) ||
                       (raw.integer_type && distinct.back() < 2 * count);
  notes.push_back(text("the labels are ", count, " distinct whole numbers from ", distinct[0],
                       " to ", distinct.back(), ", and are read as ",
                       classes ? "classes" : "real targets", " (see the option `regression`)"));
  return classes;
}

template <Real T>
Labels<T> as_classes(RawLabels raw, std::vector<Index> distinct, Notes& notes) {
  Labels<T> labels{.class_names = std::move(raw.names), .headings = std::move(raw.headings)};
  if (raw.has_marks && (distinct != std::vector<Index>{-1, 1} || !labels.class_names.empty())) {
    const auto is_mark = [](Index value) { return marks_no_label(static_cast<double>(value)); };
    const bool signed_classes = std::any_of(distinct.begin(), distinct.end(), [&](Index value) {
      return value < 0 && !is_mark(value);
    });
    if (!signed_classes && std::erase_if(distinct, is_mark) > 0) {
      notes.emplace_back("nodes with the label -1 or -100 are read as unlabelled");
    }
  }
  if (labels.class_names.empty()) {
    for (const Index value : distinct) {
      labels.class_names.push_back(std::to_string(value));
    }
  } else {
    const Index count = std::ssize(labels.class_names);
    for (const Index value : distinct) {
      require(value >= 0 && value < count, "a label is ", value, ", but ", count,
              " classes are named");
    }
    distinct = counting_to(count);
  }
  for (const double value : raw.values.reshaped()) {
    const auto [first, last] = std::equal_range(
        distinct.begin(), distinct.end(), whole(value).value_or(std::numeric_limits<Index>::min()));
    labels.classes.push_back(first == last ? -1 : first - distinct.begin());
  }
  return labels;
}

template <Real T>
Labels<T> interpret_labels(RawLabels raw, std::optional<bool> regression, Notes& notes) {
  if (raw.values.size() == 0) {
    return {};
  }
  if (!raw.missing_word.empty()) {
    notes.push_back(text("nodes with the label ", shown(raw.missing_word),
                         " are read as unlabelled; if it is a class, rename it"));
  }
  const auto has_unit = [](const std::string& name) {
    return may_be_quantity(name) && !looks_numeric(name);
  };
  if (!regression && raw.names.size() > 2 && std::ranges::all_of(raw.names, has_unit)) {
    notes.push_back(text("labels such as ", shown(raw.names[0]), " are read as ", raw.names.size(),
                         " classes; if they are quantities, save them as plain numbers"));
  }
  if (regression != true) {
    if (read_as_answers(raw, notes)) {
      collapse_one_hot(raw, regression == false, notes);
    }
    const auto distinct = raw.values.cols() == 1 ? distinct_whole(raw.values) : std::nullopt;
    if (distinct && (regression == false || look_like_classes(*distinct, raw, notes))) {
      return as_classes<T>(std::move(raw), *distinct, notes);
    }
  }
  require(regression != false,
          "the option `regression` is false, but the labels are not one column of whole numbers");
  if (!raw.names.empty()) {
    fail("the labels are named classes, such as ", shown(raw.names[0]),
         ", so they cannot be real targets; save them as plain numbers");
  }
  Labels<T> labels{.targets = raw.values.cast<T>(),
                   .headings = std::move(raw.headings),
                   .are_quantities = regression == true};
  for (Index at = 0; at < labels.targets.size(); ++at) {
    require(!is_infinite(labels.targets.data()[at]), "the label in row ", at / raw.values.cols(),
            " is ", raw.values.data()[at], "; it must be finite");
  }
  return labels;
}

}  // namespace detail
}  // namespace graphonet
