#pragma once

#include <algorithm>
#include <graphonet/data/read.hpp>
#include <string>
#include <support/files.hpp>
#include <vector>

namespace graphonet::test {

using Strings = std::vector<std::string>;
using Indices = std::vector<Index>;

/// The edges under their ids, sorted: "a>b b>c:0.5". A weight of 1 is left out.
inline std::string listing(const Dataset<float>& data) {
  Strings edges;
  for (const auto& [source, target, weight] : to_edges(data.graph)) {
    edges.push_back(data.ids[source] + '>' + data.ids[target] +
                    (weight == 1 ? "" : detail::text(':', weight)));
  }
  std::sort(edges.begin(), edges.end());
  std::string all;
  for (const std::string& edge : edges) {
    all += (all.empty() ? "" : " ") + edge;
  }
  return all;
}

/// All the ids, in order.
inline Strings listing(const Ids& ids) {
  Strings all;
  for (Index i = 0; i < ids.size(); ++i) {
    all.push_back(ids[i]);
  }
  return all;
}

/// "1 2; 3 4".
inline std::string listing(const Matrix<float>& matrix) {
  return detail::text(
      matrix.format(Eigen::IOFormat(Eigen::StreamPrecision, Eigen::DontAlignCols, " ", "; ")));
}

/// All the notes, a line each.
inline std::string notes(const Dataset<float>& data) {
  std::string all;
  for (const std::string& note : data.notes) {
    all += note + '\n';
  }
  return all;
}

/// Reads files called "graph", "features" and "labels" with these contents.
inline Dataset<float> read_bytes(std::string_view graph, std::string_view features = "",
                                 std::string_view labels = "", DatasetOptions options = {}) {
  const Folder folder;
  options.features = features.empty() ? "" : folder.write("features", features);
  options.labels = labels.empty() ? "" : folder.write("labels", labels);
  options.labels = !labels.empty() && labels == features ? options.features : options.labels;
  return read_dataset(folder.write("graph", graph), options);
}

/// Reads a file called "graph" with these contents.
inline Dataset<float> read_bytes(std::string_view graph, const DatasetOptions& options) {
  return read_bytes(graph, "", "", options);
}

}  // namespace graphonet::test
