#pragma once

#include <algorithm>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/ops/detail/signature.hpp>
#include <numeric>
#include <span>

namespace graphonet::detail {

/// Puts each row of one domain in a group, which is a row of another, or in `absent`. A gather
/// copies from groups to their members, and a reduction goes the other way. Refilling reuses the
/// memory.
template <Real T>
class RowMap {
 public:
  /// Asks `group_of(row)` for each of `rows` rows in order. With a `batch` of signals, each row and
  /// each group stands for that many.
  template <class GroupOf>
  void fill(Index rows, Index groups, Index batch, const GroupOf& group_of) {
    rows_ = rows * batch;
    groups_ = groups * batch;
    has_members_ = has_shares_ = is_weighted_ = false;
    Index* next = ensure_size(group_, rows_);
    for (Index row = 0; row < rows; ++row) {
      const Index group = group_of(row);
      for (Index signal = 0; signal < batch; ++signal) {
        *next++ = group == absent ? absent : group * batch + signal;
      }
    }
  }

  /// Makes a mean weigh each row, of the `rows` that `fill` had, by `weights`.
  template <class Weight>
  void weigh(const Weight* weights, Index batch) {
    T* const shares = ensure_size(shares_, rows_);
    for (Index row = 0; row < rows_; ++row) {
      shares[row] = static_cast<T>(weights[row / batch]);
    }
    is_weighted_ = true;
  }

  Index rows() const { return rows_; }
  Index groups() const { return groups_; }
  bool is_weighted() const { return is_weighted_; }
  const Index* group_of() const { return group_.data(); }

  /// Must precede `members`, on one thread. A map that only gathers never needs it.
  void list_members() {
    if (has_members_) {
      return;
    }
    Index* const starts = ensure_size(starts_, groups_ + 2);
    Index* const members = ensure_size(members_, rows_);
    std::fill_n(starts, groups_ + 2, 0);
    for (Index row = 0; row < rows_; ++row) {
      if (group_[row] != absent) {
        ++starts[group_[row] + 2];
      }
    }
    std::partial_sum(starts, starts + groups_ + 2, starts);
    for (Index row = 0; row < rows_; ++row) {
      if (group_[row] != absent) {
        members[starts[group_[row] + 1]++] = row;
      }
    }
    has_members_ = true;
  }

  /// The rows of `group`, in increasing order.
  std::span<const Index> members(Index group) const {
    return {members_.data() + starts_[group], members_.data() + starts_[group + 1]};
  }

  /// What each row counts for in the mean of its group.
  const T* shares() {
    list_members();
    T* const shares = ensure_size(shares_, rows_);
    for (Index group = 0; !has_shares_ && group < groups_; ++group) {
      double total = 0;
      for (const Index row : members(group)) {
        shares[row] = is_weighted_ ? shares[row] : 1;
        total += shares[row];
      }
      const auto inverse = static_cast<T>(total > 0 ? 1 / total : 0);
      for (const Index row : members(group)) {
        shares[row] *= inverse;
      }
    }
    has_shares_ = true;
    return shares;
  }

 private:
  Index rows_ = 0;
  Index groups_ = 0;
  bool has_members_ = false;
  bool has_shares_ = false;
  bool is_weighted_ = false;
  Buffer<Index> group_;
  Buffer<Index> starts_;
  Buffer<Index> members_;
  Buffer<T> shares_;
};

}  // namespace graphonet::detail
