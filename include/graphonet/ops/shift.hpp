#pragma once

#include <concepts>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/elementwise.hpp>

namespace graphonet {

/// S·X for a value on the nodes, with S read under `convention`. It stores nothing for each edge
/// and needs no list of them, so it also runs on dense and partitioned graphs, and with delays.
template <Real T>
Value<T> shifted(const Value<T>& x, const Convention& convention = {}) {
  return detail::record<"shift">({&x}, {.convention = convention});
}

/// S·X for the matrix S of a `relation`: a value on its sources gives one on its targets. Within
/// one set of nodes, S is read under `convention` as a graph is. Between two sets there are no
/// loops and no Laplacian: `random_walk` divides by the degrees of the targets, or with
/// `out_degree` of the sources, and `symmetric` by the square roots of both.
template <Real T, std::same_as<Domain> D>  // Or braces could mean a Domain as well as a Convention.
Value<T> shifted(const Value<T>& x, const D& relation, const Convention& convention = {}) {
  detail::require(relation.loops == SelfLoops::as_given,
                  "a shift takes its loops from its Convention, not from the ", relation.text());
  if (relation.source == relation.target) {
    return detail::record<"shift">({&x}, {.convention = convention}, &relation);
  }
  const Normalization how = convention.normalization;
  const bool is_symmetric = how == Normalization::symmetric;
  detail::require(
      convention.loops == SelfLoops::as_given &&
          (is_symmetric || how == Normalization::random_walk || how == Normalization::none),
      "the ", relation.text(), " join two sets of nodes, so they have no loops, and ",
      "their normalization must be symmetric, random_walk or none");
  Value<T> weights = detail::record_beside<"edge_weights">(x, {}, &relation);
  weights = convention.unweighted ? 0 * weights + 1 : weights;
  Value<T> scaled = weights;
  for (const detail::Link end : {detail::Link::source, detail::Link::target}) {
    if (is_symmetric || (how == Normalization::random_walk &&
                         convention.out_degree == (end == detail::Link::source))) {
      const Value<T> degrees = detail::aggregate_along(end, weights, Aggregation::sum);
      const Value<T> factors = detail::each_entry<"inverse">(
          is_symmetric ? sqrt(detail::each_entry<"check_sign">(degrees)) : degrees);
      scaled = scaled * detail::gather(factors, end, relation);
    }
  }
  return aggregate(scaled * at_source(x, relation), Aggregation::sum);
}

}  // namespace graphonet
