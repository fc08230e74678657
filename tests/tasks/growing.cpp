#include <tasks/planted.hpp>

// A small part of bench/growth_sweep.py.
namespace graphonet::test::growing_tests {

/// Two classes. Half of the edges lead to a node's own class, or if not `alike` to the other. Its
/// own features say little.
Dataset<double> noisy(Index nodes, Index degree, bool alike) {
  Random random(Key{3});
  Dataset<double> data;
  data.features = 3 * random.normal_matrix<double>(nodes, 4);
  std::vector<Edge> edges;
  for (Index node = 0; node < nodes; ++node) {
    data.labels.classes.push_back(node % 2);
    data.features(node, node % 2) += 1;
    for (Index k = 0; k < degree / 2; ++k) {
      const Index pair = random.below(nodes / 2);  // Drawn first, whatever the compiler.
      edges.push_back(
          {node, 2 * pair + (k % 2 == 0 ? node + (alike ? 0 : 1) : random.below(2)) % 2});
    }
  }
  data.graph = from_edges<double>(nodes, edges, {.undirected = true});
  return data;
}

// One score has a standard error of 0.007, and any change of rounding draws it anew. So the mean is
// over twelve runs.
TEST_CASE("growing ends as well as the whole graph does") {
  double mean_gain = 0;
  for (const auto& [model, alike] :
       {std::pair(Convolution::filter, false), std::pair(Convolution::gcn, true),
        std::pair(Convolution::sage, false), std::pair(Convolution::gin, true)}) {
    const Dataset<double> data = noisy(16'000, 6, alike);
    for (const std::uint64_t seed : {1, 2, 3}) {
      FitOptions options{.model = model, .width = 8, .seed = seed, .baseline = false};
      const FitResult grown = fit(data, options);
      CHECK(grown.runs[0].training.history.front().nodes == 256);
      options.training = Training::full;
      const FitResult full = fit(data, options);
      CHECK(*full.score > 0.7);
      CHECK(*grown.score > *full.score - 0.02);
      mean_gain += (*grown.score - *full.score) / 12;
    }
  }
  CHECK(mean_gain > -0.005);
}

TEST_CASE("on a small graph, growing is ten steps on the whole graph for each epoch") {
  FitOptions options{.width = 4, .epochs = 2, .baseline = false};
  const FitResult grown = fit(planted(300), options);
  options.training = Training::full;
  options.epochs = 20;
  CHECK(grown.model.loaded().parameters == fit(planted(300), options).model.loaded().parameters);
}

TEST_CASE("with few labels, the full size is only what they depend on") {
  Dataset<double> data = noisy(4000, 4, true);
  std::fill(data.labels.classes.begin() + 100, data.labels.classes.end(), -1);
  FitOptions options{.width = 4, .epochs = 2, .baseline = false};
  const FitResult grown = fit(data, options);
  CHECK(grown.runs[0].training.history.back().nodes_seen < 20 * 4000 / 4);
  options.training = Training::full;
  options.epochs = 20;
  CHECK((grown.model.loaded().parameters - fit(data, options).model.loaded().parameters).norm() <
        1e-3);
}

TEST_CASE("edges and links grow too") {
  Dataset<double> data = noisy(30'000, 4, true);
  data.features.col(0) += 8 * as_column(data.labels.classes);
  FitOptions options{
      .task = TaskKind::links, .layers = 1, .width = 8, .epochs = 10, .baseline = false};
  const FitResult links = fit(data, options);
  CHECK(links.runs[0].training.history.front().nodes == 256);
  CHECK(*links.score > 0.56);  // Three links in four lie within a class, so 0.625 is the best.

  data.label_domain = DomainKind::edges;
  data.labels.classes.clear();
  for (const Edge& edge : edge_list(data.graph)) {
    data.labels.classes.push_back((edge.source + edge.target) % 2);
  }
  options.task = TaskKind::edges;
  const FitResult edges = fit(data, options);
  CHECK(edges.runs[0].training.history.front().nodes == 256);
  CHECK(*edges.score > 0.85);
}

}  // namespace graphonet::test::growing_tests
