#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/nn/check_gradients.hpp>
#include <graphonet/ops/gradient.hpp>
#include <ops/reference.hpp>

// The laws that hold the engine to account, for single operations and for random programs.

namespace graphonet::test::laws {

using TracedRule = std::function<Value<double>(Traced<double>&)>;

/// The model whose output is the gradient of Σ sin(`rule`), by its input number `by` or else by its
/// first trained parameter. The sine gives even a linear rule a second derivative.
inline Model<double> gradient_model(const Form& form, const TracedRule& rule,
                                    std::optional<Index> by) {
  const Model<double> own = model_of<double>(form, rule);
  return Model<double>(own).add([&](Builder<double>& builder, const Value<double>& y) {
    if (!by) {
      const Index slot =
          std::ranges::find(own.layers()[0].parameters, true, &ParameterShape::trained) -
          own.layers()[0].parameters.begin();
      return gradient(sin(y), builder.shared_parameter(own.parameter_slots()[slot].name));
    }
    const ValueInfo input = own.inputs()[*by];
    return gradient(sin(y), builder.input(input.name, input.domain, input.width));
  });
}

/// `gradient` within a layer gives what the backward pass gives, and its own derivatives are its
/// finite differences.
inline void second_derivatives(const Form& form, const TracedRule& rule, const Graph<double>& graph,
                               double tolerance) {
  const Model<double> plain = model_of<double>(form, rule);
  const Vector<double> parameters = lively_parameters(plain);
  const ForwardOptions training{.training = true};
  Batch<double> batch = random_batch(plain, graph);
  batch.target = outcome_of(plain, parameters, batch, training)[0].array().cos();
  const Outcome first = outcome_of(plain, parameters, batch, training);
  const std::vector<bool> trained = trained_places(plain);
  const Index offset = std::ranges::find(trained, true) - trained.begin();
  for (Index by = offset < parameters.size() ? -1 : 0; by < std::ssize(plain.inputs()); ++by) {
    if (by >= 0 ? first[2 + by].isZero(1e-13) : std::abs(first[1](offset)) < 1e-13) {
      continue;  // The rule may not read it, or cancel it.
    }
    CAPTURE(by);
    const Model<double> model =
        gradient_model(form, rule, by >= 0 ? std::optional(by) : std::nullopt);
    const Batch<double> own = random_batch(model, graph);
    const Matrix<double> found = outcome_of(model, parameters, own, training)[0];
    const double* const expected = by >= 0 ? first[2 + by].data() : first[1].data() + offset;
    CHECK(distance(found, ConstView<double>(expected, found.rows(), found.cols())) < 1e-11);
    const GradientCheck check = check_gradients(model, parameters, own, MeanSquaredError{});
    INFO("worst: " << check.worst);
    CHECK(check.error < tolerance);
  }
}

/// With seeds, a pass gives the first rows of the whole output, and the gradients of those rows.
inline void trimming(const Model<double>& model, const Graph<double>& graph, bool training,
                     Index signals = 1) {
  if (model.output_domain() != Domain::nodes()) {
    return;
  }
  const Vector<double> parameters = lively_parameters(model);
  Workspace reused(model);
  for (const Index seeds : {3, 0, 1}) {
    CAPTURE(seeds);
    Batch<double> whole = random_batch(model, graph, signals);
    Batch<double> first = whole;
    first.seeds = seeds;
    first.target = whole.target.topRows(seeds);
    whole.target.bottomRows(graph.size() - seeds).setZero();
    Outcome expected = outcome_of(model, parameters, whole, {.training = training});
    expected[0] = expected[0].topRows(seeds).eval();
    CHECK(largest_gap(outcome_of(reused, parameters, first, {.training = training}), expected) <
          1e-11);
  }
}

/// Each node is reached by a few of the next, so that the first rows depend on only some others.
inline Graph<double> banded_graph(Index nodes) {
  Random random(Key{9});
  std::vector<Edge> edges;
  for (Index k = 0; k < 3 * nodes; ++k) {
    const Index target = k % nodes;
    edges.push_back({std::clamp<Index>(target + random.below(5) - 2, 0, nodes - 1), target,
                     random.uniform(0.2, 1)});
  }
  return from_edges<double>(nodes, edges, {.duplicates = DuplicatePolicy::keep});
}

}  // namespace graphonet::test::laws
