#pragma once

#include <graphonet/data/detail/numpy/array_graph.hpp>
#include <graphonet/data/detail/numpy/npz_collection.hpp>
#include <graphonet/data/detail/numpy/npz_sparse.hpp>
#include <graphonet/data/detail/text/node_table.hpp>
#include <initializer_list>
#include <numeric>

namespace graphonet::detail {

template <Real T>
NodeRows<T> features_from_entries(const CoordinateMatrix& entries, Index bytes, bool keep_sparse) {
  if (keep_sparse) {
    return {.features = Matrix<T>(entries.rows, 0), .kept_sparse = entries.sparse<T>(bytes)};
  }
  return {.features = entries.dense<T>(bytes)};
}

template <Real T>
std::optional<NodeRows<T>> archived_features(const NpzArchive& archive, bool keep_sparse) {
  if (archive.has("attr_data")) {
    return features_from_entries<T>(read_sparse(archive, "attr_"), archive.bytes(), keep_sparse);
  }
  if (const auto key =
          first_key(archive, {"x", "node_features", "attr_matrix", "features", "node_feat",
                              "node_feats", "node_attr", "feat", "feats", "X"})) {
    return NodeRows<T>{archive.with(*key, [](const NpyArray& array) { return array.matrix<T>(); })};
  }
  return std::nullopt;
}

/// Names are a nicety, and some published files pickle them: that must not cost the graph.
template <class Use>
void with_names(const NpzArchive& archive, const std::string& key, Notes& notes, const Use& use) {
  try {
    if (archive.has(key)) {
      archive.with(key, [&](const NpyArray& array) { use(array.strings()); });
    }
  } catch (const Error& error) {
    notes.push_back(text(error.what(), " (these names are left out)"));
  }
}

inline std::optional<RawLabels> archived_labels(const NpzArchive& archive, Notes& notes) {
  std::optional<RawLabels> labels;
  if (archive.has("labels_data")) {
    labels = {.values = read_sparse(archive, "labels_").dense<double>(archive.bytes())};
  } else if (const auto key =
                 first_key(archive, {"y", "node_labels", "labels", "node_label", "label", "Y"})) {
    labels = archive.with(*key, labels_from_array);
  }
  if (labels && labels->integer_type && labels->values.cols() == 1) {
    with_names(archive, "class_names", notes,
               [&](std::vector<std::string> names) { labels->names = std::move(names); });
  }
  return labels;
}

/// Reads the four layouts of a graph in an NPZ archive.
template <Real T>
class NpzGraphReader {
 public:
  NpzGraphReader(const NpzArchive& archive, Notes& notes) : archive_(archive), notes_(notes) {}

  GraphFile<T> read(const DatasetOptions& options) {
    read_edges();
    if (const auto key = first_key(archive_, {"num_nodes", "num_nodes_list"})) {
      const std::vector<Index> count = archive_.integers(*key);
      require(count.size() == 1, "key ", shown(*key),
              " must be one number; for many graphs, give 'node_ptr' and 'edge_ptr'");
      expect_nodes(count[0], "key " + shown(*key));
    }
    if (auto rows = options.features.empty() ? archived_features<T>(archive_, options.keep_sparse)
                                             : std::nullopt) {
      expect_nodes(rows->features.rows(), "the features");
      file_.features = std::move(rows->features);
      file_.kept_sparse.swap(rows->kept_sparse);
    }
    read_labels(options);
    read_edge_features(options.keep_edge_features || file_.label_domain != DomainKind::nodes);
    read_masks({"train_mask", "train_masks"}, &DataSplit::train);
    read_masks({"val_mask", "val_masks", "valid_mask", "validation_mask"}, &DataSplit::validation);
    read_masks({"test_mask", "test_masks"}, &DataSplit::test);
    if (file_.splits.empty() &&
        (file_.node_set == NodeSet::complete || file_.label_domain != DomainKind::nodes)) {
      file_.splits = archived_splits(archive_, file_.label_rows());
    }
    with_names(archive_, "node_names", notes_, [&](std::vector<std::string> names) {
      Ids ids = Ids::names(std::move(names));
      expect_nodes(ids.size(), "they");
      file_.ids = std::move(ids);
      file_.declares_ids = true;
    });
    note_unread(archive_, notes_);
    return std::move(file_);
  }

 private:
  void read_edges() {
    if (const auto key = first_key(archive_, {"edge_index", "edges"})) {
      file_ = archive_.with(*key, [&](const NpyArray& array) {
        return graph_from_numbered<T>(edges_from_pairs(array, key == "edge_index"));
      });
      file_.undirected = key == "edges";
      read_weights();
    } else if (archive_.has("adj_indptr") || archive_.has("format") || archive_.has("indptr")) {
      file_ =
          graph_from_entries<T>(read_sparse(archive_, archive_.has("adj_indptr") ? "adj_" : ""));
    } else {
      fail(
          "it has none of a graph's keys ('edge_index', 'edges', 'adj_indptr', or SciPy's "
          "'format'); it holds ",
          archive_.listing());
    }
  }

