#pragma once

#include <algorithm>
#include <chrono>
#include <graphonet/shift/detail/row_kernel.hpp>
#include <graphonet/shift/detail/strip_kernel.hpp>
#include <graphonet/shift/detail/strip_memory.hpp>

// Sparse times dense: the choice between the kernel by rows and the kernel by strips.
namespace graphonet::detail {

/// Whether a strip of x fits in the cache, is read often enough to repay its copy, and most rows
/// of `pattern` reach over more of x than would fit. Those of a mesh do not.
template <Real T>
bool strips_may_pay(const Csr<T>& pattern, Index x_rows, Index width) {
  if (x_rows * strip_row_bytes > cached_bytes ||
      pattern.entries() < 8 * std::max({x_rows, pattern.rows(), Index{1}})) {
    return false;
  }
  constexpr Index samples = 63;
  Index scattered = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const auto columns = pattern.part_of(pattern.columns, pattern.rows() * sample / samples);
    const Index reach = columns.empty() ? 0 : columns.back() - columns.front();
    scattered += reach * width * Index{sizeof(T)} > cached_bytes ? 1 : 0;
  }
  return 2 * scattered > samples;
}

/// y = S·x by the kernel by rows.
template <Real T>
void multiply_by_rows(const Csr<T>& pattern, const T* weights, const ConstView<T>& x, View<T> y) {
  const Index width = x.cols();
  parallel_rows(pattern, 4 + width / 4, [&](Index begin, Index end) {
    gather_rows<T>({&pattern, weights, x.data(), width, y.data(), width}, width, begin, end);
  });
}

/// Both kernels add in the same order, so the choice between them changes no bit.
template <Real T>
void multiply_by_faster_kernel(const Csr<T>& pattern, const T* weights, const ConstView<T>& x,
                               View<T> y) {
  if (const HeldStrip<T> strip(x.size());
      strip.data() != nullptr && strips_may_pay(pattern, x.rows(), x.cols())) {
    // Strips lose if the threads do not share their last cache, which only the clock can tell: a
    // virtual machine's host may move a thread to another core at any time.
    KernelRace& race = strip_memory().races.of({.rows = x.rows(),
                                                .row_bytes = x.cols() * Index{sizeof(T)},
                                                .mean_degree = pattern.entries() / x.rows(),
                                                .threads = thread_count()});
    const auto start = std::chrono::steady_clock::now();
    if (race.next() == 0) {
      multiply_strips(pattern, weights, x, y, strip.data());
    } else {
      multiply_by_rows(pattern, weights, x, y);
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    race.record(taken.count() / static_cast<double>(pattern.entries()));
    return;
  }
  multiply_by_rows(pattern, weights, x, y);
}

/// y = S·x, where S has the entries of `pattern` and the given `weights`.
template <Real T>
void multiply_sparse(const Csr<T>& pattern, const T* weights, const ConstView<T>& x, View<T> y) {
  multiply_by_faster_kernel(pattern, weights, x, y);
}

/// y = S·x.
template <Real T>
void multiply_sparse(const Csr<T>& matrix, const ConstView<T>& x, View<T> y) {
  multiply_sparse(matrix, matrix.weights.data(), x, y);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::strips_may_pay)
GRAPHONET_COMPILE(detail::multiply_by_rows)
GRAPHONET_COMPILE(detail::multiply_by_faster_kernel)
