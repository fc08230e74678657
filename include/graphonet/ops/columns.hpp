#pragma once

#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>
#include <vector>

namespace graphonet {
namespace detail {

struct Concat {
  static constexpr auto name = "concat";

  static Signature check(Shapes inputs) {
    require_inputs(inputs, 1, all_inputs);
    Index width = 0;
    for (const Shape& part : inputs) {
      require_fit(part.domain == inputs[0].domain, inputs[0], part);
      width += part.width;
    }
    return {inputs[0].domain, width, {.gathers_from = 0, .by_rows = true}};
  }

  template <Real T>
  static void forward(const Step<T>& step) {
    View<T> y = step.output();
    for (Index k = 0, first = 0; k < step.input_count(); first += step.width(k++)) {
      const Rows<T> x = step.rows(k);
      const Index width = step.width(k);
      for_rows(y.rows(), 4 + width, [&](Index row) {
        copy_row(y.data() + row * y.cols() + first, width, false, x[row]);
      });
    }
  }

  template <Real T>
  static void backward(const Step<T>& step) {
    for (Index k = 0, first = 0; k < step.input_count(); first += step.width(k++)) {
      if (step.needs_gradient(k)) {
        send_columns(step, k, step.output_gradient(), first);
      }
    }
  }
};

struct Slice {
  static constexpr auto name = "slice";
  Index first = 0;
  Index count = 0;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    require(first >= 0 && count >= 1 && count <= inputs[0].width - first, "it cannot take ", count,
            " features from number ", first, " on out of ", inputs[0].text());
    return {inputs[0].domain, count, {.by_rows = true}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const Rows<T> x = step.rows(0);
    View<T> y = step.output();
    for_rows(y.rows(), 4 + count,
             [&](Index row) { copy_row(y.data() + row * count, count, false, x[row] + first); });
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    const ConstView<T> dy = step.output_gradient();
    Gradient<T> dx = step.gradient(0);
    const Index width = dx.to.cols();
    for_rows(dy.rows(), 4 + width, [&](Index row) {
      T* const out = dx.to.data() + row * width;
      std::fill_n(out, dx.add ? 0 : width, T{0});
      copy_row(out + first, count, true, dy.data() + row * count);
    });
  }
};

}  // namespace detail

/// The `parts` side by side, which must lie on one domain. Throws if there are none.
template <Real T>
Value<T> concat(const std::vector<Value<T>>& parts) {
  detail::require(!parts.empty(), "concat needs at least one value");
  return detail::record(detail::Concat{}, parts);
}

/// The same, as `concat(a, b, c)`.
template <Real T, std::same_as<Value<T>>... Rest>
Value<T> concat(const Value<T>& first, const Rest&... rest) {
  return concat(std::vector<Value<T>>{first, rest...});
}

/// The `count` features of each row from number `first` on.
template <Real T>
Value<T> slice(const Value<T>& x, Index first, Index count) {
  return detail::record<T>(detail::Slice{first, count}, {x});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Concat)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Slice)
