// Trains one model on growing graphs and another at full size, and compares them.

#include <fmt/format.h>

#include <graphonet/train/adaptive_growth.hpp>
#include <graphonet/train/train.hpp>
#include <grow/file_task.hpp>
#include <grow/files.hpp>
#include <grow/graphon_task.hpp>
#include <support/progress.hpp>
#include <support/read_flags.hpp>

namespace graphonet::examples::grow {

/// Any of the schedules as one type, so that `train` is compiled once for each loss.
struct AnySchedule {
  std::variant<FixedSize, LinearGrowth, GeometricGrowth, AdaptiveGrowth> held;

  Index operator()(const GrowthContext& context) const {
    return std::visit([&](const auto& schedule) { return schedule(context); }, held);
  }
  Settings settings() const {
    return std::visit([](const auto& schedule) { return schedule.settings(); }, held);
  }
};

struct Arguments {
  std::filesystem::path graph;
  bool undirected = false;
  Index split = 0;
  std::string schedule = "geometric";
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

Task load_task(const Arguments& arguments, const DatasetOptions& reading, Key key) {
  if (arguments.graph.empty()) {
    if (!reading.features.empty() || !reading.labels.empty()) {
      throw std::runtime_error("--features and --labels need --graph");
    }
    if (reading.nodes == 0) {
      throw std::runtime_error("--nodes must be at least 1");
    }
    return graphon_task(reading.nodes.value_or(8000), key);
  }
  Dataset data = read_dataset(arguments.graph, reading);
  if (arguments.undirected) {
    data.graph = with_reverse_edges(data.graph);
  } else if (!data.graph.is_symmetric()) {
    data.notes.emplace_back("the graph is directed; if its edges go both ways, add --undirected");
  }
  if (data.features.cols() == 0) {
    data.notes.emplace_back("the nodes have no features, so each gets the number 1");
  }
  Task task = file_task(data, choose_split(data, arguments.split, key), arguments.start);
  task.usage.undirected = arguments.undirected;
  for (std::size_t label = 0; label < data.labels.class_names.size(); ++label) {
    task.usage.metadata[fmt::format("class.{}", label)] =
        fmt::format("{:?}", data.labels.class_names[label]);
  }
  show_notes(data.notes);
  return task;
}

AnySchedule growth(const Arguments& arguments, Index start, Index limit) {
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
Run run(const std::string& name, const Task& task, const AnySchedule& schedule,
        const Arguments& arguments, Key key) {
  Progress progress(name, static_cast<double>(arguments.epochs));
  TrainOptions<float> options{
      .epochs = arguments.epochs,
      .steps_per_epoch = arguments.steps > 0 ? arguments.steps : task.steps_per_epoch,
      .key = key.child(1),
      .validate =
          [&](const Vector<float>& parameters) {
            return (task.higher_is_better ? -1 : 1) * task.validation_score(parameters);
          },
      .on_epoch =
          [&](const TrainState<float>& state) {
            progress.update(static_cast<double>(state.history.size()),
                            fmt::format("{} nodes", state.history.back().nodes));
          }};
  if (!arguments.checkpoint.empty()) {
    std::filesystem::path file = arguments.checkpoint;
    file += name == "growing" || name == arguments.only ? "" : "." + name;
    options = with_checkpoint(file, task.model, options);
  }
  Run done{name, task.model.initialize(key.child(2)), {}};
  const Adam adam{.learning_rate = arguments.learning_rate, .weight_decay = task.weight_decay};
  done.result = std::visit(
      [&](const auto& loss) {
        return train(task.model, done.parameters, task.source, schedule, loss, adam, options);
      },
      task.loss);
  if (done.result.end == TrainEnd::diverged) {
    throw std::runtime_error(done.result.message + "; try a lower --learning-rate");
  }
  return done;
}

void report(Program& program, const Task& task, const std::vector<Run>& runs) {
  program.results()["nodes"] = task.nodes;
  program.results()["metric"] = task.metric;
  Table table({"training", "nodes", "test " + task.metric, "best epoch", "seconds"});
  LinePlot scores{.title = task.description, .x = {"seconds"}, .y = {"validation " + task.metric}};
  LinePlot sizes{.title = "Graph size", .x = {"epoch"}, .y = {"nodes", true}};
  for (const auto& [name, parameters, result] : runs) {
    const double score = task.test_score(parameters);
    const EpochRecord& last = result.history.back();
    program.results()[name]["score"] = score;
    program.results()[name]["seconds"] = last.seconds;
    const Index first = result.history.front().nodes;
    table.add(
        {name,
         first == last.nodes ? std::to_string(first) : fmt::format("{} to {}", first, last.nodes),
         fmt::format("{:.4f}", score), std::to_string(result.best_epoch.value_or(0) + 1),
         fmt::format("{:.2f}", last.seconds)});
    scores.series.push_back({name});
    sizes.series.push_back({name});
    for (const EpochRecord& epoch : result.history) {
      scores.series.back().x.push_back(epoch.seconds);
      scores.series.back().y.push_back(std::abs(*epoch.validation));
      sizes.series.back().y.push_back(static_cast<double>(epoch.nodes));
      program.results()[name]["sizes"].append() = epoch.nodes;
    }
  }
  program.say("{}; scored on {} nodes.\n", task.description, task.nodes);
  program.print(table);
  if (runs.size() > 1) {
    program.say(
        "\nGrowing took {:.0f}% of the time of full size.",
        100 * runs[0].result.history.back().seconds / runs[1].result.history.back().seconds);
  }
  program.plot("validation", scores);
  program.plot("sizes", sizes);
}

void compare(Program& program, const Arguments& arguments, const DatasetOptions& reading) {
  const Key key{program.seed()};
  const Task task = load_task(arguments, reading, key.child(0));
  const Index start = arguments.start > 0 ? arguments.start : task.start;
  if (start > task.nodes) {
    throw std::runtime_error(
        fmt::format("--start is {}, above the full size of {}", start, task.nodes));
  }
  std::vector<Run> runs;
  const auto add_run = [&](const std::string& name, const AnySchedule& schedule) {
    runs.push_back(run(name, task, schedule, arguments, key));
    if (runs.size() == 1 && !arguments.save.empty()) {
      const Trained trained = task.for_raw_data(runs[0].parameters);
      save_model(arguments.save, trained.model, trained.parameters, task.usage);
    }
  };
  if (arguments.only != "full") {
    add_run("growing", growth(arguments, start, task.nodes));
  }
  if (arguments.only != "growing") {
    add_run("full", {FixedSize{task.nodes}});
  }
  if (arguments.only.empty()) {
    add_run("small", {FixedSize{start}});
  }
  report(program, task, runs);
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
  program.option("--schedule", arguments.schedule, "How the graph grows")
      .choices({"linear", "geometric", "adaptive"});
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
