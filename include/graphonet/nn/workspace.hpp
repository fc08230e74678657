#pragma once

#include <graphonet/core/capacity.hpp>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/nn/engine.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/nn/stand_ins.hpp>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace graphonet {

/// How `Workspace::forward` runs.
struct ForwardOptions {
  bool training = false;        ///< Turn dropout and the like on.
  Key key{};                    ///< What they draw from.
  bool input_gradient = false;  ///< Have `backward` find `Workspace::input_gradient` too.
  bool keep_outputs = false;    ///< Keep every layer's output for `Workspace::layer_output`.
};

/// What a model takes: any Eigen expression, or `Features`.
template <class X, class T>
concept ModelInput = EigenMatrix<X> || std::same_as<std::remove_cvref_t<X>, Features<T>>;

template <Real T>
class Workspace;

namespace detail {

struct WorkspaceAccess {
  template <Real T>
  static Engine<T>& engine(Workspace<T>& workspace) {
    return *workspace.engine_;
  }
  /// Whether the last pass was a `forward`, on the bound graph, that came to its end.
  template <Real T>
  static bool has_forward(const Workspace<T>& workspace) {
    return workspace.finished_ && workspace.engine_->settings().keep != Keep::output;
  }
  /// Multiplies the input's gradient, if the last pass found one, by `factor`.
  template <Real T>
  static void scale_input_gradient(Workspace<T>& workspace, T factor) {
    if (workspace.has_input_gradient()) {
      const ConstView<T> found = workspace.input_gradient();
      T* const scaled =
          resize_view(workspace.scaled_input_gradient_, found.rows(), found.cols()).data();
      for (Index i = 0; i < found.size(); ++i) {
        scaled[i] = factor * found.data()[i];
      }
      workspace.input_gradient_ = scaled;
    }
  }
  /// Room for a loss's gradient, and for its partial sums.
  template <Real T>
  static std::pair<Buffer<T>&, Buffer<double>&> loss_memory(Workspace<T>& workspace) {
    return {workspace.loss_gradient_, workspace.loss_sums_};
  }
};

}  // namespace detail

/// Runs a model, and holds all the memory that this takes: once it has met a size, it allocates
/// nothing at that size or below. Give each thread its own; they may share the model, the
/// parameters and the graph. The views that it returns last until its next pass.
///
/// An input `x` is `Features` or any Eigen expression, nodes × (batch · input width), and the
/// output is nodes × (batch · output width). A contiguous row-major `x` is read in place. Each pass
/// throws, with the offending values, on a wrong shape and on an input or parameter that is not
/// finite.
template <Real T = float>
class Workspace {
 public:
  /// A workspace for `model` as it is now, bound to the graph of no nodes.
  explicit Workspace(const Model<T>& model);

  /// The model that it runs.
  const Model<T>& model() const& { return engine_->model(); }
  /// The same of a temporary, as a copy.
  Model<T> model() const&& { return model(); }

  /// Runs later passes on `graph`, which is kept, or with `std::cref` borrowed.
  void bind(const AnyShift<T>& graph);

  /// Allocates now all that `predict` needs on dense inputs up to `capacity`, and makes it throw
  /// past that instead of allocating. The entries count only if a layer rewrites or lists them.
  /// Unbinds the graph.
  void reserve(const Capacity& capacity);

  /// The model's output, with dropout off and no more memory than inference needs.
  template <ModelInput<T> Input>
  ConstView<T> predict(const Vector<T>& parameters, const Input& x) {
    return run(parameters, signal_of(x, false), {});
  }

  /// The model's output, ready for `backward`. Unless `x` is a temporary or `Features`, it must
  /// stay as it is until then.
  template <ModelInput<T> Input>
  ConstView<T> forward(const Vector<T>& parameters, Input&& x, const ForwardOptions& options = {}) {
    const detail::Signal<T> input = signal_of(x, !std::is_lvalue_reference_v<Input>);
    detail::require(!options.input_gradient || input.pattern == nullptr,
                    "a sparse input has no gradient");
    return run(
        parameters, input,
        {.keep = options.keep_outputs ? detail::Keep::everything : detail::Keep::for_backward,
         .training = options.training,
         .input_gradient = options.input_gradient,
         .key = options.key});
  }

