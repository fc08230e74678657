// NaN and infinity are refused under -ffast-math as they are without it.

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <graphonet/graph/build.hpp>
#include <graphonet/graphon/detail/sampling/edge_model.hpp>
#include <graphonet/nn/losses.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/shift/neighbor_graph.hpp>
#include <graphonet/train/optimizers.hpp>
#include <string_view>

namespace {

using namespace graphonet;

int failures = 0;

void check(bool holds, const char* what) {
  if (!holds) {
    std::printf("FAILED: %s\n", what);
    ++failures;
  }
}

void refuses(const char* words, const std::function<void()>& call) {
  try {
    call();
    check(false, words);
  } catch (const Error& error) {
    check(std::string_view(error.what()).find(words) != std::string_view::npos, error.what());
  }
}

void check_data(float bad) {
  Matrix<float> x = Matrix<float>::Ones(2, 2);
  x(1, 0) = bad;
  refuses("row 1, column 0", [&] { const Graph<float> graph(x); });
  refuses("row 1, column 0", [&] { const Features<float> features(x); });
  refuses("must be finite", [&] { from_edges(2, {{0, 1, bad}}); });
  refuses("a position", [&] { NeighborGraph<float>({.radius = 1}).rebuild(x); });
  refuses("the input", [&] { predict(Model(2), Vector<float>(), from_edges(2, {}), x); });
  Matrix<float> slope(1, 2);
  const ConstView<float> output(x.data(), 1, 2);
  refuses("not a class", [&] { CrossEntropy{}(output, {&x(1, 0), 1, 1}, view(slope)); });
  refuses("not a probability",
          [&] { BinaryCrossEntropy{}(output, {&x(1, 0), 1, 2}, view(slope)); });
}

void check_options(double bad) {
  const auto half = [](double, double) { return 0.5; };
  refuses("radius", [&] { const NeighborGraph<float> graph({.radius = bad}); });
  refuses("sparsity", [&] { const detail::EdgeModel model(half, 2, Key{}, {.sparsity = bad}); });
  refuses("[0, 1]", [&] {
    const detail::EdgeModel model(half, 2, Key{}, {.latents = Vector<double>::Constant(2, bad)});
  });
  refuses("the graphon is", [&] {
    const detail::EdgeModel model([=](double, double) { return bad; }, 2, Key{}, {});
  });
  refuses("learning_rate", [&] {
    Vector<float> parameters = Vector<float>::Ones(1);
    OptimizerState<float> state;
    Sgd{.learning_rate = bad}.step(parameters, parameters, state);
  });
}

/// Every place in a pack and in the remainder, among the largest finite numbers.
template <Real T>
void check_places(T bad) {
  for (Index place = 0; place < 37; ++place) {
    Vector<T> values = Vector<T>::Constant(37, std::numeric_limits<T>::lowest());
    check(detail::all_finite(values), "finite values pass");
    values[place] = bad;
    check(!detail::all_finite(values), "a bad value is found");
  }
}

}  // namespace

int main() {
  // They are read from text, so that the compiler cannot know them.
  for (const char* word : {"nan", "-nan", "inf", "-inf"}) {
    check_data(std::strtof(word, nullptr));
    check_options(std::strtod(word, nullptr));
    check_places(std::strtof(word, nullptr));
    check_places(std::strtod(word, nullptr));
  }
  NeighborGraph<float> nearest({.nearest = 1});
  nearest.rebuild(Matrix<float>{{0, 0}, {1e6, 0}});
  check(nearest.entries() == 2, "no radius means no limit");
  return failures == 0 ? 0 : 1;
}
