#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/graph/detail/link_writer.hpp>
#include <limits>
#include <numeric>
#include <type_traits>

// All pairs of points within a radius. A small swarm compares every pair, a register at a time. A
// large one is sorted into cells as wide as the radius, which are hashed, so that neither time nor
// memory depends on the area that it covers.
namespace graphonet::detail {

inline constexpr Index few_points = 384;

/// For each lane's point in `own`, a bit for each of up to 32 points from `first` that is near it.
template <Real T, std::size_t Dimensions>
auto near_bits(const std::array<Pack<T>, Dimensions>& own, const ConstView<T>& points, Index first,
               T squared_radius) {
  using Lane = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  decltype(own[0] < own[0]) bits{};
  const Index count = std::min<Index>(32, points.rows() - first);
  for (Index j = 0; j < count; ++j) {
    const T* const other = points.data() + (first + j) * point_width;
    Pack<T> squared = (own[0] - other[0]) * (own[0] - other[0]);
    for (std::size_t d = 1; d < Dimensions; ++d) {
      squared += (own[d] - other[d]) * (own[d] - other[d]);
    }
    bits |= (squared <= squared_radius) & static_cast<Lane>(std::uint32_t{1} << j);
  }
  return bits;
}

template <std::size_t Dimensions, Real T>
void link_few_points(const ConstView<T>& points, T squared_radius, LinkWriter<T>& links) {
  const Index n = points.rows();
  const Index words = ceil_div(n, 64);
  std::array<std::array<std::uint64_t, lanes<T>>, few_points / 64> near;
  for (Index top = 0; top < n; top += lanes<T>) {
    const Index height = std::min(lanes<T>, n - top);
    std::array<Pack<T>, Dimensions> own{};
    for (Index lane = 0; lane < height; ++lane) {
      for (std::size_t d = 0; d < Dimensions; ++d) {
        own[d][lane] = points.data()[(top + lane) * point_width + d];
      }
    }
    for (Index word = 0; word < words; ++word) {
      const auto low = near_bits<T>(own, points, 64 * word, squared_radius);
      const auto high = near_bits<T>(own, points, 64 * word + 32, squared_radius);
      for (Index lane = 0; lane < lanes<T>; ++lane) {
        near[word][lane] =
            static_cast<std::uint32_t>(low[lane]) | static_cast<std::uint64_t>(high[lane]) << 32;
      }
    }
    for (Index lane = 0; lane < height; ++lane) {
      near[(top + lane) / 64][lane] &= ~(std::uint64_t{1} << (top + lane) % 64);
      NodeId* end = links.open_row();
      for (Index word = 0; word < words; ++word) {
        for (std::uint64_t bits = near[word][lane]; bits != 0; bits &= bits - 1) {
          *end++ = static_cast<NodeId>(64 * word + std::countr_zero(bits));
        }
      }
      links.close_row(end);
    }
  }
  links.finish();
}

template <Real T>
class RadiusSearch {
 public:
  explicit RadiusSearch(double radius)
      : squared_radius_(static_cast<T>(radius * radius)),
        reach_(radius * (1 + 4 * std::numeric_limits<T>::epsilon())),
        cells_per_unit_(1 / reach_) {}

  void reserve(Index nodes, Index entries) {
    if (nodes > few_points) {
      ensure_size(sorted_, nodes);
      starts_.reserve(table_size(nodes) + block_cells + 1);
      LinkWriter<T>::reserve(unsorted_, nodes, entries);
    }
  }

  /// Fills `out` with the links among `points`, or throws if they pass `limit` entries.
  void link(const ConstView<T>& points, Index dimensions, Index limit, Csr<T>& out) {
    const Index n = points.rows();
    if (n <= few_points) {
      LinkWriter<T> links(out, n, limit);
      dimensions == 2 ? link_few_points<2>(points, squared_radius_, links)
                      : link_few_points<3>(points, squared_radius_, links);
      return;
    }
    sort_into_cells(points);
    LinkWriter<T> links(unsorted_, n, limit);
    for (NodeId node = 0; node < n; ++node) {
      links.close_row(list_near(place_of(points, node), node, dimensions, links.open_row()));
    }
    links.finish();
    transpose(unsorted_, n, out);  // The links go both ways, so this only sorts each row.
  }

 private:
  using Place = std::array<T, point_width>;

  struct Point {
    Place place;
    NodeId node;
    std::uint64_t block;
  };

