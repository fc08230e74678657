#pragma once

#include <cmath>
#include <concepts>
#include <graphonet/nn/detail/attention_kernel.hpp>
#include <utility>
#include <vector>

namespace graphonet {

/// What one head knows of the edge j → i, as Eigen vectors.
template <Real T>
struct ScoreInput {
  Eigen::Map<const Vector<T>> target;      ///< z_i.
  Eigen::Map<const Vector<T>> source;      ///< z_j.
  Eigen::Map<const Vector<T>> parameters;  ///< The head's row of `score`; empty if there is none.
};

/// The gradients of those vectors, which a score adds to.
template <Real T>
struct ScoreGradient {
  Eigen::Map<Vector<T>> target;      ///< Of z_i.
  Eigen::Map<Vector<T>> source;      ///< Of z_j.
  Eigen::Map<Vector<T>> parameters;  ///< Of the parameters.
};

/// How much an edge matters, as a finite number. Threads call it at once:
///
///     T value(const ScoreInput<T>& edge) const;
///     // Adds slope · ∂value/∂v to the gradient of each vector v.
///     void backward(const ScoreInput<T>& edge, T slope, ScoreGradient<T>& gradient) const;
///     // Optional: how many parameters each head has.
///     Index parameter_count(Index width) const;
template <class S, class T>
concept AttentionScore =
    requires(const S& score, const ScoreInput<T>& edge, ScoreGradient<T>& gradient) {
      { score.value(edge) } -> std::convertible_to<T>;
      score.backward(edge, T{}, gradient);
    };

/// z_iᵀ·z_j/√width.
struct DotProductScore {
  /// See `AttentionScore`.
  template <Real T>
  T value(const ScoreInput<T>& edge) const {
    return edge.target.dot(edge.source) / std::sqrt(static_cast<T>(edge.source.size()));
  }

  /// See `AttentionScore`.
  template <Real T>
  void backward(const ScoreInput<T>& edge, T slope, ScoreGradient<T>& gradient) const {
    slope /= std::sqrt(static_cast<T>(edge.source.size()));
    gradient.target += slope * edge.source;
    gradient.source += slope * edge.target;
  }
};

/// `Gat` with any `AttentionScore`: y_i = Σ_j p_ij·z_j, where z = x·W and p_i is the softmax of the
/// scores of the edges j → i. Parameters: `weight` (inputs × (heads · width)), `score` (heads × its
/// parameter count) if the score has any, and `residual` and `bias` as in `Gat`.
template <class S = DotProductScore>
struct Attention {
  S score{};                           ///< See `AttentionScore`.
  Index width = 0;                     ///< As in `Gat`.
  Index heads = 1;                     ///< As in `Gat`.
  bool concat = true;                  ///< As in `Gat`.
  double dropout = 0;                  ///< As in `Gat`.
  SelfLoops loops = SelfLoops::added;  ///< As in `Gat`.
  bool residual = false;               ///< As in `Gat`.
  bool bias = true;                    ///< As in `Gat`.

  /// See `Layer`.
  LayerInfo describe(Index input_width) const {
    std::vector<ParameterShape> parameters{detail::glorot("weight", input_width, heads * width)};
    if (count() != 0) {
      parameters.push_back(detail::glorot("score", heads, count()));
    }
    return detail::attention_info("Attention", *this, input_width, std::move(parameters));
  }

  /// See `Layer`.
  template <Real T>
    requires AttentionScore<S, T>
  void forward(const Pass<T>& pass) const {
    const View<T> z = messages(pass);
    detail::linear_output(pass, pass.parameter(0).data(), z);
    const auto edge = edge_features(pass);
    detail::AttentionKernel(pass, *this)
        .forward(z.data(), [&](Index head, Index target, Index source) {
          return static_cast<T>(score.value(edge(head, target, source)));
        });
  }

  /// See `Layer`.
  template <Real T>
    requires AttentionScore<S, T>
  void backward(const Pass<T>& pass) const {
    // A thread may write only to its own nodes, so each edge is visited from both ends, and what
    // belongs to the other end goes to `unused`.
    const Index rows = pass.rows();
    const Index size = count();
    View<T> dz = pass.scratch(slot, rows, heads * width);
    View<T> as_target = pass.scratch(slot + 1, rows, heads * width);
    View<T> by_node = pass.scratch(slot + 2, rows, heads * size);
    View<T> unused = pass.scratch(slot + 3, rows, heads * (width + size));
    as_target.setZero();
    by_node.setZero();
    unused.setZero();
    const auto edge = edge_features(pass);
    const auto at_target = [&](Index head, Index target, const auto& edges) {
      ScoreGradient<T> gradient{{as_target.data() + target * width, width},
                                {unused.data() + target * (width + size), width},
                                {by_node.data() + target * size, size}};
      edges([&](Index source, T slope) {
        score.backward(edge(head, target, source), slope, gradient);
      });
    };
    const auto at_source = [&](Index head, Index source, const auto& edges) {
      T* const spare = unused.data() + source * (width + size);
      ScoreGradient<T> gradient{
          {spare, width}, {dz.data() + source * width, width}, {spare + width, size}};
      edges([&](Index target, T slope) {
        score.backward(edge(head, target, source), slope, gradient);
      });
    };
    detail::AttentionKernel kernel(pass, *this);
    kernel.backward(messages(pass).data(), dz.data(), at_target, at_source);
    detail::add_signal(const_view(as_target), dz);
    if (size > 0) {
      detail::sum_rows(const_view(by_node), pass.gradient(1).data(), detail::kernel_scratch(pass));
    }
    detail::linear_weight_gradient(pass, {const_view(dz)}, pass.gradient(0).data());
    detail::linear_input_gradient(pass, {const_view(dz)}, pass.parameter(0).data());
    kernel.backward_residual_and_bias();
  }

 private:
  static constexpr Index slot = detail::first_free_attention_slot;

  Index count() const {
    if constexpr (requires { score.parameter_count(width); }) {
      return score.parameter_count(width);
    } else {
      return 0;
    }
  }

  template <Real T>
  View<T> messages(const Pass<T>& pass) const {
    return pass.saved(slot, pass.rows(), heads * width);
  }

  template <Real T>
  auto edge_features(const Pass<T>& pass) const {
    const Index size = count();
    const T* const z = messages(pass).data();
    const T* const parameters = size > 0 ? pass.parameter(1).data() : nullptr;
    return [=, this](Index head, Index target, Index source) {
      return ScoreInput<T>{{z + target * width, width},
                           {z + source * width, width},
                           {parameters + head * size, size}};
    };
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Attention<>)
