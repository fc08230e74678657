#include <array>
#include <cmath>
#include <graphonet/analysis/graphon_network.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/nn/check_gradients.hpp>
#include <graphonet/nn/layers/edge_conv.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/nn/layers/transformer_conv.hpp>
#include <support/catch.hpp>
#include <support/trials.hpp>

// Layers that take means, on a graphon of three unequal blocks with a signal that is constant on
// each. There every integral is a sum of three terms.
namespace graphonet::test::edge_limits_tests {

constexpr std::array<double, 3> sizes{0.2, 0.3, 0.5};
constexpr std::array<double, 3> heights{1.5, -0.5, 0.25};

BlockGraphon blocks() {
  return BlockGraphon(Matrix<double>{{0.9, 0.2, 0}, {0.2, 0.6, 0.4}, {0, 0.4, 0.1}},
                      {sizes.begin(), sizes.end()});
}

double signal(double u) { return heights[u < 0.2 ? 0 : u < 0.5 ? 1 : 2]; }

/// The mean of `f(x_j)` over the neighbours j of a node in block `a`.
template <class F>
double over_neighbors(Index a, const F& f) {
  const BlockGraphon w = blocks();
  double sum = 0;
  double degree = 0;
  for (Index b = 0; b < 3; ++b) {
    sum += w.probabilities()(a, b) * sizes[b] * f(heights[b]);
    degree += w.probabilities()(a, b) * sizes[b];
  }
  return sum / degree;
}

/// `expected(block, column)` must be the output on any quadrature, probes included.
void check_limit(const Model<double>& model, const std::function<double(Index, Index)>& expected) {
  INFO(model.layers()[0].type);
  const Vector<double> parameters = lively_parameters(model);
  const BlockGraphon w = blocks();
  for (const Index nodes : {3, 11}) {
    const auto graphon = quadrature<double>(w, nodes, {.probes = Vector<double>{{0.1, 0.9}}});
    const Matrix<double> x = sample_signal<double>(signal, graphon.latents());
    const Matrix<double> y = predict(model, parameters, graphon, x);
    for (Index i = 0; i < y.size(); ++i) {
      CHECK_THAT(y.data()[i],
                 near(expected(w.block(graphon.latents()[i / y.cols()]), i % y.cols()), 1e-13));
    }
    const Batch<double> batch{graphon, x, noise<double>(y.rows(), y.cols(), 1), graphon.weights()};
    CHECK(check_gradients(model, parameters, batch, MeanSquaredError{}).error < 1e-7);
  }
}

TEST_CASE("an EdgeConv that takes the mean has its limit on the quadrature") {
  check_limit(Model<double>(1).add(EdgeConv(Tanh{}, Aggregation::mean)), [](Index a, Index column) {
    return over_neighbors(
        a, [&](double x) { return std::tanh(column == 0 ? heights[a] : x - heights[a]); });
  });
}

TEST_CASE("so has a Sage that takes the mean") {
  const Model<double> model = Model<double>(1).add(Sage{.width = 1});
  const Vector<double> p = lively_parameters(model);
  check_limit(model, [&](Index a, Index /*column*/) {
    return p[0] * over_neighbors(a, [](double x) { return x; }) + p[1] * heights[a] + p[2];
  });
}

TEST_CASE("so has PairNorm") {
  double mean = 0;
  double square = 0;
  for (Index b = 0; b < 3; ++b) {
    mean += sizes[b] * heights[b];
    square += sizes[b] * heights[b] * heights[b];
  }
  check_limit(Model<double>(1).add(PairNorm{}), [&](Index a, Index /*column*/) {
    return (heights[a] - mean) / std::sqrt(1e-5 + square - mean * mean);
  });
}

TEST_CASE("sums, maxima and attention have no limit, and are refused by name") {
  const auto limit = [](const auto& layer) {
    const Model<double> model = Model<double>(1).add(Tanh{}).add(layer);
    return graphon_output(model, model.initialize({}), blocks(), signal, Vector<double>{{0.5}});
  };
  for (const Aggregation how : {Aggregation::sum, Aggregation::max}) {
    CHECK_THROWS_WITH(limit(EdgeConv(Tanh{}, how)),
                      says("layer 1, EdgeConv") && says("only a mean"));
    CHECK_THROWS_WITH(limit(Sage{.width = 1, .aggregation = how}),
                      says("layer 1, Sage") && says("only a mean"));
  }
  CHECK_THROWS_WITH(limit(Gin(Tanh{})), says("layer 1, Gin") && says("only a mean"));
  CHECK_THROWS_WITH(limit(TransformerConv{.width = 1}), says("layer 1, TransformerConv"));
}

}  // namespace graphonet::test::edge_limits_tests
