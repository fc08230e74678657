#pragma once

#include <chrono>
#include <filesystem>
#include <graphonet/tasks/detail/search/searcher.hpp>
#include <graphonet/tasks/search_options.hpp>
#include <utility>

namespace graphonet {

namespace detail {

inline void require_sound(const SearchOptions& budget) {
  require(budget.seconds || budget.trials, "a search needs a budget of `seconds` or of `trials`");
  require_positive("the search", "trials", budget.trials.value_or(1));
  for (const double amount : {budget.seconds.value_or(1), budget.megabytes.value_or(1)}) {
    require(is_positive(amount), "the search is given ", amount,
            " seconds or megabytes; it needs a positive number");
  }
}

template <class = void>
SearchResult search_dataset(Dataset<double> raw, const SearchOptions& budget,
                            const FitOptions& options,
                            std::chrono::steady_clock::time_point start) {
  require_sound(budget);
  require_sound(options);
  // The first trial is saved before the search is.
  FitOptions preparing = options;
  if (!saved_settings(options.checkpoint)) {
    preparing.checkpoint = trial_checkpoint(options.checkpoint);
  }
  const Preparation how =
      choose_preparation(raw, preparing, budget.seconds.value_or(unbounded) / 4);
  return Searcher(prepare_task(std::move(raw), options, how), how, budget, options, start).run();
}

}  // namespace detail

/// `fit`, with the `Recipe` chosen by trial. It trains the default model, and then one candidate
/// after another until the `budget` is spent. A candidate goes on only while its validation score
/// is in the better half of those before it. The test rows are scored once, for the winner, which
/// `fit` repeats if it is given that recipe and the same seed.
///
/// What `options` set is the same in every candidate, and beside `own_model` only Adam's settings
/// vary. `on_start` is told of the default model, and the baseline is that model's. Under
/// `checkpoint` the search saves there and to that path with ".trial" added, and goes on if they
/// exist, with the same budget or another. Throws as `fit` does, unless the budget is positive, and
/// if no candidate can be trained.
template <Real T>
SearchResult search(Dataset<T> data, const SearchOptions& budget, const FitOptions& options = {}) {
  const auto start = std::chrono::steady_clock::now();
  return detail::search_dataset(detail::widened(std::move(data)), budget, options, start);
}

/// The same on files, which are read by `read_for_fit`. That counts as part of the time.
inline SearchResult search(const std::filesystem::path& graph, const DatasetOptions& reading,
                           const SearchOptions& budget, const FitOptions& options = {}) {
  const auto start = std::chrono::steady_clock::now();
  return detail::search_dataset(read_for_fit(graph, reading, options), budget, options, start);
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::search_dataset)
