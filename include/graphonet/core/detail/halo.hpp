#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/types.hpp>
#include <vector>

// On a partitioned graph a rank owns some nodes, and the edges that end in them. Its *halo* is the
// nodes of other ranks that those edges start from. It numbers its own nodes from 0 and then its
// halo, and together they are the nodes that it *knows*.
namespace graphonet::detail {

/// What the ranks do to a matrix that each holds.
enum class Transfer : std::uint8_t {
  none,
  fetch,     ///< Of a row for each known node: the halo's become those of their owners.
  add_back,  ///< Of the same: the halo's are added to those of their owners.
  max_back,  ///< The same, with the larger of the two.
  sum,       ///< Of any, with one shape on all ranks: each entry becomes its sum over them.
  max,       ///< The same, with the largest.
};

/// All that the engine knows of other ranks. Every rank must make the same transfers in turn.
class Halo {
 public:
  virtual ~Halo() = default;

  virtual void transfer(Transfer what, View<float> rows) const = 0;
  virtual void transfer(Transfer what, View<double> rows) const = 0;

  Index known() const { return own + std::ssize(nodes); }

  /// The number that a known node has in the whole graph.
  Index in_whole(Index node) const { return node < own ? first + node : nodes[node - own]; }

  /// Whether it holds on any rank.
  bool anywhere(bool holds) const {
    double any = holds ? 1 : 0;
    transfer(Transfer::max, View<double>(&any, 1, 1));
    return any > 0;
  }

  /// Completes sums, one for each known node, to which each rank has added its own terms.
  void complete(View<double> sums) const {
    transfer(Transfer::add_back, sums);
    transfer(Transfer::fetch, sums);
  }

  /// y = S·x or Sᵀ·x on the rank's own rows. `multiply(x, y)` does so with a row for each known
  /// node on the side of the sources.
  template <Real T, class Multiply>
  void shift(const ConstView<T>& x, View<T> y, bool transposed, Buffer<T>& memory,
             const Multiply& multiply) const {
    const View<T> all = resize_view(memory, known(), x.cols());
    if (transposed) {
      multiply(x, all);
      transfer(Transfer::add_back, all);
      std::copy_n(memory.data(), y.size(), y.data());
    } else {
      std::copy_n(x.data(), x.size(), memory.data());
      transfer(Transfer::fetch, all);
      multiply(const_view(all), y);
    }
  }

  Index rank = 0;
  Index ranks = 1;
  Index first = 0;  ///< The own nodes are consecutive in the whole, from this one on.
  Index own = 0;
  std::vector<std::int32_t> nodes;  ///< Of the halo, by their increasing numbers in the whole.
};

/// The size of the halo, if there is one.
inline Index size_of(const Halo* halo) { return halo != nullptr ? std::ssize(halo->nodes) : 0; }

}  // namespace graphonet::detail
