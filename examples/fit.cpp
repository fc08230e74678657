// From a user's files to a trained model, with its score beside one that ignores the graph.

#include <fit/report.hpp>
#include <fit/searching.hpp>
#include <fit/training_flags.hpp>
#include <graphonet/tasks/fit.hpp>

namespace graphonet::examples::fit_program {

/// With a `budget` it searches, and reports on that.
FitResult fit_with_progress(Program& program, const FitFlags& flags, FitOptions options,
                            std::optional<SearchOptions> budget) {
  FitWatch watch(program, options);
  if (!budget) {
    return fit(flags.graph(), flags.reading(), options);
  }
  budget->on_progress = [&](const SearchProgress& now) {
    show_progress(watch.bar("search", 1), *budget, now);
  };
  SearchResult found = search(flags.graph(), flags.reading(), *budget, options);
  watch.clear();
  report_search(program, found);
  return std::move(found.fit);
}

}  // namespace graphonet::examples::fit_program

int main(int argc, char** argv) {
  using namespace graphonet;
  using namespace graphonet::examples;
  Program program("fit",
                  "Trains a network to predict the labels of nodes, edges or graphs, or missing "
                  "links, and scores it beside one that ignores the graph.");
  program.with_seed().with_threads().with_out().with_json();
  FitFlags flags(program, "Your graph or collection of graphs, in any format",
                 choice_names(TaskKind{}));
  flags.require_graph();
  fit_program::SearchFlags searching(program);
  fit_program::TrainingFlags training(program, true);
  return program.run(argc, argv, [&] {
    const FitOptions options = training.added_to(flags.options());
    const FitResult result =
        fit_program::fit_with_progress(program, flags, options, searching.budget());
    training.write(program, result);
    fit_program::report(program, result, options);
  });
}
