#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <support/layer_laws.hpp>

// A user's own `Layer` may call the `forward` and `backward` of one of the library's.
namespace graphonet::test::wrapped_layers_tests {

template <class L>
struct Wrapper {
  L inner;

  LayerInfo describe(Index width) const { return inner.describe(width); }
  void forward(const Pass<double>& pass) const { inner.forward(pass); }
  void backward(const Pass<double>& pass) const { inner.backward(pass); }
};

void check_alike(const Model<double>& wrapped, const Model<double>& direct) {
  INFO(direct.summary());
  const Vector<double> parameters = lively_parameters(direct);
  Workspace workspace(wrapped);
  Workspace expected(direct);
  for (const Index signals : {2, 1}) {
    Batch<double> batch = random_batch(direct, awkward_batch({4 + signals, 0, 3}), signals);
    for (const bool training : {true, false}) {
      const ForwardOptions options{.training = training, .key = Key{3}};
      CHECK(largest_gap(outcome_of(workspace, parameters, batch, options),
                        outcome_of(expected, parameters, batch, options)) < 1e-13);
    }
    const Matrix<double> x = batch.input.to_dense().cwiseMax(0);
    batch.input = SparseMatrix<double>(x.sparseView());
    Vector<double> ours;
    Vector<double> theirs;
    const double loss =
        loss_gradient(expected, parameters, batch, MeanSquaredError{}, theirs, {.training = true});
    CHECK_THAT(
        loss_gradient(workspace, parameters, batch, MeanSquaredError{}, ours, {.training = true}),
        near(loss, 1e-13));
    CHECK(distance(ours, theirs) < 1e-13);
    CHECK(distance(predict(wrapped, parameters, batch), predict(direct, parameters, batch)) <
          1e-13);
  }
}

template <class L>
void check_wrapped(const L& layer) {
  const auto twice = [](const auto& each) {
    Model<double> model(3);
    return model.add(each).add(Linear{.width = 3}).add(DropEdge{.rate = 0.3}).add(each).add(Tanh{});
  };
  check_alike(twice(Wrapper<L>{layer}), twice(layer));
}

TEST_CASE("a layer that wraps one of the library's gives what that gives") {
  check_wrapped(Linear{.width = 2});
  check_wrapped(Gcn{.width = 4});
  check_wrapped(Sage{.width = 2});
  check_wrapped(
      Sage{.width = 4, .aggregation = Aggregation::max, .project = true, .normalize = true});
  check_wrapped(Dropout{.rate = 0.4});
  check_wrapped(LayerNorm{});
  check_wrapped(LayerNorm{.scope = NormScope::graph});
  check_wrapped(PairNorm{});
}

/// Y = X·W + b + c, with the number c after the parameters of the `Linear`.
struct Offset : Linear {
  LayerInfo describe(Index input_width) const {
    LayerInfo info = Linear::describe(input_width);
    info.parameters.push_back({.name = "offset", .center = 1});
    return info;
  }
  void forward(const Pass<double>& pass) const {
    Linear::forward(pass);
    pass.output().array() += pass.parameter(2)(0, 0);
  }
  void backward(const Pass<double>& pass) const {
    Linear::backward(pass);
    pass.gradient(2)(0, 0) = pass.output_gradient().sum();
  }
};

TEST_CASE("a layer that derives from one of the library's runs its own passes, on any rows") {
  const auto ends = [](Builder<double>& /*builder*/, const Value<double>& x) {
    return at_source(x);
  };
  const Offset layer{{.width = 2}};
  const Model<double> model = Model<double>(3).add(layer).add(ends).add(layer);
  const Vector<double> parameters = lively_parameters(model);
  const Batch<double> batch = random_batch(model, awkward_graph(5, 9, 1), 2);
  CHECK(check_gradients(model, parameters, batch, MeanSquaredError{}).error < 1e-7);
  CHECK_THAT(outcome_of(model, parameters, batch)[1](parameters.size() - 1, 0),
             near(batch.target.sum(), 1e-12));
}

}  // namespace graphonet::test::wrapped_layers_tests
