#include <graphonet/data/read.hpp>
#include <graphonet/graphonet.hpp>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/io/model_file.hpp>
#include <io/composed_models.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>
#include <support/tensor_files.hpp>
#include <support/trials.hpp>

// Model files and checkpoints whose layers are given by their operations.
namespace graphonet::test::operations_tests {

using detail::Json;

/// All that a pass forward and back gives.
std::vector<Matrix<float>> results(const Model<float>& model, const Vector<float>& parameters,
                                   bool training) {
  const Batch<float> batch = batch_for_every_operation();
  Workspace workspace(model);
  workspace.bind_batch(batch);
  const Matrix<float> y = workspace.forward(
      parameters, batch.input, {.training = training, .key = Key{4}, .input_gradient = true});
  const Matrix<float> scores = workspace.output("scores");
  workspace.set_output_gradient("scores", scores);
  Vector<float> gradient;
  workspace.backward(parameters, y, gradient);
  return {y, scores, gradient, workspace.input_gradient("edge_features")};
}

/// Uses the operations that release 1.1 did not have.
Model<float> newer_operations() {
  const auto forces = [](Builder<float>& builder, const Value<float>& x) {
    const Value<float> y = builder.apply(
        Sequence(DropEdge{}, Chebyshev{.width = 3}, Silu{}, Appnp{.dropout = 0.2}, Gelu{},
                 Sigmoid{}, Along("cites", Gat{.width = 3, .dropout = 0.5}), Tanh{}),
        x);
    const Domain rates = Domain::relation("rates", "", "items");
    const Value<float> items = shifted(log1p(expm1(atan(clamp(y, -0.5, 0.5)))), rates,
                                       {.normalization = Normalization::symmetric});
    return gradient(row_dot(items, items), x) + detach(shifted(y, Domain::relation("cites")));
  };
  return Model<float>(3).add(forces);
}

TEST_CASE("Gradients and relations within a layer come back with the same bits") {
  const Folder folder;
  const Model model = newer_operations();
  const Vector<double> parameters = model.initialize(Key{1}).cast<double>();
  save_model(folder / "model", model, model.initialize(Key{1}));
  const Batch<float> batch = random_batch(model, awkward_graph<float>(7, 15, 1));
  CHECK(same_bits(
      outcome_of(load_model(folder / "model").model, parameters, batch, {.training = true}),
      outcome_of(model, parameters, batch, {.training = true})));
}

TEST_CASE("A model of every operation comes back with the same bits, and saves the same again") {
  const Folder folder;
  const Model model = every_operation();
  const Vector<float> parameters = model.initialize(Key{1});
  save_model(folder / "model", model, parameters);
  const LoadedModel loaded = load_model(folder / "model");
  CHECK(loaded.model.summary() == model.summary());
  CHECK(loaded.model.initialize(Key{1}) == parameters);
  for (const bool training : {false, true}) {
    CHECK(results(loaded.model, loaded.parameters, training) ==
          results(model, parameters, training));
  }
  save_model(folder / "again", loaded.model, loaded.parameters);
  CHECK(contents(folder / "again") == contents(folder / "model"));

  const Model traced = load_model(fixture("io/traced/loops.safetensors")).model;
  const Model strided = load_model(fixture("io/traced/in_place.safetensors")).model;
  const std::string listed =
      detail::Json{detail::architecture_json(model), detail::architecture_json(traced),
                   detail::architecture_json(strided),
                   detail::architecture_json(newer_operations())}
          .dump();
  for (const detail::Operation& operation : detail::operation_table) {
    if (operation.fields != nullptr && operation.cause != detail::Cause::skip) {
      CHECK_THAT(listed, says(detail::text(R"("op":")", operation.name, '"')));
    }
  }
}

TEST_CASE("A file of operations that an earlier version wrote gives its recorded output") {
  const LoadedModel loaded = load_model(fixture("io/models/operations.model.safetensors"));
  CHECK(distance(predict(loaded.model, loaded.parameters, batch_for_every_operation()),
                 read_matrix<float>(fixture("io/models/operations.npy"))) < 1e-4);
}

TEST_CASE("The manual's EdgeConv learns, and runs from its file without its type") {
  const Folder folder;
  const Model model = Model(3).add(MyEdgeConv{.width = 8}).add(Linear{.width = 1});
  const Graph<float> graph = awkward_graph<float>(30, 90, 1);
  const Matrix<float> x = random_matrix<float>(30, 3, 2);
  const Batch<float> batch{graph, x, predict(model, model.initialize(Key{2}), graph, x)};
  Vector<float> parameters = model.initialize(Key{1});
  const TrainResult run = train(model, parameters, batch, MeanSquaredError{},
                                Adam{.learning_rate = 0.02}, {.epochs = 80});
  CHECK(run.history.back().loss < 0.02 * run.history.front().loss);
  save_model(folder / "model", model, parameters);
  const LoadedModel loaded = load_model(folder / "model");
  CHECK(loaded.model.layers()[0].type == "MyEdgeConv");
  CHECK(loaded.model.layer_as<MyEdgeConv>(0) == nullptr);
  CHECK(predict(loaded.model, loaded.parameters, graph, x) == predict(model, parameters, graph, x));
}

struct Cube {
  static LayerInfo describe(Index width) { return {.type = "Cube", .width = width}; }
  static auto value(const auto& x) { return x.cube(); }
  static auto slope(const auto& x, const auto& /*y*/) {
    return x.square() + x.square() + x.square();
  }
};

TEST_CASE("A composed layer that holds a hand-written one of the user's needs its C++ type") {
  const Folder folder;
  const Model model = Model(3).add(Mlp({2, 2}, Cube{}));
  save_parameters(folder / "model", model, model.initialize(Key{1}));
  CHECK(load_parameters(folder / "model", model) == model.initialize(Key{1}));
  CHECK_THROWS_WITH(load_model(folder / "model"), says("'Mlp'") && says("load_parameters"));
}

TEST_CASE("Operations that do not fit are refused, with their layer and number") {
  const auto refusal = [](const std::string& operations, int output = 1) {
    const std::string text =
        R"({"input_width": 2, "layers": [{"type": "Mine", "output": )" + std::to_string(output) +
        R"(, "operations": [{"op": "layer_input", "layer": 0}, )" + operations + "]}]}";
    try {
      detail::parse_architecture<float>(Json::parse(text));
    } catch (const Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  CHECK(refusal(R"({"op": "exp", "inputs": [0]})").empty());
  CHECK_THAT(refusal(R"({"op": "exp", "inputs": [0]})", 2), says("layer 0: it reads value 2"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"op": "exp", "inputs": [1]})", "it reads value 1"},
      {R"({"op": "exp", "inputs": [0, 0]})", "cannot take 2 inputs"},
      {R"({"op": "exp"})", "cannot take 0 inputs"},
      {R"({"op": "tan", "inputs": [0]})", "'tan' is not known"},
      {R"({"op": "exp", "inputs": [0], "base": 2})", "'base' is not known"},
      {R"({"op": "slice", "inputs": [0], "first": 1, "count": 2})", "cannot take 2 features"},
      {R"({"op": "linear", "inputs": [0, 0]})", "cannot multiply"},
      {R"({"op": "aggregate", "inputs": [0]})", "needs edges or pairs"},
      {R"({"op": "gather", "inputs": [0], "domain": {"kind": "graphs", "name": "a"}})",
       "another kind"},
      {R"({"op": "batch_norm", "inputs": [0, 0, 0]})", "cannot join"},
      {R"({"op": "edge_features"})", "there are none"},
      {R"({"op": "layer_input", "layer": 1})", "does not come before it"},
      {R"({"op": "shared_parameter", "name": "7.weight"})", "no parameter called '7.weight'"},
      {R"({"op": "parameter", "rows": 1000000000, "cols": 1000000000})", "takes the model past"},
      {R"({"op": "parameter", "rows": 0})", "0 x 1"},
      {R"({"op": "input", "name": "input", "width": 3})", "but it is 2 features"},
      {R"({"op": "layer", "layer": {"type": "Gat", "width": 2}, "inputs": [0]})",
       "Gat cannot take 1 inputs"},
      {R"({"op": "layer", "layer": {"type": "Gcn2"}, "inputs": [0, 0, 0]})", "needs its weight"},
      {R"({"op": "arithmetic", "operator": "exp", "inputs": [0]})", "'exp' is not known"},
      {R"({"op": "scatter_sum", "inputs": [0]})", "'scatter_sum' is not known"},
      {R"({"op": "layer", "layer": {"type": "Appnp", "steps": 1000000000}, "inputs": [0]})",
       "at most 524288"}};
  for (const auto& [operation, cause] : cases) {
    CHECK_THAT(refusal(operation), says("layer 0: operation 1") && says(cause));
  }
  std::string doubled = R"({"op": "exp", "inputs": [0]})";
  for (int k = 1; k < 25; ++k) {
    doubled += detail::text(R"(, {"op": "concat", "inputs": [)", k, ", ", k, "]}");
  }
  CHECK_THAT(refusal(doubled), says("computes 2097152 features"));
  CHECK_THAT(refusal(R"({"op": "affine", "inputs": [0], "scale": 1e300})"), says("not finite"));
  CHECK_THAT(refusal(R"({"op": "parameter", "name": ")" + std::string(257, 'a') + "\"}"),
             says("257 bytes"));
  std::string many = "{}";
  for (Index more = 1; more < detail::max_operations; ++more) {
    many += ",{}";
  }
  CHECK_THAT(refusal(many), says("65537 operations; the limit is 65536"));
}

TEST_CASE("A run on edges and graphs resumes to the same bits, running statistics included") {
  const Folder folder;
  const auto model_of = [](double momentum) {
    return Model(3, 2).add(Gine(Mlp{4})).add(BatchNorm{.momentum = momentum}).add(Pool{});
  };
  const Model model = model_of(0.1);
  Batch<float> batch = batch_for_every_operation();
  batch.target = random_matrix<float>(2, 4, 1);
  const auto run = [&](const Model<float>& which, const char* name, Index epochs) {
    Vector<float> parameters = which.initialize(Key{1});
    train(which, parameters, batch, MeanSquaredError{}, Adam{},
          with_checkpoint(folder / name, which, {.epochs = epochs}));
    return parameters;
  };
  const Vector<float> unbroken = run(model, "unbroken", 6);
  CHECK(model.parameter(unbroken, "1.running_mean").norm() > 0);
  run(model, "broken", 3);
  CHECK(run(model, "broken", 6) == unbroken);
  CHECK_THROWS_WITH(run(model_of(0.5), "broken", 6),
                    says("model.layer1.operations") && says("momentum was 0.1"));
  batch.edge_features = random_matrix<float>(batch.edge_features.rows(), 2, 9);
  CHECK_THROWS_WITH(run(model, "broken", 6), says("edge_features"));
}

}  // namespace graphonet::test::operations_tests
