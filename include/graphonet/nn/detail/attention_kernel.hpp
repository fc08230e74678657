#pragma once

#include <algorithm>
#include <array>
#include <graphonet/nn/detail/edge_loops.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <string>
#include <utility>
#include <vector>

// What all attention layers share: a softmax over each node's edges, and the sum that it weighs.
// Each head of each signal is a channel, which holds one number an edge and never a feature vector.
// A block of rows is scored, normalised and summed while it is in cache.
namespace graphonet::detail {

/// Checks the fields that attention layers share, and appends `residual` and `bias` to the layer's
/// own `parameters`.
template <class L>
LayerInfo attention_info(std::string type, const L& layer, Index input_width,
                         std::vector<ParameterShape> parameters) {
  require_attention(type, layer);
  const Index width = layer.concat ? layer.heads * layer.width : layer.width;
  if (layer.residual) {
    parameters.push_back(glorot("residual", input_width, width));
  }
  if (layer.bias) {
    parameters.push_back({"bias", 1, width});
  }
  return {.type = std::move(type),
          .width = width,
          .parameters = std::move(parameters),
          .graph = Convention{.unweighted = true, .loops = layer.loops},
          .backward_reads_output = false,
          .needs_whole_graph = true,
          .attention_heads = layer.heads,
          .one_hop = true};
}

/// The softmax of every channel, before dropout: a row a channel, and a column an entry.
template <Real T>
View<T> attention_weights(const Step<T>& step, Index heads) {
  return step.saved(0, step.batch() * heads, step.graph().entry_capacity());
}

/// The kernel takes the saved and scratch slots below this.
inline constexpr Index first_free_attention_slot = 3;

/// One pass of an attention layer. A unit is one head of one row of a signal, so unit u of a
/// rows × (heads · width) matrix starts at u · width.
template <Real T>
class AttentionKernel {
 public:
  template <class L>
  AttentionKernel(const Pass<T>& pass, const L& layer)
      : pass_(pass),
        width_(layer.width),
        heads_(layer.heads),
        channels_(pass.batch() * layer.heads),
        averages_(!layer.concat && layer.heads > 1),
        residual_(layer.residual),
        bias_(layer.bias),
        dropout_(pass.training() ? layer.dropout : 0),
        edges_(graph_of(pass).edges()),
        softmax_(attention_weights(step_of(pass), heads_)),
        weights_(dropout_ > 0 ? pass.saved(1, channels_, softmax_.cols()) : softmax_) {}

  /// Fills the output from `messages`, rows × (heads · width). `score(head, target, source)` is
  /// given two units.
  template <class Score>
  void forward(const T* messages, const Score& score) {
    View<T> y = pass_.output();
    T* const sums = averages_ ? pass_.scratch(0, pass_.rows(), heads_ * width_).data() : y.data();
    std::uint8_t* const kept = saved_bytes(step_of(pass_), 2, dropout_ > 0 ? softmax_.cols() : 0);
    const T* const bias = bias_ ? pass_.parameter(last_parameter()).data() : nullptr;
    const DropoutMask mask(dropout_, dropout_ > 0 ? pass_.key() : Key{});
    for_blocks(edges_, [&](Index begin, Index end) {
      for (Index channel = 0; channel < channels_; ++channel) {
        const Index head = channel % heads_;
        softmax_rows(edges_, begin, end, softmax_.row(channel).data(), [&](Index i, Index j) {
          return score(head, i * channels_ + channel, j * channels_ + channel);
        });
        if (dropout_ > 0) {
          const Index first = edges_.offsets[begin];
          const Index last = edges_.offsets[end];
          mask.draw(channel * edges_.entries() + first, last - first, kept + first);
          scale_kept(kept, static_cast<T>(mask.scale()), softmax_.row(channel).data(),
                     weights_.row(channel).data(), first, last);
        }
        gather(edges_, weights_.row(channel).data(), channel, messages, sums, begin, end);
      }
      finish(sums, bias, y, begin * pass_.batch(), end * pass_.batch());
    });
    if (residual_) {
      linear_output<T>(pass_, pass_.parameter(residual_parameter()).data(), y, nullptr, true);
    }
  }

