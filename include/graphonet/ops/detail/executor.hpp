#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <graphonet/ops/detail/chain_finder.hpp>
#include <graphonet/ops/detail/memory_plan.hpp>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

// How a pass runs. The program is rewritten once, and each value is given a buffer. A forward pass
// then finds how many rows each domain has, sizes the buffers, and calls each operation in order.
// A backward pass calls them in reverse: the first to reach a value's gradient writes it, and the
// others add to it. Buffers only grow, so a pass at a size that was met before allocates nothing.
namespace graphonet::detail {

/// Runs a program, and owns all the memory on the way. It points into itself.
template <Real T>
class Executor {
 public:
  /// Output 0 is the last layer's, and the named ones follow. Throws if one lies on edges that the
  /// user did not list.
  explicit Executor(Program<T> program, bool rewrites = true);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const Program<T>& program() const { return program_; }
  PassState<T>& pass() { return pass_; }
  const PassState<T>& pass() const { return pass_; }

  /// `inputs` has a signal for each of the program's, of rows × (batch · width). The lists of pairs
  /// and the sizes of further sets of nodes are those of `pass().topology`. Throws, with the
  /// values, if an input has the wrong number of rows.
  void forward(BoundGraph<T>& graph, const T* parameters, std::span<const Signal<T>> inputs,
               const RunSettings& settings);

  /// Adds to `gradient`, which must hold zeros. Each output has a gradient or none.
  void backward(const T* parameters, std::span<const std::optional<const T*>> output_gradients,
                T* gradient);

  /// As rows × (batch · width), as are the next two.
  ConstView<T> output(Index number) { return side_by_side(outputs_[number]); }
  /// Needs a pass that kept everything.
  ConstView<T> layer_output(Index layer) { return side_by_side(layer_outputs_[layer]); }
  /// Needs a backward pass that was asked for it. It has no rows if the input was sparse.
  View<T> input_gradient(Index number);

  /// What the operation that gives `value` saw in the last pass. It must have been needed.
  Step<T> step(Index value) { return {pass_, plan_->order.nodes, plan_->values.data(), value}; }
  bool has_run(Index value) const { return plan_->order.uses[value] > 0; }

  /// From now on the program runs as it was written, and a forward pass calls `watcher(value)` in
  /// place of each operation. The watcher must `run` it, and may do so more than once.
  void watch(std::function<void(Index)> watcher);
  void run(Index value) {
    ValueState<T>& own = plan_->values[value];
    own.signal.data = own.result = own.home->data();
    plan_->order.nodes[value].operation->forward(step(value));
  }
  ValueState<T>& state(Index value) { return plan_->values[value]; }

  /// Whether `data` lies in a buffer that a pass overwrites, as an output fed back in does.
  bool owns(const T* data) const;

  /// Throws, naming the layer, unless the program can run on a partitioned graph.
  void require_partitionable(bool training) const;

 private:
  struct Plan {
    RunOrder<T> order;
    MemoryPlan for_output;
    MemoryPlan for_backward;
    std::vector<Index> parameters;
    std::vector<ValueState<T>> values;
    std::vector<Buffer<T>> buffers;
    std::vector<Buffer<T>> gradients;
  };

  static Program<T> with_listed_edges(Program<T> program, std::vector<Index>& outputs,
                                      std::vector<Index>& layer_outputs);
  std::unique_ptr<Plan> make_plan(bool keeps_everything) const;
  void place_inputs(std::span<const Signal<T>> inputs);
  void place_parameters(const T* parameters);
  void place_results();

  Index rows_of(const Node<T>& node) const {
    return pass_.topology.size(node.domain) * batch_of(node);
  }
  Index batch_of(const Node<T>& node) const {
    return program_.domains[node.domain].kind == DomainKind::fixed ? 1 : pass_.batch;
  }
  ConstView<T> side_by_side(Index value) {
    const ConstView<T> stacked = plan_->values[value].dense();
    const Index batch = batch_of(program_.nodes[value]);
    return {stacked.data(), stacked.rows() / batch, stacked.cols() * batch};
  }

