#pragma once

#include <graphonet/core/detail/counting.hpp>
#include <graphonet/graph/locality_order.hpp>
#include <graphonet/graphon/detail/sampling/sample_rows.hpp>
#include <graphonet/mpi/detail/halo_exchange.hpp>
#include <graphonet/mpi/detail/known_nodes.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <graphonet/shift/detail/bit_kernel.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Gives `rows` a listing that refuses values on the edges, for which no user could know the order.
template <Real T>
void refuse_edge_values(Csr<T>& rows) {
  rows.order = std::make_shared<const EdgeOrder>(EdgeListing{
      .count = rows.entries(),
      .refusal = "this partition does not list its edges, so they cannot have features or outputs "
                 "of their own; give the model and its batch to mpi::distribute"});
}

/// One rank's rows of S, in any storage. Making one, and applying it, are collective.
template <Real T>
class GraphPart {
 public:
  /// `rows` follow those of the rank before, and their columns are all `nodes` of the graph.
  GraphPart(mpi::Communicator ranks, const Csr<T>& rows, Index nodes) : ranks_(std::move(ranks)) {
    place(rows.rows(), nodes);
    store(rows);
  }

  /// The rank has so many `own` nodes of all `nodes`, and `known` is as in `OwnPart`.
  GraphPart(mpi::Communicator ranks, Index own, Index nodes, const Graph<T>& known,
            std::vector<NodeId> halo)
      : ranks_(std::move(ranks)), known_(known) {
    place(own, nodes);
    halo_ = connect(std::move(halo));
  }

  /// Draws an even share of the rows.
  GraphPart(mpi::Communicator ranks, EdgeModel model, EdgeStorage wanted)
      : ranks_(std::move(ranks)), weight_(model.weight<T>()) {
    // Ranks with different keys would each hold rows of another graph.
    const auto key = static_cast<Index>(model.pair_key().seed >> 1);
    require(ranks_.maximum(key) == key, "the ranks sample one graph from different keys");
    place(ranks_.share(model.size()).count, model.size());
    const auto [first, count] = share();
    latents_ = model.latents().segment(first, count);
    const EdgeStorage storage = wanted == EdgeStorage::automatic ? model.best_storage() : wanted;
    if (storage == EdgeStorage::sparse) {
      store(sample_sparse_rows(model, first, first + count, weight_));
      return;
    }
    no_halo_ = connect({});
    if (storage == EdgeStorage::bits) {
      bits_ = sample_bit_rows(model, first, first + count);
    } else {
      count_drawn(model, first, first + count);  // Meets any bad value of W now.
      model_ = std::move(model);
    }
  }

  Index nodes() const { return starts_.back(); }
  mpi::Share share() const {
    return {starts_[ranks_.rank()], starts_[ranks_.rank() + 1] - starts_[ranks_.rank()]};
  }
  const Vector<double>& latents() const { return latents_; }

  Index bytes() const {
    const Index stored = halo_ ? 8 * known_.size() + halo_->bytes() +
                                     Index{sizeof(NodeId) + sizeof(T)} * rows().entries()
                               : 0;
    return 8 * latents_.size() + bits_.bytes() + stored + (model_ ? model_->bytes() : 0);
  }

  T loop_weight(Index node) const {
    T sum = 0;
    for (Index k = is_sparse() ? rows().offsets[node] : 0;
         is_sparse() && k < rows().offsets[node + 1]; ++k) {
      sum += rows().columns[k] == node ? rows().weights[k] : 0;
    }
    return sum;
  }

  /// As in `ShiftTable`. Edges that are not stored as a list are listed once, and then kept.
  OwnPart<T> own_part(bool lists_edges) {
    if (lists_edges && !halo_) {
      const auto [first, count] = share();
      store(model_ ? sample_sparse_rows(*model_, first, first + count, weight_)
                   : to_csr(bits_, weight_));
    }
    return is_sparse() || lists_edges ? OwnPart<T>{halo_.get(), &known_}
                                      : OwnPart<T>{no_halo_.get()};
  }

  void apply(const ConstView<T>& x, View<T> y, bool transposed) {
    if (is_sparse()) {
      const auto& graph = *static_cast<const GraphData<T>*>(object_of(known_).get());
      halo_->shift(x, y, transposed, gathered_, [&](const ConstView<T>& from, const View<T>& to) {
        multiply_sparse(transposed ? transposed_rows(graph) : graph.rows, from, to);
      });
    } else if (model_) {
      multiply_drawn(*model_, share().first, weight_, gather(x, Errand::shift), y);
    } else {
      multiply_bits(bits_, weight_, gather(x, Errand::shift), y);
    }
  }

  /// The rows of all ranks, until the next call.
  ConstView<T> gather(const ConstView<T>& x, Errand errand) {
    if (ranks_.size() == 1) {
      return x;
    }
    View<T> whole = resize_view(gathered_, nodes(), x.cols());
    whole.middleRows(share().first, x.rows()) = x;
    channel().exchange(
        {errand, number_}, x.cols(), [&](int) { return std::span(x.data(), x.size()); },
        [&](int from) { return rows_of_rank(whole.data(), starts_, from, x.cols()); });
    return const_view(whole);
  }

  const mpi::Communicator& ranks() const { return ranks_; }

 private:
  Channel& channel() const { return ranks_.channel(); }
  bool is_sparse() const { return !no_halo_; }
  const Csr<T>& rows() const { return *stored_rows(known_); }

  void place(Index own, Index nodes) {
    channel().meet({Errand::partition}, nodes);
    number_ = channel().next_graph();
    for (const Index count : channel().trade(std::vector<Index>(ranks_.size(), own))) {
      starts_.push_back(starts_.back() + count);
    }
    require(starts_.back() == nodes, "the ranks hold ", starts_.back(), " rows in all, but ", nodes,
            " columns; a graph's matrix must be square");
  }

  std::unique_ptr<HaloExchange> connect(std::vector<NodeId> halo) const {
    return std::make_unique<HaloExchange>(ranks_, number_, starts_, std::move(halo));
  }

  /// The columns of the `own` rows are the nodes of the whole.
  void store(const Csr<T>& own) {
    KnownNodes known(share(), nodes());
    for (const NodeId column : own.columns) {
      known.note(column);
    }
    known.number();
    Csr<T> renumbered = renumbered_rows(own, counting_to(own.rows()), known.size(), known);
    refuse_edge_values(renumbered);
    known_ = graph_of(std::move(renumbered));
    halo_ = connect(std::move(known.halo));
  }

  mpi::Communicator ranks_;
  Index number_ = 0;              ///< The same on all ranks, and on no other graph of theirs.
  std::vector<Index> starts_{0};  ///< Each rank's first node, and then the number of nodes.
  Vector<double> latents_;
  T weight_ = 1;
  AnyShift<T> known_;
  std::unique_ptr<HaloExchange> halo_;     ///< Set if `known_` is.
  std::unique_ptr<HaloExchange> no_halo_;  ///< Set if a shift goes by one of the next two.
  BitRows bits_;
  std::optional<EdgeModel> model_;
  Buffer<T> gathered_;
};

}  // namespace graphonet::detail
