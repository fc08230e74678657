#pragma once

#include <algorithm>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/ops/detail/entry_loops.hpp>
#include <graphonet/ops/detail/row_loops.hpp>
#include <graphonet/ops/detail/step.hpp>

// Sums of rows by group. One thread owns a group, or a fixed part of it, and takes its members in
// order, so no result depends on the number of threads.
//
// A term is called as `term(row, out, add)`, and writes its row to `out` or adds it.
namespace graphonet::detail {

/// About how many scalar operations `work_per_row` comes to for a group.
template <Real T>
Index work_per_group(const RowMap<T>& map, Index work_per_row) {
  return work_per_row * (1 + map.rows() / std::max<Index>(map.groups(), 1));
}

/// out = the sum of `count` terms, on all threads.
template <Real T, class Term>
void sum_terms(Index count, T* out, Index width, bool add, Buffer<T>& scratch, const Term& term) {
  reduce_rows(
      count, width, out, width, scratch,
      [&](Index begin, Index end, T* sums) {
        for (Index row = begin; row < end; ++row) {
          term(row, sums, true);
        }
      },
      add);
}

/// Row g of `out` is the sum of the terms of the rows in group g.
template <Real T, class Term>
void sum_by_group(RowMap<T>& map, const Gradient<T>& out, Buffer<T>& scratch, const Term& term) {
  const Index width = out.to.cols();
  T* const data = View<T>(out.to).data();
  map.list_members();
  // Whichever way this batch takes, a later one of its size may take the other.
  ensure_size(scratch, reduction_scratch(width));
  constexpr Index long_group = 2048;
  if (map.rows() >= long_group * map.groups()) {
    for (Index group = 0; group < map.groups(); ++group) {
      const std::span<const Index> members = map.members(group);
      sum_terms(std::ssize(members), data + group * width, width, out.add, scratch,
                [&](Index k, T* sums, bool add) { term(members[k], sums, add); });
    }
    return;
  }
  for_rows(map.groups(), work_per_group(map, 4 + width), [&](Index group) {
    T* const sum = data + group * width;
    bool add = out.add;
    for (const Index row : map.members(group)) {
      term(row, sum, std::exchange(add, true));
    }
    if (!add) {
      std::fill_n(sum, width, T{0});
    }
  });
}

/// Hands input `k` of `step` a term for each of the `rows` rows in which it was read: summed over
/// all if it was one row for all, and by group if it was gathered.
template <Real T, class Term>
void send_gradient(const Step<T>& step, Index k, Index rows, const Term& term) {
  Gradient<T> gradient = step.gradient(k);
  const Index width = gradient.to.cols();
  T* const data = gradient.to.data();
  if (RowMap<T>* const map = step.gathered_by(k)) {
    sum_by_group(*map, gradient, step.kernel_scratch(), term);
  } else if (step.is_one_row(k)) {
    sum_terms(rows, data, width, gradient.add, step.kernel_scratch(), term);
  } else {
    for_rows(rows, 4 + width, [&](Index row) { term(row, data + row * width, gradient.add); });
  }
}

/// The same, where the terms are the rows of `dy` from its column `first` on.
template <Real T>
void send_columns(const Step<T>& step, Index k, const ConstView<T>& dy, Index first = 0) {
  const Index width = step.width(k);
  if (width == dy.cols() && step.gathered_by(k) == nullptr && !step.is_one_row(k)) {
    const Gradient<T> dx = step.gradient(k);
    dx.add ? add_signal(dy, dx.to) : copy_signal(dy, dx.to);
    return;
  }
  send_gradient(step, k, dy.rows(), [&](Index row, T* out, bool add) {
    copy_row(out, width, add, dy.data() + row * dy.cols() + first);
  });
}

/// Row g of `out` is the entrywise maximum, or with a `sign` of −1 the minimum, of group g of x.
template <Real T>
void extreme_by_group(RowMap<T>& map, const Rows<T>& x, T sign, View<T> out) {
  const Index width = out.cols();
  map.list_members();
  for_rows(map.groups(), work_per_group(map, 4 + width), [&](Index group) {
    T* const best = out.data() + group * width;
    const std::span<const Index> members = map.members(group);
    if (members.empty()) {
      std::fill_n(best, width, T{0});
      return;
    }
    copy_row(best, width, false, x[members.front()]);
    for (const Index row : members.subspan(1)) {
      write_row(best, width, false, [&, other = x[row]](auto at) {
        return sign * at(other) > sign * at(best) ? at(other) : at(best);
      });
    }
  });
}

/// Calls `fill(out)`, which overwrites a matrix, so that the result goes to `gradient`.
template <Real T, class Fill>
void fill_gradient(const Step<T>& step, const Gradient<T>& gradient, const Fill& fill) {
  const View<T> out = gradient.add
                          ? resize_view(step.pass().product, gradient.to.rows(), gradient.to.cols())
                          : gradient.to;
  fill(out);
  if (gradient.add) {
    add_signal(const_view(out), gradient.to);
  }
}

}  // namespace graphonet::detail
