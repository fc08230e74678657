#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graphonet/nn/layers/steps.hpp>

namespace graphonet {

/// What a norm takes its statistics over.
enum class NormScope : std::uint8_t {
  node,   ///< The features of one node.
  graph,  ///< All features of all nodes, for each signal of a batch.
};

namespace detail {

/// Centres a signal to C, and divides each row by √(q + ε) or by √q + ε, where q is the mean of C²
/// over the scope.
struct Standardizer {
  NormScope scope;
  /// Centre each feature over the nodes, and sum the squares of a row instead of averaging them.
  bool by_feature;
  bool epsilon_outside;
  double epsilon;

  /// Calls `write(row, centred, 1/divisor)` for each row.
  template <Real T, class Write>
  void forward(const Pass<T>& pass, const Write& write) const {
    const Index width = pass.input_width();
    const View<T> c = centred(pass);
    centre(pass, pass.input(), c);
    T* const q = squares(pass);
    for_rows(c.rows(), width, [&](Index row) {
      q[row] = share<T>(width) * dot(c.row(row).data(), c.row(row).data(), width);
    });
    pool(pass, q);
    for_each_row(pass, write);
  }

  /// The same calls again, in `backward`.
  template <Real T, class Write>
  void for_each_row(const Pass<T>& pass, const Write& write) const {
    const View<T> c = centred(pass);
    const T* const q = squares(pass);
    for_rows(c.rows(), c.cols(),
             [&](Index row) { write(row, c.row(row).array(), 1 / divisor(q[row])); });
  }

  /// Turns the input's gradient, which holds that of the divided rows, into what it should be.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const Index width = pass.input_width();
    const View<T> c = centred(pass);
    const T* const q = squares(pass);
    View<T> g = pass.input_gradient();
    T* const along = pass.scratch(0, c.rows(), 1).data();
    for_rows(c.rows(), width, [&](Index row) {
      along[row] = share<T>(width) * dot<T>(g.row(row).data(), c.row(row).data(), width);
    });
    pool(pass, along);
    for_rows(c.rows(), width, [&](Index row) {
      const T d = divisor(q[row]);
      const T root = epsilon_outside ? std::sqrt(q[row]) : d;
      const T pull = root > 0 ? along[row] / root / d : 0;
      g.row(row) = (g.row(row) - pull * c.row(row)) / d;
    });
    centre(pass, const_view(g), g);
  }

 private:
  template <Real T>
  static View<T> centred(const Pass<T>& pass) {
    return pass.saved(0, pass.rows(), pass.input_width());
  }

  template <Real T>
  static T* squares(const Pass<T>& pass) {
    return pass.saved(1, pass.rows(), 1).data();
  }

  template <Real T>
  T share(Index width) const {
    return by_feature ? 1 : 1 / static_cast<T>(width);
  }

  template <Real T>
  T divisor(T q) const {
    const auto e = static_cast<T>(epsilon);
    return epsilon_outside ? std::sqrt(q) + e : std::sqrt(q + e);
  }

  template <Real T>
  static View<T> mean_over_nodes(const Pass<T>& pass, const ConstView<T>& x) {
    View<T> mean = pass.scratch(1, pass.batch(), x.cols());
    sum_rows(by_node(pass, x), mean.data(), kernel_scratch(pass));
    mean /= static_cast<T>(std::max<Index>(pass.nodes(), 1));
    return mean;
  }

  /// Replaces a number for each row with its mean over the scope.
  template <Real T>
  void pool(const Pass<T>& pass, T* values) const {
    if (scope == NormScope::graph) {
      const View<T> mean = mean_over_nodes<T>(pass, {values, pass.rows(), 1});
      for (Index node = 0; node < pass.nodes(); ++node) {
        std::copy_n(mean.data(), pass.batch(), values + node * pass.batch());
      }
    }
  }

  template <Real T>
  void centre(const Pass<T>& pass, const ConstView<T>& x, View<T> c) const {
    if (by_feature) {
      const View<T> mean = mean_over_nodes(pass, x);
      for_rows(x.rows(), x.cols(),
               [&](Index row) { c.row(row) = x.row(row) - mean.row(row % pass.batch()); });
      return;
    }
    T* const mean = pass.scratch(0, x.rows(), 1).data();
    View<T> ones = pass.scratch(2, 1, x.cols());
    ones.setOnes();  // Eigen's own sum would round by where the caller's matrix lies in memory.
    for_rows(x.rows(), x.cols(), [&](Index row) {
      mean[row] = share<T>(x.cols()) * dot<T>(x.row(row).data(), ones.data(), x.cols());
    });
    pool(pass, mean);
    for_rows(x.rows(), x.cols(), [&](Index row) { c.row(row) = x.row(row).array() - mean[row]; });
  }
};

}  // namespace detail

