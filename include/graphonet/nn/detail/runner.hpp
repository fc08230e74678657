#pragma once

#include <algorithm>
#include <graphonet/cpu/detail/executor.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/nn/detail/bindings.hpp>
#include <graphonet/nn/detail/largest_graphs.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace graphonet::detail {

/// What a `Workspace` is: a model's executor, and the checks on the order of its passes.
template <Real T>
class Runner : public Bindings<T> {
 public:
  using Bindings<T>::finished;
  using Bindings<T>::graph;
  using Bindings<T>::model;

  explicit Runner(const Model<T>& source);

  /// The model's, with its exits.
  const Network& program() const { return executor.pass.network; }
  const RunSettings& settings() const { return executor.pass.settings; }
  /// Whether the last pass was a `forward`, on what is bound now, that came to its end.
  bool has_forward() const { return finished && settings().goes_back; }
  Index output_number(std::string_view name) const;

  /// With a pass that `goes_back`, for that and its backward pass too.
  void reserve(const Capacity& most, RunSettings rehearsal, bool hoists = false);
  ConstView<T> forward(const Vector<T>& parameters, RunSettings asked, bool hoists = false);

  /// Throws unless there was a `forward`, whose output `k` has that shape.
  void require_output_shape(Index k, Index rows, Index cols);
  /// Memory for the gradient of output `k`, which the caller fills.
  View<T> output_gradient(Index k, Index rows, Index cols);
  /// Without a `gradient`, it finds those of the inputs alone.
  void backward(const Vector<T>& parameters, const T* first_gradient, Vector<T>* gradient);
  ConstView<T> input_gradient(Index k);
  /// Multiplies the inputs' gradients, if the last pass found them, by `factor`.
  void scale_input_gradients(T factor);

  Executor<T> executor;
  bool has_measured = false;  ///< Whether a training pass has left statistics to apply.
  Buffer<T> loss_gradient;
  Buffer<double> loss_sums;

 private:
  using Bindings<T>::capacity_;
  using Bindings<T>::inputs_;

  std::vector<std::optional<const T*>> output_gradients_;
  std::vector<Buffer<T>> gradient_copies_;
  bool has_backward_ = false;
  bool has_input_gradients_ = false;
};

template <Real T>
[[gnu::cold]] Runner<T>::Runner(const Model<T>& source)
    : Bindings<T>(source),
      executor(data_of(source).program, data_of(source).kernels),
      output_gradients_(1 + program().outputs.size()),
      gradient_copies_(output_gradients_.size()) {}

template <Real T>
Index Runner<T>::output_number(std::string_view name) const {
  const Index k = find_name(program().outputs, name);
  require(k != absent || name == "output", "the model has no output called '", name, "'");
  return k + 1;
}

template <Real T>
[[gnu::cold]] void Runner<T>::reserve(const Capacity& most, RunSettings rehearsal, bool hoists) {
  begin_reserving(most);
  capacity_.reset();
  rehearsal.is_rehearsal = true;
  const Vector<T> parameters = model.initialize({});
  const std::vector<AnyShift<T>> graphs = largest_graphs(model, most);
  for (const AnyShift<T>& largest : graphs) {
    this->rehearse(most, largest, graphs[0]);
    forward(parameters, {.is_rehearsal = true});
    if (rehearsal.goes_back) {
      const ConstView<T> y = forward(parameters, rehearsal, hoists);
      Vector<T> gradient;
      backward(parameters, y.data(), rehearsal.input_gradient ? nullptr : &gradient);
    }
  }
  this->bind({});
  has_measured = false;
  capacity_ = most;
}

template <Real T>
ConstView<T> Runner<T>::forward(const Vector<T>& parameters, RunSettings asked, bool hoists) {
  require(!asked.input_gradient || inputs_[0].pattern == nullptr || inputs_.size() > 1,
          "a sparse input has no gradient");
  const std::string& fault = data_of(model).without_training;
  require(!asked.training || fault.empty(), "the model is right for inference alone: ", fault);
  require_length(model, parameters);
  require_finite<T>({parameters.data(), parameters.size(), 1}, "the vector of parameters");
  has_backward_ = false;
  has_measured = has_measured && !asked.training;
  std::fill(output_gradients_.begin(), output_gradients_.end(), std::nullopt);
  if (is_partitioned(graph.shift())) {  // Before asking for inputs that would be of no use.
    require_partitionable(program());
  }
  this->size_sets(executor.pass.topology);
  this->give_pairs(executor.pass.topology);
  asked.batch = this->signals;
  asked.seeds = this->seeds;
  asked.hoists_for = hoists ? std::optional(this->inputs_version_) : std::nullopt;
  graph.refresh();
  executor.forward(graph, parameters.data(), inputs_, asked);
  finished = true;
  has_measured = has_measured || asked.training;
  return const_view(executor.result(0));
}

template <Real T>
void Runner<T>::require_output_shape(Index k, Index rows, Index cols) {
  require(has_forward(), "backward needs a forward pass on the bound graph first");
  const View<T> y = executor.result(k);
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
                         Vector<T>* gradient) {
  const std::string& fault = data_of(model).without_gradients;
  require(fault.empty(), "the model is right for inference alone, without gradients: ", fault);
  require(gradient != &parameters, "the gradient must not overwrite the parameters");
  require_length(model, parameters);
  if (gradient != nullptr) {
    gradient->resize(parameters.size());
    std::fill_n(gradient->data(), gradient->size(), T{0});
  }
  output_gradients_[0] = first_gradient;
  has_backward_ = false;
  executor.backward(parameters.data(), output_gradients_,
                    gradient != nullptr ? std::optional(gradient->data()) : std::nullopt);
  has_backward_ = true;
  has_input_gradients_ = settings().input_gradient || gradient == nullptr;
}

template <Real T>
ConstView<T> Runner<T>::input_gradient(Index k) {
  require(finished && has_backward_ && has_input_gradients_,
          "the input's gradient needs a forward pass with input_gradient set, then backward");
  require(inputs_[k].pattern == nullptr, "a sparse input has no gradient");
  return const_view(executor.result(executor.exits.input_gradients + k));
}

template <Real T>
void Runner<T>::scale_input_gradients(T factor) {
  const bool found = finished && has_backward_ && has_input_gradients_;
  for (Index k = 0; found && k < std::ssize(inputs_); ++k) {
    View<T> gradient = executor.result(executor.exits.input_gradients + k);
    std::for_each_n(gradient.data(), gradient.size(), [&](T& entry) { entry *= factor; });
  }
}

/// The input of `batch` that `program` calls `name`, or null.
template <Real T>
const Features<T>* input_called(const Batch<T>& batch, const Network& program,
                                const std::string& name) {
  const Index number = find_name(program.inputs, name);
  if (const auto named = batch.inputs.find(name); number != 0 && named != batch.inputs.end()) {
    return &named->second;
  }
  const bool is_on_edges = number == find_name(program.inputs, edge_input);
  return number == 0 ? &batch.input : is_on_edges ? &batch.edge_features : nullptr;
}

/// The number of signals that so many `columns` of input can be.
template <Real T>
Index signals_that_fit(Index columns, const Model<T>& model) {
  return std::max<Index>(columns / model.input_width(), 1);
}

/// The number of signals that `batch` asks for, by saying so or with a target for each.
template <Real T>
Index signals_in(const Batch<T>& batch, const Model<T>& model) {
  const Index fitting = signals_that_fit(batch.input.cols(), model);
  const bool is_shown = batch.target.cols() > 0 && batch.target.cols() % fitting == 0;
  return batch.signals.value_or(is_shown ? fitting : 1);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Runner)
