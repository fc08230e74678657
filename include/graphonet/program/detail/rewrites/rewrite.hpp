#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <graphonet/program/detail/operations/table.hpp>
#include <utility>
#include <vector>

// A rewrite is a function from a program to one with the same exits, but for rounding. This file
// has what they are written with, and those that know no kind of operation.
namespace graphonet::detail {

/// Copies a program record by record. A rewrite says what each becomes:
///
///     for (Rewriter copy(program); copy.next();) { copy.put(...); }
class Rewriter {
 public:
  /// Empties `program`, which the loop then fills again.
  [[gnu::cold, gnu::noinline]] explicit Rewriter(Program& program, Expand expand = Expand::nothing,
                                                 bool training = false)
      : emit(program, operation_table, expand), old_(std::exchange(program.records, {})) {
    emit.training = training;
    program.records.reserve(old_.size());
    renamed_.resize(old_.size(), absent);
  }
  [[gnu::cold, gnu::noinline]] ~Rewriter() = default;

  /// Moves on to the next record. After the last, it renames the exits and returns false.
  [[gnu::cold, gnu::noinline]] bool next() {
    if (++value == std::ssize(old_)) {
      for (Index& exit : emit.program.exits) {
        exit = exit != absent ? renamed_[exit] : absent;
      }
      return false;
    }
    record = std::move(old_[value]);
    for (Index& input : record.inputs) {
      input = renamed_[input];
    }
    emit.layer = record.layer;
    return true;
  }
  /// The record's value is `term` from now on, or if that is empty the record stays. Without this
  /// call, it is dropped.
  [[gnu::cold, gnu::noinline]] Term put(Term term = {}) {
    return emit[renamed_[value] = (term ? term : emit.keep(std::move(record))).value];
  }
  Term input(Index k) { return emit[record.inputs[k]]; }

  Emitter emit;
  Index value = absent;  ///< The number that the record had.
  Record record;         ///< Its inputs have their new numbers.

 private:
  std::vector<Record> old_;
  std::vector<Index> renamed_;
};

/// How many records and exits read each value, of those that the first `exits` depend on.
[[gnu::cold]] inline std::vector<Index> count_uses(const Program& program,
                                                   Index exits = unlimited) {
  std::vector<Index> uses(program.size());
  for (Index k = 0; k < std::min(exits, std::ssize(program.exits)); ++k) {
    if (const Index exit = program.exits[k]; exit != absent) {
      ++uses[exit];
    }
  }
  for (Index value = program.size() - 1; value >= 0; --value) {
    for (const Index input : program[value].inputs) {
      uses[input] += uses[value] > 0 ? 1 : 0;
    }
  }
  return uses;
}

/// Without what no exit depends on.
[[gnu::cold]] inline Program drop_unused(Program program) {
  const std::vector<Index> uses = count_uses(program);
  for (Rewriter copy(program); copy.next();) {
    if (uses[copy.value] > 0) {
      copy.put();
    }
  }
  return program;
}

/// With definitions in place of some operations.
[[gnu::cold]] inline Program expand(Program program, Expand which, bool training) {
  for (Rewriter copy(program, which, training); copy.next();) {
    copy.put();
  }
  return program;
}

/// With the operation called `name` behind each value that `is_marked`. It has the number of that
/// value as its `first`, and whatever read the value reads it.
[[gnu::cold]] inline Program mark(Program program, const std::vector<Index>& is_marked,
                                  std::string_view name) {
  for (Rewriter copy(program); copy.next();) {
    if (const Term own = copy.put(); is_marked[copy.value] != 0) {
      copy.put(copy.emit(name, {own}, {.first = copy.value}));
    }
  }
  return program;
}

/// With each of several equal operations done once, and none that multiplies by 1.
[[gnu::cold]] inline Program share_equal(Program program) {
  // An open hash table of the values so far, which is never half full.
  std::vector<Index> known(std::bit_ceil(2 * program.records.size() + 2), absent);
  for (Rewriter copy(program); copy.next();) {
    Record& record = copy.record;
    if (record.kind == "affine" && record.a == 1 && record.b == 0) {
      copy.put(copy.input(0));
      continue;
    }
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
    std::uint64_t hash = (std::bit_cast<std::uint64_t>(record.a) + record.first) * odd;
    hash = (hash + static_cast<std::uint64_t>(record.kind) + (record.width << 8)) * odd;
    for (const Index input : record.inputs) {
      hash = (hash + input) * odd;
    }
    std::size_t place = (hash >> 32) % known.size();
    for (; known[place] != absent; place = (place + 1) % known.size()) {
      if (record.layer = program[known[place]].layer; record == program[known[place]]) {
        break;
      }
    }
    record.layer = copy.emit.layer;
    known[place] = copy.put(copy.emit[known[place]]).value;
  }
  return program;
}

}  // namespace graphonet::detail
