#pragma once

#include <cstdint>

namespace graphonet {

/// Whose rules prepare the data. A checkpoint knows its data by a digest, so a run can go on only
/// under the rules that it began with.
enum class Release : std::uint8_t {
  current,  ///< Today's.
  v1_1,     ///< Those of release 1.1: numbers are floats throughout, and text is one-hot.
  v1_0,  ///< The same, but all nodes give the scaling, and nodes without features get the number 1.
};

/// What `prepare_task` does beyond what `FitOptions` say.
struct Preparation {
  /// Whether the features are for a default network, which has a learnt row for each category and
  /// takes columns in the order of their names. Otherwise text is one-hot, in the table's order.
  bool for_default_network = true;
  /// For edges and links, whether nodes without features get a learnt row even if the edges have
  /// some.
  bool learns_nodes = true;
  Release release = Release::current;  ///< See `Release`.
};

}  // namespace graphonet
