#pragma once

#include <algorithm>
#include <graphonet/program/detail/rewrites/hoist.hpp>
#include <graphonet/program/detail/rewrites/trim.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// The rewrites that suit a program to blocks, which are a few nodes with those that reach them.
// They leave its parameters as they are.
namespace graphonet::detail {

/// Whether each value follows from the graph and its inputs alone, the same in every pass.
[[gnu::cold]] inline std::vector<bool> find_constants(const Program& program) {
  std::vector<bool> is_constant;
  is_constant.reserve(program.records.size());
  for (const Record& record : program.records) {
    is_constant.push_back(
        !varies_between_passes(program, record, true) &&
        std::ranges::all_of(record.inputs, [&](Index k) -> bool { return is_constant[k]; }));
  }
  return is_constant;
}

/// With (S·X)·W for S·(X·W), and likewise for sums of such products, wherever X is no wider than
/// X·W: a block has far fewer rows after a hop than before. If it `hoists`, also wherever X is
/// constant, since that hop is then taken only once.
[[gnu::cold]] inline Program shift_first(Program program, bool hoists) {
  using Products = std::vector<std::pair<Term, Term>>;
  const std::vector<bool> is_constant = find_constants(program);
  const std::vector<Record> old = program.records;
  std::vector<Products> sums(old.size());
  for (Rewriter copy(program); copy.next();) {
    const std::vector<Index>& inputs = old[copy.value].inputs;
    const Record& record = copy.record;
    Products& own = sums[copy.value];
    Term shifted;
    if (record.kind == "linear" && inputs.size() == 2 &&
        (old[inputs[0]].width <= record.width || (hoists && is_constant[inputs[0]]))) {
      own.emplace_back(copy.input(0), copy.input(1));
    } else if (record.kind == "add" && !sums[inputs[0]].empty() && !sums[inputs[1]].empty() &&
               old[inputs[0]].width == old[inputs[1]].width &&
               old[inputs[0]].domain == old[inputs[1]].domain) {
      own = sums[inputs[0]];
      own.insert(own.end(), sums[inputs[1]].begin(), sums[inputs[1]].end());
    } else if (record.kind == "shift" && record.thinning == absent) {
      for (const auto& [x, weight] : sums[inputs[0]]) {
        own.emplace_back(Site{copy.emit, record}.again("shift", {x}), weight);
        const Term product = apply("linear", own.back().first, weight);
        shifted = shifted ? shifted + product : product;
      }
    }
    copy.put(shifted);
  }
  return share_equal(std::move(program));
}

/// The last constant values on the nodes that combine rows, of those that `output` depends on.
[[gnu::cold]] inline std::vector<Index> find_first_hops(const Program& program, Index output) {
  const std::vector<bool> is_constant = find_constants(program);
  std::vector<bool> is_needed(program.size());
  std::vector<Index> hops;
  is_needed[output] = true;
  for (Index value = output; value >= 0; --value) {
    const Record& record = program[value];
    if (is_needed[value] && is_constant[value] && record.domain == 0 &&
        record.reach >= Reach::group) {
      hops.insert(hops.begin(), value);
    } else if (is_needed[value]) {
      for (const Index input : record.inputs) {
        is_needed[input] = true;
      }
    }
  }
  return hops;
}

/// With those `values` read from further columns of the input, in order.
[[gnu::cold]] inline Program read_from_input(Program program, const std::vector<Index>& values) {
  Record input = program[0];
  for (const Index value : values) {
    input.width += program[value].width;
  }
  Index first = 0;
  for (Rewriter copy(program); copy.next();) {
    if (copy.value == 0) {
      copy.emit.keep(Record(input));
    }
    const Index width = copy.record.width;
    const bool is_read = copy.value == 0 || std::ranges::binary_search(values, copy.value);
    copy.put(is_read ? copy.emit("slice", {copy.emit[0]},
                                 {.first = std::exchange(first, first + width), .count = width})
                     : Term{});
  }
  return program;
}

/// The pairs that stand for some of a graph's listed edges.
inline Domain asked_edges() { return Domain::pairs("asked edges"); }
/// The name of their rows of the input on the edges called `name`.
inline std::string asked_input(const std::string& name) { return name + " of the asked edges"; }

/// Moves an output on the graph's edges to `asked_edges`, unless its last operations combine edges.
[[gnu::cold]] inline void ask_for_edges(Network& network) {
  Emitter emit(network, operation_table);
  const Index pairs = network.domain(asked_edges());
  const auto on_edges = [&](Index value) {
    const RowSet& rows = network.domain_of(value);
    return rows.name.empty() && (rows.is_edges() || rows.kind == DomainKind::listed_edges);
  };
  std::vector<Index> twins(network.size(), absent);
  for (Index value = 0; value < std::ssize(twins); ++value) {
    Record twin = network[value];
    for (Index& input : twin.inputs) {
      input = twins[input];
    }
    if (!on_edges(value)) {
      twins[value] = value;
    } else if (std::ranges::count(twin.inputs, absent) > 0 || twin.kind == "edge_weights") {
      continue;
    } else if (twin.kind == "gather" && twin.link == Link::same_edge) {
      twins[value] = twin.inputs[0];
    } else if (twin.kind == "gather" && (twin.link == Link::source || twin.link == Link::target)) {
      twins[value] =
          emit("gather", {emit[twin.inputs[0]]}, {.link = twin.link, .domain = pairs}).value;
    } else if (twin.reach <= Reach::row) {
      if (twin.kind == "input") {
        network.inputs.push_back({asked_input(network.inputs[twin.first].name), network.size()});
        twin.first = std::ssize(network.inputs) - 1;
      }
      twin.domain = pairs;
      twins[value] = emit.keep(std::move(twin)).value;
    }
  }
  Index& output = network.layers.back().output;
  output = twins[output] != absent ? twins[output] : output;
}

/// How many hops away the nodes lie that a row of the output, on the nodes or on pairs of them,
/// depends on. Nothing if any may count.
[[gnu::cold]] inline std::optional<Index> count_hops(Network network) {
  network.exits = {network.output()};
  const std::vector<Index> levels = find_levels(network);
  const Index answers = network[network.output()].domain;
  const RowSet& asked = network.domains[answers];
  Index hops = 0;
  for (Index value = 0; value < network.size(); ++value) {
    const Record& record = network[value];
    const RowSet& rows = network.domain_of(value);
    const bool stays_apart = record.reach <= Reach::linked &&
                             (record.domain == answers || rows.kind == DomainKind::fixed ||
                              rows == as_listed(Domain::edges()));
    if (levels[value] != absent && levels[value] != unlimited) {
      hops = std::max(hops, levels[value] - seed_level - (rows.is_edges() ? 0 : 1));
    } else if (levels[value] == unlimited && (has_levels(rows) || !stays_apart)) {
      return std::nullopt;
    }
  }
  const bool has_seeds = answers == 0 || (asked.kind == DomainKind::pairs && asked.source.empty() &&
                                          asked.target.empty());
  return has_seeds ? std::optional(hops) : std::nullopt;
}

}  // namespace graphonet::detail
