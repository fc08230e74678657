// How the features of deep GAT and GCN networks come to agree, why, and what cures it.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <graphonet/analysis/attention_family.hpp>
#include <graphonet/io/read.hpp>
#include <oversmoothing/output.hpp>
#include <oversmoothing/training.hpp>
#include <string>
#include <support/read_flags.hpp>
#include <vector>

namespace graphonet::examples::oversmoothing {

struct Experiment {
  std::vector<std::string> models{"gat", "gcn", "gcnii"};
  std::vector<std::string> activations{"relu", "leaky_relu_0.01", "leaky_relu_0.4",
                                       "leaky_relu_0.8", "gelu"};
  Network network;
  Training training;
  Index repeats = 1;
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
      run.report = report_oversmoothing(body, parameters, graph, x);
      progress.advance(epochs_per_report, outcome.name());
    }
  }
  return outcomes;
}

void report_graph(const Program& program, const Task& task, double epsilon) {
  const AttentionGap gap = attention_gap(task.graph, epsilon);
  program.say("The largest component has {} nodes, and lambda = {:.6f}.", task.graph.size(),
              gap.lambda);
  program.say("With attention of at least {:.3g} on each edge, 1 - J lies in [{:.2g}, {:.2g}].\n",
              epsilon, gap.lower, gap.upper);
  program.results()["nodes"] = task.graph.size();
  program.results()["lambda"] = gap.lambda;
  program.results()["jsr_gap"] = std::vector{gap.lower, gap.upper};
}

double least_walk_weight(const Task& task) { return 1.0 / degrees(task.graph).maxCoeff(); }

void compare_networks(Program& program, const Experiment& experiment, const Task& task) {
  const std::vector<Outcome> outcomes = run_networks(experiment, task, program.seed());
  const Run& first = outcomes.front().runs.front();
  report_graph(program, task, first.report.epsilon.value_or(least_walk_weight(task)));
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

// One signal at a time: a report would hold every power of the raw features at once.
void walk(Program& program, const Task& task, Index layers) {
  const AnyShift<double> p = normalize(task.graph.cast<double>(), Normalization::random_walk);
  Matrix<double> x = task.input.to_dense().cast<double>();
  std::vector<double> mus{mu(x)};
  for (Progress progress("walk", static_cast<double>(layers)); std::ssize(mus) <= layers;
       progress.advance()) {
    x = p * x;
    mus.push_back(mu(x));
  }
  report_graph(program, task, least_walk_weight(task));
  Table table({"layer", "mu"});
  for (Index layer = 0; layer <= layers; ++layer) {
    if ((layer & (layer - 1)) == 0 || layer == layers) {
      table.add({std::to_string(layer), fmt::format("{:.9g}", mus[layer])});
    }
  }
  program.print(table);
  const Results results = program.results();
  results["mu"] = mus;
  results["decades"]["weights"] = 0.0;
  results["decades"]["graph"] = std::log10(mus.front()) - std::log10(mus.back());
  results["decades"]["activation"] = 0.0;
  program.plot("mu_walk", LinePlot{.title = "walk",
                                   .x = {"layer"},
                                   .y = {"mu", true},
                                   .series = {{.name = "walk", .y = mus}}});
}

void declare(Program& program, Experiment& experiment) {
  std::vector<std::string> activations{"relu", "gelu", "elu", "tanh"};
  for (const auto& leak : leaks) {
    activations.emplace_back(leak.first);
  }
  program
      .option("--model", experiment.models,
              "The networks. The cures gcnii, pairnorm and residual (both on GAT) take only the "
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
}

}  // namespace graphonet::examples::oversmoothing

int main(int argc, char** argv) {
  using namespace graphonet;
  using namespace graphonet::examples;
  using namespace graphonet::examples::oversmoothing;
  using oversmoothing::Task;
  Program program("oversmoothing",
                  "Measures how the features of deep networks come to agree, on a graph's largest "
                  "component with loops added, and splits the decay between its causes.");
  program.with_seed().with_threads().with_out().with_json();
  std::filesystem::path file;
  program.option("--graph", file, "Taken as undirected and unweighted; by default, a sampled one");
  Experiment experiment;
  declare(program, experiment);
  const ReadFlags flags(program);
  return program.run(argc, argv, [&] {
    const bool walks = std::ranges::count(experiment.models, "walk") > 0;
    const bool trains = experiment.training.epochs > 0;
    if (walks && (experiment.models.size() > 1 || trains)) {
      throw Error("--model walk has nothing to train, and runs on its own");
    }
    for (const char* const name : {"--features", "--labels", "--nodes"}) {
      if (file.empty() && program.given(name)) {
        throw Error(fmt::format("{} needs --graph", name));
      }
    }
    // Networks draw from the children of the seed's key that count up from 0.
    const Key key = Key{program.seed()}.child(~std::uint64_t{0});
    Dataset<float> data =
        file.empty() ? sampled_dataset(key.child(0)) : read_dataset(file, flags.options());
    Task task = make_task(data, key.child(1));
    if (trains) {
      add_labels(task, data, key.child(2));
    }
    if (trains && !experiment.training.keep.empty()) {
      std::filesystem::create_directories(experiment.training.keep);
    }
    if (data.features.cols() == 0) {
      data.notes.push_back(fmt::format(
          "the nodes have no features, so each gets {} standard normal ones", drawn_features));
    }
    show_notes(data.notes);
    if (walks) {
      walk(program, task, experiment.network.layers);
    } else {
      compare_networks(program, experiment, task);
    }
  });
}