  /// Fills `message_gradient`, and hands out the gradients of the scores: first for every unit as
  /// a target, then, once its `message_gradient` is there, as a source. Both callbacks take
  /// `(head, unit, edges)`, and `edges(visit)` which each must call once,
  /// calls `visit(other_unit, slope)` for each edge. What
  /// the first leaves in `slope`, the second sees.
  template <class AtTarget, class AtSource>
  void backward(const T* messages, T* message_gradient, const AtTarget& at_target,
                const AtSource& at_source) {
    const T* const dy = gradient_by_head();
    View<T> slopes = pass_.scratch(1, channels_, softmax_.cols());
    for_blocks(edges_, [&](Index begin, Index end) {
      for (Index channel = 0; channel < channels_; ++channel) {
        T* const slope = slopes.row(channel).data();
        const T* const p = softmax_.row(channel).data();
        const auto sums = weigh_products(channel, begin, end, dy, messages, slope);
        visit_rows(edges_, channel, begin, end, at_target,
                   [&](Index row, Index e) -> T& { return slope[e] -= p[e] * sums[row - begin]; });
      }
    });
    const Csr<T>& reverse = graph_of(pass_).reverse_edges();
    const std::int64_t* const origin = graph_of(pass_).reverse_origin();
    View<T> reversed = pass_.scratch(2, 2, softmax_.cols());
    T* const reversed_weight = reversed.row(0).data();
    T* const reversed_slope = reversed.row(1).data();
    for_blocks(reverse, [&](Index begin, Index end) {
      for (Index channel = 0; channel < channels_; ++channel) {
        const T* const weight = weights_.row(channel).data();
        const T* const slope = slopes.row(channel).data();
        // One loop over the whole block, so that its cache misses overlap.
        for (Index entry = reverse.offsets[begin]; entry < reverse.offsets[end]; ++entry) {
          reversed_weight[entry] = weight[origin[entry]];
          reversed_slope[entry] = slope[origin[entry]];
        }
        gather(reverse, reversed_weight, channel, dy, message_gradient, begin, end);
        visit_rows(reverse, channel, begin, end, at_source,
                   [&](Index /*row*/, Index e) { return reversed_slope[e]; });
      }
    });
  }

  /// Fills the gradients of `residual` and `bias`, and adds to that of the input.
  void backward_residual_and_bias() const {
    if (residual_) {
      const Index which = residual_parameter();
      linear_weight_gradient(pass_, {pass_.output_gradient()}, pass_.gradient(which).data());
      linear_input_gradient(pass_, {pass_.output_gradient()}, pass_.parameter(which).data(), true);
    }
    if (bias_) {
      bias_gradient(pass_, last_parameter());
    }
  }

 private:
  static constexpr Index cached_rows = 64;

  Index last_parameter() const { return step_of(pass_).input_count() - 2; }
  Index residual_parameter() const { return last_parameter() - (bias_ ? 1 : 0); }

  template <class Body>
  void for_blocks(const Csr<T>& rows, const Body& body) const {
    parallel_rows(rows, channels_ * (8 + width_ / 4), [&](Index begin, Index end) {
      for (Index top = begin; top < end; top += cached_rows) {
        body(top, std::min(top + cached_rows, end));
      }
    });
  }

  void gather(const Csr<T>& rows, const T* weights, Index channel, const T* from, T* to,
              Index begin, Index end) const {
    const Index stride = channels_ * width_;
    gather_rows<T>({&rows, weights, from + channel * width_, stride, to + channel * width_, stride},
                   width_, begin, end);
  }

  template <class Callback, class Slope>
  void visit_rows(const Csr<T>& rows, Index channel, Index begin, Index end,
                  const Callback& callback, const Slope& slope) const {
    const Index head = channel % heads_;
    for (Index row = begin; row < end; ++row) {
      callback(head, row * channels_ + channel, [&](const auto& visit) {
        for (Index entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
          visit(rows.columns[entry] * channels_ + channel, slope(row, entry));
        }
      });
    }
  }

  // With p the softmax, w the same after dropout and g = dyᵀ·message, a score's gradient is
  // w·g − p·Σ w·g. This leaves w·g in `products`, and returns the sum for each row.
  std::array<T, cached_rows> weigh_products(Index channel, Index begin, Index end, const T* dy,
                                            const T* messages, T* products) const {
    std::array<T, cached_rows> sums{};
    std::fill(products + edges_.offsets[begin], products + edges_.offsets[end], T{0});
    for_each_tile<T, 4>(width_, [&](auto tile, Index first) {
      const Index skipped = channel * width_ + first;
      add_edge_products<T>({&edges_, weights_.row(channel).data(), dy + skipped, messages + skipped,
                            channels_ * width_, products, sums.data()},
                           tile, begin, end);
    });
    return sums;
  }

  void finish(const T* sums, const T* bias, View<T>& y, Index begin, Index end) const {
    for (Index row = begin; row < end; ++row) {
      T* const out = y.data() + row * y.cols();
      if (averages_) {
        std::fill_n(out, width_, T{0});
        for (Index head = 0; head < heads_; ++head) {
          add_scaled(1 / static_cast<T>(heads_), sums + (row * heads_ + head) * width_, out,
                     width_);
        }
      }
      if (bias != nullptr) {
        add_scaled(T{1}, bias, out, y.cols());
      }
    }
  }

  const T* gradient_by_head() const {
    const ConstView<T> dy = pass_.output_gradient();
    if (!averages_) {
      return dy.data();
    }
    View<T> spread = pass_.scratch(0, pass_.rows() * heads_, width_);
    for_rows(spread.rows(), width_, [&](Index unit) {
      spread.row(unit) = dy.row(unit / heads_) / static_cast<T>(heads_);
    });
    return spread.data();
  }

  const Pass<T>& pass_;
  Index width_;
  Index heads_;
  Index channels_;
  bool averages_;
  bool residual_;
  bool bias_;
  double dropout_;
  const Csr<T>& edges_;
  View<T> softmax_;
  View<T> weights_;
};

}  // namespace graphonet::detail
