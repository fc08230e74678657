// time_to_score GRAPH.npz TARGET: the seconds from arrays in memory until fit's default training of
// a two-layer `sage` has that validation score, as JSON, for three seeds. Scoring is timed too.

#include <chrono>
#include <graphonet/tasks/fit.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

namespace graphonet::bench::time_to_score {

struct Arrived : std::exception {};

nlohmann::json run(Dataset<double> data, double target, std::uint64_t seed) {
  const std::vector<Edge> edges = edge_list(data.graph);
  nlohmann::json report;
  const auto start = std::chrono::steady_clock::now();
  FitOptions options{
      .model = Convolution::sage, .layers = 2, .width = 64, .seed = seed, .baseline = false};
  options.on_start = [&](const FitSetup& setup) {
    report["dropout"] = setup.recipe.dropout;
    report["weight_decay"] = setup.recipe.weight_decay;
  };
  options.on_epoch = [&](const FitProgress& now) {
    report["seconds"] =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    report["score"] = now.best_score.value_or(0);
    if (now.best_score >= target) {
      throw Arrived();
    }
  };
  try {
    data.graph = from_edges<double>(data.graph.size(), edges, {.undirected = true});
    fit(std::move(data), options);
  } catch (const Arrived&) {
    report["arrived"] = true;
  }
  return report;
}

}  // namespace graphonet::bench::time_to_score

int main(int argc, char** argv) {
  try {
    graphonet::detail::require(argc == 3, "usage: time_to_score GRAPH.npz TARGET");
    const auto data = graphonet::read_for_fit(argv[1]);
    nlohmann::json runs;
    for (const std::uint64_t seed : {1, 2, 3}) {
      runs.push_back(graphonet::bench::time_to_score::run(data, std::stod(argv[2]), seed));
    }
    std::cout << runs << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
