#pragma once

#include <algorithm>
#include <graphonet/cpu/detail/row_loops.hpp>
#include <graphonet/graph/detail/csr.hpp>

namespace graphonet::detail {

/// y = Sᵀ·x, where S has the given `weights` and the first rows of `pattern`, as many as x has. It
/// needs no transpose, and so suits a pattern that is used once. A thread owns a range of the rows
/// of y, so each sum is taken in one order.
template <Real T>
void multiply_transposed(const Csr<T>& pattern, const T* weights, const ConstView<T>& x,
                         View<T> y) {
  const Index width = x.cols();
  const Index entries = x.rows() > 0 ? pattern.offsets[x.rows()] : 0;
  const Index owners = std::min<Index>(thread_count(), piece_count(entries * width / 4));
  parallel_tasks(owners, [&](Index owner) {
    const Index low = y.rows() * owner / owners;
    const Index high = y.rows() * (owner + 1) / owners;
    std::fill(y.data() + low * width, y.data() + high * width, T{0});
    for (Index row = 0; row < x.rows(); ++row) {
      for (Index entry = pattern.offsets[row]; entry < pattern.offsets[row + 1]; ++entry) {
        const Index column = pattern.columns[entry];
        if (const T weight = weights[entry]; column >= low && column < high && weight != 0) {
          write_row(y.data() + column * width, width, true,
                    [weight, from = x.data() + row * width](auto at) { return weight * at(from); });
        }
      }
    }
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_transposed)
