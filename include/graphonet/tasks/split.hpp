#pragma once

#include <algorithm>
#include <graphonet/core/random.hpp>
#include <graphonet/data/dataset.hpp>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet {

namespace detail {

/// Deals `rows` to `hands` in turn, in random order but class after class, so that each hand gets
/// its share of a rare class.
inline void deal(const std::vector<Index>& rows, const std::vector<Index>& classes,
                 const std::vector<std::vector<Index>*>& hands, Key key) {
  std::map<Index, std::vector<Index>> by_class;
  for (const Index place : Random(key).permutation(std::ssize(rows))) {
    by_class[classes.empty() ? 0 : classes[rows[place]]].push_back(rows[place]);
  }
  std::size_t turn = 0;
  for (const auto& [label, members] : by_class) {
    for (const Index row : members) {
      hands[turn++ % hands.size()]->push_back(row);
    }
  }
}

/// `choose_split`, of the `labeled` rows, which are in increasing order.
template <Real T>
DataSplit split_rows(const Dataset<T>& data, const std::vector<Index>& labeled, Index which,
                     Key key) {
  const std::string owners = owners_of_labels(data.label_domain);
  const std::vector<Index>& classes = data.labels.classes;
  require(!labeled.empty(), "the ", owners, " have no labels; give them with `labels`");
  require(which >= 0 && (data.splits.empty() || which < std::ssize(data.splits)),
          "there is no split ", which, ": the data has ", data.splits.size(), ", numbered from 0");
  DataSplit split;
  if (data.splits.empty()) {
    std::vector<std::vector<Index>*> hands{&split.train, &split.validation, &split.test};
    hands.resize(data.label_domain == DomainKind::graphs ? 10 : 5, &split.train);
    deal(labeled, classes, hands, key.child(which));
  } else {
    split = data.splits[which];
    for (std::vector<Index>* part : {&split.train, &split.validation, &split.test}) {
      std::erase_if(*part, [&](Index row) { return !std::ranges::binary_search(labeled, row); });
    }
    if (split.validation.empty()) {
      deal(std::exchange(split.train, {}), classes,
           {&split.train, &split.validation, &split.train, &split.train}, key);
    }
  }
  require(!split.train.empty() && !split.validation.empty(), "the split has ", split.train.size(),
          " labelled ", owners, " for training and ", split.validation.size(),
          " for validation; each needs one");
  return split;
}

/// Of two classes, rows that all have one cannot be ranked, and an accuracy on them would flatter a
/// model that has learnt nothing. `way_out` ends the message.
template <class LabelOf>
void require_both_classes(const DataSplit& split, const LabelOf& label_of, std::string_view owners,
                          std::string_view way_out = "") {
  const auto differs = [&](Index a, Index b) { return label_of(a) != label_of(b); };
  for (const auto& [name, part] :
       {std::pair("validation", &split.validation), std::pair("test", &split.test)}) {
    require(part->empty() || std::ranges::adjacent_find(*part, differs) != part->end(), "the ",
            part->size(), " ", name, " ", owners, " all have one label; give them both", way_out);
  }
}

}  // namespace detail

/// The labelled rows of the data's split number `which`, with a quarter of its training rows for
/// validation if it has none. Data without splits is divided 60/20/20, or a collection of graphs
/// 80/10/10, anew for each `which`. Throws if there is no such split, or no row for training or for
/// validation. There may be none for the test. Of two classes, it throws if the validation or the
/// test rows have only one.
template <Real T>
DataSplit choose_split(const Dataset<T>& data, Index which, Key key) {
  DataSplit split = detail::split_rows(data, data.labels.labeled_nodes(), which, key);
  if (data.labels.class_names.size() == 2) {
    detail::require_both_classes(
        split, [&](Index row) { return data.labels.classes[row]; },
        detail::owners_of_labels(data.label_domain));
  }
  return split;
}

}  // namespace graphonet
