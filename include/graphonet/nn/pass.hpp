#pragma once

#include <graphonet/core/random.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/nn/layer_info.hpp>
#include <graphonet/ops/detail/step.hpp>
#include <string_view>

namespace graphonet {

template <Real T>
class Pass;

namespace detail {

/// One call of a hand-written layer. The inputs of its step are X, perhaps a second input, and the
/// parameters.
template <Real T>
struct KernelCall {
  const Step<T>* step = nullptr;
  std::string_view type;
  Index first_parameter = 1;
  T* input_gradient = nullptr;  ///< If null in `backward`, nothing reads it.
  T* second_input_gradient = nullptr;
  T* parameter_gradients = nullptr;  ///< End to end.
};

/// What the library's own kernels reach edges, sparse inputs and scratch memory through.
template <Real T>
const Step<T>& step_of(const Pass<T>& pass) {
  return *pass.call_.step;
}

}  // namespace detail

/// All that one layer may touch during one call of its `forward` or `backward`. Signals are
/// (nodes · batch) × features: row i·batch + b is node i of signal b. The views last for the call.
/// A layer that does not use the graph may be applied to edges or graphs, which then stand for the
/// nodes here.
template <Real T>
class Pass {
 public:
  /// Only the library has a call to give.
  explicit Pass(const detail::KernelCall<T>& call) : call_(call) {}

  /// The number of nodes.
  Index nodes() const { return step().signal(0).rows / batch(); }
  /// The number of signals on the graph.
  Index batch() const { return step().batch(); }
  /// nodes · batch.
  Index rows() const { return output().rows(); }
  /// The number of input features.
  Index input_width() const { return step().own().signal.pattern != nullptr ? 1 : step().width(0); }
  /// Whether dropout and the like are on.
  bool training() const { return step().training(); }
  /// This layer's own key, the same in `forward` and the `backward` after it.
  Key key() const { return step().key(); }

  /// X.
  ConstView<T> input() const { return step().input(0); }
  /// Y, which `forward` must fill.
  View<T> output() const { return step().output(); }
  /// The layer's parameter number `which`. Throws if there is none.
  ConstView<T> parameter(Index which) const {
    const Index count = step().input_count() - call_.first_parameter;
    detail::require(which >= 0 && which < count, call_.type, " has no parameter ", which,
                    ": it declared ", count);
    const detail::Signal<T>& matrix = step().signal(call_.first_parameter + which);
    return {matrix.data, matrix.rows, matrix.cols};
  }

  /// ∂loss/∂Y. This and the other gradients throw outside `backward`.
  ConstView<T> output_gradient() const {
    require_backward();
    return step().output_gradient();
  }
  /// ∂loss/∂X, which `backward` must fill if `needs_input_gradient()`.
  View<T> input_gradient() const {
    require_backward();
    return call_.input_gradient != nullptr
               ? View<T>(call_.input_gradient, rows(), input_width())
               : step().pass().partial_gradients.view(0, rows(), input_width());
  }
  /// Whether anything will read `input_gradient()`. It is known in `forward` too.
  bool needs_input_gradient() const {
    return step().needs_gradient(0) || step().needs_gradient(call_.first_parameter - 1);
  }
  /// The gradient of `parameter(which)`. It starts at zero, and `backward` must fill it.
  View<T> gradient(Index which) const {
    require_backward();
    const ConstView<T> own = parameter(which);
    T* data = call_.parameter_gradients;
    for (Index earlier = 0; earlier < which; ++earlier) {
      data += step().signal(call_.first_parameter + earlier).stored();
    }
    return {data, own.rows(), own.cols()};
  }

  /// The earlier signal that the layer's `second_input` chose. Throws if it has none.
  ConstView<T> second_input() const {
    detail::require(call_.first_parameter == 2, call_.type, " has no second input");
    return step().input(1);
  }
  /// The gradient of `second_input()`, which `backward` must add to.
  View<T> second_input_gradient() const {
    require_backward();
    detail::require(call_.first_parameter == 2, call_.type, " has no second input");
    return {call_.second_input_gradient, rows(), input_width()};
  }

  /// y = S·x for each signal, under the layer's convention. Both are `rows()` × any one width, and
  /// must not overlap. Throws if they are not, or if the layer named no convention.
  void shift(ConstView<T> x, View<T> y) const { apply(x, y, false); }
  /// y = Sᵀ·x, in the same way.
  void shift_transposed(ConstView<T> x, View<T> y) const { apply(x, y, true); }

  /// Memory that lasts from `forward` to `backward`, where the same arguments find it again.
  /// Slots are numbered from 0, and start with arbitrary contents.
  View<T> saved(Index slot, Index rows, Index cols) const {
    require_slot(slot, rows, cols);
    return step().saved(slot, rows, cols);
  }
  /// Memory that lasts for this call, numbered in the same way.
  View<T> scratch(Index slot, Index rows, Index cols) const {
    require_slot(slot, rows, cols);
    return step().scratch(slot, rows, cols);
  }

 private:
  friend const detail::Step<T>& detail::step_of<T>(const Pass& pass);

  const detail::Step<T>& step() const { return *call_.step; }

  void require_backward() const {
    detail::require(step().pass().is_backward, call_.type, " asks for a gradient in forward");
  }

  void require_slot(Index slot, Index rows, Index cols) const {
    detail::require(slot >= 0 && rows >= 0 && cols >= 0, call_.type, " asks for ", rows, " x ",
                    cols, " numbers in slot ", slot);
  }

  void apply(const ConstView<T>& x, View<T> y, bool transposed) const {
    detail::require(step().node().traits.graph.has_value(), call_.type,
                    " shifts, but its LayerInfo::graph is empty");
    detail::require(x.rows() == rows() && y.rows() == rows() && x.cols() == y.cols(), call_.type,
                    " shifts ", x.rows(), " x ", x.cols(), " to ", y.rows(), " x ", y.cols(),
                    ", but signals have ", rows(), " rows");
    detail::require(!detail::overlap(x, y), call_.type, " shifts a signal onto itself");
    const Index width = batch() * x.cols();
    step().graph().apply({x.data(), nodes(), width}, {y.data(), nodes(), width}, transposed);
  }

  detail::KernelCall<T> call_;
};

}  // namespace graphonet
