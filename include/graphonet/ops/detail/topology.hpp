#pragma once

#include <algorithm>
#include <graphonet/graph/detail/edge_order.hpp>
#include <graphonet/ops/detail/bound_graph.hpp>
#include <graphonet/ops/detail/program.hpp>
#include <graphonet/ops/detail/row_map.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The key of `stream` in a pass under `key`. Layers of the release draw from `key.child(layer)`,
/// and some from its first children.
inline Key key_of(const KeyStream& stream, Key key) {
  const Key own = key.child(stream.layer);
  return stream.number == 0 ? own : own.child((Index{1} << 32) + stream.number);
}

/// The last entry from `node` to itself, or `absent`.
template <Real T>
Index last_loop(const Csr<T>& csr, Index node) {
  const NodeId* const first = csr.columns.data() + csr.offsets[node];
  const NodeId* const past =
      std::upper_bound(first, csr.columns.data() + csr.offsets[node + 1], node);
  return past != first && past[-1] == node ? past - 1 - csr.columns.data() : absent;
}

/// How many rows each domain of a program has in a pass, and how they belong to each other. Each
/// map is derived on first use, and kept for as long as the graph stays.
template <Real T>
class Topology {
 public:
  /// `program` must outlive this.
  explicit Topology(const Program<T>& program)
      : program_(program),
        sizes_(program.domains.size()),
        pairs_(program.domains.size()),
        maps_(program.maps.size()),
        thinned_(program.thinnings.size()) {}

  BoundGraph<T>& whole() const { return *whole_; }
  /// Has kernels see `graph`, of as many nodes, until the returned one is put back. Sizes and maps
  /// stay as they are.
  BoundGraph<T>& exchange_whole(BoundGraph<T>& graph) { return *std::exchange(whole_, &graph); }

  /// The list of a domain of pairs, which must last from before a pass until after its gradient.
  void set_pairs(Index domain, std::span<const Pair> pairs) { pairs_[domain] = pairs; }
  /// Another set of nodes is as large as its inputs.
  void set_size(Index domain, Index size) { sizes_[domain] = size; }
  Index size(Index domain) const { return sizes_[domain]; }

  /// Finds the other sizes. Edges are dropped only if there is a `training_key`.
  void begin_pass(BoundGraph<T>& whole, Index batch, std::optional<Key> training_key);

  /// The graph as it is after `thinning`, which may be `absent`.
  BoundGraph<T>& graph(Index thinning);

  RowMap<T>& map(Index number);
  /// Fills `map` anew, for `Program::derive_map`.
  void derive(const MapKey& key, RowMap<T>& map);

  /// The entries of a domain of edges.
  const Csr<T>& edges(SelfLoops loops = SelfLoops::as_given);

  /// The weights of a quadrature's nodes, or null on any other graph.
  const Vector<double>* node_weights() const {
    const auto weights = ShiftAccess::table(whole_->shift()).node_weights;
    return weights != nullptr ? &weights(ShiftAccess::object(whole_->shift()).get()) : nullptr;
  }

  /// Whether the rows of `domain` count alike in a mean. They do not on a quadrature, nor where
  /// `thinning` drops some of them.
  bool counts_alike(Index domain, Index thinning) const {
    const bool on_edges = program_.domains[domain].kind == DomainKind::edges;
    return node_weights() != nullptr ? !on_edges && domain != 0 : !on_edges || !drops(thinning);
  }
  /// If they do not: what each row counts for, in each signal. That is 0 or 1, or its measure.
  void weigh_rows(Index domain, Index thinning, T* weights);

 private:
  struct KeptMap {
    RowMap<T> map;
    Index pass = absent;  ///< In which it was derived.
  };
  struct KeptGraph {
    std::unique_ptr<BoundGraph<T>> graph;
    Index pass = absent;
  };

  bool drops(Index thinning) const {
    return thinning != absent && training_key_ && program_.thinnings[thinning].rate > 0;
  }
  EdgeDropper dropper(Index thinning) const {
    const auto& [rate, stream] = program_.thinnings[thinning];
    if (node_weights() != nullptr) {
      fail(program_.layer_name(stream.layer),
           ", cannot run on a graphon's quadrature, which has no edges to drop");
    }
    return {rate, key_of(stream, *training_key_)};
  }
  const GraphMembers* graph_members() const {
    const Csr<T>* const rows = stored_rows(whole_->shift());
    return rows != nullptr ? rows->members.get() : nullptr;
  }

