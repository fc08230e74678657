#include <graphonet/graphon/families.hpp>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/train/adaptive_growth.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <graphonet/train/learning_rate.hpp>
#include <graphonet/train/subgraph_source.hpp>
#include <graphonet/train/train.hpp>
#include <limits>
#include <support/catch.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::train_tests {

/// The target is the filter 2x − 3·S·x.
Batch<float> filtered(const SampledGraph<float>& graph, Key key) {
  const Matrix<float> x = Random(key).normal_matrix(graph.size(), 1).array() + 1;
  return {.graph = graph, .input = x, .target = 2 * x - 3 * (AnyShift(graph) * x)};
}

GraphonSource<float> source() { return {ExponentialGraphon{.scale = 0.8, .rate = 2}, filtered}; }

Model<float> two_filters(Index width) {
  Model model(1);
  return model.add(GraphFilter{.width = width})
      .add(Tanh{})
      .add(Dropout{0.1})
      .add(GraphFilter{.width = 1});
}

/// One parameter w, with the loss (w − 1)², so each step can be followed by hand.
struct Bowl {
  Model<float> model = Model(1).add(Linear{.width = 1, .bias = false});
  Vector<float> w = Vector<float>::Zero(1);
  Batch<float> batch{from_edges(1, {}), Matrix<float>::Ones(1, 1), Matrix<float>::Ones(1, 1)};

  TrainResult run(double rate, const TrainOptions<float>& options) {
    return train(model, w, batch, MeanSquaredError{}, Sgd{.learning_rate = rate}, options);
  }
};

TEST_CASE("training on growing graphs finds the filter that made the data") {
  Model model(1);
  model.add(GraphFilter{.width = 1, .taps = 2, .bias = false});
  auto parameters = model.initialize(Key{1});
  const auto result =
      train(model, parameters, source(), GeometricGrowth{.start = 10, .limit = 160},
            MeanSquaredError{}, Adam{.learning_rate = 0.1}, {.epochs = 5, .steps_per_epoch = 100});
  CHECK(distance(parameters, Eigen::Vector2d(2, -3)) < 1e-3);
  CHECK(result.end == TrainEnd::finished);
  CHECK(result.history[2].nodes == 40);
  CHECK(result.steps == 500);
}

TEST_CASE("training gives the same bits on 1, 2 and 5 threads") {
  const auto trained_on = [](int threads) {
    const ThreadScope scope(threads);
    const auto model = two_filters(33);
    auto parameters = model.initialize(Key{1});
    train(model, parameters, source(), AdaptiveGrowth{.start = 700, .limit = 2501},
          MeanSquaredError{}, Adam{}, {.epochs = 3, .steps_per_epoch = 2, .clip_norm = 0.5});
    return parameters;
  };
  const auto one = trained_on(1);
  CHECK(trained_on(2) == one);
  CHECK(trained_on(5) == one);
}

TEST_CASE("a resumed run has the bits of an unbroken one, and other settings are refused by name") {
  const auto model = two_filters(4);
  const auto run = [&](const TrainOptions<float>& options, const Adam& adam = {}) {
    auto parameters = model.initialize(Key{1});
    train(model, parameters, source(), AdaptiveGrowth{.start = 10, .limit = 99}, MeanSquaredError{},
          adam, options);
    return parameters;
  };
  TrainOptions<float> options{.epochs = 10, .learning_rate_factor = CosineDecay{}};
  TrainOptions<float> broken = options;
  broken.should_stop = [](const TrainState<float>& state) { return state.history.size() == 5; };
  const auto unbroken = run(options);
  broken.on_epoch = [&](const TrainState<float>& state) { options.resume = state; };
  CHECK(run(broken) != unbroken);
  CHECK(run(options) == unbroken);
  CHECK_THROWS_WITH(run(options, {.learning_rate = 0.5}),
                    says("optimizer.learning_rate was 0.001 and is now 0.5"));
  options.learning_rate_factor = StepDecay{};
  CHECK_THROWS_WITH(run(options), says("learning_rate_factor"));

  TrainOptions<float> too_early{.epochs = 2};
  run({.epochs = 2, .on_step = [&](const TrainState<float>& state) { too_early.resume = state; }});
  CHECK_THROWS_WITH(run(too_early), says("middle of an epoch"));
}

TEST_CASE_METHOD(Bowl, "clipping and the learning-rate factor scale the step") {
  run(0.1, {.epochs = 2, .clip_norm = 1, .learning_rate_factor = StepDecay{}});
  CHECK_THAT(w[0], near(0.1 + 0.05, 1e-7));
}

TEST_CASE_METHOD(Bowl, "validation keeps the best epoch, and patience ends the run") {
  const bool keep_best = GENERATE(true, false);
  // w goes 1/2, 3/4, 7/8, 15/16.
  const auto result =
      run(0.25, {.validate = [](const Vector<float>& p) { return std::abs(p[0] - 0.75); },
                 .patience = 2,
                 .keep_best = keep_best});
  CHECK(result.end == TrainEnd::no_improvement);
  CHECK(result.history.size() == 4);
  CHECK(result.best_epoch == 1);
  CHECK(w[0] == (keep_best ? 0.75F : 0.9375F));
}

TEST_CASE_METHOD(Bowl,
                 "a loss that is no longer finite stops training at the last good parameters") {
  // The error goes 1, 2e6, 4e12, 8e18, 1.6e25, whose square overflows.
  const auto result = run(1e6, {.epochs = 9, .steps_per_epoch = 3});
  CHECK(result.end == TrainEnd::diverged);
  CHECK(result.steps == 4);
  CHECK_THAT(result.message, says("step 4") && says("epoch 1"));
  CHECK_THAT(w[0], near(8e18, 1e14));
}

