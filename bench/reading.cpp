// Reads edge lists of up to ten million lines into graphs. bench/reading.py times NumPy on the
// like.

#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <graphonet/core/random.hpp>
#include <graphonet/data/read.hpp>
#include <string>

namespace graphonet::bench::reading {

enum class Form : std::uint8_t { plain, weighted, sparse_ids };

/// Uniformly random edges among a tenth as many nodes.
void write_edges(const std::filesystem::path& path, Index edges, Form form) {
  const Index stride = form == Form::sparse_ids ? 1'000'003 : 1;
  Random random(Key{1});
  detail::write_atomically(path, [&](detail::PendingFile& file) {
    for (Index edge = 0; edge < edges; ++edge) {
      std::string line = std::to_string(stride * random.below(edges / 10)) + '\t';
      line += std::to_string(stride * random.below(edges / 10));
      if (form == Form::weighted) {
        line += "\t0." + std::to_string(100'000 + random.below(900'000));
      }
      file.write(line + '\n');
    }
  });
}

void read_edges(benchmark::State& state, Form form) {
  const Index edges = state.range(0);
  const auto path =
      std::filesystem::temp_directory_path() / ("graphonet-edges-" + std::to_string(::getpid()));
  write_edges(path, edges, form);
  for ([[maybe_unused]] auto _ : state) {
    Index entries = read_dataset(path).graph.entries();
    benchmark::DoNotOptimize(entries);
  }
  std::filesystem::remove(path);
  state.SetItemsProcessed(state.iterations() * edges);
  // The peak is the whole process's, so it means most when these run alone and sizes increase.
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

BENCHMARK_CAPTURE(read_edges, plain, Form::plain)
    ->Name("reading/plain")
    ->Arg(1'250'000)
    ->Arg(2'500'000)
    ->Arg(5'000'000)
    ->Arg(10'000'000)
    ->Iterations(2)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(read_edges, weighted, Form::weighted)
    ->Name("reading/weighted")
    ->Arg(10'000'000)
    ->Iterations(2)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(read_edges, sparse_ids, Form::sparse_ids)
    ->Name("reading/sparse_ids")
    ->Arg(10'000'000)
    ->Iterations(2)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace graphonet::bench::reading
