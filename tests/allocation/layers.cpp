#include <allocation/counter.hpp>
#include <cstdint>
#include <graphonet/nn/layers/appnp.hpp>
#include <graphonet/nn/layers/attention.hpp>
#include <graphonet/nn/layers/chebyshev.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/gat.hpp>
#include <graphonet/nn/layers/gat_v2.hpp>
#include <graphonet/nn/layers/gcn2.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/nn/objective.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::layers_tests {

TEST_CASE("no layer allocates after the first step, however many edges are drawn") {
  const double edge_dropout = GENERATE(0.0, 0.5);
  Model<float> model(3);
  model.add(DropEdge{.rate = edge_dropout}).add(Chebyshev{.width = 5}).add(LayerNorm{});
  model.add(Gat{.width = 3, .heads = 2, .concat = false, .dropout = 0.2, .residual = true});
  model.add(GatV2{.width = 2, .heads = 2}).add(Attention<>{.width = 4}).add(PairNorm{});
  model.add(Sage{.width = 4, .aggregation = Aggregation::max, .project = true, .normalize = true});
  model.add(Gcn2{}).add(Sage{.width = 3}).add(Chebyshev{.width = 2}).add(Appnp{.dropout = 0.2});
  const Batch<float> batch{.graph = awkward_graph<float>(40, 200, 1),
                           .input = random_matrix<float>(40, 6, 2),
                           .target = random_matrix<float>(40, 4, 3)};
  const Vector<float> parameters = model.initialize(Key{1});
  Workspace<float> workspace(model);
  Vector<float> gradient;
  for (std::uint64_t step = 0; step < 20; ++step) {
    const std::int64_t count = allocations_in([&] {
      loss_gradient(workspace, parameters, batch, MeanSquaredError{}, gradient,
                    {.training = true, .key = Key{step}});
    });
    CHECK((count == 0) == (step > 0));
  }
}

}  // namespace graphonet::test::layers_tests