TEST_CASE_METHOD(Bowl, "a batch whose nodes are all masked moves nothing") {
  batch.weights = Matrix<float>::Zero(1, 1);
  w[0] = 3;
  train(model, w, batch, MeanSquaredError{}, Sgd{.weight_decay = 1}, {.epochs = 2});
  CHECK(w[0] == 3);
}

TEST_CASE_METHOD(Bowl, "wrong options are refused, and leave the parameters alone") {
  CHECK_THROWS_WITH(run(0.1, {.epochs = -1}), says("epochs is -1"));
  CHECK_THROWS_WITH(run(0.1, {.steps_per_epoch = 0}), says("steps_per_epoch = 0"));
  CHECK_THROWS_WITH(run(0.1, {.clip_norm = 0}), says("clip_norm is 0"));
  CHECK_THROWS_WITH(run(0.1, {.patience = 3}), says("needs a validate"));
  CHECK_THROWS_WITH(run(0.1, {.on_epoch = [](const auto&) { throw Error("disk full"); }}),
                    says("disk full"));
  CHECK_THROWS_WITH(train(model, w, source(), FixedSize{0}, MeanSquaredError{}, Adam{}),
                    says("0 nodes"));
  const auto nothing = [](Index, Key) { return std::vector<Batch<float>>(); };
  CHECK_THROWS_WITH(train(model, w, nothing, FixedSize{4}, MeanSquaredError{}, Adam{}),
                    says("no batch for 4"));
  CHECK(w[0] == 0);
}

TEST_CASE_METHOD(Bowl, "other data, or a limit past the source's size, is refused at the start") {
  TrainOptions<float> options{.epochs = 2};
  run(0.1,
      {.epochs = 2, .on_epoch = [&](const TrainState<float>& state) { options.resume = state; }});
  batch.target(0) = 2;
  CHECK_THROWS_WITH(run(0.1, options), says("source.target"));
  const SubgraphSource small(from_edges(1, {}), batch.input, batch.target);
  CHECK_THROWS_WITH(
      train(model, w, small, LinearGrowth{.start = 1, .limit = 2}, MeanSquaredError{}, Sgd{}),
      says("limit is 2"));
}

TEST_CASE_METHOD(Bowl, "the largest number of epochs trains until patience ends") {
  const auto result =
      run(0.25, {.epochs = std::numeric_limits<Index>::max(),
                 .validate = [](const Vector<float>& p) { return std::abs(p[0] - 0.75); },
                 .patience = 2});
  CHECK(result.end == TrainEnd::no_improvement);
  CHECK(result.history.size() == 4);
}

TEST_CASE_METHOD(Bowl, "the settings hold the learning-rate factor of evenly spaced epochs") {
  const Index epochs = GENERATE(1, 99, 100, 101, 250);
  std::vector<double> sampled;
  for (Index epoch = 0; epoch < epochs; epoch += 1 + epochs / 100) {
    sampled.push_back(CosineDecay{}(epoch, epochs));
  }
  run(0.1, {.epochs = epochs,
            .learning_rate_factor = CosineDecay{},
            .should_stop = [&](const TrainState<float>& state) {
              CHECK(state.settings.at("learning_rate_factor") == detail::digest(sampled));
              return true;
            }});
}

TEST_CASE("a run goes on with more epochs, unless their number shaped those that have run") {
  const auto model = two_filters(2);
  using Factor = std::function<double(Index, Index)>;
  const auto extend =
      [&](const std::function<void(Vector<float>&, const TrainOptions<float>&)>& run,
          const Factor& before, const Factor& after, Index epochs = 5) {
        TrainOptions<float> longer{.epochs = epochs, .learning_rate_factor = after};
        auto unbroken = model.initialize(Key{1});
        auto resumed = unbroken;
        run(unbroken, longer);
        run(resumed, {.epochs = 3,
                      .learning_rate_factor = before,
                      .on_epoch = [&](const TrainState<float>& state) { longer.resume = state; }});
        longer.on_epoch = [](const TrainState<float>& state) {
          CHECK(state.settings.at("epochs") == "5");
        };
        run(resumed, longer);
        CHECK(resumed == unbroken);
      };
  const auto under = [&](auto schedule) {
    return [&model, schedule](Vector<float>& parameters, const TrainOptions<float>& options) {
      train(model, parameters, source(), schedule, MeanSquaredError{}, Adam{}, options);
    };
  };
  extend(under(FixedSize{9}), {}, {});
  extend(under(FixedSize{9}), StepDecay{}, StepDecay{});
  extend(under(GeometricGrowth{.start = 9, .limit = 9}), {}, {});
  extend(under(LinearGrowth{.start = 4, .limit = 20, .step = 3}), {}, {});
  const auto refusal = says("epochs was 3 and is now 5");
  CHECK_THROWS_WITH(extend(under(LinearGrowth{.start = 4, .limit = 20}), {}, {}), refusal);
  CHECK_THROWS_WITH(extend(under(FixedSize{9}), CosineDecay{}, CosineDecay{}), refusal);
  CHECK_THROWS_WITH(extend(under(FixedSize{9}), {}, StepDecay{}), refusal);
  CHECK_THROWS_WITH(extend(under(FixedSize{9}), {}, {}, 2), says("epochs was 3 and is now 2"));
}

}  // namespace graphonet::test::train_tests
