#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/core/settings.hpp>
#include <graphonet/graph/detail/node_map.hpp>
#include <graphonet/nn/batch.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace graphonet {

namespace detail {

/// One pass of `TargetSoftmax`. A fixed number of parts each sum their sources' share of the
/// candidates' gradient, so the bits do not depend on the threads.
template <Real T>
class SoftmaxPass {
 public:
  SoftmaxPass(const ConstView<T>& x, const Batch<T>& batch, View<T> gradient)
      : x_(x),
        gradient_(gradient),
        graph_(*stored_rows(batch.graph)),
        links_(batch.pairs.at(Domain::pairs().name)),
        slopes_(links_.size()) {
    for (Index node = 0; node < x.rows(); ++node) {
      if (batch.weights(node) > 0) {
        candidates_.push_back(node);
        log_weights_.push_back(std::log(batch.weights(node)));
      }
    }
    std::ranges::sort(links_, {}, [](Pair link) { return std::pair(link.source, link.target); });
    for (Index k = 0; k < std::ssize(links_); ++k) {
      starts_.insert(starts_.end(), k == 0 || links_[k].source != links_[k - 1].source ? 1 : 0, k);
    }
    starts_.push_back(std::ssize(links_));
  }

  double run() {
    constexpr Index block = 32;
    const Index count = std::ssize(candidates_);
    const Index width = x_.cols();
    const Index sources = std::ssize(starts_) - 1;
    const Matrix<T> rows = x_(candidates_, Eigen::indexing::all);
    std::array<Buffer<T>, 2> memory;
    const Weights<T> across = pack_weights(rows.data(), width, count, true, memory[0]);
    const Weights<T> down = pack_weights(rows.data(), count, width, false, memory[1]);
    const NodeMap place_of = numbered(candidates_, x_.rows());
    const Index parts = std::min<Index>(16, ceil_div(sources, block));
    std::vector<Matrix<T>> sums(parts, Matrix<T>::Zero(count, width));
    std::vector<double> losses(parts);
    gradient_.setZero();
    parallel_tasks(parts, [&](Index part) {
      Matrix<T> own(block, width);
      Matrix<T> scores(block, count);
      for (Index first = part * block; first < sources; first += parts * block) {
        const Index size = std::min(block, sources - first);
        for (Index i = 0; i < size; ++i) {
          own.row(i) = x_.row(links_[starts_[first + i]].source);
        }
        multiply_by_weights<T>(own.data(), size, across, log_weights_.data(), 0, scores.data(), {});
        for (Index i = 0; i < size; ++i) {
          losses[part] += to_slopes(first + i, place_of, View<T>(&scores(i, 0), 1, count));
        }
        add_transposed_product<T>(scores.data(), count, own.data(), width, size, sums[part].data(),
                                  {});
        multiply_by_weights<T>(scores.data(), size, down, nullptr, 0, own.data(), {});
        for (Index i = 0; i < size; ++i) {
          gradient_.row(links_[starts_[first + i]].source) = own.row(i);
        }
      }
    });
    double loss = 0;
    for (Index part = 0; part < parts; ++part) {
      gradient_(candidates_, Eigen::indexing::all) += sums[part];
      loss += losses[part];
    }
    for (std::size_t k = 0; k < links_.size(); ++k) {
      gradient_.row(links_[k].source) += slopes_[k] * x_.row(links_[k].target);
      gradient_.row(links_[k].target) += slopes_[k] * x_.row(links_[k].source);
    }
    return loss;
  }

 private:
  /// Turns the `scores` of source number `k` into the derivatives by them, and returns its links'
  /// loss.
  double to_slopes(Index k, const NodeMap& place_of, View<T> scores) {
    const Index source = links_[starts_[k]].source;
    const auto for_known = [&](T value) {
      const auto set = [&](Index node) {
        if (const Index place = place_of.find(node); place >= 0) {
          scores(place) = value;
        }
      };
      set(source);
      std::ranges::for_each(graph_.part_of(graph_.columns, source), set);
      std::for_each(links_.begin() + starts_[k], links_.begin() + starts_[k + 1],
                    [&](Pair link) { set(link.target); });
    };
    for_known(std::numeric_limits<T>::lowest() / 4);
    const T largest = scores.maxCoeff();
    // A smaller power would be subnormal, and slow every product that it enters.
    scores = (scores.array() - largest).max(T{-40}).exp();
    for_known(0);
    const double sum = scores.sum();
    double loss = 0;
    double factor = 0;
    for (Index link = starts_[k]; sum > 0 && link < starts_[k + 1]; ++link) {
      const double odds = std::log(sum) + largest - x_.row(source).dot(x_.row(links_[link].target));
      const double missed = 1 / (1 + std::exp(-odds));
      loss += std::max(odds, 0.0) + std::log1p(std::exp(-std::abs(odds)));
      slopes_[link] = static_cast<T>(-missed);
      factor += missed / sum;
    }
    scores *= static_cast<T>(factor);
    return loss;
  }

  const ConstView<T>& x_;
  View<T> gradient_;
  const Csr<T>& graph_;
  std::vector<Pair> links_;
  std::vector<T> slopes_;      ///< By each link's own score.
  std::vector<Index> starts_;  ///< Where each source's links start.
  std::vector<Index> candidates_;
  std::vector<T> log_weights_;
};

}  // namespace detail

/// A loss for ranking, on the batches of a `RankingSource`. The output has a row x for each node.
/// For each link (i, j) among the batch's pairs it is −ln of e^(x_i·x_j) over itself plus Σ_k
/// w_k·e^(x_i·x_k). That sum is over the nodes k with a weight w_k in the batch, but for i and
/// those that an edge or a pair joins it to.
struct TargetSoftmax {
  /// See `Loss`. Throws unless the batch has pairs, a stored graph, and a weight for each row of
  /// the output.
  template <Real T>
  std::pair<double, double> on_batch(ConstView<T> output, const Batch<T>& batch,
                                     View<T> gradient) const {
    detail::require(
        batch.pairs.contains(Domain::pairs().name) && detail::stored_rows(batch.graph) != nullptr &&
            output.rows() == batch.graph.size() && batch.weights.size() == output.rows() &&
            batch.weights.sum() > 0,
        "TargetSoftmax needs an output on the nodes, and the batches of a RankingSource");
    return {detail::SoftmaxPass<T>(output, batch, gradient).run(),
            static_cast<double>(batch.pairs.at(Domain::pairs().name).size())};
  }

  /// See `Settings`.
  static Settings settings() { return {{"type", "TargetSoftmax"}}; }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::SoftmaxPass)
