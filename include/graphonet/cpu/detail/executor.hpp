#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/cpu/detail/chain_runner.hpp>
#include <graphonet/program/detail/refusals.hpp>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

// How a pass runs. Each kind of pass is planned when it is first asked for. A pass then finds how
// many rows each domain has, sizes the buffers, and runs the steps of its plan in order. Buffers
// only grow, so a pass at a size that was met before allocates nothing.
namespace graphonet::detail {

/// Runs a program, and owns all the memory on the way. It points into itself.
template <Real T>
class Executor {
 public:
  /// Output 0 is the last layer's, and the named ones follow. Throws as `add_exits` does.
  Executor(Network network, const Kernels<T>& kernels);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// `inputs` has a signal for each of the program's, of rows × (batch · width), which must stay
  /// until the backward pass is over. All else is given to `pass.topology`. Throws, with the
  /// values, if an input has the wrong shape.
  void forward(BoundGraph<T>& graph, const T* parameters, std::span<const Signal<T>> inputs,
               const RunSettings& settings);
  /// Each output has a gradient or none. It adds to `gradient`, and without that finds only the
  /// gradients of the inputs.
  void backward(const T* parameters, std::span<const std::optional<const T*>> output_gradients,
                std::optional<T*> gradient);

  /// The value that the last pass left at an exit, as rows × (batch · width). If it left none, that
  /// has no columns.
  View<T> result(Index exit) const;
  /// Whether `data` lies in a buffer that a pass overwrites, as an output fed back in does.
  bool owns(const T* data) const;
  /// The plan of the last pass.
  const PassPlan& plan() const { return current_->plan; }

  PassState<T> pass;
  const ExitPlaces exits;
  /// Passes set all of it but `is_plain` and `is_watched`.
  Request request;

 private:
  struct Planned {
    Request request;
    PassPlan plan;
    std::vector<Index> leaves{};  ///< The values that are given.
    std::vector<T*> places{};     ///< By value.
  };

  static Network with_exits(Network network) {
    add_exits(network);
    return network;
  }
  void require_inputs(std::span<const Signal<T>> inputs) const;
  void find_plan();
  void add_plan();
  void choose_plan();
  void run_forward(const T* parameters);
  void place(const T* parameters, bool is_backward);
  void run(Phase phase);
  void exchange(const Step& step);

  /// Whether it holds on any rank. All must follow one plan, and run the same steps of it.
  bool anywhere(bool holds) const {
    return request.is_partitioned ? pass.topology.halo()->anywhere(holds) : holds;
  }

