#pragma once

#include <cstdint>
#include <graphonet/core/random.hpp>
#include <graphonet/graphon/induced.hpp>

namespace graphonet {

/// Where in [0, 1] the nodes of a sampled graph lie.
enum class LatentRule : std::uint8_t {
  uniform,  ///< Independently. Under one key, a larger graph begins with a smaller one's nodes.
  grid,     ///< Node i of n at i/n.
};

namespace detail {

inline Vector<double> draw_latents(LatentRule kind, Index nodes, Key key) {
  require_node_count(nodes);
  Vector<double> latents(nodes);
  Random random(key);
  for (Index i = 0; i < nodes; ++i) {
    latents[i] = kind == LatentRule::grid ? grid_point(i, nodes) : random.uniform();
  }
  return latents;
}

inline void require_latents(const Vector<double>& latents) {
  for (Index i = 0; i < latents.size(); ++i) {
    require(is_within(latents[i], 0, 1), "the latent of node ", i, " is ", latents[i],
            "; it must lie in [0, 1]");
  }
}

}  // namespace detail
}  // namespace graphonet
