#pragma once

#include <flocking/swarm.hpp>
#include <functional>
#include <graphonet/nn/delayed.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <support/statistics.hpp>
#include <utility>
#include <vector>

// Flights in closed loop.
namespace graphonet::examples::flocking {

/// The paper's network: U = tanh(Σ_{k<3} Z_k·H_k + b)·W + c, of widths 6, 64 and 2.
inline Model<float> controller_model() {
  Model<float> model(feature_count);
  model.add(GraphFilter{.width = 64, .taps = 3}).add(Tanh{}).add(Linear{.width = 2});
  return model;
}

/// What one flight came to.
struct Flight {
  double cost = 0;                     ///< Σ_t `Swarm::disagreement`.
  std::vector<Matrix<double>> path{};  ///< The positions at each tick.
};

/// Flies `swarm` with the accelerations that `control(swarm)` gives at each tick.
template <class Control>
Flight fly(Swarm swarm, const Control& control) {
  Flight flight;
  for (Index tick = 0; tick < ticks; ++tick) {
    flight.cost += swarm.disagreement();
    flight.path.push_back(swarm.position);
    swarm.advance(control(std::as_const(swarm)));
  }
  return flight;
}

/// A way to fly a swarm from its start. Threads may share one.
using Pilot = std::function<Flight(const Swarm&)>;

/// Every agent keeps its velocity.
inline Flight drift(const Swarm& start) {
  return fly(start, [](const Swarm& now) { return Matrix<double>::Zero(now.size(), 2); });
}

/// Follows `expert_acceleration`.
inline Flight fly_expert(const Swarm& start) {
  NeighborGraph<float> links({.radius = radio_range});
  return fly(start, [&](const Swarm& now) {
    links.rebuild(now.position);
    return expert_acceleration(now, links);
  });
}

/// Follows `controller_model` with these `parameters`, one hop a tick.
inline Pilot learned_pilot(Vector<float> parameters, Normalization normalization) {
  return [parameters = std::move(parameters), normalization](const Swarm& start) {
    NeighborGraph<float> links({.radius = radio_range, .normalization = normalization});
    DelayedSwarm<float> controller(controller_model());
    controller.bind(std::cref(links));
    return fly(start, [&](const Swarm& now) -> Matrix<double> {
      links.rebuild(now.position);
      return controller.step(parameters, local_features(now, links)).cast<double>();
    });
  };
}

/// Fixed starts, on which pilots can be compared.
struct Trial {
  Index agents = 100;  ///< In each swarm.
  Index swarms = 20;   ///< How many are flown.
  Key key{};           ///< What they are drawn from.

  /// The start of flight `number`.
  Swarm start(Index number) const { return draw_swarm(agents, key.child(number)); }

  /// The mean cost of `pilot`.
  double cost(const Pilot& pilot) const {
    std::vector<double> costs(swarms);
    run_in_parallel(swarms, [&](Index number) { costs[number] = pilot(start(number)).cost; });
    return mean(costs);
  }
};

}  // namespace graphonet::examples::flocking
