#pragma once

#include <algorithm>
#include <graphonet/program/detail/operations/table.hpp>
#include <tuple>
#include <vector>

// The one chain of values by which a program's input becomes its output. Where an operation joins
// several, the chain goes through the one that has come furthest, and the others are its sides.
namespace graphonet::detail {

struct PathStep {
  Index value = 0;
  Cause cause = Cause::none;
  bool is_product = false;    ///< It multiplies by a learnt matrix.
  bool is_hop = false;        ///< It brings the nodes what their neighbours hold.
  bool on_nodes = true;       ///< Its rows are the graph's nodes.
  Index joins = absent;       ///< The place at which its side left the path.
  Index first_join = absent;  ///< The same for the earliest of several sides.
  bool is_identity = false;   ///< That side passes over weights, and is added unchanged.
};

class PathFinder {
 public:
  explicit PathFinder(const Network& program);

  /// The input first.
  std::vector<PathStep> path() const;

 private:
  struct Lineage {
    bool is_signal = false;  ///< It depends on the model's own input.
    bool is_pooled = false;  ///< It does so only through means over whole graphs, or the like.
    Index hops = 0;
    Index length = 0;
    Index before = absent;
  };

  static bool is_hop(const Record& node);
  static Cause declared_cause(const Record& node);
  Cause join_cause(Index value) const;
  Cause cause_of(Index value) const;
  void find_joins(std::vector<PathStep>& path) const;

  const Network& program_;
  std::vector<Lineage> lineage_;
};

[[gnu::cold]] inline PathFinder::PathFinder(const Network& program)
    : program_(program), lineage_(program.size()) {
  lineage_[0].is_signal = true;
  for (Index value = 1; value < program.size(); ++value) {
    const Record& node = program[value];
    // A narrow side of a product, such as attention, only weighs the other.
    const auto rank = [&](Index side) {
      const Lineage& from = lineage_[side];
      const bool weighs = is_arithmetic(node.kind) && program[side].width < node.width;
      return std::tuple(from.is_signal, !from.is_pooled, !weighs, from.hops, from.length);
    };
    Index before = absent;
    for (const Index input : node.inputs) {
      before = before == absent || rank(input) > rank(before) ? input : before;
    }
    if (before != absent && lineage_[before].is_signal) {
      const DomainKind rows = program.domain_of(value).kind;
      const Lineage& from = lineage_[before];
      lineage_[value] = {
          true, from.is_pooled || rows == DomainKind::graphs || rows == DomainKind::whole_batch,
          from.hops + (is_hop(node) ? 1 : 0), from.length + 1, before};
    }
  }
}

inline bool PathFinder::is_hop(const Record& node) {
  return node.domain == 0 && (node.convention || node.reach == Reach::group);
}

// All that is known of hand-written code is what it has said of itself.
[[gnu::cold]] inline Cause PathFinder::declared_cause(const Record& node) {
  if (node.convention) {
    return Cause::graph;
  }
  if (node.count == 2 || node.declared.needs_whole_graph) {
    return node.count == 2 ? Cause::skip : Cause::norm;
  }
  const bool has_parameters = std::ssize(node.inputs) > node.count;
  return has_parameters && node.reach != Reach::entry ? Cause::weights : Cause::activation;
}

[[gnu::cold]] inline Cause PathFinder::join_cause(Index value) const {
  const Record& node = program_[value];
  const Index side = node.inputs[0] == lineage_[value].before ? node.inputs.back() : node.inputs[0];
  const bool adds = !is_arithmetic(node.kind) || node.kind == "add" || node.kind == "subtract";
  const bool scales = node.kind == "multiply" || node.kind == "divide";
  if (program_.domain_of(side).kind == DomainKind::fixed) {
    return adds || scales ? Cause::weights : Cause::activation;
  }
  // On the nodes, a factor that does not depend on the signal is as a rule a power of the degree.
  if (program_.domain_of(value).kind != DomainKind::nodes ||
      (scales && !lineage_[side].is_signal)) {
    return Cause::graph;
  }
  if (is_arithmetic(node.kind) && lineage_[side].is_signal &&
      (lineage_[side].is_pooled || program_[side].width < node.width)) {
    return Cause::norm;
  }
  return adds ? Cause::skip : Cause::activation;
}

[[gnu::cold]] inline Cause PathFinder::cause_of(Index value) const {
  const Record& node = program_[value];
  const Cause listed = operation_of(node).cause;
  return is_hand_written(node)   ? declared_cause(node)
         : listed == Cause::skip ? join_cause(value)
                                 : listed;
}

[[gnu::cold]] inline void PathFinder::find_joins(std::vector<PathStep>& path) const {
  std::vector<Index> left_at(program_.size(), absent);
  Index place = 0;
  for (Index value = 0; place < std::ssize(path); ++value) {
    PathStep& step = path[place];
    for (const Index input : program_[value].inputs) {
      if (value != step.value || input != lineage_[value].before) {
        left_at[value] = std::max(left_at[value], left_at[input]);
      }
    }
    if (value == step.value) {
      step.first_join = step.joins = std::exchange(left_at[value], place++);
      for (const Index input : program_[value].inputs) {
        if (const Index left = left_at[input]; left != absent) {
          step.first_join = std::min(step.first_join, left);
        }
      }
      step.is_identity = step.cause == Cause::skip && step.joins != absent &&
                         std::any_of(&path[step.joins + 1], &step,
                                     [](const PathStep& within) { return within.is_product; }) &&
                         program_[value].kind != "concat" &&
                         std::ranges::count(program_[value].inputs, path[step.joins].value);
    }
  }
}

[[gnu::cold]] inline std::vector<PathStep> PathFinder::path() const {
  std::vector<PathStep> path;
  for (Index value = program_.input_of(std::ssize(program_.layers)); value > 0;
       value = lineage_[value].before) {
    const Record& node = program_[value];
    if (!lineage_[value].is_signal) {
      break;
    }
    path.push_back({.value = value,
                    .cause = cause_of(value),
                    .is_product = node.kind == "linear" ||
                                  (node.kind == "layer" && node.reach != Reach::entry &&
                                   std::ssize(node.inputs) > node.count),
                    .is_hop = is_hop(node),
                    .on_nodes = node.domain == 0});
  }
  path.emplace_back();
  std::ranges::reverse(path);
  find_joins(path);
  for (auto step = path.begin() + 1; step != path.end(); ++step) {
    if (step->cause != Cause::skip || step->joins == absent) {
      continue;
    }
    const auto branch = path.begin() + step->joins + 1;
    const bool is_pointwise = std::none_of(branch, step, [](const PathStep& within) {
      return within.is_product || within.cause == Cause::graph || within.cause == Cause::norm;
    });
    if (is_pointwise && branch != step) {  // As max(x, 0) + a·min(x, 0) is.
      std::for_each(branch, step + 1, [](PathStep& within) { within.cause = Cause::activation; });
      step->is_identity = false;
    } else if (program_[step[-1].value].kind == "affine") {
      step[-1].cause = Cause::skip;  // The 1 − α of (1 − α)·f(x) + α·x.
    }
  }
  return path;
}

}  // namespace graphonet::detail
