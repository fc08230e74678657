#include <graphonet/data/read.hpp>
#include <graphonet/io/torch.hpp>
#include <graphonet/nn/workspace.hpp>
#include <io/every_layer.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>
#include <support/tensor_files.hpp>

namespace graphonet::test::torch_tests {

using detail::Metadata;
using detail::Tensors;
using detail::TensorShape;

/// Imports `layers` with a state_dict of these keys and shapes, in which every number is 1.
ImportedModel<float> import_ones(const std::string& layers,
                                 const std::map<std::string, TensorShape>& keys,
                                 const TorchOptions& options = {}) {
  const Folder folder;
  const std::vector<float> ones(100, 1);
  Tensors tensors;
  for (const auto& [key, shape] : keys) {
    tensors[key] = detail::tensor_of(ones.data(), shape);
  }
  detail::write_safetensors(folder / "weights", tensors, {});
  return import_torch(folder / "weights", folder.write("list", R"({"layers": [)" + layers + "]}"),
                      options);
}

/// The output for x = [1, 2].
Matrix<float> on_pair(const ImportedModel<float>& imported, std::initializer_list<Edge> edges) {
  const Graph graph = from_edges(2, edges, {.duplicates = DuplicatePolicy::keep});
  return predict(imported.model, imported.parameters, imported.prepare(graph),
                 Matrix<float>{{1, 2}}.transpose());
}

std::string gcn(const std::string& more = "") {
  return R"({"type": "GCNConv", "name": "c", "in_channels": 1, "out_channels": 1, "bias": false)" +
         more + "}";
}

TEST_CASE("An imported model of every class gives PyTorch Geometric's output") {
  const ImportedModel imported = import_torch(fixture("io/models/torch.safetensors"),
                                              fixture("io/models/torch.json"), {.input_width = 3});
  const Dataset data = read_dataset(fixture("io/models/torch.npz"),
                                    {.edges = {.duplicates = DuplicatePolicy::keep}});
  const Matrix<float> expected = read_matrix(fixture("io/models/torch.npy"));
  CHECK(distance(predict(imported.model, imported.parameters, data.graph, data.features),
                 expected) < rounding<float>);

  const Folder folder;
  save_torch_parameters(folder / "out", imported.model, imported.parameters, imported.names);
  const std::string before = contents(fixture("io/models/torch.safetensors"));
  const std::string after = contents(folder / "out");
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.shape == b.second.shape &&
           a.second.bytes == b.second.bytes;
  };
  CHECK(std::ranges::equal(detail::TensorFile(before).tensors(),
                           detail::TensorFile(after).tensors(), same));
}

TEST_CASE("A model built in C++ exports its parameters and takes them back") {
  const Folder folder;
  const Model model = every_layer<float>();
  const Vector<float> parameters = model.initialize(Key{1});
  std::vector<std::string> names{"a", "b", "c", "d", "e", "f", "g", "h", "block.0"};
  save_torch_parameters(folder / "out", model, parameters, names);
  CHECK(load_torch_parameters(folder / "out", model, names) == parameters);
  names.pop_back();
  CHECK_THROWS_WITH(load_torch_parameters(folder / "out", model, names),
                    says("9 layers with parameters, but there are 8 names"));
  CHECK_THROWS_WITH(load_torch_parameters(folder / "out", Model(1).add(Gain{}), {"a"}),
                    says("(Gain) is not one of graphonet's"));
  const Model twice = Model(1).add(Linear{1}).add(Linear{1});
  CHECK_THROWS_WITH(save_torch_parameters(folder / "out", twice, twice.initialize({}), {"a", "a"}),
                    says("two layers have the key 'a.weight'"));
}

TEST_CASE("An imported GCNConv follows PyTorch Geometric on awkward graphs") {
  const auto gives = [](const Matrix<float>& y, float first, float second) {
    return distance(y.transpose(), Matrix<float>{{first, second}}) < 1e-6;
  };
  const std::map<std::string, TensorShape> keys{{"c.lin.weight", {1, 1}}};
  const ImportedModel plain = import_ones(gcn(), keys);
  CHECK(gives(on_pair(plain, {}), 1, 2));
  CHECK(gives(on_pair(plain, {{0, 1}}), 1, 1.707107F));
  CHECK(gives(on_pair(plain, {{0, 1}, {1, 0}, {0, 0}}), 1.5, 1.5));
  CHECK(gives(on_pair(plain, {{0, 1}, {1, 0}, {0, 1}, {1, 0}}), 1.666667F, 1.333333F));
  const std::string improved = gcn(R"(, "improved": true)");
  CHECK(gives(on_pair(import_ones(improved, keys), {{0, 1}, {1, 0}}), 1.333333F, 1.666667F));
  CHECK(gives(on_pair(import_ones(improved, keys, {.edge_weights = false}), {{0, 1, 5}, {1, 0}}),
              1.5, 1.5));
}

