#pragma once

#include <cstdint>
#include <graphonet/nn/layer.hpp>
#include <graphonet/nn/layers/dropout.hpp>

namespace graphonet {

/// Personalised PageRank by iteration (Gasteiger, Bojchevski and Günnemann, 2019): from Z = X,
/// repeat Z ← (1 − α)·Â·Z + α·X, with Â as in `Gcn`. It keeps the width and has no parameters.
struct Appnp {
  Index steps = 10;    ///< The number of shifts; not negative.
  double alpha = 0.1;  ///< α, from 0 to 1.
  /// As `Dropout`, on the entries of Â. Each step draws anew from all of them.
  double dropout = 0;
  Normalization normalization = Normalization::symmetric;  ///< As in `Gcn`.
  SelfLoops loops = SelfLoops::added;                      ///< As in `Gcn`.

  /// See `Layer`.
  LayerInfo describe(Index width) const {
    detail::require(steps >= 0, "Appnp has steps = ", steps, "; it must not be negative");
    detail::require_share("Appnp", "alpha", alpha);
    detail::require_rate("Appnp", dropout);
    detail::require(normalization != Normalization::laplacian &&
                        normalization != Normalization::normalized_laplacian,
                    "Appnp's normalization must be symmetric, random_walk or none");
    return {.type = "Appnp",
            .width = width,
            .graph = Convention{.loops = loops, .normalization = normalization},
            .backward_reads_input = false,
            .backward_reads_output = false,
            .needs_whole_graph = dropout > 0,
            .is_local = true};
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    const ConstView<T> x = pass.input();
    const View<T> other = pass.scratch(0, x.rows(), x.cols());
    const auto z = [&](Index step) { return (steps - step) % 2 == 0 ? pass.output() : other; };
    if (steps == 0) {
      detail::copy_signal(x, pass.output());
    }
    for (Index step = 0; step < steps; ++step) {
      shift(pass, step, step == 0 ? x : const_view(z(step)), z(step + 1), false);
      detail::blend(1 - alpha, z(step + 1), alpha, x);
    }
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const ConstView<T> dy = pass.output_gradient();
    View<T> dx = pass.input_gradient();
    const auto walked = [&](Index step) { return pass.scratch(step % 2, dy.rows(), dy.cols()); };
    const auto dz = [&](Index step) { return step == steps ? dy : const_view(walked(step)); };
    dx.setZero();
    double remaining = 1;  // The power of 1 − α that the walked gradient still lacks.
    for (Index step = steps; step > 0; --step) {
      detail::blend(1, dx, alpha * remaining, dz(step));
      shift(pass, step - 1, dz(step), walked(step - 1), true);
      remaining *= 1 - alpha;
    }
    detail::blend(1, dx, remaining, dz(0));
  }

 private:
  template <Real T>
  void shift(const Pass<T>& pass, Index step, const ConstView<T>& x, View<T> y,
             bool transposed) const {
    if (!pass.training() || dropout == 0) {
      transposed ? pass.shift_transposed(x, y) : pass.shift(x, y);
      return;
    }
    detail::DerivedGraph<T>& graph = detail::graph_of(pass);
    const detail::Csr<T>& edges = graph.edges();
    const detail::DropoutMask mask(dropout, pass.key().child(step));
    std::uint8_t* const kept =
        detail::saved_bytes(detail::step_of(pass), 0, graph.entry_capacity());
    T* const weights = pass.scratch(2, 1, graph.entry_capacity()).data();
    detail::parallel_ranges(edges.entries(), 2, [&](Index begin, Index end) {
      mask.draw(begin, end - begin, kept + begin);
    });
    const detail::Csr<T>& rows = transposed ? graph.reverse_edges() : edges;
    const std::int64_t* const origin = transposed ? graph.reverse_origin() : nullptr;
    const auto scale = static_cast<T>(mask.scale());
    detail::for_rows(rows.entries(), 2, [&](Index entry) {
      weights[entry] = rows.weights[entry] * scale * kept[transposed ? origin[entry] : entry];
    });
    detail::multiply_sparse(rows, weights, detail::by_node(pass, x), detail::by_node(pass, y));
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Appnp)
