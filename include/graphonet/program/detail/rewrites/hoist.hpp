#pragma once

#include <graphonet/program/detail/operations/table.hpp>
#include <vector>

namespace graphonet::detail {

/// Whether `record` may give another value from the same inputs and graph in another pass.
inline bool varies_between_passes(const Program& program, const Record& record, bool training) {
  const bool follows_pairs =
      record.map != absent &&
      program.domains[program.maps[record.map].from].kind == DomainKind::pairs;
  const bool is_thinned = record.map != absent ? program.maps[record.map].thinning != absent
                                               : record.convention && record.thinning != absent;
  const bool draws = record.kind == "drop_entries" || record.kind == "dropped_shift" ||
                     record.kind == "dropout" || record.kind == "shift_with_dropout";
  return record.is_learnt || record.is_statistic || draws || record.kind == "track_moments" ||
         is_hand_written(record) || follows_pairs ||
         program.domains[record.domain].kind == DomainKind::pairs || (training && is_thinned);
}

/// Marks what to find once for a graph and its inputs, such as Sᵏ·X in a first layer: each
/// operation that combines rows and depends on no parameter and no draw, and all that leads to one.
/// Whatever works row by row after those costs less to find again than to hold.
[[gnu::cold]] inline std::vector<Index> find_hoisted(const Program& program, bool training) {
  std::vector<Index> varies(program.size());
  for (Index value = 0; value < program.size(); ++value) {
    varies[value] = varies_between_passes(program, program[value], training) ? 1 : 0;
    for (const Index input : program[value].inputs) {
      varies[value] |= varies[input];
    }
  }
  std::vector<Index> is_hoisted(program.size());
  for (Index value = program.size() - 1; value >= 0; --value) {
    is_hoisted[value] |= varies[value] == 0 && program[value].reach >= Reach::group ? 1 : 0;
    for (const Index input : program[value].inputs) {
      is_hoisted[input] |= is_hoisted[value];
    }
  }
  return is_hoisted;
}

}  // namespace graphonet::detail
