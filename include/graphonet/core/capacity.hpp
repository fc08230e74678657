#pragma once

#include <graphonet/core/threads.hpp>

namespace graphonet {

/// The largest problem that a member `reserve` prepares for.
struct Capacity {
  Index nodes = 0;    ///< The most nodes.
  Index entries = 0;  ///< The most entries of S: a link that goes both ways counts twice.
  Index batch = 1;    ///< The most signals at once.
  Index graphs = 1;   ///< The most graphs in a batch of graphs.
  Index pairs = 0;    ///< The most pairs in any list of them.
};

namespace detail {

/// What every `reserve` starts with. Threads allocate when they are first woken, so that is now.
inline void begin_reserving(const Capacity& capacity) {
  require(capacity.nodes >= 1 && capacity.entries >= 0 && capacity.batch >= 1,
          "cannot reserve for ", capacity.nodes, " nodes, ", capacity.entries,
          " entries and a batch of ", capacity.batch);
  require(capacity.graphs >= 1 && capacity.pairs >= 0, "cannot reserve for ", capacity.graphs,
          " graphs and ", capacity.pairs, " pairs");
  parallel_tasks(thread_count(), [](Index /*task*/) {});
}

/// `field` is the member of `Capacity` that `reserved` came from.
inline void require_capacity(Index count, Index reserved, const char* what, const char* field) {
  require(count <= reserved, count, " ", what, " are past the reserved capacity of ", reserved,
          "; raise Capacity::", field);
}

}  // namespace detail
}  // namespace graphonet
