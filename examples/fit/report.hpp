#pragma once

#include <fmt/format.h>

#include <cmath>
#include <graphonet/tasks/fit_result.hpp>
#include <optional>
#include <string>
#include <support/fit_flags.hpp>
#include <support/history.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/statistics.hpp>
#include <utility>
#include <vector>

// What `fit` and `distributed` print.
namespace graphonet::examples::fit_program {

/// An error in small units keeps its digits.
inline std::string shown(std::optional<double> score) {
  return !score                                   ? "-"
         : *score != 0 && std::abs(*score) < 0.01 ? fmt::format("{:.3g}", *score)
                                                  : fmt::format("{:.4f}", *score);
}

/// Announces the setup of a fit, and then shows a bar for each of its runs.
class FitWatch {
 public:
  /// Sets the callbacks of `options`, which borrow this.
  FitWatch(const Program& program, FitOptions& options) {
    options.on_start = [this, &program](const FitSetup& setup) {
      require(setup.task == TaskKind::links || !program.given("--top"), "--top needs --task links");
      metric_ = setup.metric;
      program.show_notes(setup.notes);
      program.say("{}, with {} parameters:\n--task {} {}\n", setup.description,
                  setup.parameter_count, choice_name(setup.task), flags_of(setup));
    };
    options.on_epoch = [this, runs = options.runs](const FitProgress& now) {
      Progress& own =
          bar(now.is_baseline ? "baseline" : fmt::format("run {} of {}", now.run + 1, runs),
              now.expected_epochs);
      own.set_total(now.expected_epochs);
      own.update(static_cast<double>(now.epochs),
                 fmt::format("size {}, {} {}", now.size, metric_, shown(now.best_score)));
    };
  }
  FitWatch(const FitWatch&) = delete;
  FitWatch& operator=(const FitWatch&) = delete;

  /// The bar called `name`, which replaces any other.
  Progress& bar(const std::string& name, double total) {
    if (std::exchange(label_, name) != name || !bar_) {
      return bar_.emplace(name, total);
    }
    return *bar_;
  }

  void clear() { bar_.reset(); }

 private:
  std::optional<Progress> bar_;
  std::string label_;
  std::string metric_;
};

inline void report_runs(Program& program, const FitResult& result, bool has_baseline) {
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
  const std::string baseline = fmt::format(
      " {} {}.", setup.ranks ? "Ranking by popularity" : "A model that ignores the graph",
      result.baseline ? "gets " + shown(result.baseline) : "has no score");
  program.say("\n{} {} {}{}.{}", result.score ? "Test" : "Validation", setup.metric,
              shown(mean(scores)), scores.size() > 1 ? " ± " + shown(deviation(scores)) : "",
              has_baseline ? baseline : "");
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

inline void report_targets(const Program& program, const FitResult& result) {
  Table table({"target", result.setup.metric});
  for (std::size_t k = 0; k < result.target_scores.size(); ++k) {
    table.add({k < result.target_names.size() ? result.target_names[k] : std::to_string(k),
               shown(result.target_scores[k])});
  }
  program.say("");
  program.print(table);
  program.results()["target_scores"] = result.target_scores;
}

inline void report_rare_class(const Program& program, const RareClass& rare, bool has_test) {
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

inline void report(Program& program, const FitResult& result, const FitOptions& options) {
  report_runs(program, result, options.baseline);
  if (!result.target_scores.empty()) {
    report_targets(program, result);
  }
  if (result.rare_class) {
    report_rare_class(program, *result.rare_class, result.score.has_value());
  }
}

}  // namespace graphonet::examples::fit_program
