#pragma once

#include <graphonet/program/detail/rewrites/rewrite.hpp>
#include <string>
#include <vector>

namespace graphonet::detail {

/// The domain with a row for each entry that the sparse input `number` stores.
[[gnu::cold]] inline Domain entries_of_input(Index number) {
  return {.kind = DomainKind::stored_entries, .name = std::to_string(number)};
}

/// For a pass in which some inputs are sparse. Each of those is its stored entries, as one column.
/// That stays so through what maps 0 to 0, is multiplied as it is, and is made dense for the rest.
[[gnu::cold]] inline Program use_sparsity(Program program, const std::vector<Index>& is_sparse) {
  struct Dense {
    Index input = absent;
    Index domain = absent;
    Index width = 0;
  };
  std::vector<Dense> dense;  // By domain: what its entries stand for.
  const auto stands_for = [&](Term x) {
    return x.domain() < std::ssize(dense) ? dense[x.domain()] : Dense{};
  };
  const auto densified = [&](Term x) {
    const auto [input, domain, width] = stands_for(x);
    return input == absent
               ? x
               : (*x.emit)("densify", {x}, {.first = input, .domain = domain, .width = width});
  };
  Rewriter copy(program);
  while (copy.next()) {
    Record& record = copy.record;
    const Index input = record.inputs.empty() ? absent : stands_for(copy.input(0)).input;
    if (record.kind == "input" && is_sparse[record.first] != 0) {
      const Index entries = program.domain(entries_of_input(record.first));
      dense.resize(program.domains.size());
      dense[entries] = {record.first, std::exchange(record.domain, entries),
                        std::exchange(record.width, 1)};
      copy.put();
    } else if (input != absent && (record.kind == "drop_entries" || record.declared.keeps_zeros)) {
      record.domain = copy.input(0).domain();
      record.width = 1;
      copy.put();
    } else if (input != absent && record.kind == "linear" && !record.transposed) {
      const Term y = copy.emit("sparse_product", {copy.input(0), copy.input(1)},
                               {.first = input, .domain = record.domain, .width = record.width});
      copy.put(record.inputs.size() == 3 ? y + densified(copy.input(2)) : y);
    } else {
      for (Index& operand : record.inputs) {
        operand = densified(copy.emit[operand]).value;
      }
      copy.put();
    }
  }
  for (Index& exit : program.exits) {
    exit = exit != absent ? densified(copy.emit[exit]).value : absent;
  }
  return program;
}

}  // namespace graphonet::detail
