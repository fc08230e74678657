#pragma once

#include <algorithm>
#include <graphonet/core/detail/caches.hpp>
#include <graphonet/ops/linear.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// What a `RowChain` does with one of its values.
struct ChainRole {
  bool is_fixed = false;      ///< An input that all rows share, such as a weight.
  bool is_gathered = false;   ///< An input whose rows are those of another domain.
  bool is_copied = false;     ///< Gathered, for an operation that cannot look rows up.
  bool is_read_back = false;  ///< A backward rule reads it.
  bool is_redone = false;     ///< It is read back, or leads to a value that is.
  /// The gradient of a gathered input is summed by group when all blocks are done. This is the
  /// value whose gradient is stored for that: the input itself, or the sum that it is a term of.
  Index summed_from = absent;
  bool stores_gradient = false;
};

/// The values of a `RowChain`, its inputs first and its output last, and how they lie in memory.
template <Real T>
class ChainLayout {
 public:
  ChainLayout(std::vector<Node<T>> values, const std::vector<Operand>& operands,
              const CacheSizes& caches);

  Index last() const { return std::ssize(nodes) - 1; }

  std::vector<Node<T>> nodes;
  Index inputs;
  std::vector<ChainRole> roles;
  Index work_per_row = 0;
  Index block_rows = 0;      ///< So many rows of all values and gradients fit in a core's cache.
  Index most_kept_rows = 0;  ///< With more, what is read back is computed again, and not kept.

 private:
  void note_reads(Index value, std::vector<Index>& uses);
};

template <Real T>
[[gnu::cold]] ChainLayout<T>::ChainLayout(std::vector<Node<T>> values,
                                          const std::vector<Operand>& operands,
                                          const CacheSizes& caches)
    : nodes(std::move(values)), inputs(std::ssize(operands)), roles(nodes.size()) {
  for (Index k = 0; k < inputs; ++k) {
    roles[k].is_fixed = nodes[k].domain != nodes.back().domain;
    roles[k].is_gathered = operands[k].map != absent;
  }
  std::vector<Index> uses(nodes.size());
  for (Index value = last(); value >= inputs; --value) {
    note_reads(value, uses);
  }
  Index row_bytes = 0;
  Index kept_bytes = 1;
  for (Index value = 0; value <= last(); ++value) {
    ChainRole& role = roles[value];
    if (role.is_gathered) {
      role.summed_from = uses[value] == 1 && role.summed_from != absent ? role.summed_from : value;
      roles[role.summed_from].stores_gradient = true;
    }
    const Index bytes = role.is_fixed ? 0 : nodes[value].width * Index{sizeof(T)};
    row_bytes += 2 * bytes;
    kept_bytes += value >= inputs && value < last() && role.is_read_back ? bytes : 0;
  }
  // A block is a whole number of the product's, and short enough for a reduction to take it whole.
  constexpr Index unit = 48;
  block_rows = unit * std::clamp<Index>(caches.own / row_bytes / unit, 3, 5);
  most_kept_rows = std::min(caches.last / 2, Index{1} << 24) / kept_bytes;
}

template <Real T>
[[gnu::cold]] void ChainLayout<T>::note_reads(Index value, std::vector<Index>& uses) {
  const Node<T>& node = nodes[value];
  const bool multiplies = node.template as<LinearMap>() != nullptr;
  ChainRole& role = roles[value];
  role.is_read_back |= node.traits.reads_output;
  role.is_redone = value != last() && (role.is_redone || role.is_read_back);
  work_per_row +=
      4 + node.width + (multiplies ? nodes[node.inputs[0].value].width * node.width / 8 : 0);
  for (Index k = 0; k < std::ssize(node.inputs); ++k) {
    ChainRole& read = roles[node.inputs[k].value];
    ++uses[node.inputs[k].value];
    read.is_copied |= read.is_gathered && k < node.traits.gathers_from;
    read.is_read_back |= k < node.traits.inputs_read;
    read.is_redone |= role.is_redone;
    read.summed_from = read.is_gathered && multiplies && k >= 2 ? value : absent;
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::ChainLayout)
