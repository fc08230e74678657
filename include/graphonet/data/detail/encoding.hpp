#pragma once

#include <algorithm>
#include <graphonet/data/dataset.hpp>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

// From raw columns, with their gaps and numbered categories, to features.
namespace graphonet::detail {

inline std::string describe(const FeatureColumn& column, Index place) {
  return column.name.empty() ? text("feature ", place + 1) : "column " + shown(column.name);
}

/// The same of the one among the encoded `columns` that gives `feature`.
inline std::string describe_feature(const std::vector<FeatureColumn>& columns, Index feature) {
  Index end = 0;
  const auto column = std::ranges::find_if(
      columns, [&](const FeatureColumn& own) { return (end += own.width()) > feature; });
  return describe(column == columns.end() ? FeatureColumn{} : *column, feature);
}

/// Whether each column is still one column of the values.
inline bool are_raw(std::span<const FeatureColumn> columns) {
  return std::ranges::all_of(
      columns, [](const FeatureColumn& column) { return !column.is_text || column.is_numbered; });
}

template <Real T>
bool has_gaps(const Matrix<T>& values) {
  return std::any_of(values.data(), values.data() + values.size(), [](T x) { return is_nan(x); });
}

/// The place among the categories of the raw `column` that `value` stands for, or −1 for a gap.
inline Index category_at(double value, const FeatureColumn& column) {
  const bool is_named =
      !is_nan(value) && value >= 0 && value < static_cast<double>(column.categories.size());
  return is_named ? static_cast<Index>(value) : -1;
}

/// Turns the cells of one raw column into the features of `wanted`, and counts what is amiss.
class ColumnEncoder {
 public:
  /// Both must outlive this.
  ColumnEncoder(const FeatureColumn& raw, const FeatureColumn& wanted)
      : raw_(raw), wanted_(wanted) {
    for (const std::string& category : raw.categories) {
      places_.push_back(place_of(category));
    }
  }

  /// `features` has room for those of the column, and holds zeros.
  template <Real T>
  void write(T value, T* features) {
    if (wanted_.width() == 0) {
      return;
    }
    if (!wanted_.is_text) {
      gaps_ += is_nan(value) ? 1 : 0;
      *features = is_nan(value) ? static_cast<T>(wanted_.fill) : value;
      const Index code = wanted_.codes.empty() ? -1 : whole(*features).value_or(-1);
      if (!wanted_.codes.empty() && !std::ranges::binary_search(wanted_.codes, code)) {
        unseen_.insert(text(*features));
        *features = code >= 0 ? *features : static_cast<T>(wanted_.codes.back() + 1);
      }
      return;
    }
    const Index place = find(value);
    if (wanted_.is_numbered) {
      *features = static_cast<T>(place >= 0 ? place : std::ssize(wanted_.categories));
    } else if (place >= 0) {
      features[place] = 1;
    }
  }

  /// `number` is the column's place in its table.
  void report(Index number, Notes& notes) const {
    const std::string column = describe(wanted_, number);
    if (!unseen_.empty()) {
      notes.push_back(text(column, ": training saw too little or nothing of ",
                           shown_list({unseen_.begin(), unseen_.end()}, 5),
                           "; an unseen category counts as an empty cell"));
    }
    if (gaps_ > 0 && wanted_.is_text) {
      notes.push_back(text(column, ": ", gaps_, " empty cell(s) have none of its categories"));
    } else if (gaps_ > 0) {
      notes.push_back(text(column, ": ", gaps_, " empty cell(s) are filled with ",
                           static_cast<float>(wanted_.fill), ", the mean of the training rows"));
    }
  }

 private:
  Index place_of(const std::string& category) const {
    const std::vector<std::string>& known = wanted_.categories;
    const auto at = std::ranges::find(known, category);
    return at == known.end() ? -1 : at - known.begin();
  }

  Index find(double value) {
    const Index own = category_at(value, raw_);
    if (raw_.is_text ? own < 0 : is_nan(value)) {
      ++gaps_;
      return -1;
    }
    if (raw_.is_text && places_[own] >= 0) {
      return places_[own];
    }
    const std::string category = raw_.is_text   ? raw_.categories[own]
                                 : whole(value) ? std::to_string(*whole(value))
                                                : text(value);
    const Index place = place_of(category);
    if (place < 0) {
      unseen_.insert(category);
    }
    return place;
  }

