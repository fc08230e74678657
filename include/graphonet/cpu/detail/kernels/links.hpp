#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <graphonet/core/detail/reduce_rows.hpp>
#include <graphonet/cpu/detail/call.hpp>
#include <graphonet/cpu/detail/transposed_product.hpp>
#include <graphonet/shift/detail/sparse_kernel.hpp>
#include <span>

// The kernels that take rows to the groups that they are linked to.
namespace graphonet::detail {

/// The first group of `owner` among `owners`, such that each gets about as many of the call's rows.
template <Real T>
Index first_owned(const Call<T>& call, Index owner, Index owners) {
  const RowMap<T>& map = call.map();
  const std::span<const RowId> group_of(map.group_of() + call.top, call.rows);
  const bool is_inner = owner > 0 && owner < owners;
  return std::max<Index>(map.is_sorted() && is_inner
                             ? group_of[call.rows * owner / owners]
                             : first_column(group_of, map.groups(), owner, owners),
                         0);
}

/// `scatter_rows` for short rows that are all to be taken. If the members of each group follow each
/// other, each row waits for the last, so several stretches of groups then go side by side.
template <Index Width, Real T, class Join>
void scatter_short_rows(const T* x, const RowId* group_of, Index begin, Index end, bool are_sorted,
                        T* y, const Join& join) {
  const auto take = [&](Index row) {
    T* const out = y + group_of[row] * Width;
    if constexpr (Width == 1) {
      *out = join(*out, x[row]);
    } else {
      typename PackOf<T, Width * sizeof(T)>::Type sum;
      decltype(sum) term;
      std::memcpy(&sum, out, sizeof sum);
      std::memcpy(&term, x + row * Width, sizeof term);
      sum = join(sum, term);
      std::memcpy(out, &sum, sizeof sum);
    }
  };
  constexpr Index stretches = 4;
  std::array<Index, stretches + 1> starts{begin};
  Index shortest = end - begin;
  for (Index k = 1; k <= stretches; ++k) {
    const Index near = are_sorted ? begin + (end - begin) * k / stretches : end;
    starts[k] = near == end ? end
                            : std::lower_bound(group_of + begin, group_of + near, group_of[near]) -
                                  group_of;
    shortest = std::min(shortest, starts[k] - starts[k - 1]);
  }
  for (Index step = 0; step < shortest; ++step) {
#pragma GCC unroll 4
    for (Index k = 0; k < stretches; ++k) {
      take(starts[k] + step);
    }
  }
  for (Index k = 0; k < stretches; ++k) {
    for (Index row = starts[k] + shortest; row < starts[k + 1]; ++row) {
      take(row);
    }
  }
}

/// y[group] = `join(y[group], x[row])` for those of the rows `begin` to `end` whose groups lie in
/// `low` to `high`, in order.
template <Real T, class Join>
void scatter_rows(const Rows<T>& x, const RowId* group_of, Index begin, Index end, Index low,
                  Index high, T* y, const Join& join) {
  const Index width = x.width;
  // The rows are picked out first, since a branch on each would go either way.
  constexpr Index batch = 256;
  std::array<RowId, batch> own;
  for (Index top = begin; top < end; top += batch) {
    Index count = 0;
    for (Index row = top; row < std::min(top + batch, end); ++row) {
      own[count] = static_cast<RowId>(row);
      count += static_cast<std::size_t>(group_of[row] - low) < static_cast<std::size_t>(high - low);
    }
    for (Index k = 0; k < count; ++k) {
      T* const out = y + group_of[own[k]] * width;
      write_row(out, width, false,
                [&, from = x[own[k]]](auto at) { return join(at(out), at(from)); });
    }
  }
}

/// Joins the call's rows to their groups, which at first hold `start`. One that still does in the
/// end gets 0, unless other ranks may add to it. A thread owns a range of groups and takes their
/// members in order, so no bit depends on the number of threads.
template <Real T, class Join>
void scatter(const Call<T>& call, T start, const Join& join) {
  const RowMap<T>& map = call.map();
  const RowId* const group_of = map.group_of() + call.top;
  const Rows<T> x = call.input(0);
  T* const y = call.whole_output().data();
  // Unless the rows are sorted, each owner looks at all of them, which short ones do not repay.
  const Index work = call.rows * (map.is_sorted() ? 6 + x.width : x.width > 4 ? x.width : 0);
  const Index owners = std::min<Index>(thread_count(), piece_count(work));
  parallel_tasks(owners, [&](Index owner) {
    const Index low = first_owned(call, owner, owners);
    const Index high = first_owned(call, owner + 1, owners);
    std::fill_n(y + low * x.width, call.top == 0 ? (high - low) * x.width : 0, start);
    const auto first_row = [&](Index group, Index unsorted) {
      return map.is_sorted() ? std::lower_bound(group_of, group_of + call.rows, group) - group_of
                             : unsorted;
    };
    const Index begin = first_row(low, 0);
    const Index end = first_row(high, call.rows);
    const auto take_short = [&](auto width) {
      if constexpr (width <= lanes<T>) {
        scatter_short_rows<width>(x.data, group_of, begin, end, map.is_sorted(), y, join);
      }
    };
    if (!(map.is_sorted() || map.links_all()) || x.width > lanes<T> ||
        !with_short_width(x.width, take_short)) {
      scatter_rows(x, group_of, begin, end, low, high, y, join);
    }
    if (start != 0 && !map.is_spread() && call.top + call.rows == map.rows()) {
      std::replace(y + low * x.width, y + high * x.width, start, T{0});
    }
  });
}

// A few long groups would leave threads idle, so those are summed in parts. Whichever way this pass
// takes, a later one of its size may take the other.
template <Real T>
void compute(Is<"scatter_sum">, const Call<T>& call) {
  const RowMap<T>& map = call.map();
  const auto add = [](auto sum, auto term) { return sum + term; };
  Buffer<T>& parts = *call.memory;
  ensure_size(parts, reduction_scratch(map.most_long_groups() * call.width()));
  if (!map.has_few_long_groups()) {
    scatter(call, T{0}, add);
    return;
  }
  const Rows<T> x = call.input(0);
  reduce_rows(
      call.rows, 4 + x.width, call.whole_output().data(), map.groups() * x.width, parts,
      [&](Index begin, Index end, T* sums) {
        scatter_rows(x, map.group_of() + call.top, begin, end, 0, map.groups(), sums, add);
      },
      call.top > 0);
}

template <Real T>
void compute(Is<"scatter_max">, const Call<T>& call) {
  scatter(call, no_maximum<T>, [](auto best, auto other) { return other > best ? other : best; });
}

template <Real T>
void compute(Is<"shares">, const Call<T>& call) {
  std::copy_n(call.map().shares(), call.map().rows(), call.whole_output().data());
}

// A few rows' weights are put in the order of the entries just before they are used.
template <Real T>
void compute(Is<"weighted_sum">, const Call<T>& call) {
  Crossing<T>& crossing = call.pass.topology.crossing(call.record->map, call.record->far_map);
  const Csr<T>& pattern = crossing.pattern;
  const ConstView<T> p = call.whole_input(0);
  const T* const x = call.whole_input(1).data();
  T* const y = call.whole_output().data();
  const Index heads = p.cols();
  const Index width = call.width();
  const Index each = width / heads;
  const bool is_ready = crossing.is_in_order && heads == 1;
  T* const ordered = crossing.pattern.weights.data();
  parallel_rows(pattern, heads * (4 + each / 4), [&](Index begin, Index end) {
    constexpr Index cached_rows = 64;
    for (Index top = begin; top < end; top += cached_rows) {
      const Index next = std::min(top + cached_rows, end);
      for (Index head = 0; head < heads; ++head) {
        for (Index entry = pattern.offsets[top]; !is_ready && entry < pattern.offsets[next];
             ++entry) {
          ordered[entry] = p.data()[crossing.row_of[entry] * heads + head];
        }
        gather_rows<T>({&pattern, is_ready ? p.data() : ordered, x + head * each, width,
                        y + head * each, width},
                       each, top, next);
      }
    }
  });
}

template <Real T>
void compute(Is<"edge_weights">, const Call<T>& call) {
  Topology<T>& topology = call.pass.topology;
  const Buffer<T>& weights = topology.edges(call.record->domain, SelfLoops::as_given).weights;
  View<T> y = call.whole_output();
  for_rows(y.rows(), 2, [&](Index row) { y(row, 0) = weights[row / topology.batch()]; });
}

}  // namespace graphonet::detail
