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
constexpr Index all = BatchSize::all;

/// A source of known statistics. Each entry of a gradient has a mean of `signal`, a bias of
/// `bias`/fanout, and noise of 1/√nodes.
struct Course {
  double signal = 1;
  double bias = 0;
  Index rows = 1'000'000;
  Index degree = 1000;  ///< A block costs as its nodes times their neighbours.
  double nodes = 1e9;   ///< Of the whole graph.
  Index parameters = 2000;

  GrowthContext context(std::span<const EpochRecord> history, Index epochs = 1000) const {
    const auto kept = [this](BatchSize size) {
      return static_cast<double>(std::min(size.fanout, degree));
    };
    return {.epoch = std::ssize(history),
            .epochs = epochs,
            .gradient = [this, kept](BatchSize size, std::uint64_t draw) -> Vector<double> {
              const Matrix<double> noise = Random(Key{draw}).normal_matrix<double>(parameters, 1);
              return signal + (size.fanout < degree ? bias / kept(size) : 0) +
                     noise.array() / std::sqrt(size.nodes);
            },
            .history = history,
            .parameter_count = parameters,
            .max_nodes = rows,
            .share =
                [this, kept](BatchSize size) {
                  return static_cast<double>(size.nodes) * kept(size) / nodes;
                }};
  }

  std::vector<EpochRecord> run(Index epochs, Index planned = 1000) const {
    std::vector<EpochRecord> history;
    while (std::ssize(history) < epochs) {
      const BatchSize size = AutomaticGrowth{}(context(history, planned));
      history.push_back({.nodes = size.nodes, .fanout = size.fanout});
    }
    return history;
  }

  BatchSize after(Index epochs, Index planned = 1000) const {
    const EpochRecord last = run(epochs + 1, planned).back();
    return {last.nodes, last.fanout};
  }
};

TEST_CASE("The test of gradients finds a known signal and gap") {
  // A gradient has the square 0.05² + 1/400, and the gap between fanouts of 2 and all is 0.025.
  // That is a share of 1/8. Its scale is a sum of four squares, a noncentral χ² with λ = 4, whose
  // inverse has the mean (1 − e⁻²)/4 where the inverse of its mean is 1/8.
  const Course course{.signal = 0.05, .bias = 0.05, .parameters = 20'000};
  const auto [signal, gap] = detail::test_gradient(course.context({}), {400, 2}, {400, all});
  CHECK_THAT(signal, near(0.5, 0.1));
  CHECK_THAT(gap, near((1 - std::exp(-2.0)) / 4, 0.02));
  const Course silent{.signal = 0, .parameters = 20'000};
  CHECK_THAT(detail::test_gradient(silent.context({}), {400, 2}, {400, 2}).signal, near(0, 0.02));
}

TEST_CASE("Automatic growth starts small, or at full size where that would save little") {
  CHECK(Course{}.after(0) == BatchSize{256, 2});
  CHECK(Course{.parameters = 1'000'000}.after(0) == BatchSize{500, 2});
  CHECK(Course{.degree = 2}.after(0) == BatchSize{256, all});
  CHECK(Course{.rows = 2000}.after(0) == BatchSize{2000, all});
  CHECK(Course{.nodes = 4000}.after(0) == BatchSize{1'000'000, all});
  CHECK_THROWS_WITH(AutomaticGrowth{}({}), says("needs a limit"));
  CHECK_THROWS_WITH(AutomaticGrowth{0}({}), says("limit"));
}

TEST_CASE("Noise calls for more nodes, and a gap for more neighbours") {
  CHECK(Course{}.after(20) == BatchSize{256, 2});
  CHECK(Course{.signal = 0}.after(20) == BatchSize{256 << 5, 2});
  CHECK(Course{.signal = 0, .nodes = 10'000}.after(20) == BatchSize{1024, 2});
  // The gap to four times the fanout is 3/4 of 1/fanout, beside a gradient of about 1.
  CHECK(Course{.bias = 1}.after(20) == BatchSize{256, 8});
  CHECK(Course{.bias = 100, .nodes = 10'000}.after(20) == BatchSize{1'000'000, all});
}

TEST_CASE("Automatic growth ends with every neighbour, unless they are shown not to matter") {
  CHECK(Course{}.after(17, 20).fanout == all);
  CHECK(Course{}.after(16, 20).fanout == 2);
  const std::vector<EpochRecord> history{{.nodes = 256, .fanout = 2}};
  CHECK(AutomaticGrowth{}.final_size(Course{}.context(history)) == BatchSize{256, 2});
  CHECK(AutomaticGrowth{}.final_size(Course{.bias = 1}.context(history)) == BatchSize{256, all});
}

TEST_CASE("A run that stalls on small graphs has its patience again at the limit") {
  const GraphonSource source(ExponentialGraphon{}, [](const SampledGraph<float>& graph, Key key) {
    const Matrix<float> x = Random(key).normal_matrix(graph.size(), 1);
    return Batch<float>{graph, x, 100 * x};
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
    Sizes seen;
    for (const EpochRecord& epoch :
         train(model, parameters, source, schedule, MeanSquaredError{}, Adam{}, options).history) {
      seen.push_back(epoch.nodes == 3000 ? 3000 : 0);
    }
    return seen;
  };
  CHECK(sizes(LinearGrowth{.start = 10, .limit = 3000}) == Sizes{0, 0, 0});
  states.clear();
  CHECK(sizes(AutomaticGrowth{3000}) == Sizes{0, 0, 0, 3000, 3000});
  for (const std::size_t epoch : {2, 3}) {
    options.resume = states[epoch];
    CHECK(sizes(AutomaticGrowth{3000}) == Sizes{0, 0, 0, 3000, 3000});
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
