#include <graphonet/tasks/prepare.hpp>
#include <grow/file_task.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::grow_tests {

using namespace examples;

Dataset<double> unlabeled(Index nodes) {
  Dataset<double> data;
  data.graph = awkward_graph<double>(nodes, 5 * nodes, 1);
  data.features = 30 * random_matrix<double>(nodes, 3, 2).array() + 100;
  return data;
}

TEST_CASE("the model that grow saves scores on raw data as the trained one does on prepared data") {
  Dataset<double> data = unlabeled(40);
  data.labels.targets = 7 * random_matrix<double>(40, 2, 3).array() - 50;
  const auto prepared = prepare_task(data, {}, {.for_default_network = false});
  const grow::Setup setup = grow::file_task(prepared, 0);
  const auto parameters = setup.task.model.initialize(Key{4});
  const LoadedModel raw = setup.for_raw_data(parameters).loaded();
  CHECK_THAT(rmse(predict(raw.model, raw.parameters, data.graph.cast<float>(), data.features),
                  data.labels.targets, prepared->split.test),
             near(setup.task.test_score(parameters), 1e-4));
}

}  // namespace graphonet::test::grow_tests
