#include <graphonet/graphonet.hpp>
#include <ops/engine_laws.hpp>
#include <ops/random_program.hpp>
#include <support/trials.hpp>

#include "world.hpp"

// Whatever a model gives on the whole graph, it gives on any number of ranks.
namespace graphonet::test::laws_tests {

/// The outputs and all gradients of `whole`, as the ranks find them together.
Outcome distributed_outcome(const mpi::Communicator& ranks, const Model<double>& model,
                            const Batch<double>& whole, const ForwardOptions& options) {
  const auto part = mpi::distribute(ranks, model, ranks.rank() == 0 ? whole : Batch<double>());
  Batch<double> own = part.batch();
  if (own.weights.size() > 0) {  // They mask the edges that are another rank's.
    own.target = own.weights.col(0).asDiagonal() * own.target;
  }
  Outcome all = outcome_of(model, lively_parameters(model), own, options);
  all[0] = part.gather(all[0], model.output_domain());
  for (double& entry : all[1].reshaped()) {
    entry = ranks.sum(entry);
  }
  for (std::size_t k = 2; const ValueInfo& input : model.inputs()) {
    all[k] = part.gather(all[k], input.domain);
    ++k;
  }
  return all;
}

void check_partitioned(const Model<double>& model, const Batch<double>& whole, bool training) {
  const mpi::Communicator ranks = world();
  const ForwardOptions options{.training = training};
  CHECK(
      largest_gap(ranks.together([&] { return distributed_outcome(ranks, model, whole, options); }),
                  outcome_of(model, lively_parameters(model), whole, options)) < 1e-10);
}

/// Node 1 is most of the work, so that one of three ranks owns no node.
Graph<double> lopsided_graph() {
  std::vector<Edge> edges{{1, 0, 0.5}, {1, 1, 2}};
  for (Index k = 0; k < 80; ++k) {
    edges.push_back({0, 1, 0.01 * static_cast<double>(k + 1)});
  }
  return from_edges<double>(2, edges, {.duplicates = DuplicatePolicy::keep});
}

/// Its entries are in part mirror images, and some of its listed edges have no entry.
Graph<double> edited_graph() { return without_loops(with_reverse_edges(awkward_graph(17, 40, 3))); }

TEST_CASE("every operation gives on ranks what it gives on the whole graph") {
  const int kind = GENERATE(0, 1, 2);
  const Graph<double> graph = kind == 0   ? awkward_batch({9, 0, 6}, 3)
                              : kind == 1 ? lopsided_graph()
                                          : edited_graph();
  if (const mpi::Communicator ranks = world(); kind == 1 && ranks.size() == 3) {
    const Model<double> model = Model<double>(1).add(Linear{.width = 1});
    const auto part = mpi::distribute(ranks, model, test::random_batch(model, graph));
    CHECK(ranks.maximum(part.rows().empty() ? 1 : 0) == 1);
  }
  for (const OperationCase& operation : operation_cases(4, 2)) {
    INFO(operation.name << ", on graph " << kind);
    const Model<double> model = operation.model<double>();
    const bool is_odd = (operation.row + kind) % 2 == 1;
    check_partitioned(model, test::random_batch(model, graph, is_odd ? 2 : 1), !operation.draws);
  }
}

/// The first input that the output depends on.
Index first_read(const Model<double>& model) {
  const detail::Network& program = detail::data_of(model).program;
  return std::ranges::find_if(program.inputs,
                              [&](const detail::NamedValue& input) {
                                return program.depends(program.output(), input.value);
                              }) -
         program.inputs.begin();
}

// Whole numbers tie all the time, and those that tie may lie on different ranks.
TEST_CASE("so it does with ties, on sparse inputs, and in a second derivative") {
  const Graph<double> graph = awkward_batch({9, 0, 6}, 3);
  for (const OperationCase& operation : operation_cases(2, 2)) {
    INFO(operation.name);
    const Model<double> model = operation.model<double>();
    Batch<double> batch = test::random_batch(model, graph);
    for (const ValueInfo& input : model.inputs()) {
      input_of(batch, input.name) = input_of(batch, input.name).to_dense().array().round().eval();
    }
    check_partitioned(model, batch, false);

    const mpi::Communicator ranks = world();
    Workspace workspace(model);
    const Vector<double> parameters = lively_parameters(model);
    Vector<double> expected;
    Vector<double> gradient;
    const double loss = loss_gradient(workspace, parameters, batch, MeanSquaredError{}, expected);
    for (const ValueInfo& input : model.inputs()) {
      Features<double>& x = input_of(batch, input.name);
      x = SparseMatrix<double>(x.to_dense().sparseView());
    }
    CHECK_THAT(mpi::loss_gradient(ranks, workspace, parameters,
                                  mpi::distribute(ranks, model, batch).batch(), MeanSquaredError{},
                                  gradient),
               near(loss, 1e-11 * (1 + loss)));
    CHECK(distance(gradient, expected) < 1e-10);

    const Model<double> forces = laws::gradient_model(
        operation.form, operations<Traced<double>>()[operation.row].rule, first_read(model));
    check_partitioned(forces, test::random_batch(forces, graph), !operation.draws);
  }
}

TEST_CASE("random programs give on ranks what they give on the whole graph") {
  const Graph<double> graph = awkward_batch({9, 0, 6}, 3);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const Model<double> model =
        model_of<double>({.width = 3}, [seed](auto& in) { return RandomProgram(in, seed).run(); });
    check_partitioned(model, test::random_batch(model, graph), seed % 2 == 1);
  }
}

