#include <graphonet/graphonet.hpp>
#include <iostream>

int main() {
  using namespace graphonet;
  const auto w = [](double u, double v) { return 0.8 * std::exp(-2 * std::abs(u - v)); };
  const auto task = [](const SampledGraph<float>& graph, Key key) {  // Remove a signal's noise.
    const Matrix<float> clean = (3 * graph.latents()).array().cos().cast<float>();
    const Matrix<float> noisy = clean + Random(key).normal_matrix(graph.size(), 1);
    return Batch<float>{.graph = graph, .input = noisy, .target = clean};
  };

  Model model(1);
  model.add(GraphFilter{.width = 32, .taps = 3}).add(Tanh{}).add(Linear{.width = 1});
  auto parameters = model.initialize(Key{1});
  train(model, parameters, GraphonSource(w, task), AutomaticGrowth{.limit = 2000},
        MeanSquaredError{}, Adam{.learning_rate = 0.02}, {.epochs = 30, .steps_per_epoch = 20});

  const auto test = task(sample(w, 20'000, Key{2}), Key{3});  // Larger than any it has seen.
  const Matrix<float> output = predict(model, parameters, test.graph, test.input);
  std::cout << "relative error: " << (output - test.target).norm() / test.target.norm() << '\n';
}
