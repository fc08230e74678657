// Estimates graphons from graphs: known ones from their samples, or that of the user's graph.

#include <fmt/format.h>

#include <algorithm>
#include <estimate/estimators.hpp>
#include <estimate/held_out.hpp>
#include <estimate/test_graphons.hpp>
#include <filesystem>
#include <graphonet/data/read.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <limits>
#include <string>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/read_flags.hpp>
#include <support/stopwatch.hpp>
#include <vector>

namespace {

using namespace graphonet;
using namespace graphonet::examples;

using Names = std::vector<std::string>;

auto chances_of(const GraphonEstimate& estimate) {
  return [&estimate](Index i, Index j) { return estimate.probability(i, j); };
}

auto constant_chance(const Graph<float>& graph) {
  return [density = edge_density(graph)](Index, Index) { return density; };
}

/// The estimators to run. One that the user did not ask for is left out if it would refuse.
Names usable(const Program& program, Names names, Index nodes) {
  std::erase_if(names, [&](const std::string& name) {
    const bool skipped = !program.given("--estimators") && !can_fit(name, nodes);
    if (skipped) {
      program.show_notes({fmt::format("{} nodes are too many for {}", nodes, name)});
    }
    return skipped;
  });
  return names;
}

void compare_on_test_graphons(Program& program, const Names& names, Index nodes) {
  const Key key{program.seed()};
  Names headings = names;
  headings.insert(headings.begin(), "graphon");
  headings.emplace_back("constant");
  Table table(headings);
  BarChart chart{.title = fmt::format("Edge probabilities at {} nodes", nodes),
                 .y = {"mean squared error", true}};
  for (std::size_t column = 1; column < headings.size(); ++column) {
    chart.series.push_back({.name = headings[column]});
  }
  {
    Progress progress("fitting", static_cast<double>(test_graphons.size() * names.size()));
    for (const TestGraphon& known : test_graphons) {
      const auto drawn = sample(known.w, nodes, key.child(chart.groups.size()));
      const Graph<float> graph = drawn.adjacency();
      Names row{known.formula};
      const auto record = [&](const auto& chance) {
        const double error = probability_error(known.w, drawn.latents(), chance);
        Bars& bars = chart.series[row.size() - 1];
        program.results()["mse"][known.name][bars.name] = error;
        bars.values.push_back(error);
        row.push_back(fmt::format("{:.2e}", error));
      };
      for (const std::string& name : names) {
        record(chances_of(estimate_by(name, graph, key)));
        progress.advance(1, known.formula);
      }
      record(constant_chance(graph));
      table.add(row);
      chart.groups.emplace_back(known.name);
    }
  }
  program.results()["nodes"] = nodes;
  program.say("Mean squared error of the edge probabilities, from one graph of {} nodes:\n", nodes);
  program.print(table);
  program.plot("errors", chart);
}

/// Returns the name of the estimator with the best likelihood.
std::string compare_on_held_out(const Program& program, const Names& names,
                                const HeldOut& held_out) {
  Table table({"estimator", "log-likelihood", "ROC AUC", "blocks", "converged", "seconds"});
  const auto record = [&](const std::string& name, const HeldOutScore& score) {
    program.results()["held_out"][name]["log_likelihood"] = score.log_likelihood;
    program.results()["held_out"][name]["roc_auc"] = score.roc_auc;
    return Names{name, fmt::format("{:.5g}", score.log_likelihood),
                 fmt::format("{:.3f}", score.roc_auc)};
  };
  std::string best;
  double best_likelihood = -std::numeric_limits<double>::infinity();
  {
    Progress progress("fitting", static_cast<double>(names.size()));
    for (const std::string& name : names) {
      const Stopwatch watch;
      const GraphonEstimate estimate = estimate_by(name, held_out.training(), Key{program.seed()});
      const double seconds = watch.seconds();
      const HeldOutScore score = held_out.score(chances_of(estimate));
      Names row = record(name, score);
      row.insert(row.end(), {std::to_string(estimate.blocks()), estimate.converged() ? "yes" : "no",
                             fmt::format("{:.2f}", seconds)});
      table.add(row);
      const Results results = program.results()["held_out"][name];
      results["blocks"] = estimate.blocks();
      results["converged"] = estimate.converged();
      results["seconds"] = seconds;
      if (score.log_likelihood > best_likelihood) {
        best = name;
        best_likelihood = score.log_likelihood;
      }
      progress.advance(1, name);
    }
  }
  table.add(record("constant", held_out.score(constant_chance(held_out.training()))));
  program.say("With {} edges held out; the log-likelihood is in nats for each pair of nodes:\n",
              held_out.hidden());
  program.print(table);
  return best;
}

void compare_statistics(const Program& program, const Graph<float>& original,
                        const Graph<float>& resampled) {
  Table table({"density of", "original", "resampled"});
  const auto add = [&](const std::string& name, Index nodes, const auto& density) {
    if (original.size() >= nodes) {
      const double before = density(original);
      const double after = density(resampled);
      program.results()["statistics"][name]["original"] = before;
      program.results()["statistics"][name]["resampled"] = after;
      table.add({name, fmt::format("{:.3e}", before), fmt::format("{:.3e}", after)});
    }
  };
  add("edges", 2, [](const Graph<float>& graph) { return edge_density(graph); });
  add("2-stars", 3, [](const Graph<float>& graph) { return star_density(graph, 2); });
  add("3-stars", 4, [](const Graph<float>& graph) { return star_density(graph, 3); });
  add("triangles", 3, [](const Graph<float>& graph) { return triangle_density(graph); });
  add("4-cycles", 4, [](const Graph<float>& graph) { return cycle_density(graph, 4); });
  program.print(table);
}

/// The graph and the estimate on one grid and one scale of colours, and the degrees.
void draw(Program& program, const Graph<float>& graph, const GraphonEstimate& estimate,
          const Graph<float>& resampled) {
  const Index cells = std::min<Index>(graph.size(), 100);
  const auto cell_of = [&](Index node) {
    return static_cast<Index>(estimate.latents()[node] * static_cast<double>(cells));
  };
  std::vector<std::vector<Index>> members(cells);
  for (Index node = 0; node < graph.size(); ++node) {
    members[cell_of(node)].push_back(node);
  }
  HeatMap observed{.title = "The graph, with nodes in order of position",
                   .columns = cells,
                   .values = std::vector<double>(cells * cells)};
  for (const Edge& edge : to_edges(graph)) {
    const Index a = cell_of(edge.target);
    const Index b = cell_of(edge.source);
    observed.values[a * cells + b] +=
        1 / static_cast<double>(members[a].size() * members[b].size());
  }
  HeatMap fitted{.title = "The estimated graphon", .columns = cells};
  constexpr int pairs_in_a_cell = 64;
  Random random(Key{program.seed()});
  const auto any_of = [&](Index cell) {
    return members[cell][random.below(std::ssize(members[cell]))];
  };
  for (Index cell = 0; cell < cells * cells; ++cell) {
    double sum = 0;
    for (int pair = 0; pair < pairs_in_a_cell; ++pair) {
      const Index node = any_of(cell / cells);
      sum += estimate.probability(node, any_of(cell % cells));
    }
    fitted.values.push_back(sum / pairs_in_a_cell);
  }
  observed.high = fitted.high = *std::max_element(observed.values.begin(), observed.values.end());
  program.plot("graph", observed);
  program.plot("estimate", fitted);

  LinePlot curves{
      .title = "Degree functions", .x = {"share of nodes"}, .y = {"degree / (n - 1)", true}};
  for (const Graph<float>* each : {&graph, &resampled}) {
    const Vector<double> sorted = degree_function(*each);
    Series series{.name = each == &graph ? "original" : "resampled"};
    for (Index cell = 0; cell <= cells; ++cell) {
      series.x.push_back(static_cast<double>(cell) / static_cast<double>(cells));
      series.y.push_back(sorted[cell * (sorted.size() - 1) / cells]);
    }
    curves.series.push_back(series);
  }
  program.plot("degrees", curves);
}

void study_graph(Program& program, const Names& names, const Dataset<float>& data, double share) {
  const Key key{program.seed()};
  const Graph<float> graph = plain_graph(data.graph);
  const HeldOut held_out(graph, share, key.child(0));
  program.show_notes(data.notes);
  if (graph.entries() != data.graph.entries() || !data.graph.is_symmetric()) {
    program.show_notes({"directions, loops and repeated edges are ignored"});
  }
  program.results()["nodes"] = graph.size();
  program.results()["edges"] = graph.entries() / 2;
  program.say("The graph has {} nodes and {} edges, whose weights are not used.", graph.size(),
              graph.entries() / 2);
  const std::string best =
      compare_on_held_out(program, usable(program, names, graph.size()), held_out);

  const Stopwatch watch;
  const GraphonEstimate estimate = estimate_by(best, graph, key);
  const double seconds = watch.seconds();
  program.results()["best"] = best;
  program.results()["blocks"] = estimate.blocks();
  program.results()["seconds"] = seconds;
  program.say("\nOn all the edges, {} gives {} blocks in {:.2f} s. Sampling from it:\n", best,
              estimate.blocks(), seconds);
  const Graph<float> resampled =
      sample(estimate, graph.size(), key.child(1), {.latents = estimate.latents()}).adjacency();
  compare_statistics(program, graph, resampled);
  draw(program, graph, estimate, resampled);
}

}  // namespace

int main(int argc, char** argv) {
  Program program("estimate",
                  "Estimates the graphon of --graph or, without one, compares the estimators on "
                  "samples of known graphons with --nodes nodes (1000).");
  program.with_seed().with_threads().with_out().with_json();
  std::filesystem::path file;
  Names names = estimator_names();
  double share = 0.1;
  program.option("--graph", file, "An edge list, or a Matrix Market, NPY, NPZ or LINQS file");
  program.option("--estimators", names, "Which to compare").choices(estimator_names());
  program.option("--hold-out", share, "The share of the edges to test on")
      .between(0.001, 0.9)
      .needs("--graph");
  const ReadFlags flags(program);
  return program.run(argc, argv, [&] {
    if (program.given("--graph")) {
      study_graph(program, names, read_dataset(file, with_raw_tables(flags.options())), share);
    } else {
      const Index nodes = flags.options().nodes.value_or(1000);
      compare_on_test_graphons(program, usable(program, names, nodes), nodes);
    }
  });
}
