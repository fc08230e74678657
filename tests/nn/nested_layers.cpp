#include <graphonet/io/model_file.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/jumping_knowledge.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <support/files.hpp>
#include <support/layer_laws.hpp>

// However layers are grouped, they compute what they do one by one, also once they are saved.
namespace graphonet::test::nested_layers_tests {

template <class... Layers>
Model<double> model_of(const Layers&... layers) {
  Model<double> model(3);
  (model.add(layers), ...);
  return model;
}

void check_alike(const Model<double>& grouped, const Model<double>& flat) {
  INFO(grouped.summary());
  const Batch<double> batch = random_batch(flat, awkward_graph(8, 22, 3));
  const Vector<double> parameters = lively_parameters(flat);
  const Matrix<double> expected = predict(flat, parameters, batch);
  CHECK(distance(predict(grouped, parameters, batch), expected) < 1e-13);
  const Folder folder;
  save_model(folder / "model", grouped, parameters);
  CHECK(distance(predict(load_model<double>(folder / "model").model, parameters, batch), expected) <
        1e-13);
}

constexpr Linear mix{.width = 3};

TEST_CASE("layers in one expression are numbered from left to right, also when they are shared") {
  const auto layer = [](auto& b, auto x) {
    constexpr Linear times{.width = 1, .bias = false};
    const auto first = b.apply(times, x);
    return b.apply(times, 1 + b.apply(times, x)) - b.apply(times, 10 * x) / first;
  };
  const Model<double> model = Model<double>(1).add(
      [&](auto& b, auto x) { return b.apply("f", layer, b.apply("f", layer, x)); });
  Vector<double> parameters = model.initialize({});
  REQUIRE(parameters.size() == 4);
  for (const int k : {0, 1, 2, 3}) {
    model.parameter(parameters, detail::text("0.f.", k, ".weight"))(0) = 2 + k;
  }
  const auto f = [](double x) { return 4 * (1 + 3 * x) - 5 * 10 * x / (2 * x); };
  CHECK(predict(model, parameters, from_edges<double>(1, {}), Matrix<double>{{1}})(0) == f(f(1)));
}

TEST_CASE("Gcn2 finds its initial features however the layers are grouped") {
  const Model<double> flat = model_of(mix, Gcn2{}, Tanh{}, Gcn2{});
  const auto applied = [](auto& builder, const auto& x) { return builder.apply(Gcn2{}, x); };
  check_alike(model_of(mix, Sequence(Gcn2{}, Tanh{}), Sequence(Gcn2{})), flat);
  check_alike(model_of(Sequence(mix, Gcn2{}, Tanh{}, Gcn2{})), flat);
  check_alike(model_of(mix, applied, Tanh{}, applied), flat);
  check_alike(model_of(mix, Sequence(Gcn2{}, Tanh{}), Gcn2{}), flat);
  check_alike(model_of(mix, Gcn2{}, Sequence(Tanh{}, Gcn2{})), flat);
  CHECK_THROWS_WITH(model_of(Sequence(mix, Gcn2{}), Gcn2{}), says("lies inside layer 0"));
}

TEST_CASE("within a Sequence too, Gcn2 takes its initial features from before dropout") {
  const Model<double> model =
      model_of(Sequence(Dropout{}, DropEdge{}, Gcn2{.alpha = 1, .theta = 0}));
  const Batch<double> batch = random_batch(model, awkward_graph(8, 22, 3));
  Workspace workspace(model);
  workspace.bind_batch(batch);
  CHECK(distance(workspace.forward(model.initialize({}), batch.input, {.training = true}),
                 batch.input.to_dense()) < 1e-15);
}

TEST_CASE("Skip and JumpingKnowledge count the layers of a Sequence one by one") {
  check_alike(model_of(mix, Sequence(mix, Skip{1})), model_of(mix, mix, Skip{1}));
  check_alike(model_of(Tanh{}, mix, Sequence(mix, Skip{2})), model_of(Tanh{}, mix, mix, Skip{2}));
  check_alike(model_of(Sequence(mix, Sequence(mix, Tanh{}), Skip{1})),
              model_of(mix, Residual(mix, Tanh{})));
  check_alike(model_of(Gin(Sequence(mix, Skip{1}))), model_of(Gin(Residual(mix))));
  const Gcn hop{.width = 2};
  check_alike(model_of(hop, Sequence(hop, Tanh{}, hop, JumpingKnowledge{})),
              model_of(hop, hop, Tanh{}, hop, JumpingKnowledge{}));
}

}  // namespace graphonet::test::nested_layers_tests
