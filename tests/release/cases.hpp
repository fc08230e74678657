#pragma once

#include <graphonet/graphonet.hpp>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/io/model_file.hpp>
#include <map>
#include <string>
#include <vector>

// What the fixtures of release 1.0 were recorded from. It compiles against that release and against
// today's headers, so it uses nothing newer. Data are uniform, since normal draws differ in their
// last bits between platforms, and a checkpoint holds a digest of the data.
namespace graphonet::test::release {

using Numbers = std::map<std::string, std::vector<double>>;
using Models = std::map<std::string, Model<double>>;

template <class Derived>
std::vector<double> listed(const Eigen::PlainObjectBase<Derived>& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

template <Real T>
Matrix<T> uniform_matrix(Index rows, Index cols, Key key) {
  Matrix<T> matrix(rows, cols);
  Random random(key);
  for (Index i = 0; i < matrix.size(); ++i) {
    matrix.data()[i] = static_cast<T>(random.uniform(-1, 1));
  }
  return matrix;
}

template <Real T>
Graph<T> random_graph(Index nodes, Index count) {
  Random random(Key{1});
  std::vector<Edge> edges(count);
  for (Edge& edge : edges) {
    edge = {random.below(nodes - 1), random.below(nodes - 1), random.uniform(0.1, 0.5)};
  }
  return from_edges<T>(nodes, edges, {.duplicates = DuplicatePolicy::keep});
}

inline Batch<double> small_batch() {
  return {.graph = random_graph<double>(9, 24),
          .input = uniform_matrix<double>(9, 3, Key{2}),
          .target = uniform_matrix<double>(9, 2, Key{3})};
}

/// A layer of a user's own, which multiplies by a number drawn from its key and by a learnt gain.
struct KeyedGain {
  static LayerInfo describe(Index width) {
    return {.type = "KeyedGain", .width = width, .parameters = {{"gain", 1, 1, 0.5, 1}}};
  }
  static void forward(const Pass<double>& pass) {
    pass.output() = pass.input() * (Random(pass.key()).uniform(1, 2) * pass.parameter(0)(0, 0));
  }
  static void backward(const Pass<double>& pass) {
    const double drawn = Random(pass.key()).uniform(1, 2);
    pass.gradient(0)(0, 0) = drawn * pass.input().cwiseProduct(pass.output_gradient()).sum();
    if (pass.needs_input_gradient()) {
      pass.input_gradient() = pass.output_gradient() * (drawn * pass.parameter(0)(0, 0));
    }
  }
};

/// Each layer between two linear ones, with whatever it draws at random turned on.
inline Models layer_models() {
  Models models;
  const auto add = [&](const std::string& name, const auto& layer) {
    Model<double> model(3);
    model.add(Linear{.width = 4}).add(layer).add(Linear{.width = 2});
    models.emplace(name, model);
  };
  add("Linear", Linear{.width = 3, .bias = false});
  add("GraphFilter", GraphFilter{.width = 5, .taps = 3});
  add("Chebyshev", Chebyshev{.width = 3});
  add("Gcn", Gcn{.width = 3});
  add("Gcn2", Residual(Gcn2{.theta = 0.5}, Gcn2{.layer = 2, .shared_weights = false}));
  add("Appnp", Appnp{.steps = 3, .dropout = 0.3});
  add("Gat", Gat{.width = 2, .heads = 2, .dropout = 0.3, .residual = true});
  add("GatV2", GatV2{.width = 2, .heads = 2, .concat = false, .dropout = 0.3});
  add("Attention", Attention<>{.width = 2, .heads = 2, .dropout = 0.3});
  add("Sage", Sage{.width = 3});
  add("SageMax",
      Sage{.width = 3, .aggregation = Aggregation::max, .project = true, .normalize = true});
  add("PairNorm", PairNorm{.scale = 2});
  add("LayerNorm", LayerNorm{});
  add("LayerNormOverGraph", LayerNorm{.scope = NormScope::graph});
  add("Dropout", Dropout{0.3});
  add("DropEdge", Residual(DropEdge{0.4}, Gcn{.width = 4}));
  add("Skip", Residual(Tanh{}, Dropout{0.2}));
  add("Relu", Relu{});
  add("LeakyRelu", LeakyRelu{0.2});
  add("Tanh", Tanh{});
  add("Sigmoid", Sigmoid{});
  add("Elu", Elu{0.7});
  add("Gelu", Gelu{});
  add("KeyedGain", KeyedGain{});
  return models;
}

/// Files hold only the parameters of these, and not the layer.
inline bool is_custom(const std::string& name) {
  return name == "Attention" || name == "KeyedGain";
}

/// The names and shapes that a model shows, one to a line.
inline std::vector<std::string> layout(const Model<double>& model) {
  std::vector<std::string> lines;
  for (const LayerInfo& layer : model.layers()) {
    lines.push_back(layer.type + ' ' + std::to_string(layer.width));
  }
  for (const ParameterSlot& slot : model.parameter_slots()) {
    lines.push_back(slot.name + ' ' + std::to_string(slot.offset) + ' ' +
                    std::to_string(slot.rows) + ' ' + std::to_string(slot.cols));
  }
  return lines;
}

inline constexpr Index planned_epochs = 4;

/// The state after `last_epoch` of the planned epochs.
inline TrainState<double> train_until(const Model<double>& model, Index last_epoch,
                                      std::optional<TrainState<double>> resume = {}) {
  TrainState<double> last;
  Vector<double> parameters = model.initialize(Key{4});
  train(model, parameters, small_batch(), MeanSquaredError{}, Adam{.learning_rate = 0.05},
        {.epochs = planned_epochs,
         .steps_per_epoch = 2,
         .key = Key{5},
         .on_epoch = [&](const TrainState<double>& state) { last = state; },
         .should_stop = [&](const auto& state) { return std::ssize(state.history) == last_epoch; },
         .resume = std::move(resume)});
  return last;
}

/// The sizes, losses and last parameters of a run, and the settings that it would be resumed under.
struct Run {
  Numbers numbers;
  Settings settings;
};

template <Real T, class... Parts>
Run short_run(const Model<T>& model, TrainOptions<T> options, const Parts&... parts) {
  Run run;
  options.epochs = 5;
  options.steps_per_epoch = 3;
  options.on_epoch = [&](const TrainState<T>& state) {
    run.settings = state.settings;
    run.numbers["nodes"].push_back(static_cast<double>(state.history.back().nodes));
    run.numbers["loss"].push_back(state.history.back().loss);
  };
  Vector<T> parameters = model.initialize(Key{6});
  train(model, parameters, parts..., options);
  run.numbers["parameters"] = listed(parameters);
  return run;
}

/// Between them, these use each source, schedule, loss and optimiser.
template <Real T>
std::map<std::string, Run> short_runs() {
  Model<T> model(2);
  model.add(GraphFilter{.width = 6}).add(Tanh{}).add(Dropout{0.1}).add(Linear{.width = 2});
  const GraphonSource<T> graphon(ExponentialGraphon{}, [](const SampledGraph<T>& graph, Key key) {
    const Matrix<T> x = uniform_matrix<T>(graph.size(), 4, key);
    return Batch<T>{.input = x, .target = AnyShift<T>(graph) * x};
  });
  const Matrix<T> x = uniform_matrix<T>(60, 2, Key{7});
  const Matrix<T> signs = (x.array() > 0).template cast<T>();
  const Graph<T> graph = random_graph<T>(60, 400);
  const SubgraphSource<T> uniform(graph, x, signs.col(0));
  const SubgraphSource<T> regions(graph, SparseMatrix<T>(signs.sparseView()), signs, signs.col(1),
                                  {.selection = NodeSelection::regions, .region_size = 5});
  return {{"geometric", short_run(model, {}, graphon, GeometricGrowth{.start = 10, .limit = 80},
                                  MeanSquaredError{}, Adam{.learning_rate = 0.02})},
          {"adaptive",
           short_run(model, {.clip_norm = 0.1}, graphon, AdaptiveGrowth{.start = 10, .limit = 80},
                     SmoothL1{}, Sgd{.learning_rate = 0.1, .momentum = 0.9})},
          {"linear", short_run(model, {.learning_rate_factor = StepDecay{}}, uniform,
                               LinearGrowth{.start = 20, .limit = 60}, CrossEntropy{},
                               AdamW{.learning_rate = 0.02})},
          {"fixed", short_run(model, {.key = Key{8}}, regions, FixedSize{30}, BinaryCrossEntropy{},
                              Adam{.learning_rate = 0.02, .weight_decay = 0.01})}};
}

}  // namespace graphonet::test::release
