#pragma once

#include <graphonet/graphonet.hpp>

namespace graphonet::test {

/// As in the manual.
struct MyEdgeConv {
  Index width = 0;

  auto build(auto& builder, auto x) const {
    const auto here = at_target(x);
    const auto there = at_source(x);
    const auto messages = builder.apply(Mlp{width, width}, concat(here, there - here));
    return aggregate(messages, Aggregation::max);
  }
};

/// Uses each operation, and each way in which a layer reaches outside itself.
inline Model<float> every_operation() {
  const auto on_rows = [](Builder<float>& builder, const Value<float>& x) {
    const Value<float> kinds = builder.input("kinds", Domain::nodes(), 1);
    const Value<float> y = x + builder.apply(Embedding{{3}, 4}, kinds);
    const Value<float> size = maximum(abs(y), 0.5);
    return dropout(sin(y) * cos(y) + log(size) + pow(size, -1.5) + sqrt(size) + exp(-size), 0.25);
  };
  const auto on_pairs = [](Builder<float>& builder, const Value<float>& x) {
    const Value<float> first = linear(builder.input(), builder.shared_parameter("0.weight"));
    const Value<float> joined = minimum(x, first) + slice(builder.layer_output(1), 0, 4);
    const Domain links = Domain::pairs("links");
    builder.output("scores", row_dot(at_source(joined, links), at_target(x, links), 2));
    return joined;
  };
  Model<float> model(3, 2);
  model.add(Linear{.width = 4}).add(on_rows).add(DropEdge{0.25}).add(OnEdges(Linear{.width = 4}));
  model.add(EdgeNodeBlock(Sequence(Mlp{4, 4}, LayerNorm{}), Mlp({4, 4}, Dropout{0.25})));
  model.add(WithEdgeFeatures(Gat{.width = 4, .heads = 2, .concat = false})).add(Silu{});
  model.add(Gat{.width = 4}).add(Tied(7, Gat{.width = 4})).add(Sequence(Gcn2{.initial = 1}, Elu{}));
  model.add(Gin(BatchNorm{})).add(GraphConv{.width = 4, .aggregation = Aggregation::min});
  return model.add(on_pairs).add(AttentionPool(Linear{.width = 1}));
}

inline Batch<float> batch_for_every_operation() {
  Random random(Key{7});
  const Graph<float> graph =
      from_edges(6, {{2, 0, 0.5}, {0, 1}, {4, 5}, {1, 1, 2}, {2, 1}, {1, 0}, {5, 4}});
  return {.graph = batch_graphs(graph, {4, 2}),
          .input = random.normal_matrix(6, 3),
          .edge_features = random.normal_matrix(7, 2),
          .inputs = {{"kinds", Matrix<float>{{0}, {2}, {1}, {1}, {0}, {2}}}},
          .pairs = {{"links", {{0, 3}, {5, 1}, {2, 2}}}}};
}

}  // namespace graphonet::test
