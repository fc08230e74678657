#pragma once

#include <graphonet/nn/detail/attention_kernel.hpp>

namespace graphonet {

/// Graph attention (Veličković et al., 2018). For each head, with z = x·W: y_i = Σ_j p_ij·z_j,
/// where p_i is the softmax, over the edges j → i, of LeakyRelu(sᵀ·z_j + tᵀ·z_i). Edge weights are
/// ignored, and parallel edges count one by one.
///
/// Parameters: `weight` (inputs × (heads · width)), `source_attention` and `target_attention` (s
/// and t, heads × width), `residual` (inputs × outputs), all Glorot, and `bias` (1 × outputs,
/// zero).
struct Gat {
  Index width = 0;                     ///< The number of features of each head; at least 1.
  Index heads = 1;                     ///< At least 1.
  bool concat = true;                  ///< Put the heads side by side; otherwise take their mean.
  double negative_slope = 0.2;         ///< Of the LeakyRelu; finite.
  double dropout = 0;                  ///< As `Dropout`, on each p_ij after the softmax.
  SelfLoops loops = SelfLoops::added;  ///< By default a node attends to itself exactly once.
  bool residual = false;               ///< Add X·`residual` to the output.
  bool bias = true;                    ///< Add `bias` to the output.

  /// See `Layer`.
  LayerInfo describe(Index input_width) const {
    detail::require_finite_field("Gat", "negative_slope", negative_slope);
    return detail::attention_info("Gat", *this, input_width,
                                  {detail::glorot("weight", input_width, heads * width),
                                   detail::glorot("source_attention", heads, width),
                                   detail::glorot("target_attention", heads, width)});
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    const View<T> z = messages(pass);
    detail::linear_output(pass, pass.parameter(0).data(), z);
    const Halves<T> scores = halves_of(pass.saved(slot + 1, 2, pass.rows() * heads));
    const T* const s = pass.parameter(1).data();
    const T* const t = pass.parameter(2).data();
    detail::for_rows(z.rows(), z.cols(), [&](Index row) {
      for (Index head = 0; head < heads; ++head) {
        const Index unit = row * heads + head;
        scores.source[unit] = detail::dot(z.data() + unit * width, s + head * width, width);
        scores.target[unit] = detail::dot(z.data() + unit * width, t + head * width, width);
      }
    });
    const detail::Leak<T> leak(negative_slope);
    detail::AttentionKernel(pass, *this)
        .forward(z.data(), [=](Index /*head*/, Index target, Index source) {
          const T sum = scores.source[source] + scores.target[target];
          return sum * leak.slope(sum);
        });
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const View<T> z = messages(pass);
    View<T> dz = pass.scratch(slot, z.rows(), z.cols());
    const Halves<T> scores = halves_of(pass.saved(slot + 1, 2, pass.rows() * heads));
    const Halves<T> slopes = halves_of(pass.scratch(slot + 1, 2, pass.rows() * heads));
    const T* const s = pass.parameter(1).data();
    const T* const t = pass.parameter(2).data();
    const detail::Leak<T> leak(negative_slope);
    const auto at_target = [&](Index /*head*/, Index target, const auto& edges) {
      const T own = scores.target[target];
      T sum = 0;
      edges([&](Index source, T& slope) {
        slope *= leak.slope(scores.source[source] + own);
        sum += slope;
      });
      slopes.target[target] = sum;
    };
    const auto at_source = [&](Index head, Index source, const auto& edges) {
      T sum = 0;
      edges([&](Index /*target*/, T slope) { sum += slope; });
      slopes.source[source] = sum;
      T* const own = dz.data() + source * width;
      detail::add_scaled(sum, s + head * width, own, width);
      detail::add_scaled(slopes.target[source], t + head * width, own, width);
    };
    detail::AttentionKernel kernel(pass, *this);
    kernel.backward(z.data(), dz.data(), at_target, at_source);
    attention_gradients(pass, z.data(), slopes);
    detail::linear_weight_gradient(pass, {const_view(dz)}, pass.gradient(0).data());
    detail::linear_input_gradient(pass, {const_view(dz)}, pass.parameter(0).data());
    kernel.backward_residual_and_bias();
  }

 private:
  static constexpr Index slot = detail::first_free_attention_slot;

  /// For each unit, a number as the source of an edge and one as its target.
  template <Real T>
  struct Halves {
    T* source;
    T* target;
  };

  template <Real T>
  static Halves<T> halves_of(View<T> rows) {
    return {rows.data(), rows.data() + rows.cols()};
  }

  template <Real T>
  View<T> messages(const Pass<T>& pass) const {
    return pass.saved(slot, pass.rows(), heads * width);
  }

  // The gradients of s and t lie end to end, so one sum fills both.
  template <Real T>
  void attention_gradients(const Pass<T>& pass, const T* z, const Halves<T>& slopes) const {
    const Index size = heads * width;
    const auto add = [&](Index begin, Index end, T* sums) {
      for (Index head = 0; head < heads; ++head) {
        const Index unit = begin * heads + head;
        const T* const first = z + unit * width;
        T* const ds = sums + head * width;
        detail::add_weighted_rows(slopes.source + unit, first, end - begin, width, ds, heads);
        detail::add_weighted_rows(slopes.target + unit, first, end - begin, width, ds + size,
                                  heads);
      }
    };
    detail::reduce_rows(pass.rows(), 2 * size, pass.gradient(1).data(), 2 * size,
                        detail::kernel_scratch(pass), add);
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Gat)
