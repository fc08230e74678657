#pragma once

#include <graphonet/core/random.hpp>

namespace graphonet {

/// How `Workspace::forward` runs.
struct ForwardOptions {
  bool training = false;        ///< Turn dropout and the like on.
  Key key{};                    ///< What they draw from.
  bool input_gradient = false;  ///< Have `backward` find `Workspace::input_gradient` too.
  bool keep_outputs = false;    ///< Keep every layer's output for `Workspace::layer_output`.
  /// Keep what depends on no parameter and no draw, such as Sᵏ·X in a first layer, for as long as
  /// the graph and the `Features` stay the same. `train` does.
  bool hoist = false;
};

}  // namespace graphonet
