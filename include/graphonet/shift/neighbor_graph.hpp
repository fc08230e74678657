#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graphonet/core/capacity.hpp>
#include <graphonet/core/detail/owning_span.hpp>
#include <graphonet/graph/detail/nearest_search.hpp>
#include <graphonet/graph/detail/radius_search.hpp>
#include <graphonet/shift/normalize.hpp>
#include <limits>
#include <optional>
#include <span>
#include <utility>

namespace graphonet {

/// Which points a `NeighborGraph` links. Give a radius, a count or both.
struct NeighborGraphOptions {
  /// Node j reaches node i only if it is at most this far away. Positive.
  std::optional<double> radius{};
  /// Node j reaches node i only if it is among this many nearest to i, where a tie goes to the
  /// lower node. At least 1. Such links need not go both ways.
  std::optional<Index> nearest{};
  /// Any but the Laplacians, which a layer can ask for through its `Convention`. `by_eigenvalue`
  /// needs a radius or a count, not both.
  Normalization normalization = Normalization::none;
};

/// The graph of points in the plane or in space, rebuilt in place as they move. It has no loops,
/// and no cap on a node's neighbours. It is a `Shift`: bind `std::cref(graph)` once, and each pass
/// sees the last rebuild. Threads may share it between rebuilds.
///
/// With a radius, a rebuild takes time in proportion to nodes plus entries, wherever the points
/// lie. With `nearest` there is a further factor of log n.
template <Real T = float>
class NeighborGraph {
 public:
  /// The type of the weights, and the type in which positions are compared.
  using Scalar = T;

  /// The graph of no points. Throws on options out of range.
  explicit NeighborGraph(const NeighborGraphOptions& options)
      : options_(checked(options)),
        within_radius_(options.radius.value_or(1)),
        nearest_(options.nearest.value_or(1), options.radius.value_or(detail::unbounded)) {}

  /// Allocates now all that `rebuild` needs up to `capacity`, and makes it throw past that instead
  /// of allocating. A copy of the graph must reserve for itself.
  void reserve(const Capacity& capacity);

  /// Links the rows of `positions`, any Eigen expression of 2 or 3 columns and any number of rows.
  /// Throws, and stays as it was, on another width, on a coordinate that is not finite, past the
  /// reserved capacity, and if λ_max does not converge.
  template <class Derived>
  void rebuild(const Eigen::DenseBase<Derived>& positions) {
    const Index n = positions.rows();
    detail::require(positions.cols() == 2 || positions.cols() == 3, "the positions are ", n, " x ",
                    positions.cols(), "; they must have 2 or 3 columns");
    detail::require_node_count(n);
    detail::require_capacity(n, capacity_.nodes, "nodes", "nodes");
    View<T> points = detail::resize_view(points_, n, detail::point_width);
    points.setZero();
    for (Index d = 0; d < positions.cols() && n > 0; ++d) {
      points.col(d) = positions.derived().matrix().col(d).template cast<T>();
    }
    link(const_view(points), positions.cols());
  }

  /// The number of nodes.
  Index size() const { return rows_.rows(); }

  /// The number of entries: a link that goes both ways counts twice.
  Index entries() const { return rows_.entries(); }

  /// The number of rows in a model's edge inputs and outputs, which is `entries()`. The edges are
  /// in order of target and then of source, as `neighbors` gives them node by node.
  Index edge_count() const { return rows_.entries(); }

  /// Writes p(source) − p(target) for each edge into a row of `out`, where p(i) is row i of
  /// `positions`. Any number of columns will do, so it gives relative velocities too. It allocates
  /// nothing for a matrix, a view or a block of one; other expressions are evaluated first. Throws,
  /// and writes nothing, unless `positions` is finite with `size()` rows and `out` is
  /// `edge_count()` × as many columns. The two must lie apart in memory.
  template <class Derived>
  void relative_positions(const Eigen::DenseBase<Derived>& positions, View<T> out) const {
    if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
      subtract_ends(positions.derived(), out);
    } else {
      subtract_ends(positions.derived().eval(), out);
    }
  }

  /// The nodes that reach `node`, in increasing order, until the next rebuild. Throws if there is
  /// no such node.
  std::span<const std::int32_t> neighbors(Index node) const& {
    return rows_.part_of(rows_.columns, node);
  }
  /// The same of a temporary, kept alive by the result.
  detail::OwningSpan<std::int32_t> neighbors(Index node) const&& {
    return detail::OwningSpan<std::int32_t>::copy_of(neighbors(node));
  }

  /// The weights that go with `neighbors(node)`. Throws if there is no such node.
  std::span<const T> weights(Index node) const& { return rows_.part_of(rows_.weights, node); }
  /// The same of a temporary, kept alive by the result.
  detail::OwningSpan<T> weights(Index node) const&& {
    return detail::OwningSpan<T>::copy_of(weights(node));
  }

  /// A copy of the graph as it is now.
  Graph<T> to_graph() const { return detail::graph_of(rows_); }

  /// y = S·x: see `Shift`.
  void apply(ConstView<T> x, View<T> y) const { detail::multiply_sparse(rows_, x, y); }

  /// y = Sᵀ·x, on one thread, since inference has no use for a stored transpose: see `Shift`.
  void apply_transposed(ConstView<T> x, View<T> y) const {
    if (y.size() == 0) {
      return;
    }
    y.setZero();
    rows_.for_each([&](Index row, Index entry) {
      y.row(rows_.columns[entry]) += rows_.weights[entry] * x.row(row);
    });
  }

  /// \cond
  const detail::Csr<T>& compressed_rows(detail::ShiftHook /*hook*/) const { return rows_; }
  /// \endcond

