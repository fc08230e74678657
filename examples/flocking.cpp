// Teaches a swarm to flock by imitating an expert, on growing swarms and at full size.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <flocking/imitation.hpp>
#include <graphonet/io/model_file.hpp>
#include <string>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/require.hpp>
#include <support/statistics.hpp>
#include <utility>
#include <vector>

namespace {

using namespace graphonet;
using namespace graphonet::examples;
using namespace graphonet::examples::flocking;

/// One schedule, and what each repeat of it came to.
struct Run {
  LinearGrowth schedule;
  std::string name;
  std::vector<Outcome> repeats{};

  template <class Value>
  std::vector<double> each(const Value& value) const {
    std::vector<double> values(repeats.size());
    std::ranges::transform(repeats, values.begin(), value);
    return values;
  }
};

/// Every start with every step, and last the full size.
std::vector<Run> plan(const std::vector<Index>& starts, const std::vector<Index>& steps,
                      Index agents) {
  std::vector<Run> runs;
  for (const Index start : starts) {
    require(start <= agents, "--start {} is more than --agents {}", start, agents);
    for (const Index step : steps) {
      runs.push_back({{start, agents, step}, fmt::format("from {} by {}", start, step)});
    }
  }
  runs.push_back({{agents, agents}, fmt::format("{} throughout", agents)});
  return runs;
}

Protocol repeat_of(Protocol protocol, Index repeat) {
  protocol.key = protocol.key.child(repeat);
  return protocol;
}

void train_all(std::vector<Run>& runs, const Protocol& protocol, Index repeats) {
  double total = 0;
  for (const Run& run : runs) {
    for (Index epoch = 0; epoch < protocol.epochs; ++epoch) {
      total += static_cast<double>(repeats * run.schedule({epoch, protocol.epochs}));
    }
  }
  Progress progress("training", total);
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    for (Run& run : runs) {
      run.repeats.push_back(imitate(repeat_of(protocol, repeat), run.schedule, [&](Index agents) {
        progress.advance(static_cast<double>(agents),
                         fmt::format("{}, {} agents", run.name, agents));
      }));
    }
  }
}

void record(const Run& run, const Results& results) {
  results["start"] = run.schedule.start;
  results["step"] = run.schedule.step.value_or(0);
  results["relative_cost"] = mean(run.each(&Outcome::relative_cost));
  results["deviation"] = deviation(run.each(&Outcome::relative_cost));
  results["seconds"] = mean(run.each(&Outcome::seconds));
}

void report(const Program& program, const std::vector<Run>& runs, const Protocol& protocol) {
  std::vector<double> expert;
  std::vector<double> uncontrolled;
  for (Index repeat = 0; repeat < std::ssize(runs.front().repeats); ++repeat) {
    expert.push_back(repeat_of(protocol, repeat).test().cost(fly_expert));
    uncontrolled.push_back(repeat_of(protocol, repeat).test().cost(drift));
  }
  program.say("At {} agents the expert costs {:.1f}, and no control {:.1f}.\n", protocol.agents,
              mean(expert), mean(uncontrolled));
  const Results results = program.results();
  results["expert_cost"] = mean(expert);
  results["uncontrolled_cost"] = mean(uncontrolled);
  record(runs.front(), results["growing"]);
  record(runs.back(), results["full"]);
  Table table({"agents in training", "cost over the expert's", "seconds"});
  for (const Run& run : runs) {
    const std::vector<double> costs = run.each(&Outcome::relative_cost);
    table.add({run.name,
               costs.size() == 1 ? fmt::format("{:.3f}", costs.front())
                                 : fmt::format("{:.3f} +- {:.3f}", mean(costs), deviation(costs)),
               fmt::format("{:.1f}", mean(run.each(&Outcome::seconds)))});
    record(run, results["runs"].append());
  }
  program.print(table);
}

