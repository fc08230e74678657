#pragma once

#include <graphonet/program/detail/exchanges.hpp>
#include <graphonet/program/detail/formulas.hpp>
#include <graphonet/program/detail/memory_plan.hpp>
#include <graphonet/program/detail/rewrites/batch_norms.hpp>
#include <graphonet/program/detail/rewrites/gradients.hpp>
#include <graphonet/program/detail/rewrites/hoist.hpp>
#include <graphonet/program/detail/rewrites/products.hpp>
#include <graphonet/program/detail/rewrites/sparse_inputs.hpp>
#include <graphonet/program/detail/rewrites/trim.hpp>
#include <utility>
#include <vector>

// From a program as it was written to the steps of one kind of pass.
namespace graphonet::detail {

/// What a pass is to do. Each request has a plan of its own.
struct Request {
  bool training = false;
  bool keeps_layers = false;  ///< Each layer's output is an exit.
  bool trims = false;
  bool hoists = false;
  bool is_partitioned = false;
  bool recomputes = false;  ///< See `Fuser`.
  bool finds_parameter_gradient = false;
  bool finds_input_gradients = false;
  bool is_plain = false;  ///< For tests: definitions run in place of kernels, and no product moves.
  std::vector<Index> is_sparse;   ///< By input.
  std::vector<Index> is_seeded;   ///< By output: whether the backward pass is given its gradient.
  std::vector<Index> is_watched;  ///< By value, or empty.

  bool goes_back() const { return finds_parameter_gradient || finds_input_gradients; }
  friend bool operator==(const Request&, const Request&) = default;
};

/// Where each thing that a pass gives lies among the exits. The model's own output is number 0.
struct ExitPlaces {
  explicit ExitPlaces(const Network& network)
      : layers(1 + std::ssize(network.outputs)),
        attention(layers + std::ssize(network.layers)),
        input_gradients(attention + std::ssize(network.layers)),
        end(input_gradients + std::ssize(network.inputs)) {}

