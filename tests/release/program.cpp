// A user's program, written against release 1.0, that calls the main functions of each header. It
// must keep compiling, so nothing in it is ever changed. It is not run.

#include <functional>
#include <release/headers.hpp>
#include <span>
#include <string>
#include <vector>

namespace {

using namespace graphonet;

template <class... Results>
void use(const Results&... /*results*/) {}

struct Ring {
  Index nodes;

  Index size() const { return nodes; }
  void apply(ConstView<float> x, View<float> y) const {
    y << x.bottomRows(1), x.topRows(nodes - 1);
  }
  void apply_transposed(ConstView<float> x, View<float> y) const {
    y << x.bottomRows(nodes - 1), x.topRows(1);
  }
};

struct Nearness {
  static Index parameter_count(Index width) { return width; }

  template <Real T>
  T value(const ScoreInput<T>& edge) const {
    return -edge.parameters.dot((edge.target - edge.source).cwiseAbs2());
  }

  template <Real T>
  void backward(const ScoreInput<T>& edge, T slope, ScoreGradient<T>& gradient) const {
    const auto gap = edge.target - edge.source;
    gradient.target -= 2 * slope * edge.parameters.cwiseProduct(gap);
    gradient.source += 2 * slope * edge.parameters.cwiseProduct(gap);
    gradient.parameters -= slope * gap.cwiseAbs2();
  }
};

struct SumWithSelf {
  Index width = 0;

  LayerInfo describe(Index inputs) const {
    return {.type = "SumWithSelf",
            .width = width,
            .parameters = {{"weight", inputs, width, 0.5}, {"epsilon", 1, 1}},
            .graph = Convention{.loops = SelfLoops::removed}};
  }

  template <Real T>
  void forward(const Pass<T>& pass) const {
    View<T> sum = pass.saved(0, pass.rows(), pass.input_width());
    pass.shift(pass.input(), sum);
    sum += (1 + pass.parameter(1)(0)) * pass.input();
    pass.output().noalias() = sum * pass.parameter(0);
  }

