#pragma once

#include <algorithm>
#include <graphonet/core/capacity.hpp>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/nn/detail/runner.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/nn/forward_options.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace graphonet {

/// What a model takes: any Eigen expression, or `Features`.
template <class X, class T>
concept ModelInput = EigenMatrix<X> || std::same_as<std::remove_cvref_t<X>, Features<T>>;

template <Real T>
class Workspace;

namespace detail {

template <Real T>
Runner<T>& runner_of(Workspace<T>& workspace) {
  return *workspace.runner_;
}

}  // namespace detail

/// Runs a model, and holds all the memory that this takes: once it has met a size, it allocates
/// nothing at that size or below. Give each thread its own; they may share the model, the
/// parameters and the graph. The views that it returns last until its next pass.
///
/// An input `x` is `Features` or any Eigen expression, nodes × (batch · input width), and the
/// output is rows × (batch · output width), with a row for each node unless the model puts it on
/// edges, graphs or pairs. Edges are always in the order in which they were listed. A contiguous
/// row-major `x` is read in place. Each pass throws, with the offending values, on a wrong shape
/// and on an input or parameter that is not finite. The batch is the number of signals that was
/// bound.
template <Real T = float>
class Workspace {
 public:
  /// A workspace for `model` as it is now, bound to the graph of no nodes.
  explicit Workspace(const Model<T>& model);

  /// Takes over the memory of `other`, which then throws when it is used.
  Workspace(Workspace&& other) noexcept;
  /// The same.
  Workspace& operator=(Workspace&& other) noexcept;
  ~Workspace();

  /// The model that it runs.
  const Model<T>& model() const& { return runner_->model; }
  /// The same of a temporary, as a copy.
  Model<T> model() const&& { return model(); }

  /// Runs later passes on `graph`, which is kept, or with `std::cref` borrowed. Edge features,
  /// further inputs, pairs, relations and seeds belong to one graph, so give them after this. Each
  /// input is then so many `signals` side by side. Throws unless that is positive.
  void bind(const AnyShift<T>& graph, Index signals = 1);
  /// Refused: a copy of a `NeighborGraph` would miss its rebuilds. Bind `std::cref(graph)`.
  template <detail::Rebuilt S>
  void bind(S& graph, Index signals = 1) = delete;

  /// Binds the graph of `batch`, and sets those of its edge features, further inputs, pairs and
  /// relations that the model takes, and its seeds.
  void bind_batch(const Batch<T>& batch);

  /// Gives later passes the input called `name`, as rows × (batch · width). An Eigen expression is
  /// copied. Throws if the model has no such further input, or on a wrong width or an entry that is
  /// not finite; a pass throws on a wrong number of rows.
  template <ModelInput<T> Input>
  void set_input(std::string_view name, const Input& x) {
    const Index number = runner_->input_number(name);
    detail::require(number > 0, "the model's own input is given to predict or forward");
    give(number, x, true);
  }

  /// The same for the edge features of a `Model(input_width, edge_width)`.
  template <ModelInput<T> Input>
  void set_edge_features(const Input& x) {
    set_input(detail::edge_input, x);
  }

  /// Gives later passes a copy of the list of pairs called `name`. Throws if the model has none;
  /// a pass throws on a node out of range.
  void set_pairs(std::string_view name, std::span<const Pair> pairs);
  /// Gives later passes the relation called `name`. Throws if the model has none; a pass throws if
  /// its numbers of sources or targets are not those of the sets that it joins.
  void set_relation(std::string_view name, const Relation<T>& relation);
  /// Has later passes give an output on the nodes for only the first `count`, the seeds, and do
  /// only the work that those depend on. That saves most if the nodes are numbered by their
  /// distance from the seeds. Throws unless the graph has so many nodes.
  void set_seeds(Index count);

  /// Allocates now all that `predict` needs on dense inputs up to `capacity`, and makes it throw
  /// past that instead of allocating. The entries count only if a layer rewrites or lists them.
  /// The first pass with seeds still allocates. Unbinds the graph.
  void reserve(const Capacity& capacity) { runner_->reserve(capacity, {}); }
  /// The same, and what `forward` with those `options` and then `backward` need: for the inputs
  /// alone if they ask for `input_gradient`, and otherwise for the parameters.
  void reserve(const Capacity& capacity, const ForwardOptions& options) {
    runner_->reserve(capacity, settings_for(options), options.hoist);
  }

  /// The model's output, with dropout off and no more memory than inference needs.
  template <ModelInput<T> Input>
  ConstView<T> predict(const Vector<T>& parameters, const Input& x) {
    give(0, x, false);
    return runner_->forward(parameters, {});
  }

