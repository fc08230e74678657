#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/program/detail/fuse.hpp>
#include <utility>
#include <vector>

// Arithmetic within a chain, such as max(a ∘ b + c ∘ d, 0), runs as one *formula*: a list of moves
// that each change a running value, which stays in registers. Each move rounds as its operation
// would have, so merging changes no bit of the formula's value.
namespace graphonet::detail {

/// One move of a formula. Its operands are the next inputs of the record.
struct Move {
  /// What it does to the running value v, with its term t.
  enum Action : std::uint8_t {
    start,
    add,
    subtract,
    subtract_from,
    multiply,
    gated,
    affine,
    at_least
  };
  /// How many operands t is the product of, and whether the last is one column for all.
  enum Term : std::uint8_t { none, row, column, row_by_row, row_by_column };

  Action action = start;
  Term term = none;
  Index origin = absent;  ///< The record that has its settings.

  Index operands() const { return term == none ? 0 : term == row || term == column ? 1 : 2; }
  /// As a record holds it among its `extents`.
  Index code() const { return (origin + 1) << 16 | action << 8 | term; }
  static Move from(Index code) {
    return {static_cast<Action>(code >> 8 & 255), static_cast<Term>(code & 255), (code >> 16) - 1};
  }
};

inline constexpr Index most_moves = 12;

/// Puts formulas in the place of members of the steps.
class FormulaMerger {
 public:
  [[gnu::cold]] FormulaMerger(Program& program, const std::vector<Step>& steps)
      : program_(program), uses_(program.size()), open_(program.size()) {
    for (const Step& step : steps) {
      for (const Index value : step.members) {
        for (const Index input : program[value].inputs) {
          ++uses_[input];
        }
      }
    }
    for (const Index exit : program.exits) {
      if (exit != absent) {
        ++uses_[exit];
      }
    }
  }

  [[gnu::cold]] void merge(Step& step) {
    for (const Index value : step.members) {
      open_[value] = formula_of(value);
    }
    const auto is_merged = [&](Index value) { return uses_[value] == merged; };
    std::erase_if(step.members, is_merged);
    for (const Index value : step.members) {
      Formula formula = std::exchange(open_[value], {});
      if (std::ranges::any_of(program_[value].inputs, is_merged)) {
        program_.records.push_back(program_[value]);  // It keeps the settings of the last move.
        formula.moves.back().origin = program_.size() - 1;
        Record& record = program_.records[value];
        record.kind = KindName("formula").kind;
        record.inputs = std::move(formula.operands);
        record.extents.resize(formula.moves.size());
        std::ranges::transform(formula.moves, record.extents.begin(), &Move::code);
      }
    }
  }

 private:
  struct Formula {
    std::vector<Move> moves{};
    std::vector<Index> operands{};
  };
  /// In place of its uses, for a value that is a part of another's formula.
  static constexpr Index merged = -1;

  /// A narrow row fills a vector only with its neighbours, so all operands must then have its
  /// shape.
  bool fits(const Record& record) const {
    constexpr Index wide = 8;
    return std::ranges::all_of(record.inputs, [&](Index input) {
      const Record& operand = program_[input];
      return record.width >= wide
                 ? operand.width == record.width || operand.width == 1
                 : operand.width == record.width && operand.domain == record.domain;
    });
  }

  bool can_absorb(const Record& record, Index input) const {
    const Index moves = std::ssize(open_[input].moves);
    return uses_[input] == 1 && moves > 0 && moves < most_moves &&
           program_[input].width == record.width;
  }

  /// The moves that find `input`, which is no member any more if they are its own.
  Formula take(const Record& record, Index input, bool absorbs) {
    if (absorbs) {
      uses_[input] = merged;
      return std::exchange(open_[input], {});
    }
    return {{{.term = program_[input].width < record.width ? Move::column : Move::row}}, {input}};
  }

  /// Empty if `value` cannot be a part of one.
  [[gnu::cold]] Formula formula_of(Index value) {
    const Record& record = program_[value];
    const Kind kind = record.kind;
    const bool is_binary = kind == "add" || kind == "subtract" || kind == "multiply";
    if (!(is_binary || kind == "gate" || kind == "affine" || kind == "at_least") || !fits(record)) {
      return {};
    }
    // The running value is the input with the longer formula, or else the wider. The other input is
    // a term, which may be a product.
    const auto rank = [&](Index input) {
      return std::pair(can_absorb(record, input) ? open_[input].moves.size() : 0,
                       program_[input].width);
    };
    const bool swaps = is_binary && rank(record.inputs[1]) > rank(record.inputs[0]);
    const Index first = record.inputs[swaps ? 1 : 0];
    const bool absorbs = can_absorb(record, first);
    Formula formula = take(record, first, absorbs);
    if (record.inputs.size() == 1) {
      formula.moves.push_back(
          {kind == "affine" ? Move::affine : Move::at_least, Move::none, value});
      return formula;
    }
    const Index second = record.inputs[swaps ? 0 : 1];
    const Formula term =
        take(record, second, can_absorb(record, second) && open_[second].moves.size() == 1);
    formula.operands.insert(formula.operands.end(), term.operands.begin(), term.operands.end());
    if (kind == "multiply" && !absorbs) {
      formula.moves[0].term =
          term.moves[0].term == Move::row ? Move::row_by_row : Move::row_by_column;
      return formula;
    }
    const Move::Action action = kind == "add"        ? Move::add
                                : kind == "multiply" ? Move::multiply
                                : kind == "gate"     ? Move::gated
                                : swaps              ? Move::subtract_from
                                                     : Move::subtract;
    formula.moves.push_back({action, term.moves[0].term, value});
    return formula;
  }

  Program& program_;
  std::vector<Index> uses_;
  std::vector<Formula> open_;  ///< Of the members of the step under way.
};

}  // namespace graphonet::detail
