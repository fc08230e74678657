#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/nn/workspace.hpp>
#include <memory>

namespace graphonet::detail {

/// A shift on which each hop takes a tick. A node's message holds, side by side, all that the
/// model shifts in one pass. So the k-th application of a pass hands over part k of what was
/// received, and files its argument as part k of what will be sent.
template <Real T>
struct DelayedShift {
  Index nodes = 1;
  Index width = 0;              ///< Of a message.
  const T* received = nullptr;  ///< If null, the pass only measures a message.
  T* sent = nullptr;
  mutable Index used = 0;  ///< The columns that this pass has been through.

  Index size() const { return nodes; }

  void apply(ConstView<T> x, View<T> y) const {
    const Index first = used;
    used += x.cols();
    if (received == nullptr) {
      y.setZero();
      return;
    }
    require(used <= width, "the model shifts ", used, " features in one pass and ", width,
            " in another, so it cannot run one tick at a time");
    for_each_tile<T, 1>(x.cols(), [&](auto tile, Index column) {
      for (Index node = 0; node < nodes; ++node) {
        const Index own = node * x.cols() + column;
        const Index in_message = node * width + first + column;
        tile.store(y.data() + own, 0, tile.load(received + in_message, 0));
        tile.store(sent + in_message, 0, tile.load(x.data() + own, 0));
      }
    });
  }

  void apply_transposed(ConstView<T> /*x*/, View<T> /*y*/) const {
    fail("it shifts by the transpose, which runs backwards in time");
  }

  Graph<T> to_graph() const { fail("it lists the graph's edges"); }
};

/// Runs a model on a `DelayedShift`, and keeps the messages of the last pass that succeeded.
template <Real T>
class DelayedPass {
 public:
  explicit DelayedPass(const Model<T>& model) : workspace_(model) {
    require_delayable(data_of(model).program);
    workspace_.bind(std::cref(*shift_));
    try {
      workspace_.predict(model.initialize({}), Matrix<T>::Zero(1, model.input_width()));
    } catch (const Error& error) {
      fail("the model cannot run one tick at a time: ", error.what());
    }
    shift_->width = shift_->used;
  }

  Index width() const { return shift_->width; }

  void reserve(Index nodes) {
    workspace_.reserve({.nodes = nodes});
    workspace_.bind(std::cref(*shift_));
    resize_view(received_, nodes, width());
    messages_.reserve(nodes * width());
    next_.reserve(nodes * width());
  }

  /// What the first `nodes` nodes last sent: zero from those that have not.
  ConstView<T> messages(Index nodes) {
    messages_.resize(std::max<Index>(nodes, senders_) * width());
    std::fill(messages_.begin() + senders_ * width(), messages_.end(), T{0});
    return {messages_.data(), nodes, width()};
  }
  ConstView<T> messages() const { return {messages_.data(), senders_, width()}; }

  /// Room for the messages that `send` will put in the place of the last.
  View<T> draft(Index nodes) {
    next_.resize(nodes * width());
    return {next_.data(), nodes, width()};
  }
  void send(Index nodes) {
    messages_.swap(next_);
    senders_ = nodes;
  }

  /// Where the caller sums what each node hears, before `run`.
  View<T> received(Index nodes) { return resize_view(received_, nodes, width()); }

  template <class Derived>
  ConstView<T> run(const Vector<T>& parameters, Index nodes, const Eigen::DenseBase<Derived>& x) {
    const Index features = workspace_.model().input_width();
    require(x.rows() == nodes && x.cols() == features, "the input is ", x.rows(), " x ", x.cols(),
            ", but this tick needs ", nodes, " x ", features);
    *shift_ = {nodes, width(), received_.data(), draft(nodes).data()};
    const ConstView<T> output = workspace_.predict(parameters, x.derived());
    send(nodes);
    return output;
  }

 private:
  // On the heap, so that the workspace still finds it after a move.
  UniqueHolder<DelayedShift<T>> shift_ = std::make_unique<DelayedShift<T>>();
  Workspace<T> workspace_;
  Buffer<T> received_;
  Buffer<T> messages_;
  Buffer<T> next_;
  Index senders_ = 0;
};

}  // namespace graphonet::detail
