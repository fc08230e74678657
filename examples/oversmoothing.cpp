// How the features of deep GAT and GCN networks come to agree, why, and what cures it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <graphonet/analysis/attention_family.hpp>
#include <graphonet/data/read.hpp>
#include <limits>
#include <oversmoothing/loaded.hpp>
#include <oversmoothing/output.hpp>
#include <oversmoothing/training.hpp>
#include <string>
#include <support/node_data.hpp>
#include <support/read_flags.hpp>
#include <support/require.hpp>
#include <vector>

namespace graphonet::examples::oversmoothing {

struct Experiment {
  std::vector<std::string> models{"gat", "gcn", "gcnii"};
  std::vector<std::string> activations{"relu", "leaky_relu_0.01", "leaky_relu_0.4",
                                       "leaky_relu_0.8", "gelu"};
  Network network;
  Training training;
  Index repeats = 1;
  std::string bounds = "auto";

  OversmoothingOptions options() const {
    constexpr Index no_limit = std::numeric_limits<Index>::max();
    if (bounds == "on") {
      return {.eigenvalue_budget = no_limit, .max_held_bytes = no_limit};
    }
    return bounds == "off" ? OversmoothingOptions{.eigenvalue_budget = 0} : OversmoothingOptions{};
  }
};

std::vector<Outcome> plan(const Experiment& experiment) {
  std::vector<Outcome> outcomes;
  Network network = experiment.network;
  for (const std::string& model : experiment.models) {
    for (const std::string& activation : experiment.activations) {
      network.model = model;
      network.activation = activation;
      outcomes.push_back({network});
      if (network.is_cured()) {
        break;
      }
    }
  }
  return outcomes;
}

// Measured in `double`, in which 128 layers neither underflow nor stall at 1e-6.
std::vector<Outcome> run_networks(const Experiment& experiment, const Task& task,
                                  std::uint64_t first_seed) {
  constexpr double epochs_per_report = 20;
  const Graph<double> graph = task.graph.cast<double>();
  const Matrix<double> x = task.input.to_dense().cast<double>();
  std::vector<Outcome> outcomes = plan(experiment);
  Progress progress("networks",
                    static_cast<double>(std::ssize(outcomes) * experiment.repeats) *
                        (static_cast<double>(experiment.training.epochs) + epochs_per_report));
  for (Outcome& outcome : outcomes) {
    const Model<double> body = make_body<double>(outcome.network, x.cols());
    for (Index repeat = 0; repeat < experiment.repeats; ++repeat) {
      const std::uint64_t seed = first_seed + repeat;
      Run& run = outcome.runs.emplace_back();
      Vector<double> parameters = body.initialize(Key{seed});
      if (experiment.training.epochs > 0) {
        const Trained trained =
            train_network(outcome.network, task, experiment.training, seed, progress);
        parameters = trained.parameters;
        run.accuracy = trained.accuracy;
      }
      run.report = report_oversmoothing(body, parameters, graph, x, experiment.options());
      progress.advance(epochs_per_report, outcome.name());
    }
  }
  return outcomes;
}

void report_graph(const Program& program, const Experiment& experiment, const Task& task,
                  double epsilon) {
  constexpr Index most_entries = 250'000;
  const Index entries = task.graph.entries();
  AttentionGap gap{.lambda = std::nan("")};
  program.say("The largest component has {} nodes.", task.graph.size());
  if (experiment.bounds == "on" || (experiment.bounds == "auto" && entries <= most_entries)) {
    gap = attention_gap(task.graph, epsilon);
    program.say(
        "Its lambda is {:.6f}. With attention of at least {:.3g} on each edge, 1 - J lies in "
        "[{:.2g}, {:.2g}].\n",
        gap.lambda, epsilon, gap.lower, gap.upper);
  } else {
    if (experiment.bounds == "auto") {
      const Index iterations = experiment.options().eigenvalue_budget / entries;
      const WalkMixing mixing = walk_mixing(task.graph, {.max_iterations = iterations});
      gap.lambda = mixing.lambda;
      gap.upper = std::min(1 - mixing.lambda + 1e-12, 1.0);
      program.say("Its lambda is {}{:.6f}.", mixing.converged ? "" : "at least ", gap.lambda);
    }
    program.show_notes(
        {"the bounds on J were cut short; --bounds on finds them, however long it takes"});
  }
  program.results()["nodes"] = task.graph.size();
  program.results()["lambda"] = gap.lambda;
  program.results()["jsr_gap"] = std::vector{gap.lower, gap.upper};
}

double least_walk_weight(const Task& task) { return 1.0 / degrees(task.graph).maxCoeff(); }

void compare_networks(Program& program, const Experiment& experiment, const Task& task) {
  const std::vector<Outcome> outcomes = run_networks(experiment, task, program.seed());
  const Run& first = outcomes.front().runs.front();
  report_graph(program, experiment, task, first.report.epsilon.value_or(least_walk_weight(task)));
  program.print(summary(outcomes));
  program.say("");
  explain(program, outcomes);
  store(program.results(), first);
  for (const Outcome& outcome : outcomes) {
    const Results entry = program.results()["networks"].append();
    entry["model"] = outcome.network.model;
    entry["activation"] = outcome.network.activation;
    for (const Run& run : outcome.runs) {
      store(entry["runs"].append(), run);
    }
  }
  plot(program, outcomes);
}

void walk(Program& program, const Experiment& experiment, const Task& task) {
  const Index layers = experiment.network.layers;
  const AnyShift<double> p = normalize(task.graph.cast<double>(), Normalization::random_walk);
  Matrix<double> x = task.input.to_dense().cast<double>();
  std::vector<double> mus{mu(x)};
  for (Progress progress("walk", static_cast<double>(layers)); std::ssize(mus) <= layers;
       progress.advance()) {
    x = p * x;
    mus.push_back(mu(x));
  }
  report_graph(program, experiment, task, least_walk_weight(task));
  Table table({"layer", "mu"});
  for (Index layer = 0; layer <= layers; ++layer) {
    if ((layer & (layer - 1)) == 0 || layer == layers) {
      table.add({std::to_string(layer), fmt::format("{:.9g}", mus[layer])});
    }
  }
  program.print(table);
  const Results results = program.results();
  results["mu"] = mus;
  for (const auto& cause : causes) {
    results["decades"][cause.first] = 0.0;
  }
  results["decades"]["graph"] = std::log10(mus.front()) - std::log10(mus.back());
  program.plot("mu_walk", LinePlot{.title = "walk",
                                   .x = {"layer"},
                                   .y = {"mu", true},
                                   .series = {{.name = "walk", .y = mus}}});
}

void diagnose(Program& program, const Experiment& experiment, Subject subject, Key key) {
  const std::vector<Outcome> outcomes{
      {.network = {.model = "loaded", .activation = ""},
       .runs = {{.report = report_on(subject, experiment.options(), key), .is_preset = false}}}};
  const Run& run = outcomes.front().runs.front();
  program.print(by_layer(run.report));
  program.say("The gradients are those of {}.\n",
              subject.has_classes ? "the cross-entropy" : "the squared error on random targets");
  program.print(summary(outcomes));
  program.say("");
  explain(program, outcomes);
  program.results()["nodes"] = subject.batch.graph.size();
  program.results()["lambda"] = run.report.mixing ? run.report.mixing->lambda : std::nan("");
  store(program.results(), run);
  plot(program, outcomes);
}

void declare(Program& program, Experiment& experiment) {
  std::vector<std::string> activations{"relu", "gelu", "elu", "tanh"};
  for (const auto& leak : leaks) {
    activations.emplace_back(leak.first);
  }
  program
      .option("--model", experiment.models,
              "The networks. Of them gcnii, pairnorm and residual (both on GAT) take only the "
              "first activation; walk averages the raw features")
      .choices({"gat", "gcn", "gcnii", "pairnorm", "residual", "walk"});
  program.option("--activation", experiment.activations, "The activations").choices(activations);
  program.option("--layers", experiment.network.layers, "The number of graph layers").at_least(1);
  program.option("--width", experiment.network.width, "The features of each layer").at_least(1);
  program.flag("--bias", experiment.network.bias, "Give the GAT and GCN layers biases");
  program.option("--repeats", experiment.repeats, "Draws, with seeds counting up").at_least(1);
  Training& training = experiment.training;
  program.option("--epochs", training.epochs, "Of training; the paper has 1000").at_least(0);
  program.option("--learning-rate", training.learning_rate, "Adam's learning rate").positive();
  program.option("--weight-decay", training.weight_decay, "Adam's weight decay").at_least(0);
  program.option("--keep", training.keep,
                 "A folder to save trained networks in and reuse them from");
  program
      .option("--bounds", experiment.bounds,
              "Eigenvalues, certificates and bounds on J: within a budget, without one, or none")
      .choices({"auto", "on", "off"});
}

void declare(Program& program, predict_program::Arguments& loading) {
  Argument load = program.option("--load", loading.model,
                                 "In place of --model: a saved or traced model, which is run on "
                                 "the whole graph as predict would run it");
  for (const char* const name : {"--model", "--activation", "--layers", "--width", "--bias",
                                 "--repeats", "--epochs", "--keep"}) {
    load.excludes(name);
  }
  program
      .option("--inputs", loading.inputs,
              "For a traced model, in place of --graph: an NPZ file with a key for each argument")
      .needs("--load")
      .excludes("--graph");
  program.flag("--undirected", loading.undirected, "Add each missing reverse edge")
      .excludes("--inputs");
}

}  // namespace graphonet::examples::oversmoothing

