#pragma once

#include <cstdint>
#include <graphonet/ops/detail/signal.hpp>
#include <graphonet/ops/detail/statistics.hpp>
#include <graphonet/ops/detail/topology.hpp>
#include <memory>
#include <vector>

namespace graphonet::detail {

/// Which values must outlive the forward pass.
enum class Keep : std::uint8_t { output, for_backward, everything };

struct RunSettings {
  Keep keep = Keep::output;
  bool training = false;
  bool input_gradient = false;
  Key key{};
  bool is_rehearsal = false;  ///< The inputs are zeros, which only stand in for those to come.
};

/// Numbered blocks of memory, which grow when they are asked for more.
template <Real T>
class Slots {
 public:
  View<T> view(Index slot, Index rows, Index cols) {
    if (slot >= std::ssize(buffers_)) {
      grow(slot + 1);
    }
    return resize_view(buffers_[slot], rows, cols);
  }

 private:
  [[gnu::noinline]] void grow(Index count) { buffers_.resize(count); }

  std::vector<Buffer<T>> buffers_;
};

/// One value of a program in a pass.
template <Real T>
struct ValueState {
  Signal<T> signal;           ///< (rows of its domain · batch) × width.
  Buffer<T>* home = nullptr;  ///< Where an operation's result lies.
  T* result = nullptr;        ///< The same as `signal.data`, to write to.
  Buffer<T> entries;          ///< The home of a result that stays sparse.
  Buffer<T> expanded;         ///< Where a sparse signal goes if an operation wants it dense.
  bool is_expanded = false;
  Slots<T> saved;
  bool needs_gradient = false;
  Buffer<T>* gradient_home = nullptr;  ///< Null for a parameter, whose gradient has its own place.
  T* gradient_window = nullptr;        ///< In a `RowChain`, where the gradient goes instead.
  const Index* group_of = nullptr;  ///< In a `RowChain`, the row of the signal for each of a block.
  const T* gradient = nullptr;
  bool has_gradient = false;  ///< Whether anything has reached it, even if it has no rows.

  ConstView<T> dense() {
    if (signal.pattern == nullptr) {
      return {signal.data, signal.rows, signal.cols};
    }
    const View<T> full = resize_view(expanded, signal.rows, signal.cols);
    if (!is_expanded) {
      densify(*signal.pattern, signal.data, full);
      is_expanded = true;
    }
    return const_view(full);
  }
};

/// What all the operations of a pass share.
template <Real T>
struct PassState {
  explicit PassState(const Program<T>& written)
      : program(written), topology(written), statistics(written) {}

  const Program<T>& program;
  Topology<T> topology;
  RunningStatistics<T> statistics;
  RunSettings settings;
  Index batch = 1;
  bool is_backward = false;
  T* parameter_gradient = nullptr;
  Slots<T> scratch;
  Slots<T> unsaved;  ///< Stands in for every operation's saved memory in inference.
  Buffer<T> kernel;  ///< For the products and sums of core/detail/product.hpp.
  Buffer<T> product;
  Slots<T> partial_gradients;  ///< For a kernel's gradients that are then added to others.
  Buffer<T> zeros;
  std::shared_ptr<void> workers;  ///< The memory of each thread, for every `RowChain`.
};

/// The rows of an input: as they are, one row for all, or gathered through a map.
template <Real T>
struct Rows {
  const T* data = nullptr;
  Index stride = 0;
  const Index* group_of = nullptr;
  const T* zeros = nullptr;  ///< For a row that the map puts in no group.

  [[gnu::always_inline]] const T* operator[](Index row) const {
    if (group_of == nullptr) {
      return data + row * stride;
    }
    return group_of[row] == absent ? zeros : data + group_of[row] * stride;
  }
};

/// Where a gradient goes: the first operation to get there writes it, and the later ones add.
template <Real T>
struct Gradient {
  View<T> to;
  bool add = false;
};

/// The gradient of `value`, which the caller must then write or add to.
template <Real T>
Gradient<T> claim_gradient(ValueState<T>& value, const Node<T>& node, T* parameter_gradient) {
  const Signal<T>& x = value.signal;
  T* const data = value.gradient_window != nullptr ? value.gradient_window
                  : value.gradient_home != nullptr
                      ? ensure_size(*value.gradient_home, x.rows * x.cols)
                      : parameter_gradient + node.offset;
  value.gradient = data;
  return {{data, x.rows, x.cols}, std::exchange(value.has_gradient, true)};
}

/// All that one operation may touch during one call of its `forward` or `backward`.
template <Real T>
class Step {
 public:
  Step(PassState<T>& pass, const std::vector<Node<T>>& nodes, ValueState<T>* values, Index number)
      : pass_(pass), nodes_(nodes), node_(nodes[number]), values_(values), own_(values[number]) {}

