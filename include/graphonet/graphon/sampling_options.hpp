#pragma once

#include <cstdint>
#include <graphonet/graphon/latents.hpp>
#include <variant>

namespace graphonet {

/// How a sampled graph is held. The choice changes time and memory, never the graph.
enum class EdgeStorage : std::uint8_t {
  automatic,    ///< Bits if about one pair in 32 or more is an edge, and otherwise sparse.
  sparse,       ///< A list of neighbours for each node.
  bits,         ///< One bit for each ordered pair of nodes.
  matrix_free,  ///< No edges at all: each shift draws them again.
};

/// How `sample` draws a graph.
struct SamplingOptions {
  /// A rule for the nodes' positions, or the positions themselves: one in [0, 1] for each node.
  std::variant<LatentRule, Vector<double>> latents = LatentRule::uniform;
  /// ρ, in (0, 1]: an edge has probability ρ·W, and S = A/(ρn).
  double sparsity = 1;
  /// A promise that W is nowhere larger, for a graphon without `bound()`. Sampling takes time in
  /// proportion to nodes plus ρ·bound·n².
  double bound = 1;
  EdgeStorage storage = EdgeStorage::automatic;  ///< See `EdgeStorage`.
};

}  // namespace graphonet
