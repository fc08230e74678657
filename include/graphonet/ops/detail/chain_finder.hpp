#pragma once

#include <algorithm>
#include <graphonet/ops/detail/rewrite.hpp>
#include <graphonet/ops/detail/row_chain.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The last rewrite: operations that work row by row, and whose results only each other read,
/// become one `RowChain` in the place of the last of them. A chain lies within one layer, so that a
/// pass gives the same bits whether or not it keeps the layers' outputs.
template <Real T>
class ChainFinder {
 public:
  ChainFinder(const Program<T>& program, RunOrder<T>& order)
      : program_(program), order_(order), nodes_(order.nodes) {}

  void run(std::span<const Index> exits);

 private:
  static constexpr Index several = -2;
  static constexpr Index most_members = 32;

  bool is_gather(Index value) const { return nodes_[value].template as<Gather>() != nullptr; }
  std::vector<bool> find_fusable() const;
  bool pays(const std::vector<Index>& members) const;
  Node<T> fuse(const std::vector<Index>& members) const;

  const Program<T>& program_;
  RunOrder<T>& order_;
  std::vector<Node<T>>& nodes_;
};

// An operation that may be given a sparse input keeps it sparse only on its own.
template <Real T>
[[gnu::cold]] std::vector<bool> ChainFinder<T>::find_fusable() const {
  std::vector<bool> may_be_sparse(nodes_.size());
  for (const NamedValue& input : program_.inputs) {
    may_be_sparse[input.value] = true;
  }
  std::vector<bool> is_fusable(nodes_.size());
  for (const Index value : order_.operations) {
    const Node<T>& node = nodes_[value];
    const bool reads_sparse = !node.inputs.empty() && may_be_sparse[node.inputs[0].value];
    may_be_sparse[value] = reads_sparse && node.traits.keeps_zeros;
    const bool stays_sparse =
        may_be_sparse[value] || (reads_sparse && node.template as<LinearMap>() != nullptr);
    is_fusable[value] = node.traits.by_rows && !stays_sparse &&
                        program_.domains[node.domain].kind != DomainKind::fixed;
  }
  return is_fusable;
}

template <Real T>
[[gnu::cold]] void ChainFinder<T>::run(std::span<const Index> exits) {
  const std::vector<bool> is_fusable = find_fusable();
  std::vector<Index> read_by(nodes_.size(), absent);  // The end of the chain of all its readers.
  for (const Index exit : exits) {
    read_by[exit] = several;
  }
  std::vector<std::vector<Index>> chains(nodes_.size());
  for (auto next = order_.operations.rbegin(); next != order_.operations.rend(); ++next) {
    const Node<T>& node = nodes_[*next];
    const Index end = read_by[*next];
    const bool joins = end >= 0 && (is_gather(*next) ||
                                    (is_fusable[*next] && std::ssize(chains[end]) < most_members &&
                                     node.stream.layer == nodes_[end].stream.layer));
    const Index own = joins ? end : is_fusable[*next] ? *next : several;
    if (own != several) {
      chains[own].insert(chains[own].begin(), *next);
    }
    for (const Operand& operand : node.inputs) {
      Index& reader = read_by[operand.value];
      const bool is_within =
          !is_gather(*next) && operand.map == absent && nodes_[operand.value].domain == node.domain;
      reader = is_within && (reader == absent || reader == own) ? own : several;
    }
  }
  for (const std::vector<Index>& members : chains) {
    if (pays(members)) {
      nodes_[members.back()] = fuse(members);
    }
  }
  order_.drop_unused(exits);
}

// Without a product there is no arithmetic to hide the chain's own work behind, which only the
// many rows of edges repay.
template <Real T>
[[gnu::cold]] bool ChainFinder<T>::pays(const std::vector<Index>& members) const {
  const auto gathers = std::ranges::count_if(members, [&](Index k) { return is_gather(k); });
  const auto multiplies = [&](Index k) { return nodes_[k].template as<LinearMap>() != nullptr; };
  return std::ssize(members) - gathers >= 2 &&
         (std::ranges::any_of(members, multiplies) ||
          program_.domains[nodes_[members.back()].domain].kind != DomainKind::nodes);
}

template <Real T>
[[gnu::cold]] Node<T> ChainFinder<T>::fuse(const std::vector<Index>& members) const {
  const Node<T>& last = nodes_[members.back()];
  const auto is_member = [&](Index value) { return std::ranges::count(members, value) > 0; };
  const auto from_outside = [&](const Operand& operand) -> Operand {
    const Node<T>& read = nodes_[operand.value];
    return is_member(operand.value) ? Operand{read.inputs[0].value, read.map}
                                    : Operand{operand.value, operand.map};
  };
  std::vector<Index> steps = members;
  std::erase_if(steps, [&](Index value) { return is_gather(value); });
  std::vector<Operand> inputs;
  std::vector<Node<T>> inner;
  const auto number_of = [&](const Operand& operand) -> Index {
    if (const auto step = std::ranges::find(steps, operand.value); step != steps.end()) {
      return std::ssize(inputs) + (step - steps.begin());
    }
    const Operand outer = from_outside(operand);
    const Index number =
        std::ranges::find_if(inputs,
                             [&](const Operand& known) {
                               return known.value == outer.value && known.map == outer.map;
                             }) -
        inputs.begin();
    if (number == std::ssize(inputs)) {
      const Node<T>& read = nodes_[outer.value];
      inputs.push_back(outer);
      inner.push_back(
          {.domain = outer.map != absent ? last.domain : read.domain, .width = read.width});
    }
    return number;
  };
  for (const Index value : steps) {  // All inputs come first.
    std::ranges::for_each(nodes_[value].inputs, number_of);
  }
  for (const Index value : steps) {
    Node<T> step = nodes_[value];
    for (Operand& operand : step.inputs) {
      operand = {.value = number_of(operand), .first_row = operand.first_row};
    }
    inner.push_back(std::move(step));
  }
  RowChain<T> chain(std::move(inner), inputs, cache_sizes());
  return {.operation = std::make_shared<HeldOperation<T, RowChain<T>>>(std::move(chain)),
          .inputs = std::move(inputs),
          .domain = last.domain,
          .width = last.width,
          .traits = {.inputs_read = all_inputs, .reads_output = last.traits.reads_output},
          .stream = last.stream};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::ChainFinder)
