#pragma once

#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/random.hpp>
#include <graphonet/nn/derived_graph.hpp>
#include <graphonet/nn/features.hpp>
#include <graphonet/nn/layer_info.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace graphonet {

template <Real T>
class Pass;

namespace detail {

/// What lies between two layers. With a `pattern`, `data` holds only the stored entries.
template <Real T>
struct Signal {
  const T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  const Csr<T>* pattern = nullptr;
  Buffer<T>* expanded = nullptr;  ///< Where a sparse signal goes if a layer wants it dense.
  bool is_expanded = false;

  ConstView<T> dense() {
    if (pattern == nullptr) {
      return {data, rows, cols};
    }
    const View<T> full = resize_view(*expanded, rows, cols);
    if (!is_expanded) {
      densify(*pattern, data, full);
      is_expanded = true;
    }
    return const_view(full);
  }
};

template <Real T>
using Slots = std::vector<Buffer<T>>;

/// The memory that layers use in turn.
template <Real T>
struct SharedScratch {
  Slots<T> slots;
  Buffer<T> kernel;   ///< For the products of core/detail/product.hpp.
  Buffer<T> product;  ///< For a sparse input's product, before it is added.
};

template <Real T>
struct PassState {
  std::string_view type;
  Index nodes = 0;
  Index batch = 1;
  Index first_node = 0;  ///< Of a partitioned graph's share, in the whole.
  bool training = false;
  bool needs_input_gradient = false;
  Key key;
  Index layer = 0;

  Signal<T>* input = nullptr;
  Signal<T>* second_input = nullptr;
  T* output = nullptr;
  Index width = 0;
  const T* output_gradient = nullptr;
  Buffer<T>* input_gradient = nullptr;
  T* second_input_gradient = nullptr;

  std::span<const ParameterSlot> slots;
  const T* parameters = nullptr;
  T* gradient = nullptr;

  DerivedGraph<T>* graph = nullptr;
  Slots<T>* saved = nullptr;
  SharedScratch<T>* scratch = nullptr;
};

/// The library's own layers reach edges, sparse inputs and kernel scratch through this.
struct PassAccess {
  template <Real T>
  static const PassState<T>& state(const Pass<T>& pass) {
    return pass.state_;
  }
  template <Real T>
  static Pass<T> make(const PassState<T>& state) {
    return Pass<T>(state);
  }
};

}  // namespace detail

/// All that one layer may touch during one call of its `forward` or `backward`. Signals are
/// (nodes · batch) × features: row i·batch + b is node i of signal b. The views last for the call.
template <Real T>
class Pass {
 public:
  /// The number of nodes.
  Index nodes() const { return state_.nodes; }
  /// The number of signals on the graph.
  Index batch() const { return state_.batch; }
  /// nodes · batch.
  Index rows() const { return state_.input->rows; }
  /// The number of input features.
  Index input_width() const { return state_.input->cols; }
  /// Whether dropout and the like are on.
  bool training() const { return state_.training; }
  /// This layer's own key, the same in `forward` and the `backward` after it.
  Key key() const { return state_.key.child(state_.layer); }

  /// X.
  ConstView<T> input() const { return state_.input->dense(); }
  /// Y, which `forward` must fill.
  View<T> output() const { return {state_.output, rows(), state_.width}; }
  /// The layer's parameter number `which`. Throws if there is none.
  ConstView<T> parameter(Index which) const {
    const ParameterSlot& place = slot(which);
    return {state_.parameters + place.offset, place.rows, place.cols};
  }

  /// ∂loss/∂Y. This and the other gradients throw outside `backward`.
  ConstView<T> output_gradient() const {
    require_backward();
    return {state_.output_gradient, rows(), state_.width};
  }
  /// ∂loss/∂X, which `backward` must fill if `needs_input_gradient()`.
  View<T> input_gradient() const {
    require_backward();
    return detail::resize_view(*state_.input_gradient, rows(), input_width());
  }
  /// Whether anything will read `input_gradient()`. It is known in `forward` too.
  bool needs_input_gradient() const { return state_.needs_input_gradient; }
  /// The gradient of `parameter(which)`. It starts at zero, and `backward` must fill it.
  View<T> gradient(Index which) const {
    require_backward();
    const ParameterSlot& place = slot(which);
    return {state_.gradient + place.offset, place.rows, place.cols};
  }

  /// The earlier signal that the layer's `second_input` chose. Throws if it has none.
  ConstView<T> second_input() const {
    detail::require(state_.second_input != nullptr, state_.type, " has no second input");
    return state_.second_input->dense();
  }
  /// The gradient of `second_input()`, which `backward` must add to.
  View<T> second_input_gradient() const {
    require_backward();
    detail::require(state_.second_input != nullptr, state_.type, " has no second input");
    return {state_.second_input_gradient, rows(), input_width()};
  }

  /// y = S·x for each signal, under the layer's convention. Both are `rows()` × any one width, and
  /// must not overlap. Throws if they are not, or if the layer named no convention.
  void shift(ConstView<T> x, View<T> y) const { apply(x, y, false); }
  /// y = Sᵀ·x, in the same way.
  void shift_transposed(ConstView<T> x, View<T> y) const { apply(x, y, true); }

  /// Memory that lasts from `forward` to `backward`, where the same arguments find it again.
  /// Slots are numbered from 0, and start with arbitrary contents.
  View<T> saved(Index slot, Index rows, Index cols) const {
    return from(*state_.saved, slot, rows, cols);
  }
  /// Memory that lasts for this call, numbered in the same way.
  View<T> scratch(Index slot, Index rows, Index cols) const {
    return from(state_.scratch->slots, slot, rows, cols);
  }

 private:
  friend struct detail::PassAccess;

  explicit Pass(const detail::PassState<T>& state) : state_(state) {}

  const ParameterSlot& slot(Index which) const {
    detail::require(which >= 0 && which < std::ssize(state_.slots), state_.type,
                    " has no parameter ", which, ": it declared ", state_.slots.size());
    return state_.slots[which];
  }

  void require_backward() const {
    detail::require(state_.input_gradient != nullptr, state_.type,
                    " asks for a gradient in forward");
  }

  View<T> from(detail::Slots<T>& slots, Index slot, Index rows, Index cols) const {
    detail::require(slot >= 0 && rows >= 0 && cols >= 0, state_.type, " asks for ", rows, " x ",
                    cols, " numbers in slot ", slot);
    if (slot >= std::ssize(slots)) {
      slots.resize(slot + 1);
    }
    return detail::resize_view(slots[slot], rows, cols);
  }

  void apply(const ConstView<T>& x, View<T> y, bool transposed) const {
    detail::require(state_.graph != nullptr, state_.type,
                    " shifts, but its LayerInfo::graph is empty");
    detail::require(x.rows() == rows() && y.rows() == rows() && x.cols() == y.cols(), state_.type,
                    " shifts ", x.rows(), " x ", x.cols(), " to ", y.rows(), " x ", y.cols(),
                    ", but signals have ", rows(), " rows");
    detail::require(!detail::overlap(x, y), state_.type, " shifts a signal onto itself");
    const Index width = batch() * x.cols();
    state_.graph->apply({x.data(), nodes(), width}, {y.data(), nodes(), width}, transposed);
  }

  detail::PassState<T> state_;
};

}  // namespace graphonet
