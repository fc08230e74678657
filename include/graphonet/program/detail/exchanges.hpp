#pragma once

#include <algorithm>
#include <graphonet/core/detail/halo.hpp>
#include <graphonet/program/detail/rewrites/trim.hpp>
#include <string>
#include <vector>

// What the ranks of a partitioned graph exchange, so that each operation gives what it gives on the
// whole graph. It follows from what the table says that an operation reads. The graph's nodes, and
// all that starts or ends at them, are *spread*: each rank has some rows. Of any other domain, each
// has all. A derivative is more operations, so the backward pass needs no rules of its own.
namespace graphonet::detail {

/// What happens to one value, as soon as its step is over.
struct Exchange {
  Transfer join = Transfer::none;  ///< It holds only this rank's terms, until this is done.
  bool is_fetched = false;         ///< Then it gets its halo's rows, behind its own.
  bool is_on_one_rank = false;     ///< The others skip its step, or their sum would count it again.

  bool has_halo() const {
    return is_fetched || join == Transfer::add_back || join == Transfer::max_back;
  }
};

/// Whether each rank has only some of those `rows`. Not for the entries of a sparse input.
inline bool is_spread(const RowSet& rows) {
  const bool has_ends = rows.has_ends() || rows.kind == DomainKind::listed_edges;
  return has_ends ? rows.source.empty() || rows.target.empty() : rows.whole == 0;
}

/// The same for any rows of a program that comes from `network`.
inline bool is_spread(const RowSet& rows, const Network& network) {
  return is_spread(rows.kind == DomainKind::stored_entries
                       ? network.domain_of(network.inputs[std::stol(rows.name)].value)
                       : rows);
}

/// Whether `map` may lead to the halo. An edge or a pair belongs to the rank of its target, or if
/// that is no node of the graph, to that of its source.
inline bool leads_to_halo(const Layout& layout, const MapKey& map) {
  const RowSet& from = layout.domains[map.from];
  return map.link == Link::source && from.source.empty() && from.target.empty();
}

/// Whether `record` shifts by the graph, or by a relation within its nodes.
inline bool shifts_across_ranks(const Program& program, const Record& record) {
  return (record.kind == "shift" || record.kind == "dropped_shift") &&
         program.domains[record.domain].whole == 0;
}

/// Whether `record` reads input `k` at the halo too.
inline bool reads_halo(const Program& program, const Record& record, std::size_t k) {
  const Index map = lookup_map(record, k);
  return map != absent ? leads_to_halo(program, program.maps[map])
                       : shifts_across_ranks(program, record) && !record.transposed;
}

/// With a copy of each input that is read at the halo, since its user's memory has no room for
/// that.
[[gnu::cold]] inline Program copy_fetched_inputs(Program program) {
  std::vector<Index> is_fetched(program.size());
  for (const Record& record : program.records) {
    for (std::size_t k = 0; k < record.inputs.size(); ++k) {
      is_fetched[record.inputs[k]] |= reads_halo(program, record, k) ? 1 : 0;
    }
  }
  for (Rewriter copy(program); copy.next();) {
    if (const Term own = copy.put(); is_fetched[copy.value] != 0 && own.record().kind == "input") {
      copy.put(1 * own);
    }
  }
  return program;
}

/// The ranks add their flat gradients up in one go, so terms that only go there are not joined.
[[gnu::cold]] inline void leave_gradients_apart(const Program& program,
                                                std::vector<Exchange>& exchanges) {
  const std::vector<Index> uses = count_uses(program);
  const auto is_term = [&](Index input) {
    return exchanges[input].join == Transfer::sum && uses[input] == 1 && program.is_fixed(input);
  };
  for (Index value = 0; value < program.size(); ++value) {
    const Record& record = program[value];
    const bool deposits = record.kind == "deposit";
    const bool passes_terms = (deposits || record.kind == "add" || record.kind == "rearrange") &&
                              program.is_fixed(value) &&
                              std::ranges::all_of(record.inputs, is_term);
    exchanges[value].is_on_one_rank = deposits && !passes_terms;
    for (std::size_t k = 0; passes_terms && k < record.inputs.size(); ++k) {
      exchanges[record.inputs[k]].join = Transfer::none;
      exchanges[value].join = deposits ? Transfer::none : Transfer::sum;
    }
  }
}

/// By value. `program` comes from `network`, and has only operations with kernels.
[[gnu::cold]] inline std::vector<Exchange> find_exchanges(const Program& program,
                                                          const Network& network) {
  const auto is_split = [&](Index value) { return is_spread(program.domain_of(value), network); };
  std::vector<Exchange> exchanges(program.size());
  for (Index value = 0; value < program.size(); ++value) {
    const Record& record = program[value];
    const bool takes_max = record.kind == "scatter_max";
    const bool writes_halo =
        record.reach == Reach::group
            ? record.kind != "shares" && leads_to_halo(program, program.maps[record.map])
            : shifts_across_ranks(program, record) && record.transposed;
    if (writes_halo) {
      exchanges[value].join = takes_max ? Transfer::max_back : Transfer::add_back;
    }
    for (std::size_t k = 0; k < record.inputs.size(); ++k) {
      exchanges[record.inputs[k]].is_fetched |= reads_halo(program, record, k);
      if (!is_split(value) && is_split(record.inputs[k])) {
        exchanges[value].join = takes_max ? Transfer::max : Transfer::sum;
      }
    }
  }
  leave_gradients_apart(program, exchanges);
  return exchanges;
}

}  // namespace graphonet::detail