  std::vector<std::unique_ptr<Planned>> plans_;
  Planned* current_ = nullptr;
  std::vector<Slots<T>> pools_;
  ChainRunner<T> runner_;
  bool wants_parameter_gradient_ = true;  ///< As the last backward pass did.
  std::vector<Index> seeded_;             ///< Likewise.
  bool recomputes_ = false;
  /// What the hoisted values were found for: a plan, the graphs and the inputs.
  std::tuple<const Planned*, Index, Index> hoisted_for_{};
};

template <Real T>
[[gnu::cold]] Executor<T>::Executor(Network network, const Kernels<T>& kernels)
    : pass(with_exits(std::move(network)), kernels), exits(pass.network), seeded_(exits.layers) {
  seeded_[0] = 1;
  request.is_sparse.resize(pass.network.inputs.size());
  request.is_seeded.resize(exits.layers);
  pass.given.resize(pass.network.inputs.size() + exits.layers);
}

template <Real T>
[[gnu::cold]] Executor<T>::~Executor() = default;

template <Real T>
[[gnu::cold]] void Executor<T>::add_plan() {
  auto planned = std::make_unique<Planned>(Planned{request, make_plan(pass.network, request)});
  const Program& program = planned->plan.program;
  Index widest = std::ssize(pass.zeros);
  for (Index value = 0; value < program.size(); ++value) {
    const Record& record = program[value];
    if (record.kind == "input" || record.kind == "parameter") {
      planned->leaves.push_back(value);
    } else if (pass.kernels.of[static_cast<std::size_t>(record.kind)] == nullptr) {
      fail("no operation of the model has said that it needs ", operation_of(record).name);
    }
    widest = std::max(widest, record.map != absent || record.kind == "layer_norm" ||
                                      record.kind == "layer_norm_gradient"
                                  ? record.width
                                  : 0);
  }
  planned->places.resize(program.size());
  pass.zeros.assign(widest, T{0});
  pass.ones.assign(widest, T{1});
  static_cast<Layout&>(pass.network) = program;
  pass.topology.grow();
  pools_.resize(2 + program.domains.size());
  plans_.push_back(std::move(planned));
}

template <Real T>
void Executor<T>::find_plan() {
  const auto known = std::ranges::find(plans_, request, &Planned::request);
  const bool is_new = known == plans_.end();
  if (is_new) {
    add_plan();
  }
  current_ = is_new ? plans_.back().get() : known->get();
  for (Index k = 0; k < std::ssize(request.is_sparse); ++k) {
    if (request.is_sparse[k] != 0) {
      const Index entries = pass.network.find_domain(DomainKind::stored_entries, std::to_string(k));
      if (entries != absent) {
        pass.topology.given(entries).size = pass.given[k].stored();
      }
    }
  }
  if (is_new || std::ranges::count(request.is_sparse, 1) > 0) {
    pass.topology.count_rows();
  }
}

// Chains on edges keep their values for the backward pass until those would overflow the cache.
// From then on they find them again, on a small graph too, so that its pass allocates nothing.
template <Real T>
void Executor<T>::choose_plan() {
  const RunSettings& settings = pass.settings;
  request.training = settings.training;
  request.keeps_layers = settings.keeps_layers;
  request.trims = settings.seeds.has_value();
  request.hoists = settings.goes_back && settings.hoists_for.has_value();
  request.finds_parameter_gradient = settings.goes_back && wants_parameter_gradient_;
  request.finds_input_gradients =
      settings.goes_back && (settings.input_gradient || !wants_parameter_gradient_);
  for (std::size_t k = 0; k < seeded_.size(); ++k) {
    request.is_seeded[k] = settings.goes_back ? seeded_[k] : 0;
  }
  request.recomputes = settings.goes_back && recomputes_;
  find_plan();
  constexpr Index most_kept = (Index{1} << 24) / sizeof(T);
  for (Index domain = 0; !recomputes_ && domain < std::ssize(plan().kept_columns); ++domain) {
    recomputes_ = plan().kept_columns[domain] * pass.topology.rows(domain) > most_kept;
  }
  recomputes_ = anywhere(recomputes_);
  if (settings.goes_back && recomputes_ && !std::exchange(request.recomputes, true)) {
    find_plan();
  }
  if (request.is_partitioned && settings.training) {
    pass.topology.locate_rows();
  }
}

template <Real T>
void Executor<T>::require_inputs(std::span<const Signal<T>> inputs) const {
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const auto& [name, value, layer, role] = pass.network.inputs[k];
    const Record& record = pass.network[value];
    if (inputs[k].rows != pass.topology.size(record.domain) && !pass.settings.is_piece) {
      fail("the input '", name, "' has ", inputs[k].rows, " rows, but there are ",
           pass.topology.size(record.domain), " ", pass.network.domain_of(value).text());
    }
    if (inputs[k].cols != record.width * pass.settings.batch) {
      fail("the input '", name, "' has ", inputs[k].cols, " columns, but the model takes ",
           record.width, " for each of ", pass.settings.batch, " signal(s)");
    }
  }
}

template <Real T>
void Executor<T>::forward(BoundGraph<T>& graph, const T* parameters,
                          std::span<const Signal<T>> inputs, const RunSettings& settings) {
  pass.settings = settings;
  request.is_partitioned = graph.halo() != nullptr;
  if (table_of(graph.shift()).node_weights != nullptr) {
    require_limit(pass.network, settings.training);
  }
  pass.topology.begin_pass(graph, settings.batch, settings.seeds,
                           settings.training ? std::optional(settings.key) : std::nullopt);
  require_inputs(inputs);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    pass.given[k] = inputs[k];
    request.is_sparse[k] = inputs[k].pattern != nullptr ? 1 : 0;
  }
  if (settings.training) {
    pass.statistics.begin_pass(parameters);
  }
  run_forward(parameters);
}

template <Real T>
void Executor<T>::run_forward(const T* parameters) {
  choose_plan();
  place(parameters, false);
  const auto now = std::tuple(static_cast<const Planned*>(current_), pass.topology.changed_in(),
                              pass.settings.hoists_for.value_or(0));
  if (request.hoists && anywhere(std::exchange(hoisted_for_, {}) != now)) {
    run(Phase::hoisted);
  }
  hoisted_for_ = request.hoists ? now : hoisted_for_;
  run(Phase::forward);
}