TEST_CASE("so does every convention, and Chebyshev's scale") {
  const Graph<double> graph = awkward_graph(19, 70, 5);
  for (int choice = 0; choice < 80; ++choice) {
    CAPTURE(choice);
    constexpr std::array normalizations{Normalization::none, Normalization::random_walk,
                                        Normalization::symmetric, Normalization::laplacian,
                                        Normalization::normalized_laplacian};
    const Convention convention{.unweighted = choice % 2 == 1,
                                .loops = static_cast<SelfLoops>(choice / 2 % 4),
                                .normalization = normalizations[choice / 16],
                                .out_degree = choice / 8 % 2 == 1};
    const Model<double> model =
        Model<double>(2).add(GraphFilter{.width = 2, .convention = convention});
    check_partitioned(model, test::random_batch(model, graph), false);
  }
  for (const auto normalization : {Normalization::none, Normalization::symmetric}) {
    const Model<double> model =
        Model<double>(2).add(Chebyshev{.width = 2, .normalization = normalization});
    check_partitioned(model, test::random_batch(model, graph), false);
  }
  const Model<double> model = Model<double>(2).add(GraphFilter{.width = 2}).add(Gcn{.width = 2});
  check_partitioned(
      model, test::random_batch(model, detail::normalized_once(graph, Normalization::random_walk)),
      false);
}

TEST_CASE("so do relations, within the nodes and to, from and between other sets") {
  const auto layer = [](Builder<double>& builder, const Value<double>& x) {
    const auto across = [&](const Value<double>& from, const Domain& edges, Aggregation how) {
      const Value<double> features = builder.input(edges.name + " features", edges, 2);
      const Value<double> sent = sin(at_source(from, edges) * features);
      return std::pair(aggregate(sent, how), aggregate_at_source(sent, how));
    };
    builder.input("others", Domain::nodes("others"), 2);
    const auto [within, back] = across(x, Domain::relation("a"), Aggregation::mean);
    const auto [out, out_back] =
        across(within, Domain::relation("bb", "", "others"), Aggregation::max);
    const auto [apart, apart_back] =
        across(out, Domain::relation("ccc", "others", "others"), Aggregation::sum);
    const auto [in, in_back] =
        across(apart + apart_back, Domain::relation("dddd", "others"), Aggregation::mean);
    builder.output("unused", in_back);
    return in + back + out_back +
           shifted(x, Domain::relation("a"),
                   {.loops = SelfLoops::added, .normalization = Normalization::symmetric});
  };
  const Model<double> model = Model<double>(2).add(layer);
  check_partitioned(model, test::random_batch(model, awkward_graph(19, 50, 5)), true);
  check_partitioned(model, test::random_batch(model, lopsided_graph(), 2), true);
}

