#pragma once

#include <cstdint>
#include <graphonet/core/error.hpp>
#include <graphonet/core/types.hpp>
#include <vector>

namespace graphonet {

/// Where a node stands in a graph whose edges all lead from one kind of node to another, as from
/// users to films.
enum class Side : std::uint8_t {
  source,   ///< Edges start there.
  target,   ///< Edges end there.
  neither,  ///< Nothing says, since it has no edges.
};

namespace detail {

/// The nodes on one `side`, or all `count` if there are no `sides`. Throws unless there is one for
/// each node.
inline std::vector<Index> nodes_on(Side side, const std::vector<Side>& sides, Index count) {
  require(sides.empty() || std::ssize(sides) == count, "there are ", sides.size(), " sides for ",
          count, " nodes");
  std::vector<Index> nodes;
  for (Index node = 0; node < count; ++node) {
    if (sides.empty() || sides[node] == side) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

}  // namespace detail
}  // namespace graphonet
