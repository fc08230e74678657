#include <graphonet/train/learning_rate.hpp>
#include <graphonet/train/optimizers.hpp>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::optimizers_tests {

/// Minimises Σ θ⁴/4 + sin θ from (1, −2, 0.5).
template <Real T, class Rule>
Vector<T> iterate(const Rule& rule, int steps) {
  Vector<T> p = Eigen::Vector3d(1, -2, 0.5).cast<T>();
  OptimizerState<T> state;
  for (int step = 0; step < steps; ++step) {
    rule.step(p, Vector<T>(p.array().cube() + p.array().cos()), state);
  }
  return p;
}

template <class Rule>
void check_iterates(const Rule& rule, const Eigen::Vector3d& first, const Eigen::Vector3d& last) {
  CHECK(distance(iterate<double>(rule, 1), first) < 1e-14);
  CHECK(distance(iterate<double>(rule, 25), last) < 1e-13);
  CHECK(distance(iterate<float>(rule, 25), last) < 1e-5);
}

// The expected values are those of torch.optim in PyTorch 2.13, after 1 and 25 steps in float64.
TEST_CASE("optimisers give PyTorch's iterates") {
  check_iterates(Sgd{.learning_rate = 0.05, .momentum = 0.9, .weight_decay = 0.1},
                 {0.917984884706593, -1.569192658172643, 0.44737087190548136},
                 {-0.8903235822556445, -0.6134126800132045, -0.9450573856151759});
  check_iterates(
      Adam{.learning_rate = 0.1, .beta1 = 0.8, .beta2 = 0.99, .epsilon = 1e-3, .weight_decay = 0.1},
      {0.9000609272281178, -1.9000116047691766, 0.4000949142512577},
      {-0.9587486043315935, -0.772126713420247, -0.8283090974536274});
  check_iterates(AdamW{.learning_rate = 0.1, .weight_decay = 0.1},
                 {0.8900000006492232, -1.8800000001188193, 0.39500000099742405},
                 {-1.0757074994871791, -0.4832125188028672, -0.9461467952833497});
}

TEMPLATE_TEST_CASE("decay factors give each parameter its own weight decay", "", Sgd, Adam, AdamW) {
  const auto mixed = iterate<double>(TestType{.weight_decay = 0.1, .decay_factors = {0, 1, 3}}, 9);
  CHECK_THAT(mixed[0], near(iterate<double>(TestType{.weight_decay = 0}, 9)[0], 1e-14));
  CHECK_THAT(mixed[2], near(iterate<double>(TestType{.weight_decay = 0.3}, 9)[2], 1e-14));
  CHECK_THROWS_WITH(iterate<double>(TestType{.decay_factors = {1}}, 1), says("1 decay factors"));
  CHECK_THROWS_WITH(iterate<double>(TestType{.learning_rate = -1}, 1), says("learning_rate = -1"));
}

TEST_CASE("optimisers refuse what does not fit") {
  CHECK_THROWS_WITH(iterate<float>(Adam{.beta2 = 1}, 1), says("beta2 = 1"));
  CHECK_THROWS_WITH(iterate<float>(Adam{.epsilon = 0}, 1), says("epsilon = 0"));
  CHECK_THROWS_WITH(iterate<float>(Sgd{.momentum = 2}, 1), says("momentum = 2"));
  Vector<float> p = Vector<float>::Ones(3);
  OptimizerState<float> state;
  CHECK_THROWS_WITH(Sgd{}.step(p, Vector<float>(Vector<float>::Ones(2)), state),
                    says("has 2 entries"));
  Sgd{}.step(p, Vector<float>(p), state);
  CHECK_THROWS_WITH(Adam{}.step(p, Vector<float>(p), state), says("holds 1 x 3"));
}

TEST_CASE("learning-rate factors follow their formulas") {
  CHECK(CosineDecay{0.2}(0, 10) == 1);
  CHECK_THAT(CosineDecay{0.2}(5, 10), near(0.6, 1e-15));
  CHECK(StepDecay{.every = 3}(7, 10) == 0.25);
  CHECK_THROWS_WITH(StepDecay{.every = 0}(0, 1), says("every = 0"));
}

}  // namespace graphonet::test::optimizers_tests
