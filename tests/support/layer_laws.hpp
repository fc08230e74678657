#pragma once

#include <functional>
#include <graphonet/graph/subgraph.hpp>
#include <graphonet/nn/check_gradients.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <vector>

// The laws that every layer obeys, on a directed graph with loops, parallel edges and an isolated
// node. They are checked on models, so that they are compiled once for all layers.
namespace graphonet::test {

/// Parameters of which none is zero, whatever the layers ask for.
inline Vector<double> lively_parameters(const Model<double>& model) {
  return model.initialize(Key{5}) + 0.3 * random_matrix(model.parameter_count(), 1, 6);
}

inline Batch<double> random_batch(const Model<double>& model, const AnyShift<double>& graph,
                                  Index signals = 1) {
  return {.graph = graph,
          .input = random_matrix(graph.size(), signals * model.input_width(), 7),
          .target = random_matrix(graph.size(), signals * model.output_width(), 8)};
}

/// Hides the edges of a graph, as a bit-packed or a user's own operator does.
struct OpaqueShift {
  Graph<double> graph;

  Index size() const { return graph.size(); }
  void apply(ConstView<double> x, View<double> y) const { AnyShift(graph).apply(x, y); }
  void apply_transposed(ConstView<double> x, View<double> y) const {
    AnyShift(graph).apply_transposed(x, y);
  }
};

namespace laws {

inline void gradients(const Model<double>& model, const Graph<double>& graph) {
  const Vector<double> parameters = lively_parameters(model);
  for (const Index signals : {1, 2}) {
    const auto check =
        check_gradients(model, parameters, random_batch(model, graph, signals), MeanSquaredError{});
    INFO("worst: " << check.worst << ", signals: " << signals);
    CHECK(check.error < 1e-6);
  }
  // Without the input's gradient, and on a sparse input, layers take other paths.
  Batch<double> batch = random_batch(model, graph);
  Workspace workspace(model);
  Vector<double> full;
  Vector<double> lean;
  loss_gradient(workspace, parameters, batch, MeanSquaredError{}, full, {.input_gradient = true});
  loss_gradient(workspace, parameters, batch, MeanSquaredError{}, lean);
  CHECK(distance(lean, full) < 1e-12);
  const Matrix<double> x = batch.input.to_dense().cwiseMax(0);
  batch.input = SparseMatrix<double>(x.sparseView());
  CHECK(distance(predict(model, parameters, graph, batch.input),
                 predict(model, parameters, graph, x)) < 1e-12);
  if (parameters.size() > 0) {
    CHECK(check_gradients(model, parameters, batch, MeanSquaredError{}).error < 1e-6);
  }
}

inline void relabelling(const Model<double>& model, const Graph<double>& graph) {
  const Vector<double> parameters = lively_parameters(model);
  const Features<double> x = random_batch(model, graph).input;
  const std::vector<Index> order = Random(Key{9}).permutation(graph.size());
  const Features<double> y = predict(model, parameters, graph, x);
  CHECK(distance(predict(model, parameters, induced_subgraph(graph, order).graph, x.select(order)),
                 y.select(order).to_dense()) < 1e-12);
}

inline void batches(const Model<double>& model, const Graph<double>& graph) {
  const Vector<double> parameters = lively_parameters(model);
  const Index in = model.input_width();
  const Index out = model.output_width();
  const Matrix<double> x = random_matrix(graph.size(), 3 * in, 10);
  const Matrix<double> y = predict(model, parameters, graph, x);
  for (Index b = 0; b < 3; ++b) {
    CHECK(distance(y.middleCols(b * out, out),
                   predict(model, parameters, graph, x.middleCols(b * in, in))) < 1e-12);
  }
}

inline void storage_and_reuse(const Model<double>& model) {
  const Vector<double> parameters = lively_parameters(model);
  const Graph<double> graph(dense(awkward_graph(9, 30, 11)));
  Batch<double> batch = random_batch(model, graph);
  Workspace fresh(model);
  Vector<double> expected;
  const double loss = loss_gradient(fresh, parameters, batch, MeanSquaredError{}, expected);

  Workspace reused(model);
  Vector<double> gradient;
  for (const AnyShift<double>& same :
       {AnyShift<double>(dense(graph)), AnyShift<double>(OpaqueShift{graph}), batch.graph}) {
    for (const Graph<double>& other :
         {from_edges<double>(9, {}), awkward_graph(20, 70, 12), from_edges<double>(0, {})}) {
      loss_gradient(reused, parameters, random_batch(model, other), MeanSquaredError{}, gradient,
                    {.training = true});
      CHECK(gradient.allFinite());
    }
    batch.graph = same;
    CHECK_THAT(evaluate_loss(reused, parameters, batch, MeanSquaredError{}),
               near(loss, 1e-11 * loss));
    loss_gradient(reused, parameters, batch, MeanSquaredError{}, gradient);
    CHECK(distance(gradient, expected) < 1e-11);
  }
}

inline void threads(const Model<double>& model) {
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, awkward_graph(6001, 24'000, 13));
  const auto gradient_on = [&](int count) {
    const ThreadScope scope(count);
    Workspace workspace(model);
    Vector<double> gradient;
    const double loss = loss_gradient(workspace, parameters, batch, MeanSquaredError{}, gradient,
                                      {.training = true, .input_gradient = true});
    return std::tuple(loss, gradient, Matrix<double>(workspace.input_gradient()));
  };
  const auto one = gradient_on(1);
  CHECK((gradient_on(2) == one));
  CHECK((gradient_on(5) == one));
}

inline void precision(const Model<double>& model, const Model<float>& single,
                      const Graph<double>& graph) {
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, graph);
  Workspace workspace(model);
  Vector<double> expected;
  loss_gradient(workspace, parameters, batch, MeanSquaredError{}, expected,
                {.training = true, .input_gradient = true});
  Workspace rounded(single);
  Vector<float> gradient;
  loss_gradient<float>(rounded, parameters.cast<float>(),
                       {graph, batch.input.to_dense(), batch.target.cast<float>()},
                       MeanSquaredError{}, gradient, {.training = true, .input_gradient = true});
  CHECK(distance(gradient, expected) < 1e-4);
  CHECK(distance(rounded.input_gradient(), workspace.input_gradient()) < 1e-4);
}

inline void all(const Model<double>& model, const Model<float>& single) {
  const Graph<double> graph = awkward_graph(8, 22, 3);
  gradients(model, graph);
  relabelling(model, graph);
  batches(model, graph);
  storage_and_reuse(model);
  threads(model);
  precision(model, single, graph);
}

}  // namespace laws

/// Checks the laws on the model that takes `input_width` features through `layers`.
template <class... Layers>
void check_layer_laws(Index input_width, const Layers&... layers) {
  Model<double> model(input_width);
  Model<float> single(input_width);
  (model.add(layers), ...);
  (single.add(layers), ...);
  INFO(model.layers().back().type << " from " << input_width << " to " << model.output_width()
                                  << " features");
  laws::all(model, single);
}

}  // namespace graphonet::test
