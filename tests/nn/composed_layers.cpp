#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/edge_conv.hpp>
#include <graphonet/nn/layers/edge_node_block.hpp>
#include <graphonet/nn/layers/embedding.hpp>
#include <graphonet/nn/layers/gated_graph_conv.hpp>
#include <graphonet/nn/layers/gin.hpp>
#include <graphonet/nn/layers/graph_conv.hpp>
#include <graphonet/nn/layers/jumping_knowledge.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/pooling.hpp>
#include <graphonet/nn/layers/prelu.hpp>
#include <graphonet/nn/layers/residual.hpp>
#include <graphonet/nn/layers/softmax.hpp>
#include <graphonet/nn/layers/transformer_conv.hpp>
#include <graphonet/nn/layers/with_edge_features.hpp>
#include <support/layer_laws.hpp>

// The layers that are written with operations, several to a model: each operation has laws of its
// own, and each layer is compared alone with PyTorch Geometric's.
namespace graphonet::test::composed_layers_tests {

/// On a batch of graphs, with two features on each node and each edge.
template <class... Layers>
void check_laws(const Layers&... layers) {
  Model<double> model(2, 2);
  Model<float> single(2, 2);
  (model.add(layers), ...);
  (single.add(layers), ...);
  laws::all(model, single, awkward_batch({4, 0, 3}));
}

const auto edges_out = [](auto& builder, auto /*x*/) { return builder.edge_features(); };

TEST_CASE("the layers that take rows or graphs alone obey the layer laws") {
  const auto embedded = [](auto& builder, auto x) {
    return x + builder.apply(Embedding{{3, 3}, 2}, builder.input("categories", Domain::nodes(), 2));
  };
  check_laws(embedded, Mlp({3, 3}, Sequence(BatchNorm{}, Silu{})), PRelu{}, GraphNorm{}, Softmax{},
             AttentionPool(Linear{.width = 1}));
}

TEST_CASE("the composed convolutions obey the layer laws") {
  check_laws(Gin(Linear{.width = 2}, {.train_epsilon = true}), Tanh{}, Gine(Linear{.width = 2}),
             GraphConv{.width = 2, .aggregation = Aggregation::max},
             ProjectedResidual(EdgeConv(Linear{.width = 3}), Tanh{}), JumpingKnowledge{}, Pool{});
  check_laws(GatedGraphConv{.width = 3, .steps = 2}, ResGatedGraphConv{.width = 2});
}

TEST_CASE("the layers with edge features obey the layer laws, also after DropEdge") {
  check_laws(
      DropEdge{.rate = 0.3}, OnEdges(Linear{.width = 2}),
      TransformerConv{.width = 1, .heads = 2, .edge_features = true, .gated = true, .dropout = 0.2},
      EdgeNodeBlock(Linear{.width = 2}, Linear{.width = 2}),
      EdgeNodeBlock(Linear{.width = 1}, Tanh{}, {.residual = false}), edges_out);
  check_laws(WithEdgeFeatures(Gat{.width = 1, .heads = 2}),
             WithEdgeFeatures(GatV2{.width = 2, .loops = SelfLoops::removed}));
}

/// The edges that a `DropEdge` at layer 0 keeps in training, by what a sum hears of each node.
std::vector<Index> kept_by(const DropEdge& drop, const Graph<double>& graph) {
  const Index n = graph.size();
  Workspace workspace(
      Model<double>(n).add(drop).add([](auto& /*builder*/, auto x) { return shifted(x); }));
  workspace.bind(graph);
  const Matrix<double> identity = Matrix<double>::Identity(n, n);
  const ConstView<double> s = workspace.forward({}, identity, {.training = true});
  std::vector<Index> kept;
  const std::vector<Edge> edges = edge_list(graph);
  for (Index k = 0; k < std::ssize(edges); ++k) {
    if (s(edges[k].target, edges[k].source) != 0) {
      kept.push_back(k);
    }
  }
  return kept;
}

TEST_CASE("after DropEdge, edge layers train as on the graph of the edges that stay") {
  const DropEdge drop{.rate = 0.5};
  const Linear two{.width = 2};
  Model<double> model(2, 2);
  model.add(drop).add(Gine(two)).add(EdgeConv(two)).add(Tanh{});
  model.add(EdgeNodeBlock(two, two, {.aggregation = Aggregation::mean}));
  model.add(TransformerConv{.width = 2, .edge_features = true}).add(Gin(two));
  model.add(WithEdgeFeatures(Gat{.width = 2})).add(GraphConv{2, Aggregation::mean});
  const Graph<double> graph = awkward_graph(9, 30, 1);
  const std::vector<Index> kept = kept_by(drop, graph);
  REQUIRE((kept.size() > 8 && kept.size() < 25));
  std::vector<Edge> edges(kept.size());
  std::ranges::transform(kept, edges.begin(), [all = edge_list(graph)](Index k) { return all[k]; });

  const Batch<double> whole = random_batch(model, graph);
  Batch<double> thin = whole;
  thin.graph = from_edges<double>(9, edges, {.duplicates = DuplicatePolicy::keep});
  thin.edge_features = whole.edge_features.select(kept);
  const Vector<double> parameters = lively_parameters(model);
  Outcome dropped = outcome_of(model, parameters, whole, {.training = true});
  const double all_edges = dropped[3].norm();
  dropped[3] = Features<double>(dropped[3]).select(kept).to_dense();
  CHECK_THAT(dropped[3].norm(), near(all_edges, 1e-12));
  CHECK(largest_gap(dropped, outcome_of(model, parameters, thin)) < 1e-12);
}

TEST_CASE("jumping knowledge does not take an encoder of the edges for a convolution") {
  Model<double> model(5, 2);
  model.add(OnEdges(Linear{.width = 2})).add(Gine(Linear{.width = 3})).add(Tanh{});
  model.add(GraphConv{.width = 4}).add(JumpingKnowledge{});
  CHECK(model.output_width() == 3 + 4);
}

TEST_CASE("a projected residual within another is two connections") {
  const Model<double> model = Model<double>(2).add(ProjectedResidual(ProjectedResidual(Tanh{})));
  CHECK(model.parameter_slots().size() == 2);
}

}  // namespace graphonet::test::composed_layers_tests
