#pragma once

#include <graphonet/data/detail/limits.hpp>

// What a model file or a list of layers may ask for.
namespace graphonet::detail {

/// Of a safetensors header, as that format says, and of a list of layers.
inline constexpr Index max_json_bytes = 100'000'000;

/// A value of two bytes takes up to a hundred in memory. This allows for half a million tensors.
inline constexpr Index max_json_values = 5'000'000;

/// No file that is read here needs more than 4 levels.
inline constexpr Index max_json_depth = 64;

/// NumPy's own limit.
inline constexpr Index max_tensor_dimensions = 64;

/// Of a model in a file.
inline constexpr Index max_layers = 100'000;

/// Of all the layers of a file that are given by their operations.
inline constexpr Index max_operations = 65'536;

/// Of all those operations together.
inline constexpr Index max_operands = 262'144;

/// Of the name of such a layer, or of one of its parameters, inputs, outputs or domains.
inline constexpr Index max_name_bytes = 256;

/// Of the further inputs and outputs that those layers name.
inline constexpr Index max_named_values = 1'024;

/// Of any width or count in a layer that a file declares.
inline constexpr Index max_layer_count = Index{1} << 30;

}  // namespace graphonet::detail
