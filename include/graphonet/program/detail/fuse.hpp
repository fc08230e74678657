#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/program/detail/operations/table.hpp>
#include <utility>
#include <vector>

// Operations that work row by row run together as a chain, on one block of rows after another while
// it is in the cache. What only the chain reads is never stored whole. A chain may begin with
// gathers and end in sums and scatters, and takes no notice of layers or of which pass it is in.
namespace graphonet::detail {

/// The parts of a pass, in order.
enum class Phase : std::uint8_t { hoisted, forward, backward };

/// One operation that runs whole, or a chain.
struct Step {
  Index domain = absent;  ///< Whose rows a chain goes through.
  Phase phase = Phase::forward;
  std::vector<Index> members{};
  Index widest = 1;   ///< Of the rows that its members read or write.
  Index weights = 0;  ///< How many numbers its products hold beside the rows.
};

/// The domain whose rows the kernel of `record` goes through, or `absent` if it runs whole.
inline Index rows_run_through(const Program& program, const Record& record) {
  const Work work = operation_of(record).work;
  return work == Work::rows || work == Work::any_rows ? record.domain
         : work == Work::sum || work == Work::scatter ? program[record.inputs[0]].domain
                                                      : absent;
}

inline bool gives_rows(const Record& record) {
  return operation_of(record).work == Work::rows || operation_of(record).work == Work::any_rows;
}

/// Whether `record` reads of `input` only the block that it is working on.
inline bool reads_by_rows(const Program& program, const Record& record, Index input) {
  return program[input].domain == rows_run_through(program, record) && !program.is_fixed(input) &&
         record.reach != Reach::linked;
}

/// Orders the records of a program into steps. It may add copies of records to the program, and
/// leaves those that they replace in no step.
class Fuser {
 public:
  /// If it `recomputes`, a backward chain on edges finds the values of the forward one again, which
  /// then need not be kept. That changes no bit.
  [[gnu::cold]] Fuser(Program& program, const std::vector<Phase>& phases, bool recomputes)
      : program_(program),
        count_(program.size()),
        step_of_(count_, absent),
        floats_(count_),
        original_(count_) {
    find_floating();
    for (const Phase phase : {Phase::hoisted, Phase::forward, Phase::backward}) {
      if (phase == Phase::backward) {
        find_recomputable(phases, recomputes);
      }
      find_depths(phases, phase);
      start_ = std::ssize(steps_);
      open_.assign(program.domains.size(), absent);
      begin({.phase = phase});  // An empty step, for the small operations that come first.
      for (Index value = 0; value < count_; ++value) {
        if (phases[value] == phase && floats_[value] == 0) {
          place(value, phase);
        }
      }
    }
  }

  [[gnu::cold]] std::vector<Step> steps() {
    std::vector<Step> all;
    for (Slot& slot : steps_) {
      if (!slot.step.members.empty()) {
        all.push_back(std::move(slot.step));
      }
      for (const Index value : slot.followers) {
        const Record& record = program_[value];
        all.push_back({rows_run_through(program_, record), slot.step.phase, {value}, record.width});
      }
    }
    return all;
  }

  /// By domain: the most columns that one chain keeps for the backward pass, unless it recomputes.
  std::vector<Index> kept_columns;

 private:
  struct Slot {
    Step step;
    std::vector<Index> followers{};  ///< Operations on fixed rows, which are a step each.
    Index depth = 0;                 ///< The greatest of its members.
    Index own_members = 0;           ///< Those that are no copies.
    Index before = absent;           ///< The last chain before it on the same rows.
  };

  // A chain is cut short where its products would no longer fit in a core's cache together.
  static constexpr Index most_members = 256;
  static constexpr Index most_weights = Index{1} << 16;

  [[gnu::noinline]] Index begin(Step step) {
    steps_.push_back({std::move(step)});
    return std::ssize(steps_) - 1;
  }

