#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/detail/product.hpp>
#include <graphonet/cpu/detail/call.hpp>
#include <graphonet/cpu/detail/transposed_product.hpp>

// The kernels of products with a weight or a table.
namespace graphonet::detail {

// Each thread packs W for its first block, unless there is no other and W can be read as it lies.
template <Real T>
void compute(Is<"linear">, const Call<T>& call) {
  const Rows<T> x = call.input(0);
  const bool is_used_once = call.is_only && !call.record->transposed;
  const Weights<T> w =
      is_used_once ? Weights<T>{call.whole_input(1).data(), x.width, call.width(), call.width()}
                   : pack_weights<T>(call.is_first ? call.whole_input(1).data() : nullptr, x.width,
                                     call.width(), call.record->transposed, *call.memory);
  const Rows<T> start = call.input_count() > 2 ? call.input(2) : Rows<T>{};
  multiply_by_weights(x.data, call.rows, w, start.data, start.stride, call.output(), call.upcoming);
}

template <Real T>
void compute(Is<"outer">, const Call<T>& call) {
  const Rows<T> a = call.input(0);
  add_transposed_product(a.data, a.width, call.input(1).data, call.width(), call.rows,
                         call.output(), call.upcoming);
}

template <Real T>
void compute(Is<"sparse_product">, const Call<T>& call) {
  const Csr<T>& pattern = *call.pass.given[call.record->first].pattern;
  const T* const entries = call.whole_input(0).data();
  if (call.record->transposed) {
    multiply_transposed(pattern, entries, call.whole_input(1), call.whole_output());
  } else {
    multiply_sparse(pattern, entries, call.whole_input(1), call.whole_output());
  }
}

template <Real T>
void compute(Is<"densify">, const Call<T>& call) {
  densify(*call.pass.given[call.record->first].pattern, call.whole_input(0).data(),
          call.whole_output());
}

/// The row of an embedding's table for `category` in column j, whose rows start at `first`.
template <Real T>
Index table_row(const Call<T>& call, Index j, Index first, T category) {
  const Index count = call.record->extents[j];
  if (call.pass.settings.is_rehearsal) {  // Categories such as x − 1 are then out of range.
    return first;
  }
  if (!is_finite(category) || category < 0 || category >= static_cast<T>(count) ||
      category != std::floor(category)) {
    fail(call.layer_name(), ": column ", j, " holds ", category,
         ", which is not a category from 0 to ", count - 1);
  }
  return first + static_cast<Index>(category);
}

template <Real T>
void compute(Is<"embed">, const Call<T>& call) {
  const Rows<T> x = call.input(0);
  const T* const table = call.whole_input(1).data();
  const Index width = call.width();
  T* const y = call.output();
  for (Index row = 0; row < call.rows; ++row) {
    for (Index j = 0, first = 0; j < x.width; first += call.record->extents[j++]) {
      copy_row(y + row * width, width, j > 0, table + table_row(call, j, first, x[row][j]) * width);
    }
  }
}

// A thread owns every so many rows of the table, so each sum is taken in order of row.
template <Real T>
void compute(Is<"embed_gradient">, const Call<T>& call) {
  const ConstView<T> x = call.whole_input(0);
  const T* const g = call.whole_input(1).data();
  const Index width = call.width();
  T* const table = call.whole_output().data();
  std::fill_n(table, call.whole_output().size(), T{0});
  const Index owners = std::min<Index>(thread_count(), piece_count(x.size() * width));
  parallel_tasks(owners, [&](Index owner) {
    for (Index row = 0; row < x.rows(); ++row) {
      for (Index j = 0, first = 0; j < x.cols(); first += call.record->extents[j++]) {
        if (const Index place = table_row(call, j, first, x(row, j)); place % owners == owner) {
          copy_row(table + place * width, width, true, g + row * width);
        }
      }
    }
  });
}

}  // namespace graphonet::detail
