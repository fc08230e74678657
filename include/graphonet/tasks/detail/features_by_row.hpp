#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/data/detail/numpy/npy_rows.hpp>
#include <graphonet/tasks/prepare.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <graphonet/train/detail/fingerprint.hpp>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A task on nodes whose features stay in their NPY file, until those of some nodes are asked for.
/// They are then what `prepare_task` would have made of them.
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
    read(rows_of(nodes), [&](Index first, const Matrix<double>& raw) {
      if (is_sparse_) {
        sparse.middleRows(first, raw.rows()) = raw.cast<float>().sparseView();
      } else {
        dense.middleRows(first, raw.rows()) = scaling_.apply(raw);
      }
    });
    return is_sparse_ ? Features<float>(sparse) : Features<float>(std::move(dense));
  }

  /// That of the prepared features of all nodes.
  std::uint32_t fingerprint() const {
    std::uint32_t sum = 0;
    const std::vector<Index> all = counting_to(std::ssize(row_of_));
    for (Index first = 0; first < std::ssize(all); first += rows_at_once()) {
      sum += detail::fingerprint((*this)(next_rows(all, first)), 0, first, 1);
    }
    return sum;
  }

  std::shared_ptr<const TaskData> data;  ///< Its nodes' features have no rows.
  Preparation how{.learns_nodes = false};

 private:
  explicit FeaturesByRow(NpyRows file) : file_(std::move(file)) {}

  Index rows_at_once() const { return 1 + (Index{1} << 18) / file_.cols(); }

  std::vector<Index> rows_of(std::span<const Index> nodes) const {
    std::vector<Index> rows(nodes.size());
    std::ranges::transform(nodes, rows.begin(), [&](Index node) { return row_of_[node]; });
    return rows;
  }

  std::span<const Index> next_rows(std::span<const Index> rows, Index first) const {
    return rows.subspan(first, std::min(rows_at_once(), std::ssize(rows) - first));
  }

  /// Calls `use(place of the first, values)` for a few of those `rows` of the file at a time.
  template <class Use>
  void read(const std::vector<Index>& rows, const Use& use) const {
    for (Index first = 0; first < std::ssize(rows); first += rows_at_once()) {
      use(first, file_.read(next_rows(rows, first)));
    }
  }

  /// Calls `use(column, value)` for each cell of those `rows`.
  template <class Use>
  void for_cells(const std::vector<Index>& rows, const Use& use) const {
    read(rows, [&](Index /*first*/, const Matrix<double>& some) {
      for (Index row = 0; row < some.rows(); ++row) {
        for (Index k = 0; k < some.cols(); ++k) {
          use(k, some(row, k));
        }
      }
    });
  }

  /// Whether no cell calls for a look at its whole column.
  bool scan() {
    bool is_plain = true;
    fillings_.resize(file_.cols());
    for_cells(counting_to(file_.rows()), [&](Index k, double value) {
      is_plain = is_plain && is_finite(value) && std::abs(value) <= large_cell;
      fillings_[k].add(value);
    });
    return is_plain;
  }

  /// Of no rows.
  TaskInput learn_input(const std::vector<Index>& training) {
    const std::vector<Index> rows = rows_of(training);
    scaling_ =
        scaling_of_cells(file_.cols(), [&](const auto& use) { for_cells(rows, use); }, false);
    const bool is_mostly_zero = is_sparse_ = are_mostly_zero(fillings_, file_.rows());
    for (Index k = 0; is_mostly_zero && k < file_.cols(); ++k) {
      const bool is_left = fillings_[k].needs_no_scaling(file_.rows());
      scaling_.leave(k, is_left ? 1 : 0);
      is_sparse_ = is_sparse_ && is_left;
    }
    return {.values = (*this)({}),
            .scaling = is_sparse_ ? Scaling{} : scaling_,
            .breadth = file_.cols(),
            .is_mostly_zero = is_mostly_zero};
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
    drop_label_copies(sample, TaskKind::nodes, false);
    own->notes.insert(own->notes.end(), sample.notes.begin(), sample.notes.end());
    own->nodes = learn_input(own->split.train);
    data = own;
    return sample.feature_columns.empty();
  }

  /// Some of the `training` nodes, at random, which are enough to show a copy of the label.
  Dataset<double> sample_of(const std::vector<Index>& training,
                            const Labels<double>& labels) const {
    std::vector<Index> nodes = Random(Key{}).permutation(std::ssize(training));
    nodes.resize(std::min(std::ssize(nodes), std::max<Index>(1024, rows_at_once())));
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
  std::vector<Filling> fillings_;
  Scaling scaling_;
  bool is_sparse_ = false;
};

}  // namespace graphonet::detail
