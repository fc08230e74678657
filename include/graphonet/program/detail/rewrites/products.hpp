#pragma once

#include <algorithm>
#include <graphonet/program/detail/rewrites/rewrite.hpp>
#include <vector>

// The rewrites of products, which take most of the time of a pass.
namespace graphonet::detail {

/// Whether `value` copies the rows of nodes or graphs to rows that are more, as a rule. Pairs
/// within one set are links to score, which may be few. Between two sets they are edges.
inline bool spreads(const Program& program, Index value) {
  const Record& record = program[value];
  const RowSet& rows = program.domain_of(value);
  return record.kind == "gather" &&
         (rows.kind != DomainKind::pairs || rows.source != rows.target) &&
         record.link != Link::same_edge && record.link != Link::loop &&
         record.link != Link::last_loop;
}

/// The settings of "rearrange" for `rows` × `width` entries in a row, from entry `first` on.
[[gnu::cold]] inline Record window(Index first, Index rows, Index width) {
  return {.first = first, .count = rows, .extents = {rows * width}, .strides = {1}};
}

/// Part of a parameter is a parameter, which needs no copy and has its own place in the gradient.
[[gnu::cold]] inline Term as_parameter(Emitter& emit, const Record& part) {
  Record whole = emit.program[part.inputs[0]];
  if (whole.kind != "parameter" || part.strides.size() != 1 || part.strides[0] != 1) {
    return {};
  }
  whole.first += part.first;
  whole.domain = part.domain;
  whole.width = part.width;
  return emit.keep(std::move(whole));
}

/// A narrow row is cheaper to copy than its wide product is to gather or to add to. Without a limit
/// on the `parts`, the rewritten program could be the square of the written.
inline bool repays_splitting(const Program& program, const Record& product,
                             const std::vector<Index>& parts) {
  constexpr Index wide = 32;
  constexpr Index most_terms = 16;
  const Index count = std::ssize(parts);
  const bool gathers = std::ranges::any_of(parts, [&](Index k) { return spreads(program, k); });
  return !product.transposed && count <= most_terms && (gathers || count > 1) &&
         program[product.inputs[0]].width >=
             std::min(product.width, wide) * (gathers ? 2 : count) / 2;
}

/// [A, B]·W = A·W_A + B·W_B, which needs no concatenation. And gather(A)·W = gather(A·W), which
/// multiplies once for each node instead of once for each edge.
[[gnu::cold]] inline Term split_product(Emitter& emit, const Record& whole) {
  const Program& program = emit.program;
  const Index x = whole.inputs[0];
  const std::vector<Index> parts =
      program[x].kind == "concat" ? program[x].inputs : std::vector<Index>(1, x);
  const Index count = std::ssize(parts);
  if (!repays_splitting(program, whole, parts)) {
    return {};
  }
  Term start = emit[whole.inputs.size() == 3 ? whole.inputs[2] : absent];
  Term sum;
  // The products on the nodes come first, and the bias too costs less before the gather.
  for (const bool before_gather : {true, false}) {
    for (Index k = 0, first = 0; k < count; first += program[parts[k++]].width) {
      if (spreads(program, parts[k]) != before_gather) {
        continue;
      }
      const Term rows = emit("rearrange", {emit[whole.inputs[1]]},
                             window(first * whole.width, program[parts[k]].width, whole.width));
      const Term own = as_parameter(emit, rows.record());
      const Term weight = own ? own : rows;
      const Term bias =
          start && start.is_row() && (before_gather || !sum) ? std::exchange(start, {}) : Term{};
      if (before_gather) {
        const Term near = apply("linear", emit[program[parts[k]].inputs[0]], weight, bias);
        const Term far = along("gather", near, program[parts[k]].map);
        sum = sum ? emit("add", {sum, far}, {.is_transient = true}) : far;
      } else {
        sum = apply("linear", emit[parts[k]], weight, sum ? sum : bias);
      }
    }
  }
  return start ? sum + start : sum;
}

/// A sum of gathered rows that are each scaled by a number, or by one for each head, is a sparse
/// product. Attention and means over neighbours then hold no features for the edges.
[[gnu::cold]] inline Term as_weighted_sum(Emitter& emit, const Record& sum) {
  const Program& program = emit.program;
  const Record& scaled = program[sum.inputs[0]];
  for (std::size_t k = 0; scaled.kind == "multiply" && k < 2; ++k) {
    const Record& sent = program[scaled.inputs[k]];
    const Record& weights = program[scaled.inputs[1 - k]];
    if (sent.kind == "gather" && weights.width < sent.width && weights.domain == sent.domain &&
        (sent.link == Link::source || sent.link == Link::target) &&
        (sum.link == Link::source || sum.link == Link::target)) {
      return emit("weighted_sum", {emit[scaled.inputs[1 - k]], emit[sent.inputs[0]]},
                  {.map = sum.map, .far_map = sent.map});
    }
  }
  return {};
}

/// With each product where it costs least.
[[gnu::cold]] inline Program cheapen_products(Program program) {
  for (Rewriter copy(program); copy.next();) {
    const Record& record = copy.record;
    copy.put(record.kind == "linear"        ? split_product(copy.emit, record)
             : record.kind == "scatter_sum" ? as_weighted_sum(copy.emit, record)
             : record.kind == "rearrange"   ? as_parameter(copy.emit, record)
                                            : Term{});
  }
  return program;
}

/// With A + X·W as one product that starts from A, where nothing else reads X·W.
[[gnu::cold]] inline Program fold_sums(Program program) {
  const std::vector<Index> uses = count_uses(program);
  std::vector<Index> is_free;  // By new number: whether a product has just one reader.
  for (Rewriter copy(program); copy.next();) {
    const Record& sum = copy.record;
    Term folded;
    for (Index k = 1; sum.kind == "add" && !folded && k >= 0; --k) {
      const Record& part = copy.input(k).record();
      if (is_free[sum.inputs[k]] != 0 && part.domain == sum.domain && part.width == sum.width &&
          copy.input(1 - k).width() == sum.width) {
        folded = copy.emit(
            "linear", {copy.emit[part.inputs[0]], copy.emit[part.inputs[1]], copy.input(1 - k)},
            {.transposed = part.transposed});
      }
    }
    const Record& own = copy.put(folded).record();
    is_free.push_back(own.kind == "linear" && own.inputs.size() == 2 && uses[copy.value] == 1 ? 1
                                                                                              : 0);
  }
  return program;
}

}  // namespace graphonet::detail
