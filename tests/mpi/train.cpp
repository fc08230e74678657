#include <graphonet/mpi/split.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/appnp.hpp>
#include <graphonet/nn/layers/chebyshev.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/train/adaptive_growth.hpp>
#include <graphonet/train/block_source.hpp>
#include <limits>

#include "world.hpp"

namespace graphonet::test::train_tests {

using Part = mpi::PartitionedGraph<double>;
constexpr MeanSquaredError loss;
constexpr Adam adam{.learning_rate = 0.02};

Model<double> network(double dropout = 0) {
  Model<double> model(2);
  model.add(GraphFilter{.width = 5}).add(Tanh{}).add(Dropout{dropout}).add(Gcn{.width = 4});
  model.add(Chebyshev{.width = 3}).add(Appnp{.steps = 2}).add(GraphFilter{.width = 2});
  return model;
}

void check_gradient(const mpi::Communicator& ranks, const Model<double>& model,
                    const Batch<double>& own, const Batch<double>& whole) {
  const Vector<double> parameters = model.initialize(Key{1});
  const ForwardOptions options{.training = true, .key = Key{7}};
  Workspace<double> workspace(model);
  Vector<double> expected;
  Vector<double> gradient;
  const double value = loss_gradient(workspace, parameters, whole, loss, expected, options);
  CHECK(expected.norm() > 1e-3);
  CHECK_THAT(mpi::loss_gradient(ranks, workspace, parameters, own, loss, gradient, options),
             near(value, 1e-12));
  CHECK(distance(gradient, expected) <= 1e-12);
  const double plain = evaluate_loss(workspace, parameters, whole, loss);
  CHECK_THAT(mpi::evaluate_loss(ranks, workspace, parameters, own, loss), near(plain, 1e-12));
}

TEST_CASE("A partitioned graph gives the single-process loss and gradient, dropout included") {
  const mpi::Communicator ranks = world();
  const Index nodes = GENERATE(2, 47);
  const Batch<double> whole = random_batch(sample<double>(fading, nodes, Key{2}), nodes, 3, 1);
  const Part part = mpi::sample<double>(ranks, fading, nodes, Key{2});
  check_gradient(ranks, network(0.3), mpi::split_nodes(part, whole), whole);
  CHECK_THROWS_WITH(mpi::split_nodes(part, random_batch({}, 5, 1, 1)), says("5, 5 and 5 rows"));
}

TEST_CASE("So does a directed sparse graph, with dense or sparse features") {
  const mpi::Communicator ranks = world();
  const Graph<double> graph = awkward_graph(23, 70, 2);  // It has parallel loops.
  const Part part = mpi::partition(ranks, graph);
  Batch<double> whole = random_batch(graph, 23, 1, 4);
  check_gradient(ranks, network(0.3), mpi::split_nodes(part, whole), whole);
  whole.input = SparseMatrix<double>(whole.input.to_dense().cwiseMax(0.0).sparseView());
  check_gradient(ranks, network(0.3), mpi::split_nodes(part, whole), whole);
}

TEST_CASE("Shares of a batch give the single-process loss and gradient") {
  const mpi::Communicator ranks = world();
  const Batch<double> whole = random_batch(awkward_graph(23, 70, 2), 23, GENERATE(1, 2, 7), 4);
  check_gradient(ranks, network(), mpi::split_signals(ranks, network(), whole), whole);
}

TEST_CASE("Graphs of each rank's own count as one block-diagonal graph") {
  const mpi::Communicator ranks = world();
  const auto start = [](Index rank) { return rank * (rank + 5); };
  const auto block = [&](Index rank) {
    return Graph<double>(dense(awkward_graph(start(rank + 1) - start(rank), 20, rank)));
  };
  const Index nodes = start(ranks.size());
  Matrix<double> all = Matrix<double>::Zero(nodes, nodes);
  for (Index rank = 0; rank < ranks.size(); ++rank) {
    const Matrix<double> s = dense(block(rank));
    all.block(start(rank), start(rank), s.rows(), s.cols()) = s;
  }
  const Batch<double> whole = random_batch(Graph<double>(all), nodes, 2, 5);
  const Graph<double> graph = block(ranks.rank());
  const auto own = [&](const Matrix<double>& m) -> Matrix<double> {
    return m.middleRows(start(ranks.rank()), graph.size());
  };
  check_gradient(ranks, network(),
                 {graph, own(whole.input.to_dense()), own(whole.target), own(whole.weights)},
                 whole);
}

TEST_CASE("Ranks with the same whole graph draw different dropout") {
  const mpi::Communicator ranks = world();
  const Batch<double> batch = random_batch(awkward_graph(23, 70, 2), 23, 2, 4);
  Workspace<double> workspace(network(0.5));
  const Vector<double> parameters = workspace.model().initialize(Key{1});
  Vector<double> gradient;
  const double alone =
      loss_gradient(workspace, parameters, batch, loss, gradient, {.training = true});
  const double joint =
      mpi::loss_gradient(ranks, workspace, parameters, batch, loss, gradient, {.training = true});
  CHECK((std::abs(joint - alone) > 1e-9) == (ranks.size() > 1));
}

TEST_CASE("Growth repartitions, and a single process's state resumes on any ranks") {
  const mpi::Communicator ranks = world();
  const Model<double> model = network(0.2);
  const AdaptiveGrowth growth{.start = 2, .limit = 17, .tolerance = 0.2};
  const GraphonSource<double> alone(fading, [](const SampledGraph<double>& graph, Key key) {
    return random_batch({}, graph.size(), 2, key.seed / 2);
  });
  const mpi::GraphonSource<double> joint(ranks, fading, [](const Part& graph, Key key) {
    return mpi::split_nodes(graph, random_batch({}, graph.whole_size(), 2, key.seed / 2));
  });
  std::vector<TrainState<double>> states;
  TrainOptions<double> options{
      .epochs = 8,
      .steps_per_epoch = 2,
      .validate = [](const Vector<double>& parameters) { return std::cos(9 * parameters.sum()); },
      .on_epoch = [&](const TrainState<double>& state) { states.push_back(state); }};
  Vector<double> expected = model.initialize(Key{1});
  const TrainResult single = train(model, expected, alone, growth, loss, adam, options);
  const Index done = GENERATE(0, 3);
  if (done > 0 && ranks.rank() == 0) {
    options.resume = states[done - 1];
  }
  states.clear();
  Vector<double> parameters = model.initialize(Key{ranks.rank() == 0 ? 1U : 2U});
  const TrainResult result =
      mpi::train(ranks, model, parameters, joint, growth, loss, adam, options);
  CHECK(distance(parameters, expected) <= 1e-8);
  CHECK(result.best_epoch == single.best_epoch);
  CHECK_THAT(result.history.back().loss, near(single.history.back().loss, 1e-9));
  CHECK(std::ssize(states) == (ranks.rank() == 0 ? 8 - done : 0));
}

TEST_CASE("Ranks that would part ways stay together") {
  const mpi::Communicator ranks = world();
  const bool is_last = ranks.rank() + 1 == ranks.size();
  const Model<double> model = network();
  const Vector<double> first = model.initialize(Key{1});
  Vector<double> parameters = first;
  Batch<double> batch = random_batch(awkward_graph(9, 20, ranks.rank()), 9, 1, ranks.rank());
  const auto run = [&](const TrainOptions<double>& options) {
    return mpi::train(ranks, model, parameters, batch, loss, adam, options);
  };

  SECTION("one has more batches") {
    const auto source = [&](Index, Key) { return std::vector(is_last ? 3 : 1, batch); };
    CHECK(mpi::train(ranks, model, parameters, source, FixedSize{9}, loss, adam, {.epochs = 2})
              .steps == 6);
    const auto bits = static_cast<Index>(parameters.sum() * 0x1p50);
    CHECK(ranks.maximum(bits) == bits);
  }
  SECTION("one asks to stop") {
    CHECK(run({.should_stop = [&](const TrainState<double>&) { return is_last; }}).steps == 1);
  }
  SECTION("only rank 0 stops improving") {
    double score = 0;
    const auto validate = [&](const Vector<double>&) { return score -= ranks.rank(); };
    CHECK(run({.validate = validate, .patience = 2}).steps == 3);
  }
  SECTION("one overflows") {
    batch.target *= is_last ? 1e200 : 1;
    CHECK(run({}).end == TrainEnd::diverged);
  }
  SECTION("one has bad data") {
    batch.weights(4, 0) = is_last ? -1 : 1;
    CHECK_THROWS_WITH(run({}), says("rank " + std::to_string(ranks.size() - 1) + ": node 4"));
  }
  SECTION("rank 0 cannot save the last epoch") {
    const auto save = [](const TrainState<double>&) { throw Error("the disk is full"); };
    CHECK_THROWS_WITH(run({.epochs = 1, .on_epoch = save}), "rank 0: the disk is full");
    CHECK((parameters == first));
  }
  SECTION("one has other settings") {
    if (ranks.size() > 1) {
      CHECK_THROWS_WITH(run({.epochs = is_last ? 3 : 2}), says("epochs = 3, but rank 0 has"));
    }
  }
}

TEST_CASE("Layers that list edges run on a sampled partition of any storage") {
  const mpi::Communicator ranks = world();
  const SamplingOptions options{
      .storage = GENERATE(EdgeStorage::bits, EdgeStorage::sparse, EdgeStorage::matrix_free)};
  const Batch<double> whole = random_batch(sample<double>(fading, 31, Key{2}, options), 31, 2, 1);
  const Batch<double> own =
      mpi::split_nodes(mpi::sample<double>(ranks, fading, 31, Key{2}, options), whole);
  Model<double> model = network(0.3);
  model.add(DropEdge{}).add(Gat{.width = 2, .heads = 2}).add(BatchNorm{}).add(Sage{.width = 2});
  check_gradient(ranks, model, own, whole);
  check_gradient(ranks, network(), own, whole);
}

TEST_CASE("Dropout on sparse features draws the mask of a single process") {
  const mpi::Communicator ranks = world();
  const Graph<double> graph = awkward_graph(23, 70, 2);
  Batch<double> whole = random_batch(graph, 23, 1, 4);
  whole.input = SparseMatrix<double>(whole.input.to_dense().cwiseMax(0.0).sparseView());
  check_gradient(ranks, Model<double>(2).add(Dropout{0.4}).add(Gcn{.width = 2}),
                 mpi::split_nodes(mpi::partition(ranks, graph), whole), whole);
}

TEST_CASE("Ranks draw different blocks of one graph, and add up their gradients") {
  const mpi::Communicator ranks = world();
  const Model<double> model = Model<double>(2).add(Sage{.width = 3}).add(Sage{.width = 2});
  Batch<double> whole = random_batch(awkward_graph(90, 300, 2), 90, 1, 4);
  whole.weights.resize(0, 0);
  const BlockSource source(model, whole);
  const Vector<double> first = model.initialize(Key{1});
  Workspace workspace(source.stand_in_for(model));
  Vector<double> expected = first;
  Vector<double> gradient;
  for (Index rank = 0; rank < ranks.size(); ++rank) {
    const Key key = Key{}.child(0).child(0);
    const Key own = rank == 0 ? key : key.child(std::numeric_limits<Index>::max()).child(rank);
    loss_gradient(workspace, first, source({5, 2}, own), loss, gradient);
    expected -= gradient / ranks.size();
  }
  Vector<double> parameters = first;
  mpi::train(ranks, model, parameters, source, FixedSize{5, 2}, loss, Sgd{.learning_rate = 1},
             {.epochs = 1});
  CHECK(distance(parameters, expected) < 1e-12);
}

TEST_CASE("Chebyshev scales negative weights on a partition as on the whole graph") {
  const auto graph =
      from_edges<double>(4, {{0, 3, -0.9}, {0, 2}, {1, 3}, {1, 2}}, {.undirected = true});
  const Model<double> model = Model<double>(1).add(Chebyshev{.width = 1});
  const Vector<double> parameters = model.initialize(Key{1});
  const Matrix<double> x{{1}, {2}, {3}, {4}};
  const auto part = mpi::partition(world(), graph);
  const Batch<double> own = mpi::split_nodes(part, Batch<double>{graph, x, x});
  CHECK(distance(part.gather(predict(model, parameters, own)),
                 predict(model, parameters, graph, x)) < 1e-12);
}

TEST_CASE("a run on a fixed batch does not go on with other targets") {
  const Graph<double> graph = awkward_graph(9, 20, 1);
  const Model<double> model = Model<double>(1).add(GraphFilter{.width = 1});
  const Matrix<double> x = random_matrix(9, 1, 2);
  const auto run = [&](const mpi::Communicator& ranks, const Matrix<double>& target,
                       std::optional<TrainState<double>> resume = {}) {
    TrainState<double> last;
    Vector<double> parameters = model.initialize({});
    mpi::train(ranks, model, parameters,
               mpi::split_nodes(mpi::partition(ranks, graph), Batch<double>{graph, x, target}),
               MeanSquaredError{}, Adam{},
               {.epochs = resume ? 2 : 1,
                .on_epoch = [&](const auto& state) { last = state; },
                .resume = resume});
    return last;
  };
  const TrainState<double> alone = run(mpi::Communicator(MPI_COMM_SELF), x);
  CHECK_NOTHROW(run(world(), x, alone));
  CHECK_THROWS_WITH(run(world(), -x, alone), says("source.fingerprint"));
}

TEST_CASE("a run on signals that are shared out goes on with another number of ranks") {
  const Model<double> model = Model<double>(2).add(GraphFilter{.width = 2});
  Batch<double> whole = random_batch(awkward_graph(9, 20, 1), 9, 2, 1);
  const auto run = [&](const mpi::Communicator& ranks,
                       std::optional<TrainState<double>> resume = {}) {
    TrainState<double> last;
    Vector<double> parameters = model.initialize({});
    mpi::train(ranks, model, parameters, mpi::split_signals(ranks, model, whole),
               MeanSquaredError{}, Adam{},
               {.epochs = resume ? 2 : 1,
                .on_epoch = [&](const auto& state) { last = state; },
                .resume = resume});
    return last;
  };
  CHECK_NOTHROW(run(world(), run(mpi::Communicator(MPI_COMM_SELF))));
  whole.weights = whole.weights.col(0).eval();
  CHECK_NOTHROW(run(world(), run(mpi::Communicator(MPI_COMM_SELF))));
}

TEST_CASE("a training pass on all ranks moves the running statistics") {
  const Model<double> model = Model<double>(1).add(BatchNorm{.momentum = 1});
  const Matrix<double> x = Matrix<double>::Constant(2, 1, world().rank());
  Vector<double> parameters = model.initialize({});
  Vector<double> gradient;
  Workspace workspace(model);
  mpi::loss_gradient(world(), workspace, parameters, Batch<double>{from_edges<double>(2, {}), x, x},
                     MeanSquaredError{}, gradient, {.training = true});
  CHECK_THAT(model.parameter(parameters, "0.running_mean")(0),
             near((world().size() - 1) / 2.0, 1e-13));
}

}  // namespace graphonet::test::train_tests