  Index layers;
  Index attention;
  Index input_gradients;
  Index end;
};

/// A program in the order in which it runs, with a home for each value.
struct PassPlan {
  Program program;
  std::vector<Step> steps;
  std::vector<Home> homes;
  std::vector<Index> block_columns;  ///< As in `MemoryPlanner`, as is the next.
  std::vector<Index> slab_columns;
  std::vector<Index> kept_columns;  ///< As in `Fuser`.
  std::vector<Exchange> exchanges;  ///< By value, or empty unless the graph is partitioned.
};

/// Gives `network` all the exits that its forward pass can have. Values on edges leave in the order
/// in which the user listed them. Throws if an output lies on edges that a user does not list.
[[gnu::cold]] inline void add_exits(Network& network) {
  Emitter emit(network, operation_table);
  const ExitPlaces places(network);
  const auto leave = [&](Index value) {
    const RowSet rows = network.domain_of(value);
    if (rows.is_edges() && rows.loops == SelfLoops::as_given) {
      emit.layer = network[value].layer;
      value = emit("gather", {emit[value]},
                   {.link = Link::same_edge, .domain = network.domain(as_listed(rows))})
                  .value;
    } else if (rows.is_edges() && std::ssize(network.exits) < places.layers) {
      fail("an output of the model lies on the ", rows.text(),
           ", which are not the edges that a user lists");
    }
    network.exits.push_back(value);
  };
  leave(network.output());
  for (const NamedValue& output : network.outputs) {
    leave(output.value);
  }
  for (const LayerSpan& layer : network.layers) {
    leave(layer.output);
  }
  network.exits.resize(places.input_gradients, absent);
  for (Index value = 0; value < network.size(); ++value) {
    if (is_attention(network, value)) {
      network.exits[places.attention + network[value].layer] = value;
    }
  }
}

/// The forward pass, in operations that have derivatives. Up to the choice of exits it is the same
/// for every request, so that keeping an output changes no bit of another.
[[gnu::cold]] inline Program forward_program(const Network& network, const Request& request) {
  Program program = network;
  if (!request.is_watched.empty()) {
    program = mark(std::move(program), request.is_watched, "watch");
  }
  const ExitPlaces places(network);
  program = anchor_variables(drop_unused(std::move(program)));
  if (!request.is_plain && !request.training) {
    program = fold_batch_norms(std::move(program), places.layers);
  }
  program = expand(std::move(program), Expand::without_derivative, request.training);
  if (!request.is_plain) {
    program = fold_sums(cheapen_products(std::move(program)));
  }
  program = use_sparsity(expand_gradients(std::move(program), request.training), request.is_sparse);
  for (Index k = places.layers; k < places.input_gradients; ++k) {
    const bool is_kept =
        k < places.attention ? request.keeps_layers : request.goes_back() && !request.trims;
    program.exits[k] = is_kept ? program.exits[k] : absent;
  }
  program = drop_unused(share_equal(std::move(program)));
  return request.trims ? trim(std::move(program)) : program;
}

/// With the backward pass appended. The gradient of output k is given as one more input, after the
/// model's own. Those of the inputs are further exits, and so is each deposit.
[[gnu::cold]] inline Program add_backward(Program program, const Network& network,
                                          const Request& request) {
  Emitter emit(program, operation_table);
  const Index inputs = std::ssize(network.inputs);
  std::vector<Index> variables;
  for (Index value = 0; value < program.size(); ++value) {
    const Record& record = program[value];
    if (record.kind == "input"
            ? request.finds_input_gradients && request.is_sparse[record.first] == 0
            : record.kind == "parameter" && request.finds_parameter_gradient &&
                  !record.is_statistic) {
      variables.push_back(value);
    }
  }
  std::vector<Seed> seeds;
  for (Index k = 0; k < std::ssize(request.is_seeded); ++k) {
    if (const Term y = emit[program.exits[k]]; request.is_seeded[k] != 0) {
      // It counts as learnt, since it is new in every pass.
      const Term given =
          emit("input", {},
               {.first = inputs + k, .domain = y.domain(), .width = y.width(), .is_learnt = true});
      seeds.push_back({y.value, given.value});
    }
  }
  const std::vector<Index> gradients = differentiate(emit, seeds, variables);
  const ExitPlaces places(network);
  program.exits.resize(places.end, absent);
  for (Index k = 0; request.finds_input_gradients && k < inputs; ++k) {
    const Record& input = network[network.inputs[k].value];
    program.exits[places.input_gradients + k] =
        request.is_sparse[k] == 0 ? filled(emit, input.domain, input.width, 0).value : absent;
  }
  for (std::size_t k = 0; k < variables.size(); ++k) {
    const Term gradient = emit[gradients[k]];
    const Index first = program[variables[k]].first;
    if (gradient && program[variables[k]].kind == "parameter") {
      const Index row = program.domain(fixed_rows(1));
      program.exits.push_back(
          emit("deposit", {gradient}, {.first = first, .domain = row, .width = 1}).value);
    } else if (gradient) {
      const Index whole = program.domain_of(gradient.value).whole;
      program.exits[places.input_gradients + first] =
          whole == gradient.domain()
              ? gradient.value
              : emit("resize", {gradient}, {.domain = whole, .width = gradient.width()}).value;
    }
  }
  return program;
}

/// Gives a copy of its own to each exit that would lie in its user's memory, and to each input's
/// gradient, which is scaled where it lies. And tells hand-written layers what is to come.
[[gnu::cold]] inline void finish(Program& program, const ExitPlaces& places) {
  Emitter emit(program, operation_table);
  for (Index k = 0; k < std::min(places.end, std::ssize(program.exits)); ++k) {
    Index& exit = program.exits[k];
    if (exit != absent &&
        (k >= places.input_gradients || operation_of(program[exit]).work == Work::none)) {
      exit = (1 * emit[exit]).value;
    }
  }
  for (const Record& call : program.records) {
    for (Index value = 0; call.kind == "layer_gradient" && value < program.size(); ++value) {
      if (Record& layer = program.records[value];
          layer.kind == "layer" && layer.first == call.first) {
        layer.declared.runs_backward = true;
        layer.declared.needs_input_gradient |= call.declared.needs_input_gradient;
      }
    }
  }
}

/// What the forward exits depend on is the forward pass, and the rest the backward.
[[gnu::cold]] inline std::vector<Phase> find_phases(const Program& program,
                                                    const ExitPlaces& places,
                                                    const Request& request) {
  const std::vector<Index> uses = count_uses(program, places.input_gradients);
  const std::vector<Index> is_hoisted = find_hoisted(program, request.training);
  std::vector<Phase> phases(program.size());
  for (Index value = 0; value < program.size(); ++value) {
    phases[value] = uses[value] == 0                           ? Phase::backward
                    : request.hoists && is_hoisted[value] != 0 ? Phase::hoisted
                                                               : Phase::forward;
  }
  return phases;
}

/// `network` must have its exits. Throws as `differentiate` does.
[[gnu::cold]] inline PassPlan make_plan(const Network& network, const Request& request) {
  Program program = forward_program(network, request);
  if (request.goes_back()) {
    program = add_backward(std::move(program), network, request);
  }
  program =
      expand(std::move(program), request.is_plain ? Expand::everything : Expand::without_kernel,
             request.training);
  program = drop_unused(share_equal(std::move(program)));
  const ExitPlaces places(network);
  finish(program, places);
  std::vector<Exchange> exchanges;
  if (request.is_partitioned) {
    program = copy_fetched_inputs(std::move(program));
    exchanges = find_exchanges(program, network);
  }
  Fuser fuser(program, find_phases(program, places, request), request.recomputes);
  std::vector<Step> steps = fuser.steps();
  if (!request.is_plain) {
    FormulaMerger merger(program, steps);
    for (Step& step : steps) {
      merger.merge(step);
    }
  }
  PassPlan plan{std::move(program), std::move(steps)};
  MemoryPlanner memory(plan.program, plan.steps, request.goes_back());
  plan.homes = std::move(memory.homes);
  plan.block_columns = std::move(memory.block_columns);
  plan.slab_columns = std::move(memory.slab_columns);
  plan.kept_columns = std::move(fuser.kept_columns);
  exchanges.resize(request.is_partitioned ? plan.program.size() : 0);  // The fuser adds records.
  plan.exchanges = std::move(exchanges);
  return plan;
}

}  // namespace graphonet::detail
