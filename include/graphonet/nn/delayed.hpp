#pragma once

#include <algorithm>
#include <graphonet/core/capacity.hpp>
#include <graphonet/nn/detail/delayed_pass.hpp>
#include <limits>
#include <span>

namespace graphonet {

/// Runs a model one tick at a time on a graph that changes, with each hop taking a tick. Its
/// outputs are those of the same model and parameters on `unroll_in_time` of the ticks' graphs.
/// All that it remembers is the message that each agent sent in the last tick. Give each thread
/// its own.
template <Real T = float>
class DelayedSwarm {
 public:
  /// A swarm before its first tick, bound to the graph of no nodes. Throws, naming the layer, if
  /// one has a `Convention` of its own or needs the whole graph.
  explicit DelayedSwarm(const Model<T>& model) : pass_(model) {}

  /// Runs later ticks on `graph`, which is kept, or with `std::cref` borrowed. Messages stay.
  void bind(const AnyShift<T>& graph) { graph_ = graph; }
  /// Refused, as by `Workspace::bind`.
  template <detail::Rebuilt S>
  void bind(S& graph) = delete;

  /// Allocates now all that `step` and `renumber` need up to `capacity.nodes`, and makes them throw
  /// past that instead of allocating. Throws unless `capacity.batch` is 1.
  void reserve(const Capacity& capacity) {
    detail::require(capacity.batch == 1, "a swarm runs one signal, not a batch of ",
                    capacity.batch);
    pass_.reserve(capacity.nodes);
    most_agents_ = capacity.nodes;
  }

  /// The output for one tick, agents × output width, which lasts until the next. `x` is any Eigen
  /// expression, agents × input width. If the graph has grown since the last tick, the new agents
  /// are the last and have sent nothing; if it has shrunk, the last have left. Throws as
  /// `Workspace::predict` does, and then the tick has not happened.
  template <class Derived>
  ConstView<T> step(const Vector<T>& parameters, const Eigen::DenseBase<Derived>& x) {
    const Index agents = graph_.size();
    detail::require_capacity(agents, most_agents_, "agents", "nodes");
    graph_.apply(pass_.messages(agents), pass_.received(agents));
    return pass_.run(parameters, agents, x);
  }

  /// From now on agent i is the one that was agent `former[i]`, or a newcomer where that is −1.
  /// Agents that are not named have left. Throws, changing nothing, on a number out of range.
  void renumber(std::span<const Index> former) {
    detail::require_capacity(std::ssize(former), most_agents_, "agents", "nodes");
    const ConstView<T> old = messages();
    View<T> moved = pass_.draft(std::ssize(former));
    moved.setZero();
    for (Index agent = 0; agent < moved.rows(); ++agent) {
      if (former[agent] != -1) {
        detail::require_node(former[agent], old.rows());
        std::copy_n(old.data() + former[agent] * old.cols(), old.cols(),
                    moved.data() + agent * old.cols());
      }
    }
    pass_.send(moved.rows());
  }

  /// Forgets all messages, as before the first tick.
  void reset() { pass_.send(0); }

  /// What each agent sent in the last tick, as `DelayedAgent::message` has it, until the next.
  ConstView<T> messages() const { return pass_.messages(); }

 private:
  detail::DelayedPass<T> pass_;
  AnyShift<T> graph_;
  Index most_agents_ = std::numeric_limits<Index>::max();
};

/// One agent of a `DelayedSwarm`, on its own: it sees only its own input and the messages that its
/// neighbours sent in the last tick. It allocates nothing once it is made, however many they are.
template <Real T = float>
class DelayedAgent {
 public:
  /// An agent before its first tick, with the errors of `DelayedSwarm`.
  explicit DelayedAgent(const Model<T>& model) : pass_(model) {
    pass_.reserve(1);
    pass_.draft(1).setZero();
    pass_.send(1);
  }

  /// What to send to the neighbours for their next tick: one row, which is zero before the first
  /// tick and lasts until the next. A `GraphFilter` takes (taps − 1) · min(inputs, width) of it.
  ConstView<T> message() const { return pass_.messages(); }

  /// The output for one tick, 1 × output width, which lasts until the next. `x` is 1 × input width.
  /// `inbox` has a row for each neighbour, its last `message()`, and `weights` has their entries in
  /// this agent's row of S. Throws, and keeps its message, on a wrong shape or a value that is not
  /// finite.
  template <class Input, class Inbox>
  ConstView<T> step(const Vector<T>& parameters, const Eigen::DenseBase<Input>& x,
                    const Eigen::DenseBase<Inbox>& inbox, std::span<const T> weights) {
    detail::require(std::ssize(weights) == inbox.rows(), "there are ", inbox.rows(),
                    " messages, but ", weights.size(), " weights");
    receive(inbox, [&](Index sender) { return weights[sender]; });
    return pass_.run(parameters, 1, x);
  }

  /// The same with the mean of the messages. That is `Normalization::random_walk`, and needs no
  /// knowledge of the rest of the graph.
  template <class Input, class Inbox>
  ConstView<T> step(const Vector<T>& parameters, const Eigen::DenseBase<Input>& x,
                    const Eigen::DenseBase<Inbox>& inbox) {
    receive(inbox, [&](Index /*sender*/) { return 1 / static_cast<T>(inbox.rows()); });
    return pass_.run(parameters, 1, x);
  }

 private:
  template <class Inbox, class Weight>
  void receive(const Eigen::DenseBase<Inbox>& inbox, const Weight& weight) {
    detail::require(inbox.rows() == 0 || inbox.cols() == pass_.width(), "a message has ",
                    inbox.cols(), " numbers, but this model sends ", pass_.width());
    View<T> sum = pass_.received(1);
    sum.setZero();
    for (Index sender = 0; sender < inbox.rows() && sum.size() > 0; ++sender) {
      sum += weight(sender) * inbox.derived().matrix().row(sender).template cast<T>();
      detail::require(detail::all_finite(sum), "message ", sender, " or its weight is not finite");
    }
  }

  detail::DelayedPass<T> pass_;
};

}  // namespace graphonet
