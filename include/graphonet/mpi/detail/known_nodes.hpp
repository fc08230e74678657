#pragma once

#include <algorithm>
#include <graphonet/graph/detail/node_map.hpp>
#include <graphonet/mpi/communicator.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Finds a rank's halo, and gives the nodes that it knows their numbers there: see `Halo`.
class KnownNodes {
 public:
  KnownNodes(mpi::Share own, Index nodes) : own_(own), places_(nodes, 0) {}

  bool owns(Index node) const { return node >= own_.first && node < own_.first + own_.count; }

  /// The rank reads `node`.
  void note(Index node) {
    if (!owns(node) && places_.find(node) < 0) {
      places_.set(node, 0);
      halo.push_back(static_cast<NodeId>(node));
    }
  }

  /// Call it after the last `note`.
  void number() {
    std::ranges::sort(halo);
    for (Index k = 0; k < std::ssize(halo); ++k) {
      places_.set(halo[k], own_.count + k);
    }
  }

  Index size() const { return own_.count + std::ssize(halo); }
  Index operator()(Index node) const { return owns(node) ? node - own_.first : places_.find(node); }

  std::vector<NodeId> halo;

 private:
  mpi::Share own_;
  NodeMap places_;
};

/// Those `rows` of `all` and then empty ones, `size` in all. Column c becomes `number(c)`, and is
/// left out if that is negative. Unless `taken` is null, it gets the entry that each comes from.
template <Real T, class Number>
Csr<T> renumbered_rows(const Csr<T>& all, std::span<const Index> rows, Index size,
                       const Number& number, std::vector<Index>* taken = nullptr) {
  Index most = 0;
  for (const Index row : rows) {
    most += all.offsets[row + 1] - all.offsets[row];
  }
  Csr<T> some;
  some.reserve(size, most);
  std::vector<std::pair<Index, Index>> sorted;
  for (const Index row : rows) {
    sorted.clear();
    for (Index entry = all.offsets[row]; entry < all.offsets[row + 1]; ++entry) {
      if (const Index column = number(all.columns[entry]); column >= 0) {
        sorted.emplace_back(column, entry);
      }
    }
    std::ranges::sort(sorted);
    for (const auto& [column, entry] : sorted) {
      some.push(column, all.weights[entry]);
      if (taken != nullptr) {
        taken->push_back(entry);
      }
    }
    some.end_row();
  }
  some.offsets.resize(size + 1, some.entries());
  return some;
}

}  // namespace graphonet::detail
