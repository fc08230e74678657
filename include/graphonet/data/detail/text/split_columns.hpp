#pragma once

#include <algorithm>
#include <array>
#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/text/table.hpp>
#include <optional>
#include <string>
#include <vector>

// The columns of a table that divide its rows for training, validation and the test.
namespace graphonet::detail {

/// 0, 1 or 2 for a word for one of the three parts.
inline std::optional<Index> part_called(std::string_view word) {
  const std::string name = folded(word);
  if (is_one_of(name, {"train", "training"})) {
    return 0;
  }
  if (is_one_of(name, {"val", "valid", "validation", "dev"})) {
    return 1;
  }
  return is_one_of(name, {"test", "testing"}) ? std::optional<Index>(2) : std::nullopt;
}

/// From rows × 3, with a 1 where a row is in a part.
inline DataSplit split_from_masks(const Matrix<double>& masks) {
  DataSplit split;
  const std::array parts{&split.train, &split.validation, &split.test};
  for (Index at = 0; at < masks.size(); ++at) {
    if (masks.data()[at] == 1) {
      parts[at % 3]->push_back(at / 3);
    }
  }
  return split;
}

/// Either one column that names each row's part, or one of 0 and 1 for each part, headed as
/// `train_mask`, `is_train` or `train` is.
class SplitColumns {
 public:
  SplitColumns() = default;

  /// `table` must be at its start. `taken` are the columns that are known to hold something else.
  SplitColumns(const Table& table, const TableOptions& options, std::vector<Index> taken) {
    for (const auto& others : {table.chosen(), table.headed(options.ignored_headings),
                               table.headed(options.category_headings)}) {
      taken.insert(taken.end(), others.begin(), others.end());
    }
    for (Index column = 0; column < std::ssize(table.names()); ++column) {
      if (std::ranges::count(taken, column) > 0) {
        continue;
      }
      const std::string stem = column_stem(table.names()[column]);
      const std::optional<Index> part = stem.ends_with("mask")
                                            ? part_called(stem.substr(0, stem.size() - 4))
                                        : stem.starts_with("is") ? part_called(stem.substr(2))
                                                                 : part_called(stem);
      if (part && holds_mask(table, column)) {
        sources_.push_back({column, part});
      } else if (names_parts(table, column, stem == "split")) {
        sources_.push_back({column});
      }
    }
    // Alone, a column such as "is_valid" or "test" is an ordinary one.
    const auto is_mask = [](const Source& source) { return source.part.has_value(); };
    const auto training = std::ranges::find(sources_, std::optional<Index>(0), &Source::part);
    if (training == sources_.end() ||
        (std::ranges::count_if(sources_, is_mask) == 1 &&
         !column_stem(table.names()[training->column]).ends_with("mask"))) {
      std::erase_if(sources_, is_mask);
    }
    for (Index k = 1; k < std::ssize(sources_); ++k) {
      require(sources_[0].part && sources_[k].part, table.describe(sources_[0].column), " and ",
              table.describe(sources_[k].column),
              " both give a split; name one in the option `ignored_headings`");
    }
  }

  bool empty() const { return sources_.empty(); }
  bool has(Index column) const { return std::ranges::count(sources_, column, &Source::column) > 0; }

  void add(const Table& table) {
    if (empty()) {
      return;
    }
    std::array<double, 3> masks{};
    for (const auto& [column, own_part] : sources_) {
      const std::string_view cell = table[column];
      if (is_missing(cell)) {
        continue;
      }
      const std::optional<Index> part = own_part ? own_part : part_in(cell);
      const double mask = own_part ? table.try_number(column).value_or(-1) : 1;
      if (!part || (mask != 0 && mask != 1)) {
        fail("line ", table.line(), ", ", table.describe(column), ": ", shown(cell),
             own_part ? " is not 0 or 1" : " is not 'train', 'val' or 'test'",
             "; if the column gives no split, rename it or name it in the option "
             "`ignored_headings`");
      }
      masks[*part] = std::max(masks[*part], mask);
    }
    masks_.insert(masks_.end(), masks.begin(), masks.end());
  }

  /// For `split_from_masks`. It has no rows if there are no such columns.
  Matrix<double> masks() const {
    return ConstView<double>(masks_.data(), std::ssize(masks_) / 3, 3);
  }

 private:
  struct Source {
    Index column = 0;
    std::optional<Index> part{};  ///< Of a mask.
  };

  static bool holds_mask(const Table& table, Index column) {
    return std::ranges::all_of(table.sample(), [&](const SampleRow& row) {
      const std::string cell = column < row.filled ? lower_case(row.fields[column]) : "";
      return is_missing(cell) ||
             is_one_of(cell, {"0", "1", "0.0", "1.0", "0,0", "1,0", "true", "false"});
    });
  }

  static std::optional<Index> part_in(std::string_view cell) {
    const std::optional<Index> number = parse_whole(cell);
    return number >= 0 && number <= 2 ? number : part_called(cell);
  }

  /// Under the heading "split" one word for training is enough, and 0, 1 and 2 serve too. Under any
  /// other, the column must hold two parts' words and nothing else.
  static bool names_parts(const Table& start, Index column, bool is_headed) {
    const SampleRow& first = start.sample()[0];
    if (!is_headed && column < first.filled && !is_missing(first.fields[column]) &&
        !part_called(first.fields[column])) {
      return false;
    }
    std::array<bool, 3> is_met{};
    bool has_others = false;
    for (Table table = start; (is_headed || !has_others) && table.next();) {
      const std::string_view cell = table[column];
      if (is_headed && part_called(cell) == 0) {
        return true;
      }
      if (const auto part = is_headed ? part_in(cell) : part_called(cell)) {
        is_met[*part] = true;
      } else {
        has_others = has_others || !is_missing(cell);
      }
    }
    return !has_others && is_met[0] && (is_met[2] || (is_met[1] && !is_headed));
  }

  std::vector<Source> sources_;
  std::vector<double> masks_;
};

}  // namespace graphonet::detail