TEST_CASE("A key that is missing, extra or of another shape is named") {
  CHECK_THROWS_WITH(import_ones(gcn(), {}), says("weights: the key 'c.lin.weight' is missing"));
  CHECK_THROWS_WITH(import_ones(gcn(), {{"c.lin.weight", {1, 1}}, {"c.bias", {1}}}),
                    says("'c.bias' belongs to no layer"));
  CHECK_THROWS_WITH(import_ones(R"({"type": "Linear", "in_features": 2, "out_features": 3})",
                                {{"weight", {2, 3}}}),
                    says("'weight' has the shape (2, 3), but the model needs (3, 2)"));
  CHECK_THROWS_WITH(
      import_ones(R"({"type": "TAGConv", "in_channels": 1, "out_channels": 1, "K": 999999999})",
                  {{"lins.0.weight", {1, 1}}}),
      says("at most 524288 operations"));
  CHECK_THROWS_WITH(import_ones(gcn(), {{"c.weight", {1, 1}}}), says("before 2.0"));
}

TEST_CASE("A module that is listed twice has one weight") {
  ImportedModel twice = import_ones(gcn() + ',' + gcn(), {{"c.lin.weight", {1, 1}}});
  REQUIRE(twice.parameters.size() == 1);
  CHECK(twice.names == std::vector<std::string>{"c"});
  twice.parameters[0] = 3;
  CHECK(distance(on_pair(twice, {}).transpose(), Matrix<float>{{9, 18}}) < 1e-6);
}

TEST_CASE("Keys of older versions and of compiled models are found") {
  const std::string layer =
      R"({"type": "GATConv", "name": "c", "in_channels": 1, "out_channels": 1, "bias": false})";
  for (const auto& names : std::vector<std::vector<std::string>>{
           {"c.lin_src.weight", "c.lin_dst.weight", "c.att_src", "c.att_dst"},
           {"c.lin_l.weight", "c.lin_r.weight", "c.att_l", "c.att_r"},
           {"_orig_mod.c.lin.weight", "_orig_mod.c.att_src", "c._orig_mod.att_dst"}}) {
    std::map<std::string, TensorShape> keys;
    for (const std::string& name : names) {
      keys[name] = name.ends_with("weight") ? TensorShape{1, 1} : TensorShape{1, 1, 1};
    }
    CHECK(import_ones(layer, keys).parameters == Vector<float>::Ones(3));
  }
}

TEST_CASE("Weights that GATv2Conv shares may be stored under either key") {
  const std::string layer =
      R"({"type": "GATv2Conv", "in_channels": 1, "out_channels": 1, "bias": false, "share_weights": true})";
  for (const char* const key : {"lin_l.weight", "lin_r.weight"}) {
    CHECK(import_ones(layer, {{"att", {1, 1, 1}}, {key, {1, 1}}}).parameters ==
          Vector<float>::Ones(2));
  }
}

TEST_CASE("A class or argument that is not supported is named") {
  const std::string sizes = R"(, "in_channels": 1, "out_channels": 1})";
  for (const auto& [layers, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"type": "ReLU"}, {"type": "GINConv"})",
            "list: layer 1 ('GINConv'): this class is not supported"},
           {gcn(R"(, "heads": 2)"), "'heads' is not a supported argument"},
           {gcn(R"(, "aggr": "max")"), R"('aggr' is "max", but only "add" or "sum")"},
           {gcn(R"(, "flow": "target_to_source")"), "'flow'"},
           {gcn(R"(, "normalize": false, "add_self_loops": true)"), "'add_self_loops' needs"},
           {gcn(R"(, "improved": "yes")"), "'improved' is \"yes\"; it must be true or false"},
           {gcn(R"(, "bias": true)"), "'bias' is repeated"},
           {R"({"type": "GATConv", "edge_dim": 1)" + sizes, "'edge_dim' is 1"},
           {R"({"type": "SAGEConv", "aggr": ["mean", "max"])" + sizes, "'aggr'"},
           {R"({"type": "ChebConv")" + sizes, "'K' is missing"},
           {R"({"type": "SAGEConv", "in_channels": [1, 2]})", "'in_channels' is [1,2]"},
           {R"({"type": "GATConv", "in_channels": [1, 3]})", "'in_channels' is [1,3]"},
           {R"({"type": "LayerNorm", "normalized_shape": [2, 2]})", "'normalized_shape'"},
           {R"({"type": "GELU", "approximate": "tanh"})", "'approximate'"},
           {R"({"type": "GCN2Conv", "channels": 1, "alpha": 0.1, "theta": 1})",
            "'theta' and 'layer'"},
           {R"({"type": "GCN2Conv", "channels": 1, "alpha": 0.1, "x_0": 1})", "'x_0' is 1"},
           {gcn() + R"(, {"type": "LayerNorm", "in_channels": 2})",
            "takes 2 features, but 1 reach"},
           {R"({"type": "ReLU"})", "`input_width`"},
           {"3", "layer 0: 'layer' is 3; it must be an object"},
           {"", "no layers"}}) {
    CHECK_THROWS_WITH(import_ones(layers, {}), says(cause));
  }
}

}  // namespace graphonet::test::torch_tests
