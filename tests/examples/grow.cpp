#include <grow/file_task.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::grow_tests {

using namespace examples;

Dataset<float> unlabeled(Index nodes) {
  Dataset<float> data;
  data.graph = awkward_graph<float>(nodes, 5 * nodes, 1);
  data.features = 30 * random_matrix<float>(nodes, 3, 2).array() + 100;
  return data;
}

TEST_CASE("a split that grow makes covers the labelled nodes, with a rare class in each part") {
  Dataset<float> data = unlabeled(101);
  data.labels.classes.assign(101, 0);
  std::fill_n(data.labels.classes.begin(), 5, 1);
  data.labels.classes[100] = -1;
  const DataSplit split = choose_split(data, 0, Key{1});
  std::set<Index> seen;
  for (const auto& part : {split.train, split.validation, split.test}) {
    seen.insert(part.begin(), part.end());
    CHECK(*std::min_element(part.begin(), part.end()) < 5);
  }
  CHECK((seen.size() == 100 && !seen.contains(100)));
  CHECK((split.train.size() == 60 && split.test.size() == 20));
  CHECK(choose_split(data, 1, Key{1}).test != split.test);
}

TEST_CASE("the model that grow saves scores on raw data as the trained one does on prepared data") {
  Dataset<float> data = unlabeled(40);
  data.labels.targets = 7 * random_matrix<float>(40, 2, 3).array() - 50;
  const DataSplit split = choose_split(data, 0, Key{1});
  const Task task =
      grow::file_task(std::make_shared<TaskData>(prepare_data(data, {}, Key{1})), 0).task;
  const auto parameters = task.model.initialize(Key{4});
  const Trained raw = task.for_raw_data(parameters);
  CHECK_THAT(rmse(predict(raw.model, raw.parameters, data.graph, data.features),
                  data.labels.targets, split.test),
             near(task.test_score(parameters), 1e-4));
}

}  // namespace graphonet::test::grow_tests
