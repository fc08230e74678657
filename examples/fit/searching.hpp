#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <fit/report.hpp>
#include <graphonet/tasks/search.hpp>
#include <optional>
#include <string>
#include <support/fit_flags.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <vector>

// The flags and the report of `fit --search`.
namespace graphonet::examples::fit_program {

class SearchFlags {
 public:
  explicit SearchFlags(Program& program) : program_(program) {
    program.option("--search", seconds_, "Try other models for so many seconds, and keep the best")
        .positive();
    program
        .option("--search-trials", trials_, "Or try so many, with a result that no clock decides")
        .at_least(1);
    program
        .option("--search-megabytes", megabytes_,
                "Drop a candidate that needs more memory; by default half of the machine's")
        .positive();
  }

  /// Empty unless a search was asked for. Call it inside `Program::run`.
  std::optional<SearchOptions> budget() const {
    const auto given = [&](const std::string& flag, auto value) {
      return program_.given(flag) ? std::optional(value) : std::nullopt;
    };
    const SearchOptions budget{given("--search", seconds_), given("--search-trials", trials_),
                               given("--search-megabytes", megabytes_)};
    const bool searches = budget.seconds || budget.trials;
    require(searches || !budget.megabytes, "--search-megabytes needs --search or --search-trials");
    return searches ? std::optional(budget) : std::nullopt;
  }

 private:
  Program& program_;
  double seconds_ = 0;
  Index trials_ = 0;
  double megabytes_ = 0;
};

inline void show_progress(Progress& bar, const SearchOptions& budget, const SearchProgress& now) {
  const double by_trials =
      budget.trials ? static_cast<double>(now.trials) / static_cast<double>(*budget.trials) : 0;
  bar.update(std::max(by_trials, budget.seconds ? now.seconds / *budget.seconds : 0),
             fmt::format("trial {}, best {}", now.trials + 1, shown(now.best_score)));
}

/// Each trial's score at the time when it ended, and the best so far.
inline LinePlot plot_of(const SearchResult& found) {
  const FitSetup& setup = found.fit.setup;
  LinePlot plot{.title = "The trials of the search",
                .x = {"seconds of trials"},
                .y = {"validation " + setup.metric},
                .series = {{.name = "best so far"},
                           {.name = "finished", .stroke = Stroke::points},
                           {.name = "stopped early", .stroke = Stroke::points}}};
  double seconds = 0;
  std::optional<double> best;
  for (const SearchTrial& trial : found.trials) {
    seconds += trial.seconds;
    if (!trial.validation) {
      continue;
    }
    const auto [low, high] = std::minmax({*trial.validation, best.value_or(*trial.validation)});
    best = setup.higher_is_better ? high : low;
    const auto add = [&](Series& series, double score) {
      series.x.push_back(seconds);
      series.y.push_back(score);
    };
    add(plot.series[0], *best);
    add(plot.series[trial.end == TrialEnd::finished ? 1 : 2], *trial.validation);
  }
  std::erase_if(plot.series, [](const Series& series) { return series.y.empty(); });
  return plot;
}

inline void report_search(Program& program, const SearchResult& found) {
  const FitSetup& setup = found.fit.setup;
  const Results results = program.results()["search"];
  std::string ends;
  for (const std::string& name : choice_names(TrialEnd{})) {
    const Index count = std::ranges::count_if(
        found.trials, [&](const SearchTrial& trial) { return choice_name(trial.end) == name; });
    results["ends"][name] = count;
    ends += count > 0 ? fmt::format("{}{} {}", ends.empty() ? "" : ", ", count, name) : "";
  }
  results["trials"] = std::ssize(found.trials);
  results["winner"] = found.winner + 1;
  results["seconds"] = found.seconds;
  results["default_validation"] = found.trials[0].validation.value_or(NAN);
  program.say("The search tried {} in {:.1f} s: {}.\n", found.trials.size(), found.seconds, ends);

  Table table({"each model that beat those before it", "trial", "validation", "seconds"});
  std::optional<double> best;
  for (std::size_t k = 0; k < found.trials.size(); ++k) {
    const SearchTrial& trial = found.trials[k];
    if (trial.validation &&
        (!best || (setup.higher_is_better ? trial.validation > best : trial.validation < best))) {
      best = trial.validation;
      table.add({flags_of(trial.recipe), std::to_string(k + 1), shown(best),
                 fmt::format("{:.1f}", trial.seconds)});
    }
  }
  program.print(table);
  program.say(
      "\nWith the same data and --seed, these flags repeat the winner. They replace those of the "
      "search and of the model.\n{}\n",
      flags_of(setup));
  if (found.trials[found.winner].end != TrialEnd::finished) {
    program.say("The time was too short to train {} to its end, so they will train it further.\n",
                found.winner == 0 ? "even the default model" : "it");
  }
  program.plot("search", plot_of(found));
}

}  // namespace graphonet::examples::fit_program
