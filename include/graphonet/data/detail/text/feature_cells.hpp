#pragma once

#include <algorithm>
#include <graphonet/data/detail/text/table.hpp>
#include <graphonet/data/detail/text/times.hpp>
#include <graphonet/data/feature_column.hpp>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The items of a cell such as "0,1,1" or "[0.5 2]". None for any other, such as "1,234,567".
inline std::vector<std::string> listed_numbers(std::string_view cell) {
  const bool has_brackets = cell.starts_with('[') && cell.ends_with(']');
  std::string inside(has_brackets ? cell.substr(1, cell.size() - 2) : cell);
  std::ranges::replace(inside, ',', ' ');
  const std::vector<std::string> items = words_of(inside);
  const auto is_number = [](const std::string& item) { return parse<double>(item).has_value(); };
  const auto is_thousand = [](const std::string& item) {
    return item.substr(0, item.find('.')).size() == 3;
  };
  const bool is_list =
      has_brackets || (items.size() > 2 && cell.find(',') != std::string_view::npos &&
                       !std::all_of(items.begin() + 1, items.end(), is_thousand));
  return is_list && std::ranges::all_of(items, is_number) ? items : std::vector<std::string>{};
}

/// What is asked of the features in a table.
struct WantedFeatures {
  bool keeps_raw = false;                    ///< As `DatasetOptions::keep_raw_columns`.
  std::span<const FeatureColumn> columns{};  ///< If there are any, just these.

  bool is_raw() const { return keeps_raw || !columns.empty(); }
  bool has_names() const {
    return std::ranges::any_of(columns,
                               [](const FeatureColumn& column) { return !column.name.empty(); });
  }
  /// One heading that the table should have.
  std::string a_heading() const { return columns.empty() ? "" : columns.back().name; }
};

/// Collects the features of a table. If they are wanted raw, an empty cell is NaN, and a column of
/// text holds the place of each cell's category.
template <Real T>
class FeatureCells {
 public:
  /// `table` must be at its start. `columns` are those that hold features, unless `wanted` names
  /// them.
  FeatureCells(const Table& table, const std::vector<Index>& columns, const TableOptions& options,
               const WantedFeatures& wanted);

  void add(const Table& table);
  /// Gives the values and says what they are. Throws on a column that mixes numbers and text.
  std::vector<FeatureColumn> finish(Matrix<T>& values);

 private:
  struct Source {
    Index column = 0;
    Index item = -1;  ///< Within a cell that lists numbers.
    Index items = 0;
    std::optional<bool> is_text{};
    Index words = 0;
    Index numbers = 0;
    std::string name{};
    std::string doubt{};  ///< Where the first word stands.
    bool has_quantity = false;
    Index dates = 0;
    std::optional<bool> is_time{};  ///< In the model that it is read for.
    bool has_empty_cell = false;
    bool knows_na = false;  ///< As a category of the model that it is read for.
  };

  void add_sources(Index column);
  void choose(std::span<const FeatureColumn> columns, bool by_name);
  T odd_cell(const Table& table, Source& source);
  void number_categories(std::vector<FeatureColumn>& columns, Matrix<T>& values) const;

  Table start_;
  bool is_raw_;
  std::vector<Source> sources_;
  std::vector<std::string> items_;
  std::vector<T> values_;
  Index rows_ = 0;
};

template <Real T>
FeatureCells<T>::FeatureCells(const Table& table, const std::vector<Index>& columns,
                              const TableOptions& options, const WantedFeatures& wanted)
    : start_(table), is_raw_(wanted.is_raw()) {
  const bool by_name = wanted.has_names() && !table.names().empty();
  for (Index k = 0; k < (by_name ? table.width() : std::ssize(columns)); ++k) {
    add_sources(by_name ? k : columns[k]);
  }
  for (const Index column : table.headed(options.category_headings)) {
    require(is_raw_, "the option `category_headings` needs `keep_raw_columns`");
    for (Source& source : sources_) {
      source.is_text = source.column == column ? true : source.is_text;
    }
  }
  if (!wanted.columns.empty()) {
    choose(wanted.columns, by_name);
  }
  std::set<std::string_view> names;  // By which a model will find its columns again.
  for (const Source& source : sources_) {
    require(!is_raw_ || source.name.empty() || names.insert(source.name).second,
            "two columns are headed ", shown(source.name), "; rename one");
  }
}