// The forward pass has kept what the last backward pass would read. For another, it runs again: the
// outputs then get the same bits in the same places.
template <Real T>
void Executor<T>::backward(const T* parameters,
                           std::span<const std::optional<const T*>> output_gradients,
                           std::optional<T*> gradient) {
  wants_parameter_gradient_ = gradient.has_value();
  for (std::size_t k = 0; k < seeded_.size(); ++k) {
    seeded_[k] = output_gradients[k] ? 1 : 0;
    pass.given[pass.network.inputs.size() + k].data = output_gradients[k].value_or(nullptr);
  }
  if (seeded_ != current_->request.is_seeded ||
      wants_parameter_gradient_ != current_->request.finds_parameter_gradient) {
    run_forward(parameters);
  }
  pass.gradient = gradient.value_or(nullptr);
  place(parameters, true);
  run(Phase::backward);
}

// Every buffer has its full size before anything runs, since growing would lose what it holds.
template <Real T>
void Executor<T>::place(const T* parameters, bool is_backward) {
  const PassPlan& planned = plan();
  for (const Index value : current_->leaves) {
    const Record& leaf = planned.program[value];
    // No kernel writes to a value that is given.
    current_->places[value] = const_cast<T*>(
        leaf.kind == "parameter" ? parameters + leaf.first : pass.given[leaf.first].data);
  }
  for (const bool are_sized : {false, true}) {
    for (const Step& step : planned.steps) {
      for (std::size_t k = 0;
           (step.phase == Phase::backward) == is_backward && k < step.members.size(); ++k) {
        const Index value = step.members[k];
        const Record& record = planned.program[value];
        if (const Home& home = planned.homes[value]; home.storage == Storage::buffer) {
          const bool has_halo = request.is_partitioned && planned.exchanges[value].has_halo();
          const Index rows = pass.topology.rows(record.domain) +
                             (has_halo ? size_of(pass.topology.halo()) * pass.topology.batch() : 0);
          current_->places[value] =
              ensure_size(pools_[home.pool][home.place], are_sized ? 0 : rows * record.width);
        }
      }
    }
  }
}

template <Real T>
void Executor<T>::run(Phase phase) {
  for (Index number = 0; number < std::ssize(plan().steps); ++number) {
    const Step& step = plan().steps[number];
    const bool is_skipped = request.is_partitioned && pass.topology.halo()->rank > 0 &&
                            plan().exchanges[step.members[0]].is_on_one_rank;
    if (step.phase == phase && !is_skipped) {
      runner_.run(pass, plan(), current_->places.data(), number);
      exchange(step);
    }
  }
}

template <Real T>
void Executor<T>::exchange(const Step& step) {
  const Halo* const halo = pass.topology.halo();
  for (std::size_t k = 0; halo != nullptr && k < step.members.size(); ++k) {
    const Index value = step.members[k];
    const Exchange& wanted = plan().exchanges[value];
    const Record& record = plan().program[value];
    View<T> rows(current_->places[value],
                 wanted.has_halo() ? halo->known() : pass.topology.size(record.domain),
                 pass.topology.batch_of(record.domain) * record.width);
    if (wanted.join != Transfer::none) {
      halo->transfer(wanted.join, rows);
    }
    if (wanted.join == Transfer::max || wanted.join == Transfer::max_back) {
      std::replace(rows.data(), rows.data() + rows.size(), no_maximum<T>, T{0});
    }
    if (wanted.is_fetched) {
      halo->transfer(Transfer::fetch, rows);
    }
  }
}

template <Real T>
View<T> Executor<T>::result(Index exit) const {
  const Program& program = plan().program;
  if (exit >= std::ssize(program.exits) || program.exits[exit] == absent) {
    return {nullptr, 0, 0};
  }
  const Record& record = program[program.exits[exit]];
  return {current_->places[program.exits[exit]], pass.topology.size(record.domain),
          record.width * pass.topology.batch_of(record.domain)};
}

template <Real T>
bool Executor<T>::owns(const T* data) const {
  const std::less<const T*> before;
  for (const Slots<T>& pool : pools_) {
    for (const Buffer<T>& buffer : pool.all()) {
      if (!before(data, buffer.data()) && before(data, buffer.data() + buffer.size())) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Executor)
