#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <graphonet/mpi/detail/shared_job.hpp>
#include <graphonet/tasks/fit.hpp>
#include <optional>
#include <utility>

namespace graphonet {
namespace detail {

using DatasetReader = std::function<Dataset<double>()>;

/// What rank 0 has settled, once it has seen the data.
struct Briefing {
  Preparation how;
  Plan plan;
  bool partitions = false;
};

/// The data of `read`, prepared, unless it is given `by_row`.
inline Job leading_job(const DatasetReader& read, FeaturesByRow* by_row, const FitOptions& options,
                       Briefing& briefing) {
  std::shared_ptr<const TaskData> data;
  if (by_row != nullptr) {
    data = std::move(by_row->data);
    briefing.how = by_row->how;
  } else {
    Dataset<double> raw = read();
    briefing.how = choose_preparation(raw, options);
    data = prepare_task(std::move(raw), options, briefing.how);
  }
  Job job = make_job(data, choose_recipe(*data, options), options);
  // Refuses, as a plain fit does, a model that no file could hold.
  fitted_model(*data, job.task.model, job.task.model.initialize({}));
  if (data->task == TaskKind::nodes || data->task == TaskKind::edges) {
    Plan begun = job.plan;
    begun.begin(job.task);  // Growing may start with the whole graph.
    briefing.partitions = begun.training == Training::full;
    // Rounding differs with the number of ranks, and a long run magnifies that. The score of the
    // average varies far less, and so does the epoch at which it stops.
    begun.averages = true;
    job.plan = briefing.partitions ? begun : job.plan;
  }
  briefing.plan = job.plan;
  return job;
}

inline FitResult lead_fit(const mpi::Communicator& ranks, const DatasetReader& read,
                          std::optional<FeaturesByRow> by_row, const FitOptions& options) {
  Briefing briefing;
  Job job = leading_job(read, by_row ? &*by_row : nullptr, options, briefing);
  from_root(ranks.channel(), briefing);
  const Crew crew = briefing.partitions
                        ? partition_job(ranks, job, options, by_row ? &*by_row : nullptr)
                        : replicate_job(ranks, job);
  by_row.reset();
  crew.lead(job);
  RowPredictor predict = std::bind_front(&Crew::predict, &crew);
  if (briefing.partitions) {
    job.outputs = predict;
    predict = with_one_logit(*job.data, job.task.model, predict);
  }
  score_by(job.task, job.data, predict);
  FitResult result = train_runs(job, options, briefing.how);
  crew.dismiss();
  return result;
}

inline void serve_fit(const mpi::Communicator& ranks, const DatasetReader& read,
                      const FitOptions& options) {
  Briefing briefing;
  from_root(ranks.channel(), briefing);
  if (briefing.partitions) {
    Job job{.plan = briefing.plan, .task = {.model = Model<float>(1)}};
    const Crew crew = partition_job(ranks, job, options, nullptr);
    crew.serve(job);
    return;
  }
  const std::shared_ptr<const TaskData> data = prepare_task(read(), options, briefing.how);
  const Job job = make_job(data, choose_recipe(*data, options), options);
  replicate_job(ranks, job).serve(job);
}

/// Only rank 0 calls `open_by_row`.
inline std::optional<FitResult> fit_jointly(
    const mpi::Communicator& ranks, const DatasetReader& read, const FitOptions& options,
    const std::function<std::optional<FeaturesByRow>()>& open_by_row) {
  return ranks.together([&]() -> std::optional<FitResult> {
    if (ranks.rank() > 0) {
      serve_fit(ranks, read, options);
      return std::nullopt;
    }
    require_plain_fit(options);
    return lead_fit(ranks, read, open_by_row(), options);
  });
}

}  // namespace detail

namespace mpi {

/// `graphonet::fit` on all ranks at once, with the data that `read()` gives.
///
/// - Where each step takes the whole graph, for labels on nodes or edges, the graph is partitioned
///   as by `distribute`. Only rank 0 then calls `read`, and it frees what the others take.
/// - Otherwise every rank calls `read`, and each draws batches of its own.
///
/// Rank 0 alone calls `on_start` and `on_epoch`, reads and writes the checkpoint, and gets the
/// result, which has no baseline. A checkpoint resumes on any number of ranks. Collective. If any
/// rank throws, all do, as they do if they have read different data.
template <std::invocable Read>
std::optional<FitResult> fit(const Communicator& ranks, const Read& read,
                             const FitOptions& options = {}) {
  return detail::fit_jointly(
      ranks, [&] { return detail::widened(read()); }, options, [] { return std::nullopt; });
}

/// The same on files, which are read by `read_for_fit`. Under `Training::full`, features in an NPY
/// file of their own are read a few rows at a time, so that no rank holds them all.
inline std::optional<FitResult> fit(const Communicator& ranks, const std::filesystem::path& graph,
                                    DatasetOptions reading = {}, const FitOptions& options = {}) {
  bool is_older =
      ranks.together([&] { return ranks.rank() == 0 && detail::resumes_older_release(options); });
  detail::from_root(ranks.channel(), is_older);
  reading.weight_by_place |= is_older;
  reading.one_sided |= is_older;
  return detail::fit_jointly(
      ranks, [&] { return read_for_fit(graph, reading, options); }, options,
      [&] {
        return options.training == Training::full && !options.node_rows && !is_older
                   ? detail::FeaturesByRow::open(graph, reading, options)
                   : std::nullopt;
      });
}

}  // namespace mpi
}  // namespace graphonet
