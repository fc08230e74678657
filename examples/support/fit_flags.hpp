#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <graphonet/tasks/read_for_fit.hpp>
#include <string>
#include <support/read_flags.hpp>

namespace graphonet::examples {

/// `recipe` as the flags that give it.
inline std::string flags_of(const Recipe& recipe) {
  return fmt::format(
      "--model {} --layers {} --width {} --dropout {}{} --norm {}{} --learning-rate {} "
      "--weight-decay {}",
      choice_name(recipe.model), recipe.layers, recipe.width, recipe.dropout,
      recipe.input_dropout > 0 ? fmt::format(" --input-dropout {}", recipe.input_dropout) : "",
      choice_name(recipe.norm), recipe.residual ? " --residual" : "", recipe.learning_rate,
      recipe.weight_decay);
}

/// The same of all that `fit` has settled about the model and its training.
inline std::string flags_of(const FitSetup& setup) {
  const char* const rows = !setup.node_rows   ? ""
                           : *setup.node_rows ? " --node-rows yes"
                                              : " --node-rows no";
  return flags_of(setup.recipe) + rows + " --training " + choice_name(setup.training);
}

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
    for (Argument argument :
         {program.flag("--undirected", options_.undirected, "Add each missing reverse edge"),
          program
              .option("--split", options_.split, "Which of the file's splits, or which random one")
              .at_least(0),
          program.option("--task", task_, "What to predict; by default, what the labels suit")
              .choices(tasks),
          program.option(
              "--metric", options_.metric,
              "The score that chooses the epoch and is reported: accuracy, macro_f1, roc_auc, "
              "average_precision, hits@10, 20, 50 or 100, recall@K, rmse or mae"),
          program.flag("--balance-classes", options_.balance_classes,
                       "Weigh each class alike in the loss"),
          program
              .option("--model", model_,
                      "The convolution. Without this, it and the settings below suit the data")
              .choices(choice_names(Convolution{})),
          program.option("--layers", given_.layers, "The number of convolutions").between(1, 1000),
          program.option("--width", given_.width, "The features after each").between(1, 8192),
          program.option("--dropout", given_.dropout, "The rate after each").between(0, 0.99),
          program.option("--input-dropout", given_.input_dropout, "The rate on the nodes' features")
              .between(0, 0.99),
          program.option("--norm", norm_, "What follows each").choices(choice_names(Norm{})),
          program.flag("--residual", given_.residual,
                       "Add a linear map of its input to each; --residual=false forbids that")}) {
      argument.needs("--graph");
    }
    program.option("--learning-rate", given_.learning_rate, "Adam's").positive();
    program.option("--weight-decay", given_.weight_decay, "Adam's").at_least(0);
  }

  void require_graph() { graph_argument_.required(); }
  const std::filesystem::path& graph() const { return graph_; }
  DatasetOptions reading() const { return reading_.options(); }

  /// What the user gave. Call it inside `Program::run`.
  FitOptions options() const {
    const auto given = [&](const std::string& flag, auto value) {
      return program_.given(flag) ? std::optional(value) : std::nullopt;
    };
    FitOptions options = options_;
    options.task = choice_called<TaskKind>(task_);
    options.model = choice_called<Convolution>(model_);
    options.layers = given("--layers", given_.layers);
    options.width = given("--width", given_.width);
    options.dropout = given("--dropout", given_.dropout);
    options.input_dropout = given("--input-dropout", given_.input_dropout);
    options.norm = choice_called<Norm>(norm_);
    options.residual = given("--residual", given_.residual);
    options.learning_rate = given("--learning-rate", given_.learning_rate);
    options.weight_decay = given("--weight-decay", given_.weight_decay);
    options.seed = program_.seed();
    return options;
  }

 private:
  Program& program_;
  std::filesystem::path graph_;
  Argument graph_argument_;
  ReadFlags reading_;
  std::string task_;
  std::string model_;
  std::string norm_;
  FitOptions options_;
  Recipe given_;
};

}  // namespace graphonet::examples
