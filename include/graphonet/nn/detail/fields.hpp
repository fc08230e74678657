#pragma once

#include <cmath>
#include <graphonet/nn/layer_info.hpp>
#include <graphonet/program/detail/operations/shapes.hpp>
#include <string>
#include <string_view>
#include <utility>

// What layers ask of their settings, and how they draw their weights.
namespace graphonet::detail {

/// A matrix that starts uniform on ±√(6/(rows + cols)).
inline ParameterShape glorot(std::string name, Index rows, Index cols) {
  return {std::move(name), rows, cols, std::sqrt(6 / static_cast<double>(rows + cols))};
}

inline void require_positive(std::string_view type, std::string_view field, Index value) {
  require(value >= 1, type, " has ", field, " = ", value, "; it must be at least 1");
}

inline void require_share(std::string_view type, std::string_view field, double value) {
  require(is_within(value, 0, 1), type, " has ", field, " = ", value, "; it must lie in 0 to 1");
}

inline void require_finite_field(std::string_view type, std::string_view field, double value) {
  require(is_finite(value), type, " has ", field, " = ", value, "; it must be finite");
}

inline void require_above_zero(std::string_view type, std::string_view field, double value) {
  require(value > 0 && is_finite(value), type, " has ", field, " = ", value,
          "; it must be finite and positive");
}

/// Throws unless `info` makes sense for an input of that width.
[[gnu::cold]] inline void require_sound(const LayerInfo& info, Index input_width) {
  require_positive(info.type, "width", info.width);
  require(!info.elementwise || info.width == input_width, info.type, " is elementwise, but takes ",
          input_width, " features to ", info.width);
  for (const ParameterShape& shape : info.parameters) {
    require(shape.rows >= 1 && shape.cols >= 1, info.type, " declares ", shape.name, " as ",
            shape.rows, " x ", shape.cols);
  }
  require_layer_convention(info.type, info.graph.value_or(Convention{}));
}

template <class L>
void require_attention(std::string_view type, const L& layer) {
  require_positive(type, "width", layer.width);
  require_positive(type, "heads", layer.heads);
  require_rate(type, layer.dropout);
}

}  // namespace graphonet::detail
