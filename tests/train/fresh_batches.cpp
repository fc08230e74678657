#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/train/train.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/matrices.hpp>

// The options of `train` for steps on small samples.
namespace graphonet::test::fresh_batches_tests {

/// One parameter w, with the loss (w − 1)², so that each step halves 1 − w.
struct Bowl {
  Vector<float> w = Vector<float>::Zero(1);
  std::vector<std::uint64_t> keys;
  std::size_t batches_per_draw = 1;

  TrainResult run(const TrainOptions<float>& options) {
    const auto source = [&](Index nodes, Key key) {
      keys.push_back(key.seed);
      const Matrix<float> ones = Matrix<float>::Ones(nodes, 1);
      return std::vector(batches_per_draw, Batch<float>{from_edges(nodes, {}), ones, ones});
    };
    return train(Model(1).add(Linear{.width = 1, .bias = false}), w, source, FixedSize{4},
                 MeanSquaredError{}, Sgd{.learning_rate = 0.25}, options);
  }
};

TEST_CASE_METHOD(Bowl, "With fresh batches the source is asked whenever they run out") {
  batches_per_draw = GENERATE(1, 2);
  Index steps = 0;
  run({.epochs = 2,
       .steps_per_epoch = 5,
       .fresh_batches = true,
       .on_step = [&](const TrainState<float>& /*state*/) { ++steps; }});
  CHECK(steps == 10);
  CHECK(keys.size() == (batches_per_draw == 1 ? 10 : 6));
  CHECK(std::set(keys.begin(), keys.end()).size() == keys.size());
}

TEST_CASE_METHOD(Bowl, "The average of the parameters is validated, and is the result") {
  // w goes 1/2, 3/4, 7/8.
  const double second = 0.5 + 8.0 / 9 * (0.75 - 0.5);
  const double third = second + 0.8 * (0.875 - second);
  const TrainResult result = run({.epochs = 3,
                                  .validate = [](const Vector<float>& p) { return -p[0]; },
                                  .average_parameters = true});
  CHECK_THAT(-result.history[1].validation.value(), near(second, 1e-6));
  CHECK_THAT(w[0], near(third, 1e-6));
}

TEST_CASE_METHOD(Bowl, "Validation waits for enough nodes, and follows the last epoch") {
  const TrainResult result = run({.epochs = 7,
                                  .steps_per_epoch = 2,
                                  .validate = [](const Vector<float>& p) { return -p[0]; },
                                  .nodes_between_validations = 20});
  std::string validated;
  for (const EpochRecord& epoch : result.history) {
    validated += epoch.validation ? 'v' : '.';
  }
  CHECK(validated == "..v..vv");
  CHECK_THROWS_WITH(run({.nodes_between_validations = -1}), says("nodes_between_validations"));
}

TEST_CASE_METHOD(Bowl, "With a spacing, a longer run validates less often and so waits longer") {
  const TrainResult result = run({.epochs = 100,
                                  .validate = [](const Vector<float>& /*p*/) { return 1.0; },
                                  .patience = 5,
                                  .validation_spacing = 1});
  // The validations follow epochs 1, 2, 4, 8, 16 and 32.
  CHECK(result.history.size() == 32);
}

TEST_CASE_METHOD(Bowl, "Patience lasts until enough nodes have been seen since the last gain") {
  const TrainResult result = run({.validate = [](const Vector<float>& /*p*/) { return 1.0; },
                                  .patience = 2,
                                  .patience_nodes = 40});
  CHECK(result.history.size() == 11);  // The first is a gain, and each has four nodes.
  CHECK_THROWS_WITH(run({.patience_nodes = -1}), says("patience_nodes"));
}

TEST_CASE_METHOD(Bowl, "Gains that add up to less than min_improvement exhaust the patience") {
  const TrainResult result = run({.validate = [](const Vector<float>& p) { return 1 - p[0]; },
                                  .patience = 2,
                                  .min_improvement = 0.2});
  // The scores are 1/2, 1/4, 1/8 and 1/16.
  CHECK(result.end == TrainEnd::no_improvement);
  CHECK(result.best_epoch == 3);
  CHECK_THROWS_WITH(run({.min_improvement = -1}), says("min_improvement"));
}

}  // namespace graphonet::test::fresh_batches_tests
