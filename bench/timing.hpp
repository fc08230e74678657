#pragma once

#include <benchmark/benchmark.h>

#include <graphonet/nn/objective.hpp>
#include <graphonet/train/optimizers.hpp>
#include <memory>

namespace graphonet::bench {

inline void in_milliseconds(benchmark::internal::Benchmark* timed) {
  timed->UseRealTime()->Unit(benchmark::kMillisecond);
}

inline void at_widths(benchmark::internal::Benchmark* timed) {
  for (const Index width : {1, 7, 16, 33, 64, 256}) {
    timed->Arg(width);
  }
  in_milliseconds(timed);
}

/// Times `work` after one call that warms it up.
template <class Work>
void time_warm(benchmark::State& state, const Work& work) {
  work();
  while (state.KeepRunning()) {
    work();
    benchmark::ClobberMemory();
  }
}

/// y = S·x on a random signal. Both start on a cache line, as PyTorch's tensors do.
template <Real T>
void time_shift(benchmark::State& state, const AnyShift<T>& shift, Index width) {
  const auto aligned = [&](Matrix<T>& memory) {
    void* first = memory.data();
    std::size_t bytes = memory.size() * sizeof(T);
    return View<T>(static_cast<T*>(std::align(64, 1, first, bytes)), shift.size(), width);
  };
  Matrix<T> input = Random(Key{2}).normal_matrix<T>(shift.size() + 16, width);
  Matrix<T> output = input;
  time_warm(state, [&, x = aligned(input), y = aligned(output)] { shift.apply(const_view(x), y); });
}

/// Forward, mean squared error, backward and Adam, each time on `next_batch()`.
template <Real T, class NextBatch>
void time_steps(benchmark::State& state, const Model<T>& model, const NextBatch& next_batch) {
  Vector<T> parameters = model.initialize(Key{3});
  Vector<T> gradient;
  Workspace workspace(model);
  OptimizerState<T> moments;
  time_warm(state, [&] {
    loss_gradient(workspace, parameters, next_batch(), MeanSquaredError{}, gradient,
                  {.training = true});
    Adam{.learning_rate = 1e-3}.step(parameters, gradient, moments);
    workspace.update_statistics(parameters);
  });
}

/// The same on one random input and target.
template <Real T>
void time_step(benchmark::State& state, const Model<T>& model, const AnyShift<T>& shift) {
  Random random(Key{2});
  const Batch<T> batch{.graph = shift,
                       .input = random.normal_matrix<T>(shift.size(), model.input_width()),
                       .target = random.normal_matrix<T>(shift.size(), model.output_width())};
  time_steps(state, model, [&]() -> const Batch<T>& { return batch; });
}

}  // namespace graphonet::bench
