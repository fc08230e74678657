#include <set>
#include <tasks/planted.hpp>

// Nothing but what there is to learn may raise a score.
namespace graphonet::test::leaks_tests {

TEST_CASE("a random split covers the labelled nodes, with a rare class in each part") {
  Dataset<double> data;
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

TEST_CASE("rows that all have one of two labels are scored only by a metric that was asked for") {
  for (const std::string name : {"validation", "test"}) {
    Dataset<double> data = planted(200);
    DataSplit& split = data.splits.emplace_back(choose_split(data, 0, Key{1}));
    std::vector<Index>& part = name == "test" ? split.test : split.validation;
    std::erase_if(part, [](Index node) { return node % 2 == 1; });
    CHECK_THROWS_WITH(choose_split(data, 0, Key{1}),
                      says("the 20 " + name + " nodes all have one label"));
    FitOptions options = quick();
    for (const char* const metric : {"", "roc_auc", "hits@10"}) {
      options.metric = metric;
      CHECK_THROWS_WITH(fit(data, options), says("the 20 " + name + " nodes all have one label"));
    }
    options.metric = "accuracy";
    options.predicts = true;
    const FitResult result = fit(data, options);
    const Matrix<double>& logits = result.predictions.output;
    const auto right = std::ranges::count_if(split.test, [&](Index node) {
      return (logits(node, logits.cols() - 1) > 0) == (node % 2 == 1);
    });
    CHECK_THAT(*result.score,
               near(static_cast<double>(right) / static_cast<double>(split.test.size()), 1e-9));
  }
}

TEST_CASE("a feature that repeats the label is left out, under any heading or none") {
  Dataset<double> coins = planted(600);
  coins.labels.classes = coin_flips(600, 3);
  coins.labels.headings = {"churn"};
  const Matrix<double> copy = as_column(coins.labels.classes);
  const double honest = *fit(coins, quick(10)).score;
  CHECK_THAT(honest, near(0.5, 0.15));
  for (const auto& [name, values] : std::vector<std::pair<std::string, Matrix<double>>>{
           {"churn", copy}, {"left", copy}, {"CHURN", 7 - 2 * copy.array()}, {"", copy}}) {
    INFO(name);
    Dataset<double> data = coins;
    add_column(data, name, values);
    data.feature_columns.resize(name.empty() ? 0 : 2);
    const FitResult result = fit(data, quick(10));
    CHECK(*result.score == honest);
    CHECK_THAT(joined(result.setup.notes), says("left out of the features"));
    CHECK(result.model.predict(data).output.rows() == 600);
  }
}

TEST_CASE("so is one of text, one of a quantity, and one on the edges") {
  const Folder folder;
  std::string edges = "source,target,km,again,kind\n";
  std::string nodes = "id,a,answer,amount\n";
  std::string labels = "id,churn,spend\n";
  for (Index node = 0; const Index flip : coin_flips(40, 1)) {
    const char* const word = flip == 1 ? "Yes" : "No";
    edges += detail::text(node, ',', (node + 1) % 40, ',', node % 3, ',', word, ',', word, '\n');
    nodes += detail::text(node, ',', node % 7, ',', word, ',', node, ".5\n");
    labels += detail::text(node, ',', word, ',', node, ".5\n");
    ++node;
  }
  const auto graph = folder.write("edges.csv", edges);
  const auto names = [&](const DatasetOptions& reading, bool of_edges) {
    const ModelUsage usage = prepare_task(read_for_fit(graph, reading), {})->usage;
    std::string all;
    for (const FeatureColumn& column :
         of_edges ? usage.edge_feature_columns : usage.feature_columns) {
      all += column.name + ' ';
    }
    return all;
  };
  DatasetOptions reading{folder.write("nodes.csv", nodes), folder.write("labels.csv", labels)};
  reading.label_heading = "churn";
  CHECK(names(reading, false) == "a amount ");
  reading.label_heading = "spend";
  CHECK(names(reading, false) == "a answer ");
  CHECK(names({.label_heading = "kind"}, true) == "km ");
}

TEST_CASE("a copy is found among sparse features, in a collection and in the weights") {
  Dataset<double> data = planted(60);
  const Matrix<double> copy = as_column(data.labels.classes);
  Dataset<double> sparse{
      .graph = data.graph, .labels = data.labels, .kept_sparse = copy.sparseView()};
  CHECK_THROWS_WITH(prepare_task(sparse, {}), says("feature 1") && says("repeats the label"));

  add_column(data, "b", copy);
  data.graph = batch_graphs(from_edges<double>(60, {}), std::vector<Index>(60, 1));
  data.label_domain = DomainKind::graphs;
  CHECK(prepare_task(data, {})->shape().input_width == 1);

  std::string edges = "from,to,weight,label\n";
  for (Index node = 0; node < 30; ++node) {
    edges += detail::text(node, ',', node + 1, ',', node, ".5,", node, ".5\n");
  }
  const auto prepared = prepare_task(read_for_fit(Folder().write("e", edges)), {});
  CHECK((prepared->usage.unweighted && prepared->graph.to_sparse().coeffs().isOnes()));
}

TEST_CASE("a feature that only tells the label stays, with a note") {
  Dataset<double> data = planted(60);
  add_column(data, "b", 5 + as_column(data.labels.classes).array());
  const auto notes = [&] {
    const auto prepared = prepare_task(data, {});
    CHECK(prepared->shape().input_width == 2);
    return joined(prepared->notes);
  };
  CHECK_THAT(notes(), says("'b' alone tells") && !says("'a'"));
  data.labels = {.targets = 1000 * data.features.col(0)};
  CHECK_THAT(notes(), says("'a' alone tells") && !says("'b'"));
}

/// Each of 300 edges is listed again, and the copies are dealt to the parts in turn.
Dataset<double> listed_twice(bool reversed, bool agree) {
  std::vector<Edge> edges;
  Dataset<double> data{.splits = {{}}, .label_domain = DomainKind::edges};
  const std::vector<Index> flips = coin_flips(600, 2);
  for (Index row = 0; row < 600; ++row) {
    const Index node = row % 300;
    edges.push_back(row >= 300 && reversed ? Edge{node + 1, node} : Edge{node, node + 1});
    data.labels.classes.push_back(flips[agree ? node : row]);
    DataSplit& split = data.splits[0];
    (row % 7 == 0 ? split.test : row % 7 == 1 ? split.validation : split.train).push_back(row);
  }
  data.graph = from_edges<double>(301, edges, {.duplicates = DuplicatePolicy::keep});
  return data;
}

TEST_CASE("a given split keeps its test, and training loses the twins of those edges") {
  for (const bool reversed : {false, true}) {
    const Dataset<double> data = listed_twice(reversed, true);
    const DataSplit split = prepare_task(data, {})->split;
    CHECK(split.test == data.splits[0].test);
    std::set<Index> pairs;
    for (const std::vector<Index>& part : {split.test, split.validation, split.train}) {
      CHECK(std::ranges::none_of(part, [&](Index row) { return pairs.contains(row % 300); }));
      std::ranges::transform(part, std::inserter(pairs, pairs.end()),
                             [](Index row) { return row % 300; });
    }
    CHECK(pairs.size() == 300);
  }
  const Dataset<double> events = listed_twice(false, false);
  CHECK(prepare_task(events, {})->split.train == events.splits[0].train);
}

TEST_CASE("the baseline gets no features that were made from the graph") {
  Dataset<double> data = planted(120);
  data.features = Matrix<double>();
  data.feature_columns.clear();
  const FitResult result = fit(data, {.width = 8, .epochs = 3});
  CHECK(*result.score > 0.8);
  CHECK(*result.baseline == 0.5);
}

TEST_CASE("a split without a test gives a score of validation alone") {
  Dataset<double> data = planted(100);
  data.splits = {choose_split(data, 0, Key{1})};
  data.splits[0].test.clear();
  const FitResult result = fit(data, {.width = 8, .epochs = 3});
  CHECK((!result.score && !result.runs[0].test && result.baseline));
  CHECK(result.validation > 0.8);
}

}  // namespace graphonet::test::leaks_tests
