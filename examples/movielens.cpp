// Predicts ratings on a graph of items that grows, against one of full size.

#include <graphonet/train/train.hpp>
#include <movielens/all_items.hpp>
#include <movielens/one_item.hpp>
#include <support/progress.hpp>
#include <support/read_flags.hpp>
#include <support/statistics.hpp>

namespace graphonet::examples::movielens {

struct Arguments {
  std::filesystem::path ratings;
  std::string task = "one";
  std::string target = "258";
  Index start = 0;
  Index step = 0;
  Index nodes = 0;
  Index splits = 0;
  bool sweep = false;
  std::string separator;
  std::string header;
  std::vector<Index> columns;
  bool text_ids = false;
};

/// One way to train, and what it gave on each split.
struct Variant {
  LinearGrowth growth;
  Index epochs = 0;
  std::vector<std::vector<double>> rmse{};  ///< By epoch, then by split.
  std::vector<std::vector<double>> seconds{};
};

/// One epoch for each size. A `start` or `step` of 0 is the paper's, or less for few items.
Variant growing(Index start, Index step, Index nodes) {
  start = start > 0 ? start : std::min<Index>(200, (nodes + 4) / 5);
  step = step > 0 ? std::min(step, nodes) : std::min<Index>(100, (nodes + 9) / 10);
  return {{.start = start, .limit = nodes, .step = step}, 1 + (nodes - start + step - 1) / step};
}

void run(const Problem& problem, Variant& variant, Key key, Progress& progress) {
  variant.rmse.resize(variant.epochs);
  variant.seconds.resize(variant.epochs);
  double testing = 0;
  const auto record = [&](const TrainState<float>& state) {
    const Stopwatch watch;
    variant.rmse[state.history.size() - 1].push_back(
        problem.test_rmse(problem.averages ? state.average : state.parameters));
    variant.seconds[state.history.size() - 1].push_back(state.history.back().seconds - testing);
    testing += watch.seconds();
    progress.advance();
  };
  Vector<float> parameters = problem.model.initialize(key.child(0));
  const TrainResult result = std::visit(
      [&](const auto& loss) {
        return train(problem.model, parameters, problem.batches, variant.growth, loss,
                     Adam{.learning_rate = 0.005, .weight_decay = problem.weight_decay},
                     {.epochs = variant.epochs,
                      .key = key.child(1),
                      .on_epoch = record,
                      .average_parameters = problem.averages});
      },
      problem.loss);
  if (result.end == TrainEnd::diverged) {
    throw std::runtime_error(result.message);
  }
}

/// The mean over splits of growing's error over full size's, after each epoch.
Series relative_rmse(const Variant& variant, const Variant& full) {
  Series series{.name = fmt::format("from {} by {}", variant.growth.start, *variant.growth.step)};
  for (Index epoch = 0; epoch < variant.epochs; ++epoch) {
    std::vector<double> ratios = variant.rmse[epoch];
    std::transform(ratios.begin(), ratios.end(), full.rmse[epoch].begin(), ratios.begin(),
                   std::divides{});
    series.x.push_back(static_cast<double>(epoch + 1));
    series.y.push_back(mean(ratios));
  }
  return series;
}

void report(Program& program, const Arguments& arguments, const std::vector<Variant>& variants,
            const Variant& full, const std::vector<double>& baselines) {
  const Results results = program.results();
  const auto with_spread = [](const std::vector<double>& values) {
    return fmt::format("{:.4f} +- {:.4f}", mean(values), deviation(values));
  };
  const auto total = [](const std::vector<double>& values) {
    return mean(values) * static_cast<double>(values.size());
  };
  const auto store = [&](const Results& place, const Variant& variant, Index last) {
    place["rmse"] = mean(variant.rmse[last]);
    place["seconds"] = total(variant.seconds[last]);
  };
  results["baseline_rmse"] = mean(baselines);
  store(results["growing"], variants[0], variants[0].epochs - 1);
  store(results["full"], full, variants[0].epochs - 1);

  Table table({"growth", "epochs", "growing RMSE", "full RMSE", "relative", "growing s", "full s"});
  LinePlot plot{
      .title = "Test RMSE of growing over full size", .x = {"epoch"}, .y = {"relative RMSE"}};
  for (const Variant& variant : variants) {
    const Index last = variant.epochs - 1;
    const Series& ratio = plot.series.emplace_back(relative_rmse(variant, full));
    table.add({ratio.name, std::to_string(variant.epochs), with_spread(variant.rmse[last]),
               with_spread(full.rmse[last]), fmt::format("{:.4f}", ratio.y.back()),
               fmt::format("{:.1f}", total(variant.seconds[last])),
               fmt::format("{:.1f}", total(full.seconds[last]))});
    const Results entry = results["schedules"].append();
    entry["start"] = variant.growth.start;
    entry["step"] = *variant.growth.step;
    entry["relative_rmse"] = ratio.y.back();
    store(entry, variant, last);
  }
  program.say("{} items, {} splits.\n", full.growth.limit, baselines.size());
  program.print(table);
  program.say("\nBaseline, {}: RMSE {}",
              arguments.task == "one" ? "the training mean" : "the biases alone",
              with_spread(baselines));
  program.plot("relative_rmse", plot);
}

void compare(Program& program, const Arguments& arguments) {
  const Ratings data = read_ratings(
      arguments.ratings,
      {.separator = arguments.separator,
       .header = arguments.header.empty() ? std::nullopt : std::optional(arguments.header == "yes"),
       .text_ids = arguments.text_ids,
       .columns = arguments.columns});
  const bool one = arguments.task == "one";
  const std::optional<Index> target = data.items.find(arguments.target);
  if (one && !target) {
    throw std::runtime_error(
        fmt::format("no one rated the item '{}'; choose another with --target", arguments.target));
  }
  if (arguments.nodes > data.items.size()) {
    throw std::runtime_error(
        fmt::format("--nodes is {}, but there are {} items", arguments.nodes, data.items.size()));
  }
  const Index nodes =
      arguments.nodes > 0 ? arguments.nodes : std::min<Index>(data.items.size(), one ? 1000 : 2000);
  if (arguments.sweep && nodes <= 300) {
    throw std::runtime_error(
        fmt::format("--sweep starts at up to 300 items, but there are {}", nodes));
  }
  if (arguments.start > nodes) {
    throw std::runtime_error(
        fmt::format("--start is {}, above the full size of {}", arguments.start, nodes));
  }
  const Index splits = arguments.splits > 0 ? arguments.splits : one ? 20 : 2;
  program.show_notes(data.notes);

  std::vector<Variant> variants;
  for (const Index start :
       arguments.sweep ? std::vector<Index>{200, 300} : std::vector{arguments.start}) {
    for (const Index step :
         arguments.sweep ? std::vector<Index>{100, 75, 50, 25} : std::vector{arguments.step}) {
      variants.push_back(growing(start, step, nodes));
    }
  }
  // One run at full size serves them all: each is compared with it after as many epochs.
  Variant full = growing(nodes, 1, nodes);
  Index epochs = 0;
  for (const Variant& variant : variants) {
    full.epochs = std::max(full.epochs, variant.epochs);
    epochs += variant.epochs;
  }
  std::vector<double> baselines;
  {
    Progress progress("training", static_cast<double>(splits * (epochs + full.epochs)));
    for (Index split = 0; split < splits; ++split) {
      const Key key = Key{program.seed()}.child(split);
      const Problem problem = one ? one_item_problem(data, *target, nodes, key.child(0))
                                  : all_items_problem(data, nodes, key.child(0));
      baselines.push_back(problem.baseline_rmse);
      for (Variant& variant : variants) {
        run(problem, variant, key.child(1), progress);
      }
      run(problem, full, key.child(1), progress);
    }
  }
  report(program, arguments, variants, full, baselines);
}

}  // namespace graphonet::examples::movielens

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("movielens",
                  "Predicts ratings on a growing graph of items, against one of full size.");
  program.with_seed().with_threads().with_out().with_json();
  movielens::Arguments arguments;
  program
      .option("--ratings", arguments.ratings,
              "A table of user, item and rating, such as MovieLens's u.data")
      .required();
  program.option("--task", arguments.task, "Predict one item's ratings, as the paper does, or all")
      .choices({"one", "all"});
  program.option("--target", arguments.target, "That one item's id");
  program.option("--start", arguments.start, "The first number of items; 0 for up to 200")
      .at_least(0);
  program.option("--step", arguments.step, "Items added after each epoch; 0 for up to 100")
      .at_least(0);
  program
      .option("--nodes", arguments.nodes,
              "The full number of items; 0 for up to 1000 (one) or 2000 (all)")
      .between(0, movielens::most_nodes);
  program
      .option("--splits", arguments.splits, "Random splits to average; 0 for 20 (one) or 2 (all)")
      .at_least(0);
  program.flag("--sweep", arguments.sweep, "Start from 200 and 300, with steps of 25 to 100")
      .excludes("--start")
      .excludes("--step");
  program.option("--separator", arguments.separator, "What stands between the table's fields");
  program.option("--header", arguments.header, "Whether a header names its columns")
      .choices({"yes", "no"});
  program.option("--columns", arguments.columns, "Its columns of user, item and rating, from 0");
  program.flag("--text-ids", arguments.text_ids, "Take every id as text");
  return program.run(argc, argv, [&] { movielens::compare(program, arguments); });
}
