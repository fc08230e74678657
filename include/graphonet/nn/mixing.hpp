#pragma once

#include <algorithm>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/nn/pass.hpp>
#include <graphonet/shift/detail/sparse_kernel.hpp>

// The steps that the library's layers are made of: threaded, free of allocation, and alike for a
// dense and a sparse input.
namespace graphonet::detail {

template <Real T>
using Array = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;
template <Real T>
using ConstArray = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

template <Real T>
Array<T> entries(View<T> matrix, Index begin, Index end) {
  return {matrix.data() + begin, end - begin};
}

template <Real T>
ConstArray<T> entries(const ConstView<T>& matrix, Index begin, Index end) {
  return {matrix.data() + begin, end - begin};
}

/// Calls `body` with like stretches of the entries of equally shaped views, as Eigen arrays.
template <class Body, class First, class... Rest>
void for_entries(Index work_per_entry, const Body& body, const First& first, const Rest&... rest) {
  parallel_ranges(first.size(), work_per_entry, [&](Index begin, Index end) {
    body(entries(first, begin, end), entries(rest, begin, end)...);
  });
}

/// to = from, where the two may be one.
template <Real T>
void copy_signal(const ConstView<T>& from, View<T> to) {
  if (from.data() != to.data()) {
    for_entries(1, [](Array<T> y, ConstArray<T> x) { y = x; }, to, from);
  }
}

/// to += from.
template <Real T>
void add_signal(const ConstView<T>& from, View<T> to) {
  for_entries(1, [](Array<T> y, ConstArray<T> x) { y += x; }, to, from);
}

/// Adds `bias` to every row of y.
template <Real T>
void add_bias(const T* bias, View<T> y) {
  const Index width = y.cols();
  parallel_ranges(y.rows(), width, [&](Index begin, Index end) {
    if (width == 1) {
      entries(y, begin, end) += *bias;
      return;
    }
    for_each_tile<T, 1>(width, [&](auto tile, Index first) {
      const Pack<T> part = tile.load(bias + first, 0);
      for (Index row = begin; row < end; ++row) {
        T* const place = y.data() + row * width + first;
        tile.store(place, 0, tile.load(place, 0) + part);
      }
    });
  });
}

template <Real T>
Buffer<T>& kernel_scratch(const Pass<T>& pass) {
  return PassAccess::state(pass).scratch->kernel;
}

template <Real T>
bool has_sparse_input(const Pass<T>& pass) {
  return PassAccess::state(pass).input->pattern != nullptr;
}

/// out = X·W, for the pass's input X and a `weight` of `input_width()` × `out.cols()`.
template <Real T>
void mix_input(const Pass<T>& pass, const T* weight, View<T> out, const T* bias = nullptr,
               bool accumulate = false) {
  const PassState<T>& state = PassAccess::state(pass);
  if (has_sparse_input(pass)) {
    const View<T> product =
        accumulate ? resize_view(state.scratch->product, out.rows(), out.cols()) : out;
    multiply_sparse<T>(*state.input->pattern, state.input->data,
                       {weight, pass.input_width(), out.cols()}, product);
    if (accumulate) {
      add_signal(const_view(product), out);
    }
  } else {
    multiply<T>({pass.input()}, weight, out, kernel_scratch(pass),
                {.bias = accumulate ? nullptr : bias, .accumulate = accumulate});
  }
  if (bias != nullptr && (accumulate || has_sparse_input(pass))) {
    add_bias(bias, out);
  }
}

/// out_k = Xᵀ·G_k, end to end: the gradients of the weights of `mix_input`.
template <Real T>
void mix_input_gradient(const Pass<T>& pass, const Stack<T>& gradients, T* out) {
  if (!has_sparse_input(pass)) {
    multiply_transposed<T>({pass.input()}, gradients, out, kernel_scratch(pass));
    return;
  }
  const Signal<T>& x = *PassAccess::state(pass).input;
  const Index width = gradients.first.cols();
  const Index size = x.cols * width;
  // A thread owns a range of features, so each sum is taken in order of row.
  const Index pieces =
      std::min<Index>(thread_count(), piece_count(x.pattern->entries() * width / 4));
  std::fill_n(out, gradients.count * size, T{0});
  parallel_tasks(gradients.count * pieces, [&](Index task) {
    const Index k = task / pieces;
    const Index low = x.cols * (task % pieces) / pieces;
    const Index high = x.cols * (task % pieces + 1) / pieces;
    x.pattern->for_each([&](Index row, Index entry) {
      const Index feature = x.pattern->columns[entry];
      if (feature >= low && feature < high && x.data[entry] != 0) {
        Array<T>(out + k * size + feature * width, width) +=
            x.data[entry] * ConstArray<T>(gradients[k] + row * width, width);
      }
    });
  });
}

/// ∂loss/∂X = Σ_k G_k·W_kᵀ, if it is needed; or that added to what it holds.
template <Real T>
void unmix_input(const Pass<T>& pass, const Stack<T>& gradients, const T* weights,
                 bool accumulate = false) {
  if (pass.needs_input_gradient()) {
    multiply(gradients, weights, pass.input_gradient(), kernel_scratch(pass),
             {.transpose = true, .accumulate = accumulate});
  }
}

/// Fills the gradient of parameter `which`, a bias that was added to every row of the output.
template <Real T>
void bias_gradient(const Pass<T>& pass, Index which) {
  sum_rows(pass.output_gradient(), pass.gradient(which).data(), kernel_scratch(pass));
}

inline void require_positive(std::string_view type, std::string_view field, Index value) {
  require(value >= 1, type, " has ", field, " = ", value, "; it must be at least 1");
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::copy_signal)
GRAPHONET_COMPILE(detail::add_signal)
GRAPHONET_COMPILE(detail::add_bias)
GRAPHONET_COMPILE(detail::mix_input)
GRAPHONET_COMPILE(detail::mix_input_gradient)
