#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/detail/product_kernel.hpp>
#include <graphonet/core/detail/vector_product.hpp>
#include <graphonet/core/threads.hpp>
#include <span>

// Dense products of tall, thin matrices, a block of rows at a time. Unlike Eigen's product, these
// allocate nothing and give the same bits on any number of threads.
namespace graphonet::detail {

/// Equally shaped matrices: `first`, then `count − 1` more that lie end to end at `rest`.
template <Real T>
struct Stack {
  ConstView<T> first;
  const T* rest = nullptr;
  Index count = 1;

  const T* operator[](Index k) const {
    return k == 0 ? first.data() : rest + (k - 1) * first.size();
  }
};

template <Real T>
struct ProductOptions {
  bool transpose = false;   ///< Each B_k is stored as its transpose.
  const T* bias = nullptr;  ///< A row to add to every row of the result.
  bool accumulate = false;  ///< Add to what the output holds; excludes a bias.
};

/// `multiply` for an output of one column, whose B_k are their own transposes.
template <Real T>
void multiply_to_column(const Stack<T>& a, const T* b, View<T> out,
                        const ProductOptions<T>& options) {
  const Index depth = a.first.cols();
  parallel_ranges(out.rows(), a.count * (4 + depth / 8), [&](Index begin, Index end) {
    if (!options.accumulate) {
      std::fill(out.data() + begin, out.data() + end, options.bias ? *options.bias : T{0});
    }
    for (Index k = 0; k < a.count; ++k) {
      add_row_dots(a[k] + begin * depth, b + k * depth, end - begin, depth, out.data() + begin);
    }
  });
}

/// Copies `count` matrices of `depth` × `width`, which are stored as their transposes if
/// `transpose`, so that their rows lie `stride` apart.
template <Real T>
const T* pad_rows(const T* b, Index count, Index depth, Index width, Index stride, bool transpose,
                  Buffer<T>& scratch) {
  T* const padded = ensure_size(scratch, count * depth * stride);
  for (Index row = 0; row < count * depth; ++row) {
    if (transpose) {
      const T* column = b + row / depth * depth * width + row % depth;
      for (Index j = 0; j < width; ++j) {
        padded[row * stride + j] = column[j * depth];
      }
    } else {
      std::copy_n(b + row * width, width, padded + row * stride);
    }
  }
  return padded;
}

/// The most A_k that go through the kernel together.
inline constexpr Index most_terms = 4;

/// out = Σ_k A_k·B_k, where the small matrices B_k lie end to end at `b`.
template <Real T>
void multiply(const Stack<T>& a, const T* b, View<T> out, Buffer<T>& scratch,
              const ProductOptions<T>& options = {}) {
  const Index depth = a.first.cols();
  const Index width = out.cols();
  if (width == 1) {
    multiply_to_column(a, b, out, options);
    return;
  }
  const Index stride = ceil_div(width, lanes<T>) * lanes<T>;
  const T* const padded = pad_rows(b, a.count, depth, width, stride, options.transpose, scratch);
  // Shallow terms go together, or loading and storing the sums would take as long as adding to
  // them.
  const Index together = std::clamp<Index>(64 / std::max<Index>(depth, 1), 1, most_terms);
  parallel_ranges(out.rows(), a.count * depth * stride / 8 + width, [&](Index begin, Index end) {
    constexpr Index cached_rows = 48;
    for (Index top = begin; top < end; top += cached_rows) {
      T* const c = out.data() + top * width;
      const Index next = std::min(top + cached_rows, end);
      const Index coming = std::min(cached_rows, end - next);
      for (Index k = 0; k < a.count; k += together) {
        const bool adds = k > 0 || options.accumulate;
        const Index count = std::min(together, a.count - k);
        std::array<const T*, most_terms> terms{};
        std::array<Prefetcher, most_terms + 1> prefetchers;
        for (Index t = 0; t < count; ++t) {
          terms[t] = a[k + t] + top * depth;
          prefetchers[t] = Prefetcher(a[k + t] + next * depth, coming * depth);
        }
        prefetchers[count] = Prefetcher(out.data() + next * width, k == 0 ? coming * width : 0);
        multiply_block<T>(
            {.a = std::span(terms).first(count),
             .a_row = depth,
             .a_depth = 1,
             .b = padded + k * depth * stride,
             .b_row = stride,
             .start = adds ? c : options.bias,
             .start_row = adds ? width : 0,
             .c = c,
             .c_row = width,
             .rows = std::min(cached_rows, end - top),
             .depth = depth},
            width, std::span(prefetchers).first(out.size() < worth_prefetching ? 0 : count + 1));
      }
    }
  });
}

/// A reduction cuts its rows into at most so many parts.
inline constexpr Index most_parts = 32;

/// The most scratch that `reduce_rows` takes for `size` numbers.
constexpr Index reduction_scratch(Index size) { return most_parts * ceil_div(size, 16) * 16; }

/// Sums `size` numbers over `rows` rows in an order that depends on the shape alone.
/// `add(begin, end, sums)` adds the share of a few rows to `sums`. With `accumulate`, the total is
/// added to what `out` holds.
template <Real T, class Add>
void reduce_rows(Index rows, Index work_per_row, T* out, Index size, Buffer<T>& scratch,
                 const Add& add, bool accumulate = false) {
  constexpr Index cached_rows = 64;
  const Index pairs =
      std::min({rows * work_per_row >> 16, rows / (4 * cached_rows), most_parts / 2});
  const Index parts = std::max<Index>(2 * pairs, 1);
  const Index stride = ceil_div(size, 16) * 16;
  T* const partial = ensure_size(scratch, parts * stride);
  const Index pieces = std::min(parts, piece_count(rows * work_per_row));
  parallel_tasks(pieces, [&](Index piece) {
    for (Index part = parts * piece / pieces; part < parts * (piece + 1) / pieces; ++part) {
      std::fill_n(partial + part * stride, size, T{0});
      const Index end = rows * (part + 1) / parts;
      for (Index top = rows * part / parts; top < end; top += cached_rows) {
        add(top, std::min(top + cached_rows, end), partial + part * stride);
      }
    }
  });
  if (!accumulate) {
    std::copy_n(partial, size, out);
  }
  for (Index part = accumulate ? 0 : 1; part < parts; ++part) {
    std::transform(out, out + size, partial + part * stride, out, std::plus<>());
  }
}

/// out_k = A_kᵀ·B_k, end to end. A stack of one matrix serves every k.
template <Real T>
void multiply_transposed(const Stack<T>& a, const Stack<T>& b, T* out, Buffer<T>& scratch) {
  const Index count = std::max(a.count, b.count);
  const Index height = a.first.cols();
  const Index width = b.first.cols();
  const Index size = count * height * width;
  reduce_rows(a.first.rows(), size / 8 + count * (height + width), out, size, scratch,
              [&](Index begin, Index end, T* sums) {
                for (Index k = 0; k < count; ++k) {
                  const T* const left = a[k % a.count] + begin * height;
                  const T* const right = b[k % b.count] + begin * width;
                  T* const c = sums + k * height * width;
                  if (height == 1 || width == 1) {
                    add_weighted_rows(height == 1 ? left : right, height == 1 ? right : left,
                                      end - begin, height * width, c);
                    continue;
                  }
                  const Index coming = std::min(end - begin, a.first.rows() - end);
                  std::array prefetchers{
                      Prefetcher(left + (end - begin) * height, k < a.count ? coming * height : 0),
                      Prefetcher(right + (end - begin) * width, k < b.count ? coming * width : 0)};
                  multiply_block<T>(
                      {.a = {&left, 1},
                       .a_row = 1,
                       .a_depth = height,
                       .b = right,
                       .b_row = width,
                       .start = c,
                       .start_row = width,
                       .c = c,
                       .c_row = width,
                       .rows = height,
                       .depth = end - begin},
                      width,
                      std::span(prefetchers).first(b.first.size() < worth_prefetching ? 0 : 2));
                }
              });
}

/// out = 1ᵀ·x.
template <Real T>
void sum_rows(const ConstView<T>& x, T* out, Buffer<T>& scratch) {
  const Index width = x.cols();
  reduce_rows(x.rows(), width, out, width, scratch, [&](Index begin, Index end, T* sums) {
    add_weighted_rows<T>(nullptr, x.data() + begin * width, end - begin, width, sums);
  });
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::multiply)
GRAPHONET_COMPILE(detail::multiply_transposed)
GRAPHONET_COMPILE(detail::sum_rows)
