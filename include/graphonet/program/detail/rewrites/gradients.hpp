#pragma once

#include <graphonet/program/detail/differentiate.hpp>
#include <graphonet/program/detail/rewrites/rewrite.hpp>
#include <vector>

// A layer that asks for a gradient records only that it does, which is all that a file then holds.
// The derivative is written out when a pass is planned, after the products have been rewritten.
namespace graphonet::detail {

/// With an anchor behind each value that a "gradient" is taken by. No rewrite looks through an
/// anchor, so all that depended on the value still goes by way of it, and nothing else does.
[[gnu::cold]] inline Program anchor_variables(Program program) {
  std::vector<Index> ordered(program.size(), absent);  // An input on the edges is one variable.
  for (Rewriter copy(program); copy.next();) {
    const bool is_input = program.orders_edge_input(copy.record);
    Index none = absent;
    Index& first = is_input ? ordered[copy.record.inputs[0]] : none;
    first = copy.put(copy.emit[first]).value;
  }
  std::vector<Index> is_variable(program.size());
  for (const Record& record : program.records) {
    if (record.kind == "gradient") {
      is_variable[record.inputs[1]] = 1;
    }
  }
  return mark(std::move(program), is_variable, "anchor");
}

/// With the operations of the derivative in place of each "gradient". They are all ones that can be
/// differentiated again, but for hand-written backward passes.
[[gnu::cold]] inline Program expand_gradients(Program program, bool training) {
  for (Rewriter copy(program, Expand::without_derivative, training); copy.next();) {
    if (copy.record.kind != "gradient") {
      copy.put();
      continue;
    }
    const Term y = copy.input(0);
    const Term x = copy.input(1);
    const Seed ones{y.value, filled(copy.emit, y.domain(), y.width(), 1).value};
    const Term found = copy.emit[differentiate(copy.emit, {&ones, 1}, {x.value})[0]];
    copy.put(found ? found : filled(copy.emit, x.domain(), x.width(), 0));
  }
  return program;
}

}  // namespace graphonet::detail