/// y = S·x, by hand.
struct HandShift {
  bool is_local = true;

  LayerInfo describe(Index width) const {
    return {.type = "HandShift",
            .width = width,
            .parameters = {{"scale", 1, 1, 1}},
            .graph = Convention{.normalization = Normalization::symmetric},
            .is_local = is_local};
  }
  static void forward(const Pass<double>& pass) {
    pass.shift(pass.input(), pass.output());
    pass.output() *= pass.parameter(0)(0);
  }
  static void backward(const Pass<double>& pass) {
    pass.shift_transposed(pass.output_gradient(), pass.input_gradient());
    pass.gradient(0)(0) = pass.input_gradient().cwiseProduct(pass.input()).sum();
    pass.input_gradient() *= pass.parameter(0)(0);
  }
};

TEST_CASE("so does a hand-written layer, unless it may need all nodes") {
  const Model<double> model = Model<double>(2).add(HandShift{});
  const Batch<double> whole = test::random_batch(model, awkward_graph(19, 50, 5));
  check_partitioned(model, whole, true);
  CHECK_THROWS_WITH(distributed_outcome(world(), Model<double>(2).add(HandShift{false}), whole, {}),
                    says("layer 0, HandShift") && says("partitioned"));
}

TEST_CASE("training a model of graphs on ranks ends as in one process") {
  const mpi::Communicator ranks = world();
  Model<double> model(2, 3);
  model.add(Gine(Mlp{4, 4})).add(BatchNorm{}).add(GraphNorm{}).add(Pool{}).add(Linear{.width = 1});
  const Batch<double> whole = test::random_batch(model, awkward_batch({9, 0, 6, 5}, 3));
  Vector<double> expected = model.initialize(Key{1});
  Vector<double> parameters = expected;
  const Sgd sgd{.learning_rate = 0.01};
  train(model, expected, whole, MeanSquaredError{}, sgd, {.epochs = 4});
  // Half of the run is on one rank.
  TrainState<double> half;
  const mpi::Communicator alone(MPI_COMM_SELF);
  mpi::train(alone, model, parameters, mpi::distribute(alone, model, whole), MeanSquaredError{},
             sgd,
             {.epochs = 2, .on_epoch = [&](const TrainState<double>& state) { half = state; }});
  const auto finish = [&](const Batch<double>& data) {
    mpi::train(ranks, model, parameters, mpi::distribute(ranks, model, data), MeanSquaredError{},
               sgd, {.epochs = 4, .resume = half});
  };
  finish(whole);
  CHECK(distance(parameters, expected) < 1e-10);
  Batch<double> other = whole;
  other.edge_features = -whole.edge_features.to_dense();
  CHECK_THROWS_WITH(finish(other), says("source.edge_features"));
}

TEST_CASE("a whole batch of the wrong shape is refused on all ranks") {
  const Model<double> model = Model<double>(2, 3).add(Gine(Linear{.width = 2}));
  Batch<double> whole = test::random_batch(model, awkward_graph(9, 20, 1));
  const mpi::Communicator ranks = world();
  const Batch<double> unlisted =
      mpi::split_nodes(mpi::partition(ranks, awkward_graph(9, 20, 1)), whole);
  CHECK_THROWS_WITH(predict(model, model.initialize({}), unlisted), says("edge_features"));
  whole.edge_features = random_matrix(19, 3, 1);
  CHECK_THROWS_WITH(mpi::distribute(ranks, model, whole),
                    says("rank 0: the input 'edge_features' has 19 rows, but there are 20 edges"));
}

}  // namespace graphonet::test::laws_tests
