#pragma once

#include <graphonet/ops/aggregate.hpp>

namespace graphonet {
namespace detail {

/// The softmax of each column of X over the rows that have `relation` to the same row.
struct GroupSoftmax {
  static constexpr auto name = "softmax";
  Relation relation = Relation::target;

  template <Real T>
  static void support(Program<T>& program) {
    support_links(program);
  }

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    return {inputs[0].domain,
            inputs[0].width,
            {.reads_output = true,
             .overwrites_from = 0,
             .needs_whole_graph = true,
             .is_attention = relation == Relation::target},
            link_from(inputs[0].domain, relation, true)};
  }

  template <Real T>
  static void forward(const Step<T>& step) {
    require_limit(step, false);
    RowMap<T>& map = step.map();
    const Rows<T> x = step.rows(0);
    View<T> p = step.output();
    const Index width = p.cols();
    const View<T> by_group = step.scratch(0, map.groups(), width);
    const Rows<T> of_group{by_group.data(), width, map.group_of(), step.pass().zeros.data()};
    extreme_by_group<T>(map, x, 1, by_group);
    parallel_ranges(p.rows(), 8 + 4 * width, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        write_row(p.data() + row * width, width, false,
                  [own = x[row], most = of_group[row]](auto at) { return at(own) - at(most); });
      }
      exponentiate(p.data() + begin * width, (end - begin) * width);
    });
    sum_by_group<T>(map, {by_group}, step.kernel_scratch(), [&](Index row, T* out, bool add) {
      copy_row(out, width, add, p.data() + row * width);
    });
    for_rows(p.rows(), 4 + width, [&](Index row) {
      T* const own = p.data() + row * width;
      // A dropped edge has no group, whose sum then reads as 0.
      write_row(own, width, false, [own, sum = of_group[row]](auto at) {
        return at(sum) == 0 ? Pack<T>{} : at(own) / at(sum);
      });
    });
  }

  // dX = P ∘ (dP − Σ P ∘ dP), with the sum over the group.
  template <Real T>
  static void backward(const Step<T>& step) {
    RowMap<T>& map = step.map();
    const Index width = step.node().width;
    const Rows<T> p{step.output().data(), width};
    const Rows<T> dp{step.output_gradient().data(), width};
    const View<T> sums = step.scratch(0, map.groups(), width);
    sum_by_group<T>(map, {sums}, step.kernel_scratch(), [&](Index row, T* out, bool add) {
      write_row(out, width, add, [&](auto at) { return at(p[row]) * at(dp[row]); });
    });
    const Rows<T> sum{sums.data(), width, map.group_of(), step.pass().zeros.data()};
    Gradient<T> dx = step.gradient(0);
    for_rows(map.rows(), 4 + width, [&](Index row) {
      write_row(dx.to.data() + row * width, width, dx.add,
                [&](auto at) { return at(p[row]) * (at(dp[row]) - at(sum[row])); });
    });
  }
};

}  // namespace detail

/// eˣ/Σ eˣ for each column, with the sum over the edges or pairs that end at the same node. An edge
/// that a `DropEdge` has dropped gets 0. It throws on a graphon's quadrature.
template <Real T>
Value<T> edge_softmax(const Value<T>& scores) {
  return detail::record<T>(detail::GroupSoftmax{detail::Relation::target}, {scores});
}

/// The same with the sum over the nodes, edges or pairs of the same graph of a batch.
template <Real T>
Value<T> graph_softmax(const Value<T>& scores) {
  return detail::record<T>(detail::GroupSoftmax{detail::Relation::graph}, {scores});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::GroupSoftmax)