int main(int argc, char** argv) {
  using namespace graphonet;
  using namespace graphonet::examples;
  using namespace graphonet::examples::oversmoothing;
  using oversmoothing::Task;
  Program program("oversmoothing",
                  "Measures how the features of deep networks come to agree, and splits the decay "
                  "between its causes. Its own networks run on a graph's largest component, with "
                  "loops added.");
  program.with_seed().with_threads().with_out().with_json();
  std::filesystem::path file;
  program.option("--graph", file,
                 "Undirected and unweighted, unless with --load; by default, a sampled one");
  Experiment experiment;
  declare(program, experiment);
  predict_program::Arguments loading;
  declare(program, loading);
  const ReadFlags flags(program);
  return program.run(argc, argv, [&] {
    const bool walks = std::ranges::count(experiment.models, "walk") > 0;
    const bool trains = experiment.training.epochs > 0;
    if (walks && (experiment.models.size() > 1 || trains)) {
      throw Error("--model walk has nothing to train, and runs on its own");
    }
    const DatasetOptions reading = flags.options();
    require(!file.empty() || !reading.nodes, "--nodes needs --graph");
    // Networks draw from the children of the seed's key that count up from 0.
    const Key key = Key{program.seed()}.child(~std::uint64_t{0});
    if (program.given("--load")) {
      loading.graph = file;
      diagnose(program, experiment,
               program.given("--inputs") ? traced_subject(loading.model, loading.inputs)
                                         : saved_subject(program, loading, reading, key),
               key.child(2));
      return;
    }
    Dataset<float> data =
        file.empty()
            ? sampled_dataset(key.child(0))
            : read_node_data(file, reading, trains ? std::optional<Index>(0) : std::nullopt,
                             key.child(2));
    Task task = make_task(data, key.child(1));
    if (trains) {
      add_labels(task, data, key.child(2));
    }
    if (trains && !experiment.training.keep.empty()) {
      std::filesystem::create_directories(experiment.training.keep);
    }
    if (data.feature_count() == 0) {
      data.notes.push_back(fmt::format(
          "the nodes have no features, so each gets {} standard normal ones", drawn_features));
    }
    program.show_notes(data.notes);
    if (walks) {
      walk(program, experiment, task);
    } else {
      compare_networks(program, experiment, task);
    }
  });
}
