#pragma once

#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>

namespace graphonet {
namespace detail {

inline void require_layer_convention(std::string_view who, const Convention& convention) {
  require(convention.normalization != Normalization::by_size &&
              convention.normalization != Normalization::by_eigenvalue,
          who, " cannot divide by the graph's size or eigenvalue; normalize the graph instead");
}

struct GraphShift {
  static constexpr auto name = "shift";
  Convention convention{};

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    require(inputs[0].domain == Domain::nodes(), "it needs a value on the nodes, not ",
            inputs[0].text());
    require_layer_convention("it", convention);
    require(is_finite(convention.loop_weight), "the weight of a loop is not finite");
    return {inputs[0].domain, inputs[0].width, {.one_hop = true, .graph = convention}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    apply(step, step.input(0), step.output(), false);
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    fill_gradient(step, step.gradient(0),
                  [&](View<T> dx) { apply(step, step.output_gradient(), dx, true); });
  }

 private:
  template <Real T>
  void apply(const Step<T>& step, const ConstView<T>& x, View<T> y, bool transposed) const {
    Convention read_as = convention;
    // A graphon's values are the chances of the edges, so they weigh a plain mean over neighbours.
    if (read_as.unweighted && step.pass().topology.node_weights() != nullptr) {
      if (read_as.normalization != Normalization::random_walk) {
        refuse_quadrature(step);
      }
      read_as = {.normalization = Normalization::random_walk, .out_degree = read_as.out_degree};
    }
    const Index nodes = x.rows() / step.batch();
    const Index width = step.batch() * x.cols();
    step.bound_graph().derived(read_as).apply({x.data(), nodes, width}, {y.data(), nodes, width},
                                              transposed);
  }
};

}  // namespace detail

/// S·X for a value on the nodes, with S read under `convention`. It stores nothing for each edge
/// and needs no list of them, so it also runs on dense and partitioned graphs, and with delays.
template <Real T>
Value<T> shifted(const Value<T>& x, const Convention& convention = {}) {
  return detail::record<T>(detail::GraphShift{convention}, {x});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::GraphShift)
