#pragma once

#include <algorithm>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/ops/detail/entry_loops.hpp>
#include <graphonet/ops/detail/row_loops.hpp>
#include <graphonet/ops/detail/step.hpp>
#include <graphonet/shift/detail/sparse_kernel.hpp>

// Y = X·W + b and the gradient of W, where X is the first input of a step, dense or sparse.
namespace graphonet::detail {

/// out = X·W + b, or with `accumulate` out += that. `weight` has `out.cols()` columns.
template <Real T>
void multiply_input(const Step<T>& step, const T* weight, View<T> out, const T* bias = nullptr,
                    bool accumulate = false) {
  const Signal<T>& x = step.signal(0);
  if (x.pattern != nullptr) {
    const View<T> product =
        accumulate ? resize_view(step.pass().product, out.rows(), out.cols()) : out;
    multiply_sparse<T>(*x.pattern, x.data, {weight, x.cols, out.cols()}, product);
    if (accumulate) {
      add_signal(const_view(product), out);
    }
  } else {
    multiply<T>({step.input(0)}, weight, out, step.kernel_scratch(),
                {.bias = accumulate ? nullptr : bias, .accumulate = accumulate});
  }
  if (bias != nullptr && (accumulate || x.pattern != nullptr)) {
    add_bias(bias, out);
  }
}

/// dW_k = Xᵀ·dY_k, end to end at `out`.
template <Real T>
void weight_gradient(const Step<T>& step, const Stack<T>& dy, T* out) {
  const Signal<T>& x = step.signal(0);
  if (x.pattern == nullptr) {
    multiply_transposed<T>({step.input(0)}, dy, out, step.kernel_scratch());
    return;
  }
  const Index width = dy.first.cols();
  const Index size = x.cols * width;
  // A thread owns a range of features, so each sum is taken in order of row.
  const Index pieces =
      std::min<Index>(thread_count(), piece_count(x.pattern->entries() * width / 4));
  std::fill_n(out, dy.count * size, T{0});
  parallel_tasks(dy.count * pieces, [&](Index task) {
    const Index k = task / pieces;
    const Index low = x.cols * (task % pieces) / pieces;
    const Index high = x.cols * (task % pieces + 1) / pieces;
    x.pattern->for_each([&](Index row, Index entry) {
      const Index feature = x.pattern->columns[entry];
      if (feature >= low && feature < high && x.data[entry] != 0) {
        Array<T>(out + k * size + feature * width, width) +=
            x.data[entry] * ConstArray<T>(dy[k] + row * width, width);
      }
    });
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply_input)
GRAPHONET_COMPILE(detail::weight_gradient)
