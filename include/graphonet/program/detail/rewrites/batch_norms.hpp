#pragma once

#include <graphonet/program/detail/rewrites/rewrite.hpp>
#include <vector>

namespace graphonet::detail {

/// For inference, with each batch norm of a product as a part of that product's weight and bias:
/// (X·W + b − mean) ∘ s + β = X·(W ∘ s) + (b − mean) ∘ s + β. The product must have no other
/// reader, but for the exits from number `first_optional` on, which a pass gives only if it is
/// asked to.
[[gnu::cold]] inline Program fold_batch_norms(Program program, Index first_optional) {
  const std::vector<Index> exits = program.exits;
  program.exits.resize(first_optional);
  const std::vector<Index> uses = count_uses(program);
  program.exits = exits;
  std::vector<Index> is_free(program.size());
  for (Index value = 0; value < program.size(); ++value) {
    is_free[value] = program[value].kind == "batch_norm" && uses[program[value].inputs[0]] == 1;
  }
  for (Rewriter copy(program); copy.next();) {
    const auto input = [&](const Record& record, std::size_t k) {
      return copy.emit[k < record.inputs.size() ? record.inputs[k] : absent];
    };
    const Record& norm = copy.record;
    const Record part = is_free[copy.value] != 0 ? copy.input(0).record() : norm;
    const Term bias = input(part, 2);
    if (is_free[copy.value] == 0 || part.kind != "linear" || part.transposed ||
        (bias && !bias.is_row())) {
      copy.put();
      continue;
    }
    const Term scale =
        definitions::norm_scale(copy.input(2).then("check_sign"), input(norm, 3), norm.a);
    const Term weight = input(part, 1) * scale;
    const Term start = (bias ? bias - copy.input(1) : -copy.input(1)) * scale;
    copy.put(
        apply("linear", input(part, 0), weight, input(norm, 4) ? start + input(norm, 4) : start));
  }
  return program;
}

}  // namespace graphonet::detail
