#pragma once

#include <algorithm>
#include <graphonet/ops/detail/rewrite.hpp>
#include <limits>
#include <span>
#include <vector>

// Which buffer each value and each gradient lies in. A buffer is used again once nothing will read
// it, so inference on any depth needs only a few, and an activation overwrites its input if it may.
namespace graphonet::detail {

/// The buffer of each value, or `absent`.
struct MemoryPlan {
  std::vector<Index> buffer_of;
  Index buffers = 0;
};

/// Hands out the buffers of a plan. One that held the rows of nodes never takes those of edges,
/// which would make it far larger.
template <Real T>
class Planner {
 public:
  Planner(const Program<T>& program, const RunOrder<T>& order)
      : program_(program), order_(order), nodes_(order.nodes) {}

  /// For a pass that ends with the `exits`, and that perhaps keeps all that `backward` reads.
  MemoryPlan values(std::span<const Index> exits, bool for_backward);
  /// For a backward pass that starts from the gradients of `outputs`.
  MemoryPlan gradients(std::span<const Index> outputs);

 private:
  void begin() {
    plan_ = {std::vector<Index>(nodes_.size(), absent), 0};
    free_ = std::vector<std::vector<Index>>(program_.domains.size());
  }

  void take(Index value) {
    std::vector<Index>& free = free_[nodes_[value].domain];
    if (free.empty()) {
      plan_.buffer_of[value] = plan_.buffers++;
    } else {
      plan_.buffer_of[value] = free.back();
      free.pop_back();
    }
  }

  void give_back(Index value) { free_[nodes_[value].domain].push_back(plan_.buffer_of[value]); }

  /// Whether `node` and its input `k` may lie in one place, and their gradients in another.
  bool may_overlay(const Node<T>& node, Index k) const {
    const Operand& operand = node.inputs[k];
    const Node<T>& input = nodes_[operand.value];
    return k >= node.traits.overwrites_from && k < node.traits.overwrites_until &&
           operand.map == absent && input.domain == node.domain && input.width == node.width &&
           program_.domains[node.domain].kind != DomainKind::fixed &&
           std::count_if(
               node.inputs.begin(), node.inputs.end(),
               [&](const Operand& other) { return other.value == operand.value; }) == 1;
  }

  std::vector<Index> last_readers(std::span<const Index> exits, bool for_backward) const;

  const Program<T>& program_;
  const RunOrder<T>& order_;
  const std::vector<Node<T>>& nodes_;
  MemoryPlan plan_;
  std::vector<std::vector<Index>> free_;
};

// A value that must outlast the pass, and an input or a parameter, has no last reader.
template <Real T>
[[gnu::cold]] std::vector<Index> Planner<T>::last_readers(std::span<const Index> exits,
                                                          bool for_backward) const {
  std::vector<Index> last(nodes_.size(), absent);
  for (const Index value : order_.operations) {
    for (const Operand& operand : nodes_[value].inputs) {
      last[operand.value] = nodes_[operand.value].operation ? value : absent;
    }
  }
  for (const Index exit : exits) {
    last[exit] = absent;
  }
  if (!for_backward) {
    return last;
  }
  for (const Index value : order_.operations) {
    const Node<T>& node = nodes_[value];
    for (Index k = 0; k < std::min(std::ssize(node.inputs), node.traits.inputs_read); ++k) {
      last[node.inputs[k].value] = absent;
    }
    last[value] = node.traits.reads_output ? absent : last[value];
  }
  return last;
}

template <Real T>
[[gnu::cold]] MemoryPlan Planner<T>::values(std::span<const Index> exits, bool for_backward) {
  begin();
  std::vector<Index> last = last_readers(exits, for_backward);
  for (const Index value : order_.operations) {
    const Node<T>& node = nodes_[value];
    Index& own = plan_.buffer_of[value];
    for (Index k = 0; own == absent && k < std::ssize(node.inputs); ++k) {
      if (const Index input = node.inputs[k].value; last[input] == value && may_overlay(node, k)) {
        own = plan_.buffer_of[input];
        last[input] = absent;
      }
    }
    if (own == absent) {
      take(value);
    }
    for (const Operand& operand : node.inputs) {
      if (last[operand.value] == value) {
        give_back(operand.value);
        last[operand.value] = absent;
      }
    }
  }
  return plan_;
}

template <Real T>
[[gnu::cold]] MemoryPlan Planner<T>::gradients(std::span<const Index> outputs) {
  begin();
  const auto needs_buffer = [&](Index value) {
    return plan_.buffer_of[value] == absent && nodes_[value].offset == absent;
  };
  for (const Index output : outputs) {
    if (needs_buffer(output)) {
      take(output);
    }
  }
  for (auto next = order_.operations.rbegin(); next != order_.operations.rend(); ++next) {
    const Node<T>& node = nodes_[*next];
    if (plan_.buffer_of[*next] == absent) {
      continue;
    }
    bool is_passed_on = false;
    for (Index k = 0; k < std::ssize(node.inputs); ++k) {
      const Index input = node.inputs[k].value;
      if (needs_buffer(input) && !is_passed_on && may_overlay(node, k)) {
        plan_.buffer_of[input] = plan_.buffer_of[*next];
        is_passed_on = true;
      } else if (needs_buffer(input)) {
        take(input);
      }
    }
    if (!is_passed_on) {
      give_back(*next);
    }
  }
  return plan_;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Planner)
