#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/norms.hpp>

#include "world.hpp"

namespace graphonet::test::edge_networks_tests {

constexpr MeanSquaredError loss;

/// Rank `rank`'s own graph and data, of a size and a mean that no other has.
Batch<double> batch_of(Index rank) {
  const Index nodes = 5 + 3 * rank;
  return {.graph = awkward_graph(nodes, 3 * nodes, rank),
          .input = random_matrix(nodes, 2, rank).array() + static_cast<double>(rank),
          .target = random_matrix(nodes, 2, rank + 10),
          .edge_features = random_matrix(3 * nodes, 3, rank + 20)};
}

TEST_CASE("Ranks train an edge network together, and pool the statistics of its norm") {
  const mpi::Communicator ranks = world();
  const bool one_sits_out = GENERATE(false, true) && ranks.size() > 1;
  const Index first = one_sits_out ? 1 : 0;
  const Model<double> model =
      Model<double>(2, 3).add(BatchNorm{.momentum = 0.5}).add(Gine(Linear{.width = 2}));
  const Sgd sgd{.learning_rate = 0.01, .weight_decay = 0.3};

  // Each rank normalises by its own rows, so a step follows the mean of their own gradients.
  Vector<double> expected = model.initialize(Key{1});
  Workspace<double> workspace(model);
  OptimizerState<double> state;
  Matrix<double> rows(0, 2);
  for (int step = 0; step < 2; ++step) {
    Vector<double> sum = Vector<double>::Zero(expected.size());
    rows.resize(0, 2);
    for (Index rank = first; rank < ranks.size(); ++rank) {
      const Batch<double> batch = batch_of(rank);
      const Index nodes = batch.graph.size();
      Vector<double> gradient;
      loss_gradient(workspace, expected, batch, loss, gradient, {.training = true});
      sum += static_cast<double>(nodes) * gradient;
      rows.conservativeResize(rows.rows() + nodes, 2);
      rows.bottomRows(nodes) = batch.input.to_dense();
    }
    sum /= static_cast<double>(rows.rows());
    sgd.step(expected, sum, state);
  }
  for (Index j = 0; j < 2; ++j) {
    const Vector<double> column = rows.col(j);
    const double variance =
        (column.array() - column.mean()).square().sum() / static_cast<double>(column.size() - 1);
    model.parameter(expected, "0.running_mean")(0, j) = 0.75 * column.mean();
    model.parameter(expected, "0.running_var")(0, j) = 0.25 + 0.75 * variance;
  }

  Vector<double> parameters = model.initialize(Key{1});
  const auto source = [&](Index /*nodes*/, Key /*key*/) {
    return std::vector(ranks.rank() < first ? 0 : 1, batch_of(ranks.rank()));
  };
  mpi::train(ranks, model, parameters, source, FixedSize{1}, loss, sgd, {.epochs = 2});
  CHECK(distance(parameters, expected) < 1e-12);
}

}  // namespace graphonet::test::edge_networks_tests
