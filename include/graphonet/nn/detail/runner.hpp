#pragma once

#include <algorithm>
#include <graphonet/core/capacity.hpp>
#include <graphonet/nn/detail/largest_graphs.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/ops/detail/executor.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// What a `Workspace` is: a model's executor, and all that its user has given it, checked.
template <Real T>
class Runner {
 public:
  explicit Runner(const Model<T>& source);

  const Program<T>& program() const { return executor.program(); }
  const RunSettings& settings() const { return executor.pass().settings; }
  /// Whether the last pass was a `forward`, on what is bound now, that came to its end.
  bool has_forward() const { return finished && settings().keep != Keep::output; }

  Index input_number(std::string_view name) const;
  Index output_number(std::string_view name) const;

  /// Forgets the further inputs and pairs too, which belong to one graph.
  void bind(const AnyShift<T>& shift);
  void reserve(const Capacity& most);

  /// Throws unless input `k` may have that shape.
  void require_shape(Index k, Index rows, Index cols);
  /// Memory for a copy of input `k`.
  View<T> input_copy(Index k, Index rows, Index cols) {
    return resize_view(copies_[k], rows, cols);
  }
  /// Borrows `x`, and throws unless it is finite.
  void set_input(Index k, const ConstView<T>& x);
  void set_input(Index k, const Features<T>& x);
  void set_pairs(Index domain, std::span<const Pair> pairs);

  ConstView<T> forward(const Vector<T>& parameters, const RunSettings& asked);

  /// Throws unless there was a `forward`, whose output `k` has that shape.
  void require_output_shape(Index k, Index rows, Index cols);
  /// Memory for the gradient of output `k`, which the caller fills.
  View<T> output_gradient(Index k, Index rows, Index cols);
  void backward(const Vector<T>& parameters, const T* first_gradient, Vector<T>& gradient);
  ConstView<T> input_gradient(Index k);
  /// Multiplies the inputs' gradients, if the last pass found them, by `factor`.
  void scale_input_gradients(T factor);

  Model<T> model;
  BoundGraph<T> graph;
  Executor<T> executor;
  Index signals = 1;  ///< How many its user has said lie side by side.
  bool finished = false;
  bool has_measured = false;  ///< Whether a training pass has left statistics to apply.
  Buffer<T> loss_gradient;
  Buffer<double> loss_sums;

 private:
  struct PairList {
    std::vector<Pair> pairs;
    bool is_given = false;
  };

  const Node<T>& input_node(Index k) const { return program().nodes[program().inputs[k].value]; }
  void size_domains();

  std::optional<Capacity> capacity_;
  std::vector<Signal<T>> inputs_;  ///< One that is not given has no columns.
  std::vector<Features<T>> kept_;
  std::vector<Buffer<T>> copies_;
  std::vector<PairList> pairs_;  ///< By domain.
  std::vector<std::optional<const T*>> output_gradients_;
  std::vector<Buffer<T>> gradient_copies_;
  bool derives_graph_;
  bool has_backward_ = false;
};

/// The most rows that a value on `domain` has within `capacity`.
inline Index most_rows(const Domain& domain, const Capacity& capacity) {
  return domain.kind == DomainKind::nodes         ? capacity.nodes
         : domain.kind == DomainKind::graphs      ? capacity.graphs
         : domain.kind == DomainKind::whole_batch ? 1
         : domain.kind == DomainKind::pairs       ? capacity.pairs
                                                  : capacity.entries;
}

/// The member of `Capacity` that `most_rows` reads.
inline const char* capacity_field(const Domain& domain) {
  return domain.kind == DomainKind::nodes    ? "nodes"
         : domain.kind == DomainKind::graphs ? "graphs"
         : domain.kind == DomainKind::pairs  ? "pairs"
                                             : "entries";
}

template <Real T>
[[gnu::cold]] Runner<T>::Runner(const Model<T>& source)
    : model(source),
      executor(data_of(source).program),
      inputs_(program().inputs.size()),
      kept_(inputs_.size()),
      copies_(inputs_.size()),
      pairs_(program().domains.size()),
      output_gradients_(1 + program().outputs.size()),
      gradient_copies_(output_gradients_.size()),
      derives_graph_(derives_graph(source)) {}

template <Real T>
Index Runner<T>::input_number(std::string_view name) const {
  const Index k = find_name(program().inputs, name);
  require(k != absent, "the model has no input called '", name, "'");
  return k;
}

