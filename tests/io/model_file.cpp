#include <graphonet/data/read.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <io/every_layer.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>
#include <support/tensor_files.hpp>

namespace graphonet::test::model_file_tests {

using detail::Metadata;
using detail::Tensors;

Matrix<float> output(const Model<float>& model, const Vector<float>& parameters, bool training) {
  Workspace workspace(model);
  workspace.bind(awkward_graph<float>(7, 20, 1));
  return workspace.forward(parameters, random_matrix<float>(7, 3, 2), {.training = training});
}

TEST_CASE("A saved model comes back with the same bits, in inference and in training") {
  const Folder folder;
  const Model model = every_layer<float>();
  const Vector<float> parameters = model.initialize(Key{1});
  save_model(folder / "model", model, parameters,
             {.undirected = true,
              .normalization = Normalization::by_size,
              .metadata = {{"classes", "\"é\", b\n"}}});
  const LoadedModel loaded = load_model(folder / "model");
  for (const bool training : {false, true}) {
    CHECK(output(loaded.model, loaded.parameters, training) == output(model, parameters, training));
  }
  CHECK(loaded.usage.metadata == Metadata{{"classes", "\"é\", b\n"}});
  CHECK(dense(loaded.prepare(from_edges(2, {{0, 1}}))) == Matrix<float>{{0, 0.5}, {0.5, 0}});
  save_model(folder / "again", loaded.model, loaded.parameters, loaded.usage);
  CHECK(contents(folder / "again") == contents(folder / "model"));
  CHECK(load_parameters(folder / "model", Model<double>(every_layer<double>())) ==
        parameters.cast<double>());
}

TEST_CASE("A saved model sees its graph as it did on the source that it was trained on") {
  const Folder folder;
  const Graph graph = from_edges(5, {{0, 1}, {0, 2}, {0, 3}, {0, 4}, {1, 2}}, {.undirected = true});
  const Matrix<float> x = random_matrix<float>(5, 2, 1);
  const Model model = Model<float>(2).add(GraphFilter{.width = 2}).add(Gcn{.width = 1});
  const Vector<float> parameters = model.initialize(Key{1});
  const auto once_saved = [&](bool normalizes_once) {
    save_model(folder / "model", model, parameters,
               {.normalization = Normalization::symmetric, .normalizes_once = normalizes_once});
    return predict(model, parameters, load_model(folder / "model").prepare(graph), x);
  };
  const SubgraphSource source(graph, x, Matrix<float>::Zero(5, 1));
  CHECK(once_saved(true) == predict(model, parameters, source.whole()));
  CHECK(once_saved(false) ==
        predict(model, parameters, normalize(graph, Normalization::symmetric), x));
  CHECK(once_saved(true) != once_saved(false));
}

TEST_CASE("A model with a user's layer loads its parameters into a model built in C++") {
  const Folder folder;
  const Model model = Model(3).add(Linear{.width = 2}).add(Gain{});
  const Vector<float> parameters = model.initialize(Key{1});
  CHECK_THROWS_WITH(save_model(folder / "model", model, parameters),
                    says("layer 1, Gain") && says("save_parameters"));
  CHECK(load_parameters(folder / "model", model) == parameters);
  CHECK_THROWS_WITH(load_model(folder / "model"),
                    says("layer 1: 'Gain'") && says("load_parameters"));
  CHECK_THROWS_WITH(load_parameters(folder / "model", Model(3).add(Linear{.width = 2})),
                    says("'1.gain' belongs to no layer"));
  CHECK_THROWS_WITH(load_parameters(folder / "model", Model(model).add(Gain{})),
                    says("'2.gain' is missing"));
  CHECK_THROWS_WITH(load_parameters(folder / "model", Model(2).add(Linear{.width = 3}).add(Gain{})),
                    says("'0.weight' has the shape (3, 2), but the model needs (2, 3)"));
}

TEST_CASE("A model that could not be loaded is not saved") {
  const Folder folder;
  const auto path = folder.write("model", "old");
  const Model model = Model(1).add(Linear{.width = 1});
  const Vector<float> ones = Vector<float>::Ones(2);
  CHECK_THROWS_WITH(save_model(path, model, Vector<float>(ones.head(1))), says("2 parameters"));
  CHECK_THROWS_WITH(save_model(path, model, Vector<float>{{1, NAN}}), says("'0.bias' is nan"));
  CHECK_THROWS_WITH(save_model(path, model, ones, {.metadata = {{"graphonet.a", ""}}}),
                    says("reserved"));
  CHECK_THROWS_WITH(save_model(path, model, ones, {.metadata = {{"a", "\xff"}}}), says("UTF-8"));
  CHECK(contents(path) == "old");
}

TEST_CASE("A model file that was damaged after it was saved is refused") {
  const Folder folder;
  const Model model = Model(30).add(Linear{.width = 30});
  save_model(folder / "model", model, model.initialize(Key{1}));
  std::string half_zeros = contents(folder / "model");
  std::string one_bit = half_zeros;
  std::fill(half_zeros.begin() + std::ssize(half_zeros) / 2, half_zeros.end(), '\0');
  one_bit[one_bit.size() - 100] ^= 1;
  for (const std::string& bytes : {half_zeros, one_bit}) {
    CHECK_THROWS_WITH(load_model(folder.write("damaged", bytes)), says("checksum"));
    CHECK_THROWS_WITH(load_parameters(folder / "damaged", model), says("checksum"));
  }
}

TEST_CASE("What a model file declares is checked, and what it leaves out takes its default") {
  const Folder folder;
  save_model(folder / "model", Model(1).add(Linear{.width = 1}), Vector<float>{{2, 3}});
  const auto load_with = [&](const std::string& key, const std::string& value) {
    return load_model(edited(folder / "model", folder / "edited",
                             [&](Tensors&, Metadata& all) { all["graphonet." + key] = value; }));
  };
  const auto load_layers = [&](const std::string& layers) {
    return load_with("architecture", R"({"input_width": 1, "layers": [)" + layers + "]}");
  };
  CHECK(load_layers(R"({"type": "Linear", "width": 1})").parameters == Vector<float>{{2, 3}});
  const std::string wide = R"({"type": "Linear", "width": 1000000000})";
  for (const auto& [layers, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"type": "Gin"})", "layer 0: the type 'Gin' is not known"},
           {R"({"type": "Linear", "width": 1, "rank": 2})", "'rank' is not known"},
           {R"({"type": "Linear", "width": 1.5})", "'width' is 1.5; it must be a whole number"},
           {R"({"type": "Linear", "width": 0})", "width"},
           {R"({"type": "GraphFilter", "convention": {"loops": 2}})", "'loops' is 2"},
           {R"({"type": "GraphFilter", "taps": 4000000000000})", "'taps' is 4000000000000"},
           {R"({"type": "Skip", "span": 3})", "does not come before it"},
           {wide, "the model needs (1, 1000000000)"},
           {detail::text(wide, ',', wide), "layer 1: its weight of 1000000000 x 1000000000"}}) {
    CHECK_THROWS_WITH(load_layers(layers), says("edited") && says(cause));
  }
  CHECK_THROWS_WITH(load_with("version", "2"), says("version '2'"));
  CHECK_THROWS_WITH(load_with("kind", "checkpoint"), says("'checkpoint', not a model"));
  const auto bare =
      edited(folder / "model", folder / "bare", [](Tensors&, Metadata& all) { all = {}; });
  CHECK_THROWS_WITH(load_model(bare), says("state_dict needs a list of its layers"));
  const double huge = 1e300;
  const auto overflowing = edited(folder / "model", folder / "huge", [&](Tensors& all, Metadata&) {
    all["0.bias"] = detail::tensor_of(&huge, {1, 1});
  });
  CHECK_THROWS_WITH(load_model(overflowing), says("'0.bias' is inf"));
}

TEST_CASE("A model of format version 1 opens, and gives the output that it gave then") {
  const LoadedModel loaded = load_model(fixture("io/models/version1.model.safetensors"));
  CHECK(detail::architecture_json(loaded.model) == detail::architecture_json(every_layer<float>()));
  CHECK(loaded.usage.normalization == Normalization::symmetric);
  CHECK(loaded.usage.metadata.at("classes") == "low,high");
  const Dataset data = read_dataset(fixture("io/models/torch.npz"));
  CHECK(
      distance(predict(loaded.model, loaded.parameters, loaded.prepare(data.graph), data.features),
               read_matrix(fixture("io/models/version1.npy"))) < rounding<float>);
}

}  // namespace graphonet::test::model_file_tests
