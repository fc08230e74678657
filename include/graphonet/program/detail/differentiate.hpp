#pragma once

#include <graphonet/program/detail/operations/table.hpp>
#include <span>
#include <vector>

// A derivative is more operations. The records are visited in reverse, and the rule of each turns
// the gradient of its value into terms of those of its inputs. What that appends has rules too.
namespace graphonet::detail {

/// A value, and the gradient that it starts with.
struct Seed {
  Index value = absent;
  Index gradient = absent;
};

/// `sum` + `term`. A product that was emitted since `fresh` can start from the sum, which spares a
/// pass.
[[gnu::cold]] inline Index accumulate(Term sum, Term term, Index fresh) {
  if (!sum) {
    return term.value;
  }
  Record& last = term.emit->program.records[term.value];
  if (term.value >= fresh && last.kind == "linear" && last.inputs.size() == 2) {
    last.inputs.push_back(sum.value);
    return term.value;
  }
  return (sum + term).value;
}

/// Appends the operations that find the gradient of each of the `variables`, and nothing that
/// serves none of them. Returns those gradients, with `absent` for one that is zero. Throws if it
/// must pass through a hand-written backward pass.
[[gnu::cold]] inline std::vector<Index> differentiate(Emitter& emit, std::span<const Seed> seeds,
                                                      std::vector<Index> variables) {
  const Program& program = emit.program;
  const Index count = program.size();
  std::vector<Index> varies(count);
  for (const Index variable : variables) {
    varies[variable] = 1;
  }
  for (Index value = 0; value < count; ++value) {
    for (const Index input : program[value].inputs) {
      varies[value] |= operation_of(program[value]).derivative != no_derivative ? varies[input] : 0;
    }
  }
  std::vector<Index> gradients(count, absent);
  for (const auto& [value, gradient] : seeds) {
    gradients[value] = accumulate(emit[gradients[value]], emit[gradient], unlimited);
  }
  for (Index value = count - 1; value >= 0; --value) {
    if (gradients[value] == absent) {
      continue;
    }
    const Record record = program[value];  // The program moves as it grows.
    const Rule rule = operation_of(record).derivative;
    Site site{emit, record, emit[value], emit[gradients[value]]};
    site.needs_signals = is_hand_written(record) &&
                         (varies[record.inputs[0]] | varies[record.inputs[record.count - 1]]) != 0;
    for (emit.layer = record.layer; site.k < std::ssize(record.inputs); ++site.k) {
      const Index input = record.inputs[site.k];
      const Index fresh = program.size();
      require(varies[input] == 0 || rule != nullptr, "layer ", record.layer,
              " has a hand-written backward pass, and so no second derivative; write it with "
              "operations");
      if (const Term term = varies[input] != 0 ? rule(site) : Term{}) {
        gradients[input] = accumulate(emit[gradients[input]], term, fresh);
      }
    }
  }
  for (Index& variable : variables) {
    variable = gradients[variable];
  }
  return variables;
}

}  // namespace graphonet::detail
