#pragma once

#include <graphonet/program/detail/exchanges.hpp>
#include <graphonet/program/detail/rewrites/rewrite.hpp>
#include <vector>

// Which programs can run where the graph is not a plain list of edges. It follows from the table.
namespace graphonet::detail {

/// Whether `record` works on a list of edges, or on all nodes at once, and not by shifts alone.
inline bool needs_whole_graph(const Program& program, const Record& record) {
  return record.map != absent || program.domains[record.domain].is_edges() ||
         record.reach == Reach::all || record.declared.needs_whole_graph ||
         record.relation != absent || record.kind == "drop_edges" ||
         record.kind == "shift_with_dropout" ||
         (record.convention && record.convention->unweighted);
}

/// Throws, saying that it cannot run `where`, if `record` may combine rows in a way of its own.
[[gnu::cold]] inline void require_known_reach(const Network& network, const Record& record,
                                              const char* where) {
  if (record.reach == Reach::unknown) {
    fail(network.layer_name(record.layer), ", cannot run ", where,
         ": it may need all nodes at once. If it combines rows only through Pass::shift, set "
         "LayerInfo::is_local");
  }
}

/// Throws, naming the layer, unless `network` can run on a partitioned graph. Only hand-written
/// code can stand in the way.
[[gnu::cold]] inline void require_partitionable(const Network& network) {
  for (const Record& record : network.records) {
    if (is_hand_written(record) && is_spread(network.domains[record.domain])) {
      require_known_reach(network, record, "on a partitioned graph");
      require(!record.declared.needs_whole_graph, network.layer_name(record.layer),
              ", cannot run on a partitioned graph: it needs all nodes or their edges at once");
    }
  }
}

/// Whether `program` needs the graph's entries, and not only products with its matrix.
[[gnu::cold]] inline bool lists_edges(const Program& program) {
  return std::ranges::any_of(program.records, [&](const Record& record) {
    const RowSet& rows = program.domains[record.domain];
    return (rows.is_edges() && rows.name.empty()) || record.kind == "drop_edges" ||
           record.kind == "shift_with_dropout" ||
           (record.kind == "chebyshev_scale" && record.reach == Reach::all) ||
           (record.convention && record.convention->unweighted);
  });
}

/// Throws, naming the layer, unless each hop of `network` can take a tick.
[[gnu::cold]] inline void require_delayable(const Network& network) {
  for (const Record& record : network.records) {
    require_known_reach(network, record, "one tick at a time");
    const bool is_global = needs_whole_graph(network, record);
    if (is_global || record.convention.value_or(Convention{}) != Convention{}) {
      fail(network.layers[record.layer].type, " at layer ", record.layer,
           " cannot run one tick at a time: it ",
           is_global ? "needs all nodes or their edges at once"
                     : "rewrites the graph; normalize the graph itself instead");
    }
  }
}

/// Why `record` has no limit on a graphon, or null. A graphon has infinitely many nodes, and of all
/// reductions only a mean over a node's neighbours, or over the nodes, has a limit that the
/// quadrature's weights give.
[[gnu::cold]] inline const char* obstacle_to_limit(const Program& program, const Record& record,
                                                   bool training) {
  if (record.kind == "edge_weights") {
    return "it reads the weights of edges, which a graphon does not have";
  }
  if ((record.kind == "drop_edges" || record.kind == "shift_with_dropout") && training &&
      record.a > 0) {
    return "it has no edges to drop";
  }
  bool has_limit = record.kind != "gradient";
  if (record.reach == Reach::group) {
    const RowSet& from = program.domains[program.maps[record.map].from];
    has_limit = (!from.is_edges() && from.kind != DomainKind::nodes) || !from.name.empty() ||
                (record.aggregation == Aggregation::mean &&
                 (!from.is_edges() || record.link == Link::target));
  } else if (record.convention && record.convention->unweighted && record.relation == absent) {
    has_limit = record.convention->normalization == Normalization::random_walk;
  }
  return has_limit ? nullptr
                   : "only a mean over the neighbours or over the nodes has a limit there";
}

/// Throws, naming the layer, unless `network` can run on a graphon's quadrature.
[[gnu::cold]] inline void require_limit(const Network& network, bool training) {
  for (const Record& record : network.records) {
    require_known_reach(network, record, "on a graphon's quadrature");
    if (const char* const obstacle = obstacle_to_limit(network, record, training)) {
      fail(network.layer_name(record.layer), ", cannot run on a graphon's quadrature: ", obstacle);
    }
  }
}

}  // namespace graphonet::detail
