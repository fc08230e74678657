// From a user's files to a trained model, with its score beside one that ignores the graph.

#include <fmt/format.h>

#include <fit/searching.hpp>
#include <graphonet/tasks/fit.hpp>
#include <support/fit_flags.hpp>
#include <support/history.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/statistics.hpp>

namespace graphonet::examples::fit_program {

struct Arguments {
  std::string training;
  std::string link_score;
  std::string node_rows;
  FitOptions options;  ///< Those that `FitFlags` does not offer.
  std::filesystem::path save;
  std::filesystem::path output;
};

void announce(const Program& program, const FitSetup& setup) {
  program.show_notes(setup.notes);
  program.say("{}, with {} parameters:\n--task {} {}\n", setup.description, setup.parameter_count,
              choice_name(setup.task), flags_of(setup));
}

/// With a `budget` it searches, and reports on that.
FitResult fit_with_progress(Program& program, const FitFlags& flags, FitOptions options,
                            std::optional<SearchOptions> budget) {
  std::optional<Progress> bar;
  std::string label;
  std::string metric;
  options.on_start = [&](const FitSetup& setup) {
    require(setup.task == TaskKind::links || !program.given("--top"), "--top needs --task links");
    metric = setup.metric;
    announce(program, setup);
  };
  options.on_epoch = [&](const FitProgress& now) {
    const std::string name =
        now.is_baseline ? "baseline" : fmt::format("run {} of {}", now.run + 1, options.runs);
    if (std::exchange(label, name) != name) {
      bar.emplace(name, now.expected_epochs);
    }
    bar->set_total(now.expected_epochs);
    bar->update(static_cast<double>(now.epochs),
                fmt::format("size {}, {} {}", now.size, metric, shown(now.best_score)));
  };
  if (!budget) {
    return fit(flags.graph(), flags.reading(), options);
  }
  budget->on_progress = [&](const SearchProgress& now) {
    if (std::exchange(label, "search") != "search") {
      bar.emplace(label, 1);
    }
    show_progress(*bar, *budget, now);
  };
  SearchResult found = search(flags.graph(), flags.reading(), *budget, options);
  bar.reset();
  report_search(program, found);
  return std::move(found.fit);
}

void report_runs(Program& program, const FitResult& result) {
  const FitSetup& setup = result.setup;
  Table table(
      {"seed", "test " + setup.metric, "validation", "size", "best epoch", "epochs", "seconds"});
  LinePlot curves{
      .title = setup.description, .x = {"seconds"}, .y = {"validation " + setup.metric}};
  std::vector<double> scores;
  std::vector<double> seconds;
  for (const FitRun& run : result.runs) {
    const std::vector<EpochRecord>& history = run.training.history;
    table.add({std::to_string(run.seed), shown(run.test), shown(run.validation),
               size_range(history), std::to_string(run.training.best_epoch.value_or(0) + 1),
               std::to_string(history.size()), fmt::format("{:.2f}", run.seconds)});
    curves.series.push_back(
        validation_curve(fmt::format("seed {}", run.seed), setup.higher_is_better, history));
    scores.push_back(run.test.value_or(run.validation));
    seconds.push_back(run.seconds);
  }
  program.print(table);
  program.say("\n{} {} {}{}. {} {}.", result.score ? "Test" : "Validation", setup.metric,
              shown(mean(scores)), scores.size() > 1 ? " ± " + shown(deviation(scores)) : "",
              setup.ranks ? "Ranking by popularity" : "A model that ignores the graph",
              result.baseline ? "gets " + shown(result.baseline) : "has no score");
  const Results results = program.results();
  results["task"] = choice_name(setup.task);
  results["metric"] = setup.metric;
  results["score"] = result.score.value_or(NAN);
  results["deviation"] = deviation(scores);
  results["validation"] = result.validation;
  results["baseline"] = result.baseline.value_or(NAN);
  results["seconds"] = mean(seconds);
  results["scores"] = result.score ? scores : std::vector<double>();
  results["grew"] = result.runs[0].training.history.front().fanout > 0;
  results["recipe"] = flags_of(setup);
  program.plot("validation", curves);
}

void report_targets(const Program& program, const FitResult& result) {
  Table table({"target", result.setup.metric});
  for (std::size_t k = 0; k < result.target_scores.size(); ++k) {
    table.add({k < result.target_names.size() ? result.target_names[k] : std::to_string(k),
               shown(result.target_scores[k])});
  }
  program.say("");
  program.print(table);
  program.results()["target_scores"] = result.target_scores;
}

void report_rare_class(const Program& program, const RareClass& rare, bool has_test) {
  program.results()["majority"] = rare.majority;
  program.results()["accuracy"] = rare.accuracy;
  program.results()["macro_f1"] = rare.macro_f1;
  program.say(
      "{} of the {} {} rows have the class {:?}. Accuracy is {:.4f}, and always answering "
      "{:?} gets {:.4f}.",
      rare.count > 0 ? fmt::format("Only {}", rare.count) : "None", rare.rows,
      has_test ? "test" : "validation", rare.name, rare.accuracy, rare.commonest, rare.majority);
  program.say(
      "Macro F1, to which each class counts alike, is {:.4f}; see --metric and --balance-classes.",
      rare.macro_f1);
}

void run(Program& program, const Arguments& arguments, const FitFlags& flags,
         const SearchFlags& searching) {
  FitOptions options = flags.options();
  options.link_score = choice_called<PairScore>(arguments.link_score);
  options.training = choice_called<Training>(arguments.training);
  if (!arguments.node_rows.empty()) {
    options.node_rows = arguments.node_rows == "yes";
  }
  options.size = arguments.options.size;
  options.epochs = arguments.options.epochs;
  options.patience = arguments.options.patience;
  options.runs = arguments.options.runs;
  options.checkpoint = arguments.options.checkpoint;
  options.top = arguments.options.top;
  options.predicts = !arguments.output.empty();
  const FitResult result = fit_with_progress(program, flags, options, searching.budget());
  if (!arguments.save.empty()) {
    result.model.save(arguments.save);
  }
  if (options.predicts) {
    program.show_notes(result.predictions.notes);
    result.predictions.write_csv(arguments.output);
  }
  report_runs(program, result);
  if (!result.target_scores.empty()) {
    report_targets(program, result);
  }
  if (result.rare_class) {
    report_rare_class(program, *result.rare_class, result.score.has_value());
  }
}

}  // namespace graphonet::examples::fit_program

