#pragma once

#include <algorithm>
#include <graphonet/graph/detail/csr.hpp>

namespace graphonet::detail {

/// Points are held in three dimensions, with a last coordinate of 0 in the plane.
inline constexpr Index point_width = 3;

/// Refills compressed rows with links of weight 1, through a bare pointer, one row after another.
template <Real T>
class LinkWriter {
 public:
  /// Throws as soon as the rows hold more than `limit` entries.
  LinkWriter(Csr<T>& out, Index nodes, Index limit) : out_(out), nodes_(nodes), limit_(limit) {
    out.forget_order_and_members();
    out.offsets.resize(nodes + 1);
    out.offsets[0] = 0;
  }

  /// Makes `out` large enough for any writer within these sizes.
  static void reserve(Csr<T>& out, Index nodes, Index limit) {
    out.reserve(nodes, limit);
    out.columns.reserve(limit + nodes);
  }

  /// Room for the next row to name every node.
  NodeId* open_row() {
    const Index needed = count_ + nodes_;
    if (std::ssize(out_.columns) < needed) {
      out_.columns.resize(std::clamp<Index>(out_.columns.capacity(), needed, 2 * needed));
    }
    return out_.columns.data() + count_;
  }

  void close_row(const NodeId* end) {
    count_ = end - out_.columns.data();
    out_.offsets[++rows_] = count_;
    if (count_ > limit_) {
      fail("the first ", rows_, " of ", nodes_, " nodes have ", count_,
           " entries, past the reserved capacity of ", limit_, "; raise Capacity::entries");
    }
  }

  void finish() {
    out_.columns.resize(count_);
    out_.weights.resize(count_);
    std::fill(out_.weights.begin(), out_.weights.end(), T{1});
  }

 private:
  Csr<T>& out_;
  Index nodes_;
  Index limit_;
  Index rows_ = 0;
  Index count_ = 0;
};

}  // namespace graphonet::detail