  void read_weights() {
    const auto key = first_key(archive_, {"edge_weight", "edge_weights"});
    if (!key) {
      return;
    }
    archive_.with(*key, [&](const NpyArray& array) {
      const Vector<double> weights = array.column();
      require(weights.size() == std::ssize(file_.edges), "it holds ", weights.size(),
              " weights for ", file_.edges.size(), " edges");
      for (Index e = 0; e < weights.size(); ++e) {
        file_.edges[e].weight = weights[e];
      }
    });
  }

  /// Under 'edge_label_index', 'edge_label' is for other pairs than the edges.
  std::optional<std::string> edge_label_key() const {
    return archive_.has("edge_label_index") ? std::nullopt
                                            : first_key(archive_, {"edge_label", "edge_labels"});
  }

  DomainKind likely_domain(const std::optional<RawLabels>& labels, bool has_label_file) const {
    const Index rows = labels ? labels->values.rows() : -1;
    if (rows == file_.ids.size()) {
      return DomainKind::nodes;
    }
    if (rows == std::ssize(file_.edges) || (!labels && !has_label_file && edge_label_key())) {
      return DomainKind::edges;
    }
    return border_key(archive_) ? DomainKind::graphs : DomainKind::nodes;
  }

  void read_labels(const DatasetOptions& options) {
    const bool is_wanted = options.labels.empty();
    std::optional<RawLabels> labels = is_wanted ? archived_labels(archive_, notes_) : std::nullopt;
    file_.label_domain = options.label_domain.value_or(likely_domain(labels, !is_wanted));
    if (const auto key = edge_label_key();
        key && is_wanted && file_.label_domain == DomainKind::edges) {
      labels = archive_.with(*key, labels_from_array);
    }
    if (file_.label_domain == DomainKind::graphs) {
      read_borders();
    }
    if (labels && labels->values.rows() == 1 && file_.label_domain == DomainKind::nodes &&
        file_.ids.size() > 1) {
      notes_.emplace_back("its one label is for the whole graph, and is left out");
    } else if (labels) {
      expect_rows(labels->values.rows(), "the labels");
      file_.labels = std::move(*labels);
    }
  }

  void read_borders() {
    const auto key = border_key(archive_);
    require(key.has_value(),
            "a collection of graphs needs the key 'node_ptr' or 'batch'; it holds ",
            archive_.listing());
    file_.graph_sizes = archived_sizes(archive_, *key);
    expect_nodes(std::reduce(file_.graph_sizes.begin(), file_.graph_sizes.end()),
                 "the graphs of key " + shown(*key));
    if (archive_.has("edge_ptr")) {
      place_archived_edges(archive_, file_.graph_sizes, file_.edges, notes_);
    } else {
      require_edges_beyond_one_graph(file_.graph_sizes, file_.edges);
    }
  }

  void read_edge_features(bool is_wanted) {
    const auto key = first_key(archive_, {"edge_attr", "edge_features", "edge_feat"});
    if (key && is_wanted) {
      archive_.with(*key, [&](const NpyArray& array) {
        file_.edge_features = array.matrix<T>();
        require(file_.edge_features.rows() == std::ssize(file_.edges), "it has ",
                file_.edge_features.rows(), " rows for ", file_.edges.size(), " edges");
      });
    }
  }

  /// The rows of labels or masks.
  void expect_rows(Index rows, std::string_view what) {
    if (file_.label_domain == DomainKind::nodes) {
      expect_nodes(rows, what);
    }
    require(rows == file_.label_rows(), what, " give ", rows, " ", file_.label_owners(),
            ", but there are ", file_.label_rows());
  }

  void expect_nodes(Index nodes, std::string_view what) {
    const bool known = file_.node_set == NodeSet::complete;
    require(known ? nodes == file_.ids.size() : nodes >= file_.ids.size(), what, " give ", nodes,
            " nodes, but the graph has ", known ? "" : "at least ", file_.ids.size());
    file_.ids = Ids::counting(nodes);
    file_.node_set = NodeSet::complete;
  }

  /// PyTorch Geometric keeps a split in each column; under the plural keys, each is a row.
  void read_masks(std::initializer_list<std::string> keys, std::vector<Index> DataSplit::* part) {
    const auto key = first_key(archive_, keys);
    if (!key) {
      return;
    }
    archive_.with(*key, [&](const NpyArray& array) {
      const auto [rows, cols] = array.rows_and_cols();
      const Index known = file_.label_rows();
      const bool in_rows =
          array.shape().size() == 2 && (key->ends_with('s') ? cols >= known : rows < known);
      const Index count = in_rows ? rows : cols;
      expect_rows(in_rows ? cols : rows, "the masks");
      require(count <= max_splits, "it holds ", count, " splits; the limit is ", max_splits);
      require(file_.splits.empty() || std::ssize(file_.splits) == count, "it holds ", count,
              " splits, but the masks before it hold ", file_.splits.size());
      file_.splits.resize(count);
      const std::vector<Index> mask = array.integers();
      for (Index at = 0; at < std::ssize(mask); ++at) {
        require(mask[at] == 0 || mask[at] == 1, "entry ", at, " is ", mask[at],
                "; a mask holds 0 and 1");
        if (mask[at] == 1) {
          (file_.splits[in_rows ? at / cols : at % cols].*part)
              .push_back(in_rows ? at % cols : at / cols);
        }
      }
    });
  }

  const NpzArchive& archive_;
  Notes& notes_;
  GraphFile<T> file_;
};

}  // namespace graphonet::detail
