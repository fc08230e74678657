#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/nn/model.hpp>
#include <vector>

namespace graphonet::detail {

/// Which signals must outlive the forward pass.
enum class Keep : std::uint8_t { output, for_backward, everything };

/// The buffer that each layer writes to. A buffer is used again once nothing will read it, so
/// inference on any depth needs only a few, and an activation overwrites its input if it may.
template <Real T>
std::vector<Index> plan_buffers(const Model<T>& model, Keep keep) {
  // Signal s is the input of layer s. Signal 0 is the caller's, and has no buffer.
  const Index depth = model.depth();
  std::vector<Index> last_reader(depth + 1);
  for (Index layer = 0; layer <= depth; ++layer) {
    last_reader[layer] = keep == Keep::everything ? depth : layer;
  }
  for (Index layer = 0; layer < depth; ++layer) {
    const LayerInfo& info = model.layers()[layer];
    const bool backward = keep == Keep::for_backward;
    const Index until = backward && info.backward_reads_input ? depth : layer;
    for (const Index read :
         {layer, ModelAccess::placed(model, layer).second_input.value_or(layer)}) {
      last_reader[read] = std::max(last_reader[read], until);
    }
    if (backward && info.backward_reads_output) {
      last_reader[layer + 1] = depth;
    }
  }
  std::vector<Index> buffer_of(depth);
  std::vector<Index> busy_until;
  for (Index layer = 0; layer < depth; ++layer) {
    if (layer > 0 && model.layers()[layer].elementwise && last_reader[layer] == layer) {
      buffer_of[layer] = buffer_of[layer - 1];
    } else {
      const auto is_free = [&](Index until) { return until < layer; };
      buffer_of[layer] =
          std::find_if(busy_until.begin(), busy_until.end(), is_free) - busy_until.begin();
      busy_until.resize(std::max(std::ssize(busy_until), buffer_of[layer] + 1));
    }
    busy_until[buffer_of[layer]] = last_reader[layer + 1];
  }
  return buffer_of;
}

}  // namespace graphonet::detail
