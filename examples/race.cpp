// Times growing and its rivals to the score of training on the full graph.

#include <fmt/format.h>

#include <graphonet/tasks/make_task.hpp>
#include <graphonet/tasks/prepare.hpp>
#include <graphonet/tasks/recipe.hpp>
#include <race/tuning.hpp>
#include <support/fit_flags.hpp>
#include <support/graphon_task.hpp>

namespace graphonet::examples::race {

struct Arguments {
  Index runs = 5;
  double margin = 0.005;
  Index epochs = 1000;
  double target = 0;
};

/// A method at its best settings, with its laps in the race.
struct Entrant {
  Trial trial;
  std::vector<double> scores{};  ///< On the test nodes, when each lap ended.
  double final_score = 0;        ///< There, when a run stops by itself.
};

/// The laps of the methods take turns, so that a busy spell of the machine falls on all alike.
/// Unless it `ends_all`, one that has missed is not run to its end, which may take far longer.
void run_laps(const Task& task, std::vector<Entrant>& entrants, const Rules& rules, Index runs,
              bool ends_all, Key key) {
  Progress progress("racing", static_cast<double>((runs + 1) * std::ssize(entrants)));
  for (Index run = 0; run < runs; ++run) {
    for (auto& [trial, scores, last] : entrants) {
      trial.laps.push_back(run_lap(task, trial.plan, rules, key.child(run)));
      scores.push_back(task.test_score(std::exchange(trial.laps.back().best, {})));
      progress.advance();
    }
  }
  for (Entrant& entrant : entrants) {
    const bool is_worth_it = ends_all || entrant.trial.seconds_to(rules.target) < never;
    entrant.final_score =
        is_worth_it ? final_score(task, entrant.trial.plan, key.child(runs)) : NAN;
    progress.advance();
  }
}

/// The best score so far, in the lap of middling time.
Series median_curve(const Task& task, Trial trial, double target) {
  std::ranges::sort(trial.laps, {}, [&](const Lap& lap) {
    return std::pair(lap.seconds_to(target), lap.best_cost());
  });
  const Lap& lap = trial.laps[trial.laps.size() / 2];
  Series curve{choice_name(trial.plan.training), lap.times};
  double best = never;
  for (const double cost : lap.costs) {
    best = std::min(best, cost);
    curve.y.push_back(task.flipped(best));
  }
  return curve;
}

void report(Program& program, const Task& task, const std::vector<Entrant>& entrants,
            const Rules& rules) {
  const double target = task.flipped(rules.target);
  const double full =
      entrants[static_cast<std::size_t>(Training::full)].trial.seconds_to(rules.target);
  program.results()["metric"] = task.metric;
  program.results()["target"] = target;
  Table table({"method", "size", "fanout", "learning rate", "seconds", "sooner than full",
               "reached", "test " + task.metric, "at its end", "peak MB"});
  LinePlot plot{
      .title = task.description, .x = {"seconds", true}, .y = {"best validation " + task.metric}};
  Series line{.name = "target", .x = {never, 0}, .y = {target, target}, .stroke = Stroke::dashed};
  for (const auto& [trial, scores, last] : entrants) {
    const double seconds = trial.seconds_to(rules.target);
    Index reached = 0;
    std::vector<double> sizes;
    Index fanout = 0;
    double megabytes = trial.laps.front().megabytes;
    for (const Lap& lap : trial.laps) {
      reached += lap.seconds_to(rules.target) < never ? 1 : 0;
      sizes.push_back(static_cast<double>(lap.last_size.nodes));
      fanout = std::max(fanout, lap.last_size.fanout);
      megabytes = std::max(megabytes, lap.megabytes);
    }
    const Training method = trial.plan.training;
    const Results results = program.results()["methods"][choice_name(method)];
    results["seconds"] = seconds;
    results["reached"] = reached;
    results["score"] = median(scores);
    results["final_score"] = last;
    if (method == Training::neighbors) {
      results["fanout"] = fanout;
    }
    results["size"] = std::lround(median(sizes));
    results["learning_rate"] = trial.plan.learning_rate;
    results["peak_megabytes"] = megabytes;
    table.add(
        {choice_name(method),
         fmt::format("{}{:.0f}", method == Training::growing ? "up to " : "", median(sizes)),
         fanout == 0                ? "-"
         : fanout == BatchSize::all ? "all"
                                    : std::to_string(fanout),
         fmt::format("{:.2g}", trial.plan.learning_rate),
         seconds < never ? fmt::format("{:.3f}", seconds) : "missed",
         std::max(seconds, full) < never ? fmt::format("{:.1f} times", full / seconds) : "-",
         fmt::format("{} of {}", reached, scores.size()), fmt::format("{:.4f}", median(scores)),
         std::isnan(last) ? "-" : fmt::format("{:.4f}", last), fmt::format("{:.0f}", megabytes)});
    plot.series.push_back(median_curve(task, trial, rules.target));
    for (const double time : plot.series.back().x) {
      line.x = {std::min(line.x[0], time), std::max(line.x[1], time)};
    }
  }
  plot.series.push_back(line);
  program.say(
      "The target is a validation {} of {:.4f}, within {:.2f} s. Figures are medians, but for one "
      "run to the end.\n",
      task.metric, target, rules.seconds);
  program.print(table);
  program.plot("race", plot);
}

/// Races the methods up to `last`. `growing` has the settings to start from.
void race(Program& program, const Arguments& arguments, const Task& task, const Plan& growing,
          Training last) {
  const Key tuning = Key{program.seed()}.child(1);
  Plan usual = growing;
  usual.epochs = 100'000;
  // One method sets the pace, by which the others are given time. Without a target it finds that
  // too.
  const bool has_target = program.given("--target");
  const Training pacer = has_target ? Training::growing : Training::full;
  usual.training = pacer;
  std::vector<Trial> of_pacer = at_each_rate(usual);
  const Trial best =
      has_target ? train_to_target(task, of_pacer.front(), task.flipped(arguments.target), tuning)
                 : train_to_the_end(task, of_pacer, arguments.epochs, tuning);
  const double target =
      has_target ? task.flipped(arguments.target) : best.best_cost() + arguments.margin;
  const double pace = best.seconds_to(target);
  std::vector<Entrant> entrants;
  double winner = pace;
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    const auto method = static_cast<Training>(number);
    // A rival starts from a size that suits most graphs. Each seed brings in several neighbours.
    usual.training = method;
    usual.size = method == Training::growing || method == Training::full ? 0
                 : method == Training::neighbors                         ? 512
                                                 : std::clamp<Index>(task.size / 8, 1, 8192);
    usual.fanout = 4;
    const std::vector<Trial> trials = method == pacer ? of_pacer : at_each_rate(usual);
    const Rules rules{.target = target,
                      .seconds = 1.5 * pace,
                      .scale = std::min(winner, has_target ? pace : pace / 8)};
    const Trial tuned = tune(task, trials, rules, tuning);
    winner = std::min(winner, tuned.seconds_to(target));
    entrants.push_back({{tuned.plan}});
  }
  // On a tiny graph, one hiccup of the machine would otherwise count as a miss.
  const Rules rules{.target = target, .seconds = std::max(3 * pace, 0.5), .scale = winner};
  run_laps(task, entrants, rules, arguments.runs, !has_target, Key{program.seed()}.child(2));
  report(program, task, entrants, rules);
}

