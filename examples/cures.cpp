// Trains deep attention networks with each cure for oversmoothing, to see which ones help.

#include <fmt/format.h>

#include <algorithm>
#include <classify/task.hpp>
#include <cmath>
#include <cures/networks.hpp>
#include <filesystem>
#include <graphonet/analysis/oversmoothing.hpp>
#include <graphonet/analysis/rescale_weights.hpp>
#include <graphonet/train/metrics.hpp>
#include <graphonet/train/train.hpp>
#include <string>
#include <support/node_data.hpp>
#include <support/program.hpp>
#include <support/progress.hpp>
#include <support/read_flags.hpp>
#include <support/statistics.hpp>
#include <utility>
#include <vector>

namespace graphonet::examples::cures {

/// One way to train. Each cure gets, at each depth, the one that validates better.
struct Recipe {
  std::string name;
  bool normalizes_rows = false;  ///< As `classify` does, which makes a bag of words very small.
  double learning_rate = 0;
  double dropout = 0;
};

const std::vector<Recipe> recipes{{"strong", true, 0.01, 0.6}, {"gentle", false, 0.002, 0.2}};

struct Experiment {
  std::vector<std::string> cures = all_cures;
  std::vector<Index> depths{4, 16, 64, 128};
  std::vector<std::string> recipes{"strong", "gentle"};
  Index width = 32;
  Index epochs = 1000;
  Index patience = 100;
  Index runs = 1;
};

struct Run {
  double validation = 0;
  double test = 0;
  OversmoothingReport before;
  OversmoothingReport after;
};

/// One cell of the table.
struct Trial {
  const Experiment& experiment;
  const Dataset<float>& data;
  const classify::Task& task;
  std::string cure;
  Index depth = 0;

  Run run(const Recipe& recipe, Key key) const {
    const Model<float> model =
        make_model({cure, depth, experiment.width, recipe.dropout}, data.feature_count(),
                   std::ssize(data.labels.class_names));
    Batch<float> batch = task.training;
    Batch<float> validation = task.validation;
    if (!recipe.normalizes_rows && batch.input.is_sparse()) {
      batch.input = validation.input = data.sparse_features();
    }
    Vector<float> parameters = model.initialize(key.child(0));
    if (cure.ends_with("rescale")) {
      parameters = rescale_weights(model, parameters, batch);
    }
    const auto report = [&] {
      return report_oversmoothing(model, parameters, batch, CrossEntropy{},
                                  {.eigenvalue_budget = 0});
    };
    Workspace<float> workspace(model);
    const auto validate = [&](const Vector<float>& at) {
      return evaluate_loss(workspace, at, validation, CrossEntropy{});
    };
    Run run{.before = report()};
    train(model, parameters, batch, CrossEntropy{}, make_optimizer(model, recipe.learning_rate),
          {.epochs = experiment.epochs,
           .key = key.child(1),
           .validate = validate,
           .patience = experiment.patience});
    if (const Matrix<float> y = predict(model, parameters, batch); y.allFinite()) {
      run.validation = accuracy(y, batch.target, task.split.validation);
      run.test = accuracy(y, batch.target, task.split.test);
    }
    run.after = report();
    return run;
  }

