#pragma once

#include <graphonet/program/detail/rewrites/rewrite.hpp>
#include <vector>

namespace graphonet::detail {

/// (X·W + b − mean) ∘ s + β = X·(W ∘ s) + (b − mean) ∘ s + β. Empty if `norm` reads no such
/// product.
[[gnu::cold]] inline Term fold_batch_norm(Emitter& emit, const Record& norm) {
  const auto input = [&](const Record& record, std::size_t k) {
    return emit[k < record.inputs.size() ? record.inputs[k] : absent];
  };
  const Record& product = emit.program[norm.inputs[0]];
  const Term bias = input(product, 2);
  if (product.kind != "linear" || product.transposed || (bias && !bias.is_row())) {
    return {};
  }
  const Term x = input(product, 0);
  const Term unscaled = input(product, 1);
  const Term scale =
      definitions::norm_scale(input(norm, 2).then("check_sign"), input(norm, 3), norm.a);
  const Term weight = unscaled * scale;
  const Term start = (bias ? bias - input(norm, 1) : -input(norm, 1)) * scale;
  return apply("linear", x, weight, input(norm, 4) ? start + input(norm, 4) : start);
}

/// For inference, with each batch norm of a product as a part of its weight and bias. The product
/// must have no other reader among those of the `outputs`, which are the first exits.
[[gnu::cold]] inline Program fold_batch_norms(Program program, Index outputs) {
  if (std::ranges::none_of(program.records,
                           [](const Record& r) { return r.kind == "batch_norm"; })) {
    return program;
  }
  const std::vector<Index> uses = count_uses(program, outputs);
  std::vector<Index> reads_alone(program.size());
  for (Index value = 0; value < program.size(); ++value) {
    reads_alone[value] = program[value].kind == "batch_norm" && uses[program[value].inputs[0]] == 1;
  }
  for (Rewriter copy(program); copy.next();) {
    copy.put(reads_alone[copy.value] != 0 ? fold_batch_norm(copy.emit, copy.record) : Term{});
  }
  return program;
}

}  // namespace graphonet::detail
