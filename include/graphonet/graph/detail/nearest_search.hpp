#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <graphonet/graph/detail/link_writer.hpp>
#include <limits>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// The k nearest of each point, by a k-d tree: no cell size suits a swarm that is dense in one
/// place and sparse in another. Points are ranked by distance and then by number, and so are the
/// tree's boxes, which keeps the search short even if all points coincide.
template <Real T>
class NearestSearch {
 public:
  NearestSearch(Index count, double radius) : count_(count), squared_radius_(radius * radius) {}

  void reserve(Index nodes) {
    ensure_size(points_, nodes);
    ensure_size(boxes_,
                2 * static_cast<Index>(std::bit_ceil<std::uint64_t>(ceil_div(nodes, leaf))));
    best_.reserve(std::min(count_, nodes));
  }

  /// Fills `out` with the links among `points`, or throws if they pass `limit` entries.
  void link(const ConstView<T>& points, Index limit, Csr<T>& out) {
    const Index n = points.rows();
    reserve(n);
    for (NodeId node = 0; node < n; ++node) {
      points_[node] = point_of(points, node);
    }
    const Branch root{1, 0, n};
    if (n > 0) {
      grow(root);
    }
    LinkWriter<T> links(out, n, limit);
    for (NodeId node = 0; node < n; ++node) {
      best_.clear();
      bound_ = {squared_radius_, std::numeric_limits<NodeId>::max()};
      search(root, point_of(points, node));
      NodeId* const row = links.open_row();
      NodeId* const end = std::transform(best_.begin(), best_.end(), row,
                                         [](const Rank& rank) { return rank.second; });
      std::sort(row, end);
      links.close_row(end);
    }
    links.finish();
  }

 private:
  static constexpr Index leaf = 16;

  using Place = std::array<double, point_width>;
  using Rank = std::pair<double, NodeId>;

  struct Point {
    Place place;
    NodeId node;
  };

  struct Box {
    Place low;
    Place high;
    NodeId lowest_node;
  };

  struct Branch {
    Index box;
    Index begin;
    Index end;

    bool is_leaf() const { return end - begin <= leaf; }
    Branch left() const { return {2 * box, begin, (begin + end) / 2}; }
    Branch right() const { return {2 * box + 1, (begin + end) / 2, end}; }
  };

  static Point point_of(const ConstView<T>& points, NodeId node) {
    return {{points(node, 0), points(node, 1), points(node, 2)}, node};
  }

  static double squared_distance(const Place& a, const Place& b) {
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
  }

  void grow(const Branch& branch) {
    Point* const points = points_.data();
    Box box{points[branch.begin].place, points[branch.begin].place, points[branch.begin].node};
    for (Index at = branch.begin; at < branch.end; ++at) {
      for (Index d = 0; d < point_width; ++d) {
        box.low[d] = std::min(box.low[d], points[at].place[d]);
        box.high[d] = std::max(box.high[d], points[at].place[d]);
      }
      box.lowest_node = std::min(box.lowest_node, points[at].node);
    }
    boxes_[branch.box] = box;
    if (branch.is_leaf()) {
      return;
    }
    Index axis = 0;
    for (Index d = 1; d < point_width; ++d) {
      axis = box.high[d] - box.low[d] > box.high[axis] - box.low[axis] ? d : axis;
    }
    std::nth_element(points + branch.begin, points + branch.left().end, points + branch.end,
                     [axis](const Point& a, const Point& b) {
                       return Rank(a.place[axis], a.node) < Rank(b.place[axis], b.node);
                     });
    grow(branch.left());
    grow(branch.right());
  }

  /// No point of `branch` ranks before this.
  Rank best_rank(const Branch& branch, const Place& from) const {
    const Box& box = boxes_[branch.box];
    Place closest;
    for (Index d = 0; d < point_width; ++d) {
      closest[d] = std::min(std::max(from[d], box.low[d]), box.high[d]);
    }
    return {squared_distance(from, closest), box.lowest_node};
  }

  void search(const Branch& branch, const Point& own) {
    if (branch.is_leaf()) {
      for (Index at = branch.begin; at < branch.end; ++at) {
        const Rank rank{squared_distance(own.place, points_[at].place), points_[at].node};
        if (rank < bound_ && rank.second != own.node) {
          keep(rank);
        }
      }
      return;
    }
    const std::array<Branch, 2> halves{branch.left(), branch.right()};
    const std::array<Rank, 2> ranks{best_rank(halves[0], own.place),
                                    best_rank(halves[1], own.place)};
    const std::size_t nearer = ranks[1] < ranks[0] ? 1 : 0;
    for (const std::size_t half : {nearer, 1 - nearer}) {
      if (ranks[half] < bound_) {
        search(halves[half], own);
      }
    }
  }

  void keep(const Rank& rank) {
    if (std::ssize(best_) == count_) {
      std::pop_heap(best_.begin(), best_.end());
      best_.pop_back();
    }
    best_.push_back(rank);
    std::push_heap(best_.begin(), best_.end());
    if (std::ssize(best_) == count_) {
      bound_ = best_.front();
    }
  }

  Index count_;
  double squared_radius_;
  Buffer<Point> points_;
  Buffer<Box> boxes_;
  std::vector<Rank> best_;
  Rank bound_;  ///< What a point must rank before, to be kept.
};

}  // namespace graphonet::detail