void load_and_race(Program& program, const Arguments& arguments, const FitFlags& flags) {
  const FitOptions options = flags.options();
  if (flags.graph().empty()) {
    // Each step's graph is all there is, so there are no neighbours or clusters to pick from it.
    const Task task =
        graphon_task(built_in_nodes(flags.reading()), 10, Key{program.seed()}.child(0));
    program.say("{}, of up to {} nodes.", task.description, task.size);
    race(program, arguments, task,
         {.learning_rate = options.learning_rate.value_or(Plan{}.learning_rate),
          .weight_decay = options.weight_decay.value_or(0)},
         Training::fixed);
    return;
  }
  const auto data = prepare_task(read_for_fit(flags.graph(), flags.reading(), options), options);
  program.show_notes(data->notes);
  const Recipe recipe = choose_recipe(*data, options);
  const Task task = make_task(data, recipe);
  program.say("{} of {}:\n{}\n", task.description, task.size, flags_of(recipe));
  race(program, arguments, task, make_plan(*data, recipe, options), Training::clusters);
}

}  // namespace graphonet::examples::race

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("race",
                  "Times growing, the full graph, fixed subgraphs, neighbour sampling and "
                  "clusters to the same score, each at its best settings.");
  program.with_seed().with_threads().with_out().with_json();
  const FitFlags flags(
      program, "Your graph, in any format; without one, a graphon task of --nodes (8000) nodes",
      {"nodes"});
  race::Arguments arguments;
  program.option("--runs", arguments.runs, "The laps of each method, after tuning")
      .between(1, 1000);
  program
      .option("--margin", arguments.margin,
              "How far the target falls short of the full graph's best score")
      .at_least(0);
  program
      .option("--epochs", arguments.epochs, "The most steps on the full graph that set the target")
      .between(1, 100'000);
  program
      .option("--target", arguments.target,
              "The validation score to reach, if finding it on the full graph would take too long")
      .at_least(0)
      .excludes("--margin")
      .excludes("--epochs");
  return program.run(argc, argv, [&] { race::load_and_race(program, arguments, flags); });
}
