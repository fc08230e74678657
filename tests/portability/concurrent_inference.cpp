// Threads that share a model, its parameters and a graph, for ThreadSanitizer to watch.

#include <algorithm>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <graphonet/graphonet.hpp>
#include <iostream>
#include <thread>
#include <vector>

namespace {

using namespace graphonet;

/// The output and the gradient, whose pass is the first to ask a graph for its transpose.
std::pair<Matrix<float>, Vector<float>> run(const Model<float>& model,
                                            const Vector<float>& parameters,
                                            const AnyShift<float>& graph, const Matrix<float>& x) {
  Workspace<float> workspace(model);
  workspace.bind(graph);
  const Matrix<float> y = workspace.predict(parameters, x);
  Vector<float> gradient;
  workspace.forward(parameters, x);
  workspace.backward(parameters, y, gradient);
  return {y, gradient};
}

bool threads_agree() {
  constexpr Index nodes = 200;
  Model<float> model(3);
  model.add(GraphFilter{.width = 8, .taps = 3}).add(Tanh{});
  model.add(GraphFilter{.width = 2, .taps = 2});
  const Vector<float> parameters = model.initialize(Key{1});
  const Matrix<float> x = Random(Key{2}).normal_matrix(nodes, 3);
  const auto sampled = sample(ProductGraphon{}, nodes, Key{3});
  const std::vector<AnyShift<float>> graphs{
      sampled, sample(ProductGraphon{}, nodes, Key{4}, {.storage = EdgeStorage::matrix_free}),
      top_k(sampled.to_graph(), 5), Random(Key{5}).normal_matrix(nodes, nodes)};

  return std::ranges::all_of(graphs, [&](const AnyShift<float>& graph) {
    std::vector<std::pair<Matrix<float>, Vector<float>>> results(4);
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (auto& result : results) {
      threads.emplace_back([&] { result = run(model, parameters, graph, x); });
    }
    std::ranges::for_each(threads, &std::thread::join);
    return std::ranges::count(results, run(model, parameters, graph, x)) == std::ssize(results);
  });
}

}  // namespace

int main() {
  const bool agree = threads_agree();
  std::cout << (agree ? "Every thread has the same result.\n" : "The threads disagree.\n");
  return agree ? 0 : 1;
}
