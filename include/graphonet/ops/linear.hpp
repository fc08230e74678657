#pragma once

#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/detail/signal_product.hpp>
#include <graphonet/ops/value.hpp>

namespace graphonet {
namespace detail {

/// Y = X·W + the further inputs. As written there is at most one, a bias. Rewrites add more, and
/// give X only some of the rows of W. With none of them, X is not read and Y is just the sum.
struct LinearMap {
  static constexpr auto name = "linear";

  static Signature check(Shapes inputs) {
    require_inputs(inputs, 2, 3);
    const Shape& x = inputs[0];
    const Shape& w = inputs[1];
    require(w.domain == fixed_rows(x.width), "it cannot multiply ", x.text(), " by a weight of ",
            w.text());
    require(inputs.size() == 2 || (inputs[2].is_row() && inputs[2].width == w.width),
            "the bias must be one row of ", w.width, " features, not ", inputs.back().text());
    return {x.domain,
            w.width,
            {.inputs_read = 2, .overwrites_from = 2, .gathers_from = 2, .by_rows = true}};
  }

  template <Real T>
  static void forward(const Step<T>& step) {
    const Index first_row = step.node().inputs[1].first_row;
    if (first_row == absent) {
      sum_addends(step);
      return;
    }
    const View<T> y = step.output();
    const T* const weight = step.input(1).data() + first_row * y.cols();
    if (step.input_count() == 3 && step.is_one_row(2)) {
      multiply_input(step, weight, y, step.input(2).data());
      return;
    }
    const bool accumulate = step.input_count() > 2;
    if (accumulate) {
      sum_addends(step);
    }
    multiply_input<T>(step, weight, y, nullptr, accumulate);
  }

  template <Real T>
  static void backward(const Step<T>& step) {
    const Index first_row = step.node().inputs[1].first_row;
    const ConstView<T> dy = step.output_gradient();
    step.for_each_gradient([&](Index k) {
      if (k < 2 && first_row == absent) {
        return;
      }
      if (k == 0) {  // dX = dY·Wᵀ
        const Gradient<T> dx = step.gradient(0);
        multiply<T>({dy}, step.input(1).data() + first_row * dy.cols(), dx.to,
                    step.kernel_scratch(), {.transpose = true, .accumulate = dx.add});
      } else if (k == 1) {  // dW = Xᵀ·dY
        Gradient<T> dw = step.gradient(1);
        if (!dw.add && dw.to.rows() > step.width(0)) {
          dw.to.setZero();
        }
        const View<T> own(dw.to.data() + first_row * dy.cols(), step.width(0), dy.cols());
        fill_gradient<T>(step, {own, dw.add},
                         [&](View<T> out) { weight_gradient<T>(step, {dy}, out.data()); });
      } else if (step.is_one_row(k)) {  // db = 1ᵀ·dY
        fill_gradient(step, step.gradient(k),
                      [&](View<T> out) { sum_rows(dy, out.data(), step.kernel_scratch()); });
      } else {
        send_columns(step, k, dy);
      }
    });
  }

 private:
  // One of them may lie in the output already. The others follow it, two to a pass.
  template <Real T>
  static void sum_addends(const Step<T>& step) {
    View<T> y = step.output();
    const Index width = y.cols();
    const auto is_output = [&](Index k) { return step.input(k).data() == y.data(); };
    bool add = false;
    for (Index k = 2; k < step.input_count(); ++k) {
      add = add || is_output(k);
    }
    for (Index k = 2; k < step.input_count(); ++k) {
      if (is_output(k)) {
        continue;
      }
      const Rows<T> a = step.rows(k);
      const bool has_next = k + 1 < step.input_count() && !is_output(k + 1);
      const Rows<T> b = has_next ? step.rows(++k) : Rows<T>{step.pass().zeros.data()};
      for_rows(y.rows(), 4 + width, [&](Index row) {
        write_row(y.data() + row * width, width, add,
                  [first = a[row], second = b[row]](auto at) { return at(first) + at(second); });
      });
      add = true;
    }
  }
};

}  // namespace detail

/// X·W + b for each row of X. `weight` is a parameter, or a function of parameters, with a row for
/// each feature of X. `bias` is one such row, or empty.
template <Real T>
Value<T> linear(const Value<T>& x, const Value<T>& weight, const Value<T>& bias = {}) {
  return detail::record(detail::LinearMap{}, detail::with_present<T>({x, weight}, {bias}));
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::LinearMap)
