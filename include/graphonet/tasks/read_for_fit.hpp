#pragma once

#include <filesystem>
#include <graphonet/data/read.hpp>
#include <graphonet/tasks/fit_options.hpp>

namespace graphonet {

/// `reading`, changed to take any table that `fit` does: text and gaps are kept for encoding,
/// sparse features stay sparse, and a column headed `label` or `class` holds the labels.
inline DatasetOptions with_raw_tables(DatasetOptions reading) {
  reading.keep_sparse = reading.keep_raw_columns = reading.find_labels = true;
  return reading;
}

/// Reads what `fit` needs under `options`, as `read_dataset` does and with its errors. The numbers
/// are doubles, so that a time keeps its digits until it is centred. An edge that is listed twice
/// counts twice, unless `reading` keeps the first or refuses it.
inline Dataset<double> read_for_fit(const std::filesystem::path& graph, DatasetOptions reading = {},
                                    const FitOptions& options = {}) {
  reading = with_raw_tables(std::move(reading));
  reading.find_labels = options.task != TaskKind::links;
  reading.sort_ids = true;
  if (reading.edges.duplicates == DuplicatePolicy::sum) {
    reading.edges.duplicates = DuplicatePolicy::keep;
  }
  reading.keep_edge_features |= options.model == Convolution::gine;
  if (options.task) {
    reading.label_domain = options.task == TaskKind::edges    ? DomainKind::edges
                           : options.task == TaskKind::graphs ? DomainKind::graphs
                                                              : DomainKind::nodes;
  } else if (reading.label_domain == DomainKind::nodes) {
    reading.label_domain.reset();
  }
  return read_dataset<double>(graph, reading);
}

}  // namespace graphonet
