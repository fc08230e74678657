#pragma once

#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/value.hpp>

namespace graphonet {
namespace detail {

/// A graphon has infinitely many nodes, and of all reductions only a mean over a node's neighbours,
/// or over the nodes, has a limit that the quadrature's weights give.
template <Real T>
void require_limit(const Step<T>& step, bool is_mean) {
  const Program<T>& program = step.pass().program;
  const MapKey& key = program.maps[step.node().map];
  const bool from_edges = program.domains[key.from].kind == DomainKind::edges;
  const bool has_limit = is_mean && (!from_edges || key.relation == Relation::target);
  if (step.map().is_weighted() && !has_limit) {
    refuse_quadrature(step);
  }
}

/// Reduces the rows of X that have `relation` to the same row.
struct Aggregate {
  static constexpr auto name = "aggregate";
  Relation relation = Relation::target;
  Aggregation aggregation = Aggregation::sum;

  template <Real T>
  static void support(Program<T>& program) {
    support_links(program);
  }

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    const Link link = link_from(inputs[0].domain, relation, true);
    return {link.to,
            inputs[0].width,
            {.inputs_read = selects() ? 1 : 0,
             .reads_output = selects(),
             .gathers_from = 0,
             .needs_whole_graph = true},
            link};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    require_limit(step, aggregation == Aggregation::mean);
    const Rows<T> x = step.rows(0);
    const View<T> y = step.output();
    if (selects()) {
      extreme_by_group<T>(step.map(), x, aggregation == Aggregation::max ? 1 : -1, y);
      return;
    }
    const T* const shares = shares_of(step);
    sum_by_group<T>(step.map(), {y}, step.kernel_scratch(), [&](Index row, T* out, bool add) {
      write_row(out, y.cols(), add, [share = shares ? shares[row] : 1, from = x[row]](auto at) {
        return share * at(from);
      });
    });
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    if (selects()) {
      share_among_ties(step);
      return;
    }
    const Index width = step.node().width;
    const T* const shares = shares_of(step);
    const Rows<T> dy = by_member(step, step.output_gradient().data());
    const Index* const group_of = step.map().group_of();
    send_gradient(step, 0, step.map().rows(), [&](Index row, T* out, bool add) {
      const T share = shares != nullptr && group_of[row] != absent ? shares[row] : 1;
      write_row(out, width, add, [share, from = dy[row]](auto at) { return share * at(from); });
    });
  }

 private:
  bool selects() const {
    return aggregation == Aggregation::max || aggregation == Aggregation::min;
  }

  template <Real T>
  const T* shares_of(const Step<T>& step) const {
    return aggregation == Aggregation::mean ? step.map().shares() : nullptr;
  }

  /// A matrix with a row for each group, read by member.
  template <Real T>
  static Rows<T> by_member(const Step<T>& step, const T* groups) {
    return {groups, step.node().width, step.map().group_of(), step.pass().zeros.data()};
  }

  template <Real T>
  static void share_among_ties(const Step<T>& step) {
    const ConstView<T> dy = step.output_gradient();
    const Index width = dy.cols();
    const Rows<T> x = step.rows(0);
    const Rows<T> best = by_member<T>(step, step.output().data());
    // `given` goes to `out` wherever a row of x is the best of its group.
    const auto where_best = [&](Index row, T* out, bool add, const auto& given) {
      write_row(out, width, add, [&, own = x[row], won = best[row]](auto at) {
        return at(own) == at(won) ? given(at) : Pack<T>{};
      });
    };
    View<T> shared = step.scratch(0, dy.rows(), width);
    sum_by_group<T>(step.map(), {shared}, step.kernel_scratch(), [&](Index row, T* out, bool add) {
      where_best(row, out, add, [](auto /*at*/) { return splat<T>(1); });
    });
    for_entries(2, [](Array<T> ties, ConstArray<T> g) { ties = g / ties.max(T{1}); }, shared, dy);
    const Rows<T> each = by_member<T>(step, shared.data());
    send_gradient(step, 0, step.map().rows(), [&](Index row, T* out, bool add) {
      where_best(row, out, add, [from = each[row]](auto at) { return at(from); });
    });
  }
};

}  // namespace detail

/// For each node, the sum, mean, maximum or minimum of the rows of `messages` whose edges or pairs
/// end there, and zeros if there are none. Edge weights are ignored, parallel edges count one by
/// one, and those that a `DropEdge` has dropped do not count. On a graphon's quadrature a mean
/// takes the quadrature's weights, and the others throw.
template <Real T>
Value<T> aggregate(const Value<T>& messages, Aggregation aggregation) {
  return detail::record<T>(detail::Aggregate{detail::Relation::target, aggregation}, {messages});
}

/// The same for the edges or pairs that start at each node.
template <Real T>
Value<T> aggregate_at_source(const Value<T>& messages, Aggregation aggregation) {
  return detail::record<T>(detail::Aggregate{detail::Relation::source, aggregation}, {messages});
}

/// The same for each graph of a batch, over the rows of its nodes, edges or pairs.
template <Real T>
Value<T> pool(const Value<T>& x, Aggregation aggregation) {
  return detail::record<T>(detail::Aggregate{detail::Relation::graph, aggregation}, {x});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Aggregate)
