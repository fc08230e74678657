#pragma once

#include <algorithm>
#include <array>
#include <graphonet/cpu/detail/row_loops.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <span>
#include <utility>

namespace graphonet::detail {

/// Where the range of `owner` starts among `count` columns, if each of so many `owners` is to get
/// about as many of the entries in `columns`. A few words or hubs may have most of those.
inline Index first_column(std::span<const NodeId> columns, Index count, Index owner, Index owners) {
  if (owner == 0 || owner == owners) {
    return owner == 0 ? 0 : count;
  }
  std::array<NodeId, 256> sample;
  for (std::size_t k = 0; k < sample.size(); ++k) {
    sample[k] = columns[columns.size() * k / sample.size()];
  }
  NodeId* const chosen = sample.data() + std::ssize(sample) * owner / owners;
  std::nth_element(sample.data(), chosen, sample.data() + sample.size());
  return *chosen;
}

/// y = Sᵀ·x, where S has the given `weights` and the first rows of `pattern`, as many as x has. It
/// needs no transpose, and so suits a pattern that is used once. A thread owns a range of the rows
/// of y, so each sum is taken in one order.
template <Real T>
void multiply_transposed(const Csr<T>& pattern, const T* weights, const ConstView<T>& x,
                         View<T> y) {
  const Index width = x.cols();
  const Index entries = x.rows() > 0 ? pattern.offsets[x.rows()] : 0;
  const Index owners = std::min<Index>(thread_count(), piece_count(entries * width / 4));
  const std::span<const NodeId> columns(pattern.columns.data(), entries);
  parallel_tasks(owners, [&](Index owner) {
    const Index low = first_column(columns, y.rows(), owner, owners);
    const Index high = first_column(columns, y.rows(), owner + 1, owners);
    std::fill(y.data() + low * width, y.data() + high * width, T{0});
    // The owner's entries are picked out first, since a branch on each would go either way.
    struct Picked {
      Index entry;
      Index row;
    };
    std::array<Picked, 256> picked;
    Index count = 0;
    const auto add_picked = [&] {
      for (const auto [entry, row] : std::span(picked).first(std::exchange(count, 0))) {
        write_row(y.data() + pattern.columns[entry] * width, width, true,
                  [weight = weights[entry], from = x.data() + row * width](auto at) {
                    return weight * at(from);
                  });
      }
    };
    for (Index row = 0; row < x.rows(); ++row) {
      for (Index entry = pattern.offsets[row]; entry < pattern.offsets[row + 1]; ++entry) {
        picked[count] = {entry, row};
        const bool is_own = static_cast<std::size_t>(pattern.columns[entry] - low) <
                            static_cast<std::size_t>(high - low);
        count += static_cast<Index>(is_own) & static_cast<Index>(weights[entry] != 0);
        if (count == std::ssize(picked)) {
          add_picked();
        }
      }
    }
    add_picked();
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_transposed)
