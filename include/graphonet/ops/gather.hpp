#pragma once

#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>

namespace graphonet {
namespace detail {

/// Readies `program` for operations that relate two domains.
template <Real T>
void support_links(Program<T>& program);

/// Gives each of the `rows` the row of X that it has `relation` to, or zeros if there is none.
struct Gather {
  static constexpr auto name = "gather";
  Relation relation = Relation::source;
  Domain rows{};

  template <Real T>
  static void support(Program<T>& program) {
    support_links(program);
  }

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    const Link link = link_from(rows, relation, false);
    require(inputs[0].domain == link.to, "it needs a value on the ", link.to.text(), ", not ",
            inputs[0].text());
    return {rows, inputs[0].width, {.needs_whole_graph = true}, link};
  }

  template <Real T>
  static void forward(const Step<T>& step) {
    View<T> y = step.output();
    const Index width = y.cols();
    const Rows<T> x{step.input(0).data(), width, step.map().group_of(), step.pass().zeros.data()};
    for_rows(y.rows(), 4 + width,
             [&](Index row) { copy_row(y.data() + row * width, width, false, x[row]); });
  }

  template <Real T>
  static void backward(const Step<T>& step) {
    const ConstView<T> dy = step.output_gradient();
    sum_by_group(step.map(), step.gradient(0), step.kernel_scratch(),
                 [&](Index row, T* out, bool add) {
                   copy_row(out, dy.cols(), add, dy.data() + row * dy.cols());
                 });
  }
};

/// The weight of each edge, as one column.
struct EdgeWeights {
  static constexpr auto name = "edge_weights";

  template <Real T>
  static void support(Program<T>& program) {
    support_links(program);
  }

  static Signature check(Shapes inputs) {
    require_inputs(inputs, 0, 0);
    return {Domain::edges(), 1, {.needs_whole_graph = true, .one_hop = true}};
  }

  template <Real T>
  static void forward(const Step<T>& step) {
    if (step.pass().topology.node_weights() != nullptr) {
      fail(step.layer_name(), ", reads the weights of edges, which a graphon does not have");
    }
    const Buffer<T>& weights = step.pass().topology.edges().weights;
    View<T> y = step.output();
    for_rows(y.rows(), 2, [&](Index row) { y(row, 0) = weights[row / step.batch()]; });
  }

  template <Real T>
  static void backward(const Step<T>& /*step*/) {}
};

template <Real T>
void support_links(Program<T>& program) {
  program.derive_map = [](Topology<T>& topology, const MapKey& key, RowMap<T>& map) {
    topology.derive(key, map);
  };
  program.list_edges = [](Program<T>& own, Index value) {
    return own.add(Gather{Relation::same_edge, listed_edges()}, {value});
  };
}

template <Real T>
Value<T> gather(const Value<T>& x, Relation relation, const Domain& rows) {
  return record<T>(Gather{relation, rows}, {x});
}

}  // namespace detail

/// For each of the `edges`, which may be pairs too, the row of `x` at the node that it starts from.
template <Real T>
Value<T> at_source(const Value<T>& x, const Domain& edges = Domain::edges()) {
  return detail::gather(x, detail::Relation::source, edges);
}

/// The same at the node that it ends at.
template <Real T>
Value<T> at_target(const Value<T>& x, const Domain& edges = Domain::edges()) {
  return detail::gather(x, detail::Relation::target, edges);
}

/// For each of the `rows`, which are nodes, edges or pairs, the row of `x` of the graph it lies in.
template <Real T>
Value<T> at_graph(const Value<T>& x, const Domain& rows = Domain::nodes()) {
  return detail::gather(x, detail::Relation::graph, rows);
}

/// The rows of `edges` but for the loops, on `Domain::edges(SelfLoops::removed)`.
template <Real T>
Value<T> without_loop_rows(const Value<T>& edges) {
  return detail::gather(edges, detail::Relation::same_edge, Domain::edges(SelfLoops::removed));
}

/// A value on `Domain::edges(SelfLoops::added)`: each node's loop takes its row of `loops`, and the
/// other edges their rows of `edges`.
template <Real T>
Value<T> with_loop_rows(const Value<T>& edges, const Value<T>& loops) {
  const Domain all = Domain::edges(SelfLoops::added);
  const Value<T> others = detail::gather(edges, detail::Relation::same_edge, all);
  return others + detail::gather(loops, detail::Relation::loop, all);
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Gather)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::EdgeWeights)
GRAPHONET_COMPILE(detail::support_links)
