#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/piecewise_predictor.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <io/every_layer.hpp>
#include <support/catch.hpp>
#include <support/center.hpp>
#include <support/layer_laws.hpp>
#include <support/trials.hpp>

// Each layer alone is among the laws of support/layer_laws.hpp.
namespace graphonet::test::piecewise_predictor_tests {

TEST_CASE("A deep model in pieces gives its whole output, however the graph was normalised") {
  const auto normalization = GENERATE(Normalization::none, Normalization::symmetric,
                                      Normalization::random_walk, Normalization::laplacian);
  const Model<double> chain = Model<double>(3)
                                  .add(GraphFilter{.width = 4, .taps = 2})
                                  .add(Tanh{})
                                  .add(Residual(Gcn{.width = 4}))
                                  .add(Gcn2{.initial = 1});
  const Matrix<double> x = random_matrix(70, 3, 1).cwiseMax(0);
  for (const Model<double>& model : {chain, every_layer<double>()}) {
    for (const Features<double>& input :
         {Features<double>(x), Features<double>(SparseMatrix<double>(x.sparseView()))}) {
      const Batch<double> whole = SubgraphSource<double>(awkward_graph(70, 150, 2), input, x, {},
                                                         {.normalization = normalization})
                                      .whole();
      const Vector<double> parameters = lively_parameters(model);
      const Matrix<double> expected = predict(model, parameters, whole);
      const PiecewisePredictor pieces(model, whole, {.piece_size = 16});
      CHECK(distance(pieces.predict(parameters), expected) < 1e-12);
      CHECK(distance(pieces.predict(parameters, std::vector<Index>{5}), expected.row(5)) < 1e-12);
      CHECK(pieces.predict(parameters, std::vector<Index>{}).rows() == 0);
    }
  }
}

struct SumOverPairs {
  static Value<double> build(Builder<double>& /*builder*/, const Value<double>& x) {
    return x + aggregate(at_source(x, Domain::pairs()), Aggregation::sum);
  }
};

TEST_CASE("A model with pairs gives its whole output too") {
  const Model<double> model = Model<double>(1).add(Gcn{.width = 2}).add(SumOverPairs{});
  Batch<double> batch{awkward_graph(20, 60, 1), random_matrix(20, 1, 1)};
  batch.pairs["pairs"] = {{0, 19}, {7, 3}};
  const Vector<double> parameters = lively_parameters(model);
  CHECK(distance(PiecewisePredictor(model, batch, {.piece_size = 8}).predict(parameters),
                 predict(model, parameters, batch)) < 1e-12);
}

TEST_CASE("An output on pairs is found in pieces, with the inputs of those pairs") {
  const auto score = [](Builder<double>& builder, const Value<double>& x) {
    const Domain pairs = Domain::pairs();
    return at_source(x, pairs) * at_target(builder.input(), pairs) +
           builder.input("bonus", pairs, 2);
  };
  const Model<double> model = Model<double>(2).add(Gcn{.width = 2}).add(Gcn{.width = 2}).add(score);
  Batch<double> batch{awkward_graph(20, 60, 1), random_matrix(20, 2, 1)};
  batch.pairs["pairs"] = {{0, 19}, {7, 3}, {3, 3}, {7, 3}, {12, 0}};
  batch.inputs["bonus"] = random_matrix(5, 2, 2);
  const Vector<double> parameters = lively_parameters(model);
  const Matrix<double> expected = predict(model, parameters, batch);
  const PiecewisePredictor pieces(model, batch, {.piece_size = 20});
  CHECK(distance(pieces.predict(parameters), expected) < 1e-12);
  const std::vector<Index> rows{4, 1, 4};
  CHECK(distance(pieces.predict(parameters, rows), expected(rows, Eigen::indexing::all)) < 1e-12);
  CHECK_THROWS_WITH(pieces.predict(parameters, std::vector<Index>{5}), says("5 pairs"));
}

/// Y = X, and notes the most rows that it has seen.
struct Probe {
  Index* most_rows;

  static LayerInfo describe(Index width) {
    return {.type = "Probe", .width = width, .is_local = true};
  }
  void forward(const Pass<double>& pass) const {
    *most_rows = std::max(*most_rows, pass.input().rows());
    pass.output() = pass.input();
  }
  static void backward(const Pass<double>& /*pass*/) {}
};

TEST_CASE("A layer sees one piece at a time, and only rows that the answer depends on") {
  std::vector<Edge> path(199);
  for (Index node = 0; node < 199; ++node) {
    path[node] = {node, node + 1};
  }
  Index most_rows = 0;
  const Model<double> model =
      Model<double>(1).add(Gcn{.width = 2}).add(Probe{&most_rows}).add(Gcn{.width = 1});
  const Vector<double> parameters = lively_parameters(model);
  const PiecewisePredictor pieces(
      model, {from_edges<double>(200, path, {.undirected = true}), random_matrix(200, 1, 1)},
      {.piece_size = 30});
  pieces.predict(parameters, std::vector<Index>{100});
  CHECK(most_rows == 3);
  pieces.predict(parameters);
  CHECK(most_rows <= 11);
}

TEST_CASE("Prediction in pieces refuses what it cannot answer") {
  const Model<double> model = Model<double>(1).add(Gcn{.width = 2});
  const Batch<double> batch = random_batch(model, awkward_graph(20, 60, 1));
  const Vector<double> parameters = model.initialize({});
  const PiecewisePredictor pieces(model, batch, {.piece_size = 8});
  CHECK_THROWS_WITH(pieces.predict(parameters, std::vector<Index>{20}), says("20"));
  CHECK_THROWS_WITH(pieces.predict(Vector<double>::Zero(9)), says("parameters"));
  CHECK_THROWS_WITH(PiecewisePredictor(model, batch, {.piece_size = 0}), says("piece_size"));
  CHECK_THROWS_WITH(PiecewisePredictor(Model<double>(model).add(Pool{}), batch),
                    says("output on the nodes"));
  CHECK_THROWS_WITH(
      PiecewisePredictor(model, {batch.graph, random_matrix(19, 1, 1)}, {.piece_size = 8})
          .predict(parameters),
      says("19"));
}

TEST_CASE("a hand-written layer that says nothing of its reach sees all rows at once") {
  laws::pieces(Model<double>(2).add(Linear{.width = 2}).add(Center{}));
}

}  // namespace graphonet::test::piecewise_predictor_tests
