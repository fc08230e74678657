#pragma once

#include <filesystem>
#include <graphonet/tasks/fit_result.hpp>
#include <string>
#include <support/program.hpp>
#include <vector>

namespace graphonet::examples::fit_program {

/// The flags for the training and for the files that it writes, which `fit` and `distributed`
/// share.
class TrainingFlags {
 public:
  /// If the program `searches` under some flags, a trial is saved beside the checkpoint.
  TrainingFlags(Program& program, bool searches) {
    program
        .option("--training", training_,
                "What each step sees; by default growing, or for graphs full")
        .choices(choice_names(Training{}));
    program
        .option("--link-score", link_score_,
                "What scores a pair of nodes; by default dot for a ranking, or else mlp")
        .choices(choice_names(PairScore{}));
    program
        .option("--node-rows", node_rows_,
                "Where only edges have features, whether each node gets a learnt row; by default a "
                "trial decides")
        .choices({"yes", "no"});
    program.option("--top", given_.top, "How many missing links --output lists").between(1, 1e7);
    program
        .option("--size", given_.size,
                "The nodes, seeds, graphs or links of a batch, or the most nodes for growing; 0 "
                "chooses")
        .at_least(0);
    program
        .option(
            "--epochs", given_.epochs,
            "The most. Each is a step on the full graph, ten on samples, or a pass over all graphs")
        .at_least(1);
    program
        .option("--patience", given_.patience,
                "Stop after this many validations without a gain; 0 chooses")
        .at_least(0);
    program.option("--runs", given_.runs, "How often to train, with seeds counting up")
        .between(1, 1000);
    program.output("--save", save_,
                   "Write the model that validates best here; predict runs it on the raw files");
    program.output("--output", output_,
                   "Write its predictions, or the likeliest missing links, here as CSV");
    program.output(
        "--checkpoint", given_.checkpoint,
        "Save here after each epoch, and resume if it exists; later runs add .2, .3 and so on",
        [this, &program, searches] {
          std::vector<std::filesystem::path> later;
          if (searches && (program.given("--search") || program.given("--search-trials"))) {
            later.emplace_back(given_.checkpoint.string() + ".trial");
          }
          for (Index run = 1; run < given_.runs; ++run) {
            later.push_back(given_.checkpoint_of(run));
          }
          return later;
        });
  }
  TrainingFlags(const TrainingFlags&) = delete;
  TrainingFlags& operator=(const TrainingFlags&) = delete;

  /// `options`, with what the user gave. Call it inside `Program::run`.
  FitOptions added_to(FitOptions options) const {
    options.link_score = choice_called<PairScore>(link_score_);
    options.training = choice_called<Training>(training_);
    if (!node_rows_.empty()) {
      options.node_rows = node_rows_ == "yes";
    }
    options.size = given_.size;
    options.epochs = given_.epochs;
    options.patience = given_.patience;
    options.runs = given_.runs;
    options.checkpoint = given_.checkpoint;
    options.top = given_.top;
    options.predicts = !output_.empty();
    return options;
  }

  /// Writes the model and the predictions, if they were asked for.
  void write(const Program& program, const FitResult& result) const {
    if (!save_.empty()) {
      result.model.save(save_);
    }
    if (!output_.empty()) {
      program.show_notes(result.predictions.notes);
      result.predictions.write_csv(output_);
    }
  }

 private:
  std::string training_;
  std::string link_score_;
  std::string node_rows_;
  FitOptions given_;
  std::filesystem::path save_;
  std::filesystem::path output_;
};

}  // namespace graphonet::examples::fit_program
