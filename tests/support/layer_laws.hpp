#pragma once

#include <graphonet/nn/check_gradients.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/piecewise_predictor.hpp>
#include <support/catch.hpp>
#include <support/symmetry_laws.hpp>

// The laws that every layer obeys, on a directed graph with loops, parallel edges and an isolated
// node. They are checked on models, so that they are compiled once for all layers.
namespace graphonet::test {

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
  batch.input = x;
  const Matrix<double> expected = predict(model, parameters, batch);
  batch.input = SparseMatrix<double>(x.sparseView());
  CHECK(distance(predict(model, parameters, batch), expected) < 1e-12);
  if (parameters.size() > 0) {
    CHECK(check_gradients(model, parameters, batch, MeanSquaredError{}).error < 1e-6);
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

inline void precision(const Model<double>& model, const Model<float>& single,
                      const Graph<double>& graph) {
  const Vector<double> parameters = lively_parameters(model);
  const ForwardOptions training{.training = true};
  CHECK(largest_gap(
            outcome_of(single, parameters, random_batch(single, graph.cast<float>()), training),
            outcome_of(model, parameters, random_batch(model, graph), training)) < 1e-4);
}

inline void pieces(const Model<double>& model) {
  if (model.output_domain() != Domain::nodes()) {
    return;
  }
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, awkward_batch({25, 2, 9}));
  const Matrix<double> expected = predict(model, parameters, batch);
  const std::vector<Index> some{30, 3, 24, 3};
  for (const Index size : {1, 20}) {
    const PiecewisePredictor predictor(model, batch, {.piece_size = size});
    CHECK(distance(predictor.predict(parameters), expected) < 1e-12);
    CHECK(distance(predictor.predict(parameters, some), expected(some, Eigen::indexing::all)) <
          1e-12);
  }
}

inline void all(const Model<double>& model, const Model<float>& single,
                const Graph<double>& graph) {
  INFO(model.layers().back().type << " from " << model.input_width() << " to "
                                  << model.output_width() << " features");
  static const Graph<double> large = awkward_graph(6001, 24'000, 13);
  gradients(model, graph);
  relabelling(model, graph, random_batch(model, graph));
  batches(model, graph);
  storage_and_reuse(model);
  threads(model, lively_parameters(model), random_batch(model, large));
  precision(model, single, graph);
  pieces(model);
}

}  // namespace laws

/// Checks the laws on the model that takes `input_width` features through `layers`.
template <class... Layers>
void check_layer_laws(Index input_width, const Layers&... layers) {
  Model<double> model(input_width);
  Model<float> single(input_width);
  (model.add(layers), ...);
  (single.add(layers), ...);
  laws::all(model, single, awkward_graph(8, 22, 3));
}

}  // namespace graphonet::test
