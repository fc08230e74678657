#pragma once

#include <cstdint>
#include <graphonet/program/detail/program.hpp>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// How the executor calls the kernel of an operation.
enum class Work : std::uint8_t {
  none,      ///< There is no kernel: the value is given, or its definition stands in.
  rows,      ///< For one block of rows after another, with each input laid out plainly.
  any_rows,  ///< The same, but it can look gathered rows up where they lie.
  sum,       ///< For one block after another, whose shares it adds to a small result.
  scatter,   ///< For many blocks at a time, whose rows it sends where they are linked to.
  whole,     ///< Once.
};

/// What the oversmoothing report charges with a change in the signal. `skip` joins several.
enum class Cause : std::uint8_t { none, weights, graph, activation, norm, skip };

class Emitter;
struct Site;

/// A value of a program that a rule is adding to. An empty one is a derivative of zero.
struct Term {
  Emitter* emit = nullptr;
  Index value = absent;

  explicit operator bool() const { return value != absent; }
  const Record& record() const;
  Index domain() const { return record().domain; }
  Index width() const { return record().width; }
  bool is_row() const;
  /// The operation called `name`, on this value alone.
  Term then(std::string_view name, double a = 0, double b = 0) const;
};

/// Fills in the domain, width and map of a record. Throws unless its inputs and settings fit.
using ShapeRule = void (*)(Program& program, Record& record);
/// Appends operations, and returns the last.
using Rule = Term (*)(const Site& site);

/// A row of the table: all that the library knows of one kind of operation, but for its kernel.
struct Operation {
  // A constructor, so that no column can be left out.
  constexpr Operation(std::string_view called, const char* saved, ShapeRule fits, Reach reads,
                      Work runs, Cause charged, std::string_view emits, Rule backward, Rule plain)
      : name(called),
        fields(saved),
        shape(fits),
        reach(reads),
        work(runs),
        cause(charged),
        needs(emits),
        derivative(backward),
        definition(plain) {}

  std::string_view name;  ///< Files hold it, so it may never change.
  /// The settings that files hold, each perhaps with "=" and a default. A name that is no member
  /// of a record is its `a`, and the next its `b`. Null if layers cannot write the operation.
  const char* fields;
  ShapeRule shape;
  Reach reach;
  Work work;
  Cause cause;
  /// The kinds that its rules emit, so that a model compiles their kernels and no others.
  std::string_view needs;
  /// The gradient of input `k`. If null, the definition is differentiated.
  Rule derivative;
  /// The same value in other operations, or null. It stands in where there is no kernel or no
  /// derivative, and tests hold a kernel against it.
  Rule definition;
};

/// Which operations are replaced by their definitions as they are added.
enum class Expand : std::uint8_t { nothing, without_derivative, without_kernel, everything };

/// Appends records to a program.
class Emitter {
 public:
  Emitter(Program& target, std::span<const Operation> table, Expand expand = Expand::nothing)
      : program(target), table_(table), expand_(expand) {}

  Term operator[](Index value) { return {this, value}; }

  /// Appends the operation called `name`, with the settings of `record`.
  [[gnu::cold, gnu::noinline]] Term operator()(std::string_view name,
                                               std::initializer_list<Term> inputs,
                                               Record record = {}) {
    std::size_t place = 0;
    while (table_[place].name != name) {
      require(++place < table_.size(), "there is no operation called ", name);
    }
    record.kind = static_cast<Kind>(place);
    for (const Term input : inputs) {
      if (input) {
        record.inputs.push_back(input.value);
      }
    }
    return add(std::move(record));
  }

  /// Appends `record`, once its shape rule has passed it.
  [[gnu::cold, gnu::noinline]] Term add(Record&& record) {
    const Operation& operation = table_[static_cast<std::size_t>(record.kind)];
    record.reach = operation.reach != Reach::unknown ? operation.reach : record.reach;
    record.layer = layer;
    operation.shape(program, record);
    return keep(std::move(record));
  }

  /// Appends `record`, whose shape is known.
  Term keep(Record&& record);

  /// Whether what is added now may be differentiated later.
  bool precedes_derivatives() const { return expand_ == Expand::without_derivative; }

  Program& program;
  Index layer = 0;        ///< Of what is added.
  bool training = false;  ///< Some definitions depend on it.

 private:
  std::span<const Operation> table_;
  Expand expand_;
};

/// The record that a rule is applied to.
struct Site {
  Emitter& emit;
  const Record& record;
  Term y{};  ///< Its value, for a derivative.
  Term g{};  ///< The gradient of that.
  Index k = 0;
  bool needs_signals = true;  ///< Whether the gradient of its first `count` inputs is asked for.

  /// Input `number`, or nothing if it has fewer.
  Term x(Index number = 0) const {
    return emit[number < std::ssize(record.inputs) ? record.inputs[number] : absent];
  }
  /// The operation called `name` with this one's settings, on other inputs.
  [[gnu::cold, gnu::noinline]] Term again(std::string_view name, std::initializer_list<Term> inputs,
                                          bool flips = false) const {
    Record same = record;
    same.inputs.clear();
    same.is_transient = false;
    if (flips) {
      same.transposed = !same.transposed;
      same.domain = x(k).domain();
      same.width = x(k).width();
    }
    return emit(name, inputs, std::move(same));
  }
  /// The same for a linear map, in the other direction: to the shape of input `k`.
  Term transposed(std::string_view name, std::initializer_list<Term> inputs) const {
    return again(name, inputs, true);
  }
};

[[gnu::cold, gnu::noinline]] inline Term Emitter::keep(Record&& record) {
  const Operation& operation = table_[static_cast<std::size_t>(record.kind)];
  layer = record.layer;
  const bool expands = expand_ == Expand::without_derivative ? operation.derivative == nullptr
                       : expand_ == Expand::without_kernel   ? operation.work == Work::none
                                                             : expand_ == Expand::everything;
  if (expands && operation.definition != nullptr) {
    return operation.definition({*this, record});
  }
  record.is_learnt = record.is_learnt && record.inputs.empty();
  for (const Index input : record.inputs) {
    record.is_learnt = record.is_learnt || program[input].is_learnt;
  }
  program.records.push_back(std::move(record));
  return {this, program.size() - 1};
}

inline const Record& Term::record() const { return emit->program[value]; }
inline bool Term::is_row() const { return emit->program.is_row(value); }
[[gnu::cold, gnu::noinline]] inline Term Term::then(std::string_view name, double a,
                                                    double b) const {
  return (*emit)(name, {*this}, {.a = a, .b = b});
}

}  // namespace graphonet::detail