  const Node<T>& node() const { return node_; }
  PassState<T>& pass() const { return pass_; }
  ValueState<T>& own() const { return own_; }
  std::string layer_name() const { return pass_.program.layer_name(node_.stream.layer); }
  Index batch() const { return pass_.batch; }
  bool training() const { return pass_.settings.training; }
  Key key() const { return key_of(node_.stream, pass_.settings.key); }

  Index input_count() const { return std::ssize(node_.inputs); }
  Index width(Index k) const { return signal(k).cols; }
  /// Input `k` as it is stored, which may be sparse.
  const Signal<T>& signal(Index k) const { return state(k).signal; }

  /// Input `k`, dense. If the output stays sparse, both are their stored entries as one column.
  ConstView<T> input(Index k) const {
    return own_.signal.pattern != nullptr ? ConstView<T>(signal(k).data, own_.signal.stored(), 1)
                                          : state(k).dense();
  }

  /// The rows of input `k`, one for each row that the operation works on.
  Rows<T> rows(Index k) const {
    const ConstView<T> x = state(k).dense();
    if (const RowMap<T>* const map = gathered_by(k)) {
      return {x.data(), x.cols(), map->group_of(), pass_.zeros.data()};
    }
    return {x.data(), is_one_row(k) ? 0 : x.cols(), state(k).group_of, pass_.zeros.data()};
  }
  /// The map through which input `k` is gathered, if it is.
  RowMap<T>* gathered_by(Index k) const {
    return node_.inputs[k].map == absent ? nullptr : &pass_.topology.map(node_.inputs[k].map);
  }
  /// Whether input `k` is one fixed row, which stands for all.
  bool is_one_row(Index k) const {
    return pass_.program.domains[nodes_[node_.inputs[k].value].domain].rows == 1;
  }

  View<T> output() const {
    const Signal<T>& y = own_.signal;
    return y.pattern != nullptr ? View<T>(own_.result, y.stored(), 1)
                                : View<T>(own_.result, y.rows, y.cols);
  }
  ConstView<T> output_gradient() const {
    return {own_.gradient, own_.signal.rows, own_.signal.cols};
  }

  bool is_parameter(Index k) const { return nodes_[node_.inputs[k].value].offset != absent; }
  bool needs_gradient(Index k) const { return state(k).needs_gradient; }

  /// Whether another operation has begun the gradient of input `k`.
  bool has_gradient(Index k) const { return state(k).has_gradient; }

  /// The gradient of input `k`, which must need one, and which the caller must then write or add
  /// to.
  Gradient<T> gradient(Index k) const {
    return claim_gradient(state(k), nodes_[node_.inputs[k].value], pass_.parameter_gradient);
  }

  /// Calls `visit(k)` for each input that needs a gradient. One whose gradient overwrites the
  /// output's comes last.
  template <class Visit>
  void for_each_gradient(const Visit& visit) const {
    for (const bool overwrites : {false, true}) {
      for (Index k = 0; k < input_count(); ++k) {
        if (needs_gradient(k) && (state(k).gradient_home == own_.gradient_home) == overwrites) {
          visit(k);
        }
      }
    }
  }

  /// The map of the operation's `Link`.
  RowMap<T>& map() const { return pass_.topology.map(node_.map); }
  BoundGraph<T>& bound_graph() const { return pass_.topology.graph(node_.thinning); }
  /// The graph under the convention in the operation's traits.
  DerivedGraph<T>& graph() const { return bound_graph().derived(*node_.traits.graph); }

  /// Memory that lasts from `forward` to `backward`.
  View<T> saved(Index slot, Index rows, Index cols) const {
    return (pass_.settings.keep == Keep::output ? pass_.unsaved : own_.saved)
        .view(slot, rows, cols);
  }
  /// Memory that lasts for this call.
  View<T> scratch(Index slot, Index rows, Index cols) const {
    return pass_.scratch.view(slot, rows, cols);
  }
  Buffer<T>& kernel_scratch() const { return pass_.kernel; }

 private:
  ValueState<T>& state(Index k) const { return values_[node_.inputs[k].value]; }

  PassState<T>& pass_;
  const std::vector<Node<T>>& nodes_;
  const Node<T>& node_;
  ValueState<T>* values_;
  ValueState<T>& own_;
};

template <Real T>
[[noreturn]] void refuse_quadrature(const Step<T>& step) {
  fail(step.layer_name(), ", cannot run on a graphon's quadrature: only a mean over the ",
       "neighbours or over the nodes has a limit there");
}

}  // namespace graphonet::detail
