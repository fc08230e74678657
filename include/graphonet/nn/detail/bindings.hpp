#pragma once

#include <algorithm>
#include <graphonet/core/capacity.hpp>
#include <graphonet/cpu/detail/signal.hpp>
#include <graphonet/cpu/detail/topology.hpp>
#include <graphonet/graph/relation.hpp>
#include <graphonet/nn/detail/largest_graphs.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/program/detail/refusals.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// All that a workspace's user has given it for the next pass, checked against the model.
template <Real T>
class Bindings {
 public:
  explicit Bindings(const Model<T>& source);

  const Network& program() const { return data_of(model).program; }
  Index input_number(std::string_view name) const;

  /// Forgets the further inputs, pairs, relations and seeds too, which belong to one graph.
  void bind(const AnyShift<T>& shift);

  /// Throws unless input `k` may have that shape.
  void require_shape(Index k, Index rows, Index cols);
  /// Memory for a copy of input `k`.
  View<T> input_copy(Index k, Index rows, Index cols) {
    return resize_view(copies_[k], rows, cols);
  }
  /// Borrows `x`, and throws unless it is finite.
  void set_input(Index k, const ConstView<T>& x);
  void set_input(Index k, const Features<T>& x);
  void set_pairs(Index domain, std::span<const Pair> pairs);
  /// Returns whether the model has such a relation. `edges` is square, with room for both sets.
  bool set_relation(std::string_view name, const AnyShift<T>& edges, Index sources, Index targets);

  Model<T> model;
  BoundGraph<T> graph;
  Index signals = 1;  ///< How many its user has said lie side by side.
  std::optional<Index> seeds;
  bool finished = false;  ///< Whether a pass has come to its end since any of this changed.

 protected:
  /// Binds the `largest` graph, and zeros that are as large as all else may be.
  void rehearse(const Capacity& most, const AnyShift<T>& largest, const AnyShift<T>& listed);
  void size_sets(Topology<T>& topology);
  void give_pairs(Topology<T>& topology);

  std::optional<Capacity> capacity_;
  std::vector<Signal<T>> inputs_;  ///< One that is not given has no columns.
  Index inputs_version_ = 0;       ///< It changes whenever an input may have.

 private:
  struct PairList {
    std::vector<Pair> pairs;
    bool is_given = false;
  };

  struct BoundRelation {
    Domain domain;
    BoundGraph<T> edges{};
    Index sources = absent;  ///< That, unless it is given.
    Index targets = absent;
  };

  /// The halo that the sources of those edges or pairs may lie in, or null.
  const Halo* halo_of(const Domain& domain) const {
    return domain.source.empty() && domain.target.empty() ? graph.halo() : nullptr;
  }

  const Record& input_node(Index k) const { return program()[program().inputs[k].value]; }

  std::vector<Features<T>> kept_;
  std::vector<Index> is_kept_;  ///< Whether that was the last to be given.
  std::vector<Buffer<T>> copies_;
  std::vector<PairList> pairs_;  ///< By domain.
  std::vector<std::unique_ptr<BoundRelation>> relations_;
  bool derives_graph_;
};

/// The most rows that a value on `domain` has within `capacity`.
inline Index most_rows(const Domain& domain, const Capacity& capacity) {
  return domain.kind == DomainKind::nodes         ? capacity.nodes
         : domain.kind == DomainKind::graphs      ? capacity.graphs
         : domain.kind == DomainKind::whole_batch ? 1
         : domain.kind == DomainKind::pairs       ? capacity.pairs
                                                  : capacity.entries;
}

/// The member of `Capacity` that `most_rows` reads.
inline const char* capacity_field(const Domain& domain) {
  return domain.kind == DomainKind::nodes    ? "nodes"
         : domain.kind == DomainKind::graphs ? "graphs"
         : domain.kind == DomainKind::pairs  ? "pairs"
                                             : "entries";
}

template <Real T>
[[gnu::cold]] Bindings<T>::Bindings(const Model<T>& source)
    : model(source),
      inputs_(program().inputs.size()),
      kept_(inputs_.size()),
      is_kept_(inputs_.size()),
      copies_(inputs_.size()),
      pairs_(program().domains.size()),
      derives_graph_(derives_graph(source)) {
  for (const RowSet& rows : program().domains) {
    const auto is_same = [&](const auto& known) { return known->domain.name == rows.name; };
    if (rows.is_relation() && std::ranges::none_of(relations_, is_same)) {
      relations_.emplace_back(new BoundRelation{as_stored(rows)});
    }
  }
}

