#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <chrono>
#include <graphonet/analysis/oversmoothing.hpp>
#include <graphonet/graphonet.hpp>
#include <timing.hpp>
#include <vector>

namespace graphonet::bench::oversmoothing {

constexpr Index nodes = 200'000;
constexpr Index width = 32;
constexpr Index depth = 128;

Batch<float> random_batch() {
  Random random(Key{1});
  std::vector<Edge> edges(5 * nodes);
  for (Index k = 0; k < std::ssize(edges); ++k) {
    edges[k] = {k % nodes, random.below(nodes)};
  }
  return {.graph = with_reverse_edges(from_edges<float>(nodes, edges)),
          .input = random.normal_matrix(nodes, width)};
}

/// A report with the default options, and as counters how many warm forward passes it is worth and
/// the peak memory of the process.
template <class... Layers>
void time_report(benchmark::State& state, const Layers&... block) {
  using Clock = std::chrono::steady_clock;
  Model<float> model{width};
  for (Index layer = 0; layer < depth; ++layer) {
    (model.add(block), ...);
  }
  const Vector<float> parameters = model.initialize(Key{2});
  const Batch<float> batch = random_batch();
  Workspace workspace(model);
  workspace.bind_batch(batch);
  workspace.predict(parameters, batch.input);
  const auto start = Clock::now();
  workspace.predict(parameters, batch.input);
  const std::chrono::duration<double> forward = Clock::now() - start;
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(report_oversmoothing(model, parameters, batch).decades.total());
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["forward_seconds"] = forward.count();
  state.counters["forward_passes"] = (Clock::now() - start) / forward - 1;
  state.counters["peak_megabytes"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

void gcn(benchmark::State& state) { time_report(state, Gcn{.width = width}, Relu{}); }

void gat(benchmark::State& state) { time_report(state, Gat{.width = width}, Relu{}); }

void pre_norm(benchmark::State& state) {
  time_report(state, Residual(LayerNorm{}, Sage{.width = width}, Relu{}));
}

BENCHMARK(gcn)->Name("report/gcn")->Iterations(1)->Apply(in_milliseconds);
BENCHMARK(gat)->Name("report/gat")->Iterations(1)->Apply(in_milliseconds);
BENCHMARK(pre_norm)->Name("report/pre_norm")->Iterations(1)->Apply(in_milliseconds);

}  // namespace graphonet::bench::oversmoothing
