#pragma once

#include <cstdint>

namespace graphonet {

/// What kind of thing the rows of a matrix stand for: see `Domain`.
enum class DomainKind : std::uint8_t {
  nodes,         ///< The nodes of the bound graph, or another set of nodes.
  edges,         ///< The entries of the bound graph, or of a relation.
  graphs,        ///< The graphs of a batch: see `batch_graphs`. Any other graph is a batch of one.
  pairs,         ///< A list of pairs of nodes, given by name when the model runs.
  fixed,         ///< Nothing in the data: the rows of a parameter.
  listed_edges,  ///< For the library's own use: the edges in the order of their user's list.
  whole_batch,   ///< For the library's own use: one row, for all the graphs of a batch together.
  stored_entries,  ///< For the library's own use: the entries that a sparse input stores.
};

}  // namespace graphonet
