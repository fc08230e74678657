#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/graph/locality_order.hpp>
#include <graphonet/mpi/detail/piece.hpp>
#include <graphonet/nn/batch.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The edges of `shift`. A `Graph` is shared, with all that it knows of itself.
template <Real T>
Graph<T> listed_graph(const AnyShift<T>& shift) {
  return &table_of(shift) == &graph_table<T>
             ? Graph<T>(std::static_pointer_cast<const GraphData<T>>(object_of(shift)))
             : shift.to_graph();
}

/// Runs of the nodes in that `order`, one for each of so many `ranks`, with about equal work.
template <Real T>
std::vector<mpi::Share> balanced_shares(const Csr<T>& graph, const std::vector<Index>& order,
                                        Index ranks) {
  constexpr Index work_of_node = 16;  // Its dense products, in entries.
  const Index total = graph.entries() + work_of_node * graph.rows();
  std::vector<mpi::Share> shares(ranks);
  for (Index done = 0; const Index node : order) {
    const Index work = work_of_node + graph.offsets[node + 1] - graph.offsets[node];
    ++shares[(done + work / 2) * ranks / total].count;
    done += work;
  }
  for (Index rank = 1; rank < ranks; ++rank) {
    shares[rank].first = shares[rank - 1].first + shares[rank - 1].count;
  }
  return shares;
}

/// Fills `part` with all the edges or pairs of its domain.
template <Real T>
void copy_links(const Batch<T>& whole, DomainPiece<T>& part) {
  if (part.domain.kind == DomainKind::pairs) {
    part.pairs = whole.pairs.at(part.domain.name);
    return;
  }
  const Relation<T>& relation = whole.relations.at(part.domain.name);
  part.entries = rows(relation.graph());
  part.sources = relation.sources();
  part.targets = relation.targets();
  if (part.is_listed) {
    part.numbers = counting_to(relation.graph().edge_count());
    const EdgeOrigins origins = usable_origins(part.entries);
    for (Index entry = 0; entry < part.entries.entries(); ++entry) {
      part.origins.push_back(static_cast<Origin>(origins.origin(entry)));
    }
  }
}

/// Cuts the pieces of ranks from a whole batch. A node's *place* is its number in the order in
/// which the ranks share them out.
template <Real T>
class Cutter {
 public:
  /// Borrows `whole`, whose graph is `graph`.
  Cutter(const Batch<T>& whole, Graph<T> graph, std::vector<Index> order)
      : whole_(whole), graph_(std::move(graph)), order_(std::move(order)), place_(order_.size()) {
    for (Index place = 0; place < std::ssize(order_); ++place) {
      place_[order_[place]] = static_cast<NodeId>(place);
    }
    if (const AnyShift<T>* const original = original_of(whole.graph)) {
      original_ = stored_rows(*original);
    }
  }

  /// Fills `piece`, which names its domains, for the nodes at those places.
  void cut(mpi::Share share, Piece<T>& piece) const {
    const auto own = std::span(order_).subspan(share.first, share.count);
    KnownNodes known = find_halo(share, own, piece);
    for (DomainPiece<T>& part : piece.domains) {
      if (part.domain.kind == DomainKind::nodes) {
        part.whole = graph_.size();
        part.numbers.assign(own.begin(), own.end());
        part.owned = share.count;
      } else if (part.domain.kind == DomainKind::pairs) {
        cut_pairs(known, part);
      } else {
        cut_edges(known, own, part);
      }
    }
    if (original_ != nullptr) {
      piece.original = renumbered_rows(*original_, own, known.size(),
                                       [&](Index node) { return known(place_[node]); });
    }
    if (const GraphMembers* const members = rows(graph_).members.get()) {
      piece.members.count = members->count;
      for (const Index node : own) {
        piece.members.graph_of_node.push_back(members->graph_of_node[node]);
      }
    }
    piece.is_symmetric = graph_.storage()->symmetric;
    piece.halo = std::move(known.halo);
  }

 private:
  Relation<T> relation_of(const Domain& edges) const {
    return edges.name.empty() ? Relation<T>(graph_) : whole_.relations.at(edges.name);
  }

  bool owns(const KnownNodes& known, const Domain& domain, Pair ends) const {
    return known.owns(place_[domain.target.empty() ? ends.target : ends.source]);
  }

