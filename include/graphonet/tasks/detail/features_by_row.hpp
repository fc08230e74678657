#pragma once

#include <algorithm>
#include <graphonet/data/detail/numpy/npy_rows.hpp>
#include <graphonet/tasks/prepare.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A task on nodes whose features stay in their NPY file, until those of some nodes are asked for.
/// How to scale them is learnt from a sample of the training nodes.
class FeaturesByRow {
 public:
  /// Nothing if the files must be read whole: where the features are no such matrix, have gaps or
  /// very large numbers, or repeat a label. Throws as `read_for_fit` and `prepare_task` do.
  static std::optional<FeaturesByRow> open(const std::filesystem::path& graph,
                                           DatasetOptions reading, const FitOptions& options) {
    std::optional<NpyRows> file = NpyRows::open(reading.features);
    if (!file || options.task.value_or(TaskKind::nodes) != TaskKind::nodes) {
      return std::nullopt;
    }
    FeaturesByRow features(*std::move(file));
    reading.feature_rows = features.file_.rows();
    const bool suits =
        features.scan() && features.prepare(read_for_fit(graph, reading, options), options);
    return suits ? std::optional(std::move(features)) : std::nullopt;
  }

  /// The prepared features of those `nodes`.
  Features<float> operator()(std::span<const Index> nodes) const {
    const Index count = std::ssize(nodes);
    Matrix<float> dense(is_sparse_ ? 0 : count, file_.cols());
    SparseMatrix<float> sparse(is_sparse_ ? count : 0, file_.cols());
    for (Index first = 0; first < count; first += rows_at_once()) {
      const Matrix<double> raw =
          file_.read(rows_of(nodes.subspan(first, std::min(rows_at_once(), count - first))));
      if (is_sparse_) {
        sparse.middleRows(first, raw.rows()) = raw.cast<float>().sparseView();
      } else {
        dense.middleRows(first, raw.rows()) = scaling_.apply(raw);
      }
    }
    return is_sparse_ ? Features<float>(sparse) : Features<float>(std::move(dense));
  }

  std::shared_ptr<const TaskData> data;  ///< Its nodes' features have no rows.
  Preparation how{.learns_nodes = false};
  std::string digest_of_file;

 private:
  explicit FeaturesByRow(NpyRows file) : file_(std::move(file)) {}

  Index rows_at_once() const { return 1 + (Index{1} << 18) / file_.cols(); }

  std::vector<Index> rows_of(std::span<const Index> nodes) const {
    std::vector<Index> rows(nodes.size());
    std::ranges::transform(nodes, rows.begin(), [&](Index node) { return row_of_[node]; });
    return rows;
  }

  /// Whether no cell calls for a look at its whole column.
  bool scan() {
    for (Index first = 0; first < file_.rows(); first += rows_at_once()) {
      std::vector<Index> rows(std::min(rows_at_once(), file_.rows() - first));
      std::iota(rows.begin(), rows.end(), first);
      const Matrix<double> some = file_.read(rows);
      const std::span<const double> cells(some.data(), some.size());
      if (!all_finite(some) || some.cwiseAbs().maxCoeff() > large_cell) {
        return false;
      }
      digest_of_file = digest(digest_of_file + digest(cells));
    }
    return true;
  }

  /// The one feature of `raw` is each node's row.
  bool prepare(Dataset<double> raw, const FitOptions& options) {
    if (raw.label_domain != DomainKind::nodes || raw.labels.labeled_nodes().empty() ||
        raw.ids.has_sides() || raw.features.cols() != 1) {
      return false;
    }
    row_of_.assign(raw.features.data(), raw.features.data() + raw.features.size());
    raw.features.setOnes();
    const Labels<double> labels = raw.labels;
    how.for_default_network = !options.own_model;
    const auto own = std::make_shared<TaskData>(*prepare_task(std::move(raw), options, how));

    Dataset<double> sample = sample_of(own->split.train, labels);
    TaskData learnt;
    learnt.split.train.resize(sample.graph.size());
    std::iota(learnt.split.train.begin(), learnt.split.train.end(), Index{0});
    take_features(sample, learnt, how);
    is_sparse_ = learnt.nodes.values.is_sparse();
    scaling_ = learnt.nodes.scaling;
    own->nodes = std::move(learnt.nodes);
    own->nodes.values = own->nodes.values.select({});
    own->notes.insert(own->notes.end(), sample.notes.begin(), sample.notes.end());
    data = own;
    return learnt.usage.feature_columns.empty();
  }

  /// Some of the `training` nodes, at random and without their edges.
  Dataset<double> sample_of(const std::vector<Index>& training,
                            const Labels<double>& labels) const {
    std::vector<Index> nodes = Random(Key{}).permutation(std::ssize(training));
    nodes.resize(std::min(std::ssize(nodes), std::max<Index>(4096, 8 * rows_at_once())));
    std::ranges::sort(nodes);
    Dataset<double> sample{.graph = from_edges<double>(std::ssize(nodes), {}),
                           .ids = Ids::counting(std::ssize(nodes))};
    for (Index& node : nodes) {
      node = training[node];
      if (!labels.classes.empty()) {
        sample.labels.classes.push_back(labels.classes[node]);
      }
    }
    sample.labels.class_names = labels.class_names;
    sample.labels.targets = select_rows(labels.targets, nodes);
    sample.features = file_.read(rows_of(nodes));
    return sample;
  }

  NpyRows file_;
  std::vector<Index> row_of_;  ///< By node.
  Scaling scaling_;
  bool is_sparse_ = false;
};

}  // namespace graphonet::detail
