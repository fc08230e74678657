#pragma once

#include <graphonet/core/random.hpp>
#include <graphonet/cpu/detail/call.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/nn/layer_info.hpp>
#include <string_view>

namespace graphonet {

namespace detail {

/// Where a hand-written backward pass leaves the gradient of each input but the first, by its
/// number.
template <Real T>
Slots<T>& gradients_of(const Call<T>& call) {
  return call.pass.saved[2 * call.record->first + 1];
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
  Pass(const detail::Call<T>& call, std::string_view type) : call_(call), type_(type) {}

  /// The number of nodes.
  Index nodes() const { return rows() / batch(); }
  /// The number of signals on the graph.
  Index batch() const { return call_.pass.settings.batch; }
  /// nodes · batch.
  Index rows() const { return input().rows(); }
  /// The number of input features.
  Index input_width() const { return input().cols(); }
  /// Whether dropout and the like are on.
  bool training() const { return call_.pass.settings.training; }
  /// This layer's own key, the same in `forward` and the `backward` after it.
  Key key() const { return call_.key(); }

  /// X.
  ConstView<T> input() const { return call_.whole_input(0); }
  /// Y, which `forward` must fill.
  View<T> output() const {
    if (!is_backward()) {
      return call_.whole_output();
    }
    const ConstView<T> y = call_.whole_input(own_inputs());
    return {const_cast<T*>(y.data()), y.rows(), y.cols()};
  }
  /// The layer's parameter number `which`. Throws if there is none.
  ConstView<T> parameter(Index which) const {
    const Index count = own_inputs() - signals();
    detail::require(which >= 0 && which < count, type_, " has no parameter ", which,
                    ": it declared ", count);
    return call_.whole_input(signals() + which);
  }

  /// ∂loss/∂Y. This and the other gradients throw outside `backward`.
  ConstView<T> output_gradient() const {
    require_backward();
    return call_.whole_input(own_inputs() + 1);
  }
  /// ∂loss/∂X, which `backward` must fill if `needs_input_gradient()`.
  View<T> input_gradient() const {
    require_backward();
    return call_.whole_output();
  }
  /// Whether anything will read `input_gradient()`. It is known in `forward` too.
  bool needs_input_gradient() const { return call_.record->declared.needs_input_gradient; }
  /// The gradient of `parameter(which)`. It starts at zero, and `backward` must fill it.
  View<T> gradient(Index which) const {
    require_backward();
    const ConstView<T> own = parameter(which);
    return detail::gradients_of(call_).view(signals() + which, own.rows(), own.cols());
  }

  /// The earlier signal that the layer's `second_input` chose. Throws if it has none.
  ConstView<T> second_input() const {
    detail::require(signals() == 2, type_, " has no second input");
    return call_.whole_input(1);
  }
  /// The gradient of `second_input()`, which `backward` must add to.
  View<T> second_input_gradient() const {
    require_backward();
    detail::require(signals() == 2, type_, " has no second input");
    return detail::gradients_of(call_).view(1, rows(), input_width());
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
    // Without a backward pass, all layers share it.
    const bool is_own = is_backward() || call_.record->declared.runs_backward;
    return (is_own ? call_.pass.saved[2 * call_.record->first] : call_.pass.saved.back())
        .view(slot, rows, cols);
  }
  /// Memory that lasts for this call, numbered in the same way.
  View<T> scratch(Index slot, Index rows, Index cols) const {
    require_slot(slot, rows, cols);
    return call_.pass.scratch.view(slot, rows, cols);
  }

 private:
  // The call reads X, perhaps a second input, and the parameters; in `backward`, Y and its gradient
  // too.
  bool is_backward() const { return call_.record->kind == detail::KindName("layer_gradient"); }
  Index signals() const { return call_.record->count; }
  Index own_inputs() const { return call_.input_count() - (is_backward() ? 2 : 0); }

  void require_backward() const {
    detail::require(is_backward(), type_, " asks for a gradient in forward");
  }

  void require_slot(Index slot, Index rows, Index cols) const {
    detail::require(slot >= 0 && rows >= 0 && cols >= 0, type_, " asks for ", rows, " x ", cols,
                    " numbers in slot ", slot);
  }

  void apply(const ConstView<T>& x, View<T> y, bool transposed) const {
    detail::require(call_.record->convention.has_value(), type_,
                    " shifts, but its LayerInfo::graph is empty");
    detail::require(x.rows() == rows() && y.rows() == rows() && x.cols() == y.cols(), type_,
                    " shifts ", x.rows(), " x ", x.cols(), " to ", y.rows(), " x ", y.cols(),
                    ", but signals have ", rows(), " rows");
    detail::require(!detail::overlap(x, y), type_, " shifts a signal onto itself");
    const Index width = batch() * x.cols();
    call_.pass.topology.graph_of(*call_.record)
        .derived(*call_.record->convention)
        .apply_to_own_rows({x.data(), nodes(), width}, {y.data(), nodes(), width}, transposed);
  }

  const detail::Call<T>& call_;
  std::string_view type_;
};

}  // namespace graphonet
