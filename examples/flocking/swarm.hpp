#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/random.hpp>
#include <graphonet/graph/components.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <numbers>
#include <support/require.hpp>

// Point masses in the plane that should come to fly at one velocity without colliding. Lengths are
// in metres and times in seconds.
namespace graphonet::examples::flocking {

inline constexpr double time_step = 0.02;       ///< The length of a tick.
inline constexpr Index ticks = 100;             ///< The length of a flight.
inline constexpr double radio_range = 2;        ///< Agents this close hear each other.
inline constexpr double repulsion_range = 1;    ///< The expert pushes closer agents apart.
inline constexpr double max_acceleration = 10;  ///< In each component.
inline constexpr double start_spacing = 0.1;    ///< No two agents start closer.
inline constexpr Index feature_count = 6;       ///< The width of `local_features`.

/// The state of all agents.
struct Swarm {
  Matrix<double> position;  ///< agents × 2.
  Matrix<double> velocity;  ///< agents × 2.

  /// The number of agents.
  Index size() const { return position.rows(); }

  /// v_i − v̄.
  Matrix<double> relative_velocity() const {
    return velocity.rowwise() - velocity.colwise().mean().eval();
  }

  /// (1/n)·Σ_i ‖v_i − v̄‖²: the cost of one tick.
  double disagreement() const {
    return relative_velocity().squaredNorm() / static_cast<double>(size());
  }

  /// Flies for one tick at a constant `wanted` acceleration, clipped to what an agent can do.
  void advance(const Matrix<double>& wanted) {
    const auto acceleration = wanted.cwiseMax(-max_acceleration).cwiseMin(max_acceleration);
    position += time_step * velocity + time_step * time_step / 2 * acceleration;
    velocity += time_step * acceleration;
  }
};

/// The first `agents` slots of concentric rings, each moved a little at random.
inline Matrix<double> ring_positions(Index agents, Random& random) {
  constexpr double ring_gap = 1.05;
  constexpr double jitter = (ring_gap - start_spacing) / 2;
  constexpr double turn = 2 * std::numbers::pi;
  Matrix<double> position(agents, 2);
  Index agent = 0;
  for (int ring = 1; agent < agents; ++ring) {
    const auto slots = static_cast<int>(turn * ring);
    for (int slot = 0; slot < slots && agent < agents; ++slot) {
      const double radius = ring_gap * ring + random.uniform(-jitter, jitter);
      const double angle =
          turn * slot / slots + random.uniform(-jitter, jitter) / (ring_gap * ring);
      position.row(agent++) << radius * std::cos(angle), radius * std::sin(angle);
    }
  }
  return position;
}

/// A connected swarm with no two agents within `start_spacing`. Each velocity is a common draw
/// from [−3, 3]² plus the agent's own. Throws unless there is an agent.
inline Swarm draw_swarm(Index agents, Key key) {
  require(agents >= 1, "a swarm cannot have {} agents", agents);
  Random random(key);
  NeighborGraph<float> heard({.radius = radio_range});
  NeighborGraph<float> touching({.radius = start_spacing});
  Swarm swarm{{}, Matrix<double>(agents, 2)};
  do {
    swarm.position = ring_positions(agents, random);
    heard.rebuild(swarm.position);
    touching.rebuild(swarm.position);
  } while (touching.entries() > 0 || connected_components(heard.to_graph()).sizes.size() > 1);
  for (Index axis = 0; axis < 2; ++axis) {
    const double common = random.uniform(-3, 3);
    for (Index agent = 0; agent < agents; ++agent) {
      swarm.velocity(agent, axis) = common + random.uniform(-3, 3);
    }
  }
  return swarm;
}

/// One agent as another sees it.
struct Separation {
  Eigen::RowVector2d offset;  ///< r_i − r_j.
  /// d⁻². Below a millimetre it stops growing, so agents at one point do not push at all.
  double inverse_square;

  /// Agent `i` as seen from agent `j`.
  Separation(const Swarm& swarm, Index i, Index j)
      : offset(swarm.position(i, 0) - swarm.position(j, 0),
               swarm.position(i, 1) - swarm.position(j, 1)),
        inverse_square(1 / std::max(offset.squaredNorm(), 1e-6)) {}
};

/// What each agent knows from its neighbours in `links`: Σ_j [v_i − v_j, r_ij/d⁴, r_ij/d²].
inline Matrix<float> local_features(const Swarm& swarm, const NeighborGraph<float>& links) {
  Matrix<float> features(swarm.size(), feature_count);
  for (Index i = 0; i < swarm.size(); ++i) {
    Eigen::Matrix<double, 1, feature_count> sum = Eigen::Matrix<double, 1, feature_count>::Zero();
    for (const Index j : links.neighbors(i)) {
      const auto [offset, inverse_square] = Separation(swarm, i, j);
      sum.head<2>() += swarm.velocity.row(i).head<2>() - swarm.velocity.row(j).head<2>();
      sum.segment<2>(2) += inverse_square * inverse_square * offset;
      sum.tail<2>() += inverse_square * offset;
    }
    features.row(i).head<feature_count>() = sum.cast<float>();
  }
  return features;
}

/// The controller that sees everyone: u_i = clip(−n·(v_i − v̄) + 2·Σ_{d<1} r_ij·(d⁻⁴ + d⁻²)).
/// `links` must reach at least as far as `repulsion_range`.
inline Matrix<double> expert_acceleration(const Swarm& swarm, const NeighborGraph<float>& links) {
  Matrix<double> u = -static_cast<double>(swarm.size()) * swarm.relative_velocity();
  for (Index i = 0; i < swarm.size(); ++i) {
    Eigen::RowVector2d push = Eigen::RowVector2d::Zero();
    for (const Index j : links.neighbors(i)) {
      const auto [offset, inverse_square] = Separation(swarm, i, j);
      const bool repels = inverse_square * repulsion_range * repulsion_range > 1;
      push += static_cast<double>(repels) * 2 * inverse_square * (inverse_square + 1) * offset;
    }
    u.row(i).head<2>() += push;
  }
  return u.cwiseMax(-max_acceleration).cwiseMin(max_acceleration);
}

}  // namespace graphonet::examples::flocking
