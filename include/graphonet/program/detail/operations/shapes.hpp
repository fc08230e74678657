#pragma once

#include <algorithm>
#include <cstdlib>
#include <graphonet/program/detail/program.hpp>
#include <string_view>

// The shape rules of the operations that stay within rows: see `ShapeRule`.
namespace graphonet::detail {

/// The product of two widths must not overflow.
inline constexpr Index max_width = Index{1} << 30;
/// Past this, a `float` does not hold every whole number.
inline constexpr Index max_categories = Index{1} << 24;

inline void require_rate(std::string_view type, double rate) {
  require(is_within(rate, 0, 1), type, " has a dropout rate of ", rate, "; it must lie in 0 to 1");
}

inline void require_layer_convention(std::string_view who, const Convention& convention) {
  require(convention.normalization != Normalization::by_size &&
              convention.normalization != Normalization::by_eigenvalue,
          who, " cannot divide by the graph's size or eigenvalue; normalize the graph instead");
}

namespace shapes {

[[gnu::cold]] inline void require_inputs(const Record& r, Index least, Index most) {
  require(std::ssize(r.inputs) >= least && std::ssize(r.inputs) <= most, "it cannot take ",
          r.inputs.size(), " inputs");
}

/// Throws, naming both sides, unless `fits`.
[[gnu::cold]] inline void require_fit(bool fits, const Program& p, Index a, Index b) {
  if (!fits) {
    fail("it cannot join ", p.shape_of(a), " with ", p.shape_of(b));
  }
}

[[gnu::cold]] inline void require_heads(Index width, Index heads) {
  require(heads >= 1 && width % heads == 0, "it cannot divide ", width, " features among ", heads,
          " heads");
}

[[gnu::cold]] inline void like_first(const Program& p, Record& r, Index least, Index most) {
  require_inputs(r, least, most);
  r.domain = p[r.inputs[0]].domain;
  r.width = p[r.inputs[0]].width;
}

/// Whoever adds the record gives its shape.
inline void given(Program& /*p*/, Record& /*r*/) {}
inline void given_and_transient(Program& /*p*/, Record& r) { r.is_transient = true; }
inline void unary(Program& p, Record& r) { like_first(p, r, 1, 1); }
inline void as_first(Program& p, Record& r) { like_first(p, r, 1, unlimited); }

/// One fixed row stands for all rows. A side with only `heads` columns stands for all the features
/// of each head.
[[gnu::cold]] inline void binary(Program& p, Record& r) {
  require_inputs(r, 2, 2);
  const Index a = r.inputs[0];
  const Index b = r.inputs[1];
  require_fit((p[a].domain == p[b].domain || p.is_row(a) || p.is_row(b)) &&
                  (p[a].width == p[b].width || std::min(p[a].width, p[b].width) == r.heads),
              p, a, b);
  r.domain = p[p.is_row(a) ? b : a].domain;
  r.width = std::max(p[a].width, p[b].width);
  require_heads(r.width, r.heads);
}

[[gnu::cold]] inline void dot(Program& p, Record& r) {
  binary(p, r);
  require_fit(p[r.inputs[0]].width == p[r.inputs[1]].width, p, r.inputs[0], r.inputs[1]);
  r.width = r.heads;
}

[[gnu::cold]] inline void reduce(Program& p, Record& r) {
  unary(p, r);
  require_heads(r.width, r.heads);
  r.width = r.across ? r.width / r.heads : r.heads;
}

[[gnu::cold]] inline void concat(Program& p, Record& r) {
  as_first(p, r);
  r.width = 0;
  for (const Index part : r.inputs) {
    require_fit(p[part].domain == r.domain, p, r.inputs[0], part);
    r.width += p[part].width;
  }
}

[[gnu::cold]] inline void slice(Program& p, Record& r) {
  unary(p, r);
  if (r.first < 0 || r.count < 1 || r.count > r.width - r.first) {
    fail("it cannot take ", r.count, " features from number ", r.first, " on out of ",
         p.shape_of(r.inputs[0]));
  }
  r.width = r.count;
}

[[gnu::cold]] inline void rearrange(Program& p, Record& r) {
  if (r.transposed) {
    return;
  }
  unary(p, r);
  constexpr Index most_axes = 8;
  require(!r.extents.empty() && std::ssize(r.extents) <= most_axes &&
              r.extents.size() == r.strides.size(),
          "it needs 1 to ", most_axes, " extents, and as many strides");
  const Index available = r.width * std::max<Index>(p.domains[r.domain].rows, 1);
  Index entries = 1;
  Index lowest = r.first;
  Index highest = r.first;
  for (std::size_t axis = 0; axis < r.extents.size(); ++axis) {
    const Index extent = r.extents[axis];
    const Index stride = r.strides[axis];
    require(extent >= 1 && extent <= max_width / entries && std::abs(stride) <= max_width,
            "it cannot take ", extent, " steps of ", stride);
    entries *= extent;
    (stride < 0 ? lowest : highest) += (extent - 1) * stride;
  }
  require(lowest >= 0 && highest < available, "it reads entries ", lowest, " to ", highest, " of ",
          available);
  const bool is_fixed = p.is_fixed(r.inputs[0]);
  if (r.count != 1 && (!is_fixed || r.count < 1 || entries % r.count != 0)) {
    fail("it cannot put ", entries, " entries of ", p.shape_of(r.inputs[0]), " in ", r.count,
         " rows");
  }
  r.domain = is_fixed ? p.domain(fixed_rows(r.count)) : r.domain;
  r.width = entries / r.count;
}

[[gnu::cold]] inline void repeat(Program& p, Record& r) {
  require_inputs(r, 1, 1);
  if (!p.is_row(r.inputs[0]) || p.domains[r.domain].kind == DomainKind::fixed) {
    fail("it cannot repeat ", p.shape_of(r.inputs[0]), " on the ", p.domains[r.domain].text());
  }
  r.width = p[r.inputs[0]].width;
}

[[gnu::cold]] inline void linear(Program& p, Record& r) {
  like_first(p, r, 2, 3);
  const Index w = r.inputs[1];
  const Index rows = p.domain_of(w).rows;
  if (rows == 0 || (r.transposed ? p[w].width : rows) != r.width) {
    fail("it cannot multiply ", p.shape_of(r.inputs[0]), " by a weight of ", p.shape_of(w));
  }
  r.width = r.transposed ? rows : p[w].width;
  const Index last = r.inputs.back();
  if (r.inputs.size() == 3 &&
      (p[last].width != r.width || (!p.is_row(last) && p[last].domain != r.domain))) {
    fail("the bias must be one row of ", r.width, " features, not ", p.shape_of(last));
  }
}

[[gnu::cold]] inline void outer(Program& p, Record& r) {
  r.domain = p.domain(fixed_rows(p[r.inputs[0]].width));
  r.width = p[r.inputs[1]].width;
}

[[gnu::cold]] inline void embed(Program& p, Record& r) {
  like_first(p, r, 2, 2);
  if (std::ssize(r.extents) != r.width) {
    fail("it has ", r.extents.size(), " counts of categories for ", p.shape_of(r.inputs[0]));
  }
  Index total = 0;
  for (const Index count : r.extents) {
    require(count >= 1 && count <= max_categories, "a column cannot have ", count,
            " categories; it must have 1 to ", max_categories);
    total += count;
  }
  if (p.domain_of(r.inputs[1]).rows != total) {
    fail("there are ", total, " categories, but the table has ", p.shape_of(r.inputs[1]));
  }
  r.width = p[r.inputs[1]].width;
}

/// `a` is epsilon, and the inputs after the first are rows.
[[gnu::cold]] inline void norm(const Program& p, Record& r, Index least, Index most) {
  like_first(p, r, least, most);
  require(r.a > 0 && is_finite(r.a), "epsilon is ", r.a, "; it must be finite and positive");
  for (std::size_t k = 1; k < r.inputs.size(); ++k) {
    require_fit(p.is_row(r.inputs[k]) && p[r.inputs[k]].width == r.width, p, r.inputs[0],
                r.inputs[k]);
  }
}
inline void layer_norm(Program& p, Record& r) { norm(p, r, 1, 3); }

[[gnu::cold]] inline void batch_norm(Program& p, Record& r) {
  norm(p, r, 3, 5);
  require(is_within(r.b, 0, 1), "the momentum is ", r.b, "; it must lie in 0 to 1");
  require(p[r.inputs[1]].is_statistic && p[r.inputs[2]].is_statistic,
          "the running mean and variance must be parameters that are not trained");
}

[[gnu::cold]] inline void dropout(Program& p, Record& r) {
  unary(p, r);
  require_rate("it", r.a);
}

[[gnu::cold]] inline void gradient(Program& p, Record& r) {
  require_inputs(r, 2, 2);
  const Index x = r.inputs[1];
  require(p.depends(r.inputs[0], p.orders_edge_input(p[x]) ? p[x].inputs[0] : x),
          "its first value does not depend on its second");
  r.domain = p[x].domain;
  r.width = p[x].width;
}

}  // namespace shapes

}  // namespace graphonet::detail