  /// Sets `gradient` to ∂loss/∂parameters, given ∂loss/∂output for the last `forward` and the same
  /// `parameters`. Throws if there was none since the last `bind` or `predict`.
  template <class Derived>
  void backward(const Vector<T>& parameters, const Eigen::DenseBase<Derived>& output_gradient,
                Vector<T>& gradient) {
    detail::require(detail::WorkspaceAccess::has_forward(*this),
                    "backward needs a forward pass on the bound graph first");
    detail::require(&gradient != &parameters, "the gradient must not overwrite the parameters");
    detail::require_length(model(), parameters);
    const ConstView<T> y = engine_->signal(model().depth());
    detail::require(output_gradient.rows() == y.rows() && output_gradient.cols() == y.cols(),
                    "the output is ", y.rows(), " x ", y.cols(), ", but its gradient is ",
                    output_gradient.rows(), " x ", output_gradient.cols());
    gradient.resize(parameters.size());
    const T* const dy = detail::as_signal(output_gradient, gradient_copy_).data();
    input_gradient_ = engine_->backward(parameters.data(), dy, gradient.data());
  }

  /// ∂loss/∂x, after a `backward` whose `forward` asked for it. Throws otherwise.
  ConstView<T> input_gradient() const {
    detail::require(
        has_input_gradient(),
        "the input's gradient needs a forward pass with input_gradient set, then backward");
    return {input_gradient_, engine_->graph().shift().size(),
            engine_->batch() * model().input_width()};
  }

  /// The output of layer number `layer`, after a `forward` that kept it. Throws otherwise.
  ConstView<T> layer_output(Index layer) const {
    detail::require(finished_ && engine_->settings().keep == detail::Keep::everything,
                    "a layer's output needs a forward pass with keep_outputs set");
    detail::require(layer >= 0 && layer < model().depth(), "there is no layer ", layer,
                    " in a model of ", model().depth());
    return engine_->signal(layer + 1);
  }

 private:
  friend struct detail::WorkspaceAccess;

  bool has_input_gradient() const {
    return finished_ && input_gradient_ != nullptr && engine_->settings().input_gradient;
  }

  template <class Derived>
  detail::Signal<T> signal_of(const Eigen::DenseBase<Derived>& x, bool is_temporary) {
    require_shape(x.rows(), x.cols());
    const T* data = nullptr;
    if constexpr (std::same_as<typename Derived::Scalar, T> &&
                  (Derived::Flags & Eigen::DirectAccessBit) != 0) {
      const Derived& m = x.derived();
      const bool contiguous =
          (m.cols() <= 1 || m.colStride() == 1) && (m.rows() <= 1 || m.rowStride() == m.cols());
      data = contiguous && !is_temporary && !engine_->owns(m.data()) ? m.data() : nullptr;
    }
    if (data == nullptr) {
      View<T> copy = detail::resize_view(input_copy_, x.rows(), x.cols());
      copy = x.derived().matrix().template cast<T>();
      data = copy.data();
    }
    require_finite_input({data, x.rows(), x.cols()});
    return {.data = data, .rows = x.rows(), .cols = x.cols()};
  }

  template <class Derived>
  detail::Signal<T> signal_of(const Eigen::SparseMatrixBase<Derived>& x, bool /*is_temporary*/) {
    return signal_of(Features<T>(x), false);
  }

  detail::Signal<T> signal_of(const Features<T>& x, bool /*is_temporary*/);

  static void require_finite_input(const ConstView<T>& x) {
    detail::parallel_ranges(x.size(), 1, [&](Index begin, Index end) {
      if (!detail::all_finite(x.data() + begin, end - begin)) {
        detail::require_finite(x, "the input");
      }
    });
  }

