#include <functional>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/train/automatic_growth.hpp>
#include <graphonet/train/graphon_source.hpp>
#include <graphonet/train/metrics.hpp>
#include <graphonet/train/train.hpp>
#include <numbers>
#include <numeric>
#include <support/catch.hpp>
#include <vector>

namespace graphonet::test::automatic_growth_tests {

using Sizes = std::vector<Index>;

/// A run whose loss and validation are given functions of the epoch and its size.
struct Course {
  std::function<double(Index epoch, double nodes)> loss;
  std::function<double(double nodes)> validation{};
  Index parameters = 5000;

  Sizes sizes(Index limit, Index epochs) const {
    std::vector<EpochRecord> history;
    Sizes all;
    for (Index epoch = 0; epoch < epochs; ++epoch) {
      all.push_back(AutomaticGrowth{}({.epoch = epoch,
                                       .epochs = epochs,
                                       .nodes = all.empty() ? 0 : all.back(),
                                       .history = history,
                                       .parameter_count = parameters,
                                       .max_nodes = limit}));
      const auto nodes = static_cast<double>(all.back());
      history.push_back({.nodes = all.back(), .loss = loss(epoch, nodes)});
      if (validation) {
        history.back().validation = validation(nodes);
      }
    }
    return all;
  }
};

double level(Index /*epoch*/, double /*nodes*/) { return 1; }

TEST_CASE("Automatic growth starts by the size of the model, and within the source") {
  CHECK(Course{level}.sizes(10'000, 100)[0] == 512);
  CHECK(Course{.loss = level, .parameters = 1'000'000}.sizes(10'000, 100)[0] == 1000);
  CHECK(Course{.loss = level, .parameters = 1600}.sizes(10'000, 100)[0] == 200);
  CHECK(Course{.loss = level, .parameters = 10}.sizes(10'000, 100)[0] == 64);
  CHECK(Course{level}.sizes(300, 3) == Sizes{300, 300, 300});
  CHECK_THROWS_WITH(AutomaticGrowth{}({}), says("needs a limit"));
  CHECK_THROWS_WITH(AutomaticGrowth{0}({}), says("limit"));
}

TEST_CASE("Automatic growth waits while the loss falls, and yet ends at the limit") {
  const Course falling{[](Index epoch, double /*nodes*/) { return std::pow(0.9, epoch); }};
  CHECK(falling.sizes(4096, 10) == Sizes{512, 512, 512, 512, 512, 512, 1024, 2048, 4096, 4096});
}

TEST_CASE("Automatic growth waits while larger graphs score no better, and yet ends at the limit") {
  const Course helped{level, [](double nodes) { return 1 / nodes; }};
  CHECK(helped.sizes(100'000, 200)[100] == 100'000);

  // The score is level from 3,000 nodes on, which shows at four times that.
  const Course sated{level, [](double nodes) { return 1 / std::min(nodes, 3000.0); }};
  const Sizes sizes = sated.sizes(100'000, 200);
  CHECK(std::ranges::is_sorted(sizes));
  CHECK(sizes[150] >= 12'000);
  CHECK(sizes[150] < 15'000);
  CHECK(sizes[180] == 100'000);
  CHECK(Course{level}.sizes(100'000, 200)[150] == 2048);
}

TEST_CASE("A run that stalls on small graphs has its whole patience again at the limit") {
  const GraphonSource source(ExponentialGraphon{}, [](const SampledGraph<float>& graph, Key key) {
    const Matrix<float> x = Random(key).normal_matrix(graph.size(), 1);
    return Batch<float>{graph, x, x};
  });
  const Model model = Model<float>(1).add(GraphFilter{.width = 1});
  std::vector<TrainState<float>> states;
  TrainOptions<float> options{
      .epochs = 1000,
      .validate = [](const Vector<float>& /*parameters*/) { return 1.0; },
      .patience = 2,
      .on_epoch = [&](const TrainState<float>& state) { states.push_back(state); }};
  const auto sizes = [&](const auto& schedule) {
    Vector<float> parameters = model.initialize({});
    Sizes all;
    for (const EpochRecord& epoch :
         train(model, parameters, source, schedule, MeanSquaredError{}, Adam{}, options).history) {
      all.push_back(epoch.nodes == 300 ? 300 : 0);
    }
    return all;
  };
  CHECK(sizes(LinearGrowth{.start = 10, .limit = 300}) == Sizes{0, 0, 0});
  states.clear();
  CHECK(sizes(AutomaticGrowth{300}) == Sizes{0, 0, 0, 300, 300, 300});
  for (const std::size_t epoch : {2, 3}) {
    options.resume = states[epoch];
    CHECK(sizes(AutomaticGrowth{300}) == Sizes{0, 0, 0, 300, 300, 300});
  }
}

/// Four classes along a ring, with features so noisy that only many neighbours tell them.
double ring_accuracy(const Schedule auto& schedule, Key key) {
  const auto w = [](double u, double v) {
    return 0.05 + 0.3 * (1 + u * v) * std::pow(std::cos(std::numbers::pi * (u - v)), 8);
  };
  const auto draw = [](const SampledGraph<float>& graph, Key noise) {
    Matrix<float> input = 2 * Random(noise).normal_matrix(graph.size(), 4);
    Matrix<float> target(graph.size(), 1);
    for (Index node = 0; node < graph.size(); ++node) {
      const auto label = static_cast<Index>(4 * graph.latents()[node]);
      input(node, label) += 1;
      target(node) = static_cast<float>(label);
    }
    return Batch<float>{graph, input, target};
  };
  const GraphonSource source(w, draw);
  Model model(4);
  model.add(GraphFilter{.width = 16, .taps = 3})
      .add(Relu{})
      .add(GraphFilter{.width = 4, .taps = 2});
  Vector<float> parameters = model.initialize(key.child(0));
  train(model, parameters, source, schedule, CrossEntropy{}, Adam{.learning_rate = 0.03},
        {.epochs = 30, .steps_per_epoch = 10, .key = key.child(1)});
  const Batch<float> test = source(3000, key.child(2)).front();
  std::vector<Index> nodes(3000);
  std::iota(nodes.begin(), nodes.end(), Index{0});
  return accuracy(predict(model, parameters, test), test.target, nodes);
}

TEST_CASE("Automatic growth ends as well as full size where one epoch at the limit is too few") {
  const double full = ring_accuracy(FixedSize{800}, Key{1});
  CHECK(full > 0.85);
  CHECK(ring_accuracy(AutomaticGrowth{800}, Key{1}) > full - 0.01);
}

}  // namespace graphonet::test::automatic_growth_tests
