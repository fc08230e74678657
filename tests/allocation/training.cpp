#include <allocation/counter.hpp>
#include <cstdint>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/objective.hpp>
#include <graphonet/train/optimizers.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::training_tests {

TEST_CASE("a training step allocates nothing after the first at a size") {
  const Index width = GENERATE(64, 256);
  CAPTURE(width);
  const ThreadScope threads(2);
  Model<float> model(6);
  model.add(GraphFilter{.width = width}).add(Tanh{}).add(Dropout{}).add(Gcn{.width = width});
  model.add(Gat{.width = 4, .heads = 2}).add(GraphFilter{.width = 4}).add(Linear{.width = 2});
  Vector<float> parameters = model.initialize(Key{1});
  Workspace<float> workspace(model);
  Vector<float> gradient;
  OptimizerState<float> state;
  for (const Index nodes : {30, 200}) {
    const Batch<float> batch{.graph = awkward_graph<float>(nodes, 3 * nodes, 1),
                             .input = random_matrix<float>(nodes, 12, 2),
                             .target = random_matrix<float>(nodes, 4, 3)};
    const auto step = [&] {
      const Key key{static_cast<std::uint64_t>(state.steps)};
      loss_gradient(workspace, parameters, batch, MeanSquaredError{}, gradient,
                    {.training = true, .key = key});
      Adam{}.step(parameters, gradient, state);
    };
    CHECK(allocations_in(step) > 0);
    CHECK(allocations_in(step) == 0);
    CHECK(allocations_in(step) == 0);
  }
}

}  // namespace graphonet::test::training_tests
