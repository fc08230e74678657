// From a user's files to a trained model, with its score beside one that ignores the graph.

#include <fmt/format.h>

#include <fit/jobs.hpp>
#include <fit/missing_links.hpp>
#include <graphonet/io/write_file.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/statistics.hpp>
#include <support/stopwatch.hpp>
#include <tasks/fit_flags.hpp>
#include <tasks/history.hpp>
#include <tasks/predictions.hpp>

namespace graphonet::examples::fit {

struct Arguments {
  std::string training;
  std::string link_score = Network{}.link_score;
  Index top = 1000;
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

/// Calls `on_start` after the first step, when a checkpoint can no longer be refused.
Run train_once(
    const std::string& name, const Job& job, const std::filesystem::path& checkpoint, Key key,
    const std::function<void()>& on_start = [] {}) {
  const Task& task = job.task;
  const Plan& plan = job.plan;
  const Stopwatch watch;
  TaskSource source = task.source(plan.method);
  TrainOptions<float> options = plan.options(task, source, key.child(1));
  std::optional<Progress> progress;
  options.on_step = [&](const TrainState<float>& /*state*/) {
    if (!progress) {
      on_start();
      progress.emplace(name, static_cast<double>(options.epochs));
    }
  };
  options.on_epoch = [&](const TrainState<float>& state) {
    std::string note = fmt::format("size {}", state.history.back().nodes);
    if (state.best_epoch) {
      note += fmt::format(", {} {:.4f}", task.metric,
                          task.flipped(*state.history[*state.best_epoch].validation));
    }
    progress->set_total(expected_epochs(state, options));
    progress->update(static_cast<double>(state.history.size()), note);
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

Method usual_method(const TaskData& data) {
  return data.domain == DomainKind::nodes ? Method::growing : Method::full;
}

/// The test score of the same network with a `Linear` in place of each convolution.
double baseline_score(const Problem& problem, Recipe recipe, Index epochs, Key key) {
  recipe.network.model = "mlp";
  recipe.network.residual = false;
  recipe.learning_rate = std::min(recipe.learning_rate, 0.01);
  const bool on_nodes = problem.data->domain == DomainKind::nodes;
  const Plan plan{.method = usual_method(*problem.data),
                  .epochs = on_nodes ? 0 : epochs,
                  .patience = on_nodes ? 15 : 0};
  return train_once("baseline", make_job(problem, recipe, plan), {}, key).score;
}

void write_files(const Program& program, const Arguments& arguments, const TaskData& data,
                 const Task& task, const Run& best) {
  if (!arguments.save.empty()) {
    const Trained trained = task.for_raw_data(best.parameters);
    save_model(arguments.save, trained.model, trained.parameters, task.usage);
  }
  if (!arguments.output.empty() && data.domain == DomainKind::pairs) {
    write_file_atomically(arguments.output, missing_links_csv(program, data, task.model,
                                                              best.parameters, arguments.top));
  } else if (!arguments.output.empty()) {
    std::vector<Index> rows(data.target.rows());
    std::iota(rows.begin(), rows.end(), Index{0});
    const Matrix<float> y = task.predict(best.parameters, rows);
    write_file_atomically(arguments.output,
                          predictions_csv(row_names(data.domain, data.graph, data.ids), task.usage,
                                          data.target_scaling ? data.target_scaling->undo(y) : y));
  }
}

void report(Program& program, const Task& task, const std::vector<Run>& runs, double baseline) {
  Table table(
      {"seed", "test " + task.metric, "validation", "size", "best epoch", "epochs", "seconds"});
  LinePlot curves{.title = task.description, .x = {"seconds"}, .y = {"validation " + task.metric}};
  std::vector<double> scores;
  std::vector<double> seconds;
  for (const Run& run : runs) {
    const std::string seed = std::to_string(program.seed() + scores.size());
    const std::vector<EpochRecord>& history = run.result.history;
    table.add({seed, fmt::format("{:.4f}", run.score),
               fmt::format("{:.4f}", task.flipped(run.best_cost())), size_range(history),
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
  results["metric"] = task.metric;
  results["score"] = mean(scores);
  results["deviation"] = deviation(scores);
  results["baseline"] = baseline;
  results["seconds"] = mean(seconds);
  results["scores"] = scores;
  program.plot("validation", curves);
}

/// Where one class is rare, accuracy alone would praise a model that never names it.
void report_rare_class(const Program& program, TaskData data, const Task& task, const Run& best) {
  const std::vector<Index>& test = data.split.test;
  std::vector<Index> counts(data.classes());
  for (Index k = 0; data.classes() > 0 && k < std::ssize(test); ++k) {
    ++counts[static_cast<Index>(data.target(test[k]))];
  }
  const auto [rarest, commonest] = std::ranges::minmax_element(counts);
  if (counts.empty() || *commonest < 5 * *rarest) {
    return;
  }
  const double majority = static_cast<double>(*commonest) / static_cast<double>(test.size());
  const Matrix<float> output = task.predict(best.parameters, test);
  const auto score = [&](const std::string& metric) {
    data.metric = metric;
    program.results()[metric] = data.score(output, test);
    return data.score(output, test);
  };
  program.results()["majority"] = majority;
  program.say(
      "{} of the {} test rows have the class {:?}. Accuracy is {:.4f}, and always answering "
      "{:?} gets {:.4f}.",
      *rarest > 0 ? fmt::format("Only {}", *rarest) : "None", test.size(),
      data.class_names[rarest - counts.begin()], score("accuracy"),
      data.class_names[commonest - counts.begin()], majority);
  program.say(
      "Macro F1, to which each class counts alike, is {:.4f}; see --metric and --balance-classes.",
      score("macro_f1"));
}

void fit(Program& program, const Arguments& arguments, const FitFlags& flags) {
  const Key data_key = Key{program.seed()}.child(0);
  const Problem problem = make_problem(flags.load(data_key), data_key.child(flags.split()));
  const TaskData& data = *problem.data;
  require(problem.links || (!program.given("--link-score") && !program.given("--top")),
          "--link-score and --top need --task links");
  Recipe recipe = flags.recipe_for(data);
  recipe.network.link_score = arguments.link_score;
  Plan plan = arguments.plan;
  plan.method = arguments.training.empty()
                    ? usual_method(data)
                    : static_cast<Method>(std::ranges::find(method_names, arguments.training) -
                                          method_names.begin());
  const Job job = make_job(problem, recipe, plan);
  const Task& task = job.task;
  bool has_announced = false;
  const auto announce = [&] {
    if (!std::exchange(has_announced, true)) {
      program.say(
          "{} of {}, with {} parameters:\n--task {} {} --training {}\n{}", task.description,
          problem.links ? fmt::format("a graph of {} nodes", task.nodes)
                        : std::to_string(task.nodes),
          task.model.parameter_count(), data.task_name(), recipe.flags(), name_of(plan.method),
          data.domain == DomainKind::nodes ? describe_batches(data, recipe.network, plan.method)
                                           : "");
    }
  };

  std::vector<Run> runs;
  runs.reserve(arguments.runs);
  for (Index run = 0; run < arguments.runs; ++run) {
    runs.push_back(train_once(fmt::format("run {} of {}", run + 1, arguments.runs), job,
                              arguments.checkpoint_of(run), Key{program.seed() + run}, announce));
  }
  announce();
  const Run& best = *std::ranges::min_element(runs, {}, &Run::best_cost);
  write_files(program, arguments, data, task, best);
  program.results()["task"] = data.task_name();
  report(program, task, runs, baseline_score(problem, recipe, plan.epochs, Key{program.seed()}));
  report_rare_class(program, data, task, best);
}

}  // namespace graphonet::examples::fit

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("fit",
                  "Trains a network to predict the labels of nodes, edges or graphs, or missing "
                  "links, and scores it beside one that ignores the graph.");
  program.with_seed().with_threads().with_out().with_json();
  FitFlags flags(program, "Your graph or collection of graphs, in any format",
                 {"nodes", "edges", "links", "graphs"});
  flags.require_graph();
  fit::Arguments arguments;
  program
      .option("--training", arguments.training,
              "What each step sees; by default growing for nodes, and otherwise full")
      .choices(method_names);
  program.option("--link-score", arguments.link_score, "What scores a pair of nodes")
      .choices({"dot", "mlp"});
  program.option("--top", arguments.top, "How many missing links --output lists").between(1, 1e7);
  program
      .option(
          "--size", arguments.plan.size,
          "The nodes, seeds, graphs or links of a batch, or the most nodes for growing; 0 chooses")
      .at_least(0);
  program
      .option(
          "--epochs", arguments.plan.epochs,
          "The most. Each is a step on the full graph, ten on samples, or a pass over all graphs")
      .at_least(1);
  program
      .option("--patience", arguments.plan.patience,
              "Stop after this many validations without a gain; 0 chooses")
      .at_least(0);
  program.option("--runs", arguments.runs, "How often to train, with seeds counting up")
      .between(1, 1000);
  program.output("--save", arguments.save,
                 "Write the model that validates best here; predict runs it on the raw files");
  program.output("--output", arguments.output,
                 "Write its predictions, or the likeliest missing links, here as CSV");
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