  // A block is a row of cells along x. They stay side by side in the table, to be read as one run.
  static constexpr int block_bits = 4;
  static constexpr std::int64_t block_cells = 1 << block_bits;

  static Index table_size(Index nodes) { return std::bit_ceil<std::uint64_t>(2 * nodes); }

  static Place place_of(const ConstView<T>& points, Index node) {
    return {points(node, 0), points(node, 1), points(node, 2)};
  }

  static std::uint64_t block_of(std::int64_t x, std::int64_t y, std::int64_t z) {
    return static_cast<std::uint64_t>(x >> block_bits) * 0x9E3779B97F4A7C15 +
           static_cast<std::uint64_t>(y) * 0xC2B2AE3D27D4EB4F +
           static_cast<std::uint64_t>(z) * 0x165667B19E3779F9;
  }

  Index bucket_of(std::uint64_t block, std::int64_t x) const {
    return static_cast<Index>((block ^ block >> 32) * 0xD6E8FEB86659FD93 >> hash_shift_) +
           (x & (block_cells - 1));
  }

  /// Never falls as `coordinate` rises. Where doubles are whole numbers, each has its own cell.
  std::int64_t cell_of(double coordinate) const {
    constexpr double whole = 0x1p52;
    const double scaled = coordinate * cells_per_unit_;
    if (std::abs(scaled) < whole) {
      return static_cast<std::int64_t>(std::floor(scaled));
    }
    const std::int64_t far = std::bit_cast<std::int64_t>(std::abs(scaled)) -
                             std::bit_cast<std::int64_t>(whole) + static_cast<std::int64_t>(whole);
    return scaled < 0 ? -far : far;
  }

  void sort_into_cells(const ConstView<T>& points) {
    const Index n = points.rows();
    hash_shift_ = 64 - std::countr_zero<std::uint64_t>(table_size(n));
    starts_.assign(table_size(n) + block_cells + 1, 0);
    const auto for_points = [&](const auto& visit) {
      for (NodeId node = 0; node < n; ++node) {
        const Place place = place_of(points, node);
        const std::int64_t x = cell_of(place[0]);
        const std::uint64_t block = block_of(x, cell_of(place[1]), cell_of(place[2]));
        visit(starts_[bucket_of(block, x)], Point{place, node, block});
      }
    };
    for_points([](NodeId& count, const Point& /*point*/) { ++count; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    Point* const sorted = ensure_size(sorted_, n);
    for_points([&](NodeId& end, const Point& point) { sorted[--end] = point; });
  }

  NodeId* list_near(const Place& own, NodeId node, Index dimensions, NodeId* end) const {
    std::array<std::int64_t, point_width> low{};
    std::array<std::int64_t, point_width> high{};
    for (Index d = 0; d < dimensions; ++d) {
      low[d] = cell_of(own[d] - reach_);
      high[d] = cell_of(own[d] + reach_);
    }
    for (std::int64_t z = low[2]; z <= high[2]; ++z) {
      for (std::int64_t y = low[1]; y <= high[1]; ++y) {
        for (std::int64_t x = low[0]; x <= high[0]; x = (x | (block_cells - 1)) + 1) {
          const std::uint64_t block = block_of(x, y, z);
          const Index first = bucket_of(block, x);
          const Index cells = std::min(high[0], x | (block_cells - 1)) - x + 1;
          end = list_run({own, node, block}, starts_[first], starts_[first + cells], end);
        }
      }
    }
    return end;
  }

  NodeId* list_run(const Point own, Index first, Index last, NodeId* end) const {
    for (Index at = first; at < last; ++at) {
      const Point& other = sorted_[at];
      const T dx = own.place[0] - other.place[0];
      const T dy = own.place[1] - other.place[1];
      const T dz = own.place[2] - other.place[2];
      // A third of the points are near, so a branch would be mispredicted. Blocks may share
      // buckets, and a point counts only in the run of its own.
      const int near = dx * dx + dy * dy + dz * dz <= squared_radius_;
      const int counts = int{other.block == own.block} & int{other.node != own.node};
      *end = other.node;
      end += near & counts;
    }
    return end;
  }

  T squared_radius_;
  double reach_;  ///< The radius, and as much more as rounding may let in.
  double cells_per_unit_;
  int hash_shift_ = 0;
  Buffer<NodeId> starts_;
  Buffer<Point> sorted_;
  Csr<T> unsorted_;
};

}  // namespace graphonet::detail
