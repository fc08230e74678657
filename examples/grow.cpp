// Trains one model on growing graphs and another at full size, and compares them.

#include <fmt/format.h>

#include <graphonet/io/checkpoint.hpp>
#include <graphonet/tasks/plan.hpp>
#include <graphonet/tasks/prepare.hpp>
#include <graphonet/tasks/read_for_fit.hpp>
#include <grow/file_task.hpp>
#include <support/graphon_task.hpp>
#include <support/history.hpp>
#include <support/progress.hpp>
#include <support/read_flags.hpp>
#include <support/require.hpp>

namespace graphonet::examples::grow {

struct Arguments {
  std::filesystem::path graph;
  bool undirected = false;
  Index split = 0;
  std::string schedule;
  std::string only;
  Index start = 0;
  Index epochs = 30;
  Index steps = 0;
  double learning_rate = 0.01;
  double tolerance = AdaptiveGrowth{}.tolerance;
  std::filesystem::path save;
  std::filesystem::path checkpoint;
};

struct Run {
  std::string name;
  Vector<float> parameters;
  TrainResult result;
};

Setup load_task(const Program& program, const Arguments& arguments, DatasetOptions reading,
                Release release) {
  if (arguments.graph.empty()) {
    constexpr Index steps = 20;
    const Index nodes = built_in_nodes(reading);
    const Task task = graphon_task(nodes, steps, Key{program.seed()}.child(0));
    return {
        task, std::min<Index>(50, nodes), steps, 0,
        [model = task.model](const Vector<float>& parameters) {
          return FittedModel<float>({model, parameters, {.normalization = Normalization::by_size}});
        }};
  }
  reading = with_raw_tables(reading);
  reading.keep_raw_columns = release != Release::v1_0;
  reading.weight_by_place = release != Release::current;
  reading.one_sided |= release != Release::current;
  const auto data = prepare_task(read_dataset<double>(arguments.graph, reading),
                                 {.task = TaskKind::nodes,
                                  .undirected = arguments.undirected,
                                  .split = arguments.split,
                                  .seed = program.seed()},
                                 {.for_default_network = false, .release = release});
  if (release == Release::current) {  // Which is tried first.
    program.show_notes(data->notes);
  }
  return file_task(data, arguments.start);
}

AnySchedule growth(const Arguments& arguments, Index start, Index limit) {
  if (arguments.schedule == "automatic") {
    return {AutomaticGrowth{}};
  }
  if (arguments.schedule == "linear") {
    return {LinearGrowth{.start = start, .limit = limit}};
  }
  if (arguments.schedule == "adaptive") {
    return {AdaptiveGrowth{.start = start, .limit = limit, .tolerance = arguments.tolerance}};
  }
  return {GeometricGrowth{.start = start, .limit = limit}};
}

/// The checkpoints of the runs after the first.
std::vector<std::filesystem::path> later_checkpoints(const Arguments& arguments) {
  if (!arguments.only.empty()) {
    return {};
  }
  return {arguments.checkpoint.string() + ".full", arguments.checkpoint.string() + ".small"};
}

/// Every run gets the same model, initial parameters, draws and number of steps.
Run run(const std::string& name, const Setup& setup, const AnySchedule& schedule,
        const Arguments& arguments, Key key) {
  const Task& task = setup.task;
  const bool is_automatic = std::holds_alternative<AutomaticGrowth>(schedule.held);
  TaskSource source = task.source(is_automatic ? Training::growing : Training::fixed);
  Progress progress(name, static_cast<double>(arguments.epochs));
  TrainOptions<float> options{
      .epochs = arguments.epochs,
      .steps_per_epoch = arguments.steps > 0 ? arguments.steps : setup.steps_per_epoch,
      .key = key.child(1),
      .validate = [&](const Vector<float>& parameters) { return task.cost(parameters); },
      .on_epoch =
          [&](const TrainState<float>& state) {
            progress.update(static_cast<double>(state.history.size()),
                            fmt::format("{} nodes", state.history.back().nodes));
          }};
  // A few hundred seeds are too few to serve a whole epoch, or for the last step to be trusted.
  options.fresh_batches = options.average_parameters = is_automatic && !arguments.graph.empty();
  if (!arguments.checkpoint.empty()) {
    std::filesystem::path file = arguments.checkpoint;
    file += name == "growing" || name == arguments.only ? "" : "." + name;
    options = with_checkpoint(file, task.model, options);
    source.describe();
  }
  Run done{name, task.model.initialize(key.child(2)), {}};
  const Adam adam{.learning_rate = arguments.learning_rate, .weight_decay = setup.weight_decay};
  done.result = train_task(task, done.parameters, source, schedule, adam, options);
  require(done.result.end != TrainEnd::diverged, "{}; try a lower --learning-rate",
          done.result.message);
  return done;
}

/// When `run` first came within 0.005 of the best validation score of the run "full"; or infinity.
double seconds_to_target(const Run& run, const std::vector<Run>& runs) {
  const auto full = std::ranges::find(runs, "full", &Run::name);
  if (full != runs.end()) {
    const double target = best_cost(full->result) + 0.005;
    for (const EpochRecord& epoch : run.result.history) {
      if (*epoch.validation <= target) {
        return epoch.seconds;
      }
    }
  }
  return never;
}

void report(Program& program, const Task& task, const std::vector<Run>& runs) {
  program.results()["nodes"] = task.size;
  program.results()["metric"] = task.metric;
  Table table({"training", "nodes", "test " + task.metric, "best epoch", "seconds", "to target"});
  LinePlot scores{.title = task.description, .x = {"seconds"}, .y = {"validation " + task.metric}};
  LinePlot sizes{.title = "Graph size", .x = {"epoch"}, .y = {"nodes", true}};
  for (const Run& run : runs) {
    const auto& [name, parameters, result] = run;
    const double to_target = seconds_to_target(run, runs);
    const double score = task.test_score(parameters);
    const EpochRecord& last = result.history.back();
    program.results()[name]["score"] = score;
    program.results()[name]["seconds"] = last.seconds;
    program.results()[name]["seconds_to_target"] = to_target;
    table.add({name, size_range(result.history), fmt::format("{:.4f}", score),
               std::to_string(result.best_epoch.value_or(0) + 1),
               fmt::format("{:.2f}", last.seconds),
               std::isfinite(to_target) ? fmt::format("{:.2f}", to_target) : "-"});
    scores.series.push_back(validation_curve(name, task.higher_is_better, result.history));
    sizes.series.push_back({name});
    for (const EpochRecord& epoch : result.history) {
      sizes.series.back().y.push_back(static_cast<double>(epoch.nodes));
      program.results()[name]["sizes"].append() = epoch.nodes;
    }
  }
  program.say("{}; scored on {} nodes.\n", task.description, task.size);
  program.print(table);
  if (runs.size() > 1) {
    program.say(
        "\nFor as many steps, growing took {:.0f}% of the time of full size. The target is within\n"
        "0.005 of full size's best validation score. The program race makes a fair race of that.",
        100 * runs[0].result.history.back().seconds / runs[1].result.history.back().seconds);
  }
  program.plot("validation", scores);
  program.plot("sizes", sizes);
}

void compare(Program& program, Arguments arguments, const DatasetOptions& reading,
             Release release) {
  if (arguments.schedule.empty()) {
    arguments.schedule =
        arguments.start > 0 || release != Release::current ? "geometric" : "automatic";
  }
  const Key key{program.seed()};
  const Setup setup = load_task(program, arguments, reading, release);
  const Task& task = setup.task;
  const Index start = arguments.start > 0 ? arguments.start : setup.start;
  if (start > task.size) {
    throw std::runtime_error(
        fmt::format("--start is {}, above the full size of {}", start, task.size));
  }
  std::vector<Run> runs;
  const auto add_run = [&](const std::string& name, const AnySchedule& schedule) {
    runs.push_back(run(name, setup, schedule, arguments, key));
    if (runs.size() == 1 && !arguments.save.empty()) {
      setup.for_raw_data(runs[0].parameters).save(arguments.save);
    }
  };
  if (arguments.only != "full") {
    add_run("growing", growth(arguments, start, task.size));
  }
  if (arguments.only != "growing") {
    add_run("full", {FixedSize{task.size}});
  }
  if (arguments.only.empty()) {
    add_run("small", {FixedSize{start}});
  }
  report(program, task, runs);
}

/// A checkpoint does not say which release made it, and fits only data prepared by that one's
/// rules.
void compare(Program& program, const Arguments& arguments, const DatasetOptions& reading) {
  const bool may_be_older = std::filesystem::exists(arguments.checkpoint);
  std::optional<Error> refusal;
  for (const Release release : {Release::current, Release::v1_1, Release::v1_0}) {
    try {
      compare(program, arguments, reading, release);
      return;
    } catch (const Error& error) {
      refusal = refusal.value_or(error);
      if (!may_be_older) {
        break;
      }
    }
  }
  throw Error(*refusal);
}

}  // namespace graphonet::examples::grow

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("grow",
                  "Trains on growing graphs, at full size and staying small, and compares them.");
  program.with_seed().with_threads().with_out().with_json();
  grow::Arguments arguments;
  program.option("--graph", arguments.graph,
                 "Your graph, in any format; without one, a graphon task of --nodes (8000) nodes");
  program.flag("--undirected", arguments.undirected, "Add each missing reverse edge")
      .needs("--graph");
  program.option("--split", arguments.split, "Which of the file's splits, or which random one")
      .at_least(0)
      .needs("--graph");
  program
      .option("--schedule", arguments.schedule,
              "How the graph grows; by default automatic, or with --start geometric")
      .choices({"automatic", "linear", "geometric", "adaptive"});
  program.option("--only", arguments.only, "Make only this run").choices({"growing", "full"});
  program.option("--start", arguments.start, "The first number of nodes; 0 chooses").at_least(0);
  program.option("--epochs", arguments.epochs, "Each draws a new graph").at_least(1);
  program.option("--steps", arguments.steps, "Steps in an epoch; 0 chooses").at_least(0);
  program.option("--learning-rate", arguments.learning_rate, "Adam's").positive();
  program
      .option("--tolerance", arguments.tolerance,
              "The gradient gap, over the gradient, at which adaptive growth grows")
      .positive();
  program.output("--save", arguments.save,
                 "Write the first run's model here; predict runs it on the raw files");
  program.output(
      "--checkpoint", arguments.checkpoint,
      "Save here after each epoch, and resume if it exists; later runs add .full and .small",
      [&] { return grow::later_checkpoints(arguments); });
  const ReadFlags reading(program);
  return program.run(argc, argv, [&] { grow::compare(program, arguments, reading.options()); });
}
