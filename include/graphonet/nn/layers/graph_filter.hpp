#pragma once

#include <cmath>
#include <graphonet/nn/layer.hpp>

namespace graphonet {
namespace detail {

/// x, S·x, … , S^(count−1)·x, with all but the first in `memory`.
template <Real T>
Stack<T> shifted_powers(const Pass<T>& pass, const ConstView<T>& x, Index count, View<T> memory,
                        bool transposed) {
  const Stack<T> powers{x, memory.data(), count};
  for (Index k = 1; k < count; ++k) {
    const ConstView<T> from(powers[k - 1], x.rows(), x.cols());
    const View<T> to(memory.data() + (k - 1) * x.size(), x.rows(), x.cols());
    transposed ? pass.shift_transposed(from, to) : pass.shift(from, to);
  }
  return powers;
}

/// out = Σ_k Sᵏ·A_k by Horner's rule. `term(k, to, accumulate)` writes or adds A_k.
template <Real T, class Term>
void sum_of_shifts(const Pass<T>& pass, Index count, View<T> out, bool transposed,
                   const Term& term) {
  const View<T> other = pass.scratch(0, count > 1 ? out.rows() : 0, out.cols());
  const auto place = [&](Index k) { return k % 2 == 0 ? out : other; };
  term(count - 1, place(count - 1), false);
  for (Index k = count - 2; k >= 0; --k) {
    const ConstView<T> from = const_view(place(k + 1));
    transposed ? pass.shift_transposed(from, place(k)) : pass.shift(from, place(k));
    term(k, place(k), true);
  }
}

}  // namespace detail

/// The polynomial graph filter Y = Σ_{k < taps} Sᵏ·X·H_k + b. Parameters: `weight`, which stacks
/// H_0, H_1, … as (taps · inputs) × width, and `bias` (1 × width), both drawn from
/// ±1/√(taps · inputs). Only the narrower of the input and the output is ever shifted.
struct GraphFilter {
  Index width = 0;          ///< The number of output features; at least 1.
  Index taps = 3;           ///< The powers of S run from 0 to taps − 1; at least 1.
  bool bias = true;         ///< Whether there is a b.
  Convention convention{};  ///< By default S is the graph as given, so normalise that first.

  /// See `Layer`.
  LayerInfo describe(Index input_width) const {
    detail::require_positive("GraphFilter", "taps", taps);
    const double spread = 1 / std::sqrt(static_cast<double>(taps * input_width));
    LayerInfo info{.type = "GraphFilter",
                   .width = width,
                   .parameters = {{"weight", taps * input_width, width, spread}},
                   .graph = convention,
                   .backward_reads_output = false,
                   .one_hop = taps <= 2,
                   .is_local = true};
    if (bias) {
      info.parameters.push_back({"bias", 1, width, spread});
    }
    return info;
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    const T* const b = bias ? pass.parameter(1).data() : nullptr;
    if (mixes_first(pass)) {
      detail::sum_of_shifts(pass, taps, pass.output(), false, [&](Index k, View<T> to, bool adds) {
        detail::linear_output(pass, tap(pass, k), to, k == 0 ? b : nullptr, adds);
      });
    } else {
      const auto powers =
          detail::shifted_powers(pass, pass.input(), taps, power_memory(pass), false);
      detail::multiply(powers, tap(pass, 0), pass.output(), detail::kernel_scratch(pass),
                       {.bias = b});
    }
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const ConstView<T> dy = pass.output_gradient();
    if (bias) {
      detail::bias_gradient(pass, 1);
    }
    if (!saves_powers(pass)) {
      const auto powers =
          detail::shifted_powers(pass, dy, taps, pass.scratch(0, taps - 1, dy.size()), true);
      detail::linear_weight_gradient(pass, powers, pass.gradient(0).data());
      detail::linear_input_gradient(pass, powers, tap(pass, 0));
      return;
    }
    detail::multiply_transposed<T>({pass.input(), power_memory(pass).data(), taps}, {dy},
                                   pass.gradient(0).data(), detail::kernel_scratch(pass));
    if (pass.needs_input_gradient()) {
      detail::sum_of_shifts(
          pass, taps, pass.input_gradient(), true, [&](Index k, View<T> to, bool adds) {
            detail::multiply<T>({dy}, tap(pass, k), to, detail::kernel_scratch(pass),
                                {.transpose = true, .accumulate = adds});
          });
    }
  }

 private:
  template <Real T>
  const T* tap(const Pass<T>& pass, Index k) const {
    return pass.parameter(0).data() + k * pass.input_width() * width;
  }

  template <Real T>
  bool mixes_first(const Pass<T>& pass) const {
    return width < pass.input_width() || detail::has_sparse_input(pass);
  }

  // At equal widths the shifts of the output's gradient, which the input's gradient needs anyway,
  // give the weights' gradient too.
  template <Real T>
  bool saves_powers(const Pass<T>& pass) const {
    return !mixes_first(pass) && (width > pass.input_width() || !pass.needs_input_gradient());
  }

  template <Real T>
  View<T> power_memory(const Pass<T>& pass) const {
    const Index size = pass.rows() * pass.input_width();
    return saves_powers(pass) ? pass.saved(0, taps - 1, size) : pass.scratch(0, taps - 1, size);
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, GraphFilter)
