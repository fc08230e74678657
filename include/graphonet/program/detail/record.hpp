#pragma once

#include <cstdint>
#include <graphonet/program/domain.hpp>
#include <limits>
#include <optional>
#include <vector>

namespace graphonet::detail {

inline constexpr Index absent = -1;
inline constexpr Index unlimited = std::numeric_limits<Index>::max();

/// A place in the table of operations.
enum class Kind : std::uint8_t {};

/// Which row of another domain belongs to each row of one.
enum class Link : std::uint8_t {
  source,     ///< Of an edge or pair.
  target,     ///< Of an edge or pair.
  graph,      ///< That holds a node, or the target of an edge or pair.
  same_edge,  ///< In another list of the graph's edges, if it is there.
  loop,       ///< The node of an edge that is a loop; of appended loops, only the new one.
  last_loop,  ///< Of a node, among the given edges.
  whole,      ///< The one row that stands for the whole batch.
  all,        ///< One fixed row, for the rows of all signals together.
};

/// Which rows of its inputs a row of a result reads.
enum class Reach : std::uint8_t {
  entry,      ///< The same row, and there only the same column.
  row,        ///< The same row.
  linked,     ///< The one row that it is linked to.
  group,      ///< All rows that are linked to one row.
  neighbors,  ///< Its node's row, and those of the nodes that reach it in one step.
  hops,       ///< Any, but only by way of shifts.
  all,        ///< Any.
  unknown,    ///< It is hand-written, and has not said.
};

/// Which key an operation draws from. The first to draw in a layer has the layer's own.
struct KeyStream {
  Index layer = 0;
  Index number = 0;
  friend bool operator==(const KeyStream&, const KeyStream&) = default;
};

/// What a hand-written layer has said of itself, as in `LayerInfo`, and what a plan asks of it.
struct Declared {
  bool reads_input = true;
  bool reads_output = true;
  bool keeps_zeros = false;
  bool needs_whole_graph = false;
  bool runs_backward = false;
  bool needs_input_gradient = false;
  friend bool operator==(const Declared&, const Declared&) = default;
};

/// One value of a program, which is a matrix, and how it comes from earlier values. Equal records
/// give equal values.
struct Record {
  // The settings. The table says which of them a kind has, and what they mean to it.
  double a = 0;
  double b = 0;
  Index first = 0;
  Index count = 0;
  Index heads = 1;
  Aggregation aggregation = Aggregation::sum;
  Link link = Link::target;
  bool across = false;
  bool transposed = false;
  std::vector<Index> extents{};
  std::vector<Index> strides{};
  std::optional<Convention> convention{};  ///< Set if it shifts.
  Declared declared{};

  // Where it lies. A kind's shape rule fills in what is not given.
  Index domain = absent;
  Index width = 0;
  Index map = absent;       ///< The link that it follows, among the program's.
  Index far_map = absent;   ///< From the same rows to their other end, if it crosses them.
  Index relation = absent;  ///< The domain of the edges that it shifts by, unless the graph's own.
  Index thinning = absent;  ///< The last `DropEdge` before it.
  KeyStream stream{};
  Reach reach = Reach::unknown;
  bool is_statistic = false;  ///< It is a parameter that is not trained.
  bool is_learnt = false;     ///< It depends on a parameter.
  bool is_transient = false;  ///< It is cheaper to find again than to store.
  bool is_of_seeds = false;   ///< A statistic that a trimmed pass takes over its seeds alone.

  Kind kind{};
  std::vector<Index> inputs{};
  Index layer = 0;  ///< That it belongs to, or whose derivative it is a part of.

  friend bool operator==(const Record&, const Record&) = default;
};

}  // namespace graphonet::detail