  std::vector<Index> outputs_;
  std::vector<Index> layer_outputs_;
  Program<T> program_;
  bool rewrites_;
  std::function<void(Index)> watcher_;
  PassState<T> pass_;
  std::array<std::unique_ptr<Plan>, 2> plans_;
  Plan* plan_ = nullptr;
  Index widest_ = 0;
};

template <Real T>
[[gnu::cold]] Executor<T>::Executor(Program<T> program, bool rewrites)
    : program_(with_listed_edges(std::move(program), outputs_, layer_outputs_)),
      rewrites_(rewrites),
      pass_(program_) {
  plans_[0] = make_plan(false);
  plan_ = plans_[0].get();
  for (const Node<T>& node : program_.nodes) {
    widest_ = std::max(widest_, node.width);
  }
}

// Values on edges leave in the order in which the user listed them.
template <Real T>
[[gnu::cold]] Program<T> Executor<T>::with_listed_edges(Program<T> program,
                                                        std::vector<Index>& outputs,
                                                        std::vector<Index>& layer_outputs) {
  const auto listed = [&](Index value) {
    return program.domain_of(value) == Domain::edges() ? program.list_edges(program, value) : value;
  };
  outputs = {listed(program.input_of(std::ssize(program.layers)))};
  for (const NamedValue& output : program.outputs) {
    outputs.push_back(listed(output.value));
  }
  for (const Index output : outputs) {
    const Domain& rows = program.domain_of(output);
    if (rows.kind == DomainKind::edges) {
      fail("an output of the model lies on the ", rows.text(),
           ", which are not the edges that a user lists");
    }
  }
  for (const LayerSpan& layer : program.layers) {
    layer_outputs.push_back(listed(layer.output));
  }
  return program;
}

template <Real T>
[[gnu::cold]] auto Executor<T>::make_plan(bool keeps_everything) const -> std::unique_ptr<Plan> {
  std::vector<Index> exits = outputs_;
  for (const Index output : keeps_everything ? layer_outputs_ : std::vector<Index>()) {
    exits.push_back(output);
  }
  auto plan = std::make_unique<Plan>();
  plan->order = as_written(program_, exits);
  if (rewrites_) {
    Rewriter<T>(plan->order).run(exits);
    ChainFinder<T>(program_, plan->order).run(exits);
  }
  Planner<T> planner(program_, plan->order);
  plan->for_output = planner.values(exits, false);
  plan->for_backward = planner.values(exits, true);
  plan->buffers =
      std::vector<Buffer<T>>(std::max(plan->for_output.buffers, plan->for_backward.buffers));
  const MemoryPlan gradients = planner.gradients(outputs_);
  plan->gradients = std::vector<Buffer<T>>(gradients.buffers);
  plan->values = std::vector<ValueState<T>>(plan->order.nodes.size());
  for (Index value = 0; value < std::ssize(plan->values); ++value) {
    if (const Index buffer = gradients.buffer_of[value]; buffer != absent) {
      plan->values[value].gradient_home = &plan->gradients[buffer];
    }
    if (plan->order.nodes[value].offset != absent) {
      plan->parameters.push_back(value);
    }
  }
  return plan;
}

template <Real T>
void Executor<T>::forward(BoundGraph<T>& graph, const T* parameters,
                          std::span<const Signal<T>> inputs, const RunSettings& settings) {
  const bool keeps_everything = settings.keep == Keep::everything;
  std::unique_ptr<Plan>& plan = plans_[keeps_everything ? 1 : 0];
  if (!plan) {
    plan = make_plan(keeps_everything);
  }
  plan_ = plan.get();
  pass_.settings = settings;
  pass_.batch = inputs[0].cols / program_.nodes[program_.inputs[0].value].width;
  pass_.is_backward = false;
  if (is_partitioned(graph.shift())) {
    require_partitionable(settings.training);
  }
  pass_.topology.begin_pass(graph, pass_.batch,
                            settings.training ? std::optional(settings.key) : std::nullopt);
  if (pass_.topology.node_weights() != nullptr) {  // A mean of its own would miss the weights.
    require_known_reach(program_, "on a graphon's quadrature");
  }
  place_inputs(inputs);
  place_parameters(parameters);
  place_results();
  if (pass_.zeros.empty()) {
    pass_.zeros.assign(widest_, T{0});
  }
  if (settings.training) {
    pass_.statistics.begin_pass(parameters);
  }
  for (const Index value : plan_->order.operations) {
    watcher_ ? watcher_(value) : run(value);
  }
}

template <Real T>
[[gnu::cold]] void Executor<T>::watch(std::function<void(Index)> watcher) {
  watcher_ = std::move(watcher);
  rewrites_ = false;
  plans_ = {make_plan(false), nullptr};
  plan_ = plans_[0].get();
}

template <Real T>
[[gnu::cold]] void Executor<T>::require_partitionable(bool training) const {
  require_known_reach(program_, "on a partitioned graph");
  for (const Node<T>& node : program_.nodes) {
    const Traits& traits = node.traits;
    if (traits.needs_whole_graph || (traits.graph && traits.graph->unweighted) ||
        (traits.momentum && training)) {
      fail(program_.layer_name(node.stream.layer),
           ", cannot run on a partitioned graph: it needs all nodes or their edges at once");
    }
  }
}

template <Real T>
void Executor<T>::place_inputs(std::span<const Signal<T>> inputs) {
  const RunSettings& settings = pass_.settings;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const auto& [name, value, layer] = program_.inputs[k];
    const Node<T>& node = program_.nodes[value];
    const Signal<T>& given = inputs[k];
    if (given.rows != pass_.topology.size(node.domain)) {
      fail("the input '", name, "' has ", given.rows, " rows, but there are ",
           pass_.topology.size(node.domain), " ", program_.domains[node.domain].text());
    }
    if (given.cols != node.width * pass_.batch) {
      fail("the input '", name, "' has ", given.cols, " columns, but the model takes ", node.width,
           " for each of ", pass_.batch, " signal(s)");
    }
    ValueState<T>& state = plan_->values[value];
    state.signal = {given.data, rows_of(node), node.width, given.pattern};
    state.is_expanded = false;
    state.needs_gradient = settings.input_gradient && given.pattern == nullptr;
  }
}

