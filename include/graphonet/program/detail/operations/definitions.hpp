#pragma once

#include <graphonet/program/detail/operations/link_shapes.hpp>
#include <graphonet/program/detail/operations/terms.hpp>

// What the larger operations stand for, in smaller ones.
namespace graphonet::detail {

namespace definitions {

[[gnu::cold]] inline Term repeat(const Site& s) {
  const Term zeros = filled(s.emit, s.record.domain, s.record.width, 0);
  return s.emit("add", {zeros, s.x()}, {.is_transient = true});
}

[[gnu::cold]] inline Term aggregate(const Site& s) {
  const Index map = s.record.map;
  switch (s.record.aggregation) {
    case Aggregation::sum:
      return along("scatter_sum", s.x(), map);
    case Aggregation::mean:
      return along("scatter_sum", s.x() * s.emit("shares", {}, {.map = map}), map);
    case Aggregation::max:
      return along("scatter_max", s.x(), map);
    default:
      return -along("scatter_max", -s.x(), map);
  }
}

// The largest of each group is taken off, so that nothing overflows. A dropped edge has no group,
// whose sum then reads as 0.
[[gnu::cold]] inline Term softmax(const Site& s) {
  const Index map = s.record.map;
  const Term powers = (s.x() - along("gather", along("scatter_max", s.x(), map), map)).then("exp");
  const Term sums = along("gather", along("scatter_sum", powers, map), map);
  const Term shares = powers / sums;
  return s.emit.program.maps[map].thinning == absent ? shares : join("mask", shares, sums);
}

inline Term dropout(const Site& s) {
  return s.emit.training && s.record.a > 0 ? s.again("drop_entries", {s.x()}) : s.x();
}

inline Term shift_with_dropout(const Site& s) {
  return s.again(s.emit.training && s.record.a > 0 ? "dropped_shift" : "shift", {s.x()});
}

/// A row less its mean, over its deviation, and the inverse of that deviation.
struct Standardized {
  Term z;
  Term inverse;
};

[[gnu::cold]] inline Term row_mean(Term x) {
  return (*x.emit)("reduce", {x}, {.aggregation = Aggregation::mean});
}

inline Standardized standardize(Term x, double epsilon) {
  const Term c = x - row_mean(x);
  const Term inverse = (row_mean(c * c) + epsilon).then("sqrt").then("inverse");
  return {c * inverse, inverse};
}

inline Term layer_norm(const Site& s) {
  const Term z = standardize(s.x(), s.record.a).z;
  return s.x(2) ? z * s.x(1) + s.x(2) : s.x(1) ? z * s.x(1) : z;
}

// With H = dY ∘ w: dX = (H − mean H − Z·mean(H ∘ Z))/deviation.
inline Term layer_norm_gradient(const Site& s) {
  const auto [z, inverse] = standardize(s.x(), s.record.a);
  const Term h = s.x(2) ? s.x(1) * s.x(2) : s.x(1);
  return (h - row_mean(h) - z * row_mean(h * z)) * inverse;
}

/// weight/√(variance + ε), where the weight may be left out.
[[gnu::cold]] inline Term norm_scale(Term variance, Term weight, double epsilon) {
  const Term inverse = (variance + epsilon).then("sqrt").then("inverse");
  return weight ? inverse * weight : inverse;
}

// Each row has a share in the moments, which is 0 for a dropped edge and on a quadrature its
// weight.
[[gnu::cold]] inline Term batch_norm(const Site& s) {
  const Record& r = s.record;
  Term centered;
  Term variance;
  if (s.emit.training) {
    const Index map = map_from(s.emit.program, r.domain, Link::all, r.thinning);
    const Record pooled{.is_of_seeds = r.is_of_seeds};
    const Term shares = s.emit("shares", {}, {.map = map, .is_of_seeds = r.is_of_seeds});
    const Term mean = s.emit("outer", {shares, s.x()}, pooled);
    centered = s.x() - mean;
    variance =
        s.emit("track_moments", {s.emit("outer", {shares, centered * centered}, pooled), mean},
               {.first = r.first, .map = map, .is_of_seeds = r.is_of_seeds});
  } else {
    centered = s.x() - s.x(1);
    variance = s.x(2).then("check_sign");
  }
  const Term scaled = centered * norm_scale(variance, s.x(3), r.a);
  return s.x(4) ? scaled + s.x(4) : scaled;
}

}  // namespace definitions

}  // namespace graphonet::detail