/// Keeps the nodes apart (Zhao and Akoglu, 2020). With C = X less its mean row,
/// Y = scale·C/√(epsilon + mean_i ‖c_i‖²). It has no parameters.
struct PairNorm {
  double scale = 1;                 ///< Finite.
  bool scale_individually = false;  ///< Instead y_i = scale·c_i/(epsilon + ‖c_i‖).
  double epsilon = 1e-5;            ///< Positive.

  /// See `Layer`.
  LayerInfo describe(Index width) const {
    detail::require_finite_field("PairNorm", "scale", scale);
    detail::require_above_zero("PairNorm", "epsilon", epsilon);
    return {.type = "PairNorm",
            .width = width,
            .backward_reads_input = false,
            .backward_reads_output = false,
            .needs_whole_graph = true};
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    View<T> y = pass.output();
    standardizer().forward(pass, [&](Index row, const auto& c, T inverse) {
      y.row(row) = static_cast<T>(scale) * inverse * c;
    });
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    detail::for_entries(
        1, [&](auto dx, auto dy) { dx = static_cast<T>(scale) * dy; }, pass.input_gradient(),
        pass.output_gradient());
    standardizer().backward(pass);
  }

 private:
  detail::Standardizer standardizer() const {
    return {scale_individually ? NormScope::node : NormScope::graph, true, scale_individually,
            epsilon};
  }
};

/// Y = (X − mean)/√(variance + epsilon) ∘ w + b over each node's features (Ba, Kiros and Hinton,
/// 2016). Over the graph the divisor is √variance + epsilon, as in PyTorch Geometric. Parameters:
/// `weight` (ones) and `bias` (zeros), each 1 × width.
struct LayerNorm {
  NormScope scope = NormScope::node;  ///< What the mean and the variance are taken over.
  double epsilon = 1e-5;              ///< Positive.
  bool affine = true;                 ///< Whether there are a w and a b.
  bool bias = true;                   ///< If false there is no b, even if `affine`.

  /// See `Layer`.
  LayerInfo describe(Index width) const {
    detail::require_above_zero("LayerNorm", "epsilon", epsilon);
    LayerInfo info{.type = "LayerNorm",
                   .width = width,
                   .backward_reads_input = false,
                   .backward_reads_output = false,
                   .needs_whole_graph = scope == NormScope::graph};
    if (affine) {
      info.parameters.push_back({.name = "weight", .cols = width, .center = 1});
    }
    if (affine && bias) {
      info.parameters.push_back({"bias", 1, width});
    }
    return info;
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    View<T> y = pass.output();
    const ConstView<T> w = weight(pass);
    standardizer().forward(pass, [&](Index row, const auto& c, T inverse) {
      y.row(row) = inverse * c * w.row(0).array();
    });
    if (affine && bias) {
      detail::add_bias(pass.parameter(1).data(), y);
    }
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    const ConstView<T> dy = pass.output_gradient();
    View<T> g = pass.input_gradient();
    if (affine) {
      standardizer().for_each_row(pass, [&](Index row, const auto& c, T inverse) {
        g.row(row) = inverse * c * dy.row(row).array();
      });
      detail::sum_rows(const_view(g), pass.gradient(0).data(), detail::kernel_scratch(pass));
    }
    if (affine && bias) {
      detail::bias_gradient(pass, 1);
    }
    if (pass.needs_input_gradient()) {
      const ConstView<T> w = weight(pass);
      detail::for_rows(g.rows(), g.cols(),
                       [&](Index row) { g.row(row) = dy.row(row).cwiseProduct(w.row(0)); });
      standardizer().backward(pass);
    }
  }

 private:
  detail::Standardizer standardizer() const {
    return {scope, false, scope == NormScope::graph, epsilon};
  }

  template <Real T>
  ConstView<T> weight(const Pass<T>& pass) const {
    if (affine) {
      return pass.parameter(0);
    }
    View<T> ones = pass.scratch(3, 1, pass.input_width());
    ones.setOnes();
    return const_view(ones);
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, PairNorm)
GRAPHONET_COMPILE_CLASS(detail::HeldLayer, LayerNorm)
