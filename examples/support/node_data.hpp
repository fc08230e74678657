#pragma once

#include <filesystem>
#include <graphonet/tasks/prepare.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <numeric>
#include <vector>

namespace graphonet::examples {

/// Reads any files that `fit` takes for labels on nodes. For training on
/// `choose_split(data, split, key)`, a table is encoded and scaled by its training nodes. Without a
/// `split` it is encoded by all, and keeps its scale.
inline Dataset<float> read_node_data(const std::filesystem::path& path,
                                     const DatasetOptions& reading, std::optional<Index> split,
                                     Key key) {
  Dataset<double> raw = read_dataset<double>(path, with_raw_tables(reading));
  std::vector<Index> training(raw.graph.size());
  std::iota(training.begin(), training.end(), Index{0});
  if (split) {
    training = choose_split(raw, *split, key).train;
  }
  return encode_table(std::move(raw), training, split.has_value());
}

}  // namespace graphonet::examples
