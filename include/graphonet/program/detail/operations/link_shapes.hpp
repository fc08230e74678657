#pragma once

#include <graphonet/program/detail/operations/shapes.hpp>

// The shape rules of the operations that take rows to other rows.
namespace graphonet::detail {

/// The domain that `link` leads to from the rows of `from`. Throws if they have no such link.
[[gnu::cold]] inline Domain linked_domain(const RowSet& from, Link link) {
  const auto require_rows = [&](bool fits, const char* wanted) {
    if (!fits) {
      fail("it needs ", wanted, ", not the ", from.text());
    }
  };
  switch (link) {
    case Link::source:
    case Link::target:
      require_rows(from.has_ends(), "edges or pairs");
      return Domain::nodes(link == Link::source ? from.source : from.target);
    case Link::graph:
      if (from.whole != 0 && !(from.has_ends() && from.target.empty())) {
        fail("the ", from.text(), " belong to no graph of a batch");
      }
      return Domain::graphs();
    case Link::same_edge:
      require_rows(from.is_edges() || from.kind == DomainKind::listed_edges, "edges");
      return from.is_edges() && from.loops == SelfLoops::as_given ? as_listed(from)
                                                                  : as_stored(from);
    case Link::loop:
      require_rows(from.is_edges() && from.source == from.target, "edges");
      return Domain::nodes(from.target);
    case Link::last_loop:
      require_rows(from.whole == 0, "the nodes");
      return Domain::edges();
    case Link::whole:
      require_rows(from.kind != DomainKind::fixed, "rows of the data");
      return {.kind = DomainKind::whole_batch};
    default:
      return fixed_rows(1);
  }
}

/// The number of the map by `link` from the domain `from`, which is added if it is new.
[[gnu::cold]] inline Index map_from(Program& p, Index from, Link link, Index thinning = absent) {
  const Index to = p.domain(linked_domain(p.domains[from], link));
  const bool is_thinned = p.domains[from].is_edges() && p.domains[from].name.empty();
  return intern(p.maps, MapKey{link, from, to, is_thinned ? thinning : absent});
}

namespace shapes {

/// Without a map, the record's domain is that of the rows to fill.
[[gnu::cold]] inline void gather(Program& p, Record& r) {
  require_inputs(r, 1, 1);
  r.map = r.map != absent ? r.map : map_from(p, r.domain, r.link);
  const MapKey& map = p.maps[r.map];
  if (p[r.inputs[0]].domain != map.to) {
    fail("it needs a value on the ", p.domains[map.to].text(), ", not ", p.shape_of(r.inputs[0]));
  }
  r.link = map.link;
  r.domain = map.from;
  r.width = p[r.inputs[0]].width;
  r.is_transient = true;
}

/// A row for each row of the input, given the others of its group.
[[gnu::cold]] inline void within_groups(Program& p, Record& r) {
  unary(p, r);
  r.map = r.map != absent ? r.map : map_from(p, r.domain, r.link, r.thinning);
  r.link = p.maps[r.map].link;
}

/// A row for each group.
inline void of_groups(Program& p, Record& r) {
  within_groups(p, r);
  r.domain = p.maps[r.map].to;
}

/// A number for each row that a map starts from.
inline void shares(Program& p, Record& r) {
  r.domain = p.maps[r.map].from;
  r.width = 1;
}

inline void weighted_sum(Program& p, Record& r) {
  r.domain = p.maps[r.map].to;
  r.width = p[r.inputs[1]].width;
}

[[gnu::cold]] inline void edge_weights(Program& p, Record& r) {
  require_inputs(r, 0, 0);
  r.domain = r.domain != absent ? r.domain : p.domain(Domain::edges());
  if (!p.domains[r.domain].is_edges() || p.domains[r.domain].loops != SelfLoops::as_given) {
    fail("the ", p.domains[r.domain].text(), " have no weights");
  }
  r.width = 1;
}

/// Throws unless `r` can read a square matrix under its convention. Returns the domain of its rows.
[[gnu::cold]] inline Index nodes_of_shift(Program& p, const Record& r) {
  require_layer_convention("it", *r.convention);
  require(is_finite(r.convention->loop_weight), "the weight of a loop is not finite");
  if (r.relation == absent) {
    return 0;
  }
  const RowSet& edges = p.domains[r.relation];
  if (!edges.is_edges() || edges.loops != SelfLoops::as_given || edges.source != edges.target) {
    fail("it needs a relation within one set of nodes, not the ", edges.text());
  }
  return p.domain(Domain::nodes(edges.target));
}

/// A domain that is given stays, as that of a trimmed shift must.
[[gnu::cold]] inline void shift(Program& p, Record& r) {
  require_inputs(r, 1, 1);
  require_rate("it", r.a);
  const Index nodes = nodes_of_shift(p, r);
  if (p.domain_of(r.inputs[0]).whole != nodes) {
    fail("it needs a value on the ", p.domains[nodes].text(), ", not ", p.shape_of(r.inputs[0]));
  }
  r.domain = r.domain != absent ? r.domain : nodes;
  r.width = p[r.inputs[0]].width;
}

[[gnu::cold]] inline void chebyshev_scale(Program& p, Record& r) {
  require_inputs(r, 0, 0);
  nodes_of_shift(p, r);
  r.domain = p.domain(fixed_rows(1));
  r.width = 1;
  r.reach = r.convention->normalization == Normalization::laplacian ? Reach::all : r.reach;
}

}  // namespace shapes

}  // namespace graphonet::detail