  template <Real T>
  void backward(const Pass<T>& pass) const {
    const View<T> sum = pass.saved(0, pass.rows(), pass.input_width());
    View<T> d_sum = pass.scratch(0, pass.rows(), pass.input_width());
    d_sum.noalias() = pass.output_gradient() * pass.parameter(0).transpose();
    pass.gradient(0).noalias() = sum.transpose() * pass.output_gradient();
    pass.gradient(1)(0) = d_sum.cwiseProduct(pass.input()).sum();
    if (pass.needs_input_gradient()) {
      pass.shift_transposed(const_view(d_sum), pass.input_gradient());
      pass.input_gradient() += (1 + pass.parameter(1)(0)) * d_sum;
    }
  }
};

static_assert(Real<float> && EigenMatrix<Matrix<float>> && Shift<Ring, float>);
static_assert(Graphon<ExponentialGraphon> && Schedule<FixedSize> && Loss<SmoothL1, float>);
static_assert(Optimizer<Adam, float> && Source<GraphonSource<float>, float>);
static_assert(Layer<SumWithSelf, float> && Layer<Gcn, float> && Activation<Relu, float>);

double signal_at(double u) { return u; }

void graphs(const Graph<float>& graph, Matrix<float>& x) {
  const ThreadScope threads(thread_count());
  Random random(Key{1}.child(2));
  use(random.uniform(), random.normal(), random.below(3), random.normal_matrix<double>(2, 2));
  use(view(x), const_view(x), Error("text").what(), Settings{{"name", "value"}});

  const std::vector<Edge> edges = to_edges(graph);
  use(from_edges<double>(4, edges, {.duplicates = DuplicatePolicy::keep}), Graph(x));
  use(graph.size(), graph.entries(), with_reverse_edges(graph), degrees(graph));
  use(block_diagonal(std::vector{graph}), unroll_in_time(std::vector{graph}));
  use(connected_components(graph), largest_component(graph).graph, induced_subgraph(graph, {0, 1}));
  use(with_loops(graph), without_loops(graph), symmetrize(graph), top_k(graph, 2));
  use(normalize(graph, Normalization::symmetric), leading_eigenvalue(graph).value);
  use(AnyShift(graph) * x, AnyShift<float>(Ring{4}).size(), DenseShift(x));
}

void graphons(const Graph<float>& graph, const Matrix<float>& x) {
  const ExponentialGraphon w;
  const BlockGraphon blocks(Matrix<double>::Identity(2, 2));
  const SampledGraph<float> drawn = sample(w, 9, Key{1}, {.storage = EdgeStorage::bits});
  use(drawn.adjacency(), drawn.to_graph(), sample_signal(signal_at, drawn.latents()));
  use(ConstantGraphon{0.5}, GeometricGraphon{}, ProductGraphon{}, PowerLawGraphon{}, LatentRule{});
  use(InducedGraphon(graph)(0.1, 0.2), InducedSignal(x)(0.1), template_graph(w, 9));
  use(quadrature(w, 9), refine(w, [](const Quadrature<float>&) { return 1.0; }).value);
  use(l1_distance(w, blocks), l2_distance(w, blocks), operator_norm_distance(w, blocks));
  use(cut_norm_distance(w, blocks, {.starts = 4}).upper);
  use(degree_function(graph), star_density(graph, 2), edge_density(graph));
  use(cycle_density(graph, 4), triangle_density(graph));
  use(degree_function(w, drawn.latents()), star_density(w, 2), edge_density(w));
  use(cycle_density(w, 4), triangle_density(w));

  const Spectrum found = spectrum(graph, 2);
  use(spectrum(quadrature(w, 9), 2), graphon_eigenvalues(w, 2));
  use(inverse_fourier_transform(found, fourier_transform(found, x)));
  const GraphonEstimate estimate = usvt(graph, {.max_rank = 2});
  use(estimate(0.1, 0.2), estimate.probability(0, 1), estimate.signal(x), estimate.converged());
  use(block_histogram(graph, {.blocks = 2}), sort_and_smooth(graph), neighborhood_smoothing(graph));
}

void networks(const Graph<float>& graph, const Matrix<float>& x) {
  Model model(3);
  model.add(Gat{.width = 2, .heads = 2}).add(GatV2{.width = 2}).add(Attention<>{.width = 2});
  model.add(GraphFilter{.width = 4, .taps = 3}).add(Chebyshev{.width = 4}).add(Linear{.width = 4});
  model.add(Residual(Gcn{.width = 4}, Gcn2{}, Appnp{.steps = 2}, DropEdge{0.1}, Dropout{0.1}));
  model.add(Sage{.width = 4, .aggregation = Aggregation::max}).add(PairNorm{});
  model.add(LayerNorm{.scope = NormScope::graph}).add(Relu{}).add(LeakyRelu{}).add(Tanh{});
  model.add(Sigmoid{}).add(Elu{}).add(Gelu{}).add(Attention<Nearness>{.width = 2});
  model.add(SumWithSelf{.width = 2});
  Vector<float> parameters = model.initialize(Key{1});
  model.parameter(parameters, "0.bias").setZero();
  use(model.depth(), model.input_width(), model.parameter_count(), model.layers()[0].type);
  use(model.parameter_slots()[0].name, model.layer_as<Gat>(0), model.layer_as<Skip>(1));
  use(predict(model, parameters, Ring{4}, x), predict(model, parameters, graph, Features(x)));

  Workspace workspace(model);
  Vector<float> gradient;
  workspace.reserve(Capacity{.nodes = 9, .entries = 81});
  workspace.bind(graph);
  workspace.backward(parameters, workspace.forward(parameters, x) - x, gradient);
  use(attention_matrix(workspace, 0, 1), workspace.predict(parameters, x));
  const Batch<float> batch{.graph = graph, .input = x, .target = x};
  use(evaluate_loss(workspace, parameters, batch, SmoothL1{}));
  use(loss_gradient(workspace, parameters, batch, CrossEntropy{}, gradient, {.training = true}));
  use(check_gradients(Model<double>(1), {}, {.graph = Graph<double>()}, MeanSquaredError{}));
}

void control(const Model<float>& model, const Vector<float>& parameters, const Matrix<float>& x) {
  NeighborGraph<float> graph({.radius = 2, .normalization = Normalization::random_walk});
  graph.reserve({.nodes = 9, .entries = 81});
  graph.rebuild(x);
  DelayedSwarm<float> swarm(model);
  swarm.bind(std::cref(graph));
  swarm.renumber(std::vector<Index>{0, -1});
  use(swarm.step(parameters, x), graph.neighbors(0), graph.to_graph());
  DelayedAgent<float> agent(model);
  use(agent.step(parameters, x, x), agent.message());
}

void training(const Model<float>& model, Vector<float>& parameters, const Graph<float>& graph,
              const Matrix<float>& x) {
  const GraphonSource drawn(ProductGraphon{}, [&](const SampledGraph<float>& sampled, Key) {
    return Batch<float>{.graph = sampled, .input = x, .target = x};
  });
  const SubgraphSource parts(graph, x, x, parameters, {.selection = NodeSelection::regions});
  const TrainResult result =
      train(model, parameters, drawn, GeometricGrowth{.start = 2, .limit = 9}, MeanSquaredError{},
            Adam{.learning_rate = 0.1}, {.epochs = 2, .learning_rate_factor = CosineDecay{}});
  use(result.message, result.history[0].loss, TrainEnd::diverged);
  train(model, parameters, parts, LinearGrowth{.start = 2, .limit = 9}, BinaryCrossEntropy{}, Sgd{},
        {.learning_rate_factor = StepDecay{}, .on_epoch = [](const TrainState<float>&) {}});
  train(model, parameters, parts, AdaptiveGrowth{.start = 2, .limit = 9}, SmoothL1{}, AdamW{});
  train(model, parameters, parts.whole(), CrossEntropy{}, Adam{});
  OptimizerState<float> moments;
  Adam{}.step(parameters, parameters, moments);
  const std::vector<Index> nodes{0, 1};
  use(accuracy(x, x, nodes), roc_auc(x, x, nodes), rmse(x, x, nodes));
}

void smoothing(const Model<float>& model, const Vector<float>& parameters,
               const Graph<float>& graph, const Matrix<float>& x) {
  use(mu(x), relative_mu(x), rounding_floor(x), lift_disagreement(project_disagreement(x)));
  use(restrict_to_disagreement(x), numerical_rank(x), effective_rank(x));
  use(entrywise_norm(x, 1, 2), operator_norm(x), walk_mixing(graph));
  use(dirichlet_energy(graph, x), normalized_dirichlet_energy(graph, x));
  use(rayleigh_quotient(graph, x), cosine_distance(graph, x));
  use(fit_decay(std::vector<Smoothness>{measure_smoothness(graph, x)}));
  const std::vector<Matrix<double>> factors(2);
  use(dobrushin_gap(factors), dobrushin_coefficient(x), check_ergodicity(factors));
  use(joint_spectral_radius(factors).upper, attention_gap(graph, 0.1), attention_gap(graph, x));
  use(report_oversmoothing(model, parameters, graph, x), OversmoothingFinding{}, DecaySplit{});
}

void transfer(const Model<float>& model, const Vector<float>& parameters,
              const SampledGraph<float>& graph) {
  const ExponentialGraphon w;
  const auto x = [](double u) { return u; };
  const MeanSquaredError loss;
  const Vector<double>& latents = graph.latents();
  use(frequency_response(model, parameters, 0, 0.5), graphon_batch(quadrature(w, 9), x, x));
  use(graphon_output(model, parameters, w, x, latents));
  use(graphon_gradient(model, parameters, w, x, x, loss));
  use(output_gap(model, parameters, w, x, graph, latents));
  use(gradient_gap(model, parameters, w, x, x, loss, graph, latents));
  use(check_transfer_assumptions(model, parameters, w, x, x, loss, 9));
  const NetworkShape shape = network_shape(model);
  use(band_cardinality(latents, 0.1), eigenvalue_margin(latents, latents, 0.1));
  use(transfer_gamma(shape), output_gap_bound(shape, SpectralBand{}, 9));
  use(gradient_gap_bound(shape, SpectralBand{}, 9), meets_growth_condition(0.1, 1));
}

void files(const Model<float>& model, const Vector<float>& parameters) {
  const Dataset data = read_dataset("edges.csv", {.features = "x", .edges = {.undirected = true}});
  use(data.notes, data.splits[0].train, data.labels.labeled_nodes(), data.sparse_features());
  use(data.ids.find("alice"), Ids::counting(3)[0], read_ratings("u.data"));
  use(read_matrix<double>("table.tsv", TableOptions{}));
  write_edge_list("saved.tsv", data.graph, data.ids);
  write_edge_list("saved.tsv", data.graph);
  write_matrix_market("saved.mtx", data.graph);
  write_npy("saved.npy", data.features.row(0));

  save_model("model", model, parameters, {.normalization = Normalization::by_size});
  const LoadedModel loaded = load_model("model");
  use(loaded.model, loaded.parameters, loaded.prepare(data.graph), load_parameters("model", model));
  save_checkpoint("run", model, load_checkpoint("run", model));
  use(with_checkpoint("run", model, {.epochs = 2}, {.every = 2}).resume);
  const ImportedModel imported = import_torch("weights", "layers", {.input_width = 2});
  save_torch_parameters("weights", model, parameters, imported.names);
  use(load_torch_parameters("weights", model, imported.names));
}

void processes(const Model<float>& model, Vector<float>& parameters, const Graph<float>& graph,
               const Matrix<float>& x) {
  const mpi::Communicator ranks(MPI_COMM_WORLD);
  use(ranks.rank(), ranks.size(), ranks.share(9).count, ranks.sum(1.0));
  const auto task = [&](const mpi::PartitionedGraph<float>&, Key) {
    return Batch<float>{.input = x, .target = x};
  };
  ranks.together([&] {
    mpi::train(ranks, model, parameters, mpi::GraphonSource(ranks, ProductGraphon{}, task),
               FixedSize{9}, MeanSquaredError{}, Adam{});
  });
  const Batch<float> whole{graph, x, x};
  const auto part = mpi::partition(ranks, graph);
  use(part.gather(x), mpi::sample(ranks, ProductGraphon{}, 9, Key{1}));
  use(mpi::join_rows(ranks, SparseMatrix<float>()), mpi::split_signals(ranks, model, whole));
  mpi::train(ranks, model, parameters, mpi::split_nodes(part, whole), MeanSquaredError{}, Adam{});
  Workspace workspace(model);
  Vector<float> gradient;
  use(mpi::evaluate_loss(ranks, workspace, parameters, whole, MeanSquaredError{}));
  use(mpi::loss_gradient(ranks, workspace, parameters, whole, MeanSquaredError{}, gradient));
}

}  // namespace

int main() {
  const Graph<float> graph = from_edges(4, {{0, 1}, {2, 3, 0.5}}, {.undirected = true});
  Matrix<float> x = Matrix<float>::Ones(4, 3);
  const Model model(3);
  Vector<float> parameters = model.initialize(Key{1});
  graphs(graph, x);
  graphons(graph, x);
  networks(graph, x);
  control(model, parameters, x);
  training(model, parameters, graph, x);
  smoothing(model, parameters, graph, x);
  transfer(model, parameters, sample(ExponentialGraphon{}, 9, Key{2}));
  files(model, parameters);
  processes(model, parameters, graph, x);
}
