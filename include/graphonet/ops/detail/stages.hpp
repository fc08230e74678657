#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/ops/detail/program.hpp>
#include <graphonet/ops/gather.hpp>
#include <string>
#include <utility>
#include <vector>

// A program, cut where information crosses an edge. Stage s holds the values on nodes that lie s
// hops from the inputs. Once the earlier stages are known, its rows can be found a few at a time:
// first what those nodes receive from their neighbours, then what each makes of that alone. Only
// values on nodes pass between stages. One on edges is found anew by each stage that needs it.
namespace graphonet::detail {

/// Which nodes a row of a value depends on.
enum class Reach : std::uint8_t { own, neighbors, all };

/// A part of a program. Its values keep their numbers.
template <Real T>
struct Subprogram {
  Program<T> program;
  std::vector<Index> outputs;
};

template <Real T>
struct Stage {
  Reach reach = Reach::own;
  Subprogram<T> receive;  ///< It has no outputs in stage 0.
  Subprogram<T> update;   ///< Its outputs are what later stages read.
};

template <Real T>
class StageCutter {
 public:
  /// The output of `program` must lie on the graph's nodes.
  explicit StageCutter(const Program<T>& program);

  std::vector<Stage<T>> stages() const;

 private:
  bool on_nodes(Index value) const { return program_.nodes[value].domain == 0; }
  bool receives(Index value) const { return on_nodes(value) && reach_[value] != Reach::own; }
  bool is_input(Index value) const {
    return !program_.nodes[value].operation && program_.nodes[value].offset == absent;
  }

  Reach reach_of(const Node<T>& node) const;
  void keep_operands(Index value);
  Subprogram<T> cut(const std::vector<Index>& outputs, const std::vector<bool>& is_given) const;

  const Program<T>& program_;
  Index output_;
  std::vector<Reach> reach_;
  std::vector<Index> stage_;
  std::vector<bool> may_be_sparse_;
  std::vector<bool> is_needed_;
  std::vector<bool> is_kept_;
};

template <Real T>
[[gnu::cold]] StageCutter<T>::StageCutter(const Program<T>& program)
    : program_(program),
      output_(program.input_of(std::ssize(program.layers))),
      reach_(program.size()),
      stage_(program.size()),
      may_be_sparse_(program.size()),
      is_needed_(program.size()),
      is_kept_(program.size()) {
  for (Index value = 0; value < program.size(); ++value) {
    const Node<T>& node = program.nodes[value];
    reach_[value] = reach_of(node);
    for (const Operand& operand : node.inputs) {
      stage_[value] = std::max(stage_[value], stage_[operand.value]);
      if (!on_nodes(operand.value)) {
        reach_[value] = std::max(reach_[value], reach_[operand.value]);
      }
    }
    stage_[value] += receives(value) ? 1 : 0;
    may_be_sparse_[value] =
        is_input(value) || (node.traits.keeps_zeros && may_be_sparse_[node.inputs[0].value]);
  }
  is_needed_[output_] = is_kept_[output_] = true;
  for (Index value = output_; value >= 0; --value) {
    if (is_needed_[value]) {
      keep_operands(value);
    }
  }
}

template <Real T>
[[gnu::cold]] Reach StageCutter<T>::reach_of(const Node<T>& node) const {
  if (node.map != absent) {
    const Relation relation = program_.maps[node.map].relation;
    const bool stays_at_target =
        node.template as<Gather>() != nullptr || relation == Relation::target;
    const bool is_local = relation != Relation::graph && relation != Relation::whole &&
                          relation != Relation::last_loop;
    return stays_at_target && is_local ? Reach::neighbors : Reach::all;
  }
  if (node.traits.one_hop) {
    return Reach::neighbors;
  }
  const bool is_idle = node.traits.edge_dropout && node.traits.overwrites_from == 0;
  const bool combines = node.traits.graph || node.traits.needs_whole_graph || node.traits.is_opaque;
  return combines && !is_idle ? Reach::all : Reach::own;
}

// What follows from a node's own inputs is found anew rather than stored, unless neighbours read
// it. What may be sparse is never stored, since that would make it dense.
template <Real T>
[[gnu::cold]] void StageCutter<T>::keep_operands(Index value) {
  for (const Operand& operand : program_.nodes[value].inputs) {
    const Index read = operand.value;
    const bool crosses = reach_[value] != Reach::own || !on_nodes(value) ||
                         (stage_[read] > 0 && stage_[read] < stage_[value]);
    is_needed_[read] = true;
    is_kept_[read] = is_kept_[read] || (on_nodes(read) && crosses && !may_be_sparse_[read]);
  }
}

template <Real T>
[[gnu::cold]] Subprogram<T> StageCutter<T>::cut(const std::vector<Index>& outputs,
                                                const std::vector<bool>& is_given) const {
  Subprogram<T> part{program_, outputs};
  Program<T>& program = part.program;
  program.inputs.clear();
  program.outputs.clear();
  std::vector<bool> is_read(program.size());
  for (const Index output : outputs) {
    is_read[output] = true;
    program.outputs.push_back({std::to_string(output), output});
  }
  for (Index value = program.size() - 1; value >= 0; --value) {
    Node<T>& node = program.nodes[value];
    if (is_read[value] && (is_given[value] || is_input(value))) {
      node = {.domain = node.domain, .width = node.width};
      program.inputs.push_back({std::to_string(value), value});
    }
    for (const Operand& operand : node.inputs) {
      is_read[operand.value] = is_read[operand.value] || is_read[value];
    }
  }
  if (program.inputs.empty()) {  // A pass learns the number of signals from its first input.
    program.inputs.push_back(program_.inputs[0]);
  }
  if (!outputs.empty() && !program.layers.empty()) {
    program.layers.back().output = outputs[0];
  }
  return part;
}

template <Real T>
[[gnu::cold]] std::vector<Stage<T>> StageCutter<T>::stages() const {
  std::vector<Stage<T>> all;
  std::vector<bool> is_given(program_.size());
  for (Index stage = 0; stage <= stage_[output_]; ++stage) {
    std::vector<Index> received;
    std::vector<Index> kept;
    Reach reach = Reach::own;
    for (Index value = 0; value <= output_; ++value) {
      if (stage_[value] == stage && is_needed_[value] && receives(value)) {
        received.push_back(value);
        reach = std::max(reach, reach_[value]);
      }
      if (stage_[value] == stage && is_kept_[value]) {
        kept.push_back(value);
      }
    }
    Subprogram<T> receive = cut(received, is_given);
    for (const Index value : received) {
      is_given[value] = true;
    }
    all.push_back({reach, std::move(receive), cut(kept, is_given)});
    for (const Index value : kept) {
      is_given[value] = true;
    }
  }
  return all;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::StageCutter)
