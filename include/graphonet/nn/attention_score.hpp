#pragma once

#include <algorithm>
#include <concepts>
#include <graphonet/cpu/detail/call.hpp>
#include <utility>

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

namespace detail {

/// An `AttentionScore`, as the kernel of "function" and "function_gradient". It reads z_i, z_j and
/// perhaps one row of parameters.
template <Real T, class S>
class ScoreCode final : public HandWrittenCode<T> {
 public:
  ScoreCode(S score, Index heads, Index count)
      : score_(std::move(score)), heads_(heads), count_(count) {}

  void compute(const Call<T>& call) const override {
    const bool is_backward = call.record->kind != KindName("function").kind;
    const Rows<T> target = call.input(0);
    const Rows<T> source = call.input(1);
    const T* const parameters = count_ > 0 ? call.input(2).data : nullptr;
    const T* const slopes = call.input(call.input_count() - 1).data;
    const Index width = target.width / heads_;
    T* out = call.output();
    std::fill_n(out, call.rows * call.width(), T{0});
    for (Index row = 0; row < call.rows; ++row, out += call.width()) {
      for (Index head = 0; head < heads_; ++head) {
        const ScoreInput<T> edge{{target[row] + head * width, width},
                                 {source[row] + head * width, width},
                                 {parameters + head * count_, count_}};
        if (is_backward) {
          ScoreGradient<T> gradient{{out + head * width, width},
                                    {out + target.width + head * width, width},
                                    {out + 2 * target.width + head * count_, count_}};
          score_.backward(edge, slopes[row * heads_ + head], gradient);
        } else {
          out[head] = static_cast<T>(score_.value(edge));
        }
      }
    }
  }

 private:
  S score_;
  Index heads_;
  Index count_;
};

}  // namespace detail

}  // namespace graphonet
