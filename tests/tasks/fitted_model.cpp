#include <graphonet/graphonet.hpp>
#include <tasks/planted.hpp>

// Every way to run a fitted model gives the same predictions.
namespace graphonet::test::fitted_model_tests {

/// Text, a gap, columns out of alphabetical order, and an edge that is listed twice.
struct Customers {
  Customers() {
    std::string edges = "from,to\nc0,c1\n";
    std::string nodes = "id,visits,plan,age,churn\n";
    for (Index k = 0; k < 40; ++k) {
      edges += detail::text('c', k, ",c", (k + 1) % 40, '\n');
      nodes +=
          detail::text('c', k, ',', k % 5, ',', k % 3 == 0 ? "plus" : "basic", ',',
                       k == 4 ? "" : std::to_string(20 + k), ',', k % 4 == 0 ? "yes" : "no", '\n');
    }
    graph = folder.write("edges.csv", edges);
    reading = {.features = folder.write("nodes.csv", nodes), .label_heading = "churn"};
  }

  Folder folder;
  std::filesystem::path graph;
  DatasetOptions reading;
};

TEST_CASE("raw files, data in memory and the bare layers all give what training gave") {
  const Customers files;
  FitOptions options = quick(3);
  options.undirected = options.predicts = true;
  options.model = GENERATE(Convolution::gin, Convolution::gcnii);
  const FitResult result = fit(files.graph, files.reading, options);
  const Predictions& trained = result.predictions;
  result.model.save(files.folder / "model");
  const FittedModel model = load_fitted(files.folder / "model");
  DatasetOptions later{.features = files.reading.features, .sort_ids = true};
  CHECK(model.predict(files.graph, later).output == trained.output);
  CHECK(trained.class_of(0) == (trained.output(0, 0) > 0 ? "yes" : "no"));

  // These sum the repeated edge, and leave the graph directed.
  later.keep_raw_columns = true;
  CHECK(distance(model.predict(read_dataset(files.graph, later)).output, trained.output) < 1e-5);
  const LoadedModel bare = load_model<double>(files.folder / "model");
  later.feature_columns = bare.usage.feature_columns;
  const Dataset encoded = read_dataset<double>(files.graph, later);
  CHECK(
      distance(predict(bare.model, bare.parameters, bare.prepare(encoded.graph), encoded.features),
               trained.output) < 1e-5);
  CHECK_THROWS_WITH(
      model.predict(read_dataset(files.graph, {.features = files.reading.features,
                                               .feature_table = {.headings = {"visits"}}})),
      says("no column headed 'plan'"));
}

TEST_CASE("a model keeps the way in which its data set was read") {
  const Customers files;
  DatasetOptions reading = with_raw_tables(files.reading);
  reading.edges.undirected = reading.sort_ids = true;
  FitOptions options = quick(3);
  options.model = Convolution::gin;
  options.predicts = true;
  const FitResult result = fit(read_dataset(files.graph, reading), options);
  CHECK(result.model.loaded().usage.duplicates == DuplicatePolicy::sum);
  CHECK(distance(result.model.predict(files.graph, {.features = reading.features}).output,
                 result.predictions.output) < 1e-5);
}

TEST_CASE("categories stay numbers, and later ones that are new or missing are noted") {
  const Customers files;
  const FittedModel model = fit(files.graph, files.reading, quick(1)).model;
  CHECK(model.loaded().model.input_width() == 3);
  const auto notes = [&](const std::string& plan) {
    return joined(
        model
            .predict(files.folder.write("e", "from,to\na,b\n"),
                     {.features = files.folder.write(
                          "n", "id,age,plan,visits\na,1," + plan + ",2\nb,3," + plan + ",4\n")})
            .notes);
  };
  CHECK(notes("PLUS").empty());
  CHECK_THAT(notes("gold"), says("'plan'") && says("'gold'") && !says("empty cell(s)"));
  CHECK_THAT(notes(""), says("'plan': 2 empty cell(s)"));
}

TEST_CASE("a model of one's own is scaled around, even where it names earlier layers") {
  Dataset<double> data = planted(100);
  data.features = 50 * data.features.array() + 1000;
  Model model = Model(1).add(Linear{.width = 4}).add(Gcn2{.initial = 1});
  model.add([](auto& builder, auto x) {
    return x + linear(builder.input(), builder.shared_parameter("0.weight"));
  });
  model.add(Linear{.width = GENERATE(1, 2)});
  const FitResult result =
      fit(data, model, {.learning_rate = 0.05, .epochs = 20, .predicts = true});
  CHECK((*result.score > 0.9 && result.baseline));
  CHECK(result.model.predict(data).output == result.predictions.output);
  CHECK_THROWS_WITH(fit(data, Model(3).add(Linear{.width = 1})), says("takes 3") && says("has 1"));
  CHECK_THROWS_WITH(fit(data, Model(1).add(Linear{.width = 5})), says("gives 5"));
  CHECK_THROWS_WITH(fit(data, model, {.layers = 3}), says("one's own"));
}

TEST_CASE("a model of one's own is told its widths, and takes text as one-hot") {
  const Customers files;
  const auto own = [](const TaskShape& shape) {
    CHECK(shape.input_width == 4);
    return Model(shape.input_width).add(Sage{.width = shape.output_width});
  };
  const FitResult result =
      fit(files.graph, files.reading,
          {.own_model = own, .epochs = 2, .baseline = false, .predicts = true});
  CHECK(result.model.predict(files.graph, files.reading).output == result.predictions.output);
}

/// Paths of 1 to 4 atoms of the kinds 0, 1 and 3, with bonds of two kinds.
Dataset<double> molecules(Index count) {
  Dataset<double> data{.label_domain = DomainKind::graphs};
  std::vector<Graph<double>> graphs;
  for (Index k = 0; k < count; ++k) {
    std::vector<Edge> bonds(k % 4);
    for (Index atom = 0; atom < k % 4; ++atom) {
      bonds[atom] = {atom, atom + 1};
    }
    graphs.push_back(from_edges<double>(1 + k % 4, bonds));
    data.labels.classes.push_back(k % 3);
  }
  data.graph = batch_graphs(graphs);
  data.features = as_column(coin_flips(data.graph.size(), 1)).array() *
                  (1 + 2 * as_column(coin_flips(data.graph.size(), 2)).array());
  data.edge_features = as_column(coin_flips(data.graph.edge_count(), 3));
  return data;
}

TEST_CASE("a collection goes in batches, and a molecule may lack bonds or have a new atom") {
  Dataset<double> data = molecules(300);
  const FittedModel model = fit(data, quick(1)).model;
  const Predictions all = model.predict(data);
  const Batch<float> whole = model.batch(data);
  CHECK(distance(all.output, predict(model.loaded().model, model.loaded().parameters, whole)) <
        1e-5);
  Dataset<double> lone = molecules(1);
  lone.edge_features = Matrix<double>();
  lone.features(0, 0) = molecules(300).features(0, 0);
  CHECK(distance(model.predict(lone).output, all.output.row(0)) < 1e-5);
  CHECK(model.predict(lone).notes.empty());
  for (const double atom : {2.0, 9.0, -1.0}) {
    lone.features(0, 0) = atom;
    CHECK_THAT(joined(model.predict(lone).notes), says("unseen category"));
  }
}

TEST_CASE("a model of links lists the best missing ones, and scores given pairs") {
  const Dataset<double> data = planted(40);
  FitOptions options = quick(2);
  options.task = TaskKind::links;
  const FittedModel model = fit(data, options).model;
  const Predictions best = model.predict(data, {.top = 5});
  PredictOptions asked;
  for (Index a = 0; a < 40; ++a) {
    for (Index b = a + 1; b < 40; ++b) {
      if (!std::ranges::binary_search(data.graph.neighbors(a), b)) {
        asked.pairs.emplace_back(std::to_string(a), std::to_string(b));
      }
    }
  }
  Vector<double> scores = model.predict(data, asked).output;
  std::sort(scores.begin(), scores.end(), std::greater{});
  CHECK(distance(best.output, scores.head(5)) < 1e-5);
  CHECK_THROWS_WITH(model.predict(data, {.pairs = {{"0", "zoe"}}}), says("no node 'zoe'"));
}

TEST_CASE("beside features on edges, nodes get learnt rows only if those help") {
  std::vector<Edge> edges;
  Dataset<double> data{.edge_features = random_matrix(300, 1, 2),
                       .label_domain = DomainKind::edges};
  const Matrix<double> tastes = random_matrix(40, 1, 3);
  data.labels.targets.resize(300, 1);
  for (Index row = 0; row < 300; ++row) {
    edges.push_back({row % 20, 20 + (row + row / 20) % 20});
    data.labels.targets(row, 0) = tastes(edges[row].source) + tastes(edges[row].target);
  }
  data.graph = from_edges<double>(40, edges);
  const FitResult ratings = fit(data, quick(60));
  CHECK(ratings.model.loaded().usage.made_features == MadeFeatures::numbers);
  CHECK(*ratings.score < 0.5);
  data.labels.targets = 3 * data.edge_features;
  CHECK(fit(data, quick(1)).model.loaded().usage.made_features == MadeFeatures::ones);
}

}  // namespace graphonet::test::fitted_model_tests
