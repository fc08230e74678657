#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <graphonet/core/error.hpp>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <vector>

// Every transfer starts with a meeting: a small all-reduce in which each rank says what it is about
// to do, or that it has failed. A rank that fails therefore knows which call the others will make
// next, wherever they are, and can hand them its message there.
namespace graphonet::detail {

/// An error that every rank throws from the same meeting, so that none needs to be told of it.
class SharedError : public Error {
 public:
  SharedError(const void* channel, const std::string& message)
      : Error(message), channel_(channel) {}

  /// Only the ranks of that channel have it.
  bool came_from(const void* channel) const { return channel == channel_; }

 private:
  const void* channel_;
};

/// What a rank comes to a meeting for.
enum class Errand : std::uint8_t {
  finish,
  sum,
  maximum,
  broadcast,
  partition,
  shift,
  shift_back,
  gather
};

/// An errand, and the number of the partitioned graph that it is for, if any.
struct Purpose {
  Errand errand;
  Index graph = 0;
};

/// The library's own copy of a communicator. Nothing throws between a meeting and its transfer.
class Channel {
 public:
  explicit Channel(MPI_Comm communicator) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    require(started != 0 && ended == 0, "a communicator needs MPI_Init first, and no MPI_Finalize");
    require(communicator != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    MPI_Comm_test_inter(communicator, &joins_two_groups);
    require(
        joins_two_groups == 0,
        "the communicator is an intercommunicator; make one group of it with MPI_Intercomm_merge");
    require(MPI_Comm_dup(communicator, &own_) == MPI_SUCCESS, "MPI cannot copy the communicator");
    // When a transfer itself fails, there is no way left to tell the others.
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(own_, &rank_);
    MPI_Comm_size(own_, &size_);
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0) {
      MPI_Comm_free(&own_);
    }
  }

  int rank() const { return rank_; }
  int size() const { return size_; }
  Index bytes_sent() const { return bytes_sent_; }

  /// MPI counts in `int`, so longer messages go in pieces. All ranks must set the same.
  void set_piece(Index elements) { piece_ = elements; }

  /// The number of a new partitioned graph, from 1. Call it straight after a meeting, which all
  /// ranks pass or none does, so that they count alike.
  Index next_graph() { return ++graphs_; }

