#pragma once

#include <graphonet/nn/detail/attention_kernel.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// GATv2 (Brody, Alon and Yahav, 2022). For each head, with u = x·W_s + b_s and v = x·W_t + b_t:
/// y_i = Σ_j p_ij·u_j, where p_i is the softmax, over the edges j → i, of aᵀ·LeakyRelu(u_j + v_i).
///
/// Parameters: `attention` (a, heads × width), `source_weight` (inputs × (heads · width)),
/// `source_bias` (1 × (heads · width)), `target_weight` and `target_bias` alike, and `residual` and
/// `bias` as in `Gat`.
struct GatV2 {
  Index width = 0;                     ///< As in `Gat`.
  Index heads = 1;                     ///< As in `Gat`.
  bool concat = true;                  ///< As in `Gat`.
  double negative_slope = 0.2;         ///< As in `Gat`.
  double dropout = 0;                  ///< As in `Gat`.
  SelfLoops loops = SelfLoops::added;  ///< As in `Gat`.
  bool residual = false;               ///< As in `Gat`.
  bool bias = true;                    ///< Whether there are b_s, b_t and the output's bias.
  bool shared_weights = false;         ///< v = u, with no `target_weight` or `target_bias`.

  /// See `Layer`.
  LayerInfo describe(Index input_width) const {
    detail::require_finite_field("GatV2", "negative_slope", negative_slope);
    std::vector<ParameterShape> parameters{detail::glorot("attention", heads, width)};
    for (Index end = 0; end < ends(); ++end) {
      const std::string name = end == 0 ? "source" : "target";
      parameters.push_back(detail::glorot(name + "_weight", input_width, heads * width));
      if (bias) {
        parameters.push_back({name + "_bias", 1, heads * width});
      }
    }
    return detail::attention_info("GatV2", *this, input_width, std::move(parameters));
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    for (Index end = 0; end < ends(); ++end) {
      detail::linear_output(pass, pass.parameter(weight_of(end)).data(), features(pass, end),
                            bias ? pass.parameter(weight_of(end) + 1).data() : nullptr);
    }
    const Pairs<T> pairs = pairs_of(pass);
    detail::AttentionKernel(pass, *this)
        .forward(pairs.sources, [&](Index head, Index target, Index source) {
          detail::Pack<T> sum{};
          pairs.for_packs(head, target, source,
                          [&](auto, Index, auto a, auto x, auto leak) { sum += a * leak * x; });
          return detail::sum_lanes<T>(sum);
        });
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const Pairs<T> pairs = pairs_of(pass);
    View<T> du = pass.scratch(slot, pass.rows(), heads * width);
    View<T> dv = pass.scratch(slot + 1, pass.rows(), heads * width);
    View<T> da = pass.scratch(slot + 2, pass.rows(), heads * width);  // Each node's share.
    const auto add = [&](auto tile, View<T>& to, Index place, auto value) {
      tile.store(to.data() + place, 0, tile.load(to.data() + place, 0) + value);
    };
    const auto at_target = [&](Index head, Index target, const auto& edges) {
      detail::entries(dv, target * width, (target + 1) * width).setZero();
      detail::entries(da, target * width, (target + 1) * width).setZero();
      edges([&](Index source, T slope) {
        pairs.for_packs(head, target, source, [&](auto tile, Index k, auto a, auto x, auto leak) {
          add(tile, dv, target * width + k, slope * leak * a);
          add(tile, da, target * width + k, slope * leak * x);
        });
      });
    };
    const auto at_source = [&](Index head, Index source, const auto& edges) {
      edges([&](Index target, T slope) {
        pairs.for_packs(head, target, source, [&](auto tile, Index k, auto a, auto, auto leak) {
          add(tile, du, source * width + k, slope * leak * a);
        });
      });
    };
    detail::AttentionKernel kernel(pass, *this);
    kernel.backward(pairs.sources, du.data(), at_target, at_source);
    detail::sum_rows(const_view(da), pass.gradient(0).data(), detail::kernel_scratch(pass));
    if (shared_weights) {
      detail::add_signal(const_view(dv), du);
    }
    for (Index end = 0; end < ends(); ++end) {
      const ConstView<T> gradient = const_view(end == 0 ? du : dv);
      const Index weight = weight_of(end);
      detail::linear_weight_gradient(pass, {gradient}, pass.gradient(weight).data());
      detail::linear_input_gradient(pass, {gradient}, pass.parameter(weight).data(), end > 0);
      if (bias) {
        detail::sum_rows(gradient, pass.gradient(weight + 1).data(), detail::kernel_scratch(pass));
      }
    }
    kernel.backward_residual_and_bias();
  }

 private:
  static constexpr Index slot = detail::first_free_attention_slot;

  /// x = u_j + v_i is formed in registers, for each pass anew, and never stored.
  template <Real T>
  struct Pairs {
    const T* sources;
    const T* targets;
    const T* attention;
    Index width;
    T negative_slope;

    /// Calls `body(tile, first feature, a, x, LeakyRelu's slope at x)` for each pack of features.
    template <class Body>
    void for_packs(Index head, Index target, Index source, const Body& body) const {
      const detail::Pack<T> zero{};
      detail::for_each_tile<T, 1>(width, [&](auto tile, Index k) {
        const detail::Pack<T> x =
            tile.load(sources + source * width + k, 0) + tile.load(targets + target * width + k, 0);
        body(tile, k, tile.load(attention + head * width + k, 0), x,
             x > zero ? zero + 1 : zero + negative_slope);
      });
    }
  };

  Index ends() const { return shared_weights ? 1 : 2; }
  Index weight_of(Index end) const { return 1 + end * (bias ? 2 : 1); }

  template <Real T>
  View<T> features(const Pass<T>& pass, Index end) const {
    return pass.saved(slot + end, pass.rows(), heads * width);
  }

  template <Real T>
  Pairs<T> pairs_of(const Pass<T>& pass) const {
    return {features(pass, 0).data(), features(pass, ends() - 1).data(), pass.parameter(0).data(),
            width, static_cast<T>(negative_slope)};
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, GatV2)