  Index count(Index domain);
  void weigh(const Domain& rows, RowMap<T>& map) {
    if (node_weights() != nullptr && rows.kind == DomainKind::edges) {
      map.weigh(edges(rows.loops).weights.data(), batch_);
    } else if (node_weights() != nullptr && rows.kind == DomainKind::nodes) {
      map.weigh(node_weights()->data(), batch_);
    }
  }
  void derive_last_loop(RowMap<T>& map);
  void derive_same_edge(const MapKey& key, RowMap<T>& map);

  const Program<T>& program_;
  BoundGraph<T>* whole_ = nullptr;
  std::vector<Index> sizes_;
  std::vector<std::span<const Pair>> pairs_;
  std::vector<KeptMap> maps_;
  std::vector<KeptGraph> thinned_;
  std::optional<Graph<T>> quadrature_entries_;
  Buffer<Index> entry_of_listed_;
  std::optional<Key> training_key_;
  Index batch_ = 1;
  Index pass_ = 0;
  Index version_ = absent;  ///< Of the bound graph, in the last pass.
  Index changed_in_ = 0;    ///< The last pass with a new graph or batch.
};

template <Real T>
void Topology<T>::begin_pass(BoundGraph<T>& whole, Index batch, std::optional<Key> training_key) {
  ++pass_;
  if (&whole != whole_ || whole.version() != version_ || batch != batch_) {
    changed_in_ = pass_;
    quadrature_entries_.reset();
  }
  whole_ = &whole;
  version_ = whole.version();
  batch_ = batch;
  training_key_ = training_key;
  for (Index domain = 0; domain < std::ssize(sizes_); ++domain) {
    sizes_[domain] = count(domain);
  }
}

template <Real T>
Index Topology<T>::count(Index domain) {
  const Domain& rows = program_.domains[domain];
  switch (rows.kind) {
    case DomainKind::nodes:
      return rows.name.empty() ? whole_->shift().size() : sizes_[domain];
    case DomainKind::edges:
      return edges(rows.loops).entries();
    case DomainKind::listed_edges:
      return listed_count(edges());
    case DomainKind::graphs:
      return graph_members() != nullptr ? graph_members()->count : 1;
    case DomainKind::pairs:
      return std::ssize(pairs_[domain]);
    case DomainKind::whole_batch:
      return 1;
    default:
      return rows.rows;
  }
}

template <Real T>
BoundGraph<T>& Topology<T>::graph(Index thinning) {
  if (!drops(thinning)) {
    return *whole_;
  }
  auto& [graph, pass] = thinned_[thinning];
  if (!graph) {
    graph = std::make_unique<BoundGraph<T>>();
  }
  if (pass != pass_) {
    graph->bind_thinned(*whole_, dropper(thinning));
    pass = pass_;
  }
  return *graph;
}

template <Real T>
const Csr<T>& Topology<T>::edges(SelfLoops loops) {
  const auto entries = ShiftAccess::table(whole_->shift()).quadrature_entries;
  if (entries == nullptr) {
    return whole_->derived({.loops = loops}).edges();
  }
  if (!quadrature_entries_) {  // Loops have no weight in the limit, so editing them changes
                               // nothing.
    quadrature_entries_ = entries(ShiftAccess::object(whole_->shift()).get());
  }
  return rows(*quadrature_entries_);
}

template <Real T>
RowMap<T>& Topology<T>::map(Index number) {
  const MapKey& key = program_.maps[number];
  auto& [map, pass] = maps_[number];
  const bool lasts = key.thinning == absent && program_.domains[key.from].kind != DomainKind::pairs;
  if (pass < (lasts ? changed_in_ : pass_)) {
    program_.derive_map(*this, key, map);
    pass = pass_;
  }
  return map;
}

