#pragma once

#include <algorithm>
#include <graphonet/core/detail/halo.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <graphonet/mpi/communicator.hpp>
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

/// A halo whose transfers go through MPI.
class HaloExchange final : public Halo {
 public:
  /// `starts` has each rank's first node, and then the number of nodes. `graph` is the number by
  /// which the ranks know this graph. Collective.
  HaloExchange(mpi::Communicator group, Index graph, const std::vector<Index>& starts,
               std::vector<NodeId> halo)
      : group_(std::move(group)), graph_(graph) {
    rank = group_.rank();
    ranks = group_.size();
    first = starts[rank];
    own = starts[rank + 1] - first;
    nodes = std::move(halo);
    std::vector<Index> wanted;
    for (Index other = 1; other <= ranks; ++other) {
      halo_starts_.push_back(std::ranges::lower_bound(nodes, starts[other]) - nodes.begin());
      wanted.push_back(halo_starts_[other] - halo_starts_[other - 1]);
    }
    for (const Index count : group_.channel().trade(wanted)) {
      border_starts_.push_back(border_starts_.back() + count);
    }
    border_.resize(border_starts_.back());
    group_.channel().exchange(
        {Errand::partition}, starts.back(),
        [&](int to) { return rows_of_rank(nodes.data(), halo_starts_, to, 1); },
        [&](int from) { return rows_of_rank(border_.data(), border_starts_, from, 1); });
    for (NodeId& node : border_) {
      node -= static_cast<NodeId>(first);
    }
  }

  void transfer(Transfer what, View<float> rows) const override { move(what, rows, floats_); }
  void transfer(Transfer what, View<double> rows) const override { move(what, rows, doubles_); }

  Index bytes() const { return Index{sizeof(NodeId)} * (std::ssize(nodes) + std::ssize(border_)); }

 private:
  template <Real T>
  void move(Transfer what, View<T> rows, Buffer<T>& memory) const {
    Channel& channel = group_.channel();
    if (what == Transfer::sum || what == Transfer::max) {
      channel.combine(std::span(rows.data(), rows.size()), what == Transfer::max);
      return;
    }
    const Index width = rows.cols();
    T* const border = ensure_size(memory, std::ssize(border_) * width);
    const auto halo_of = [&](int other) {
      return rows_of_rank(rows.data() + own * width, halo_starts_, other, width);
    };
    const auto border_with = [&](int other) {
      return rows_of_rank(border, border_starts_, other, width);
    };
    if (what == Transfer::fetch) {
      for (Index k = 0; k < std::ssize(border_); ++k) {
        std::copy_n(rows.data() + border_[k] * width, width, border + k * width);
      }
      channel.exchange({Errand::shift, graph_}, width, border_with, halo_of);
      return;
    }
    channel.exchange({Errand::shift_back, graph_}, width, halo_of, border_with);
    for (Index k = 0; k < std::ssize(border_); ++k) {
      T* const row = rows.data() + border_[k] * width;
      std::transform(row, row + width, border + k * width, row, [what](T here, T there) {
        return what == Transfer::add_back ? here + there : std::max(here, there);
      });
    }
  }

  mpi::Communicator group_;
  Index graph_;
  std::vector<Index> halo_starts_{0};  ///< Where the halo's nodes of each rank start.
  std::vector<NodeId> border_;         ///< For each other rank in turn, the own nodes in its halo.
  std::vector<Index> border_starts_{0};
  mutable Buffer<float> floats_;
  mutable Buffer<double> doubles_;
};

}  // namespace graphonet::detail
