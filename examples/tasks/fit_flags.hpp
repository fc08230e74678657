#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <support/read_flags.hpp>
#include <tasks/files.hpp>
#include <tasks/network_task.hpp>
#include <tasks/plan.hpp>

namespace graphonet::examples {

/// A network, and the settings of its optimiser.
struct Recipe {
  Network network{};
  double learning_rate = 0.01;
  double weight_decay = 0;

  /// As the flags that give it.
  std::string flags() const {
    return fmt::format(
        "--model {} --layers {} --width {} --dropout {} --norm {}{} --learning-rate {} "
        "--weight-decay {}",
        network.model, network.layers, network.width, network.dropout, network.norm,
        network.residual ? " --residual" : "", learning_rate, weight_decay);
  }
};

/// What suits `data`, with the convolution `model` if that is not empty. Many features say most of
/// a node themselves, and need a guard against overfitting and, given the labels to train it, a
/// path around the graph. A few leave more to the graph, into which a filter sees twice as far.
inline Recipe default_recipe(const NodeData& data, const std::string& model) {
  const bool has_many_features = data.input.cols() > 100;
  const bool filters =
      model.empty() ? !has_many_features && suits_random_subsets(data) : model == "filter";
  Recipe recipe{.learning_rate = filters && !has_many_features ? 0.03 : 0.01,
                .weight_decay = data.input.is_sparse() ? 5e-4 : 0};
  if (has_many_features) {
    recipe.network.dropout = data.has_few_labels() ? 0.5 : 0.2;
  }
  if (filters) {
    recipe.network.model = "filter";
    recipe.network.width = 32;
  } else if (!model.empty()) {
    recipe.network.model = model;
  } else if (!data.has_few_labels()) {
    recipe.network.norm = "layer";
    recipe.network.residual = true;
  }
  return recipe;
}

/// The flags for the data and the model, which `fit` and `race` share.
class FitFlags {
 public:
  /// Offers the flags. Without `--graph`, those that describe a file or a model are refused.
  FitFlags(Program& program, const std::string& graph_help)
      : program_(program),
        graph_argument_(program.option("--graph", graph_, graph_help)),
        reading_(program) {
    Network& network = given_.network;
    for (Argument argument :
         {program.flag("--undirected", undirected_, "Add each missing reverse edge"),
          program.option("--split", split_, "Which of the file's splits, or which random one")
              .at_least(0),
          program.option("--task", task_, "What has the labels").choices({"nodes"}),
          program
              .option("--model", model_,
                      "The convolution. Without this, it and the settings below suit the data")
              .choices({"filter", "gcn", "sage", "gat", "gcnii", "gin"}),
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
  bool has_graph() const { return !graph_.empty(); }
  DatasetOptions reading() const { return reading_.options(); }

  /// Reads the files, and shows what was assumed of them.
  std::shared_ptr<const NodeData> load(Key key) const {
    DatasetOptions options = reading();
    options.keep_sparse = true;
    options.edges.duplicates = DuplicatePolicy::keep;  // As `predict` does.
    const auto data = std::make_shared<NodeData>(
        prepare_nodes(read_dataset(graph_, options), undirected_, split_, key));
    sample_validation(*data);
    show_notes(data->notes);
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
  Recipe recipe_for(const NodeData& data) const {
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
  Program& program_;
  std::filesystem::path graph_;
  Argument graph_argument_;
  ReadFlags reading_;
  bool undirected_ = false;
  Index split_ = 0;
  std::string task_ = "nodes";
  std::string model_;
  Recipe given_;
};

}  // namespace graphonet::examples