template <Real T>
Index Bindings<T>::input_number(std::string_view name) const {
  const Index k = find_name(program().inputs, name);
  require(k != absent, "the model has no input called '", name, "'");
  return k;
}

template <Real T>
void Bindings<T>::bind(const AnyShift<T>& shift) {
  graph.bind(shift, is_partitioned(shift) && lists_edges(program()));
  finished = false;
  signals = 1;
  seeds.reset();
  for (const auto& relation : relations_) {
    relation->sources = absent;
  }
  std::fill(inputs_.begin(), inputs_.end(), Signal<T>());
  for (PairList& list : pairs_) {
    list.is_given = false;
  }
}

template <Real T>
[[gnu::cold]] void Bindings<T>::rehearse(const Capacity& most, const AnyShift<T>& largest,
                                         const AnyShift<T>& listed) {
  bind(largest);
  signals = most.batch;
  for (Index k = 0; k < std::ssize(inputs_); ++k) {
    const Domain& domain = program().domains[input_node(k).domain];
    const bool is_one = domain.kind == DomainKind::graphs && stored_rows(largest) == nullptr;
    View<T> zeros =
        input_copy(k, is_one ? 1 : most_rows(domain, most), most.batch * input_node(k).width);
    std::fill_n(zeros.data(), zeros.size(), T{0});
    set_input(k, const_view(zeros));
  }
  for (Index domain = 0; domain < std::ssize(pairs_); ++domain) {
    if (program().domains[domain].kind == DomainKind::pairs) {
      set_pairs(domain, std::vector<Pair>(most.pairs));
    }
  }
  for (const auto& relation : relations_) {
    set_relation(relation->domain.name, listed, most.nodes, most.nodes);
  }
}

template <Real T>
void Bindings<T>::require_shape(Index k, Index rows, Index cols) {
  finished = false;
  inputs_[k] = {};
  const Index width = input_node(k).width;
  if (k > 0) {
    const std::string& name = program().inputs[k].name;
    require(cols > 0 && cols % width == 0, "the input '", name, "' has ", cols,
            " columns, but the model takes ", width, " features (or a multiple, for a batch)");
    if (capacity_) {
      const Domain& domain = program().domains[input_node(k).domain];
      const Index most = most_rows(domain, *capacity_);
      require(rows <= most && cols / width <= capacity_->batch, "the input '", name, "' has ", rows,
              " rows in a batch of ", cols / width, ", past the reserved capacity of ", most,
              " in a batch of ", capacity_->batch,
              "; raise Capacity::", rows <= most ? "batch" : capacity_field(domain));
    }
    return;
  }
  require(rows == graph.shift().size(), "the input has ", rows, " rows, but the graph has ",
          graph.shift().size(), " nodes");
  require(
      cols % width == 0 && cols / width == signals, "the input has ", cols,
      " columns, but the model takes ", width, " features for each of ", signals,
      " signal(s); for another number side by side, give it with the graph, or as Batch::signals");
  if (capacity_) {
    require_capacity(rows, capacity_->nodes, "nodes", "nodes");
    require(cols / width <= capacity_->batch, "a batch of ", cols / width,
            " is past the reserved capacity of ", capacity_->batch, "; raise Capacity::batch");
    if (const Csr<T>* const stored = stored_rows(graph.shift())) {
      require_capacity(derives_graph_ ? stored->entries() : 0, capacity_->entries, "entries",
                       "entries");
      if (program().uses(DomainKind::listed_edges)) {
        require_capacity(listed_count(*stored), capacity_->entries, "listed edges", "entries");
      }
      if (stored->members && program().uses(DomainKind::graphs)) {
        require_capacity(stored->members->count, capacity_->graphs, "graphs", "graphs");
      }
    }
  }
}

template <Real T>
void Bindings<T>::set_input(Index k, const ConstView<T>& x) {
  parallel_ranges(x.size(), 1, [&](Index begin, Index end) {
    if (!all_finite(x.data() + begin, end - begin)) {
      require_finite(x, k == 0 ? "the input" : text("the input '", program().inputs[k].name, "'"));
    }
  });
  inputs_[k] = {x.data(), x.rows(), x.cols()};
  is_kept_[k] = 0;
  ++inputs_version_;
}