 private:
  static NeighborGraphOptions checked(const NeighborGraphOptions& options) {
    detail::require(options.radius || options.nearest,
                    "a neighbour graph needs a radius, a number of nearest points, or both");
    // Squared distances are compared, so the radius must have a square.
    const double least = std::sqrt(std::numeric_limits<T>::min());
    const double most = std::sqrt(std::numeric_limits<T>::max()) / 2;
    const double radius = options.radius.value_or(1);
    detail::require(detail::is_within(radius, least, most),
                    "a neighbour graph has radius = ", radius, "; it must lie between ", least,
                    " and ", most);
    detail::require(options.nearest.value_or(1) >= 1,
                    "a neighbour graph has nearest = ", options.nearest.value_or(1),
                    "; it must be at least 1");
    detail::require(options.normalization != Normalization::laplacian &&
                        options.normalization != Normalization::normalized_laplacian,
                    "a neighbour graph cannot be a Laplacian; give the layer that convention");
    detail::require(
        options.normalization != Normalization::by_eigenvalue || !options.radius ||
            !options.nearest,
        "a neighbour graph can be divided by its eigenvalue with radius or nearest, not both");
    return options;
  }

  template <class Points>
  void subtract_ends(const Points& points, View<T> out) const;

  void link(const ConstView<T>& points, Index dimensions);

  void weigh() {
    const auto share = [&](Index begin, Index end, double among) {
      std::fill(next_.weights.begin() + begin, next_.weights.begin() + end,
                static_cast<T>(1 / among));
    };
    if (options_.normalization == Normalization::by_size) {
      share(0, next_.entries(), static_cast<double>(next_.rows()));
    } else if (options_.normalization == Normalization::by_eigenvalue) {
      share(0, next_.entries(), eigenvalue());
    } else if (options_.normalization == Normalization::symmetric) {
      detail::scale_by_degrees(next_, detail::DegreeScaling::symmetric, factors_);
    } else if (options_.normalization == Normalization::random_walk) {
      for (Index row = 0; row < next_.rows(); ++row) {
        const Index degree = next_.offsets[row + 1] - next_.offsets[row];
        share(next_.offsets[row], next_.offsets[row + 1],
              static_cast<double>(std::max<Index>(degree, 1)));
      }
    }
  }

  double eigenvalue() {
    if (options_.nearest) {
      return static_cast<double>(next_.offsets[1]);  // Every row has the same sum.
    }
    // A fixed start makes S depend on the positions alone, and not on the ticks before.
    const Index n = next_.rows();
    const auto start = Matrix<T>::Constant(n, 1, 1 / std::sqrt(static_cast<T>(n)));
    const IterationOptions limits;
    return detail::converged_value(detail::lanczos_radius(
        [&](ConstView<T> x, View<T> y) { detail::multiply_sparse(next_, x, y); }, start, lanczos_,
        detail::reachable_tolerance<T>(limits), limits.max_iterations));
  }

  NeighborGraphOptions options_;
  Capacity capacity_{std::numeric_limits<Index>::max(), std::numeric_limits<Index>::max()};
  detail::RadiusSearch<T> within_radius_;
  detail::NearestSearch<T> nearest_;
  detail::Csr<T> rows_;
  detail::Csr<T> next_;  ///< Takes the place of `rows_` once nothing can fail.
  detail::Buffer<T> points_;
  detail::Buffer<double> factors_;
  detail::LanczosMemory<T> lanczos_;
};

template <Real T>
void NeighborGraph<T>::reserve(const Capacity& capacity) {
  detail::begin_reserving(capacity);
  detail::require_node_count(capacity.nodes);
  detail::resize_view(points_, capacity.nodes, detail::point_width);
  detail::LinkWriter<T>::reserve(rows_, capacity.nodes, capacity.entries);
  detail::LinkWriter<T>::reserve(next_, capacity.nodes, capacity.entries);
  options_.nearest ? nearest_.reserve(capacity.nodes)
                   : within_radius_.reserve(capacity.nodes, capacity.entries);
  detail::ensure_size(factors_, capacity.nodes);
  if (options_.normalization == Normalization::by_eigenvalue) {
    lanczos_.reserve(capacity.nodes, IterationOptions{}.max_iterations);
  }
  capacity_ = capacity;
}

template <Real T>
template <class Points>
void NeighborGraph<T>::subtract_ends(const Points& points, View<T> out) const {
  const Index width = points.cols();
  detail::require(points.rows() == size(), "the positions have ", points.rows(),
                  " rows, but the neighbour graph has ", size(), " nodes");
  detail::require(out.rows() == edge_count() && out.cols() == width, "the relative positions are ",
                  edge_count(), " x ", width, ", but their output is ", out.rows(), " x ",
                  out.cols());
  // In double, so that points far from the origin lose nothing before they are subtracted.
  const auto at = [&](Index node, Index d) { return static_cast<double>(points.coeff(node, d)); };
  for (Index node = 0; node < size(); ++node) {
    for (Index d = 0; d < width; ++d) {
      detail::require(detail::is_finite(at(node, d)), "a position is ", at(node, d), " at row ",
                      node, ", column ", d, "; it must be finite");
    }
  }
  rows_.for_each([&](Index target, Index edge) {
    for (Index d = 0; d < width; ++d) {
      out(edge, d) = static_cast<T>(at(rows_.columns[edge], d) - at(target, d));
    }
  });
}

template <Real T>
void NeighborGraph<T>::link(const ConstView<T>& points, Index dimensions) {
  detail::require_finite(points, "a position");
  options_.nearest ? nearest_.link(points, capacity_.entries, next_)
                   : within_radius_.link(points, dimensions, capacity_.entries, next_);
  if (next_.entries() > 0) {
    weigh();
  }
  std::swap(rows_, next_);
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(NeighborGraph)
