// From a user's files to a trained model, with its score beside one that ignores the graph.

#include <fmt/format.h>

#include <fit/predictions.hpp>
#include <graphonet/io/write_file.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/statistics.hpp>
#include <support/stopwatch.hpp>
#include <tasks/fit_flags.hpp>
#include <tasks/history.hpp>

namespace graphonet::examples::fit {

struct Arguments {
  std::string training = "growing";
  Plan plan;
  Index runs = 1;
  std::filesystem::path save;
  std::filesystem::path checkpoint;
  std::filesystem::path output;

  std::filesystem::path checkpoint_of(Index run) const {
    return run == 0 || checkpoint.empty() ? checkpoint.string()
                                          : fmt::format("{}.{}", checkpoint.string(), run + 1);
  }
};

struct Run {
  Vector<float> parameters;
  TrainResult result;
  double score = 0;
  double seconds = 0;

  double best_cost() const { return examples::best_cost(result); }
};

Run train_once(const std::string& name, const Task& task, const Plan& plan,
               const std::filesystem::path& checkpoint, Key key) {
  const Stopwatch watch;
  TaskSource source = task.source(plan.method);
  TrainOptions<float> options = plan.options(task, source, key.child(1));
  Progress progress(name, static_cast<double>(options.epochs));
  options.on_epoch = [&](const TrainState<float>& state) {
    std::string note = fmt::format("size {}", state.history.back().nodes);
    if (state.best_epoch) {
      note += fmt::format(", {} {:.4f}", task.metric,
                          task.flipped(*state.history[*state.best_epoch].validation));
    }
    progress.set_total(expected_epochs(state, options));
    progress.update(static_cast<double>(state.history.size()), note);
  };
  if (!checkpoint.empty()) {
    options = with_checkpoint(checkpoint, task.model, options);
    source.describe();
  }
  Run run{.parameters = task.model.initialize(key.child(2))};
  run.result =
      run_training(task, run.parameters, source, plan.schedule(source), plan.optimizer(), options);
  require_no_divergence(run.result);
  run.score = task.test_score(run.parameters);
  const bool has_resumed = options.resume && !options.resume->history.empty();
  run.seconds = watch.seconds() + (has_resumed ? options.resume->history.back().seconds : 0);
  return run;
}

/// The test score of the same network with a `Linear` in place of each convolution.
double baseline_score(const std::shared_ptr<const NodeData>& data, Recipe recipe, Key key) {
  recipe.network.model = "mlp";
  recipe.network.residual = false;
  const Plan plan{.size = usual_size(*data, recipe.network, Method::growing),
                  .learning_rate = std::min(recipe.learning_rate, 0.01),
                  .weight_decay = recipe.weight_decay,
                  .patience = 15};
  return train_once("baseline", network_task(data, recipe.network), plan, {}, key).score;
}

void write_files(const Arguments& arguments, const NodeData& data, const Task& task,
                 const Run& best) {
  if (!arguments.save.empty()) {
    const Trained trained = task.for_raw_data(best.parameters);
    save_model(arguments.save, trained.model, trained.parameters, task.usage);
  }
  if (!arguments.output.empty()) {
    const PiecewisePredictor pieces(task.model, {data.graph, data.input});
    write_file_atomically(arguments.output, predictions_csv(data, pieces.predict(best.parameters)));
  }
}

void report(Program& program, const Task& task, const std::vector<Run>& runs, double baseline) {
  Table table({"seed", "test " + task.metric, "size", "best epoch", "epochs", "seconds"});
  LinePlot curves{.title = task.description, .x = {"seconds"}, .y = {"validation " + task.metric}};
  std::vector<double> scores;
  std::vector<double> seconds;
  for (const Run& run : runs) {
    const std::string seed = std::to_string(program.seed() + scores.size());
    const std::vector<EpochRecord>& history = run.result.history;
    table.add({seed, fmt::format("{:.4f}", run.score), size_range(history),
               std::to_string(run.result.best_epoch.value_or(0) + 1),
               std::to_string(history.size()), fmt::format("{:.2f}", run.seconds)});
    curves.series.push_back(validation_curve("seed " + seed, task, history));
    scores.push_back(run.score);
    seconds.push_back(run.seconds);
  }
  program.print(table);
  program.say("\nTest {} {:.4f}{}. A model that ignores the graph gets {:.4f}.", task.metric,
              mean(scores), runs.size() > 1 ? fmt::format(" ± {:.4f}", deviation(scores)) : "",
              baseline);
  const Results results = program.results();
  results["task"] = "nodes";
  results["metric"] = task.metric;
  results["score"] = mean(scores);
  results["deviation"] = deviation(scores);
  results["baseline"] = baseline;
  results["seconds"] = mean(seconds);
  results["scores"] = scores;
  program.plot("validation", curves);
}

void fit(Program& program, const Arguments& arguments, const FitFlags& flags) {
  Plan plan = arguments.plan;
  plan.method = static_cast<Method>(std::ranges::find(method_names, arguments.training) -
                                    method_names.begin());
  require(plan.method != Method::full || plan.size == 0, "--training full has no --size");
  const auto data = flags.load(Key{program.seed()}.child(0));
  const Recipe recipe = flags.recipe_for(*data);
  const Task task = network_task(data, recipe.network);
  plan.size = plan.size > 0 ? plan.size : usual_size(*data, recipe.network, plan.method);
  plan.learning_rate = recipe.learning_rate;
  plan.weight_decay = recipe.weight_decay;
  program.say("{} of {}, with {} parameters:\n{} --training {}\n{}", task.description, task.nodes,
              task.model.parameter_count(), recipe.flags(), arguments.training,
              describe_batches(*data, recipe.network, plan.method));

  std::vector<Run> runs;
  for (Index run = 0; run < arguments.runs; ++run) {
    runs.push_back(train_once(fmt::format("run {} of {}", run + 1, arguments.runs), task, plan,
                              arguments.checkpoint_of(run), Key{program.seed() + run}));
  }
  write_files(arguments, *data, task, *std::ranges::min_element(runs, {}, &Run::best_cost));
  report(program, task, runs, baseline_score(data, recipe, Key{program.seed()}));
}

}  // namespace graphonet::examples::fit

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("fit",
                  "Trains a network to predict the labels of a graph's nodes, and scores it "
                  "beside one that ignores the graph.");
  program.with_seed().with_threads().with_out().with_json();
  FitFlags flags(program, "Your graph, in any format");
  flags.require_graph();
  fit::Arguments arguments;
  program.option("--training", arguments.training, "What each step sees").choices(method_names);
  program
      .option("--size", arguments.plan.size,
              "The nodes or seeds of a batch, or the most for growing; 0 chooses")
      .at_least(0);
  program
      .option("--epochs", arguments.plan.epochs,
              "The most. Each is one step on the full graph, or ten on samples")
      .at_least(1);
  program
      .option("--patience", arguments.plan.patience,
              "Stop after this many validations without a gain; 0 chooses")
      .at_least(0);
  program.option("--runs", arguments.runs, "How often to train, with seeds counting up")
      .between(1, 1000);
  program.output("--save", arguments.save,
                 "Write the model that validates best here; predict runs it on the raw files");
  program.output("--output", arguments.output, "Write its prediction for each node here, as CSV");
  program.output(
      "--checkpoint", arguments.checkpoint,
      "Save here after each epoch, and resume if it exists; later runs add .2, .3 and so on", [&] {
        std::vector<std::filesystem::path> later;
        for (graphonet::Index run = 1; run < arguments.runs; ++run) {
          later.push_back(arguments.checkpoint_of(run));
        }
        return later;
      });
  return program.run(argc, argv, [&] { fit::fit(program, arguments, flags); });
}