template <Real T>
void Bindings<T>::set_input(Index k, const Features<T>& x) {
  require_shape(k, x.rows(), x.cols());
  inputs_version_ +=
      std::exchange(is_kept_[k], 1) == 1 && &data_of(kept_[k]) == &data_of(x) ? 0 : 1;
  kept_[k] = x.is_sparse() && x.cols() != input_node(k).width ? Features<T>(x.to_dense()) : x;
  inputs_[k] = signal_of(kept_[k]);
}

template <Real T>
void Bindings<T>::set_pairs(Index domain, std::span<const Pair> pairs) {
  finished = pairs_[domain].is_given = false;
  if (capacity_) {
    require_capacity(std::ssize(pairs), capacity_->pairs, "pairs", "pairs");
  }
  pairs_[domain].pairs.assign(pairs.begin(), pairs.end());
  pairs_[domain].is_given = true;
}

template <Real T>
bool Bindings<T>::set_relation(std::string_view name, const AnyShift<T>& edges, Index sources,
                               Index targets) {
  for (const auto& relation : relations_) {
    if (relation->domain.name == name) {
      finished = false;
      if (capacity_) {
        require_capacity(edges.size(), capacity_->nodes, "nodes", "nodes");
        require_capacity(stored_rows(edges)->entries(), capacity_->entries, "entries", "entries");
      }
      relation->edges.bind(edges);
      relation->sources = sources;
      relation->targets = targets;
      return true;
    }
  }
  return false;
}

// Of two that disagree on the size of a set, the later is reported.
template <Real T>
void Bindings<T>::size_sets(Topology<T>& topology) {
  for (Index domain = 0; domain < std::ssize(pairs_); ++domain) {
    topology.given(domain).size = domain == 0 ? graph.shift().size() : absent;
  }
  for (Index k = 0; k < std::ssize(inputs_); ++k) {
    require(inputs_[k].cols > 0, "the model needs the input '", program().inputs[k].name,
            "', which was not given since the graph was bound");
    Index& size = topology.given(input_node(k).domain).size;
    size = size == absent ? inputs_[k].rows : size;
  }
  for (const auto& relation : relations_) {
    const Domain& domain = relation->domain;
    require(relation->sources != absent, "the model needs the relation '", domain.name,
            "', which was not given since the graph was bound; the library's sources give none");
    // The executor's layout has more domains than the model's, such as that of an output's order.
    for (Index number = 0; const RowSet& rows : topology.layout.domains) {
      if (rows.is_relation() && rows.name == domain.name) {
        topology.given(number).relation = &relation->edges;
      }
      ++number;
    }
    const Halo* const halo = halo_of(domain);
    relation->edges.share(halo);
    for (const auto& [set, count, role] :
         {std::tuple(&domain.source, relation->sources - size_of(halo), " sources"),
          {&domain.target, relation->targets, " targets"}}) {
      const Index number = program().find_domain(DomainKind::nodes, *set);
      Index& size = topology.given(number).size;
      if (size != absent && size != count) {
        fail("the relation '", domain.name, "' has ", count, role, ", but there are ", size, " ",
             program().domains[number].text());
      }
      size = count;
    }
  }
}

template <Real T>
void Bindings<T>::give_pairs(Topology<T>& topology) {
  for (Index number = 0; number < std::ssize(pairs_); ++number) {
    const Domain& domain = program().domains[number];
    if (domain.kind != DomainKind::pairs) {
      continue;
    }
    const auto& [pairs, is_given] = pairs_[number];
    require(is_given, "the model needs the pairs '", domain.name,
            "', which were not given since the graph was bound");
    const Index sources =
        topology.given(program().find_domain(DomainKind::nodes, domain.source)).size +
        size_of(halo_of(domain));
    const Index targets =
        topology.given(program().find_domain(DomainKind::nodes, domain.target)).size;
    for (const Pair& pair : pairs) {
      require(
          pair.source >= 0 && pair.source < sources && pair.target >= 0 && pair.target < targets,
          "pair ", &pair - pairs.data(), " of '", domain.name, "' is ", pair.source, " -> ",
          pair.target, ", but there are ", sources, " sources and ", targets, " targets");
    }
    topology.given(number).pairs = pairs;
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Bindings)
