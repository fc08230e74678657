#pragma once

#include <algorithm>
#include <graphonet/mpi/communicator.hpp>
#include <graphonet/nn/objective.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// Makes the moments of every batch norm those of the rows of all ranks, so that all update their
/// running statistics alike. Each rank has still normalised by its own.
template <Real T>
void pool_moments(Channel& channel, RunningStatistics<T>& statistics) {
  std::vector<double> sums;
  for (const auto& own : statistics.moments()) {
    sums.push_back(own.count);
    for (std::size_t j = 0; j < own.mean.size(); ++j) {
      const double total = own.count > 0 ? own.count * own.mean[j] : 0;
      sums.insert(sums.end(), {total, own.count > 0 ? own.squares[j] + total * own.mean[j] : 0});
    }
  }
  channel.sum(sums);
  const double* next = sums.data();
  for (auto& all : statistics.moments()) {
    all.count = *next++;
    for (std::size_t j = 0; j < all.mean.size(); ++j, next += 2) {
      all.mean[j] = next[0] / std::max(all.count, 1.0);
      all.squares[j] = std::max(next[1] - next[0] * all.mean[j], 0.0);
    }
  }
}

/// A key of this rank's own, and one that no layer's number leads to.
inline Key key_of_rank(const mpi::Communicator& ranks, Key key) {
  return ranks.rank() == 0 ? key : key.child(std::numeric_limits<Index>::max()).child(ranks.rank());
}

/// `loss.sums`, added over the ranks in one all-reduce.
template <Real T>
LossSums joint_sums(const mpi::Communicator& ranks, const AnyLoss<T>& loss, Workspace<T>& workspace,
                    const Vector<T>& parameters, const Batch<T>& batch, Vector<T>* gradient,
                    ForwardOptions options) {
  const bool partitioned = is_partitioned(batch.graph);
  // Nodes of a partition draw their dropout by their place in the whole. Whole graphs all start at
  // node 0, so they need keys of their own.
  options.key = partitioned ? options.key : key_of_rank(ranks, options.key);
  const Index length = gradient != nullptr ? parameters.size() : 0;
  Vector<double> all = Vector<double>::Zero(length + 3);
  Runner<T>& runner = runner_of(workspace);
  RunningStatistics<T>& statistics = runner.executor.pass.statistics;
  const bool splits_output = is_spread(runner.program().domain_of(runner.program().output()));
  require(!partitioned || !splits_output || !loss.compares_rows,
          "the loss compares the rows of its batch, and so cannot be taken on a partitioned graph");
  if (options.training) {  // Also on a rank that sits this step out.
    require_length(runner.model, parameters);
    statistics.begin_pass(parameters.data());
  }
  if (partitioned || batch.input.cols() > 0 || batch.target.cols() > 0) {
    const LossSums own = loss.sums(workspace, parameters, batch, gradient, options);
    // On a partition, every rank has all the rows of an output on graphs.
    const double share = !partitioned || splits_output || ranks.rank() == 0 ? 1 : 0;
    all.tail<3>() << share * own.loss, share * own.weight, 1;
    if (gradient != nullptr) {
      all.head(length) = gradient->template cast<double>();
    }
  }
  ranks.channel().sum({all.data(), all.data() + all.size()});
  require(all[length + 2] > 0, "no rank has a signal in its batch");
  if (options.training && !statistics.empty() && !partitioned) {
    pool_moments(ranks.channel(), statistics);
    runner.has_measured = true;
  }
  if (gradient != nullptr) {
    *gradient = all.head(length).cast<T>();
  }
  return {all[length], all[length + 1]};
}

}  // namespace detail

namespace mpi {

/// `graphonet::evaluate_loss` over the batches of all ranks: Σ w·ℓ / Σ w, with both sums over all
/// of them. A rank with nothing to add gives an empty `Batch`. Collective, and so are its errors.
template <Real T, Loss<T> L>
double evaluate_loss(const Communicator& ranks, Workspace<T>& workspace,
                     const Vector<T>& parameters, const Batch<T>& batch, const L& loss) {
  return ranks.together([&] {
    return detail::joint_sums<T>(ranks, detail::AnyLoss<T>(loss), workspace, parameters, batch,
                                 nullptr, {})
        .mean();
  });
}

/// The same loss, and in `gradient` its derivative by the parameters, on every rank.
template <Real T, Loss<T> L>
double loss_gradient(const Communicator& ranks, Workspace<T>& workspace,
                     const Vector<T>& parameters, const Batch<T>& batch, const L& loss,
                     Vector<T>& gradient, const ForwardOptions& options = {}) {
  return ranks.together([&] {
    const detail::LossSums sums = detail::joint_sums<T>(ranks, detail::AnyLoss<T>(loss), workspace,
                                                        parameters, batch, &gradient, options);
    return detail::take_mean(sums, workspace, gradient);
  });
}

/// The same. In training it also moves the running statistics in `parameters`, alike on all ranks.
template <Real T, Loss<T> L>
double loss_gradient(const Communicator& ranks, Workspace<T>& workspace, Vector<T>& parameters,
                     const Batch<T>& batch, const L& loss, Vector<T>& gradient,
                     const ForwardOptions& options = {}) {
  const double mean = mpi::loss_gradient(ranks, workspace, std::as_const(parameters), batch, loss,
                                         gradient, options);
  if (options.training) {
    workspace.update_statistics(parameters);
  }
  return mean;
}

}  // namespace mpi
}  // namespace graphonet
