#pragma once

#include <bit>
#include <graphonet/graphon/detail/sampling/sample_rows.hpp>
#include <graphonet/mpi/communicator.hpp>
#include <graphonet/mpi/detail/sparse_rows.hpp>
#include <graphonet/shift/detail/bit_kernel.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// One rank's rows of S, in any storage. Making one, and applying it, are collective.
template <Real T>
class GraphPart {
 public:
  /// `rows` follow those of the rank before, and their columns are all `nodes` of the graph.
  GraphPart(mpi::Communicator ranks, Csr<T> rows, Index nodes, bool symmetric)
      : ranks_(std::move(ranks)) {
    place(rows.rows(), nodes);
    sparse_.emplace(channel(), starts_, std::move(rows), symmetric);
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
    if (storage == EdgeStorage::bits) {
      bits_ = sample_bit_rows(model, first, first + count);
    } else if (storage == EdgeStorage::sparse) {
      sparse_.emplace(channel(), starts_, sample_sparse_rows(model, first, first + count, weight_),
                      true);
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
    return 8 * latents_.size() + bits_.bytes() + (sparse_ ? sparse_->bytes() : 0) +
           (model_ ? model_->bytes() : 0);
  }

  std::span<const T> loops(Index node) const {
    return sparse_ ? sparse_->loops(node) : std::span<const T>();
  }

  void apply(const ConstView<T>& x, View<T> y, bool transposed) {
    if (sparse_) {
      sparse_->apply(channel(), number_, x, y, transposed);
    } else if (model_) {
      multiply_drawn(*model_, share().first, weight_, gather(x, Errand::shift), y);
    } else {
      multiply_bits(bits_, weight_, gather(x, Errand::shift), y);
    }
  }

  /// As in `ShiftTable`, over all ranks.
  double most_negative(const T* left, const T* right) {
    const double own = sparse_ ? sparse_->most_negative(channel(), number_, left, right) : 0;
    // Doubles that are not negative are in the order of their bits.
    return std::bit_cast<double>(ranks_.maximum(std::bit_cast<Index>(own)));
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

  void place(Index own, Index nodes) {
    channel().meet({Errand::partition}, nodes);
    number_ = channel().next_graph();
    for (const Index count : channel().trade(std::vector<Index>(ranks_.size(), own))) {
      starts_.push_back(starts_.back() + count);
    }
    require(starts_.back() == nodes, "the ranks hold ", starts_.back(), " rows in all, but ", nodes,
            " columns; a graph's matrix must be square");
  }

  mpi::Communicator ranks_;
  Index number_ = 0;              ///< The same on all ranks, and on no other graph of theirs.
  std::vector<Index> starts_{0};  ///< Each rank's first node, and then the number of nodes.
  Vector<double> latents_;
  T weight_ = 1;
  BitRows bits_;
  std::optional<SparseRows<T>> sparse_;
  std::optional<EdgeModel> model_;  ///< Kept only for matrix-free storage.
  Buffer<T> gathered_;
};

}  // namespace graphonet::detail
