#pragma once

#include <cmath>
#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>

namespace graphonet {
namespace detail {

/// What both norms ask of `epsilon`, and of the inputs after the first.
inline void require_norm(Shapes inputs, double epsilon) {
  require(epsilon > 0 && is_finite(epsilon), "epsilon is ", epsilon,
          "; it must be finite and positive");
  for (const Shape& row : inputs.subspan(1)) {
    require_fit(row.is_row() && row.width == inputs[0].width, inputs[0], row);
  }
}

/// Hands input `k` of `step`, which is one row, the gradient `sums`.
template <Real T>
void send_row(const Step<T>& step, Index k, const T* sums) {
  if (k < step.input_count() && step.needs_gradient(k)) {
    Gradient<T> gradient = step.gradient(k);
    copy_row(gradient.to.data(), gradient.to.cols(), gradient.add, sums);
  }
}

/// Input `k` of `step`, which is one row, or without one a row of `otherwise` in scratch slot `k`.
template <Real T>
const T* row_or(const Step<T>& step, Index k, T otherwise) {
  if (k < step.input_count()) {
    return step.input(k).data();
  }
  T* const row = step.scratch(k, 1, step.node().width).data();
  std::fill_n(row, step.node().width, otherwise);
  return row;
}

/// The inputs are X, and perhaps w, and then perhaps b.
struct RowNorm {
  static constexpr auto name = "layer_norm";
  double epsilon = 1e-5;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 3);
    require_norm(inputs, epsilon);
    return {inputs[0].domain,
            inputs[0].width,
            {.inputs_read = 2, .overwrites_from = 0, .overwrites_until = 1}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const ConstView<T> x = step.input(0);
    const Index width = x.cols();
    const T share = 1 / static_cast<T>(width);
    const T* const w = row_or<T>(step, 1, 1);
    const T* const b = row_or<T>(step, 2, 0);
    T* const y = step.output().data();
    T* const saved = step.saved(0, x.rows(), 2).data();
    for_rows(x.rows(), 16 + 2 * width, [&](Index row) {
      const T* const own = x.data() + row * width;
      const T mean = share * sum_row<T>(width, [&](auto at) { return at(own); });
      const T variance =
          share * sum_row<T>(width, [&](auto at) { return (at(own) - mean) * (at(own) - mean); });
      const T inverse = 1 / std::sqrt(variance + static_cast<T>(epsilon));
      write_row(y + row * width, width, false,
                [&](auto at) { return (at(own) - mean) * inverse * at(w) + at(b); });
      saved[2 * row] = mean;
      saved[2 * row + 1] = inverse;
    });
  }

  // With Z the standardised row and G = dY ∘ w: dX = (G − mean G − Z·mean(G ∘ Z))/deviation.
  template <Real T>
  static void backward(const Step<T>& step) {
    const ConstView<T> x = step.input(0);
    const Index width = x.cols();
    const T share = 1 / static_cast<T>(width);
    const T* const w = row_or<T>(step, 1, 1);
    const T* const dy = step.output_gradient().data();
    const T* const saved = step.saved(0, x.rows(), 2).data();
    Gradient<T> dx = step.needs_gradient(0) ? step.gradient(0) : Gradient<T>{{nullptr, 0, 0}};
    T* const totals = step.scratch(0, 2, width).data();
    sum_terms(
        x.rows(), totals, 2 * width, false, step.kernel_scratch(),
        [&](Index row, T* sums, bool /*add*/) {
          const T inverse = saved[2 * row + 1];
          const T* const g = dy + row * width;
          const auto z = [&, own = x.data() + row * width, mean = saved[2 * row]](auto at) {
            return (at(own) - mean) * inverse;
          };
          write_row(sums, width, true, [&](auto at) { return at(g) * z(at); });
          copy_row(sums + width, width, true, g);
          if (dx.to.size() == 0) {
            return;
          }
          const T mean = share * dot(g, w, width);
          const T along = share * sum_row<T>(width, [&](auto at) { return at(g) * at(w) * z(at); });
          write_row(dx.to.data() + row * width, width, dx.add,
                    [&](auto at) { return (at(g) * at(w) - mean - along * z(at)) * inverse; });
        });
    send_row(step, 1, totals);
    send_row(step, 2, totals + width);
  }
};

}  // namespace detail

/// (x − mean)/√(variance + `epsilon`) ∘ `weight` + `bias`, with the mean and variance of each row's
/// own features. `weight` and `bias` are one row each, or empty; a bias needs a weight.
template <Real T>
Value<T> layer_norm(const Value<T>& x, const Value<T>& weight = {}, const Value<T>& bias = {},
                    double epsilon = 1e-5) {
  detail::require(weight || !bias, "layer_norm has a bias, but no weight");
  return detail::record(detail::RowNorm{epsilon}, detail::with_present<T>({x}, {weight, bias}));
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::RowNorm)
