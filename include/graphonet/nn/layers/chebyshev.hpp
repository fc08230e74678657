#pragma once

#include <algorithm>
#include <graphonet/graph/degrees.hpp>
#include <graphonet/nn/layer.hpp>
#include <optional>

namespace graphonet {

/// The Chebyshev filter Y = Σ_{k < taps} T_k(2L/λ − I)·X·H_k + b (Defferrard, Bresson and
/// Vandergheynst, 2016), where L is a Laplacian of the graph less its loops, with D the
/// out-degrees. Parameters: `weight`, which stacks H_0, H_1, … as (taps · inputs) × width, each
/// Glorot, and `bias` (1 × width, zero).
struct Chebyshev {
  Index width = 0;   ///< The number of output features; at least 1.
  Index taps = 3;    ///< The degrees run from 0 to taps − 1; at least 1.
  bool bias = true;  ///< Whether there is a b.
  /// `symmetric` gives L = I − D^−½·A·D^−½, `random_walk` I − A·D⁻¹, and `none` D − A.
  Normalization normalization = Normalization::symmetric;
  /// λ; positive. If empty it is twice L's largest entry, which is 2 for a normalised Laplacian of
  /// weights that are not negative.
  std::optional<double> lambda_max{};

  /// See `Layer`.
  LayerInfo describe(Index input_width) const {
    detail::require_positive("Chebyshev", "taps", taps);
    detail::require_above_zero("Chebyshev", "lambda_max", lambda_max.value_or(2));
    detail::require(!is_normalized() || normalization == Normalization::symmetric ||
                        normalization == Normalization::random_walk,
                    "Chebyshev's normalization must be symmetric, random_walk or none");
    ParameterShape weight = detail::glorot("weight", input_width, width);
    weight.rows *= taps;
    LayerInfo info{.type = "Chebyshev",
                   .width = width,
                   .parameters = {weight},
                   .graph = Convention{.loops = SelfLoops::removed,
                                       .normalization = is_normalized() ? normalization
                                                                        : Normalization::laplacian,
                                       .out_degree = true},
                   .backward_reads_output = false,
                   .needs_whole_graph = !is_normalized() && !lambda_max,
                   .is_local = true};
    if (bias) {
      info.parameters.push_back({"bias", 1, width});
    }
    return info;
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    const T* const b = bias ? pass.parameter(1).data() : nullptr;
    if (width < pass.input_width() || detail::has_sparse_input(pass)) {
      sum_by_clenshaw(pass, b);
    } else {
      detail::multiply(polynomials(pass, pass.input(), false), pass.parameter(0).data(),
                       pass.output(), detail::kernel_scratch(pass), {.bias = b});
    }
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const detail::Stack<T> terms = polynomials(pass, pass.output_gradient(), true);
    detail::linear_weight_gradient(pass, terms, pass.gradient(0).data());
    detail::linear_input_gradient(pass, terms, pass.parameter(0).data());
    if (bias) {
      detail::bias_gradient(pass, 1);
    }
  }

 private:
  /// 2L/λ − I, as `shift` times the pass's shift plus `own` times I.
  struct Rescaled {
    double shift;
    double own;
  };

  bool is_normalized() const { return normalization != Normalization::none; }

  template <Real T>
  double largest_entry(detail::DerivedGraph<T>& graph) const {
    if (is_normalized() && graph.wraps()) {
      return std::max(1.0, graph.most_negative());  // Listing its entries would cost far more.
    }
    const detail::Csr<T>& by_source = graph.reverse_edges();
    double largest = is_normalized() ? 1 : 0;
    for (const T weight : by_source.weights) {
      largest = std::max<double>(largest, is_normalized() ? -weight : weight);
    }
    for (Index node = 0; !is_normalized() && node < by_source.rows(); ++node) {
      largest = std::max(largest, -detail::row_sum(by_source, node));
    }
    return largest;
  }

  template <Real T>
  Rescaled rescaled(const Pass<T>& pass) const {
    const double lambda = lambda_max ? *lambda_max : 2 * largest_entry(detail::graph_of(pass));
    const double scale = lambda > 0 ? 2 / lambda : 0;
    return is_normalized() ? Rescaled{-scale, scale - 1} : Rescaled{scale, -1};
  }

  /// to = factor·(2L/λ − I)·from, less `before` if there is one.
  template <Real T>
  static void advance(const Pass<T>& pass, const Rescaled& l, double factor, const T* from,
                      const T* before, View<T> to, bool transposed) {
    const ConstView<T> x(from, to.rows(), to.cols());
    transposed ? pass.shift_transposed(x, to) : pass.shift(x, to);
    const auto shift = static_cast<T>(factor * l.shift);
    const auto own = static_cast<T>(factor * l.own);
    const T back = before != nullptr ? 1 : 0;
    detail::for_entries(
        2, [&](auto y, auto last, auto earlier) { y = shift * y + own * last - back * earlier; },
        to, x, ConstView<T>(before != nullptr ? before : from, to.rows(), to.cols()));
  }

  template <Real T>
  detail::Stack<T> polynomials(const Pass<T>& pass, const ConstView<T>& x, bool transposed) const {
    const Rescaled l = rescaled(pass);
    T* const memory = pass.scratch(0, taps - 1, x.size()).data();
    const detail::Stack<T> terms{x, memory, taps};
    for (Index k = 1; k < taps; ++k) {
      advance<T>(pass, l, k == 1 ? 1 : 2, terms[k - 1], k == 1 ? nullptr : terms[k - 2],
                 {memory + (k - 1) * x.size(), x.rows(), x.cols()}, transposed);
    }
    return terms;
  }

  // Mixes before it shifts: B_k = X·H_k + 2·L̂·B_{k+1} − B_{k+2}, and Y is B_0 with L̂ for 2·L̂.
  template <Real T>
  void sum_by_clenshaw(const Pass<T>& pass, const T* b) const {
    const Rescaled l = rescaled(pass);
    const auto term = [&](Index k) {
      return k % 3 == 0 ? pass.output() : pass.scratch(k % 3, pass.rows(), width);
    };
    for (Index k = taps - 1; k >= 0; --k) {
      if (k + 1 < taps) {
        advance<T>(pass, l, k == 0 ? 1 : 2, term(k + 1).data(),
                   k + 2 < taps ? term(k + 2).data() : nullptr, term(k), false);
      }
      detail::linear_output(pass, pass.parameter(0).data() + k * pass.input_width() * width,
                            term(k), k == 0 ? b : nullptr, k + 1 < taps);
    }
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Chebyshev)