  /// The model's output, ready for `backward`. Unless `x` is a temporary or `Features`, it must
  /// stay as it is until then.
  template <ModelInput<T> Input>
  ConstView<T> forward(const Vector<T>& parameters, Input&& x, const ForwardOptions& options = {}) {
    give(0, x, !std::is_lvalue_reference_v<Input>);
    return runner_->forward(parameters, settings_for(options), options.hoist);
  }

  /// The same. In training it also moves the running statistics in `parameters`.
  template <ModelInput<T> Input>
  ConstView<T> forward(Vector<T>& parameters, Input&& x, const ForwardOptions& options = {}) {
    const ConstView<T> output = forward(std::as_const(parameters), std::forward<Input>(x), options);
    if (options.training) {
      update_statistics(parameters);
    }
    return output;
  }

  /// The further output called `name`, of the last pass. Throws if there is none.
  ConstView<T> output(std::string_view name) const;

  /// Gives `backward` ∂loss/∂(the further output called `name`), which otherwise counts as zero. It
  /// is copied, and lasts until the next pass. Throws as `backward` does.
  template <class Derived>
  void set_output_gradient(std::string_view name, const Eigen::DenseBase<Derived>& gradient) {
    const Index number = runner_->output_number(name);
    detail::require(number > 0, "the gradient of the model's own output is given to backward");
    runner_->output_gradient(number, gradient.rows(), gradient.cols()) =
        gradient.derived().matrix().template cast<T>();
  }

  /// Sets `gradient` to ∂loss/∂parameters, given ∂loss/∂output for the last `forward` and the same
  /// `parameters`. Throws if there was none since the last `bind` or `predict`.
  template <class Derived>
  void backward(const Vector<T>& parameters, const Eigen::DenseBase<Derived>& output_gradient,
                Vector<T>& gradient) {
    runner_->require_output_shape(0, output_gradient.rows(), output_gradient.cols());
    runner_->backward(parameters, detail::as_signal(output_gradient, gradient_copy_).data(),
                      &gradient);
  }
  /// ∂loss/∂x alone, which `input_gradient` gives too, as it does those of further inputs. Nothing
  /// is computed or kept for the parameters. Throws as the other does, and if x was sparse.
  template <class Derived>
  ConstView<T> backward(const Vector<T>& parameters,
                        const Eigen::DenseBase<Derived>& output_gradient) {
    runner_->require_output_shape(0, output_gradient.rows(), output_gradient.cols());
    runner_->backward(parameters, detail::as_signal(output_gradient, gradient_copy_).data(),
                      nullptr);
    return input_gradient();
  }

  /// ∂loss/∂x, after a `backward` whose `forward` asked for it. Throws otherwise.
  ConstView<T> input_gradient() const { return runner_->input_gradient(0); }
  /// The same for the input called `name`, such as "edge_features".
  ConstView<T> input_gradient(std::string_view name) const {
    return runner_->input_gradient(runner_->input_number(name));
  }

  /// The output of layer number `layer`, after a `forward` that kept it. Throws otherwise.
  ConstView<T> layer_output(Index layer) const;

  /// Sets the running statistics in `parameters`, such as those of `BatchNorm`, to where they were
  /// before the last training pass, moved towards what it measured. After an optimiser's step, that
  /// undoes any weight decay on them. Throws if the model has any, and there was no such pass.
  void update_statistics(Vector<T>& parameters) const;

 private:
  friend detail::Runner<T>& detail::runner_of<T>(Workspace& workspace);

  static detail::RunSettings settings_for(const ForwardOptions& options) {
    return {.training = options.training,
            .key = options.key,
            .goes_back = true,
            .input_gradient = options.input_gradient,
            .keeps_layers = options.keep_outputs};
  }

  template <class Derived>
  void give(Index number, const Eigen::DenseBase<Derived>& x, bool copies) {
    runner_->require_shape(number, x.rows(), x.cols());
    const T* data = nullptr;
    if constexpr (std::same_as<typename Derived::Scalar, T> &&
                  (Derived::Flags & Eigen::DirectAccessBit) != 0) {
      const Derived& m = x.derived();
      const bool contiguous =
          (m.cols() <= 1 || m.colStride() == 1) && (m.rows() <= 1 || m.rowStride() == m.cols());
      data = contiguous && !copies && !runner_->executor.owns(m.data()) ? m.data() : nullptr;
    }
    if (data == nullptr) {
      View<T> copy = runner_->input_copy(number, x.rows(), x.cols());
      copy = x.derived().matrix().template cast<T>();
      data = copy.data();
    }
    runner_->set_input(number, ConstView<T>(data, x.rows(), x.cols()));
  }

  template <class Derived>
  void give(Index number, const Eigen::SparseMatrixBase<Derived>& x, bool /*copies*/) {
    runner_->set_input(number, Features<T>(x));
  }

