#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/nn/layers/attention_matrix.hpp>
#include <graphonet/nn/layers/edge_conv.hpp>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/layers/embedding.hpp>
#include <graphonet/nn/layers/gated_graph_conv.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/graph_conv.hpp>
#include <graphonet/nn/layers/jumping_knowledge.hpp>
#include <graphonet/nn/layers/light_gcn.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/layers/prelu.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/nn/layers/rgcn.hpp>
#include <graphonet/nn/layers/softmax.hpp>
#include <graphonet/nn/layers/transformer_conv.hpp>
#include <graphonet/nn/layers/with_edge_features.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <support/recording.hpp>

// Compares with what fixtures/make_pyg_composed.py recorded.
namespace graphonet::test::pyg_composed_tests {

constexpr double tolerance = 1e-10;

const Recording& recording() {
  static const Recording all("nn/fixtures/pyg_composed.txt");
  return all;
}

void check_equal(const Matrix<double>& ours, const std::string& name) {
  INFO(name);
  CHECK(distance(ours, recording()(name)) < tolerance);
}

void check_slots(const Model<double>& model, const Vector<double>& ours, const std::string& kind) {
  CHECK(recording().count(kind) == std::ssize(model.parameter_slots()));
  for (const ParameterSlot& slot : model.parameter_slots()) {
    check_equal(model.parameter(ours, slot.name), kind + slot.name);
  }
}

void compare_model(const std::string& name, const Model<double>& model,
                   const std::string& input = "input") {
  const Recording& recorded = recording();
  const std::string parameter = name + "/parameter/";
  Vector<double> parameters(model.parameter_count());
  for (const ParameterSlot& slot : model.parameter_slots()) {
    const Matrix<double>& given = recorded(parameter + slot.name);
    REQUIRE((given.rows() == slot.rows && given.cols() == slot.cols));
    model.parameter(parameters, slot.name) = given;
  }
  const Matrix<double>& sizes = recorded("sizes");
  Workspace workspace(model);
  workspace.bind_batch(
      {.graph = batch_graphs(recorded.graph(), {sizes.data(), sizes.data() + sizes.size()}),
       .edge_features = recorded("edge_features")});
  const bool training = recorded.count(name + "/updated/") > 0;
  if (!training) {
    check_equal(workspace.predict(parameters, recorded(input)), name + "/output");
  }
  check_equal(workspace.forward(parameters, recorded(input),
                                {.training = training, .input_gradient = true}),
              name + "/output");
  Vector<double> gradient;
  workspace.backward(parameters, recorded(name + "/output_gradient"), gradient);
  check_slots(model, gradient, name + "/gradient/");
  if (input == "input") {
    check_equal(workspace.input_gradient(), name + "/input_gradient");
  }
  if (model.edge_width() > 0) {
    check_equal(workspace.input_gradient("edge_features"), name + "/edge_gradient");
  }
  for (Index head = 0; head < recorded.count(name + "/head/"); ++head) {
    check_equal(Matrix<double>(attention_matrix(workspace, 0, head)),
                name + "/head/" + std::to_string(head));
  }
  if (training) {
    workspace.update_statistics(parameters);
    check_slots(model, parameters, name + "/updated/");
  }
}

/// The model takes edge features if PyTorch Geometric's had a gradient by them.
template <class... Layers>
void compare(const std::string& name, const Layers&... layers) {
  Model<double> model(3, 2 * recording().count(name + "/edge_gradient"));
  (model.add(layers), ...);
  compare_model(name, model);
}

TEST_CASE("Mlp, Embedding and the newer activations match PyTorch's") {
  compare("mlp", Mlp{4, 2});
  compare("mlp_normed", Mlp({2, 2}, Sequence(BatchNorm{}, Silu{})));
  compare_model("embedding", Model<double>(2).add(Embedding{.categories = {3, 4}, .width = 2}),
                "categories");
  compare("silu", Silu{});
  compare("prelu", PRelu{});
  compare("prelu_each", PRelu{.per_feature = true});
  compare("softmax", Softmax{});
}

TEST_CASE("the relational convolution and LightGCN match PyTorch Geometric's") {
  // The weights are multiples of 1/8, so each term steps from 0 to 1 just above its bound.
  const auto types_by_weight = [](Builder<double>& builder, const Value<double>& x) {
    const Value<double> weight = builder.edge_weights();
    const auto above = [&](double bound) {
      return 1 - maximum(1 - maximum(8 * (weight - bound), 0), 0);
    };
    builder.set_edge_features(above(0.5) + above(1) + above(1.5));
    return x;
  };
  compare("rgcn", types_by_weight, Rgcn{2, 4});
  compare("rgcn_sum", types_by_weight, Rgcn{2, 4, 0, Aggregation::sum});
  compare("rgcn_bases", types_by_weight, Rgcn{2, 4, 2});
  compare("rgcn_bases_sum", types_by_weight, Rgcn{2, 4, 2, Aggregation::sum});
  compare("light_gcn", LightGcn{});
}

TEST_CASE("the norms match PyTorch Geometric's on a batch of graphs") {
  compare("batch_training", BatchNorm{.epsilon = 0.01, .momentum = 0.3});
  compare("batch_inference", BatchNorm{});
  compare("batch_plain", BatchNorm{.affine = false});
  compare("graph_norm", GraphNorm{});
  compare("pair", PairNorm{.scale = 2});
  compare("pair_individual", PairNorm{.scale_individually = true, .epsilon = 0.01});
  compare("layer_graph", LayerNorm{.scope = NormScope::graph, .epsilon = 1e-20});
}

TEST_CASE("Gin, Gine, GraphConv and EdgeConv match PyTorch Geometric's") {
  compare("gin", Gin(Mlp{3, 2}, {.epsilon = 0.25}));
  compare("gin_trained", Gin(Linear{.width = 2}, {.train_epsilon = true}));
  compare("gine", Gine(Mlp{3, 2}, {.train_epsilon = true}));
  compare("graph_sum", GraphConv{.width = 2});
  compare("graph_mean", GraphConv{.width = 2, .aggregation = Aggregation::mean});
  compare("graph_max", GraphConv{.width = 2, .aggregation = Aggregation::max, .bias = false});
  compare("edge_max", EdgeConv(Mlp{4, 2}));
  compare("edge_mean", EdgeConv(Mlp{4, 2}, Aggregation::mean));
}

TEST_CASE("TransformerConv and the gated convolutions match PyTorch Geometric's") {
  compare("transformer", TransformerConv{.width = 2, .heads = 2});
  compare("transformer_edges", TransformerConv{.width = 2, .heads = 2, .edge_features = true});
  compare("transformer_gated", TransformerConv{.width = 2, .gated = true});
  compare("transformer_mean",
          TransformerConv{.width = 2, .heads = 2, .concat = false, .edge_features = true});
  compare("gated", GatedGraphConv{.width = 4, .steps = 2});
  compare("res_gated", ResGatedGraphConv{.width = 2});
}

TEST_CASE("EdgeNodeBlock matches its definition in PyTorch, on the nodes and on the edges") {
  const Sequence update(Mlp{2, 3}, LayerNorm{});
  compare("block_nodes", OnEdges(Linear{.width = 3}), EdgeNodeBlock(update, update));
  compare("block_edges", OnEdges(Linear{.width = 3}), EdgeNodeBlock(update, update),
          [](auto& builder, auto /*x*/) { return builder.edge_features(); });
}

TEST_CASE("Gat and GatV2 with edge features match GATConv and GATv2Conv") {
  compare("gat", WithEdgeFeatures(Gat{.width = 2, .heads = 2}));
  compare("gat_no_loops", WithEdgeFeatures(Gat{.width = 2,
                                               .heads = 2,
                                               .concat = false,
                                               .loops = SelfLoops::as_given,
                                               .residual = true}));
  compare("gatv2", WithEdgeFeatures(GatV2{.width = 2, .heads = 2}));
  compare("gatv2_shared",
          WithEdgeFeatures(GatV2{
              .width = 2, .heads = 2, .concat = false, .bias = false, .shared_weights = true}));
}

TEST_CASE("projected residuals, jumping knowledge and pooling match PyTorch Geometric's") {
  const GraphConv conv{.width = 2};
  compare("projected", ProjectedResidual(conv, Tanh{}));
  compare("jump_concat", conv, Tanh{}, conv, JumpingKnowledge{});
  compare("jump_max", conv, Tanh{}, conv, JumpingKnowledge{.mode = JumpMode::max});
  compare("pool_sum", Pool{Aggregation::sum});
  compare("pool_mean", Pool{});
  compare("pool_max", Pool{Aggregation::max});
  compare("pool_attention", AttentionPool(Linear{.width = 1}));
  compare("pool_attention_each", AttentionPool(Linear{.width = 3}));
}

}  // namespace graphonet::test::pyg_composed_tests
