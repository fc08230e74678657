#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/appnp.hpp>
#include <graphonet/nn/layers/attention_matrix.hpp>
#include <graphonet/nn/layers/chebyshev.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gat_v2.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <support/recording.hpp>

// Compares with what fixtures/make_pyg_layers.py recorded.
namespace graphonet::test::pyg_layers_tests {

constexpr double tolerance = 1e-10;

const Recording& recording() {
  static const Recording all("nn/fixtures/pyg_layers.txt");
  return all;
}

const Matrix<double>& recorded(const std::string& name) { return recording()(name); }

void compare_model(const std::string& name, const Model<double>& model) {
  INFO(name);
  const auto own = [&](const std::string& kind, const ParameterSlot& slot) {
    return recorded(name + kind + slot.name.substr(slot.name.find('.') + 1));
  };
  Vector<double> parameters(model.parameter_count());
  for (const ParameterSlot& slot : model.parameter_slots()) {
    model.parameter(parameters, slot.name) = own("/parameter/", slot);
  }
  Workspace workspace(model);
  workspace.bind(recording().graph());
  CHECK(distance(workspace.forward(parameters, recorded("input"), {.input_gradient = true}),
                 recorded(name + "/output")) < tolerance);
  Vector<double> gradient;
  workspace.backward(parameters, recorded(name + "/output_gradient"), gradient);
  CHECK(distance(workspace.input_gradient(), recorded(name + "/input_gradient")) < tolerance);
  for (const ParameterSlot& slot : model.parameter_slots()) {
    INFO(slot.name);
    CHECK(distance(model.parameter(gradient, slot.name), own("/gradient/", slot)) < tolerance);
  }
  if (name == "gat" || name == "gatv2") {
    for (const Index head : {0, 1}) {
      CHECK(distance(Matrix<double>(attention_matrix(workspace, 0, head)),
                     recorded(name + "/head/" + std::to_string(head))) < tolerance);
    }
  }
}

template <class... Layers>
void compare(const std::string& name, const Layers&... layers) {
  Model<double> model(recorded("input").cols());
  (model.add(layers), ...);
  compare_model(name, model);
}

constexpr SelfLoops as_given = SelfLoops::as_given;
constexpr Normalization none = Normalization::none;

TEST_CASE("GraphFilter matches TAGConv") {
  compare("tag",
          GraphFilter{
              .width = 2, .taps = 4, .convention = {.normalization = Normalization::symmetric}});
  compare("tag_raw", GraphFilter{.width = 4, .taps = 3});
}

TEST_CASE("Gcn matches GCNConv") {
  compare("gcn", Gcn{.width = 2});
  compare("gcn_improved", Gcn{.width = 4, .bias = false, .loop_weight = 2});
  compare("gcn_no_loops", Gcn{.width = 2, .loops = as_given});
  compare("gcn_raw", Gcn{.width = 2, .normalization = none, .loops = as_given});
}

TEST_CASE("Gat and GatV2 match GATConv and GATv2Conv") {
  compare("gat", Gat{.width = 2, .heads = 2});
  compare("gat_mean",
          Gat{.width = 2, .heads = 3, .concat = false, .negative_slope = 0.1, .residual = true});
  compare("gat_no_loops", Gat{.width = 4, .loops = as_given, .bias = false});
  compare("gatv2", GatV2{.width = 2, .heads = 2});
  compare("gatv2_shared",
          GatV2{.width = 2, .heads = 3, .concat = false, .residual = true, .shared_weights = true});
  compare("gatv2_no_loops", GatV2{.width = 5, .loops = as_given, .bias = false});
}

TEST_CASE("Sage matches SAGEConv") {
  compare("sage", Sage{.width = 2});
  compare(
      "sage_sum",
      Sage{.width = 4, .aggregation = Aggregation::sum, .root_weight = false, .normalize = true});
  compare("sage_max", Sage{.width = 2, .aggregation = Aggregation::max, .bias = false});
  compare("sage_project", Sage{.width = 2, .project = true});
  compare("sage_pool", Sage{.width = 2, .aggregation = Aggregation::max, .project = true});
}

TEST_CASE("Chebyshev matches ChebConv") {
  compare("cheb", Chebyshev{.width = 2, .taps = 5});
  compare(
      "cheb_walk",
      Chebyshev{
          .width = 4, .taps = 4, .normalization = Normalization::random_walk, .lambda_max = 1.7});
  compare("cheb_raw", Chebyshev{.width = 2, .taps = 3, .bias = false, .normalization = none});
}

TEST_CASE("Gcn2 and Appnp match GCN2Conv and APPNP") {
  compare("gcn2", Tanh{}, Gcn2{.alpha = 0.2, .theta = 0.5, .layer = 3, .initial = 0});
  compare("gcn2_unshared", Tanh{},
          Gcn2{.alpha = 0.3, .theta = 1.5, .layer = 2, .shared_weights = false, .initial = 0});
  compare("gcn2_raw", Tanh{}, Gcn2{.normalization = none, .loops = as_given, .initial = 0});
  compare("appnp", Appnp{.steps = 5, .alpha = 0.15});
  compare("appnp_no_loops", Appnp{.steps = 2, .alpha = 0.5, .loops = as_given});
}

TEST_CASE("the norms match PyTorch Geometric's") {
  compare("pair", PairNorm{.scale = 2});
  compare("pair_individual", PairNorm{.scale_individually = true, .epsilon = 0.01});
  compare("layer_node", LayerNorm{});
  compare("layer_graph", LayerNorm{.scope = NormScope::graph, .epsilon = 0.01});
  compare("layer_plain", LayerNorm{.affine = false});
}

}  // namespace graphonet::test::pyg_layers_tests
