#pragma once

#include <algorithm>
#include <cstdlib>
#include <graphonet/ops/gather.hpp>
#include <vector>

// What is left of PyTorch's views and broadcasts in a traced model.
namespace graphonet::detail {

/// Picks entries as a strided view does: out[i, j, …] = in[first + i·strides[0] + j·strides[1] +
/// …], with each index below its extent. It works within each row of X. If X is fixed it works on
/// the whole matrix, and the result has `rows` rows.
struct Rearrange {
  static constexpr auto name = "rearrange";
  Index first = 0;
  std::vector<Index> extents{};
  std::vector<Index> strides{};
  Index rows = 1;

  static constexpr Index most_axes = 8;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    const Shape& x = inputs[0];
    require(
        !extents.empty() && std::ssize(extents) <= most_axes && extents.size() == strides.size(),
        "it needs 1 to ", most_axes, " extents, and as many strides");
    const Index available = x.width * std::max<Index>(x.domain.rows, 1);
    Index count = 1;
    Index lowest = first;
    Index highest = first;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      require(extents[axis] >= 1 && extents[axis] <= max_width / count &&
                  std::abs(strides[axis]) <= max_width,
              "it cannot take ", extents[axis], " steps of ", strides[axis]);
      count *= extents[axis];
      (strides[axis] < 0 ? lowest : highest) += (extents[axis] - 1) * strides[axis];
    }
    require(lowest >= 0 && highest < available, "it reads entries ", lowest, " to ", highest,
            " of ", available);
    const bool is_fixed = x.domain.kind == DomainKind::fixed;
    require(rows == 1 || (is_fixed && rows > 1 && count % rows == 0), "it cannot put ", count,
            " entries of ", x.text(), " in ", rows, " rows");
    return {is_fixed ? fixed_rows(rows) : x.domain, count / rows};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const T* const x = step.input(0).data();
    T* const y = step.output().data();
    for_places(step, [&](Index from, Index to) { y[to] = x[from]; });
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    const T* const dy = step.output_gradient().data();
    Gradient<T> dx = step.gradient(0);
    if (!dx.add) {
      dx.to.setZero();
    }
    for_places(step, [&, data = dx.to.data()](Index from, Index to) { data[from] += dy[to]; });
  }

 private:
  /// Calls `move(place in X, place in Y)` for each entry of Y. One thread takes all of a row.
  template <Real T, class Move>
  void for_places(const Step<T>& step, const Move& move) const {
    const bool is_fixed = step.pass().program.domains[step.node().domain].kind == DomainKind::fixed;
    const Index count = rows * step.node().width;
    const Index length = extents.back();
    const Index stride = strides.back();
    for_rows(is_fixed ? 1 : step.output().rows(), 4 + 2 * count, [&](Index row) {
      for (Index run = 0; run * length < count; ++run) {
        Index from = row * step.width(0) + first;
        for (Index axis = std::ssize(extents) - 2, rest = run; axis >= 0; rest /= extents[axis--]) {
          from += rest % extents[axis] * strides[axis];
        }
        for (Index k = 0; k < length; ++k) {
          move(from + k * stride, row * count + run * length + k);
        }
      }
    });
  }
};

/// One fixed row, for each of the `rows`.
struct Repeat {
  static constexpr auto name = "repeat";
  Domain rows{};

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    require(inputs[0].is_row() && rows.kind != DomainKind::fixed, "it cannot repeat ",
            inputs[0].text(), " on the ", rows.text());
    return {rows,
            inputs[0].width,
            {.needs_whole_graph = rows.kind == DomainKind::edges,
             .one_hop = rows.kind == DomainKind::edges}};
  }

  template <Real T>
  static void support(Program<T>& program) {
    support_links(program);
  }

  template <Real T>
  static void forward(const Step<T>& step) {
    View<T> y = step.output();
    const T* const x = step.input(0).data();
    for_rows(y.rows(), 4 + y.cols(),
             [&](Index row) { copy_row(y.data() + row * y.cols(), y.cols(), false, x); });
  }

  template <Real T>
  static void backward(const Step<T>& step) {
    send_columns(step, 0, step.output_gradient());
  }
};

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Rearrange)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Repeat)
