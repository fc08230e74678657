#include <flocking/imitation.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::flocking_tests {

using namespace examples::flocking;

NeighborGraph<float> links_of(const Swarm& swarm) {
  NeighborGraph<float> links({.radius = radio_range});
  links.rebuild(swarm.position);
  return links;
}

TEST_CASE("features, the expert and a tick match a case worked by hand") {
  Swarm swarm{Matrix<double>{{0, 0}, {0.8, 0}, {0, 2}, {50, 0}},
              Matrix<double>{{1, 0}, {0, 0}, {0, 1}, {3, -17}}};
  const Matrix<float> x = local_features(swarm, links_of(swarm));
  CHECK(distance(x.row(0), Matrix<double>{{2, -1, -1 / 0.512, -0.125, -1.25, -0.5}}) < 1e-6);
  CHECK(x.row(3).isZero(0));
  const Matrix<double> u = expert_acceleration(swarm, links_of(swarm));
  CHECK(distance(u.col(0), Eigen::Vector4d(-6.40625, 10, 4, -8)) < 1e-12);
  CHECK(distance(u.col(1), Eigen::Vector4d(-10, -10, -10, 10)) == 0);
  CHECK_THAT(swarm.disagreement(), near((6 + 226) / 4.0, 1e-12));
  swarm.advance(Matrix<double>::Constant(4, 2, -25));
  CHECK(distance(swarm.position.row(0), Matrix<double>{{0.018, -0.002}}) < 1e-12);
  CHECK(distance(swarm.velocity.row(0), Matrix<double>{{0.8, -0.2}}) < 1e-12);
}

TEST_CASE("agents that are alone or at one point fly without NaN") {
  const Swarm start{Matrix<double>{{0, 0}, {0, 0}, {1e-30, 0}, {1e6, 0}}, random_matrix(4, 2, 1)};
  const Vector<float> parameters = controller_model().initialize(Key{1});
  for (const Pilot& pilot :
       {Pilot(fly_expert), learned_pilot(parameters, Normalization::by_eigenvalue),
        learned_pilot(parameters, Normalization::random_walk)}) {
    CHECK(pilot(start).path.back().allFinite());
    CHECK(pilot(draw_swarm(1, Key{1})).cost == 0);
  }
}

TEST_CASE("a swarm starts on its rings, and spaced") {
  const Swarm swarm = draw_swarm(100, Key{1});
  // Five rings hold 6 + 12 + 18 + 25 + 31 agents.
  CHECK_THAT(swarm.position.row(91).norm(), near(5.25, 0.475));
  CHECK_THAT(swarm.position.row(92).norm(), near(6.3, 0.475));
  for (Index i = 1; i < 100; ++i) {
    CHECK(
        (swarm.position.topRows(i).rowwise() - swarm.position.row(i)).rowwise().norm().minCoeff() >
        start_spacing);
  }
}

TEST_CASE("at 100 agents the expert costs 27, and no control 594") {
  const Trial trial{.key = Key{1}};
  CHECK_THAT(trial.cost(fly_expert), near(27, 1.5));
  // 100 ticks of two components, each of variance 3 · 99/100.
  CHECK_THAT(trial.cost(drift), near(594, 25));
}

TEST_CASE("a batch of demonstrations gives what the controller gives tick by tick") {
  const Trial trial{.agents = 12, .swarms = 2, .key = Key{1}};
  const Batch<float> batch = demonstrate(trial, Normalization::by_eigenvalue);
  const Model<float> model = controller_model();
  const Vector<float> parameters = model.initialize(Key{2});
  const Matrix<float> whole = predict(model, parameters, batch.graph, batch.input);
  NeighborGraph<float> links(
      {.radius = radio_range, .normalization = Normalization::by_eigenvalue});
  DelayedSwarm<float> controller(model);
  controller.bind(std::cref(links));
  Index row = ticks * 12;
  fly(trial.start(1), [&](const Swarm& now) {
    links.rebuild(now.position);
    Matrix<double> expert = expert_acceleration(now, links);
    CHECK(distance(controller.step(parameters, local_features(now, links)),
                   whole.middleRows(row, 12)) <= 10 * rounding<float>);
    CHECK(distance(batch.target.middleRows(row, 12), expert) <= rounding<float>);
    row += 12;
    return expert;
  });
}

}  // namespace graphonet::test::flocking_tests
