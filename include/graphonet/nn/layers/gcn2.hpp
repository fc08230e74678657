#pragma once

#include <cmath>
#include <graphonet/nn/builder.hpp>
#include <graphonet/nn/detail/initial_features.hpp>
#include <optional>

namespace graphonet {

/// The GCNII layer Y = ((1 − α)·Â·X + α·X₀)·((1 − β)·I + β·W) (Chen, Wei, Huang, Ding and Li,
/// 2020), with Â as in `Gcn`. It keeps the width. Parameters: `weight`, and unless
/// `shared_weights`, `initial_weight`, which takes W's place for X₀ (both width × width, Glorot).
struct Gcn2 {
  double alpha = 0.1;             ///< α, from 0 to 1.
  std::optional<double> theta{};  ///< Not negative: β = ln(theta/layer + 1). If empty, β = 1.
  Index layer = 1;                ///< This one's place among the `Gcn2` layers, from 1.
  bool shared_weights = true;     ///< Whether one W serves both terms.
  Normalization normalization = Normalization::symmetric;  ///< As in `Gcn`.
  SelfLoops loops = SelfLoops::added;                      ///< As in `Gcn`.
  /// The number of the model's layer whose input is X₀. If empty, X₀ is the input of the first
  /// `Gcn2`, even one within another layer, before any `Dropout` or `DropEdge` directly in front of
  /// that.
  std::optional<Index> initial{};

  /// See `Layer`.
  LayerInfo describe(Index width) const {
    detail::require_share("Gcn2", "alpha", alpha);
    detail::require_positive("Gcn2", "layer", layer);
    const double strength = theta.value_or(0);
    detail::require(strength >= 0 && detail::is_finite(strength), "Gcn2 has theta = ", strength,
                    "; it must be finite and not negative");
    LayerInfo info{.type = "Gcn2",
                   .width = width,
                   .parameters = {detail::glorot("weight", width, width)},
                   .graph = Convention{.loops = loops, .normalization = normalization},
                   .backward_reads_input = !shared_weights,
                   .backward_reads_output = false,
                   .one_hop = true};
    if (!shared_weights) {
      info.parameters.push_back(detail::glorot("initial_weight", width, width));
    }
    return info;
  }

  /// See `Layer`.
  template <Real T>
  Value<T> second_input(Builder<T>& builder, const Value<T>& x) const {
    detail::LayerTrace<T>& trace = detail::trace_of(builder);
    if (!initial) {
      return detail::initial_features(trace, x);
    }
    const Index own = trace.model().depth();
    detail::require(*initial >= 0 && *initial <= own, "Gcn2 at layer ", own,
                    " reads the input of layer ", *initial, ", which does not come before it");
    return trace.input_of(*initial);
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    const View<T> h = pass.saved(0, pass.rows(), pass.input_width());
    detail::Buffer<T>& scratch = detail::kernel_scratch(pass);
    pass.shift(pass.input(), h);
    if (shared_weights) {
      detail::blend(1 - alpha, h, alpha, pass.second_input());
      detail::multiply<T>({const_view(h)}, mixer(pass, 0, 1), pass.output(), scratch);
    } else {
      detail::multiply<T>({const_view(h)}, mixer(pass, 0, 1 - alpha), pass.output(), scratch);
      detail::multiply<T>({pass.second_input()}, mixer(pass, 1, alpha), pass.output(), scratch,
                          {.accumulate = true});
    }
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const ConstView<T> h = const_view(pass.saved(0, pass.rows(), pass.input_width()));
    weight_gradient(pass, 0, h, shared_weights ? 1 : 1 - alpha);
    if (!shared_weights) {
      weight_gradient(pass, 1, pass.second_input(), alpha);
    }
    if (!pass.needs_input_gradient()) {
      return;
    }
    const ConstView<T> dy = pass.output_gradient();
    const View<T> dh = pass.scratch(1, h.rows(), h.cols());
    detail::Buffer<T>& scratch = detail::kernel_scratch(pass);
    detail::multiply<T>({dy}, mixer(pass, 0, 1 - alpha), dh, scratch, {.transpose = true});
    pass.shift_transposed(const_view(dh), pass.input_gradient());
    if (shared_weights && alpha < 1) {
      detail::blend(1, pass.second_input_gradient(), alpha / (1 - alpha), const_view(dh));
    } else {
      detail::multiply<T>({dy}, mixer(pass, shared_weights ? 0 : 1, alpha),
                          pass.second_input_gradient(), scratch,
                          {.transpose = true, .accumulate = true});
    }
  }

 private:
  double beta() const { return theta ? std::log1p(*theta / static_cast<double>(layer)) : 1; }

  // factor · ((1 − β)·I + β·W). Folding the scalars into this small matrix spares passes over the
  // signals.
  template <Real T>
  const T* mixer(const Pass<T>& pass, Index which, double factor) const {
    View<T> m = pass.scratch(0, pass.input_width(), pass.input_width());
    m = static_cast<T>(factor * beta()) * pass.parameter(which);
    m.diagonal().array() += static_cast<T>(factor * (1 - beta()));
    return m.data();
  }

  template <Real T>
  void weight_gradient(const Pass<T>& pass, Index which, const ConstView<T>& mixed,
                       double factor) const {
    View<T> dw = pass.gradient(which);
    detail::multiply_transposed<T>({mixed}, {pass.output_gradient()}, dw.data(),
                                   detail::kernel_scratch(pass));
    dw *= static_cast<T>(factor * beta());
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Gcn2)
