#pragma once

#include <graphonet/mpi/detail/parcel.hpp>
#include <graphonet/mpi/train.hpp>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {
namespace mpi {

/// One rank's part of a batch: see `distribute`.
template <Real T = float>
class DistributedBatch {
 public:
  /// What this rank gives to a `Workspace`, or to `mpi::loss_gradient`.
  const Batch<T>& batch() const& { return batch_; }
  /// The same of a temporary, as a copy.
  Batch<T> batch() const&& { return batch(); }

  /// For each row that this rank has of an input or an output on `domain`, its number in the whole
  /// batch. Throws unless the ranks have shared those rows out.
  std::vector<Index> rows(const Domain& domain = {}) const {
    const detail::DomainPiece<T>* const part = piece_.find(domain);
    detail::require(part != nullptr && part->is_listed, "the ranks have not shared out the ",
                    domain.text());
    return part->numbers;
  }

  /// An output or an input's gradient on `domain`, of which `x` is this rank's rows, with all its
  /// rows in their first order. Collective. Throws on a wrong shape.
  Matrix<T> gather(const Matrix<T>& x, const Domain& domain = {}) const {
    const detail::DomainPiece<T>* const part = piece_.find(domain);
    return part == nullptr ? x : ranks_.together([&] {
      const std::vector<Index> own = rows(domain);
      detail::require(x.rows() == std::ssize(own), "the signal has ", x.rows(),
                      " rows, but this rank has ", own.size(), " ", domain.text());
      Matrix<T> all = Matrix<T>::Zero(part->whole, x.cols());
      for (Index row = 0; row < x.rows(); ++row) {
        all.row(own[row]) = x.row(row);
      }
      ranks_.channel().combine(std::span(all.data(), all.size()), false);
      return all;
    });
  }

  /// See `Source`: it is the same batch every time.
  Batch<T> operator()(Index /*nodes*/, Key /*key*/) const { return batch_; }
  /// See `Settings`. On rank 0 they hold digests of the whole batch, so that a checkpoint suits any
  /// number of ranks.
  Settings settings() const { return of_whole_; }

  /// \cond
  DistributedBatch(Communicator ranks, Batch<T> own, detail::Piece<T> piece, Settings of_whole)
      : ranks_(std::move(ranks)),
        batch_(std::move(own)),
        piece_(std::move(piece)),
        of_whole_(std::move(of_whole)) {}
  const detail::Piece<T>& piece() const { return piece_; }
  /// \endcond

 private:
  Communicator ranks_;
  Batch<T> batch_;
  detail::Piece<T> piece_;
  Settings of_whole_;
};

}  // namespace mpi

namespace detail {

template <Real T>
mpi::DistributedBatch<T> distribute_batch(const mpi::Communicator& ranks, const Model<T>& model,
                                          const Batch<T>& whole, const NodeReader<T>& read_nodes) {
  std::string reads;
  for (const RowSet& domain : data_of(model).program.domains) {
    reads += text('[', domain.text(), ']');
  }
  require_same_as_root(ranks.channel(), "run different models",
                       text(model.parameter_count(), " parameters, on ", reads));
  std::optional<Cutter<T>> cutter;
  std::vector<mpi::Share> shares;
  if (ranks.rank() == 0) {
    const Graph<T> graph = listed_graph(whole.graph);
    require_whole_shapes(model, whole, graph, static_cast<bool>(read_nodes));
    std::vector<Index> order = locality_order(graph);
    shares = balanced_shares(rows(graph), order, ranks.size());
    cutter.emplace(whole, graph, std::move(order));
  }
  // Rank 0 holds one parcel at a time, and its own last.
  Parcel<T> own(model);
  for (int to = ranks.size() - 1; to >= 0; --to) {
    Parcel<T> parcel(model);
    if (cutter) {
      cutter->cut(shares[to], parcel.piece);
      parcel.fill(model, whole, read_nodes);
    }
    parcel.travel({ranks.channel(), 0, to});
    if (to == ranks.rank()) {
      own = std::move(parcel);
    }
  }
  Batch<T> batch = own.unpack(ranks, model);
  return {ranks, std::move(batch), std::move(own.piece),
          cutter ? batch_settings(whole) : Settings()};
}

}  // namespace detail

namespace mpi {

/// Shares out all that `model` reads of `whole`, which only rank 0 needs to have. Each rank gets a
/// run of the nodes in their `locality_order`, with about equal work, and the edges and pairs that
/// end in them. The rows of graphs and of other sets of nodes go to all. Afterwards `whole` may be
/// freed. Collective. Throws if it lacks what the model reads, on a wrong shape, and on seeds.
template <Real T>
DistributedBatch<T> distribute(const Communicator& ranks, const Model<T>& model,
                               const std::type_identity_t<Batch<T>>& whole) {
  return ranks.together([&] { return detail::distribute_batch<T>(ranks, model, whole, {}); });
}

/// Trains on the same distributed batch in every epoch.
template <Real T, Loss<T> L, Optimizer<T> O>
TrainResult train(const Communicator& ranks, const Model<T>& model, Vector<T>& parameters,
                  const DistributedBatch<T>& part, const L& loss, const O& optimizer,
                  const std::type_identity_t<TrainOptions<T>>& options = {}) {
  return mpi::train(ranks, model, parameters, part, FixedSize{part.piece().domains[0].whole}, loss,
                    optimizer, options);
}

}  // namespace mpi
}  // namespace graphonet
