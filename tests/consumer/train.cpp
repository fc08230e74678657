// Learns one shift of a signal on graphs that grow to 64 nodes, and tries it on one of 256.

#include <graphonet/graphonet.hpp>
#include <iostream>

int main() {
  using namespace graphonet;
  const auto w = [](double u, double v) { return u * v; };
  const auto task = [](const SampledGraph<float>& graph, Key key) {
    const Matrix<float> x = Random(key).normal_matrix(graph.size(), 1).array() + 1;
    return Batch<float>{.graph = graph, .input = x, .target = AnyShift(graph) * x};
  };

  Model model(1);
  model.add(GraphFilter{.width = 1, .taps = 2});
  auto parameters = model.initialize(Key{1});
  train(model, parameters, GraphonSource(w, task), GeometricGrowth{.start = 16, .limit = 64},
        MeanSquaredError{}, Adam{.learning_rate = 0.05}, {.epochs = 10, .steps_per_epoch = 30});

  const auto test = task(sample(w, 256, Key{2}), Key{3});
  const Matrix<float> output = predict(model, parameters, test.graph, test.input);
  const float error = (output - test.target).norm() / test.target.norm();
  std::cout << "relative error " << error << '\n';
  return error < 0.05 ? 0 : 1;
}
