#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/core/detail/finite.hpp>
#include <graphonet/core/detail/halo.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <graphonet/program/detail/record.hpp>
#include <limits>
#include <numeric>

namespace graphonet::detail {

/// The number of a row in a map.
using RowId = std::int32_t;

/// What a maximum starts from.
template <Real T>
inline constexpr T no_maximum =
    assumes_finite ? std::numeric_limits<T>::lowest() : static_cast<T>(-unbounded);

/// Puts each row of one domain in a group, which is a row of another, or in `absent`. A gather
/// copies from groups to their members, and a scatter goes the other way. Refilling reuses the
/// memory.
template <Real T>
class RowMap {
 public:
  /// Makes room for `rows` rows in `groups` groups. The caller writes the group of each, and then
  /// calls `finish`. With a `batch` of signals, each row and each group stands for that many.
  RowId* begin(Index rows, Index groups, Index batch) {
    constexpr Index most = std::numeric_limits<RowId>::max();
    require(std::max(rows, groups) * batch <= most, "an operation on edges, pairs or graphs has ",
            std::max(rows, groups) * batch, " rows; the limit is ", most);
    rows_ = rows * batch;
    groups_ = groups * batch;
    batch_ = batch;
    has_shares_ = is_weighted_ = false;
    ++version_;
    return ensure_size(group_, rows_);
  }

  /// With `merges`, all signals share the groups.
  void finish(bool merges) {
    RowId* const group = group_.data();
    for (Index row = batch_ > 1 ? rows_ - 1 : absent; row >= 0; --row) {
      const Index own = group[row / batch_];
      group[row] = static_cast<RowId>(own == absent || merges ? own : own * batch_ + row % batch_);
    }
    groups_ /= merges ? batch_ : 1;
    Index descents = 0;
    for (Index row = 1; row < rows_; ++row) {
      descents += group[row] < group[row - 1] ? 1 : 0;
    }
    is_sorted_ = descents == 0;
    links_all_ = std::count(group, group + rows_, absent) == 0;
  }

  /// Makes a mean weigh each row, of those that `begin` had, by `weight(row)`, asked in order.
  template <class Weight>
  void weigh(const Weight& weight) {
    T* const shares = ensure_size(shares_, rows_);
    for (Index row = 0; row < rows_; row += batch_) {
      std::fill_n(shares + row, batch_, static_cast<T>(weight(row / batch_)));
    }
    is_weighted_ = true;
  }

  /// Says that other ranks have members of the groups too, which `join` brings together.
  void spread(const Halo* halo, Transfer join) {
    halo_ = join != Transfer::none ? halo : nullptr;
    join_ = join;
  }
  bool is_spread() const { return halo_ != nullptr; }

  Index rows() const { return rows_; }
  Index groups() const { return groups_; }
  bool is_weighted() const { return is_weighted_; }
  /// Whether the members of each group follow each other, in the groups' order.
  bool is_sorted() const { return is_sorted_; }
  /// The most groups that these rows could have, and still have only a few long ones.
  Index most_long_groups() const {
    constexpr Index long_group = 2048;
    return std::min<Index>(rows_ / long_group, 64);
  }
  bool has_few_long_groups() const { return groups_ <= most_long_groups(); }
  /// Whether no row is `absent`.
  bool links_all() const { return links_all_; }
  Index version() const { return version_; }
  const RowId* group_of() const { return group_.data(); }

  /// What each row counts for in the mean of its group, and 0 if it has none.
  const T* shares() {
    T* const shares = ensure_size(shares_, rows_);
    if (std::exchange(has_shares_, true)) {
      return shares;
    }
    double* const totals = ensure_size(totals_, groups_ + 1) + 1;  // `absent` has one too.
    std::fill_n(totals - 1, groups_ + 1, 0.0);
    for (Index row = 0; row < rows_; ++row) {
      shares[row] = group_[row] == absent ? 0 : is_weighted_ ? shares[row] : 1;
      totals[group_[row]] += shares[row];
    }
    if (is_spread()) {
      join_ == Transfer::sum ? halo_->transfer(join_, View<double>(totals, groups_, 1))
                             : halo_->complete({totals, groups_ / batch_, batch_});
    }
    for (Index row = 0; row < rows_; ++row) {
      const double total = totals[group_[row]];
      shares[row] = static_cast<T>(total > 0 ? shares[row] / total : 0);
    }
    return shares;
  }
  /// The weight of all members of `group` together, after `shares`.
  double total(Index group) const { return totals_[group + 1]; }

 private:
  Index rows_ = 0;
  Index groups_ = 0;
  Index batch_ = 1;
  Index version_ = 0;
  bool is_sorted_ = false;
  bool links_all_ = false;
  bool has_shares_ = false;
  bool is_weighted_ = false;
  const Halo* halo_ = nullptr;
  Transfer join_ = Transfer::none;
  Buffer<RowId> group_;
  Buffer<T> shares_;
  Buffer<double> totals_;
};

/// Two maps from the same rows, as a sparse matrix from the groups of the far one to those of the
/// near one. It has an entry for each row that is in a group of both.
template <Real T>
struct Crossing {
  Csr<T> pattern;            ///< Its weights are for a kernel to fill.
  Buffer<RowId> row_of;      ///< For each entry.
  bool is_in_order = false;  ///< Entry k is row k.
  Index version = absent;    ///< Of the two maps together.

  void refresh(const RowMap<T>& near, const RowMap<T>& far) {
    if (version == near.version() + far.version()) {
      return;
    }
    version = near.version() + far.version();
    const RowId* const to = near.group_of();
    const RowId* const from = far.group_of();
    // Two more than there are groups: the counts move down by one while the entries are placed.
    pattern.offsets.assign(near.groups() + 2, 0);
    std::int64_t* const next = pattern.offsets.data() + 1;
    for (Index row = 0; row < near.rows(); ++row) {
      next[to[row] + 1] += to[row] != absent && from[row] != absent ? 1 : 0;
    }
    std::partial_sum(next, next + near.groups() + 1, next);
    ensure_size(pattern.columns, near.rows());
    ensure_size(pattern.weights, near.rows());
    ensure_size(row_of, near.rows());
    for (Index row = 0; row < near.rows(); ++row) {
      if (to[row] != absent && from[row] != absent) {
        pattern.columns[next[to[row]]] = from[row];
        row_of[next[to[row]]++] = static_cast<RowId>(row);
      }
    }
    pattern.offsets.pop_back();
    is_in_order = near.is_sorted() && pattern.entries() == near.rows();
  }
};

}  // namespace graphonet::detail
