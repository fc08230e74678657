#pragma once

#include <graphonet/io/detail/numpy/array_graph.hpp>
#include <graphonet/io/detail/numpy/npz_sparse.hpp>
#include <graphonet/io/detail/text/node_table.hpp>
#include <initializer_list>

namespace graphonet::detail {

inline std::optional<std::string> first_key(const NpzArchive& archive,
                                            std::initializer_list<std::string> keys) {
  const auto* const key =
      std::find_if(keys.begin(), keys.end(), [&](const std::string& k) { return archive.has(k); });
  return key == keys.end() ? std::nullopt : std::optional(*key);
}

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
  if (const auto key = first_key(archive, {"x", "node_features", "attr_matrix", "features"})) {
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
  } else if (const auto key = first_key(archive, {"y", "node_labels", "labels"})) {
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
    if (archive_.has("num_nodes")) {
      const std::vector<Index> count = archive_.integers("num_nodes");
      require(count.size() == 1, "key 'num_nodes' must be one number");
      expect_nodes(count[0], "key 'num_nodes'");
    }
    if (auto rows = options.features.empty() ? archived_features<T>(archive_, options.keep_sparse)
                                             : std::nullopt) {
      expect_nodes(rows->features.rows(), "the features");
      file_.features = std::move(rows->features);
      file_.kept_sparse.swap(rows->kept_sparse);
    }
    if (auto labels = options.labels.empty() ? archived_labels(archive_, notes_) : std::nullopt) {
      if (labels->values.rows() == 1 && file_.ids.size() > 1) {
        notes_.emplace_back("its one label is for the whole graph, and is left out");
      } else {
        expect_nodes(labels->values.rows(), "the labels");
        file_.labels = std::move(*labels);
      }
    }
    read_masks({"train_mask", "train_masks"}, &DataSplit::train);
    read_masks({"val_mask", "val_masks", "valid_mask"}, &DataSplit::validation);
    read_masks({"test_mask", "test_masks"}, &DataSplit::test);
    with_names(archive_, "node_names", notes_, [&](std::vector<std::string> names) {
      Ids ids = Ids::names(std::move(names));
      expect_nodes(ids.size(), "they");
      file_.ids = std::move(ids);
      file_.declares_ids = true;
    });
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
      if (const auto other = first_key(archive_, {"weight", "weights", "edge_attr"})) {
        notes_.push_back(text("key '", *other, "' is left out; weights go under 'edge_weight'"));
      }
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
      const Index known = file_.ids.size();
      const bool in_rows =
          array.shape().size() == 2 && (key->ends_with('s') ? cols >= known : rows < known);
      const Index count = in_rows ? rows : cols;
      expect_nodes(in_rows ? cols : rows, "the masks");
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
