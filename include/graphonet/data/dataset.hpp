#pragma once

#include <filesystem>
#include <graphonet/core/domain_kind.hpp>
#include <graphonet/data/detail/text/table.hpp>
#include <graphonet/data/feature_column.hpp>
#include <graphonet/data/ids.hpp>
#include <graphonet/data/labels.hpp>
#include <graphonet/graph/build.hpp>
#include <graphonet/graph/side.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// A file's division of the labels' rows, each part in increasing order. A part that it lacks is
/// empty.
struct DataSplit {
  std::vector<Index> train;       ///< To fit.
  std::vector<Index> validation;  ///< To choose an epoch.
  std::vector<Index> test;        ///< To report.
};

/// A graph with what is known of it. Row i of the features belongs to node i, and so does that of
/// the labels unless `label_domain` says otherwise.
template <Real T = float>
struct Dataset {
  Graph<T> graph;                  ///< As listed: not normalised, and with no loops added.
  Ids ids;                         ///< What the files call each node.
  Matrix<T> features;              ///< nodes × features; no columns if there are none.
  Labels<T> labels;                ///< Classes, real targets or neither.
  std::vector<DataSplit> splits;   ///< Those that the file holds, if any.
  std::vector<std::string> notes;  ///< What was assumed or left out. Show these to the user.
  /// Under `DatasetOptions::keep_sparse`, the features of a file that stores them sparse.
  /// `features` then has no columns. Otherwise this has none.
  SparseMatrix<T> kept_sparse{};
  /// A row for each listed edge, if they were asked for. It has no columns if there are none.
  Matrix<T> edge_features{};
  /// What the rows of the labels and splits stand for: nodes, listed edges, or graphs. In the last
  /// case `graph` is a batch, as `batch_graphs` makes it.
  DomainKind label_domain = DomainKind::nodes;
  /// The columns of the table that `features` came from. None if that was a matrix.
  std::vector<FeatureColumn> feature_columns{};
  /// The same for `edge_features`.
  std::vector<FeatureColumn> edge_feature_columns{};
  /// The heading of the ids in the table of features, if it has one. As `TableOptions::id_heading`,
  /// it reads a later table alike.
  std::string id_heading{};
  /// The headings of the edge list's source, target and perhaps weight, if it has a header. As
  /// `TableOptions::headings`, they read a later list alike.
  std::vector<std::string> edge_headings{};
  /// How the listed edges became `graph`. A graph that was not read is taken as it is.
  EdgeOptions edge_options{.duplicates = DuplicatePolicy::keep};
  /// Whether it was read under `DatasetOptions::directed`.
  bool directed = false;
  /// The side of each node, if edges lead from one kind of node to another. Otherwise it is empty.
  std::vector<Side> sides{};
  /// The type of each listed edge, as its place in `relation_names`. It is empty if edges have no
  /// types.
  std::vector<Index> edge_types{};
  std::vector<std::string>
      relation_names{};            ///< What the file calls each type, in increasing order.
  std::string relation_heading{};  ///< As `DatasetOptions::relation`, it finds their column again.

  /// The number of features, in whichever field they are.
  Index feature_count() const { return features.cols() + kept_sparse.cols(); }
  /// The features without their zeros, which is far smaller for bags of words.
  SparseMatrix<T> sparse_features() const {
    return kept_sparse.cols() > 0 ? kept_sparse : SparseMatrix<T>(features.sparseView());
  }
};