int main(int argc, char** argv) {
  using namespace graphonet;
  using namespace graphonet::examples;
  Program program("fit",
                  "Trains a network to predict the labels of nodes, edges or graphs, or missing "
                  "links, and scores it beside one that ignores the graph.");
  program.with_seed().with_threads().with_out().with_json();
  FitFlags flags(program, "Your graph or collection of graphs, in any format",
                 choice_names(TaskKind{}));
  flags.require_graph();
  fit_program::SearchFlags searching(program);
  fit_program::Arguments arguments;
  FitOptions& options = arguments.options;
  program
      .option("--training", arguments.training,
              "What each step sees; by default growing, or for graphs full")
      .choices(choice_names(Training{}));
  program
      .option("--link-score", arguments.link_score,
              "What scores a pair of nodes; by default dot for a ranking, or else mlp")
      .choices(choice_names(PairScore{}));
  program
      .option("--node-rows", arguments.node_rows,
              "Where only edges have features, whether each node gets a learnt row; by default a "
              "trial decides")
      .choices({"yes", "no"});
  program.option("--top", options.top, "How many missing links --output lists").between(1, 1e7);
  program
      .option(
          "--size", options.size,
          "The nodes, seeds, graphs or links of a batch, or the most nodes for growing; 0 chooses")
      .at_least(0);
  program
      .option(
          "--epochs", options.epochs,
          "The most. Each is a step on the full graph, ten on samples, or a pass over all graphs")
      .at_least(1);
  program
      .option("--patience", options.patience,
              "Stop after this many validations without a gain; 0 chooses")
      .at_least(0);
  program.option("--runs", options.runs, "How often to train, with seeds counting up")
      .between(1, 1000);
  program.output("--save", arguments.save,
                 "Write the model that validates best here; predict runs it on the raw files");
  program.output("--output", arguments.output,
                 "Write its predictions, or the likeliest missing links, here as CSV");
  program.output(
      "--checkpoint", options.checkpoint,
      "Save here after each epoch, and resume if it exists; later runs add .2, .3 and so on", [&] {
        std::vector<std::filesystem::path> later;
        if (program.given("--search") || program.given("--search-trials")) {
          later.emplace_back(options.checkpoint.string() + ".trial");
        }
        for (Index run = 1; run < options.runs; ++run) {
          later.push_back(options.checkpoint_of(run));
        }
        return later;
      });
  return program.run(argc, argv, [&] { fit_program::run(program, arguments, flags, searching); });
}
