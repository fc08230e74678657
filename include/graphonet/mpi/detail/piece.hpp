#pragma once

#include <graphonet/graph/detail/edge_order.hpp>
#include <graphonet/mpi/detail/courier.hpp>
#include <graphonet/mpi/detail/graph_part.hpp>
#include <graphonet/program/domain.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A rank's rows of one domain: the graph's nodes, some edges, or some pairs.
template <Real T>
struct DomainPiece {
  Domain domain;
  bool is_listed = true;  ///< Edges are only if the model has an input or an output on them.

  Index whole = 0;               ///< How many rows all have together.
  std::vector<Index> numbers{};  ///< Of its rows, among those.
  /// How many of the first are its own. An edge is also listed where its mirror image lies.
  Index owned = 0;
  Csr<T> entries{};  ///< Of edges, with the origin of each.
  Buffer<Origin> origins{};
  Index sources = 0;  ///< Of a relation, as is the next.
  Index targets = 0;
  std::vector<Pair> pairs{};

  void travel(const Courier& carry) {
    carry(whole, numbers, owned, entries, origins, sources, targets, pairs);
  }

  /// The graph of the `entries`, which it loses.
  Graph<T> take_graph(bool is_symmetric = false) {
    refuse_edge_values(entries);
    if (is_listed) {
      entries.order = std::make_shared<const EdgeOrder>(
          EdgeListing{.count = std::ssize(numbers), .origins = std::move(origins)});
    }
    return graph_of(std::exchange(entries, {}), is_symmetric);
  }
};

/// One rank's share of a graph, and of all else that has ends in it, as plain lists.
template <Real T>
struct Piece {
  /// The graph's nodes and its edges, and then any relations and lists of pairs.
  std::vector<DomainPiece<T>> domains{{Domain::nodes()}, {Domain::edges(), false}};
  std::vector<NodeId> halo{};
  Csr<T> original{};  ///< It has no rows, unless the graph remembers what it was normalised from.
  GraphMembers members{};  ///< Of no graphs, unless it is a batch of them.
  bool is_symmetric = false;

  /// Null if every rank has all the rows of `domain`.
  const DomainPiece<T>* find(const Domain& domain) const {
    const auto found = std::ranges::find(domains, domain, &DomainPiece<T>::domain);
    return found != domains.end() ? &*found : nullptr;
  }

  void travel(const Courier& carry) {
    for (DomainPiece<T>& rows : domains) {
      rows.travel(carry);
    }
    carry(halo, original, members.count, members.graph_of_node, is_symmetric);
  }

  /// Its part of the graph, whose lists it loses. Collective.
  std::shared_ptr<GraphPart<T>> take_part(const mpi::Communicator& ranks) {
    if (members.count > 0) {
      domains[1].entries.members = std::make_shared<const GraphMembers>(std::move(members));
    }
    const Graph<T> known = domains[1].take_graph(is_symmetric && halo.empty());
    if (original.rows() > 0) {
      known.storage()->original =
          std::make_shared<const AnyShift<T>>(graph_of(std::move(original)));
    }
    return std::make_shared<GraphPart<T>>(ranks, domains[0].owned, domains[0].whole, known,
                                          std::move(halo));
  }
};

}  // namespace graphonet::detail
