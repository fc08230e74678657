#pragma once

#include <algorithm>
#include <array>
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
            {.inputs_read = 2, .overwrites_from = 0, .overwrites_until = 1, .by_rows = true}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const ConstView<T> x = step.input(0);
    const Index width = x.cols();
    const T* const w = row_or<T>(step, 1, 1);
    const T* const b = row_or<T>(step, 2, 0);
    T* const y = step.output().data();
    parallel_ranges(x.rows(), 16 + 2 * width, [&](Index begin, Index end) {
      for_moments(x, begin, end, [&](Index row, T mean, T inverse) {
        write_row(y + row * width, width, false, [&, own = x.data() + row * width](auto at) {
          return (at(own) - mean) * inverse * at(w) + at(b);
        });
      });
    });
  }

  // With Z the standardised row and G = dY ∘ w: dX = (G − mean G − Z·mean(G ∘ Z))/deviation.
  template <Real T>
  void backward(const Step<T>& step) const {
    const ConstView<T> x = step.input(0);
    const Index width = x.cols();
    const T share = 1 / static_cast<T>(width);
    const T* const w = row_or<T>(step, 1, 1);
    const T* const dy = step.output_gradient().data();
    Gradient<T> dx = step.needs_gradient(0) ? step.gradient(0) : Gradient<T>{{nullptr, 0, 0}};
    T* const totals = step.scratch(0, 2, width).data();
    const auto add_rows = [&](Index begin, Index end, T* sums) {
      for_moments(x, begin, end, [&](Index row, T center, T inverse) {
        const T* const g = dy + row * width;
        const auto z = [&, own = x.data() + row * width](auto at) {
          return (at(own) - center) * inverse;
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
    };
    reduce_rows(x.rows(), 2 * width, totals, 2 * width, step.kernel_scratch(), add_rows);
    send_row(step, 1, totals);
    send_row(step, 2, totals + width);
  }

 private:
  /// Calls `body(row, mean, 1/deviation)`. A row's steps each wait for the last, so several rows go
  /// through each step together.
  template <Real T, class Body>
  void for_moments(const ConstView<T>& x, Index begin, Index end, const Body& body) const {
    const Index width = x.cols();
    const T share = 1 / static_cast<T>(width);
    for (Index top = begin; top < end; top += lanes<T>) {
      const Index count = std::min(lanes<T>, end - top);
      const T* const first = x.data() + top * width;
      std::array<T, lanes<T>> means{};
      std::array<T, lanes<T>> spreads{};
      for (Index i = 0; i < count; ++i) {
        means[i] = share * sum_row<T>(width, [&](auto at) { return at(first + i * width); });
      }
      for (Index i = 0; i < count; ++i) {
        spreads[i] = sum_row<T>(width, [own = first + i * width, mean = means[i]](auto at) {
          return (at(own) - mean) * (at(own) - mean);
        });
      }
      store(spreads.data(),
            1 / square_root<T>(share * load(spreads.data()) + static_cast<T>(epsilon)));
      for (Index i = 0; i < count; ++i) {
        body(top + i, means[i], spreads[i]);
      }
    }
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