  const FeatureColumn& raw_;
  const FeatureColumn& wanted_;
  std::vector<Index> places_;
  std::set<std::string> unseen_;
  Index gaps_ = 0;
};

/// Makes `values`, whose columns are `raw`, the features of `columns`. Column k of those comes from
/// column `sources[k]`.
template <Real T>
void encode(Matrix<T>& values, std::span<const FeatureColumn> raw,
            std::span<const FeatureColumn> columns, std::span<const Index> sources, Notes& notes) {
  std::vector<ColumnEncoder> encoders;
  Index width = 0;
  bool keeps_places = columns.size() == raw.size();
  for (Index k = 0; k < std::ssize(columns); width += columns[k++].width()) {
    encoders.emplace_back(raw[sources[k]], columns[k]);
    keeps_places =
        keeps_places && sources[k] == k && columns[k].width() == 1 && are_raw({&columns[k], 1});
  }
  // A large matrix is not held twice if it can be helped.
  Matrix<T> other = Matrix<T>::Zero(keeps_places ? 0 : values.rows(), width);
  Matrix<T>& features = keeps_places ? values : other;
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index k = 0, first = 0; k < std::ssize(columns); first += columns[k++].width()) {
      encoders[k].write(values(row, sources[k]), features.data() + row * width + first);
    }
  }
  values.swap(features);
  constexpr std::size_t most_notes = 10;
  Notes own;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    encoders[k].report(sources[k], own);
  }
  if (own.size() > most_notes + 1) {
    own[most_notes] = text(own.size() - most_notes, " more notes on columns are not shown");
    own.resize(most_notes + 1);
  }
  notes.insert(notes.end(), own.begin(), own.end());
}

/// The place of each of `given` among `columns`: by its name if both have names, and else in order.
inline std::vector<Index> match_columns(const std::vector<FeatureColumn>& columns,
                                        const std::vector<FeatureColumn>& given, Notes& notes) {
  const bool by_name = !columns.back().name.empty() && !given.back().name.empty();
  require(by_name || columns.size() == given.size(), "the features have ", columns.size(),
          " columns, but the model was trained on ", given.size(), ", starting with ",
          describe(given[0], 0));
  if (!by_name && !given.back().name.empty()) {
    notes.push_back(text("the features have no headings, and are taken in the model's order, from ",
                         describe(given[0], 0), " on"));
  }
  std::map<std::string, Index> exact;
  std::map<std::string, Index> alike;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    exact[columns[k].name] = alike[folded(columns[k].name)] = k;
  }
  std::vector<Index> sources;
  for (const FeatureColumn& column : given) {
    require(!by_name || alike.contains(folded(column.name)), "the features have no column headed ",
            shown(column.name), "; text is read only under the option `keep_raw_columns`");
    const Index source = !by_name                      ? std::ssize(sources)
                         : exact.contains(column.name) ? exact[column.name]
                                                       : alike[folded(column.name)];
    require(column.is_text || !columns[source].is_text, describe(column, source),
            " holds text, but the model was trained on numbers there");
    sources.push_back(source);
  }
  return sources;
}

/// Encodes `values`, which were read as `columns`, as `given` says.
template <Real T>
void encode_as_given(Matrix<T>& values, std::vector<FeatureColumn>& columns,
                     const std::vector<FeatureColumn>& given, Notes& notes) {
  if (given.empty() || values.cols() == 0 || (columns == given && !has_gaps(values))) {
    return;
  }
  require(are_raw(columns) && (columns.empty() || std::ssize(columns) == values.cols()),
          "the features are already encoded, and not as the model's were");
  if (columns.empty()) {
    const auto has_categories = [](const FeatureColumn& own) { return !own.categories.empty(); };
    require(values.cols() == std::ssize(given) && std::ranges::none_of(given, has_categories),
            "the features are a matrix of ", values.cols(),
            " columns, but the model was trained on ", given.size(), ", starting with ",
            describe(given[0], 0));
    columns.resize(given.size());
  }
  encode<T>(values, columns, given, match_columns(columns, given, notes), notes);
  columns = given;
}

/// The same for the features of the nodes and of the edges.
template <Real T>
void encode_as_given(Dataset<T>& data, const std::vector<FeatureColumn>& of_nodes,
                     const std::vector<FeatureColumn>& of_edges) {
  require(of_nodes.empty() || data.kept_sparse.cols() == 0 ||
              (data.kept_sparse.cols() == std::ssize(of_nodes) &&
               std::ranges::none_of(of_nodes, &FeatureColumn::is_text)),
          "the features are a sparse matrix of ", data.kept_sparse.cols(),
          " columns, but the model was trained on a table of ", of_nodes.size());
  encode_as_given(data.features, data.feature_columns, of_nodes, data.notes);
  encode_as_given(data.edge_features, data.edge_feature_columns, of_edges, data.notes);
}

}  // namespace graphonet::detail