  const Recipe& best_recipe(Key key) const {
    const Recipe* best = &recipes.front();
    double highest = -1;
    for (const Recipe& recipe : recipes) {
      if (std::ranges::count(experiment.recipes, recipe.name) == 0) {
        continue;
      }
      const double score = experiment.recipes.size() > 1 ? run(recipe, key).validation : 0;
      best = score > highest ? &recipe : best;
      highest = std::max(highest, score);
    }
    return *best;
  }
};

/// The reports on the first run of each cure at the last depth.
void plot(Program& program, const std::vector<std::pair<std::string, Run>>& runs) {
  const auto by_layer = [&](const std::string& file, const std::string& title,
                            const std::string& axis, const auto& values_of) {
    LinePlot lines{.title = title, .x = {"layer"}, .y = {"log10 " + axis}};
    for (const auto& [cure, run] : runs) {
      Series& series = lines.series.emplace_back(Series{.name = cure});
      for (const double value : values_of(run)) {
        series.y.push_back(std::log10(value));
      }
    }
    program.plot(file, std::move(lines));
  };
  const auto measure = [](OversmoothingReport Run::* when, double Smoothness::* which) {
    return [=](const Run& run) {
      std::vector<double> values;
      values.reserve((run.*when).layers.size());
      for (const Smoothness& layer : (run.*when).layers) {
        values.push_back(layer.*which);
      }
      return values;
    };
  };
  by_layer("size", "Size before training", "|X|", measure(&Run::before, &Smoothness::norm));
  by_layer("differences", "Differences before training", "mu/|X|",
           measure(&Run::before, &Smoothness::relative_mu));
  by_layer("trained_differences", "Differences after training", "mu/|X|",
           measure(&Run::after, &Smoothness::relative_mu));
  by_layer("gradients", "Gradients before training", "of the gradient's length",
           [](const Run& run) { return run.before.gradient_norms; });
}

/// Adds the trial's cell to `row`, and returns its first run.
Run measure(const Program& program, const Trial& trial, std::vector<std::string>& row) {
  // Runs draw from the first two children of their seeds' keys.
  const Recipe& recipe = trial.best_recipe(Key{program.seed()}.child(2));
  std::vector<Run> runs;
  std::vector<double> tests;
  std::vector<double> validations;
  for (Index number = 0; number < trial.experiment.runs; ++number) {
    const Run& run = runs.emplace_back(trial.run(recipe, Key{program.seed() + number}));
    tests.push_back(run.test);
    validations.push_back(run.validation);
  }
  row.push_back(fmt::format("{:.3f} +- {:.3f} {}", mean(tests), deviation(tests), recipe.name));
  const Results entry = program.results()["networks"].append();
  entry["cure"] = trial.cure;
  entry["layers"] = trial.depth;
  entry["recipe"] = recipe.name;
  entry["accuracy"] = mean(tests);
  entry["deviation"] = deviation(tests);
  entry["validation_accuracy"] = mean(validations);
  entry["verdict"] = runs.front().before.verdict.text;
  return runs.front();
}

void compare(Program& program, const Experiment& experiment, const Dataset<float>& data) {
  const classify::Task task = classify::make_task(data, 0, Key{program.seed()});
  std::vector<std::string> headings{"cure"};
  for (const Index depth : experiment.depths) {
    headings.push_back(fmt::format("{} layers", depth));
  }
  Table table(headings);
  std::vector<std::pair<std::string, Run>> deepest;
  for (const std::string& cure : experiment.cures) {
    Progress progress(cure, static_cast<double>(experiment.depths.size()));
    std::vector<std::string> row{cure};
    deepest.emplace_back(cure, Run{});
    for (const Index depth : experiment.depths) {
      deepest.back().second = measure(program, {experiment, data, task, cure, depth}, row);
      progress.advance(1, fmt::format("{} layers: {}", depth, row.back()));
    }
    table.add(row);
  }
  for (const auto& [cure, run] : deepest) {
    program.say("{}, {} layers, before training: {}\n", cure, experiment.depths.back(),
                run.before.verdict.text);
  }
  program.say("Test accuracy, at the epoch of the least validation loss:");
  program.print(table);
  plot(program, deepest);
}

}  // namespace graphonet::examples::cures

int main(int argc, char** argv) {
  using namespace graphonet;
  using namespace graphonet::examples;
  Program program("cures",
                  "Trains attention networks of several depths to classify nodes, with each cure "
                  "for oversmoothing, and shows what the report said of each beforehand.");
  program.with_seed().with_threads().with_out().with_json();
  std::filesystem::path file;
  cures::Experiment experiment;
  program.option("--graph", file, "The graph; each missing reverse edge is added").required();
  program.option("--cure", experiment.cures, "The cures to try").choices(cures::all_cures);
  program.option("--layers", experiment.depths, "The numbers of graph layers").at_least(1);
  program.option("--width", experiment.width, "The features of each layer").at_least(1);
  program.option("--recipe", experiment.recipes, "The ways to train, of which validation picks one")
      .choices({"strong", "gentle"});
  program.option("--epochs", experiment.epochs, "The most epochs").at_least(1);
  program.option("--patience", experiment.patience, "Stop after this many without gain")
      .at_least(1);
  program.option("--runs", experiment.runs, "How often to train, with seeds counting up")
      .at_least(1);
  const ReadFlags flags(program);
  return program.run(argc, argv, [&] {
    const Dataset<float> data = read_node_data(file, flags.options(), 0, Key{program.seed()});
    program.show_notes(data.notes);
    cures::compare(program, experiment, data);
  });
}