template <Real T>
void Executor<T>::place_parameters(const T* parameters) {
  for (const Index value : plan_->parameters) {
    const Node<T>& node = program_.nodes[value];
    ValueState<T>& state = plan_->values[value];
    state.signal = {parameters + node.offset, rows_of(node), node.width};
    state.needs_gradient = pass_.settings.keep != Keep::output && !node.is_statistic;
  }
}

// Every buffer gets its full size before anything runs: a backward rule may be handed a value that
// has been overwritten, which must not dangle.
template <Real T>
void Executor<T>::place_results() {
  const MemoryPlan& memory =
      pass_.settings.keep == Keep::output ? plan_->for_output : plan_->for_backward;
  std::vector<ValueState<T>>& values = plan_->values;
  for (const Index value : plan_->order.operations) {
    const Node<T>& node = plan_->order.nodes[value];
    ValueState<T>& state = values[value];
    const Csr<T>* const pattern =
        node.traits.keeps_zeros ? values[node.inputs[0].value].signal.pattern : nullptr;
    state.signal = {nullptr, rows_of(node), node.width, pattern};
    state.home = pattern != nullptr ? &state.entries : &plan_->buffers[memory.buffer_of[value]];
    ensure_size(*state.home, state.signal.stored());
    state.is_expanded = false;
    state.needs_gradient = false;
    for (const Operand& operand : node.inputs) {
      state.needs_gradient |= values[operand.value].needs_gradient;
    }
  }
}

template <Real T>
void Executor<T>::backward(const T* parameters,
                           std::span<const std::optional<const T*>> output_gradients, T* gradient) {
  place_parameters(parameters);
  pass_.is_backward = true;
  pass_.parameter_gradient = gradient;
  std::vector<ValueState<T>>& values = plan_->values;
  const std::vector<Node<T>>& nodes = plan_->order.nodes;
  for (ValueState<T>& state : values) {
    state.has_gradient = false;
  }
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    const Index value = outputs_[k];
    ValueState<T>& state = values[value];
    if (!output_gradients[k] || !state.needs_gradient) {
      continue;
    }
    if (nodes[value].operation && plan_->order.uses[value] == 1) {
      state.gradient = *output_gradients[k];
      state.has_gradient = true;
      continue;
    }
    const Gradient<T> own = claim_gradient(state, nodes[value], gradient);
    const ConstView<T> given(*output_gradients[k], own.to.rows(), own.to.cols());
    own.add ? add_signal(given, own.to) : copy_signal(given, own.to);
  }
  const std::vector<Index>& operations = plan_->order.operations;
  for (auto next = operations.rbegin(); next != operations.rend(); ++next) {
    if (values[*next].has_gradient) {
      nodes[*next].operation->backward(step(*next));
    }
  }
}

template <Real T>
View<T> Executor<T>::input_gradient(Index number) {
  ValueState<T>& state = plan_->values[program_.inputs[number].value];
  const Index rows = state.needs_gradient ? state.signal.rows / pass_.batch : 0;
  // An input that no output depends on has no buffer in the plan.
  Buffer<T>& home = state.gradient_home != nullptr ? *state.gradient_home : state.entries;
  View<T> gradient = resize_view(home, rows, state.signal.cols * pass_.batch);
  if (!std::exchange(state.has_gradient, true)) {
    gradient.setZero();
  }
  return gradient;
}

template <Real T>
bool Executor<T>::owns(const T* data) const {
  const std::less<const T*> before;
  const auto holds = [&](const Buffer<T>& buffer) {
    return !before(data, buffer.data()) && before(data, buffer.data() + buffer.size());
  };
  return std::any_of(plans_.begin(), plans_.end(), [&](const std::unique_ptr<Plan>& plan) {
    return plan && std::any_of(plan->buffers.begin(), plan->buffers.end(), holds);
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Executor)
