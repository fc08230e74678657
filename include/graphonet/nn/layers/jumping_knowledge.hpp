#pragma once

#include <cstdint>
#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/reduce.hpp>
#include <vector>

namespace graphonet {

/// How `JumpingKnowledge` joins its signals.
enum class JumpMode : std::uint8_t {
  concat,  ///< Side by side.
  max,     ///< The largest of each entry. They must be equally wide.
};

/// Joins the outputs of several earlier layers (Xu, Li, Tian, Sonobe, Kawarabayashi and Jegelka,
/// "Representation Learning on Graphs with Jumping Knowledge Networks", 2018). It has no
/// parameters.
struct JumpingKnowledge {
  JumpMode mode = JumpMode::concat;  ///< See `JumpMode`.
  /// The numbers of those layers. If empty, there is a signal for each layer that uses the graph:
  /// what enters the next such layer, or for the last this one. The layers before it in a
  /// `Sequence` count one by one.
  std::vector<Index> layers{};

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    std::vector<Value<T>> signals;
    detail::LayerTrace<T>& trace = detail::trace_of(builder);
    for (const Index layer : layers.empty() ? block_ends(trace) : layers) {
      const bool is_last = layer + 1 == trace.chain_length();
      signals.push_back(!layers.empty() ? builder.layer_output(layer)
                        : is_last       ? x
                                        : trace.chain_output(layer));
      detail::require(mode == JumpMode::concat || signals.back().width() == signals[0].width(),
                      "JumpingKnowledge takes the largest of ", signals[0].width(),
                      " features and of the ", signals.back().width(), " of layer ", layer);
    }
    detail::require(!signals.empty(),
                    "JumpingKnowledge has no layer before it that uses the graph");
    const Value<T> joined = concat(signals);
    return mode == JumpMode::concat ? joined
                                    : reduce_heads(joined, Aggregation::max, std::ssize(signals));
  }

 private:
  template <Real T>
  static std::vector<Index> block_ends(const detail::LayerTrace<T>& trace) {
    std::vector<Index> ends;
    for (Index layer = 0; layer < trace.chain_length(); ++layer) {
      if (trace.chain_info(layer).graph) {
        ends.push_back(layer);
      } else if (!ends.empty()) {
        ends.back() = layer;
      }
    }
    return ends;
  }
};

}  // namespace graphonet