  void give(Index number, const Features<T>& x, bool /*copies*/) { runner_->set_input(number, x); }

  detail::UniqueHolder<detail::Runner<T>> runner_;
  Matrix<T> gradient_copy_;
};

template <Real T>
Workspace<T>::Workspace(const Model<T>& model)
    : runner_(std::make_unique<detail::Runner<T>>(model)) {}

// These are defined here so that graphonet::compiled can hold them.
template <Real T>
Workspace<T>::Workspace(Workspace&& other) noexcept = default;

template <Real T>
Workspace<T>& Workspace<T>::operator=(Workspace&& other) noexcept = default;

template <Real T>
[[gnu::cold]] Workspace<T>::~Workspace() = default;

template <Real T>
void Workspace<T>::bind(const AnyShift<T>& graph, Index signals) {
  detail::require_positive("the batch", "signals", signals);
  runner_->bind(graph);
  runner_->signals = signals;
}

template <Real T>
void Workspace<T>::bind_batch(const Batch<T>& batch) {
  bind(batch.graph, detail::signals_in(batch, model()));
  const auto offer = [&](std::string_view name, const Features<T>& x) {
    if (const Index number = detail::find_name(runner_->program().inputs, name); number > 0) {
      runner_->set_input(number, x);
    }
  };
  if (batch.edge_features.cols() > 0) {
    offer(detail::edge_input, batch.edge_features);
  }
  for (const auto& [name, x] : batch.inputs) {
    offer(name, x);
  }
  for (const auto& [name, pairs] : batch.pairs) {
    if (const Index domain = runner_->program().find_domain(DomainKind::pairs, name);
        domain != detail::absent) {
      runner_->set_pairs(domain, pairs);
    }
  }
  for (const auto& [name, relation] : batch.relations) {
    runner_->set_relation(name, relation.graph(), relation.sources(), relation.targets());
  }
  if (batch.seeds) {
    set_seeds(*batch.seeds);
  }
}

template <Real T>
void Workspace<T>::set_relation(std::string_view name, const Relation<T>& relation) {
  detail::require(
      runner_->set_relation(name, relation.graph(), relation.sources(), relation.targets()),
      "the model has no relation called '", name, "'");
}

template <Real T>
void Workspace<T>::set_seeds(Index count) {
  const Index nodes = runner_->graph.shift().size();
  detail::require(count >= 0 && count <= nodes, "there cannot be ", count, " seeds among ", nodes,
                  " nodes");
  runner_->finished = false;
  runner_->seeds = count;
}

template <Real T>
void Workspace<T>::set_pairs(std::string_view name, std::span<const Pair> pairs) {
  const Index domain = runner_->program().find_domain(DomainKind::pairs, name);
  detail::require(domain != detail::absent, "the model has no pairs called '", name, "'");
  runner_->set_pairs(domain, pairs);
}

template <Real T>
ConstView<T> Workspace<T>::output(std::string_view name) const {
  const Index number = runner_->output_number(name);
  detail::require(runner_->finished, "an output needs a pass on the bound graph first");
  return const_view(runner_->executor.result(number));
}

template <Real T>
ConstView<T> Workspace<T>::layer_output(Index layer) const {
  detail::require(runner_->finished && runner_->settings().keeps_layers,
                  "a layer's output needs a forward pass with keep_outputs set");
  detail::require(layer >= 0 && layer < model().depth(), "there is no layer ", layer,
                  " in a model of ", model().depth());
  return const_view(runner_->executor.result(runner_->executor.exits.layers + layer));
}

template <Real T>
void Workspace<T>::update_statistics(Vector<T>& parameters) const {
  const detail::RunningStatistics<T>& statistics = runner_->executor.pass.statistics;
  detail::require_length(model(), parameters);
  detail::require(statistics.empty() || runner_->has_measured,
                  "update_statistics needs a forward pass with training set");
  statistics.apply(parameters.data());
}

/// The output of `model` on `graph`, in one call: see `Workspace` for shapes and errors.
template <Real T, ModelInput<T> Input>
Matrix<T> predict(const Model<T>& model, const Vector<T>& parameters,
                  const std::type_identity_t<AnyShift<T>>& graph, const Input& x,
                  Index signals = 1) {
  Workspace<T> workspace(model);
  workspace.bind(graph, signals);
  return workspace.predict(parameters, x);
}

/// The same on the graph and all the inputs of `batch`, whose target can only show the number of
/// signals.
template <Real T>
Matrix<T> predict(const Model<T>& model, const Vector<T>& parameters,
                  const std::type_identity_t<Batch<T>>& batch) {
  Workspace<T> workspace(model);
  workspace.bind_batch(batch);
  return workspace.predict(parameters, batch.input);
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(Workspace)
