// What the machine can do at best, and the dense products beside that and beside Eigen's.

#include <graphonet/core/detail/product.hpp>
#include <graphonet/core/detail/reduce_rows.hpp>
#include <numeric>
#include <timing.hpp>

namespace graphonet::bench::machine {

using detail::lanes;
using detail::Pack;

void count(benchmark::State& state, const char* unit, Index each) {
  state.counters[unit] = {static_cast<double>(each), benchmark::Counter::kIsIterationInvariantRate};
}

/// Every thread sums its share of so many KiB, over and over until 256 MiB are read.
void read(benchmark::State& state) {
  const Index share = state.range(0) * 256 / thread_count();
  const Index rounds = std::max<Index>(1, (Index{1} << 18) / state.range(0));
  const detail::Buffer<float> data(share * thread_count(), 1.0F);
  time_warm(state, [&] {
    detail::parallel_tasks(thread_count(), [&](Index task) {
      std::array<Pack<float>, 8> sums{};
      for (Index round = 0; round < rounds; ++round) {
        for (Index i = 0; i + 8 * lanes<float> <= share; i += 8 * lanes<float>) {
#pragma GCC unroll 8
          for (Index j = 0; j < 8; ++j) {
            sums[j] += detail::load(&data[task * share + i + j * lanes<float>]);
          }
        }
      }
      Pack<float> total = std::accumulate(sums.begin(), sums.end(), Pack<float>{});
      benchmark::DoNotOptimize(total);
    });
  });
  count(state, "bytes", 4 * rounds * std::ssize(data));
}

/// Independent multiply-adds on registers.
void arithmetic(benchmark::State& state) {
  constexpr Index rounds = 1'000'000;
  constexpr Index chains = 12;
  time_warm(state, [&] {
    detail::parallel_tasks(thread_count(), [&](Index task) {
      const Pack<float> factor = Pack<float>{} + 1 / static_cast<float>(2 + task);
      std::array<Pack<float>, chains> sums;
      for (Index j = 0; j < chains; ++j) {
        sums[j] = factor * static_cast<float>(j);
      }
      for (Index round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
        for (Index j = 0; j < chains; ++j) {
          sums[j] = sums[j] * factor + factor;
        }
      }
      Pack<float> total = std::accumulate(sums.begin(), sums.end(), Pack<float>{});
      benchmark::DoNotOptimize(total);
    });
  });
  count(state, "flop", 2 * rounds * chains * lanes<float> * thread_count());
}

/// The shapes of one tap of `sparse_step`.
struct Operands {
  static constexpr Index rows = 169'343;
  Matrix<float> x = Random(Key{1}).normal_matrix(rows, 64);
  Matrix<float> y = x.reverse();
  Matrix<float> w = x.topRows(64);
  detail::Buffer<float> scratch;
};

void product(benchmark::State& state, void (*run)(Operands&)) {
  Operands operands;
  time_warm(state, [&] { run(operands); });
  count(state, "flop", 2 * Operands::rows * 64 * 64);
}

/// Calls `body(first entry, rows, prefetchers)` on blocks as a chain does, which fetch the next.
template <class Body>
void for_blocks(const Operands& o, Index begin, Index end, const Body& body) {
  constexpr Index block = 96;
  for (Index top = begin; top < end; top += block) {
    const Index next = std::min(top + block, end);
    const Index coming = 64 * std::min(block, Operands::rows - next);
    std::array upcoming{detail::Prefetcher(o.x.data() + 64 * next, coming),
                        detail::Prefetcher(o.y.data() + 64 * next, coming)};
    body(64 * top, next - top, upcoming);
  }
}

void own_mix(Operands& o) {
  const auto w = detail::pack_weights(o.w.data(), 64, 64, false, o.scratch);
  detail::parallel_ranges(Operands::rows, 512, [&](Index begin, Index end) {
    for_blocks(o, begin, end, [&](Index first, Index rows, std::span<detail::Prefetcher> upcoming) {
      detail::multiply_by_weights<float>(o.x.data() + first, rows, w, nullptr, 0,
                                         o.y.data() + first, upcoming);
    });
  });
}
void own_gradient(Operands& o) {
  detail::reduce_rows(
      Operands::rows, 512, o.w.data(), o.w.size(), o.scratch,
      [&](Index begin, Index end, float* sums) {
        for_blocks(o, begin, end,
                   [&](Index first, Index rows, std::span<detail::Prefetcher> upcoming) {
                     detail::add_transposed_product(o.x.data() + first, 64, o.y.data() + first, 64,
                                                    rows, sums, upcoming);
                   });
      });
}
void eigen_mix(Operands& o) { o.y.noalias() = o.x * o.w; }
void eigen_gradient(Operands& o) { o.w.noalias() = o.x.transpose() * o.y; }

BENCHMARK(read)
    ->Name("machine/read_kib")
    ->Arg(32)
    ->Arg(512)
    ->Arg(8192)
    ->Arg(1 << 19)
    ->Apply(in_milliseconds);
BENCHMARK(arithmetic)->Name("machine/arithmetic")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(product, mix, own_mix)->Name("product/mix")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(product, gradient, own_gradient)
    ->Name("product/gradient")
    ->Apply(in_milliseconds);
BENCHMARK_CAPTURE(product, mix, eigen_mix)->Name("eigen/product_mix")->Apply(in_milliseconds);
BENCHMARK_CAPTURE(product, gradient, eigen_gradient)
    ->Name("eigen/product_gradient")
    ->Apply(in_milliseconds);

}  // namespace graphonet::bench::machine
