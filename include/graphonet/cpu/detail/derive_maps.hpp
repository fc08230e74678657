#pragma once

#include <algorithm>
#include <graphonet/cpu/detail/topology.hpp>
#include <graphonet/program/detail/exchanges.hpp>

namespace graphonet::detail {

/// The last entry from `node` to itself, or `absent`.
template <Real T>
Index last_loop(const Csr<T>& csr, Index node) {
  const NodeId* const first = csr.columns.data() + csr.offsets[node];
  const NodeId* const past =
      std::upper_bound(first, csr.columns.data() + csr.offsets[node + 1], node);
  return past != first && past[-1] == node ? past - 1 - csr.columns.data() : absent;
}

/// Fills one map.
template <Real T>
class MapDeriver {
 public:
  MapDeriver(Topology<T>& topology, const MapKey& key, RowMap<T>& map)
      : topology_(topology),
        key_(key),
        from_(topology.layout.domains[key.from]),
        measure_(from_.name.empty() ? topology.node_weights() : nullptr),
        owners_(key.link == Link::graph ? topology.graph_members() : nullptr),
        rows_(topology.size(key.from)),
        group_(map.begin(rows_,
                         topology.size(key.to) +
                             (leads_to_halo(topology.layout, key) ? size_of(topology.halo()) : 0),
                         topology.batch_of(key.from))) {
    const bool leaves_ranks = is_spread(from_) && !is_spread(topology.layout.domains[key.to]);
    map.spread(topology.halo(), leads_to_halo(topology.layout, key) ? Transfer::add_back
                                : leaves_ranks                      ? Transfer::sum
                                                                    : Transfer::none);
    if (key.link == Link::same_edge) {
      from_.loops != SelfLoops::as_given&& measure_ == nullptr ? match_edited() : match_listed();
    } else if (from_.is_edges()) {
      link_edges();
    } else {
      link_others();
    }
    map.finish(key.link == Link::all);
    if (measure_ != nullptr) {
      weigh(map);
    }
  }

 private:
  const Csr<T>& edges(SelfLoops loops) const { return topology_.edges(key_.from, loops); }
  void put(Index row, Index group) const { group_[row] = static_cast<RowId>(group); }

  Index linked(Index source, Index target) const {
    switch (key_.link) {
      case Link::source:
        return source;
      case Link::target:
        return target;
      case Link::loop:
        return source == target && measure_ == nullptr ? target : absent;
      default:
        return owners_ != nullptr ? owners_->graph_of_node[target] : 0;
    }
  }

  void link_edges() const {
    const Csr<T>& entries = edges(from_.loops);
    const EdgeDropper drop = topology_.dropper(key_.thinning);
    const bool wants_new_loops = key_.link == Link::loop && from_.loops == SelfLoops::appended;
    // Each entry first counts the nodes that end before it. A loop over each node's few entries
    // would end where no processor can foresee.
    std::fill_n(group_, rows_, 0);
    for (Index node = 1; rows_ > 0 && entries.offsets[node] < rows_; ++node) {
      ++group_[entries.offsets[node]];
    }
    for (Index entry = 0, target = 0; entry < rows_; ++entry) {
      target += group_[entry];
      const Index source = entries.columns[entry];
      const bool is_older_loop = wants_new_loops && entry != last_loop(entries, target);
      put(entry, drop.keeps(source, target) && !is_older_loop ? linked(source, target) : absent);
    }
  }

  void link_others() const {
    const Pair* const pairs = topology_.given(key_.from).pairs.data();
    const Csr<T>* const given =
        key_.link == Link::last_loop && measure_ == nullptr ? &edges(SelfLoops::as_given) : nullptr;
    for (Index row = 0; row < rows_; ++row) {
      if (key_.link == Link::last_loop) {
        put(row, given != nullptr ? last_loop(*given, row) : absent);
      } else {
        put(row,
            pairs != nullptr ? linked(pairs[row].source, pairs[row].target) : linked(row, row));
      }
    }
  }

  // Only loops differ between the two lists, so the other edges come in the same order.
  void match_edited() const {
    const Csr<T>& given = edges(SelfLoops::as_given);
    const Csr<T>& edited = edges(from_.loops);
    for (Index entry = 0, target = 0, next = 0; entry < rows_; ++entry) {
      while (entry >= edited.offsets[target + 1]) {
        next = given.offsets[++target];
      }
      if (from_.loops == SelfLoops::appended) {
        put(entry, entry == last_loop(edited, target) ? absent : next++);
      } else if (edited.columns[entry] == target) {
        put(entry, absent);
      } else {
        while (given.columns[next] == target) {
          ++next;
        }
        put(entry, next++);
      }
    }
  }

  void match_listed() const {
    const Csr<T>& given = edges(SelfLoops::as_given);
    const EdgeOrigins origins = usable_origins(given);
    for (Index row = 0; row < rows_; ++row) {
      put(row, from_.is_edges() ? origins.listed(row) : absent);
    }
    for (Index entry = 0; !from_.is_edges() && entry < given.entries(); ++entry) {
      if (origins.is_as_listed(entry)) {
        put(origins.listed(entry), entry);
      }
    }
  }

  // On a quadrature. Among all edges, one counts for the weight of its target too.
  void weigh(RowMap<T>& map) const {
    if (from_.is_edges()) {
      const Csr<T>& entries = edges(from_.loops);
      Index target = 0;
      map.weigh([&](Index entry) {
        while (entry >= entries.offsets[target + 1]) {
          ++target;
        }
        return entries.weights[entry] * (key_.link == Link::all ? (*measure_)[target] : 1);
      });
    } else if (from_.whole == 0) {
      map.weigh([&](Index node) { return (*measure_)[node]; });
    }
  }

  Topology<T>& topology_;
  const MapKey& key_;
  const RowSet& from_;
  const Vector<double>* measure_;  ///< The weights of a quadrature's nodes, or null.
  const GraphMembers* owners_;
  Index rows_;
  RowId* group_;
};

/// As `Topology::Derive`. Only a model that follows links compiles it.
template <Real T>
void derive_map(Topology<T>& topology, const MapKey& key, RowMap<T>& map) {
  const MapDeriver<T> deriver(topology, key, map);
}

}  // namespace graphonet::detail
