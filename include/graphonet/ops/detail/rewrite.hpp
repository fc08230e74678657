#pragma once

#include <algorithm>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/linear.hpp>
#include <span>
#include <vector>

// Rewrites that make a program faster and leave its results alone, but for rounding. Every value
// keeps its number; those that the rewrites add come after the written ones.
namespace graphonet::detail {

/// What to run, so as to find some of a program's values.
template <Real T>
struct RunOrder {
  std::vector<Node<T>> nodes;
  std::vector<Index> operations;  ///< Those of `nodes` that must run, in order.
  std::vector<Index> uses;        ///< How many of them, and of the exits, read each value.

  /// Drops the operations that none of the `exits` depends on.
  [[gnu::cold]] void drop_unused(std::span<const Index> exits) {
    uses.assign(nodes.size(), 0);
    for (const Index exit : exits) {
      ++uses[exit];
    }
    for (auto next = operations.rbegin(); next != operations.rend(); ++next) {
      for (const Operand& operand : nodes[*next].inputs) {
        uses[operand.value] += uses[*next] > 0 ? 1 : 0;
      }
    }
    std::erase_if(operations, [&](Index value) { return uses[value] == 0; });
  }
};

/// The operations behind `exits`, as they were written.
template <Real T>
[[gnu::cold]] RunOrder<T> as_written(const Program<T>& program, std::span<const Index> exits) {
  RunOrder<T> order{program.nodes, {}, {}};
  for (Index value = 0; value < program.size(); ++value) {
    if (program.nodes[value].operation) {
      order.operations.push_back(value);
    }
  }
  order.drop_unused(exits);
  return order;
}

template <Real T>
class Rewriter {
 public:
  explicit Rewriter(RunOrder<T>& order) : order_(order), nodes_(order.nodes) {}

  void run(std::span<const Index> exits);

 private:
  /// Of one product. Without a limit, the rewritten program could be the square of the written.
  static constexpr Index most_terms = 16;

  /// Whether `value` copies the rows of nodes or graphs to rows that are more, as a rule.
  bool spreads(Index value) const {
    const Gather* const gather = nodes_[value].template as<Gather>();
    if (gather == nullptr) {
      return false;
    }
    // Pairs within one set are links to score, which may be few. Between two sets they are edges.
    const Domain& rows = gather->rows;
    return (rows.kind != DomainKind::pairs || rows.source != rows.target) &&
           gather->relation != Relation::same_edge && gather->relation != Relation::loop &&
           gather->relation != Relation::last_loop;
  }

  static void append(std::vector<Operand>& to, const std::vector<Operand>& more) {
    for (const Operand& operand : more) {
      to.push_back(operand);
    }
  }

  [[gnu::noinline]] Index emit(Node<T> node) {
    nodes_.push_back(std::move(node));
    order_.operations.push_back(std::ssize(nodes_) - 1);
    return order_.operations.back();
  }

  void split_product(Index value);
  void fold_sum(Index value);
  void fuse_gathers(std::span<const Index> exits);

  RunOrder<T>& order_;
  std::vector<Node<T>>& nodes_;
};

template <Real T>
[[gnu::cold]] void Rewriter<T>::run(std::span<const Index> exits) {
  for (const Index value : std::exchange(order_.operations, {})) {
    const Arithmetic* const arithmetic = nodes_[value].template as<Arithmetic>();
    if (nodes_[value].template as<LinearMap>() != nullptr) {
      split_product(value);
    } else if (arithmetic != nullptr && arithmetic->kind == Operator::add) {
      fold_sum(value);
    }
    order_.operations.push_back(value);
  }
  order_.drop_unused(exits);
  fuse_gathers(exits);
  order_.drop_unused(exits);
}

// [A, B]·W = A·W_A + B·W_B, which needs no concatenation. And gather(A)·W = gather(A·W), which
// multiplies once for each node instead of once for each edge.
template <Real T>
[[gnu::cold]] void Rewriter<T>::split_product(Index value) {
  const Node<T> whole = nodes_[value];
  const Index x = whole.inputs[0].value;
  const bool joined = nodes_[x].template as<Concat>() != nullptr;
  // A narrow row is cheaper to copy than its wide product is to gather.
  constexpr Index wide = 32;
  if ((!joined && !spreads(x)) || std::ssize(nodes_[x].inputs) > most_terms ||
      nodes_[x].width < std::min(whole.width, wide)) {
    return;
  }
  std::vector<Node<T>> direct;
  std::vector<Operand> addends(whole.inputs.begin() + 2, whole.inputs.end());
  Index first_row = 0;
  bool has_gathered = false;
  const std::vector<Operand> parts = joined ? nodes_[x].inputs : std::vector<Operand>{{x}};
  for (const Operand& part : parts) {
    Node<T> product = whole;
    product.inputs = {part, {.value = whole.inputs[1].value, .first_row = first_row}};
    first_row += nodes_[part.value].width;
    if (!spreads(part.value)) {
      direct.push_back(std::move(product));
      continue;
    }
    Node<T> gather = nodes_[part.value];
    product.inputs[0] = gather.inputs[0];
    product.domain = nodes_[gather.inputs[0].value].domain;
    if (!std::exchange(has_gathered, true)) {  // The bias, too, costs less before the gather.
      append(product.inputs, addends);
      addends.clear();
    }
    gather.inputs = {{emit(std::move(product))}};
    gather.width = whole.width;
    addends.push_back({emit(std::move(gather))});
  }
  for (Node<T>& product : direct) {
    append(product.inputs, addends);
    addends = {{emit(std::move(product))}};
  }
  if (addends.size() > 1) {
    Node<T> sum = whole;
    const Operand none{.value = whole.inputs[1].value, .first_row = absent};
    sum.inputs = {none, none};
    append(sum.inputs, addends);
    addends = {{emit(std::move(sum))}};
  }
  nodes_[value] = nodes_[addends.front().value];
}

// A + X·W is one product that starts from A. Both must lie in one layer, so that a pass gives the
// same bits whether or not it keeps the layers' outputs.
template <Real T>
[[gnu::cold]] void Rewriter<T>::fold_sum(Index value) {
  const Node<T> sum = nodes_[value];
  for (const Index side : {1, 0}) {
    const Index product = sum.inputs[side].value;
    const Operand other = sum.inputs[1 - side];
    const Node<T>& node = nodes_[product];
    if (node.template as<LinearMap>() != nullptr && order_.uses[product] == 1 &&
        std::ssize(node.inputs) < most_terms && node.stream.layer == sum.stream.layer &&
        node.domain == sum.domain && node.width == sum.width &&
        nodes_[other.value].width == sum.width) {
      nodes_[value] = node;
      nodes_[value].inputs.push_back(other);
      return;
    }
  }
}

// A gather is not stored if all who read it can look its rows up for themselves.
template <Real T>
[[gnu::cold]] void Rewriter<T>::fuse_gathers(std::span<const Index> exits) {
  std::vector<Index> is_stored(nodes_.size());
  for (const Index exit : exits) {
    is_stored[exit] = 1;
  }
  for (const Index value : order_.operations) {
    const Node<T>& node = nodes_[value];
    for (Index k = 0; k < std::min(std::ssize(node.inputs), node.traits.gathers_from); ++k) {
      is_stored[node.inputs[k].value] = 1;
    }
  }
  for (const Index value : order_.operations) {
    for (Operand& operand : nodes_[value].inputs) {
      const Node<T>& read = nodes_[operand.value];
      if (is_stored[operand.value] == 0 && read.template as<Gather>() != nullptr) {
        operand = {read.inputs[0].value, read.map};
      }
    }
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Rewriter)
