#pragma once

#include <algorithm>
#include <graphonet/cpu/detail/bound_graph.hpp>
#include <graphonet/cpu/detail/row_map.hpp>
#include <graphonet/graph/detail/edge_order.hpp>
#include <graphonet/program/detail/program.hpp>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The key of `stream` in a pass under `key`. A layer's first draw has `key.child(layer)`, whose
/// first children are left to that operation.
inline Key key_of(const KeyStream& stream, Key key) {
  const Key own = key.child(stream.layer);
  return stream.number == 0 ? own : own.child((Index{1} << 32) + stream.number);
}

/// How many rows each domain of a program has in a pass, and how they belong to each other. Each
/// map is derived on first use, and kept for as long as the graphs stay.
template <Real T>
class Topology {
 public:
  /// Fills a map anew.
  using Derive = void (*)(Topology& topology, const MapKey& key, RowMap<T>& map);

  /// What its user gives for one domain.
  struct Given {
    Index size = 0;  ///< Of another set of nodes, or of the entries of a sparse input.
    std::span<const Pair> pairs{};      ///< They must last until the backward pass is over.
    BoundGraph<T>* relation = nullptr;  ///< Whose edges the rows are.
  };

  /// `layout` must outlive this.
  Topology(const Layout& borrowed, Derive maps) : layout(borrowed), derive_(maps) { grow(); }

  /// Makes room for what has been added to the layout.
  void grow();
  Given& given(Index domain) { return domains_[domain].given; }
  /// Finds the sizes. Edges are dropped only if there is a `training_key`.
  void begin_pass(BoundGraph<T>& whole, Index batch, std::optional<Index> seeds,
                  std::optional<Key> training_key);
  /// Finds them again, after `grow`.
  void count_rows();

  Index size(Index domain) const { return domains_[domain].size; }
  Index batch() const { return batch_; }
  /// How many signals share each row of `domain`.
  Index batch_of(Index domain) const { return layout.domains[domain].rows > 0 ? 1 : batch_; }
  /// The number of rows of a value on `domain`.
  Index rows(Index domain) const { return domains_[domain].rows; }
  /// Null unless the graph is partitioned.
  const Halo* halo() const { return whole_->halo(); }
  /// Finds where the rows of each domain lie among those of all ranks, which all must ask.
  void locate_rows();
  /// After that, the sizes that `domain` has on the ranks before this one, and on all of them.
  std::pair<Index, Index> place_among_ranks(Index domain) const {
    const Counted& counted = domains_[layout.domains[domain].whole];
    return {counted.before, counted.before + counted.size + counted.after};
  }

  /// The last pass with new graphs, or a new number of signals or seeds.
  Index changed_in() const { return changed_in_; }

  BoundGraph<T>& whole() const { return *whole_; }
  /// The graph that `record` shifts by: its relation, or the graph as its thinning leaves it.
  BoundGraph<T>& graph_of(const Record& record);
  /// The entries of a domain of edges, with those `loops`.
  const Csr<T>& edges(Index domain, SelfLoops loops);
  /// What `thinning`, which may be `absent`, drops in this pass.
  EdgeDropper dropper(Index thinning) const {
    return drops(thinning)
               ? EdgeDropper(layout.thinnings[thinning].rate,
                             key_of(layout.thinnings[thinning].stream, *training_key_), halo())
               : EdgeDropper();
  }
  /// Threads may share a map once it has been asked for in this pass.
  RowMap<T>& map(Index number) {
    KeptMap& kept = maps_[number];
    if (kept.pass < (kept.lasts && !drops(layout.maps[number].thinning) ? changed_in_ : pass_)) {
      derive(number);
    }
    return kept.map;
  }
  /// The crossing of the maps `near` and `far`, which is kept with the first.
  Crossing<T>& crossing(Index near, Index far) {
    std::vector<std::unique_ptr<Crossing<T>>>& kept = maps_[near].crossings;
    kept.resize(std::max<std::size_t>(kept.size(), far + 1));
    if (!kept[far]) {
      kept[far] = std::make_unique<Crossing<T>>();
    }
    kept[far]->refresh(map(near), map(far));
    return *kept[far];
  }

