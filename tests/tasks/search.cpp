#include <chrono>
#include <stdexcept>
#include <tasks/planted.hpp>
#include <thread>

namespace graphonet::test::search_tests {

using detail::Halving;

FitOptions small() { return {.width = 4, .epochs = 6, .baseline = false}; }

FitOptions repeating(const Recipe& recipe, FitOptions options) {
  options.model = recipe.model;
  options.layers = recipe.layers;
  options.width = recipe.width;
  options.dropout = recipe.dropout;
  options.input_dropout = recipe.input_dropout;
  options.norm = recipe.norm;
  options.residual = recipe.residual;
  options.learning_rate = recipe.learning_rate;
  options.weight_decay = recipe.weight_decay;
  return options;
}

Index count_of(const SearchResult& found, TrialEnd end) {
  return std::ranges::count(found.trials, end, &SearchTrial::end);
}

void check_equal(const SearchResult& a, const SearchResult& b) {
  REQUIRE(a.trials.size() == b.trials.size());
  for (std::size_t k = 0; k < a.trials.size(); ++k) {
    CHECK(a.trials[k].recipe == b.trials[k].recipe);
    CHECK(a.trials[k].validation == b.trials[k].validation);
    CHECK(a.trials[k].rounds == b.trials[k].rounds);
  }
  CHECK(a.fit.model.loaded().parameters == b.fit.model.loaded().parameters);
}

/// Rings of 21 nodes, of which one tells the ring's class. A label lies up to ten hops away.
Dataset<double> rings() {
  constexpr Index length = 21;
  constexpr Index nodes = 24 * length;
  Dataset<double> data;
  data.features = Matrix<double>::Zero(nodes, 3);
  std::vector<Edge> edges;
  for (Index node = 0; node < nodes; ++node) {
    const Index ring = node / length;
    edges.push_back({node, ring * length + (node + 1) % length});
    data.labels.classes.push_back(ring % 3);
    data.features(node, ring % 3) = node % length == 0 ? 1 : 0;
  }
  data.graph = from_edges<double>(nodes, edges, {.undirected = true});
  return data;
}

TEST_CASE("a search starts with the default, keeps the best, and fit repeats that") {
  const Dataset<double> data = rings();
  // To repeat the default would show nothing, and runs this short leave the winner to chance.
  FitOptions options = small();
  SearchResult found = search(data, {.trials = 12}, options);
  while (found.winner == 0 && ++options.seed < 8) {
    found = search(data, {.trials = 12}, options);
  }
  REQUIRE(found.trials.size() == 12);
  const FitResult usual = fit(data, options);
  CHECK(found.trials[0].recipe == usual.setup.recipe);
  CHECK(found.trials[0].validation == usual.validation);
  CHECK(count_of(found, TrialEnd::halved) > 0);
  for (const SearchTrial& trial : found.trials) {
    CHECK(*trial.validation <= found.fit.validation);
    CHECK(trial.recipe.width == 4);
    CHECK(std::ranges::count(found.trials, trial.recipe, &SearchTrial::recipe) == 1);
  }
  CHECK(found.winner > 0);
  const FitResult again = fit(data, repeating(found.fit.setup.recipe, options));
  CHECK(again.model.loaded().parameters == found.fit.model.loaded().parameters);
  CHECK(again.score == found.fit.score);
}

TEST_CASE("the test labels choose nothing, and nor does the number of threads") {
  Dataset<double> data = planted(200);
  data.splits = {prepare_task(data, {})->split};
  const auto on_threads = [&](int threads) {
    const ThreadScope scope(threads);
    return search(data, {.trials = 11}, small());
  };
  const SearchResult found = on_threads(1);
  for (const Index row : data.splits[0].test) {
    data.labels.classes[row] = 1 - data.labels.classes[row];
  }
  const SearchResult flipped = on_threads(3);
  check_equal(found, flipped);
  CHECK_THAT(*flipped.fit.score, near(1 - *found.fit.score, 1e-9));
}

TEST_CASE("where labels lie ten hops away, a deep network wins") {
  const SearchResult found =
      search(rings(), {.trials = 8}, {.width = 8, .epochs = 25, .baseline = false});
  CHECK(found.fit.setup.recipe.is_deep());
  CHECK(*found.fit.score > *fit(rings(), {.width = 8, .baseline = false}).score + 0.15);
}

TEST_CASE(
    "a candidate goes on if it is in the better half, or is deep and keeps up with its like") {
  const Recipe deep{.layers = 12};
  const std::vector<SearchTrial> trials{
      {.end = TrialEnd::finished, .validation = 0.9, .rounds = {0.8}, .best_steps = 400},
      {.end = TrialEnd::halved, .validation = 0.7, .rounds = {0.7}},
      {.end = TrialEnd::finished, .validation = 0.85},
      {.recipe = deep, .end = TrialEnd::halved, .validation = 0.4, .rounds = {0.3, 0.35, 0.4}}};
  const Halving halving{trials};
  CHECK(halving.ranking() == std::vector<Index>{0, 2, 1, 3});
  CHECK(halving.survives({.rounds = {0.75}}));
  CHECK(!halving.survives({.rounds = {0.65}}));
  CHECK(!halving.survives({.rounds = {0.75, 0.8}}));
  CHECK(halving.survives({.recipe = deep, .rounds = {0.31, 0.36}}));
  CHECK(!halving.survives({.recipe = deep, .rounds = {0.29}}));
  CHECK(!halving.survives({.recipe = deep, .rounds = {0.31, 0.36, 0.5}}));
  CHECK(Halving{trials, false}.survives({.rounds = {0.65}}));

  const std::vector<EpochRecord> history{{.steps = 90, .validation = -0.5},
                                         {.steps = 100},
                                         {.steps = 110, .validation = -0.4},
                                         {.steps = 200, .validation = -0.6}};
  CHECK(halving.round_scores(history, 1) == std::vector{0.5, 0.6});
  CHECK(halving.round_scores(history, 2) == std::vector{0.6});
}

TEST_CASE("a search that is broken off anywhere goes on to the same result") {
  const Dataset<double> data = planted(100);
  const Folder folder;
  FitOptions options = small();
  const SearchResult unbroken = search(data, {.trials = 10}, options);
  options.checkpoint = folder / "search";
  for (const Index trial : {0, 3, 7}) {
    const auto kill = [&](const SearchProgress& now) {
      if (now.trials == trial) {
        throw std::runtime_error("killed");
      }
    };
    CHECK_THROWS_WITH(search(data, {.trials = 10, .on_progress = kill}, options), says("killed"));
  }
  Index first = 100;
  const auto note = [&](const SearchProgress& now) { first = std::min(first, now.trials); };
  check_equal(search(data, {.trials = 10, .on_progress = note}, options), unbroken);
  CHECK(first == 7);
  check_equal(search(data, {.trials = 10}, options), unbroken);

  CHECK_THROWS_WITH(search(planted(100, 2), {.trials = 11}, options), says("cannot resume"));
  CHECK_THROWS_WITH(fit(data, options), says("search"));
  options.layers = 2;
  CHECK_THROWS_WITH(search(data, {.trials = 11}, options), says("cannot resume"));
  options.checkpoint = folder / "run";
  fit(data, options);
  CHECK_THROWS_WITH(search(data, {.trials = 1}, options), says("not the checkpoint of a search"));
}

TEST_CASE("a trial that has run for a while goes on from where it was") {
  const Folder folder;
  FitOptions options = small();
  const SearchResult unbroken = search(planted(100), {.trials = 2}, options);
  options.checkpoint = folder / "search";
  Index epochs = 0;
  const auto kill = [&](const SearchProgress& now) {
    epochs += now.trials;
    if (epochs == 20) {
      std::this_thread::sleep_for(std::chrono::milliseconds(300));  // It is then worth saving.
    }
    detail::require(epochs != 21, "killed");
  };
  CHECK_THROWS_WITH(search(planted(100), {.trials = 2, .on_progress = kill}, options),
                    says("killed"));
  check_equal(search(planted(100), {.trials = 2, .on_progress = kill}, options), unbroken);
  CHECK(epochs < unbroken.trials[1].steps + 21);
}

TEST_CASE("a candidate that is too large or diverges is dropped, and the default is always tried") {
  const Dataset<double> data = planted(200);
  const SearchResult cramped = search(data, {.trials = 3, .megabytes = 1e-3}, small());
  CHECK(count_of(cramped, TrialEnd::too_large) == 2);
  CHECK(cramped.fit.score == fit(data, small()).score);

  const SearchResult hurried = search(data, {.seconds = 1e-9}, small());
  REQUIRE(hurried.trials.size() == 1);
  CHECK(hurried.trials[0].end == TrialEnd::out_of_time);
  CHECK(hurried.trials[0].steps == 1);

  FitOptions wild = small();
  wild.learning_rate = 1e30;
  CHECK_THROWS_WITH(search(data, {.trials = 2}, wild), says("2 candidates") && says("diverged"));
  CHECK_THROWS_WITH(search(data, {}), says("needs a budget"));
  CHECK_THROWS_WITH(search(data, {.seconds = -1}), says("positive"));
}

TEST_CASE("with a larger budget, what the smaller one cut short is tried again") {
  const Dataset<double> data = planted(100);
  const Folder folder;
  FitOptions options = small();
  const SearchResult unbroken = search(data, {.trials = 4}, options);
  options.checkpoint = folder / "search";
  const SearchResult hurried = search(data, {.seconds = 1e-9}, options);
  check_equal(search(data, {.seconds = 1e-9}, options), hurried);
  CHECK(count_of(search(data, {.trials = 4, .megabytes = 1e-3}, options), TrialEnd::too_large) ==
        3);
  check_equal(search(data, {.trials = 4}, options), unbroken);
}

TEST_CASE("where only edges have features, a result says whether its nodes got rows") {
  Dataset<double> data{.graph = planted(60).graph, .label_domain = DomainKind::edges};
  data.edge_features = random_matrix(data.graph.edge_count(), 1, 1);
  data.labels.targets = random_matrix(data.graph.edge_count(), 1, 2);
  FitOptions options = quick(2);
  options.node_rows = GENERATE(false, true);
  const FitResult result = fit(data, options);
  CHECK(result.setup.node_rows == options.node_rows);
  CHECK(result.model.loaded().usage.node_ids.empty() != *options.node_rows);
  CHECK_THROWS_WITH(fit(planted(60), options), says("node_rows"));
}

TEST_CASE("the memory that a candidate is expected to need follows its layers") {
  const auto data = prepare_task(planted(4000), {});
  const auto bytes = [&](Index layers) {
    return detail::pass_cost(make_task(data, {.layers = layers}).model, *data, 0).buffer_bytes;
  };
  // A backward pass reads one to three signals of each layer.
  const double signals = (bytes(12) - bytes(2)) / (10 * 4000 * 64 * sizeof(float));
  CHECK(signals >= 1);
  CHECK(signals <= 3);
}

TEST_CASE("every kind of task is searched, and a model of one's own keeps its layers") {
  Dataset<double> data = planted(60);
  FitOptions options = small();
  options.epochs = 2;
  SECTION("links") { options.task = TaskKind::links; }
  SECTION("a ranking") {
    options.task = TaskKind::links;
    options.metric = "recall@5";
  }
  SECTION("values on edges") {
    data.label_domain = DomainKind::edges;
    data.labels = {.targets = random_matrix(data.graph.edge_count(), 1, 1)};
  }
  SECTION("graphs") {
    const Graph<double> path = from_edges<double>(2, {{0, 1}}, {.undirected = true});
    data.graph = batch_graphs(std::vector(30, path));
    data.label_domain = DomainKind::graphs;
    data.labels.classes.resize(30);
  }
  SECTION("a model of one's own") {
    options.width.reset();
    options.own_model = [](const TaskShape& shape) {
      return Model<float>(shape.input_width).add(Gcn{.width = shape.output_width});
    };
  }
  const SearchResult found = search(data, {.trials = 14}, options);
  CHECK(count_of(found, TrialEnd::finished) + count_of(found, TrialEnd::halved) == 14);
  const FitSetup& setup = found.fit.setup;
  for (const SearchTrial& trial : found.trials) {
    const double lead = *found.trials[found.winner].validation - *trial.validation;
    CHECK((setup.higher_is_better ? lead : -lead) >= 0);
    CHECK((!options.own_model || trial.recipe.layers == 2));
  }
}

TEST_CASE("deep and summing networks get a batch norm, unless the user chooses") {
  const auto data = prepare_task(planted(100), {});
  CHECK(choose_recipe(*data, {.layers = 4}).norm == Norm::none);
  CHECK(choose_recipe(*data, {.layers = 12}).norm == Norm::batch);
  CHECK(choose_recipe(*data, {.model = Convolution::gin}).norm == Norm::batch);
  CHECK(choose_recipe(*data, {.layers = 12, .norm = Norm::none}).norm == Norm::none);
  CHECK(*fit(rings(), {.layers = 12, .width = 8, .baseline = false}).score > 0.85);
}

}  // namespace graphonet::test::search_tests