  // A floating value has no place of its own: each chain that reads it has a copy.
  void find_floating() {
    for (Index value = 0; value < count_; ++value) {
      const Record& record = program_[value];
      original_[value] = value;
      floats_[value] = record.is_transient ? 1 : 0;
      for (const Index input : record.inputs) {
        floats_[input] &= reads_by_rows(program_, record, input) ? 1 : 0;
      }
    }
    for (const Index exit : program_.exits) {
      if (exit != absent) {
        floats_[exit] = 0;
      }
    }
  }

  // The rows of edges are many times those of nodes, and only they repay the second computation. A
  // maximum's derivative takes two chains, which would each have to make it.
  void find_recomputable(const std::vector<Phase>& phases, bool recomputes) {
    std::vector<Index> is_inner(program_.size());
    for (Index value = 0; value < program_.size(); ++value) {
      const Record& record = program_[value];
      const Index step = step_of_[value];
      is_inner[value] = step > start_ && gives_rows(record) && program_.domain_of(value).has_ends();
    }
    for (Index value = 0; value < program_.size(); ++value) {
      const Record& record = program_[value];
      const bool is_later = value < count_ && phases[value] == Phase::backward;
      for (const Index input : record.inputs) {
        const bool is_near =
            is_later || step_of_[value] == absent || step_of_[value] == step_of_[input];
        is_inner[input] &=
            is_near && reads_by_rows(program_, record, input) && record.kind != "scatter_max";
      }
    }
    for (const Index exit : program_.exits) {
      if (exit != absent) {
        is_inner[exit] = 0;
      }
    }
    // What comes from gathers without a product is never worth keeping.
    for (Index value = 0; value < count_; ++value) {
      const auto is_free = [&](Index input) {
        return floats_[input] != 0 || program_.is_fixed(input);
      };
      if (is_inner[value] != 0 && program_[value].kind != "linear" &&
          std::ranges::all_of(program_[value].inputs, is_free)) {
        floats_[value] = std::exchange(is_inner[value], 0);
      }
    }
    count_kept(phases, is_inner);
    for (Index value = 0; recomputes && value < program_.size(); ++value) {
      floats_[value] |= is_inner[value];
    }
  }

  void count_kept(const std::vector<Phase>& phases, std::vector<Index> is_inner) {
    kept_columns.assign(program_.domains.size(), 0);
    std::vector<Index> columns(steps_.size());
    for (Index value = 0; value < count_; ++value) {
      for (const Index input : program_[value].inputs) {
        if (phases[value] == Phase::backward && std::exchange(is_inner[input], 0) != 0) {
          Index& most = kept_columns[program_[input].domain];
          most = std::max(most, columns[step_of_[input]] += program_[input].width);
        }
      }
    }
  }

  bool is_in_flight(const Record& record, Index input) const {
    return reads_by_rows(program_, record, input) && gives_rows(program_[input]);
  }

  // A value's depth is the fewest steps of its phase that must be over before it can be found. It
  // is due at the least depth of the scatters, sums and stored values that it leads to within a
  // chain.
  void find_depths(const std::vector<Phase>& phases, Phase phase) {
    depth_.assign(count_, absent);
    due_.assign(count_, unlimited);
    for (Index value = 0; value < count_; ++value) {
      const Record& record = program_[value];
      const auto is_known = [&](Index input) { return depth_[input] == absent; };
      if (phases[value] != phase || operation_of(record).work == Work::none ||
          (program_.is_fixed(value) && std::ranges::all_of(record.inputs, is_known))) {
        continue;
      }
      depth_[value] = 0;
      for (const Index input : record.inputs) {
        depth_[value] =
            std::max(depth_[value], depth_[input] + (is_in_flight(record, input) ? 0 : 1));
      }
    }
    for (Index value = count_ - 1; value >= 0; --value) {
      due_[value] = due_[value] == unlimited ? depth_[value] : due_[value];
      if (phases[value] == phase) {
        for (const Index input : program_[value].inputs) {
          due_[input] = std::min(
              due_[input], is_in_flight(program_[value], input) ? due_[value] : depth_[input]);
        }
      }
    }
  }

  /// Whether it gives more columns than it reads.
  bool widens(const Record& record) const {
    Index columns = 0;
    for (const Index input : record.inputs) {
      columns += program_.is_fixed(input) ? 0 : program_[input].width;
    }
    return gives_rows(record) && record.width > columns;
  }