void deploy(const Program& program, const Pilot& pilot, Index agents, Key key) {
  // A large swarm averages over its own agents, so it needs fewer flights.
  const Trial trial{agents, std::clamp<Index>(10'000 / agents, 1, 20), key};
  const Results results = program.results()["deploy"];
  results["agents"] = agents;
  Table table({fmt::format("flying {} agents", agents), "cost"});
  const auto add = [&](const std::string& name, const char* field, const Pilot& flown) {
    const double cost = trial.cost(flown);
    table.add({name, fmt::format("{:.1f}", cost)});
    results[field] = cost;
  };
  add("trained controller", "cost", pilot);
  add("expert", "expert_cost", fly_expert);
  add("no control", "uncontrolled_cost", drift);
  program.say("");
  program.print(table);
}

LinePlot cost_plot(const std::vector<Run>& runs, Index start) {
  LinePlot plot{.title = fmt::format("Growing from {} agents", start),
                .x = {"epoch"},
                .y = {"validation cost over the expert's", true}};
  for (const Run& run : runs) {
    const bool is_full = &run == &runs.back();
    if (run.schedule.start != start && !is_full) {
      continue;
    }
    Series series{.name = run.name, .stroke = is_full ? Stroke::dashed : Stroke::line};
    for (std::size_t epoch = 0; epoch < run.repeats.front().curve.size(); ++epoch) {
      const auto costs = run.each([&](const Outcome& outcome) { return outcome.curve[epoch]; });
      series.x.push_back(static_cast<double>(epoch + 1));
      series.y.push_back(mean(costs));
      series.spread.push_back(deviation(costs));
    }
    plot.series.push_back(std::move(series));
  }
  return plot;
}

LinePlot path_plot(const Flight& flight) {
  constexpr Index ticks_between_points = 3;
  LinePlot plot{.title = "The trained controller's paths",
                .x = {"x (m)"},
                .y = {"y (m)"},
                .equal_scales = true};
  Series ends{.name = "end", .stroke = Stroke::points};
  for (Index agent = 0; agent < flight.path.front().rows(); ++agent) {
    Series path;
    for (Index tick = 0; tick < ticks; tick += ticks_between_points) {
      path.x.push_back(flight.path[tick](agent, 0));
      path.y.push_back(flight.path[tick](agent, 1));
    }
    ends.x.push_back(path.x.back());
    ends.y.push_back(path.y.back());
    plot.series.push_back(std::move(path));
  }
  plot.series.push_back(std::move(ends));
  return plot;
}

}  // namespace

int main(int argc, char** argv) {
  Program program("flocking",
                  "Teaches a swarm to flock by imitation, on growing swarms and at full size.");
  program.with_seed().with_threads().with_out().with_json();
  Protocol protocol;
  std::vector<Index> starts{10};
  std::vector<Index> steps{10};
  Index repeats = 1;
  Index deployed = 0;
  std::filesystem::path saved;
  std::string normalization = "eigenvalue";
  program.option("--start", starts, "The agents in the first epoch; one number or several")
      .at_least(1);
  program.option("--step", steps, "The agents added each epoch; one number or several").at_least(1);
  program.option("--agents", protocol.agents, "The full size").at_least(2);
  program.option("--epochs", protocol.epochs, "The epochs of each run").at_least(1);
  program.option("--repeats", repeats, "Independent runs of each schedule").at_least(1);
  program.option("--trajectories", protocol.trajectories, "The expert's flights at each size")
      .at_least(1);
  program
      .option("--normalization", normalization,
              "Divide links by the largest eigenvalue, or by each agent's own degree")
      .choices({"eigenvalue", "degree"});
  program.option("--deploy", deployed, "Also fly the first grown controller on this many agents")
      .at_least(2);
  program.output("--save", saved, "Write that controller to this safetensors file");
  return program.run(argc, argv, [&] {
    protocol.key = Key{program.seed()};
    protocol.normalization =
        normalization == "degree" ? Normalization::random_walk : Normalization::by_eigenvalue;
    if (!program.given("--start")) {
      starts.front() = std::min(starts.front(), protocol.agents);
    }
    std::vector<Run> runs = plan(starts, steps, protocol.agents);
    train_all(runs, protocol, repeats);
    report(program, runs, protocol);
    const Vector<float>& parameters = runs.front().repeats.front().parameters;
    if (!saved.empty()) {
      save_model(saved, controller_model(), parameters, {.normalization = protocol.normalization});
    }
    const Pilot pilot = learned_pilot(parameters, protocol.normalization);
    const Trial test = repeat_of(protocol, 0).test();
    if (deployed > 0) {
      deploy(program, pilot, deployed, test.key);
    }
    for (const Index start : starts) {
      program.plot(fmt::format("cost_from_{}", start), cost_plot(runs, start));
    }
    program.plot("paths", path_plot(pilot(test.start(0))));
  });
}
