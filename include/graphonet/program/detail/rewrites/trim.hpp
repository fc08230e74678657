#pragma once

#include <algorithm>
#include <graphonet/program/detail/rewrites/rewrite.hpp>
#include <vector>

// Often only the output at the first few nodes, the seeds, is wanted. The next level is the
// shortest run of first nodes that holds a level and all that reach it, and the edges of a level
// are those that end in it. That is right for any numbering of the nodes, and saves most if they
// are in order of their distance from the seeds.
namespace graphonet::detail {

/// Level 0 is the seeds. Level 1 also holds the ends of any pairs, or all nodes if the graph does
/// not store its rows.
inline constexpr Index seed_level = 0;

/// Whether `rows` are the graph's own nodes or edges, which alone have levels.
inline bool has_levels(const RowSet& rows) {
  return rows.whole == 0 || (rows.is_edges() && rows.name.empty());
}

/// Whether the first rows of `value` can be found without the others.
[[gnu::cold]] inline bool can_trim(const Program& program, Index value) {
  const Record& record = program[value];
  if (!has_levels(program.domain_of(value))) {
    return false;
  }
  if (record.reach == Reach::group) {  // Edges are stored in order of target.
    const MapKey& map = program.maps[record.map];
    return map.link == Link::target && has_levels(program.domains[map.from]);
  }
  if (record.reach == Reach::neighbors) {
    return record.kind == "shift" && !record.transposed && record.relation == absent;
  }
  return record.reach <= Reach::linked;
}

/// The map along which input `k` of `record` is looked up, or `absent`.
inline Index lookup_map(const Record& record, std::size_t k) {
  return record.reach == Reach::linked ? record.map : k == 1 ? record.far_map : absent;
}

/// The level of each value: how many of its rows the first rows of the exits depend on. It is
/// `absent` if they depend on none.
[[gnu::cold]] inline std::vector<Index> find_levels(const Program& program) {
  std::vector<Index> levels(program.size(), absent);
  for (const Index exit : program.exits) {
    if (exit != absent) {  // One on the edges has no seeds to go by.
      levels[exit] = program[exit].domain == 0 ? seed_level + 1 : unlimited;
    }
  }
  for (Index value = program.size() - 1; value >= 0; --value) {
    if (levels[value] == absent) {
      continue;
    }
    const Record& record = program[value];
    const bool pools_seeds = record.is_of_seeds && record.reach > Reach::row;
    const Index own = levels[value] = pools_seeds                ? seed_level + 1
                                      : can_trim(program, value) ? levels[value]
                                                                 : unlimited;
    for (std::size_t k = 0; k < record.inputs.size(); ++k) {
      const Index map = lookup_map(record, k);
      const bool hops =
          map != absent ? program.maps[map].link == Link::source : record.reach == Reach::neighbors;
      const bool is_paired =
          map != absent && program.domains[program.maps[map].from].kind == DomainKind::pairs;
      Index& needed = levels[record.inputs[k]];
      needed = std::max(needed, is_paired                  ? seed_level + 1
                                : own != unlimited && hops ? own + 1
                                                           : own);
    }
  }
  return levels;
}

/// With each operation on only those rows that the seeds' rows of the exits read. Exits on the
/// graph's nodes then have only those rows.
[[gnu::cold]] inline Program trim(Program program) {
  const std::vector<Index> levels = find_levels(program);
  const auto at = [&](Index domain, Index level) {
    return has_levels(program.domains[domain]) ? program.at_level(domain, level) : domain;
  };
  Rewriter copy(program);
  const auto resized = [&](Index value, Index level) {
    const Index domain = at(program[value].domain, level);
    return domain == program[value].domain
               ? value
               : copy.emit("resize", {copy.emit[value]},
                           {.domain = domain, .width = program[value].width})
                     .value;
  };
  // The map `number` from the rows of `level`, to the domain `to`.
  const auto remapped = [&](Index number, Index level, Index to) {
    const MapKey whole = program.maps[number];
    return intern(program.maps, MapKey{whole.link, at(whole.from, level), to, whole.thinning});
  };
  while (copy.next()) {
    Record& record = copy.record;
    const Index level = levels[copy.value];
    record.domain = at(record.domain, level);
    if (record.reach >= Reach::group && record.map != absent) {
      record.map = remapped(record.map, level, at(program.maps[record.map].to, level));
    }
    // What looks rows up, or shifts them, may be given more than it reads.
    for (std::size_t k = 0; k < record.inputs.size(); ++k) {
      if (const Index map = lookup_map(record, k); map != absent) {
        (k == 0 ? record.map : record.far_map) =
            remapped(map, level, program[record.inputs[k]].domain);
      } else if (record.reach != Reach::neighbors) {
        record.inputs[k] = resized(record.inputs[k], level);
      }
    }
    copy.put();
  }
  for (Index& exit : program.exits) {
    exit = exit != absent && program.domain_of(exit).whole == 0 ? resized(exit, seed_level) : exit;
  }
  return program;
}

}  // namespace graphonet::detail