  /// The weights of a quadrature's nodes, or null on any other graph.
  const Vector<double>* node_weights() const {
    const auto weights = table_of(whole_->shift()).node_weights;
    return weights != nullptr ? &weights(object_of(whole_->shift()).get()) : nullptr;
  }
  const GraphMembers* graph_members() const {
    const Csr<T>* const stored = stored_rows(whole_->known());
    return stored != nullptr ? stored->members.get() : nullptr;
  }

  const Layout& layout;

 private:
  struct Counted {
    Given given;
    Index size = 0;
    Index rows = 0;
    Index before = 0;  ///< Its sizes on the earlier ranks,
    Index after = 0;   ///< and on the later.
  };
  struct KeptMap {
    RowMap<T> map;
    Index pass = absent;  ///< In which it was derived.
    bool lasts = false;   ///< It is neither of pairs, nor of edges that were drawn.
    std::vector<std::unique_ptr<Crossing<T>>> crossings;  ///< By the number of the far map.
  };
  struct KeptGraph {
    std::unique_ptr<BoundGraph<T>> graph;
    Index pass = absent;
  };

  bool drops(Index thinning) const {
    return thinning != absent && training_key_ && layout.thinnings[thinning].rate > 0;
  }
  Index count(Index domain);
  Index nodes_at(Index level);
  void derive(Index number);

  Derive derive_;
  BoundGraph<T>* whole_ = nullptr;
  std::vector<Counted> domains_;
  std::vector<KeptMap> maps_;
  std::vector<KeptGraph> thinned_;
  std::vector<Index> levels_;  ///< How many nodes each has, as far as they were asked for.
  std::optional<Graph<T>> quadrature_entries_;
  std::optional<Key> training_key_;
  std::optional<Index> seeds_;
  Index paired_ = 0;  ///< How many first nodes hold the ends of all pairs, if there are seeds.
  Index batch_ = 1;
  Index pass_ = 0;
  Index version_ = absent;  ///< Of all bound graphs together, in the last pass.
  Index changed_in_ = 0;
};

template <Real T>
[[gnu::cold]] void Topology<T>::grow() {
  domains_.resize(layout.domains.size());
  maps_.resize(layout.maps.size());
  thinned_.resize(layout.thinnings.size());
}

template <Real T>
void Topology<T>::begin_pass(BoundGraph<T>& whole, Index batch, std::optional<Index> seeds,
                             std::optional<Key> training_key) {
  ++pass_;
  Index version = whole.version();
  Index paired = 0;
  for (Index domain = 0; domain < std::ssize(domains_); ++domain) {
    const auto& [size, pairs, relation] = given(domain);
    const RowSet& set = layout.domains[domain];
    version += relation != nullptr ? relation->version() : 0;
    for (const auto [source, target] : pairs.first(seeds ? pairs.size() : 0)) {
      paired = std::max(
          {paired, set.source.empty() ? source + 1 : 0, set.target.empty() ? target + 1 : 0});
    }
  }
  const bool has_changed = std::exchange(paired_, paired) != paired || &whole != whole_ ||
                           version != version_ || batch != batch_ || seeds != seeds_;
  if (whole.halo() != nullptr ? whole.halo()->anywhere(has_changed) : has_changed) {
    changed_in_ = pass_;
    quadrature_entries_.reset();
    levels_.clear();
  }
  whole_ = &whole;
  version_ = version;
  batch_ = batch;
  seeds_ = seeds;
  training_key_ = training_key;
  count_rows();
}

template <Real T>
void Topology<T>::count_rows() {
  for (Index domain = 0; domain < std::ssize(domains_); ++domain) {
    domains_[domain].size = count(domain);
    domains_[domain].rows = size(domain) * batch_of(domain);
    domains_[domain].before = domains_[domain].after = 0;
  }
}