  /// Throws on all ranks if one has failed, or unless all give the same arguments.
  void meet(Purpose purpose, Index count, const std::optional<std::string>& failure = {}) {
    // The errand is in the high bits, so the extremes differ in it whenever any two ranks do.
    constexpr int graph_bits = 56;
    const auto errand = static_cast<std::int64_t>(purpose.errand);
    const std::int64_t code = (errand << graph_bits) + purpose.graph;
    std::array<std::int64_t, 5> most{failure ? size_ - rank_ : 0, code, -code, count, -count};
    MPI_Allreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_INT64_T, MPI_MAX, own_);
    if (most[0] != 0) {
      const int failed = size_ - static_cast<int>(most[0]);
      std::array<char, 4096> message{};
      failure.value_or("").copy(message.data(), message.size() - 1);
      MPI_Bcast(message.data(), message.size(), MPI_CHAR, failed, own_);
      throw SharedError(this, text("rank ", failed, ": ", message.data()));
    }
    constexpr std::array names{"the end of the work", "a sum",           "a maximum",
                               "a broadcast",         "a new partition", "a shift",
                               "a transposed shift",  "a gather"};
    const std::int64_t highest = most[1] >> graph_bits;
    const std::int64_t lowest = -most[2] >> graph_bits;
    if (highest != lowest) {
      throw SharedError(this, text("the ranks are out of step: one has come to ", names[highest],
                                   " and another to ", names[lowest]));
    }
    if (most[1] != -most[2]) {
      const std::int64_t base = errand << graph_bits;
      throw SharedError(
          this, text("the ranks have come to ", names[errand], " on different graphs: partitions ",
                     -most[2] - base, " and ", most[1] - base, ", in the order of their making"));
    }
    if (most[3] != -most[4]) {
      throw SharedError(this, text("the ranks disagree on the size of ", names[errand],
                                   ": one has ", -most[4], " and another ", most[3]));
    }
  }

  /// Runs `work`, and takes whatever it throws to the next meeting.
  template <class Work>
  void guard(const Work& work) {
    std::optional<std::string> failure;
    try {
      work();
    } catch (const SharedError& error) {
      if (error.came_from(this)) {
        throw;
      }
      failure = error.what();
    } catch (const std::bad_alloc&) {
      failure = "out of memory";
    } catch (const std::exception& error) {
      failure = error.what();
    } catch (...) {
      failure = "an exception that is not a std::exception";
    }
    meet({Errand::finish}, 0, failure);
  }

  /// Replaces `values` by their sums over the ranks, or by the largest.
  template <std::floating_point Value>
  void combine(std::span<Value> values, bool takes_largest) {
    meet({takes_largest ? Errand::maximum : Errand::sum}, std::ssize(values));
    in_pieces(values, [&](Value* first, int count) {
      MPI_Allreduce(MPI_IN_PLACE, first, count, std::same_as<Value, float> ? MPI_FLOAT : MPI_DOUBLE,
                    takes_largest ? MPI_MAX : MPI_SUM, own_);
    });
    bytes_sent_ += size_ > 1 ? std::ssize(std::as_bytes(values)) : 0;
  }

  void sum(std::span<double> values) { combine(values, false); }

  Index maximum(std::int64_t value) {
    meet({Errand::maximum}, 1);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, own_);
    return value;
  }

  /// Replaces `values` by those of rank 0.
  template <class Value>
  void broadcast(std::span<Value> values) {
    meet({Errand::broadcast}, std::ssize(values));
    in_pieces(std::as_writable_bytes(values),
              [&](std::byte* first, int count) { MPI_Bcast(first, count, MPI_BYTE, 0, own_); });
  }

  /// Sends the span `outgoing(r)` to each other rank r, and fills `incoming(r)` from it. The
  /// meeting compares `purpose` and `count`.
  template <class Outgoing, class Incoming>
  void exchange(Purpose purpose, Index count, const Outgoing& outgoing, const Incoming& incoming) {
    Index pieces = 0;
    for (int other = 0; other < size_; ++other) {
      pieces += 2 + (outgoing(other).size_bytes() + incoming(other).size_bytes()) / piece_;
    }
    requests_.clear();
    requests_.reserve(pieces);
    meet(purpose, count);
    // Each rank starts with its neighbour, so that they do not all write to rank 0 first.
    for (int step = 1; step < size_; ++step) {
      const int from = (rank_ + size_ - step) % size_;
      const int to = (rank_ + step) % size_;
      in_pieces(std::as_writable_bytes(incoming(from)), [&](std::byte* first, int bytes) {
        MPI_Irecv(first, bytes, MPI_BYTE, from, 0, own_, &requests_.emplace_back());
      });
      in_pieces(std::as_bytes(outgoing(to)), [&](const std::byte* first, int bytes) {
        MPI_Isend(first, bytes, MPI_BYTE, to, 0, own_, &requests_.emplace_back());
        bytes_sent_ += bytes;
      });
    }
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }

  /// Entry r of the result is what rank r has in `values` for this one.
  std::vector<Index> trade(const std::vector<Index>& values) {
    std::vector<Index> received = values;
    exchange(
        {Errand::partition}, 0, [&](int to) { return std::span(&values[to], 1); },
        [&](int from) { return std::span(&received[from], 1); });
    return received;
  }

 private:
  template <class Value, class Transfer>
  void in_pieces(std::span<Value> values, const Transfer& transfer) const {
    for (Index first = 0; first < std::ssize(values); first += piece_) {
      transfer(values.data() + first,
               static_cast<int>(std::min(piece_, std::ssize(values) - first)));
    }
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  Index piece_ = Index{1} << 27;
  Index bytes_sent_ = 0;
  Index graphs_ = 0;
  std::vector<MPI_Request> requests_;
};

}  // namespace graphonet::detail