template <Real T>
void FeatureCells<T>::add_sources(Index column) {
  const std::string name = start_.names().empty() ? "" : start_.names()[column];
  const auto first = std::ranges::find_if(start_.sample(), [&](const SampleRow& row) {
    return column < row.filled && !is_missing(row.fields[column]);
  });
  const Index items =
      first != start_.sample().end() ? std::ssize(listed_numbers(first->fields[column])) : 0;
  if (items == 0) {
    sources_.push_back({.column = column, .name = name});
  }
  for (Index item = 0; item < items; ++item) {
    sources_.push_back(
        {column, item, items, false, 0, 0, name.empty() ? "" : text(name, '[', item, ']')});
  }
}

template <Real T>
void FeatureCells<T>::choose(std::span<const FeatureColumn> columns, bool by_name) {
  require(by_name || columns.size() == sources_.size(), "it has ", sources_.size(),
          " columns of features where the model has ", columns.size(),
          ", and no headings to match them by (see the option `columns`)");
  std::multimap<std::string, Source> unused;
  for (const Source& source : sources_) {
    unused.emplace(by_name ? folded(source.name) : "", source);
  }
  sources_.clear();
  for (const FeatureColumn& column : columns) {
    const auto [first, last] = unused.equal_range(by_name ? folded(column.name) : "");
    if (first == last) {
      start_.refuse_heading(column.name);
    }
    const auto exact = std::find_if(first, last, [&](const auto& entry) {
      return !by_name || entry.second.name == column.name;
    });
    sources_.push_back(unused.extract(exact == last ? first : exact).mapped());
    sources_.back().is_text = column.is_text;
    sources_.back().is_time = column.is_time;
    sources_.back().knows_na = std::ranges::count(column.categories, "na") > 0;
  }
}

template <Real T>
void FeatureCells<T>::add(const Table& table) {
  ++rows_;
  Index listed = -1;
  for (Source& source : sources_) {
    if (source.item >= 0 && is_raw_ && is_missing(table[source.column])) {
      values_.push_back(std::numeric_limits<T>::quiet_NaN());
    } else if (source.item >= 0) {
      if (std::exchange(listed, source.column) != source.column) {
        items_ = listed_numbers(table[listed]);
      }
      require(std::ssize(items_) == source.items, "line ", table.line(), ", ",
              table.describe(listed), ": it must list ", source.items,
              " numbers, as the first row does");
      values_.push_back(static_cast<T>(*parse<double>(items_[source.item])));
    } else if (const auto value = table.try_number(source.column);
               value && is_finite(static_cast<T>(*value))) {
      values_.push_back(static_cast<T>(for_rounding<T>(*value, table[source.column])));
      ++source.numbers;
    } else {
      values_.push_back(odd_cell(table, source));
    }
  }
}

template <Real T>
[[gnu::noinline]] T FeatureCells<T>::odd_cell(const Table& table, Source& source) {
  const std::string_view cell = table[source.column];
  const bool is_gap = is_missing(trimmed(cell));
  source.has_empty_cell = source.has_empty_cell || trimmed(cell).empty();
  if (const std::optional<double> time = parse_time(cell)) {
    ++source.dates;
    return static_cast<T>(*time);
  }
  if (!source.is_text.value_or(false) && may_be_date(cell)) {
    fail("line ", table.line(), ", ", table.describe(source.column), ": in ", shown(cell),
         " the day may come before or after the month; save dates as 2024-12-31, or name the "
         "column in the option `category_headings` or `ignored_headings`");
  }
  const bool is_number =
      (table.try_number(source.column) && !spells_infinity(cell)) || is_marked_number(cell);
  if (!is_raw_ || (!is_gap && !source.is_text.value_or(!is_number))) {
    table.refuse_number(source.column);
  }
  if (!is_gap && source.words++ == 0) {
    source.doubt =
        text("line ", table.line(), ", ", table.describe(source.column), ": ", shown(cell));
    source.has_quantity = true;
  }
  source.has_quantity = source.has_quantity && (is_gap || may_be_quantity(cell));
  return std::numeric_limits<T>::quiet_NaN();
}

