#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/data/dataset.hpp>
#include <graphonet/data/detail/limits.hpp>
#include <optional>
#include <string>
#include <vector>

// Where the graphs of a collection begin and end, in any format.
namespace graphonet::detail {

/// What a message calls a row, such as "line 7".
using PlaceOf = std::function<std::string(Index row)>;

inline std::string entry_place(Index row) { return text("entry ", row); }

/// The nodes in each graph, given the graph of each node, numbered from `first`.
inline std::vector<Index> sizes_from_owners(const std::vector<Index>& owners, Index first,
                                            const PlaceOf& place_of) {
  require(!owners.empty(), "it lists no nodes");
  std::vector<Index> sizes;
  for (Index node = 0; node < std::ssize(owners); ++node) {
    const Index least = node == 0 ? first : owners[node - 1];
    if (owners[node] < least || owners[node] > first + std::ssize(owners)) {
      fail(place_of(node), " names graph ", owners[node], "; the graphs must be numbered from ",
           first, ", with the nodes in that order");
    }
    sizes.resize(owners[node] - first + 1);
    ++sizes.back();
  }
  return sizes;
}

/// `rows` in increasing order. Throws unless they are distinct, and each is one of `count`.
inline std::vector<Index> part_of_split(std::vector<Index> rows, Index count,
                                        const PlaceOf& place_of) {
  std::vector<bool> seen(count);
  for (Index at = 0; at < std::ssize(rows); ++at) {
    if (rows[at] < 0 || rows[at] >= count || seen[rows[at]]) {
      fail(place_of(at), ": ", rows[at], " is listed twice, or is not from 0 to ", count - 1);
    }
    seen[rows[at]] = true;
  }
  std::ranges::sort(rows);
  return rows;
}

/// The first edge that leaves its graph, and that graph. Graph g has the next `counts[g]` edges.
inline std::optional<std::pair<Index, Index>> first_stray_edge(const Buffer<Edge>& edges,
                                                               const std::vector<Index>& sizes,
                                                               const std::vector<Index>& counts) {
  for (Index graph = 0, edge = 0, first = 0; graph < std::ssize(sizes); first += sizes[graph++]) {
    for (const Index end = edge + counts[graph]; edge < end; ++edge) {
      const auto [low, high] = std::minmax(edges[edge].source, edges[edge].target);
      if (low < first || high >= first + sizes[graph]) {
        return std::pair(edge, graph);
      }
    }
  }
  return std::nullopt;
}

/// Throws if an edge leaves its graph. If each graph's nodes are numbered from 0, as `is_local`
/// says, it first gives them their numbers in the whole.
inline void place_edges(Buffer<Edge>& edges, const std::vector<Index>& sizes,
                        const std::vector<Index>& counts, bool is_local, const PlaceOf& place_of) {
  for (Index graph = 0, edge = 0, first = 0; is_local && graph < std::ssize(sizes);
       first += sizes[graph++]) {
    for (const Index end = edge + counts[graph]; edge < end; ++edge) {
      edges[edge].source += first;
      edges[edge].target += first;
    }
  }
  if (const auto stray = first_stray_edge(edges, sizes, counts)) {
    fail(place_of(stray->first), ": the edge is one of graph ", stray->second,
         " (from 0), but names a node that is not among its ", sizes[stray->second]);
  }
}

}  // namespace graphonet::detail
