#include <tasks/planted.hpp>

// Numbers of any size and offset train as well as tidy ones.
namespace graphonet::test::numbers_tests {

TEST_CASE("an idle column costs little, whatever its offset and scale") {
  const double plain = *fit(planted(400), quick()).score;
  REQUIRE(plain > 0.95);
  for (const auto& [offset, scale] :
       {std::pair(1.7e9, 1e3), {1.7e18, 1e9}, {0.1, 0.0}, {0.0, 1e-20}}) {
    Dataset<double> data = planted(400);
    add_column(data, "seen", offset + scale * random_matrix(400, 1, 2).array());
    INFO(offset);
    CHECK(*fit(data, quick()).score > plain - 0.03);
  }
}

TEST_CASE("among rare flags, only the other columns are scaled") {
  Dataset<double> data = planted(200);
  data.features = 48.85 + 0.01 * data.features.array();
  for (Index word = 10; word < 40; ++word) {
    add_column(data, "word" + std::to_string(word), Vector<double>::Unit(200, word));
  }
  const Matrix<double> flags = data.features.rightCols(30);
  if (GENERATE(false, true)) {
    data.kept_sparse = std::exchange(data.features, {}).sparseView();
  }
  const Matrix<float> input = prepare_task(data, {})->nodes.values.to_dense();
  CHECK(input.rightCols(30).cast<double>() == flags);
  CHECK_THAT(input.col(0).squaredNorm() / 200, near(1, 0.2));
  FitOptions options = quick(2);
  options.predicts = true;
  const FitResult result = fit(data, options);
  CHECK(result.model.predict(data).output == result.predictions.output);
}

TEST_CASE("a later column in other units is noted") {
  Dataset<double> data = planted(60);
  const FittedModel model = fit(data, quick(1)).model;
  CHECK(model.predict(data).notes.empty());
  data.features *= 1000;
  CHECK_THAT(joined(model.predict(data).notes), says("column 'a'") && says("other units"));
}

TEST_CASE("an offset changes neither what a feature teaches nor what is predicted") {
  Dataset<double> data = planted(200);
  const FitResult plain = fit(data, quick());
  Dataset<double> moved = data;
  moved.features.array() += 1.7e9;
  const FitResult far = fit(moved, quick());
  CHECK_THAT(*far.score, near(*plain.score, 0.01));
  CHECK(distance(far.model.predict(moved).output, plain.model.predict(data).output) < 0.02);
}

TEST_CASE("a label far from 0 keeps its digits, in its score and in the saved model") {
  Dataset<double> data = planted(200);
  data.labels = {.targets = 0.01 * data.features.array() - 2912301};
  FitOptions options = quick(80);
  options.model = Convolution::sage;
  const FitResult result = fit(data, options);
  CHECK((*result.score > 0 && *result.score < 0.004));
  const Folder folder;
  result.model.save(folder / "model");
  const Predictions predicted = load_fitted(folder / "model").predict(data);
  const std::vector<Index> test = prepare_task(data, options)->split.test;
  CHECK_THAT(rmse(predicted.output, data.labels.targets, test), near(*result.score, 1e-6));
  predicted.write_csv(folder / "p.csv");
  CHECK(read_matrix<double>(folder / "p.csv") == predicted.output);
}

TEST_CASE("each of several targets gets its own score") {
  Dataset<double> data = planted(100);
  data.labels = {.targets = data.features * Matrix<double>{{1000, 1}},
                 .headings = {"big", "small"}};
  FitOptions options = quick(5);
  options.predicts = true;
  const FitResult result = fit(data, options);
  const std::vector<Index> test = prepare_task(data, options)->split.test;
  REQUIRE(result.target_names == data.labels.headings);
  for (const Index k : {0, 1}) {
    const double error = rmse(result.predictions.output.col(k), data.labels.targets.col(k), test);
    CHECK_THAT(result.target_scores.at(k) / error, near(1, 1e-4));
  }
}

TEST_CASE("a cell that would drown its column is named, wherever it stands") {
  const FittedModel model = fit(planted(60), quick(1)).model;
  for (const double huge : {3e38, -1e20, 1e300}) {
    Dataset<double> data = planted(60);
    data.features(7, 0) = data.features(9, 0) = huge;
    CHECK_THROWS_WITH(fit(data, quick(1)), says("column 'a' of node '7'"));
    CHECK_THROWS_WITH(model.predict(data), says("column 'a' of node '7'"));
    data.kept_sparse = std::exchange(data.features, {}).sparseView();
    CHECK_THROWS_WITH(fit(data, quick(1)), says("column 'a' of node '7'"));
    data = planted(60);
    data.labels = {.targets = random_matrix(60, 1, 2)};
    data.labels.targets(5, 0) = huge;
    CHECK_THROWS_WITH(fit(data, quick(1)), says("the label of node '5'"));
  }
  Dataset<double> never = planted(60);
  add_column(never, "left", 1.7e9 * Vector<double>::Unit(60, 3));
  CHECK_NOTHROW(prepare_task(never, {}));
  never.features.col(0).head(20).array() += 1.7e9;
  CHECK_NOTHROW(prepare_task(never, {}));
}

}  // namespace graphonet::test::numbers_tests
