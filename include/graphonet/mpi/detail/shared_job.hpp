#pragma once

#include <functional>
#include <graphonet/io/detail/model_files/architecture.hpp>
#include <graphonet/mpi/detail/crew.hpp>
#include <graphonet/mpi/distribute.hpp>
#include <graphonet/tasks/detail/features_by_row.hpp>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

// The two ways in which ranks share a job of `fit`. Both are collective.
namespace graphonet::detail {

/// A rank's part of a graph, in every step.
struct OwnPartSource {
  Batch<float> batch;
  Model<float> model;
  Settings of_whole;  ///< So that a checkpoint suits any number of ranks.

  Batch<float> operator()(Index /*nodes*/, Key /*key*/) const { return batch; }
  const Model<float>& stand_in_for(const Model<float>& /*given*/) const { return model; }
  const Settings& settings() const { return of_whole; }
};

/// The model of rank 0, as a file would restore it. So all ranks have the very same program.
inline Model<float> model_from_root(Channel& channel, const Model<float>& own) {
  std::string written = channel.rank() == 0 ? architecture_json(own).dump() : "";
  list_from_root(channel, written);
  return parse_architecture<float>(parse_json(written));
}

/// Runs the model on a rank's part, and picks the rows that it owns.
inline Crew::Finder finder_on_part(const Model<float>& model,
                                   const mpi::DistributedBatch<float>& part) {
  const DomainPiece<float>& scored = *part.piece().find(model.output_domain());
  const auto row_of = std::make_shared<const NodeMap>(
      numbered(std::span(scored.numbers).first(scored.owned), scored.whole));
  const auto workspace = std::make_shared<Workspace<float>>(model);
  workspace->bind_batch(part.batch());
  return [=, input = part.batch().input](const Vector<float>& parameters,
                                         const std::vector<Index>& rows) {
    FoundRows found;
    std::vector<Index> own;
    for (Index place = 0; place < std::ssize(rows); ++place) {
      if (const Index row = row_of->find(rows[place]); row >= 0) {
        found.places.push_back(place);
        own.push_back(row);
      }
    }
    found.values = workspace->predict(parameters, input)(own, Eigen::indexing::all);
    return found;
  };
}

/// `data` without what the ranks now hold: its features and, unless it `keeps_edges`, its edges.
inline std::shared_ptr<const TaskData> without_inputs(const TaskData& data, bool keeps_edges) {
  const auto rest = std::make_shared<TaskData>(data);
  rest->graph = keeps_edges ? data.graph : from_edges<float>(data.graph.size(), {});
  rest->nodes.values = data.nodes.values.select({});
  rest->edges.values = data.edges.values.select({});
  return rest;
}

/// Partitions the graph of `job`, which only rank 0 has, and leaves every rank a job on its part.
/// On rank 0, the nodes' features may come `by_row`.
inline Crew partition_job(const mpi::Communicator& ranks, Job& job, const FitOptions& options,
                          const FeaturesByRow* by_row) {
  Channel& channel = ranks.channel();
  Task& task = job.task;
  const Model<float> model = model_from_root(channel, task.model);
  const Batch<float> whole = job.data ? labeled_whole(*job.data, model) : Batch<float>();
  const mpi::DistributedBatch<float> part = distribute_batch<float>(
      ranks, model, whole, by_row != nullptr ? NodeReader<float>(std::cref(*by_row)) : nullptr);
  OwnPartSource source{part.batch(), model, part.settings()};
  if (job.data) {
    if (!options.checkpoint.empty()) {
      source.of_whole["input"] =
          text("the fingerprint ",
               by_row != nullptr ? by_row->fingerprint() : fingerprint(whole.input, 0, 0, 1));
    }
    job.data = without_inputs(*job.data, options.predicts && job.plan.task == TaskKind::edges);
  } else {
    task.model = model;
  }
  from_root(channel, task.loss);
  from_root(channel, task.score_scale);
  task.source = [source, nodes = part.piece().domains[0].whole](Training /*full*/) {
    return TaskSource(source, nodes, 0);
  };
  return {ranks, finder_on_part(model, part), true};
}

/// Every rank has the whole `job`. Throws unless their data is the same.
inline Crew replicate_job(const mpi::Communicator& ranks, const Job& job) {
  Batch<float> whole = job.data->whole();
  whole.target = job.data->target;
  for (const auto& [name, digest] : batch_settings(whole)) {
    require_same_as_root(ranks.channel(), "have read different data", text(name, ' ', digest));
  }
  const auto find = [ranks, predict = job.task.predict](const Vector<float>& parameters,
                                                        const std::vector<Index>& rows) {
    const auto [first, count] = ranks.share(std::ssize(rows));
    FoundRows found{std::vector<Index>(count)};
    std::iota(found.places.begin(), found.places.end(), first);
    if (count > 0) {
      found.values = predict(parameters, {rows.begin() + first, rows.begin() + first + count});
    }
    return found;
  };
  return {ranks, find, false};
}

}  // namespace graphonet::detail
