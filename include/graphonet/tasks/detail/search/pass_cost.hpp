#pragma once

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <graphonet/program/detail/plan.hpp>
#include <graphonet/tasks/plan.hpp>
#include <map>
#include <utility>

// What training a network would take, read off its plan before anything is allocated.
namespace graphonet::detail {

/// Of a pass forward and backward over all the data.
struct PassCost {
  double work = 0;  ///< About the numbers that it moves. Only the ratio of two has a meaning.
  double buffer_bytes = 0;     ///< Of a collection, only one batch is held.
  double parameter_bytes = 0;  ///< With the optimiser's copies.
};

/// About how many rows `domain` has on all of `data`.
inline double rows_on(const TaskData& data, const Domain& domain) {
  switch (domain.kind) {
    case DomainKind::nodes:
      return static_cast<double>(data.graph.size());
    case DomainKind::edges:
    case DomainKind::listed_edges:
      return static_cast<double>(data.graph.entries() + data.graph.size());
    case DomainKind::pairs:
      return static_cast<double>(std::min<Index>(data.graph.entries(), 1 << 17));
    case DomainKind::graphs:
      return static_cast<double>(data.graph.graph_count());
    case DomainKind::stored_entries:
      return static_cast<double>(signal_of(data.nodes.values).stored());
    default:
      return static_cast<double>(std::max<Index>(domain.rows, 1));
  }
}

/// `size` is the user's, or 0.
template <class = void>
PassCost pass_cost(const Model<float>& model, const TaskData& data, Index size) {
  Network network = data_of(model).program;
  add_exits(network);
  Request request{.training = true, .recomputes = true, .finds_parameter_gradient = true};
  request.is_sparse.resize(network.inputs.size());
  request.is_sparse[0] = data.nodes.values.is_sparse() ? 1 : 0;
  request.is_seeded.resize(ExitPlaces(network).layers);
  request.is_seeded[0] = 1;
  const PassPlan plan = make_plan(network, request);
  const Program& program = plan.program;
  const auto numbers = [&](Index value) {
    return rows_on(data, program.domain_of(value)) * static_cast<double>(program[value].width);
  };
  PassCost cost;
  std::map<std::pair<Index, Index>, double> buffers;
  for (const Step& step : plan.steps) {
    for (const Index value : step.members) {
      const Record& record = program[value];
      const auto width = static_cast<double>(record.width);
      // A dense product does about 32 multiplications in the time that another kernel moves one.
      cost.work += record.kind == "linear" || record.kind == "outer"
                       ? numbers(record.inputs[0]) * width / 32
                   : record.kind == "sparse_product" ? numbers(record.inputs[0]) * width / 4
                   : record.convention               ? rows_on(data, Domain::edges()) * width / 4
                                                     : numbers(value) / 4;
      if (const Home& home = plan.homes[value]; home.storage == Storage::buffer) {
        double& held = buffers[{home.pool, home.place}];
        held = std::max(held, numbers(value));
      }
    }
  }
  const double share = data.task != TaskKind::graphs
                           ? 1
                           : std::min(1.0, static_cast<double>(graphs_per_batch(data, size)) /
                                               static_cast<double>(data.graph.graph_count()));
  constexpr double copies_of_parameters = 10;
  const double weights = copies_of_parameters * static_cast<double>(model.parameter_count());
  cost.work += weights / 4;
  cost.parameter_bytes = weights * sizeof(float);
  for (const auto& buffer : buffers) {
    cost.buffer_bytes += share * buffer.second * sizeof(float);
  }
  return cost;
}

/// The share of all the data that the largest step of `plan` on `source` may take.
inline double largest_share(const Plan& plan, const TaskSource& source) {
  const bool grows = plan.training == Training::growing;
  if (plan.task == TaskKind::graphs || plan.training == Training::full ||
      (grows && plan.size == 0)) {
    return 1;
  }
  const BatchSize largest = grows
                                ? BatchSize{std::min(plan.size, source.max_nodes()), BatchSize::all}
                                : plan.schedule(source)({});
  return source.erased().cost
             ? source.erased().share(largest)
             : static_cast<double>(largest.nodes) / static_cast<double>(source.max_nodes());
}

/// The machine's memory, or on Linux that of the process's container if it has less.
inline double memory_bytes() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const char* limit :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double most = 0; std::ifstream(limit) >> most) {
      bytes = std::min(bytes, most);
    }
  }
  return bytes;
}

}  // namespace graphonet::detail
