#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/nn/detail/kernel_operation.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/batch_norm.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/dropout.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/embed.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/layer_norm.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/rearrange.hpp>
#include <tuple>
#include <vector>

// The one chain of values by which a program's input becomes its output. Where an operation joins
// several, the chain goes through the one that has come furthest, and the others are its sides.
namespace graphonet::detail {

enum class Cause : std::uint8_t { none, weights, graph, activation, norm, skip };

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

template <Real T>
class PathFinder {
 public:
  explicit PathFinder(const Program<T>& program);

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

  bool is_hop(const Node<T>& node) const;
  Cause kernel_cause(const KernelOperation<T>& kernel) const;
  Cause join_cause(Index value) const;
  Cause cause_of(Index value) const;
  void find_joins(std::vector<PathStep>& path) const;

  const Program<T>& program_;
  std::vector<Lineage> lineage_;
};

template <Real T>
[[gnu::cold]] PathFinder<T>::PathFinder(const Program<T>& program)
    : program_(program), lineage_(program.size()) {
  lineage_[0].is_signal = true;
  for (Index value = 1; value < program.size(); ++value) {
    const Node<T>& node = program.nodes[value];
    // A narrow side of a product, such as attention, only weighs the other.
    const auto rank = [&](Index input) {
      const Lineage& from = lineage_[input];
      const bool weighs =
          node.template as<Arithmetic>() != nullptr && program.nodes[input].width < node.width;
      return std::tuple(from.is_signal, !from.is_pooled, !weighs, from.hops, from.length);
    };
    Index before = absent;
    for (const Operand& operand : node.inputs) {
      before = before == absent || rank(operand.value) > rank(before) ? operand.value : before;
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

template <Real T>
[[gnu::cold]] bool PathFinder<T>::is_hop(const Node<T>& node) const {
  return node.domain == 0 && (node.traits.graph || node.template as<Aggregate>() != nullptr);
}

template <Real T>
[[gnu::cold]] Cause PathFinder<T>::kernel_cause(const KernelOperation<T>& kernel) const {
  const LayerInfo& info = kernel.info;
  if (info.graph || info.edge_dropout) {
    return info.graph ? Cause::graph : Cause::none;
  }
  if (kernel.first_parameter == 2) {
    return Cause::skip;
  }
  if (info.needs_whole_graph) {
    return Cause::norm;
  }
  return info.elementwise || info.parameters.empty() ? Cause::activation : Cause::weights;
}

template <Real T>
[[gnu::cold]] Cause PathFinder<T>::join_cause(Index value) const {
  const Node<T>& node = program_.nodes[value];
  const Index first = node.inputs[0].value;
  const Index side = first == lineage_[value].before ? node.inputs.back().value : first;
  const Arithmetic* const arithmetic = node.template as<Arithmetic>();
  const bool adds = arithmetic == nullptr || arithmetic->kind == Operator::add ||
                    arithmetic->kind == Operator::subtract;
  const bool scales =
      !adds && (arithmetic->kind == Operator::multiply || arithmetic->kind == Operator::divide);
  if (program_.domain_of(side).kind == DomainKind::fixed) {
    return adds || scales ? Cause::weights : Cause::activation;
  }
  // On the nodes, a factor that does not depend on the signal is as a rule a power of the degree.
  if (program_.domain_of(value).kind != DomainKind::nodes ||
      (scales && !lineage_[side].is_signal)) {
    return Cause::graph;
  }
  if (arithmetic != nullptr && lineage_[side].is_signal &&
      (lineage_[side].is_pooled || program_.nodes[side].width < node.width)) {
    return Cause::norm;
  }
  return adds ? Cause::skip : Cause::activation;
}

template <Real T>
[[gnu::cold]] Cause PathFinder<T>::cause_of(Index value) const {
  const Node<T>& node = program_.nodes[value];
  const auto is = [&]<class... Operations>() {
    return (... || (node.template as<Operations>() != nullptr));
  };
  if (const auto* const kernel = node.template as<KernelOperation<T>>()) {
    return kernel_cause(*kernel);
  }
  if (is.template operator()<Arithmetic, Concat>()) {
    return join_cause(value);
  }
  if (is.template operator()<RowNorm, ColumnNorm>()) {
    return Cause::norm;
  }
  if (is.template operator()<LinearMap, Embed, Elementwise<Affine>, Slice, Rearrange, Repeat>()) {
    return Cause::weights;
  }
  if (node.traits.graph || node.map != absent) {
    return Cause::graph;
  }
  return is.template operator()<DropEntries>() ? Cause::none : Cause::activation;
}

template <Real T>
[[gnu::cold]] void PathFinder<T>::find_joins(std::vector<PathStep>& path) const {
  std::vector<Index> left_at(program_.size(), absent);
  Index place = 0;
  for (Index value = 0; place < std::ssize(path); ++value) {
    PathStep& step = path[place];
    for (const Operand& operand : program_.nodes[value].inputs) {
      if (value != step.value || operand.value != lineage_[value].before) {
        left_at[value] = std::max(left_at[value], left_at[operand.value]);
      }
    }
    if (value == step.value) {
      step.first_join = step.joins = std::exchange(left_at[value], place++);
      for (const Operand& operand : program_.nodes[value].inputs) {
        if (const Index left = left_at[operand.value]; left != absent) {
          step.first_join = std::min(step.first_join, left);
        }
      }
      step.is_identity =
          step.cause == Cause::skip && step.joins != absent &&
          std::any_of(&path[step.joins + 1], &step,
                      [](const PathStep& within) { return within.is_product; }) &&
          program_.nodes[value].template as<Concat>() == nullptr &&
          std::ranges::count(program_.nodes[value].inputs, path[step.joins].value, &Operand::value);
    }
  }
}

template <Real T>
[[gnu::cold]] std::vector<PathStep> PathFinder<T>::path() const {
  std::vector<PathStep> path;
  for (Index value = program_.input_of(std::ssize(program_.layers)); value > 0;
       value = lineage_[value].before) {
    const Node<T>& node = program_.nodes[value];
    if (!lineage_[value].is_signal) {
      break;
    }
    const auto* const kernel = node.template as<KernelOperation<T>>();
    path.push_back({.value = value,
                    .cause = cause_of(value),
                    .is_product = kernel != nullptr ? !kernel->info.parameters.empty() &&
                                                          !kernel->info.elementwise
                                                    : node.template as<LinearMap>() != nullptr,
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
    } else if (program_.nodes[step[-1].value].template as<Elementwise<Affine>>() != nullptr) {
      step[-1].cause = Cause::skip;  // The 1 − α of (1 − α)·f(x) + α·x.
    }
  }
  return path;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::PathFinder)
