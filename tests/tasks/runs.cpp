#include <tasks/planted.hpp>

// Runs, their callbacks and their checkpoints.
namespace graphonet::test::runs_tests {

TEST_CASE("the callbacks follow each run and the baseline, and the best run is kept") {
  FitOptions options = quick(2);
  options.runs = 2;
  options.baseline = true;
  std::string calls;
  options.on_start = [&](const FitSetup& setup) { calls += setup.metric + ' '; };
  options.on_epoch = [&](const FitProgress& now) {
    if (!now.is_baseline || now.epochs == 1) {
      calls += now.is_baseline ? "baseline" : detail::text(now.run, '.', now.epochs, ' ');
    }
  };
  const Dataset<double> data = planted(100);
  const FitResult result = fit(data, options);
  CHECK(calls == "roc_auc 0.1 0.2 1.1 1.2 baseline");
  CHECK_THAT(roc_auc(result.model.predict(data).output, as_column(data.labels.classes),
                     prepare_task(data, options)->split.validation),
             near(std::max(result.runs[0].validation, result.runs[1].validation), 1e-6));
}

TEST_CASE("a growing run goes on with more epochs, but not under another score") {
  const Folder folder;
  FitOptions options{.width = 4,
                     .training = Training::growing,
                     .epochs = 2,
                     .checkpoint = folder / "run",
                     .baseline = false};
  const std::vector<EpochRecord> first = fit(planted(100), options).runs[0].training.history;
  options.epochs = 4;
  const std::vector<EpochRecord> later = fit(planted(100), options).runs[0].training.history;
  REQUIRE(later.size() == 40);
  CHECK(later[1].seconds == first[1].seconds);
  options.metric = "accuracy";
  CHECK_THROWS_WITH(fit(planted(100), options), says("metric was roc_auc and is now accuracy"));
}

TEST_CASE("a run on edges does not go on once their ends have changed") {
  const auto ring = [](Index hop) {
    std::vector<Edge> edges(30);
    for (Index node = 0; node < 30; ++node) {
      edges[node] = {node, (node + hop) % 30};
    }
    return Dataset<double>{.graph = from_edges<double>(30, edges),
                           .labels = {.targets = random_matrix(30, 1, 1)},
                           .label_domain = DomainKind::edges};
  };
  const Folder folder;
  FitOptions options = quick(2);
  options.checkpoint = folder / "run";
  CHECK(*fit(ring(1), options).score == *fit(ring(1), options).score);
  CHECK_THROWS_WITH(fit(ring(2), options), says("cannot resume: source.graph"));
}

TEST_CASE("data that was put together wrongly is refused") {
  Dataset<double> data = planted(20);
  CHECK_THROWS_WITH(fit(data, {.task = TaskKind::graphs}), says("labels for nodes"));
  CHECK_THROWS_WITH(fit(data, {.metric = "rmse"}), says("does not suit"));
  CHECK_THROWS_WITH(fit(data, {.layers = 0}), says("layers"));
  data.labels.classes.pop_back();
  CHECK_THROWS_WITH(fit(data), says("19 labels for 20 nodes"));
  data.features = Matrix<double>::Ones(3, 1);
  CHECK_THROWS_WITH(fit(data), says("3 rows"));
}

}  // namespace graphonet::test::runs_tests