  void require_shape(Index rows, Index cols);

  ConstView<T> run(const Vector<T>& parameters, const detail::Signal<T>& x,
                   const detail::RunSettings& settings);

  detail::UniqueHolder<detail::Engine<T>> engine_;
  std::optional<Capacity> capacity_;
  bool finished_ = false;
  const T* input_gradient_ = nullptr;
  detail::Buffer<T> scaled_input_gradient_;
  Features<T> features_;
  detail::Buffer<T> input_copy_;
  Matrix<T> gradient_copy_;
  detail::Buffer<T> loss_gradient_;
  detail::Buffer<double> loss_sums_;
};

template <Real T>
Workspace<T>::Workspace(const Model<T>& model)
    : engine_(std::make_unique<detail::Engine<T>>(model)) {}

template <Real T>
void Workspace<T>::bind(const AnyShift<T>& graph) {
  engine_->graph().bind(graph);
  finished_ = false;
}

template <Real T>
void Workspace<T>::reserve(const Capacity& capacity) {
  detail::begin_reserving(capacity);
  capacity_.reset();
  const Vector<T> parameters = model().initialize({});
  for (const AnyShift<T>& graph : detail::stand_ins(model(), capacity)) {
    bind(graph);
    predict(parameters, Matrix<T>::Zero(capacity.nodes, capacity.batch * model().input_width()));
  }
  bind({});
  capacity_ = capacity;
}

template <Real T>
detail::Signal<T> Workspace<T>::signal_of(const Features<T>& x, bool /*is_temporary*/) {
  require_shape(x.rows(), x.cols());
  features_ = x.is_sparse() && x.cols() != model().input_width() ? Features<T>(x.to_dense()) : x;
  const detail::FeatureData<T>& data = detail::FeatureAccess::data(features_);
  return {.data = data.is_sparse ? data.sparse.weights.data() : data.dense.data(),
          .rows = x.rows(),
          .cols = x.cols(),
          .pattern = data.is_sparse ? &data.sparse : nullptr};
}

template <Real T>
void Workspace<T>::require_shape(Index rows, Index cols) {
  finished_ = false;
  const AnyShift<T>& graph = engine_->graph().shift();
  const Index width = model().input_width();
  detail::require(rows == graph.size(), "the input has ", rows, " rows, but the graph has ",
                  graph.size(), " nodes");
  detail::require(cols > 0 && cols % width == 0, "the input has ", cols,
                  " columns, but the model takes ", width,
                  " features (or a multiple, for a batch)");
  if (capacity_) {
    detail::require(rows <= capacity_->nodes && cols / width <= capacity_->batch, rows,
                    " nodes in a batch of ", cols / width, " are past the reserved capacity of ",
                    capacity_->nodes, " nodes in a batch of ", capacity_->batch);
    detail::require_capacity(detail::entries_to_derive(model(), graph), capacity_->entries,
                             "entries");
  }
}

template <Real T>
ConstView<T> Workspace<T>::run(const Vector<T>& parameters, const detail::Signal<T>& x,
                               const detail::RunSettings& settings) {
  detail::require_length(model(), parameters);
  detail::require_finite<T>({parameters.data(), parameters.size(), 1}, "the vector of parameters");
  input_gradient_ = nullptr;
  engine_->forward(parameters.data(), x, settings);
  finished_ = true;
  return engine_->signal(model().depth());
}

/// The output of `model` on `graph`, in one call: see `Workspace` for shapes and errors.
template <Real T, ModelInput<T> Input>
Matrix<T> predict(const Model<T>& model, const Vector<T>& parameters,
                  const std::type_identity_t<AnyShift<T>>& graph, const Input& x) {
  Workspace<T> workspace(model);
  workspace.bind(graph);
  return workspace.predict(parameters, x);
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(Workspace)