template <Real T>
void FeatureCells<T>::number_categories(std::vector<FeatureColumn>& columns,
                                        Matrix<T>& values) const {
  constexpr std::size_t most = std::size_t{1} << 24;  // A float holds every place up to this.
  std::vector<std::map<std::string, Index>> arrivals(columns.size());
  Index row = 0;
  for (Table table = start_; table.next(); ++row) {
    for (Index k = 0; k < values.cols(); ++k) {
      const Source& source = sources_[k];
      if (!columns[k].is_text) {
        continue;
      }
      std::string cell = folded(table[source.column]);
      // pandas writes the code 10 as 10.0 once its column has a gap.
      if (cell.ends_with(".0") && parse_whole(cell)) {
        cell.resize(cell.size() - 2);
      }
      values(row, k) =
          is_missing_text(cell, source.has_empty_cell || source.knows_na)
              ? std::numeric_limits<T>::quiet_NaN()
              : static_cast<T>(arrivals[k].try_emplace(cell, arrivals[k].size()).first->second);
      if (arrivals[k].size() > most) {
        fail(table.describe(source.column), " has over ", most,
             " different texts; leave it out by the option `ignored_headings`");
      }
    }
  }
  for (Index k = 0; k < values.cols(); ++k) {
    std::vector<T> places(arrivals[k].size());
    for (const auto& [category, arrival] : arrivals[k]) {
      places[arrival] = static_cast<T>(columns[k].categories.size());
      columns[k].categories.push_back(category);
    }
    for (row = 0; row < rows_ && columns[k].is_text; ++row) {
      values(row, k) =
          is_nan(values(row, k)) ? values(row, k) : places[static_cast<Index>(values(row, k))];
    }
  }
}

template <Real T>
std::vector<FeatureColumn> FeatureCells<T>::finish(Matrix<T>& values) {
  values = ConstView<T>(values_.data(), rows_, std::ssize(sources_));
  std::vector<FeatureColumn> columns;
  for (const Source& source : sources_) {
    const bool is_text = source.is_text.value_or(source.words > 0);
    columns.push_back({.name = source.name,
                       .is_text = is_text,
                       .is_numbered = is_text,
                       .is_time = !is_text && source.dates > 0});
  }
  if (std::ranges::any_of(columns, &FeatureColumn::is_text)) {
    number_categories(columns, values);
  }
  for (Index k = 0; k < values.cols(); ++k) {
    const Source& source = sources_[k];
    const std::vector<std::string>& categories = columns[k].categories;
    // Many different numbers beside a word or two are quantities with marks for their gaps.
    const Index numeric = std::ranges::count_if(
        categories, [](const std::string& category) { return looks_numeric(category); });
    const bool marks_gaps = numeric > 10 && std::ssize(categories) - numeric <= 2;
    require(
        source.is_text || source.words == 0 ||
            (source.words >= source.numbers + source.dates && !source.has_quantity && !marks_gaps),
        source.doubt,
        " is not a number; mend it, or name the column in the option "
        "`category_headings` or `ignored_headings`");
    require(columns[k].is_text || source.dates == 0 || source.numbers == 0,
            start_.describe(source.column), " holds ", source.dates, " date(s) beside ",
            source.numbers, " number(s); mend it, or name it in the option `ignored_headings`");
    require(
        columns[k].is_text || !source.is_time ||
            (*source.is_time ? source.numbers : source.dates) == 0,
        start_.describe(source.column),
        source.dates > 0
            ? " holds dates, but the model was trained on numbers there"
            : " holds numbers, but the model was trained on dates there; save them as 2024-12-31");
  }
  return columns;
}

}  // namespace graphonet::detail