  /// The earliest step that can hold `record`, counted in halves: 2·s + 1 if it reads a member of
  /// the chain s block by block, and 2·s + 2 if step s must be over.
  Index earliest(const Record& record) const {
    Index half = 0;
    for (const Index input : record.inputs) {
      const Index step = step_of_[input];
      half = std::max(half, step == absent && floats_[input] != 0
                                ? earliest(program_[input])
                                : 2 * step + (is_in_flight(record, input) ? 1 : 2));
    }
    return half;
  }

  // An operation joins the last chain on its rows if nothing has come since, if it is due there, or
  // if it reads a member and leaves no more to store. Otherwise its result would be held to no
  // purpose. It joins the chain before that if only the last is too deep for it. So of two messages
  // that a layer writes one after the other, each with its sum, both go into one chain on edges.
  void place(Index value, Phase phase) {
    const Record& record = program_[value];
    if (operation_of(record).work == Work::none) {
      return;
    }
    const Index domain = rows_run_through(program_, record);
    const Index half = earliest(record);
    const auto is_fixed = [&](Index input) { return program_.is_fixed(input); };
    if (is_fixed(value) && std::ranges::all_of(record.inputs, is_fixed)) {
      step_of_[value] = std::max(start_, half / 2 - 1);
      steps_[step_of_[value]].followers.push_back(value);
      return;
    }
    const Index weights = record.kind == "linear" || record.kind == "outer"
                              ? program_[record.inputs[0]].width * record.width
                              : 0;
    const auto can_join = [&](Index step) {
      return step != absent && half <= 2 * step + 1 && steps_[step].own_members < most_members &&
             steps_[step].step.weights + weights <= most_weights;
    };
    const auto is_due = [&](Index step) { return due_[value] <= steps_[step].depth; };
    Index step = domain != absent ? open_[domain] : absent;
    const Index before = step != absent ? steps_[step].before : absent;
    const auto suits = [&](Index open) {
      return open + 1 == std::ssize(steps_) || is_due(open) ||
             (half == 2 * open + 1 && !widens(record));
    };
    if (can_join(before) && is_due(before) && due_[value] < steps_[step].depth) {
      step = before;
    } else if (!can_join(step) || !suits(step)) {
      const Index last = std::exchange(step, begin({domain, phase}));
      steps_[step].before = last;
      if (domain != absent) {
        open_[domain] = step;
      }
    }
    ++steps_[step].own_members;
    steps_[step].depth = std::max(steps_[step].depth, depth_[value]);
    Step& chain = steps_[step].step;
    chain.weights += weights;
    chain.widest = std::max(chain.widest, record.width);
    for (const Index input : record.inputs) {
      chain.widest = std::max(chain.widest, is_fixed(input) ? 0 : program_[input].width);
    }
    add_member(value, step);
  }

  void add_member(Index value, Index step) {
    for (std::size_t k = 0; k < program_[value].inputs.size(); ++k) {
      if (const Index input = program_[value].inputs[k]; floats_[input] != 0) {
        const Index copy = copy_in(step, original_[input]);
        program_.records[value].inputs[k] = copy;
      }
    }
    step_of_[value] = step;
    steps_[step].step.members.push_back(value);
  }

  Index copy_in(Index step, Index value) {
    for (const Index member : steps_[step].step.members) {
      if (original_[member] == value) {
        return member;
      }
    }
    const Index copy = program_.size();
    program_.records.push_back(program_[value]);
    step_of_.push_back(step);
    floats_.push_back(1);
    original_.push_back(value);
    add_member(copy, step);
    return copy;
  }

  Program& program_;
  Index count_;  ///< Of the records, before any was copied.
  std::vector<Slot> steps_;
  Index start_ = 0;          ///< The first step of the phase.
  std::vector<Index> open_;  ///< By domain: the last chain.
  std::vector<Index> step_of_;
  std::vector<Index> depth_;  ///< By value, as is the next.
  std::vector<Index> due_;
  std::vector<Index> floats_;
  std::vector<Index> original_;
};

}  // namespace graphonet::detail
