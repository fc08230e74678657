#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/types.hpp>

namespace graphonet::detail {

/// A tensor of PyTorch whose rows need not be its first axis: blocks × rows × inner. graphonet
/// holds it as rows × (copies · blocks · inner), with a copy for each signal that shares it.
struct AxisOrder {
  Index blocks = 1;
  Index rows = 0;
  Index inner = 1;
  Index copies = 1;

  Index columns() const { return copies * blocks * inner; }
  /// Whether both hold the same numbers in the same places.
  bool is_plain() const { return copies * blocks == 1; }

  /// `tensor` as graphonet holds it, in `room` unless it is plain.
  template <Real T>
  ConstView<T> to_rows(const T* tensor, Buffer<T>& room) const {
    if (is_plain()) {
      return {tensor, rows, inner};
    }
    T* const matrix = ensure_size(room, rows * columns());
    for_each_run(
        [&](Index theirs, Index ours) { std::copy_n(tensor + theirs, inner, matrix + ours); });
    return {matrix, rows, columns()};
  }

  /// The other way, as (blocks · rows) × inner. The copies are summed, as their gradients must be.
  template <Real T>
  ConstView<T> to_tensor(const T* matrix, Buffer<T>& room) const {
    if (is_plain()) {
      return {matrix, rows, inner};
    }
    T* const tensor = ensure_size(room, blocks * rows * inner);
    std::fill_n(tensor, blocks * rows * inner, T{0});
    for_each_run([&](Index theirs, Index ours) {
      std::transform(matrix + ours, matrix + ours + inner, tensor + theirs, tensor + theirs,
                     std::plus{});
    });
    return {tensor, blocks * rows, inner};
  }

 private:
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (Index row = 0; row < rows; ++row) {
      for (Index block = 0; block < copies * blocks; ++block) {
        visit((block % blocks * rows + row) * inner, row * columns() + block * inner);
      }
    }
  }
};

}  // namespace graphonet::detail
