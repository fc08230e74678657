#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/tasks/preparation.hpp>
#include <graphonet/tasks/task_data.hpp>
#include <vector>

namespace graphonet::detail {

/// What a column holds beside its zeros.
struct Filling {
  Index cells = 0;
  double largest = 0;
  bool is_flag = true;  ///< All are 1.

  void add(double value) {
    if (value != 0) {
      ++cells;
      largest = std::max(largest, std::abs(value));
      is_flag = is_flag && value == 1;
    }
  }

  /// Whether a network can take it as it is: it holds flags, or small counts in under half of its
  /// `rows`.
  bool needs_no_scaling(Index rows) const {
    constexpr double largest_count = 100;
    return is_flag || (2 * cells < rows && largest <= largest_count);
  }
};

/// Whether under a tenth of the cells of so many `rows` are not 0, as in a bag of words.
inline bool are_mostly_zero(const std::vector<Filling>& columns, Index rows) {
  Index filled = 0;
  for (const Filling& column : columns) {
    filled += column.cells;
  }
  return filled < rows * std::ssize(columns) / 10;
}

/// Of each feature of the nodes, if they `are_mostly_zero`. Otherwise none.
inline std::vector<Filling> fillings_if_sparse(const Dataset<double>& raw, TaskKind task) {
  std::vector<Filling> columns(raw.feature_count());
  for (Index row = 0; row < raw.features.rows(); ++row) {
    for (Index k = 0; k < raw.features.cols(); ++k) {
      columns[k].add(raw.features(row, k));
    }
  }
  for (Index entry = 0; entry < raw.kept_sparse.nonZeros(); ++entry) {
    columns[raw.kept_sparse.innerIndexPtr()[entry]].add(raw.kept_sparse.valuePtr()[entry]);
  }
  const bool is_sparse = are_mostly_zero(columns, raw.graph.size()) &&
                         (task != TaskKind::graphs || raw.feature_count() > 10);
  return is_sparse ? columns : std::vector<Filling>();
}

/// Which of the nodes' features stay as they are, and whether they stay sparse too.
struct Sparsity {
  std::vector<bool> is_left{};  ///< Empty if all are standardised.
  bool stays_sparse = false;
};

/// In a mostly empty table only the columns that need it are standardised, since a rare flag would
/// otherwise become a large number. Scaling any makes the table dense, so a huge one is left alone.
inline Sparsity sparsity_of(Dataset<double>& raw, TaskKind task, Release release) {
  constexpr Index most_dense_cells = Index{1} << 27;
  const std::vector<Filling> columns = fillings_if_sparse(raw, task);
  const bool has_text = std::ranges::any_of(
      raw.feature_columns, [](const FeatureColumn& column) { return !column.categories.empty(); });
  if (columns.empty() || release != Release::current) {
    return {.stays_sparse = !columns.empty() && !has_text};
  }
  Sparsity sparsity;
  for (const Filling& column : columns) {
    sparsity.is_left.push_back(column.needs_no_scaling(raw.graph.size()));
  }
  const Index scaled = std::ranges::count(sparsity.is_left, false);
  const bool is_huge = raw.graph.size() * raw.kept_sparse.cols() > most_dense_cells;
  sparsity.stays_sparse = !has_text && (scaled == 0 || is_huge);
  if (scaled > 0 && is_huge) {
    raw.notes.push_back(
        text("the sparse features are too many to be standardised, but ", scaled,
             " of them, such as feature ",
             std::ranges::find(sparsity.is_left, false) - sparsity.is_left.begin() + 1,
             ", are large or mostly filled, and may drown the others; scale those first"));
  }
  return sparsity;
}

}  // namespace graphonet::detail
