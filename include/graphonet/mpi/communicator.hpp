#pragma once

#include <algorithm>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/mpi/detail/channel.hpp>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace graphonet {
namespace detail {

/// Where the share of `rank` starts, when the first ranks take one more than the others.
constexpr Index share_start(Index total, Index rank, Index ranks) {
  return rank * (total / ranks) + std::min(rank, total % ranks);
}

}  // namespace detail

/// Training and shifts across processes. A *collective* call must be made by every rank, in the
/// same order, and by one thread of each.
namespace mpi {

/// The consecutive nodes or signals that one rank holds.
struct Share {
  Index first = 0;  ///< The number of the first, among all.
  Index count = 0;  ///< It may be 0.
};

/// The processes that work together. Copies are the same group.
class Communicator {
 public:
  /// Duplicates `communicator`, so that the caller's own messages are never met. Collective.
  /// Throws if it is null or an intercommunicator, or MPI is not running.
  explicit Communicator(MPI_Comm communicator)
      : channel_(std::make_shared<detail::Channel>(communicator)) {}

  /// This process's number, from 0.
  int rank() const { return channel_->rank(); }
  /// The number of processes.
  int size() const { return channel_->size(); }
  /// The bytes that this rank has sent in shifts and partitions, and handed to sums, so far.
  Index bytes_sent() const { return channel_->bytes_sent(); }

  /// This rank's part of `total` things. Parts differ by at most 1. Throws if `total` is negative.
  Share share(Index total) const {
    detail::require(total >= 0, "cannot share out ", total, " things");
    const Index first = detail::share_start(total, rank(), size());
    return {first, detail::share_start(total, rank() + 1, size()) - first};
  }

  /// The sum of `value` over the ranks. Collective.
  double sum(double value) const {
    channel_->sum({&value, 1});
    return value;
  }

  /// The largest `value` of any rank. Collective.
  Index maximum(Index value) const { return channel_->maximum(value); }

  /// Returns `work()`. If that throws on any rank, then every rank throws an `Error` with the
  /// number and the message of the lowest that failed: from its next collective call in this
  /// namespace, or else from here. The communicator can be used again afterwards. Collective.
  template <class Work>
  std::invoke_result_t<const Work&> together(const Work& work) const {
    if constexpr (std::is_void_v<decltype(work())>) {
      channel_->guard(work);
    } else {
      std::optional<decltype(work())> result;
      channel_->guard([&] { result.emplace(work()); });
      return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): else it threw.
    }
  }

  /// \cond
  detail::Channel& channel() const { return *channel_; }
  /// \endcond

 private:
  detail::Holder<detail::Channel> channel_;
};

}  // namespace mpi
}  // namespace graphonet
