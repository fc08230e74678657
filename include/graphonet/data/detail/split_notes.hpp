#pragma once

#include <algorithm>
#include <graphonet/data/dataset.hpp>
#include <iterator>
#include <string>
#include <vector>

namespace graphonet::detail {

/// Of a split whose parts are in increasing order. Empty if they share no row.
inline std::string overlap_of(const DataSplit& split) {
  const auto shared = [](const std::vector<Index>& a, const std::vector<Index>& b) {
    std::vector<Index> both;
    std::ranges::set_intersection(a, b, std::back_inserter(both));
    return std::ssize(both);
  };
  const Index tested = shared(split.train, split.test);
  const Index validated = shared(split.train, split.validation);
  const Index both = shared(split.validation, split.test);
  return tested + validated + both == 0
             ? ""
             : text("its parts overlap, which would flatter the scores: training shares ", tested,
                    " rows with the test and ", validated, " with validation, and those two share ",
                    both);
}

/// Notes the first split whose parts overlap, and the first whose training rows lack a class.
template <Real T>
void note_faults_of_splits(Dataset<T>& data) {
  bool has_overlap = false;
  bool lacks_class = data.labels.classes.empty();
  for (Index k = 0; k < std::ssize(data.splits); ++k) {
    const DataSplit& split = data.splits[k];
    if (const std::string overlap = has_overlap ? "" : overlap_of(split); !overlap.empty()) {
      data.notes.push_back(text("split ", k, ": ", overlap));
      has_overlap = true;
    }
    const std::vector<std::string> lacking =
        lacks_class ? std::vector<std::string>{} : data.labels.classes_absent_from(split.train);
    if (!lacking.empty()) {
      data.notes.push_back(text("split ", k, ": no training row has the class ",
                                shown_list(lacking, 5), ", which cannot be learnt"));
      lacks_class = true;
    }
  }
}

}  // namespace graphonet::detail