template <Real T>
void Topology<T>::derive(const MapKey& key, RowMap<T>& map) {
  if (key.relation == Relation::same_edge) {
    derive_same_edge(key, map);
    return;
  }
  if (key.relation == Relation::last_loop) {
    derive_last_loop(map);
    return;
  }
  const Domain& from = program_.domains[key.from];
  const GraphMembers* const owners = key.relation == Relation::graph ? graph_members() : nullptr;
  const Vector<double>* const weights = node_weights();
  const auto related = [&](Index source, Index target) -> Index {
    switch (key.relation) {
      case Relation::loop:
        return source == target && weights == nullptr ? target : absent;
      case Relation::graph:
      case Relation::whole:
        return owners != nullptr ? owners->graph_of_node[target] : 0;
      case Relation::source:
        return source;
      default:
        return target;
    }
  };
  const EdgeDropper drop = drops(key.thinning) ? dropper(key.thinning) : EdgeDropper();
  const bool wants_new_loops = key.relation == Relation::loop && from.loops == SelfLoops::appended;
  if (from.kind == DomainKind::edges) {
    const Csr<T>& entries = edges(from.loops);
    Index target = 0;
    map.fill(entries.entries(), size(key.to), batch_, [&](Index entry) {
      while (entry >= entries.offsets[target + 1]) {
        ++target;
      }
      const Index source = entries.columns[entry];
      const bool is_older_loop = wants_new_loops && entry != last_loop(entries, target);
      return drop.keeps(source, target) && !is_older_loop ? related(source, target) : absent;
    });
  } else {
    const Pair* const pairs = pairs_[key.from].data();
    const bool has_pairs = from.kind == DomainKind::pairs;
    map.fill(size(key.from), size(key.to), batch_, [&](Index row) {
      return has_pairs ? related(pairs[row].source, pairs[row].target) : related(row, row);
    });
  }
  weigh(from, map);
}

template <Real T>
void Topology<T>::weigh_rows(Index domain, Index thinning, T* weights) {
  const Vector<double>* const measure = node_weights();
  const auto set = [&](Index row, double weight) {
    std::fill_n(weights + row * batch_, batch_, static_cast<T>(weight));
  };
  if (domain == 0) {
    for (Index node = 0; measure != nullptr && node < measure->size(); ++node) {
      set(node, (*measure)[node]);
    }
    return;
  }
  const Csr<T>& entries = edges(program_.domains[domain].loops);
  const EdgeDropper drop = drops(thinning) ? dropper(thinning) : EdgeDropper();
  entries.for_each([&](Index target, Index entry) {
    const double weight = measure != nullptr ? (*measure)[target] * entries.weights[entry] : 1;
    set(entry, drop.keeps(entries.columns[entry], target) ? weight : 0);
  });
}

template <Real T>
void Topology<T>::derive_last_loop(RowMap<T>& map) {
  const Csr<T>& given = edges();
  map.fill(given.rows(), given.entries(), batch_, [&](Index node) {
    const Index last = last_loop(given, node);
    return node_weights() == nullptr ? last : absent;
  });
}

template <Real T>
void Topology<T>::derive_same_edge(const MapKey& key, RowMap<T>& map) {
  const Domain& from = program_.domains[key.from];
  const Csr<T>& given = edges();
  if (from.loops != SelfLoops::as_given && node_weights() == nullptr) {
    // Only loops differ between the two lists, so the other edges come in the same order.
    const Csr<T>& edited = edges(from.loops);
    Index target = 0;
    Index next = 0;
    map.fill(edited.entries(), given.entries(), batch_, [&](Index entry) {
      while (entry >= edited.offsets[target + 1]) {
        next = given.offsets[++target];
      }
      if (from.loops == SelfLoops::appended) {
        return entry == last_loop(edited, target) ? absent : next++;
      }
      if (edited.columns[entry] == target) {
        return absent;
      }
      while (given.columns[next] == target) {
        ++next;
      }
      return next++;
    });
    return;
  }
  const EdgeOrigins origins = usable_origins(given);
  if (from.kind == DomainKind::edges) {
    map.fill(given.entries(), size(key.to), batch_, [&](Index e) { return origins.listed(e); });
    return;
  }
  Index* const entry_of = ensure_size(entry_of_listed_, size(key.from));
  std::fill_n(entry_of, size(key.from), absent);
  for (Index entry = 0; entry < given.entries(); ++entry) {
    if (origins.is_as_listed(entry)) {
      entry_of[origins.listed(entry)] = entry;
    }
  }
  map.fill(size(key.from), given.entries(), batch_, [&](Index row) { return entry_of[row]; });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Topology)
