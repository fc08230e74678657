#pragma once

#include <algorithm>
#include <graphonet/mpi/detail/channel.hpp>
#include <graphonet/shift/detail/sparse_kernel.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Rows `starts[rank]` to `starts[rank + 1]` − 1 of a row-major matrix.
template <class Value>
std::span<Value> rows_of_rank(Value* data, const std::vector<Index>& starts, int rank,
                              Index width) {
  return {data + starts[rank] * width, data + starts[rank + 1] * width};
}

/// One rank's rows of a sparse S. Their columns are renumbered to count only the *known* nodes:
/// the rank's own, and those of others that reach them. Known nodes keep their order, so each
/// rank's lie together, and a row is summed just as in one process.
template <Real T>
class SparseRows {
 public:
  /// `starts` has each rank's first node, and then the number of nodes. Collective.
  SparseRows(Channel& channel, const std::vector<Index>& starts, Csr<T> rows, bool symmetric)
      : rows_(std::move(rows)), symmetric_(symmetric) {
    const Index first = starts[channel.rank()];
    const Buffer<NodeId> known = renumber(first, starts.back());
    for (const Index start : starts) {
      known_starts_.push_back(std::ranges::lower_bound(known, start) - known.begin());
    }
    std::vector<Index> wanted(channel.size());
    std::adjacent_difference(known_starts_.begin() + 1, known_starts_.end(), wanted.begin());
    wanted[channel.rank()] = 0;
    for (const Index count : channel.trade(wanted)) {
      boundary_starts_.push_back(boundary_starts_.back() + count);
    }
    boundary_.resize(boundary_starts_.back());
    channel.exchange(
        {Errand::partition}, starts.back(),
        [&](int to) { return rows_of_rank(known.data(), known_starts_, to, 1); },
        [&](int from) { return rows_of_rank(boundary_.data(), boundary_starts_, from, 1); });
    for (NodeId& node : boundary_) {
      node -= static_cast<NodeId>(first);
    }
    own_ = known_starts_[channel.rank()];
    if (!symmetric) {
      transpose(rows_, known_starts_.back(), transposed_);
    }
  }

  Index bytes() const {
    return 8 * (rows_.rows() + transposed_.rows()) + 4 * std::ssize(boundary_) +
           Index{sizeof(NodeId) + sizeof(T)} * (rows_.entries() + transposed_.entries());
  }

  /// The weights of the entries from `node` to itself.
  std::span<const T> loops(Index node) const {
    const std::span<const NodeId> columns = rows_.part_of(rows_.columns, node);
    const auto [begin, end] = std::equal_range(columns.begin(), columns.end(), own_ + node);
    return rows_.part_of(rows_.weights, node).subspan(begin - columns.begin(), end - begin);
  }

  /// `graph` is the number by which the ranks know this graph.
  void apply(Channel& channel, Index graph, const ConstView<T>& x, View<T> y, bool transposed) {
    const Index width = x.cols();
    View<T> known = resize_view(known_values_, known_starts_.back(), width);
    View<T> boundary = resize_view(boundary_values_, std::ssize(boundary_), width);
    const auto known_to = [&](int rank) {
      return rows_of_rank(known.data(), known_starts_, rank, width);
    };
    const auto boundary_with = [&](int rank) {
      return rows_of_rank(boundary.data(), boundary_starts_, rank, width);
    };
    if (transposed && !symmetric_) {
      multiply_sparse(transposed_, x, known);
      channel.exchange({Errand::shift_back, graph}, width, known_to, boundary_with);
      y = known.middleRows(own_, y.rows());
      for (Index i = 0; i < boundary.rows(); ++i) {
        y.row(boundary_[i]) += boundary.row(i);
      }
    } else {
      known.middleRows(own_, x.rows()) = x;
      for (Index i = 0; i < boundary.rows(); ++i) {
        boundary.row(i) = x.row(boundary_[i]);
      }
      channel.exchange({Errand::shift, graph}, width, boundary_with, known_to);
      multiply_sparse(rows_, const_view(known), y);
    }
  }

  /// As in `ShiftTable`, over these rows. Collective.
  double most_negative(Channel& channel, Index graph, const T* left, const T* right) {
    Matrix<T> ignored(rows_.rows(), 1);
    apply(channel, graph, {right, rows_.rows(), 1}, view(ignored),
          false);  // Fetches the known values.
    T most = 0;
    rows_.for_each([&](Index row, Index entry) {
      const Index column = rows_.columns[entry];
      const T negated = -left[row] * rows_.weights[entry] * known_values_[column];
      most = column == own_ + row ? most : std::max(most, negated);
    });
    return most;
  }

 private:
  /// Returns the known nodes.
  Buffer<NodeId> renumber(Index first, Index nodes) {
    std::vector<NodeId> number(nodes, 0);
    std::fill_n(number.begin() + first, rows_.rows(), 1);
    for (const NodeId column : rows_.columns) {
      number[column] = 1;
    }
    Buffer<NodeId> known;
    for (NodeId node = 0; node < nodes; ++node) {
      if (std::exchange(number[node], static_cast<NodeId>(known.size())) != 0) {
        known.push_back(node);
      }
    }
    for (NodeId& column : rows_.columns) {
      column = number[column];
    }
    return known;
  }

  Csr<T> rows_;
  bool symmetric_;
  Csr<T> transposed_;
  Index own_ = 0;  ///< Where this rank's nodes start among the known.
  std::vector<Index> known_starts_;
  Buffer<NodeId> boundary_;  ///< For each other rank in turn, the rows here that it knows.
  std::vector<Index> boundary_starts_{0};
  Buffer<T> known_values_;
  Buffer<T> boundary_values_;
};

}  // namespace graphonet::detail
