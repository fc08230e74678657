#pragma once

#include <algorithm>
#include <graphonet/train/collection_source.hpp>
#include <graphonet/train/link_source.hpp>
#include <memory>
#include <numeric>
#include <span>
#include <support/require.hpp>
#include <tasks/plan.hpp>
#include <tasks/recipe.hpp>

// A task and a plan for each thing that may have the labels.
namespace graphonet::examples::fit {

struct Job {
  Task task;
  Plan plan;
};

/// The user's files, and for links the source that has split them.
struct Problem {
  std::shared_ptr<const TaskData> data;
  std::optional<LinkSource<float>> links{};
  Batch<float> held_out{};  ///< The pairs for validation, and then those for the test.
};

/// Gives `data` the held-out pairs as its rows, if its task is links.
inline Problem make_problem(const std::shared_ptr<TaskData>& data, Key key) {
  if (data->domain != DomainKind::pairs) {
    return {data};
  }
  const LinkSource links(data->graph, data->nodes.values, {.key = key});
  const Batch<float> test = links.test();
  Batch<float> both = links.validation();
  both.edge_features = data->edges.values;
  std::vector<Pair>& pairs = both.pairs.begin()->second;
  const std::vector<Pair>& later = test.pairs.begin()->second;
  pairs.insert(pairs.end(), later.begin(), later.end());
  data->target.resize(std::ssize(pairs), 1);
  data->target << both.target, test.target;
  for (Index row = 0; row < std::ssize(pairs); ++row) {
    (row < both.target.rows() ? data->split.validation : data->split.test).push_back(row);
  }
  return {data, links, both};
}

inline Job graph_job(const std::shared_ptr<const TaskData>& data, const Network& network,
                     Plan plan) {
  const std::vector<Index>& training = data->split.train;
  const Index per_batch =
      plan.size > 0 ? plan.size : std::clamp<Index>(std::ssize(training) / 256, 32, 128);
  const CollectionSource source =
      for_network(CollectionSource(data->graph, data->nodes.values, data->target,
                                   data->training_weights(), {.graphs_per_batch = per_batch}),
                  *data, network);
  Task task = network_task(data, network, [&](const Model<float>& model) -> Predictor {
    return [source, workspace = std::make_shared<Workspace<float>>(model)](
               const Vector<float>& parameters, const std::vector<Index>& graphs) {
      constexpr Index at_once = 128;
      Matrix<float> output(std::ssize(graphs), workspace->model().output_width());
      for (Index first = 0; first < output.rows(); first += at_once) {
        const Index count = std::min(at_once, output.rows() - first);
        const Batch<float> batch = source.batch(std::span(graphs).subspan(first, count));
        workspace->bind_batch(batch);
        output.middleRows(first, count) = workspace->predict(parameters, batch.input);
      }
      return output;
    };
  });
  task.nodes = data->graph.graph_count();
  task.source = [any = TaskSource(source, source.max_nodes(), 0)](Method) { return any; };
  std::vector<Index> sizes = graph_sizes(data->graph);
  std::ranges::sort(sizes);
  plan.start = std::max<Index>(1, sizes[sizes.size() / 4]);
  plan.batches = 1 + (std::ssize(training) - 1) / per_batch;
  plan.size = 0;
  return {task, plan};
}

/// The same batch in every step.
struct WholeGraph {
  Batch<float> batch;

  Batch<float> operator()(Index /*nodes*/, Key /*key*/) const { return batch; }
  Settings settings() const {
    const auto digest = [](const Matrix<float>& all) { return settings_digest(all.reshaped()); };
    return {{"target", digest(batch.target)},
            {"weights", digest(batch.weights)},
            {"input", digest(batch.input.to_dense())},
            {"edge_features", digest(batch.edge_features.to_dense())}};
  }
};

inline Job edge_job(const std::shared_ptr<const TaskData>& data, const Network& network,
                    const Plan& plan) {
  WholeGraph source{data->whole()};
  source.batch.target = data->target;
  source.batch.weights = data->training_weights();
  Task task = network_task(data, network, [&](const Model<float>& model) {
    return predictor(model, source.batch, false);
  });
  task.nodes = data->graph.edge_count();
  task.source = [any = TaskSource(source, data->graph.size(), 0)](Method) { return any; };
  return {task, plan};
}

inline Job link_job(const Problem& problem, const Network& network, Plan plan) {
  const LinkSource source = for_network(*problem.links, *problem.data, network);
  Task task = network_task(problem.data, network, [&](const Model<float>& model) {
    return predictor(model, problem.held_out, false);
  });
  task.description = "Links between the nodes";
  task.source = [any = TaskSource(source, source.max_nodes(), 0)](Method) { return any; };
  plan.size = plan.size > 0 ? plan.size : std::clamp<Index>(source.max_nodes() / 2, 1, 1 << 16);
  return {task, plan};
}

/// `plan` has what the user chose.
inline Job make_job(const Problem& problem, const Recipe& recipe, Plan plan) {
  const std::shared_ptr<const TaskData>& data = problem.data;
  plan.learning_rate = recipe.learning_rate;
  plan.weight_decay = recipe.weight_decay;
  plan.domain = data->domain;
  const bool is_full = plan.method == Method::full;
  require(is_full || data->domain == DomainKind::nodes ||
              (data->domain == DomainKind::graphs && plan.method == Method::growing),
          "--training {} is not offered for {}", name_of(plan.method), data->task_name());
  if (data->domain == DomainKind::graphs) {
    return graph_job(data, recipe.network, plan);
  }
  if (data->domain == DomainKind::pairs) {
    return link_job(problem, recipe.network, plan);
  }
  require(!is_full || plan.size == 0, "--training full has no --size for {}", data->task_name());
  if (data->domain == DomainKind::edges) {
    return edge_job(data, recipe.network, plan);
  }
  plan.size = plan.size > 0 ? plan.size : usual_size(*data, recipe.network, plan.method);
  return {node_task(data, recipe.network), plan};
}

}  // namespace graphonet::examples::fit
