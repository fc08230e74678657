#pragma once

#include <graphonet/program/detail/operations/terms.hpp>
#include <numbers>
#include <vector>

// The derivatives that are too long for their row of the table. Each gives the gradient of input k,
// and what the inputs share is merged afterwards.
namespace graphonet::detail {

namespace derivatives {

inline Term pow(const Site& s) {
  const double p = s.record.a;
  return p == 0 ? Term{} : s.g * (p * (p == 2 ? s.x() : s.x().then("pow", p - 1)));
}

// The output serves as well as the input, unless a negative slope hides the sign.
inline Term leaky_relu(const Site& s) {
  return gate(s.g, s.record.a < 0 ? s.x() : s.y, 0, s.record.a);
}

// Below 0 the slope is y + α.
inline Term elu(const Site& s) {
  return gate(s.g, s.y, 0, s.record.a) + s.g * (s.y - s.y.then("at_least"));
}

inline Term normal_density(Term x) {
  return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * (-0.5 * (x * x)).then("exp");
}
inline Term gelu(const Site& s) {
  return s.g * (s.x().then("normal_cdf") + s.x() * normal_density(s.x()));
}

inline Term silu(const Site& s) {
  const Term open = s.x().then("sigmoid");
  return s.g * open * (s.x() * (1 - open) + 1);
}

inline Term subtract(const Site& s) {
  const Term sum = summed_to(s.x(s.k), s.g);
  return s.k == 0 ? sum : -sum;
}

inline Term divide(const Site& s) {
  const Term part = s.g / s.x(1);
  return s.k == 0 ? summed_to(s.x(), part) : -summed_to(s.x(1), part, s.y);
}

// Two that tie share the gradient.
inline Term extreme(const Site& s, bool is_maximum) {
  const Index ahead = is_maximum ? s.k : 1 - s.k;
  const Term wins = join("greater", s.x(ahead), s.x(1 - ahead));
  return summed_to(s.x(s.k), s.g, wins + 0.5 * join("equal", s.x(0), s.x(1)));
}

[[gnu::cold]] inline Term side_by_side(Emitter& emit, std::vector<Index> parts) {
  return emit("concat", {}, {.inputs = std::move(parts)});
}

[[gnu::cold]] inline Term reduce(const Site& s) {
  const Record& r = s.record;
  const Index width = s.x().width();
  const auto spread = [&](Term y) {
    return r.across ? side_by_side(s.emit, std::vector<Index>(r.heads, y.value))
                    : filled(s.emit, y.domain(), width, 1) * y;
  };
  if (r.aggregation == Aggregation::sum || r.aggregation == Aggregation::mean) {
    const double share = static_cast<double>(r.width) / static_cast<double>(width);
    return spread(r.aggregation == Aggregation::sum ? s.g : share * s.g);
  }
  const Term wins = join("equal", s.x(), spread(s.y));
  const Term ties = s.emit("reduce", {wins}, {.heads = r.heads, .across = r.across});
  return wins * spread(s.g * ties.then("inverse"));
}

// A column times a row is a product, which can start from the other terms of the gradient.
inline Term dot(const Site& s) {
  const Term other = s.x(1 - s.k);
  return other.is_row() && s.g.width() == 1 ? product(s.g, other, false)
                                            : summed_to(s.x(s.k), s.g, other);
}

inline Term concat(const Site& s) {
  Index first = 0;
  for (Index k = 0; k < s.k; ++k) {
    first += s.x(k).width();
  }
  return columns(s.g, first, s.x(s.k).width());
}

[[gnu::cold]] inline Term slice(const Site& s) {
  std::vector<Index> parts;
  const auto add_zeros = [&](Index count) {
    if (count > 0) {
      parts.push_back(filled(s.emit, s.g.domain(), count, 0).value);
    }
  };
  add_zeros(s.record.first);
  parts.push_back(s.g.value);
  add_zeros(s.x().width() - s.record.first - s.record.count);
  return side_by_side(s.emit, std::move(parts));
}

// For Y = X·W + B: dX = dY·Wᵀ and dW = Xᵀ·dY.
inline Term linear(const Site& s) {
  if (s.k == 1) {
    return s.record.transposed ? apply("outer", s.g, s.x()) : apply("outer", s.x(), s.g);
  }
  return s.k == 0 ? product(s.g, s.x(1), !s.record.transposed) : summed_to(s.x(2), s.g);
}

// Those that tie share the gradient. Who has won takes as much memory as the input, and is found
// twice instead.
[[gnu::cold]] inline Term scatter_max(const Site& s) {
  const Index map = s.record.map;
  const Term wins = s.emit("equal", {s.x(), along("gather", s.y, map)}, {.is_transient = true});
  return wins * along("gather", s.g * along("scatter_sum", wins, map).then("inverse"), map);
}

// dX = P ∘ (dP − Σ P ∘ dP), with the sum over the group.
inline Term softmax(const Site& s) {
  const Index map = s.record.map;
  return s.y * (s.g - along("gather", along("scatter_sum", s.y * s.g, map), map));
}

// The gradient crosses the same rows the other way.
[[gnu::cold]] inline Term weighted_sum(const Site& s) {
  const Record& r = s.record;
  if (s.k == 1) {
    return s.emit("weighted_sum", {s.x(), s.g}, {.map = r.far_map, .far_map = r.map});
  }
  return detail::dot(along("gather", s.g, r.map), along("gather", s.x(1), r.far_map),
                     s.x().width());
}

inline Term layer_norm(const Site& s) {
  if (s.k == 0) {
    return s.again("layer_norm_gradient", {s.x(), s.g, s.x(1)});
  }
  return s.k == 1 ? summed_to(s.x(1), s.g, s.again("layer_norm", {s.x()})) : summed_to(s.x(2), s.g);
}

/// The call of a hand-written backward pass. It reads the inputs, the output and the gradient, and
/// in place of one that it has no use for the gradient again, so that the one need not be kept.
[[gnu::cold]] inline Term backward_call(const Site& s, std::string_view name, Index width) {
  Record call = s.record;
  const bool may_forget = !s.emit.precedes_derivatives();
  for (Index k = 0; may_forget && !call.declared.reads_input && k < call.count; ++k) {
    call.inputs[k] = s.x(k).width() == s.g.width() ? s.g.value : call.inputs[k];
  }
  call.inputs.push_back(may_forget && !call.declared.reads_output ? s.g.value : s.y.value);
  call.width = width;
  call.declared.needs_input_gradient = s.needs_signals;
  return s.emit(name, {s.g}, std::move(call));
}

// One call finds all gradients. It gives that of the first input, and sets the others aside.
[[gnu::cold]] inline Term layer(const Site& s) {
  const Term call = backward_call(s, "layer_gradient", s.x().width());
  return s.k == 0 ? call
                  : s.emit("layer_result", {call},
                           {.first = s.record.first,
                            .count = s.k,
                            .domain = s.x(s.k).domain(),
                            .width = s.x(s.k).width()});
}

// One call finds the gradients of all inputs, side by side in each row.
[[gnu::cold]] inline Term function(const Site& s) {
  Index first = 0;
  Index width = 0;
  for (Index k = 0; s.x(k); width += s.x(k++).width()) {
    first = k == s.k ? width : first;
  }
  const Term all = backward_call(s, "function_gradient", width);
  return summed_to(s.x(s.k), columns(all, first, s.x(s.k).width()));
}

}  // namespace derivatives

}  // namespace graphonet::detail