template <Real T>
[[gnu::cold]] void Topology<T>::locate_rows() {
  const Index count = std::ssize(domains_);
  std::vector<double> sizes(halo()->ranks * count);
  for (Index domain = 0; domain < count; ++domain) {
    sizes[halo()->rank * count + domain] = static_cast<double>(size(domain));
  }
  halo()->transfer(Transfer::sum, View<double>(sizes.data(), halo()->ranks, count));
  for (Index at = 0; at < std::ssize(sizes); ++at) {
    Counted& counted = domains_[at % count];
    counted.before += at / count < halo()->rank ? static_cast<Index>(sizes[at]) : 0;
    counted.after += at / count > halo()->rank ? static_cast<Index>(sizes[at]) : 0;
  }
}

template <Real T>
Index Topology<T>::count(Index domain) {
  const RowSet& set = layout.domains[domain];
  switch (set.kind) {
    case DomainKind::nodes:
      return set.name.empty() ? nodes_at(set.level) : given(domain).size;
    case DomainKind::edges: {
      const Csr<T>& all = edges(domain, set.loops);
      return set.level == unlimited || all.rows() == 0 ? all.entries()
                                                       : all.offsets[nodes_at(set.level)];
    }
    case DomainKind::listed_edges:
      return listed_count(edges(domain, SelfLoops::as_given));
    case DomainKind::graphs:
      return graph_members() != nullptr ? graph_members()->count : 1;
    case DomainKind::pairs:
      return std::ssize(given(domain).pairs);
    case DomainKind::stored_entries:
      return given(domain).size;
    case DomainKind::whole_batch:
      return 1;
    default:
      return set.rows;
  }
}

// See `program/detail/rewrites/trim.hpp`.
template <Real T>
Index Topology<T>::nodes_at(Index level) {
  const Csr<T>* const stored = stored_rows(whole_->shift());
  if (level == unlimited || !seeds_ || (level > 0 && stored == nullptr)) {
    return whole_->shift().size();
  }
  while (std::ssize(levels_) <= level) {
    const bool hops = levels_.size() >= 2;
    Index nodes = hops ? levels_.back() : std::max(*seeds_, levels_.empty() ? 0 : paired_);
    // The rows of the level before the last were looked at for the last.
    const Index seen = levels_.size() > 2 ? levels_[levels_.size() - 2] : 0;
    for (Index entry = hops && nodes > 0 ? stored->offsets[seen] : 0;
         hops && nodes > 0 && entry < stored->offsets[levels_.back()]; ++entry) {
      nodes = std::max<Index>(nodes, stored->columns[entry] + 1);
    }
    levels_.push_back(nodes);
  }
  return levels_[level];
}

template <Real T>
BoundGraph<T>& Topology<T>::graph_of(const Record& record) {
  if (record.relation != absent || !drops(record.thinning)) {
    return record.relation != absent ? *given(record.relation).relation : *whole_;
  }
  auto& [graph, pass] = thinned_[record.thinning];
  if (!graph) {
    graph = std::make_unique<BoundGraph<T>>();
  }
  if (std::exchange(pass, pass_) != pass_) {
    graph->bind_thinned(*whole_, dropper(record.thinning));
  }
  return *graph;
}

template <Real T>
const Csr<T>& Topology<T>::edges(Index domain, SelfLoops loops) {
  BoundGraph<T>& graph = given(domain).relation != nullptr ? *given(domain).relation : *whole_;
  const auto entries = table_of(graph.shift()).quadrature_entries;
  if (entries == nullptr) {
    return graph.derived({.loops = loops}).edges();
  }
  // Loops have no weight in the limit, so editing them changes nothing.
  if (!quadrature_entries_) {
    quadrature_entries_ = entries(object_of(graph.shift()).get());
  }
  return detail::rows(*quadrature_entries_);
}

template <Real T>
void Topology<T>::derive(Index number) {
  const MapKey& key = layout.maps[number];
  const RowSet& from = layout.domains[key.from];
  derive_(*this, key, maps_[number].map);
  maps_[number].pass = pass_;
  // Another set of nodes can change its size while the graph stays.
  maps_[number].lasts = !drops(key.thinning) && from.kind != DomainKind::pairs &&
                        (from.kind != DomainKind::nodes || from.name.empty());
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Topology)
