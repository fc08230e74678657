// Classifies the nodes of a graph with GCN, GAT or GCNII, trained on the whole graph.

#include <fmt/format.h>

#include <classify/recipes.hpp>
#include <classify/task.hpp>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <graphonet/nn/objective.hpp>
#include <graphonet/train/metrics.hpp>
#include <limits>
#include <numeric>
#include <string>
#include <support/node_data.hpp>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/read_flags.hpp>
#include <support/statistics.hpp>
#include <support/stopwatch.hpp>
#include <utility>
#include <vector>

namespace graphonet::examples::classify {

struct Run {
  double accuracy = 0;
  Index best_epoch = 0;
  std::vector<double> validation_losses;
};

Run train_once(const Model<float>& model, const Recipe& recipe, const Task& task, Key key,
               Progress& progress) {
  const Adam adam = make_optimizer(model, recipe);
  Workspace<float> workspace(model);
  OptimizerState<float> moments;
  Vector<float> parameters = model.initialize(key.child(0));
  Vector<float> best = parameters;
  Vector<float> gradient;
  double lowest = std::numeric_limits<double>::infinity();
  Run run;
  for (Index epoch = 1; epoch <= recipe.epochs && epoch - run.best_epoch <= recipe.patience;
       ++epoch) {
    loss_gradient(workspace, parameters, task.training, CrossEntropy{}, gradient,
                  {.training = true, .key = key.child(epoch)});
    adam.step(parameters, gradient, moments);
    const double loss = evaluate_loss(workspace, parameters, task.validation, CrossEntropy{});
    if (!std::isfinite(loss)) {
      throw Error(fmt::format("the loss is {} at epoch {}; lower --learning-rate", loss, epoch));
    }
    run.validation_losses.push_back(loss);
    if (loss < lowest) {
      lowest = loss;
      best = parameters;
      run.best_epoch = epoch;
    }
    progress.advance(1, fmt::format("validation loss {:.3f}", loss));
  }
  run.accuracy =
      accuracy(workspace.predict(best, task.training.input), task.training.target, task.split.test);
  return run;
}

void train_and_report(Program& program, const Model<float>& model, const Recipe& recipe,
                      const Task& task, Index runs) {
  const Stopwatch watch;
  std::vector<double> accuracies;
  LinePlot curves{.title = "Validation loss", .x = {"epoch"}, .y = {"cross-entropy"}};
  program.say("{:>6} {:>9} {:>11} {:>7}", "seed", "accuracy", "best epoch", "epochs");
  for (Index number = 0; number < runs; ++number) {
    const std::uint64_t seed = program.seed() + number;
    Run run = [&] {
      Progress progress(fmt::format("run {} of {}", number + 1, runs),
                        static_cast<double>(recipe.epochs));
      return train_once(model, recipe, task, Key{seed}, progress);
    }();
    program.say("{:>6} {:>8.1f}% {:>11} {:>7}", seed, 100 * run.accuracy, run.best_epoch,
                run.validation_losses.size());
    accuracies.push_back(run.accuracy);
    std::vector<double> epochs(run.validation_losses.size());
    std::iota(epochs.begin(), epochs.end(), 1);
    curves.series.push_back({.name = fmt::format("seed {}", seed),
                             .x = std::move(epochs),
                             .y = std::move(run.validation_losses)});
  }
  program.say("Test accuracy {:.2f}% ± {:.2f}, in {:.1f} s.", 100 * mean(accuracies),
              100 * deviation(accuracies), watch.seconds());
  const Results results = program.results();
  results["accuracy"] = mean(accuracies);
  results["deviation"] = deviation(accuracies);
  results["accuracies"] = accuracies;
  results["seconds"] = watch.seconds();
  program.plot("validation_loss", std::move(curves));
}

}  // namespace graphonet::examples::classify

int main(int argc, char** argv) {
  using namespace graphonet;
  using namespace graphonet::examples;
  using namespace graphonet::examples::classify;
  using classify::Recipe;
  using classify::Task;
  Program program("classify",
                  "Classifies nodes with GCN, GAT or GCNII, and reports the test accuracy at the "
                  "epoch of least validation loss. Settings default to the published ones for "
                  "Cora; those shown are GCN's.");
  program.with_seed().with_threads().with_out().with_json();
  std::filesystem::path file;
  std::string name = "gcn";
  Index runs = 1;
  Index split = 0;
  Recipe given;
  program.option("--graph", file, "The graph; each missing reverse edge is added").required();
  program.option("--model", name, "The network").choices({"gcn", "gat", "gcnii"});
  program.option("--runs", runs, "How often to train, with seeds counting up").at_least(1);
  program.option("--split", split, "Which of the file's splits to use").at_least(0);
  program.option("--layers", given.layers, "The number of graph layers").at_least(1);
  program.option("--width", given.width, "Hidden features; for gat, of each head").at_least(1);
  program.option("--dropout", given.dropout, "The dropout rate").between(0, 1);
  program.option("--learning-rate", given.learning_rate, "Adam's learning rate").positive();
  program.option("--epochs", given.epochs, "The most epochs").at_least(1);
  program.option("--patience", given.patience, "Stop after this many without gain").at_least(1);
  program.option("--theta", given.theta, "For gcnii: the strength of its weights").at_least(0);
  const ReadFlags flags(program);
  return program.run(argc, argv, [&] {
    if (program.given("--theta") && name != "gcnii") {
      throw Error("--theta needs --model gcnii");
    }
    Recipe recipe = published_recipe(name);
    const auto adopt = [&](const std::string& flag, auto field) {
      recipe.*field = (program.given(flag) ? given : recipe).*field;
    };
    adopt("--layers", &Recipe::layers);
    adopt("--width", &Recipe::width);
    adopt("--dropout", &Recipe::dropout);
    adopt("--learning-rate", &Recipe::learning_rate);
    adopt("--epochs", &Recipe::epochs);
    adopt("--patience", &Recipe::patience);
    adopt("--theta", &Recipe::theta);
    const Dataset<float> data = read_node_data(file, flags.options(), split, Key{program.seed()});
    const Task task = make_task(data, split, Key{program.seed()});
    program.show_notes(data.notes);
    const Model<float> model =
        make_model(name, recipe, data.feature_count(), std::ssize(data.labels.class_names));
    program.say("{}, depth {}, {} parameters; {} nodes train, {} validate and {} test.", name,
                recipe.layers, model.parameter_count(), task.split.train.size(),
                task.split.validation.size(), task.split.test.size());
    train_and_report(program, model, recipe, task, runs);
  });
}