template <Real T>
Index Runner<T>::output_number(std::string_view name) const {
  const Index k = find_name(program().outputs, name);
  require(k != absent || name == "output", "the model has no output called '", name, "'");
  return k + 1;
}

template <Real T>
void Runner<T>::bind(const AnyShift<T>& shift) {
  graph.bind(shift);
  finished = false;
  signals = 1;
  std::fill(inputs_.begin(), inputs_.end(), Signal<T>());
  for (PairList& list : pairs_) {
    list.is_given = false;
  }
}

template <Real T>
[[gnu::cold]] void Runner<T>::reserve(const Capacity& most) {
  begin_reserving(most);
  capacity_.reset();
  const Vector<T> parameters = model.initialize({});
  for (const AnyShift<T>& largest : largest_graphs(model, most)) {
    bind(largest);
    signals = most.batch;
    for (Index k = 0; k < std::ssize(inputs_); ++k) {
      const Domain& domain = program().domains[input_node(k).domain];
      const bool is_one = domain.kind == DomainKind::graphs && stored_rows(largest) == nullptr;
      View<T> zeros =
          input_copy(k, is_one ? 1 : most_rows(domain, most), most.batch * input_node(k).width);
      std::fill_n(zeros.data(), zeros.size(), T{0});
      set_input(k, const_view(zeros));
    }
    for (Index domain = 0; domain < std::ssize(pairs_); ++domain) {
      if (program().domains[domain].kind == DomainKind::pairs) {
        set_pairs(domain, std::vector<Pair>(most.pairs));
      }
    }
    forward(parameters, {.is_rehearsal = true});
  }
  bind({});
  capacity_ = most;
}

template <Real T>
void Runner<T>::require_shape(Index k, Index rows, Index cols) {
  finished = false;
  inputs_[k] = {};
  const Index width = input_node(k).width;
  if (k > 0) {
    const std::string& name = program().inputs[k].name;
    require(cols > 0 && cols % width == 0, "the input '", name, "' has ", cols,
            " columns, but the model takes ", width, " features (or a multiple, for a batch)");
    if (capacity_) {
      const Domain& domain = program().domains[input_node(k).domain];
      const Index most = most_rows(domain, *capacity_);
      require(rows <= most && cols / width <= capacity_->batch, "the input '", name, "' has ", rows,
              " rows in a batch of ", cols / width, ", past the reserved capacity of ", most,
              " in a batch of ", capacity_->batch,
              "; raise Capacity::", rows <= most ? "batch" : capacity_field(domain));
    }
    return;
  }
  require(rows == graph.shift().size(), "the input has ", rows, " rows, but the graph has ",
          graph.shift().size(), " nodes");
  require(
      cols % width == 0 && cols / width == signals, "the input has ", cols,
      " columns, but the model takes ", width, " features for each of ", signals,
      " signal(s); for another number side by side, give it with the graph, or as Batch::signals");
  if (capacity_) {
    require_capacity(rows, capacity_->nodes, "nodes", "nodes");
    require(cols / width <= capacity_->batch, "a batch of ", cols / width,
            " is past the reserved capacity of ", capacity_->batch, "; raise Capacity::batch");
    if (const Csr<T>* const stored = stored_rows(graph.shift())) {
      require_capacity(derives_graph_ ? stored->entries() : 0, capacity_->entries, "entries",
                       "entries");
      if (program().uses(DomainKind::listed_edges)) {
        require_capacity(listed_count(*stored), capacity_->entries, "listed edges", "entries");
      }
      if (stored->members && program().uses(DomainKind::graphs)) {
        require_capacity(stored->members->count, capacity_->graphs, "graphs", "graphs");
      }
    }
  }
}

template <Real T>
void Runner<T>::set_input(Index k, const ConstView<T>& x) {
  parallel_ranges(x.size(), 1, [&](Index begin, Index end) {
    if (!all_finite(x.data() + begin, end - begin)) {
      require_finite(x, k == 0 ? "the input" : text("the input '", program().inputs[k].name, "'"));
    }
  });
  inputs_[k] = {x.data(), x.rows(), x.cols()};
}

template <Real T>
void Runner<T>::set_input(Index k, const Features<T>& x) {
  require_shape(k, x.rows(), x.cols());
  kept_[k] = x.is_sparse() && x.cols() != input_node(k).width ? Features<T>(x.to_dense()) : x;
  inputs_[k] = signal_of(kept_[k]);
}