/// What `read_dataset` reads beside the graph, and how. Whatever is not set is worked out.
struct DatasetOptions {
  /// A table or matrix of features, in place of any that the graph's file holds.
  std::filesystem::path features{};
  /// A table or matrix of labels, in place of any that the graph's file holds. It may be the same
  /// table as `features`: the label is then the column so named, or else the last.
  std::filesystem::path labels{};
  /// Direction, duplicates and loops.
  EdgeOptions edges{};
  /// The number of nodes, isolated ones included.
  std::optional<Index> nodes{};
  /// Says that the nodes' ids count up from this number, whether or not an edge names each.
  std::optional<Index> first_id{};
  /// Whether whole-number labels are real targets, not classes.
  std::optional<bool> regression{};
  TableOptions edge_table{};     ///< For an edge list.
  TableOptions feature_table{};  ///< For features in a text file.
  TableOptions label_table{};    ///< For labels in a text file.
  /// Never make features dense that their file stores sparse: see `Dataset::kept_sparse`.
  bool keep_sparse = false;
  /// The heading of the labels' column, in the table `labels` or, without that, in `features` or
  /// for edges in the edge list. That column is never a feature.
  std::string label_heading{};
  /// What has the labels: nodes, as by default, edges or graphs. If empty, it is what the files
  /// suit.
  std::optional<DomainKind> label_domain = DomainKind::nodes;
  /// Read the features of edges, as is always done if edges or graphs have the labels. An edge with
  /// a feature or label is never merged with a duplicate.
  bool keep_edge_features = false;
  /// Keep gaps in the features as NaN, and text as the place of its category in
  /// `Dataset::feature_columns`, for `encode_features`. Otherwise a gap is refused, and a column of
  /// text is left out.
  bool keep_raw_columns = false;
  /// Read just these columns, found by their names, and encode them as they say. They are those of
  /// the data that a model was trained on: see `ModelUsage`.
  std::vector<FeatureColumn> feature_columns{};
  /// The same for the features of edges.
  std::vector<FeatureColumn> edge_feature_columns{};
  /// Take each edge in its listed direction alone, even if the file says that it goes both ways.
  bool directed = false;
  /// Put nodes with text ids in the order of those, whatever the order of a file's rows.
  bool sort_ids = false;
  /// If nothing else gives labels, take them from a column of `features` headed `label` or `class`.
  bool find_labels = false;
  /// Take the one spare column of numbers in an edge list for the weight, whatever its heading.
  bool weight_by_place = false;
  /// Sources and targets are different things, even where their ids are equal. `features` and
  /// `labels` are then those of the sources.
  bool two_sided = false;
  /// They are one kind of thing, whatever the file or its headings say.
  bool one_sided = false;
  /// A table or matrix of features for the targets, which makes the graph two-sided.
  std::filesystem::path target_features{};
  TableOptions target_feature_table{};  ///< For those, in a text file.
  /// The heading of the edge list's column of types, or without a header its number from 0.
  std::string relation{};
  /// If set, `features` is not read, but taken for a matrix of so many rows. The one feature of
  /// each node is then the number of its row, by which you can fetch it later.
  std::optional<Index> feature_rows{};
};

namespace detail {

/// Throws on a feature that is not finite, unless it is a gap and `options` allow those.
template <Real T>
void require_features(const Matrix<T>& features, const DatasetOptions& options) {
  const bool has_gaps = options.keep_raw_columns || !options.feature_columns.empty() ||
                        !options.edge_feature_columns.empty();
  for (Index at = 0; at < features.size(); ++at) {
    if (const T value = features.data()[at]; !is_finite(value) && !(has_gaps && is_nan(value))) {
      fail("a feature is ", value, " at row ", at / features.cols(), ", column ",
           at % features.cols(), "; it must be finite");
    }
  }
}

inline std::string owners_of_labels(DomainKind domain) {
  return domain == DomainKind::graphs ? "graphs" : domain == DomainKind::edges ? "edges" : "nodes";
}

/// How much a graph's file says of its nodes.
enum class NodeSet : std::uint8_t {
  complete,   ///< It declares them all.
  from_zero,  ///< It numbers them from 0, and there may be more after the last that an edge names.
  mentioned,  ///< It has only those that an edge names.
};

/// What one file holds, before it is joined to others.
template <Real T>
struct GraphFile {
  Buffer<Edge> edges;
  Ids ids;
  NodeSet node_set = NodeSet::complete;
  bool declares_ids = false;  ///< The ids are written in the file, not implied by its format.
  bool undirected = false;    ///< The format lists each edge in one direction for both.
  Matrix<T> features;
  RawLabels labels;
  std::vector<DataSplit> splits;
  SparseMatrix<T> kept_sparse{};
  Matrix<T> edge_features{};
  DomainKind label_domain = DomainKind::nodes;
  std::vector<Index> graph_sizes{};  ///< If graphs have the labels.
  std::vector<FeatureColumn> feature_columns{};
  std::vector<FeatureColumn> edge_feature_columns{};
  std::string id_heading{};
  std::vector<std::string> edge_headings{};
  bool declares_sides = false;   ///< By its format, even if no id is on both.
  bool names_sides = false;      ///< Its headings name two kinds of thing.
  std::string doubt_of_sides{};  ///< Why they may be two kinds, if that is unclear.
  std::vector<Index> edge_types{};
  std::vector<std::string> relation_names{};
  std::string relation_heading{};

  Index label_rows() const {
    return label_domain == DomainKind::graphs  ? std::ssize(graph_sizes)
           : label_domain == DomainKind::edges ? std::ssize(edges)
                                               : ids.size();
  }
  /// What those rows are called.
  std::string label_owners() const { return owners_of_labels(label_domain); }
};

}  // namespace detail
}  // namespace graphonet
