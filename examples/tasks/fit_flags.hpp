#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <support/read_flags.hpp>
#include <support/require.hpp>
#include <tasks/files.hpp>
#include <tasks/plan.hpp>
#include <tasks/prepare_data.hpp>
#include <tasks/recipe.hpp>

namespace graphonet::examples {

/// The flags for the data and the model, which `fit` and `race` share.
class FitFlags {
 public:
  /// Offers the flags. Without `--graph`, those that describe a file or a model are refused.
  /// `tasks` are the choices of `--task`.
  FitFlags(Program& program, const std::string& graph_help, const std::vector<std::string>& tasks)
      : program_(program),
        graph_argument_(program.option("--graph", graph_, graph_help)),
        reading_(program),
        task_(tasks.size() == 1 ? tasks[0] : "") {
    Network& network = given_.network;
    for (Argument argument :
         {program.flag("--undirected", undirected_, "Add each missing reverse edge"),
          program.option("--split", split_, "Which of the file's splits, or which random one")
              .at_least(0),
          program.option("--task", task_, "What to predict; by default, what the labels suit")
              .choices(tasks),
          program.option("--metric", metric_, "The score that chooses the epoch and is reported")
              .choices({"accuracy", "macro_f1", "roc_auc", "average_precision", "hits@10",
                        "hits@20", "hits@50", "hits@100", "rmse", "mae"}),
          program.flag("--balance-classes", balances_classes_,
                       "Weigh each class alike in the loss"),
          program
              .option("--model", model_,
                      "The convolution. Without this, it and the settings below suit the data")
              .choices({"filter", "gcn", "sage", "gat", "gcnii", "gin", "gine"}),
          program.option("--layers", network.layers, "The number of convolutions").between(1, 1000),
          program.option("--width", network.width, "The features after each").between(1, 8192),
          program.option("--dropout", network.dropout, "The rate after each").between(0, 0.99),
          program.option("--norm", network.norm, "What follows each")
              .choices({"none", "batch", "layer"}),
          program.flag("--residual", network.residual, "Add a linear map of its input to each")}) {
      argument.needs("--graph");
    }
    program.option("--learning-rate", given_.learning_rate, "Adam's").positive();
    program.option("--weight-decay", given_.weight_decay, "Adam's").at_least(0);
  }

  void require_graph() { graph_argument_.required(); }
  Index split() const { return split_; }
  bool has_graph() const { return !graph_.empty(); }
  DatasetOptions reading() const { return reading_.options(); }

  /// Reads the files, and shows what was assumed of them.
  std::shared_ptr<TaskData> load(Key key) const {
    DatasetOptions options = reading();
    options.keep_sparse = options.keep_raw_columns = options.sort_ids = true;
    options.edges.duplicates = DuplicatePolicy::keep;  // As `predict` does.
    options.keep_edge_features = model_ == "gine";
    options.label_domain = task_.empty()       ? std::optional<DomainKind>()
                           : task_ == "edges"  ? DomainKind::edges
                           : task_ == "graphs" ? DomainKind::graphs
                                               : DomainKind::nodes;
    Dataset raw = read_dataset(graph_, options);
    if (const std::string heading = label_among_features(raw);
        !heading.empty() && task_ != "links") {
      options.label_heading = heading;
      raw = read_dataset(graph_, options);
    }
    const bool has_no_labels = raw.labels.classes.empty() && raw.labels.targets.size() == 0;
    const bool guesses_links =
        task_.empty() && has_no_labels && raw.label_domain == DomainKind::nodes;
    if (guesses_links) {
      raw.notes.emplace_back("there are no labels, so the task is to predict links; see --label");
    }
    const auto data =
        std::make_shared<TaskData>(prepare_data(std::move(raw),
                                                {.undirected = undirected_,
                                                 .split = split_,
                                                 .links = guesses_links || task_ == "links",
                                                 .several_labels = true,
                                                 .regression = options.regression == true},
                                                key));
    const std::vector<std::string> metrics = data->metrics();
    require(metric_.empty() || std::ranges::count(metrics, metric_) > 0,
            "--metric {} does not suit these labels; choose from {}", metric_,
            fmt::join(metrics, ", "));
    require(!balances_classes_ || (data->classes() > 0 && data->domain != DomainKind::pairs),
            "--balance-classes needs labels that are classes");
    require(model_ != "gine" || data->edges.values.cols() > 0,
            "--model gine needs features on the edges, but {} has none; try gin", graph_.string());
    data->metric = metric_.empty() ? data->metric : metric_;
    data->balances_classes = balances_classes_;
    if (data->domain == DomainKind::edges) {
      data->usage.metadata["edge_label"] = options.label_heading;
    }
    sort_by_name(data->nodes, data->usage.feature_columns);
    remember_reading(options, data->usage);
    sample_validation(*data);
    program_.show_notes(data->notes);
    return data;
  }

  /// `recipe`, with what the user gave in place of its own.
  Recipe adopt(Recipe recipe) const {
    const auto take = [&](const std::string& flag, auto& value, const auto& given) {
      value = program_.given(flag) ? given : value;
    };
    take("--layers", recipe.network.layers, given_.network.layers);
    take("--width", recipe.network.width, given_.network.width);
    take("--dropout", recipe.network.dropout, given_.network.dropout);
    take("--norm", recipe.network.norm, given_.network.norm);
    take("--residual", recipe.network.residual, given_.network.residual);
    take("--learning-rate", recipe.learning_rate, given_.learning_rate);
    take("--weight-decay", recipe.weight_decay, given_.weight_decay);
    return recipe;
  }

  /// Throws if the convolution cannot take the graph's weights.
  Recipe recipe_for(const TaskData& data) const {
    const Recipe recipe = adopt(default_recipe(data, model_));
    for (Index node = 0; recipe.network.reads_weights() && node < data.graph.size(); ++node) {
      if (std::ranges::any_of(data.graph.weights(node), [](float weight) { return weight < 0; })) {
        throw Error(fmt::format(
            "an edge to {:?} has a negative weight, which {} cannot normalise; --model sage "
            "ignores weights",
            data.ids[node], recipe.network.model));
      }
    }
    return recipe;
  }

 private:
  /// If `raw` has no labels, the heading of a feature that is plainly meant for them.
  static std::string label_among_features(const Dataset<float>& raw) {
    const bool has_labels = !raw.labels.classes.empty() || raw.labels.targets.size() > 0;
    for (const FeatureColumn& column : raw.feature_columns) {
      for (const char* const word : {"label", "Label", "LABEL", "class", "Class", "CLASS"}) {
        if (!has_labels && column.name == word &&
            std::ssize(column.categories) <= raw.graph.size() / 2 + 1) {
          return column.name;
        }
      }
    }
    return "";
  }

  Program& program_;
  std::filesystem::path graph_;
  Argument graph_argument_;
  ReadFlags reading_;
  std::string task_;
  bool undirected_ = false;
  Index split_ = 0;
  std::string metric_;
  bool balances_classes_ = false;
  std::string model_;
  Recipe given_;
};

}  // namespace graphonet::examples