template <Real T>
void Runner<T>::set_pairs(Index domain, std::span<const Pair> pairs) {
  finished = pairs_[domain].is_given = false;
  if (capacity_) {
    require_capacity(std::ssize(pairs), capacity_->pairs, "pairs", "pairs");
  }
  pairs_[domain].pairs.assign(pairs.begin(), pairs.end());
  pairs_[domain].is_given = true;
}

template <Real T>
void Runner<T>::size_domains() {
  Topology<T>& topology = executor.pass().topology;
  // Of two inputs that disagree on the size of a set, the later is reported.
  for (Index k = std::ssize(inputs_) - 1; k >= 0; --k) {
    require(inputs_[k].cols > 0, "the model needs the input '", program().inputs[k].name,
            "', which was not given since the graph was bound");
    topology.set_size(input_node(k).domain, inputs_[k].rows);
  }
  for (Index number = 0; number < std::ssize(pairs_); ++number) {
    const Domain& domain = program().domains[number];
    if (domain.kind != DomainKind::pairs) {
      continue;
    }
    const auto& [pairs, is_given] = pairs_[number];
    require(is_given, "the model needs the pairs '", domain.name,
            "', which were not given since the graph was bound");
    const Index sources = topology.size(program().find_domain(DomainKind::nodes, domain.source));
    const Index targets = topology.size(program().find_domain(DomainKind::nodes, domain.target));
    for (const Pair& pair : pairs) {
      require(
          pair.source >= 0 && pair.source < sources && pair.target >= 0 && pair.target < targets,
          "pair ", &pair - pairs.data(), " of '", domain.name, "' is ", pair.source, " -> ",
          pair.target, ", but there are ", sources, " sources and ", targets, " targets");
    }
    topology.set_pairs(number, pairs);
  }
}

template <Real T>
ConstView<T> Runner<T>::forward(const Vector<T>& parameters, const RunSettings& asked) {
  require(!asked.input_gradient || inputs_[0].pattern == nullptr || inputs_.size() > 1,
          "a sparse input has no gradient");
  require_length(model, parameters);
  require_finite<T>({parameters.data(), parameters.size(), 1}, "the vector of parameters");
  has_backward_ = false;
  has_measured = has_measured && !asked.training;
  std::fill(output_gradients_.begin(), output_gradients_.end(), std::nullopt);
  if (is_partitioned(graph.shift())) {  // Before asking for inputs that would be of no use.
    executor.require_partitionable(asked.training);
  }
  size_domains();
  graph.refresh();
  executor.forward(graph, parameters.data(), inputs_, asked);
  finished = true;
  has_measured = has_measured || asked.training;
  return executor.output(0);
}

template <Real T>
void Runner<T>::require_output_shape(Index k, Index rows, Index cols) {
  require(has_forward(), "backward needs a forward pass on the bound graph first");
  const ConstView<T> y = executor.output(k);
  require(rows == y.rows() && cols == y.cols(), "the output is ", y.rows(), " x ", y.cols(),
          ", but its gradient is ", rows, " x ", cols);
}

template <Real T>
View<T> Runner<T>::output_gradient(Index k, Index rows, Index cols) {
  require_output_shape(k, rows, cols);
  output_gradients_[k] = ensure_size(gradient_copies_[k], rows * cols);
  return {gradient_copies_[k].data(), rows, cols};
}

template <Real T>
void Runner<T>::backward(const Vector<T>& parameters, const T* first_gradient,
                         Vector<T>& gradient) {
  require(&gradient != &parameters, "the gradient must not overwrite the parameters");
  require_length(model, parameters);
  gradient.resize(parameters.size());
  std::fill_n(gradient.data(), gradient.size(), T{0});
  output_gradients_[0] = first_gradient;
  has_backward_ = false;
  executor.backward(parameters.data(), output_gradients_, gradient.data());
  has_backward_ = true;
}

template <Real T>
ConstView<T> Runner<T>::input_gradient(Index k) {
  require(finished && has_backward_ && settings().input_gradient,
          "the input's gradient needs a forward pass with input_gradient set, then backward");
  require(inputs_[k].pattern == nullptr, "a sparse input has no gradient");
  return const_view(executor.input_gradient(k));
}

template <Real T>
void Runner<T>::scale_input_gradients(T factor) {
  const bool found = finished && has_backward_ && settings().input_gradient;
  for (Index k = 0; found && k < std::ssize(inputs_); ++k) {
    View<T> gradient = executor.input_gradient(k);
    std::for_each_n(gradient.data(), gradient.size(), [&](T& entry) { entry *= factor; });
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Runner)
