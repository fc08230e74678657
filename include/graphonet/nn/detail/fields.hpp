#pragma once

#include <cmath>
#include <graphonet/nn/layer_info.hpp>
#include <graphonet/ops/dropout.hpp>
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

template <class L>
void require_attention(std::string_view type, const L& layer) {
  require_positive(type, "width", layer.width);
  require_positive(type, "heads", layer.heads);
  require_rate(type, layer.dropout);
}

}  // namespace graphonet::detail