  KnownNodes find_halo(mpi::Share share, std::span<const Index> own, const Piece<T>& piece) const {
    KnownNodes known(share, graph_.size());
    const auto note_sources = [&](const Csr<T>& edges) {
      for (const Index node : own) {
        for (const NodeId source : edges.part_of(edges.columns, node)) {
          known.note(place_[source]);
        }
      }
    };
    for (const DomainPiece<T>& part : std::span(piece.domains).subspan(1)) {
      const Domain& domain = part.domain;
      if (!domain.source.empty() || !domain.target.empty()) {
        continue;
      }
      if (domain.kind == DomainKind::edges) {
        note_sources(rows(relation_of(domain).graph()));
        continue;
      }
      for (const Pair pair : whole_.pairs.at(domain.name)) {
        if (owns(known, domain, pair)) {
          known.note(place_[pair.source]);
        }
      }
    }
    if (original_ != nullptr) {
      note_sources(*original_);
    }
    known.number();
    return known;
  }

  void cut_pairs(const KnownNodes& known, DomainPiece<T>& part) const {
    const std::vector<Pair>& all = whole_.pairs.at(part.domain.name);
    const auto renamed = [&](Index node, const std::string& set) {
      return set.empty() ? known(place_[node]) : node;
    };
    part.whole = std::ssize(all);
    for (Index row = 0; row < part.whole; ++row) {
      if (owns(known, part.domain, all[row])) {
        part.numbers.push_back(row);
        part.pairs.push_back({renamed(all[row].source, part.domain.source),
                              renamed(all[row].target, part.domain.target)});
      }
    }
    part.owned = std::ssize(part.numbers);
  }

  void cut_edges(const KnownNodes& known, std::span<const Index> own, DomainPiece<T>& part) const {
    const Relation<T> relation = relation_of(part.domain);
    const Csr<T>& all = rows(relation.graph());
    const bool from_nodes = part.domain.source.empty();
    const bool to_nodes = part.domain.target.empty();
    part.targets = to_nodes ? std::ssize(own) : relation.targets();
    part.sources = !from_nodes ? relation.sources() : to_nodes ? known.size() : std::ssize(own);
    const auto number = [&](Index source) {
      return !from_nodes                              ? source
             : to_nodes || known.owns(place_[source]) ? known(place_[source])
                                                      : -1;
    };
    const std::vector<Index> others = counting_to(to_nodes ? 0 : relation.targets());
    std::vector<Index> taken;
    part.entries = renumbered_rows(all, to_nodes ? own : std::span(others),
                                   std::max(part.sources, part.targets), number,
                                   part.is_listed ? &taken : nullptr);
    part.whole = listed_count(all);
    if (part.is_listed) {
      list_edges(known, all, taken, part);
    }
  }

  /// Lists the edges that the entries `taken` from `all` are, then those that have no entry, and
  /// then those of which it only has a mirror image.
  void list_edges(const KnownNodes& known, const Csr<T>& all, const std::vector<Index>& taken,
                  DomainPiece<T>& part) const {
    const EdgeOrigins origins = usable_origins(all);
    NodeMap numbers(part.whole, std::ssize(taken));
    const auto list = [&](Index edge) -> Index {
      if (numbers.find(edge) < 0) {
        numbers.set(edge, std::ssize(part.numbers));
        part.numbers.push_back(edge);
      }
      return numbers.find(edge);
    };
    for (const Index entry : taken) {
      part.origins.push_back(static_cast<Origin>(
          origins.is_as_listed(entry) ? list(origins.listed(entry)) : added_origin));
    }
    const EdgeListing* const listing = listing_of(all);
    for (std::size_t k = 0; listing != nullptr && k < listing->removed.size(); ++k) {
      if (const RemovedEdge edge = listing->removed[k];
          owns(known, part.domain, {edge.source, edge.target})) {
        list(edge.number);
      }
    }
    part.owned = std::ssize(part.numbers);
    for (std::size_t k = 0; k < taken.size(); ++k) {
      if (origins.origin(taken[k]) < added_origin) {
        part.origins[k] = static_cast<Origin>(mirrored(list(origins.listed(taken[k]))));
      }
    }
  }

  const Batch<T>& whole_;
  Graph<T> graph_;
  const Csr<T>* original_ = nullptr;
  std::vector<Index> order_;
  std::vector<NodeId> place_;
};

}  // namespace graphonet::detail
