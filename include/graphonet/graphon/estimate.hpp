#pragma once

#include <algorithm>
#include <graphonet/core/detail/holder.hpp>
#include <graphonet/graphon/detail/argsort.hpp>
#include <graphonet/graphon/induced.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// What an estimator finds: the chance of an edge between each two groups of nodes.
struct EstimateParts {
  std::vector<Index> group_of{};  ///< For each node.
  std::vector<Index> order{};     ///< The nodes from left to right, each group together.
  /// groups × groups. With `scales` it is a factor F instead, of F·diag(scales)·Fᵀ.
  Matrix<double> table{};
  std::optional<Eigen::RowVectorXd> scales{};
  bool converged = true;

  double chance(Index a, Index b) const {
    const double value =
        scales ? table.row(a).cwiseProduct(table.row(b)).dot(*scales) : table(a, b);
    return std::clamp(value, 0.0, 1.0);
  }

  /// For a factor, by Cauchy–Schwarz.
  double bound() const {
    const double largest =
        scales
            ? (table.array().square().rowwise() * scales->array().abs()).rowwise().sum().maxCoeff()
            : table.maxCoeff();
    return std::clamp(largest, 0.0, 1.0);
  }
};

/// Each node as a group of its own, in order of `degrees`.
inline EstimateParts single_nodes(const Vector<double>& degrees) {
  EstimateParts parts{.group_of = std::vector<Index>(degrees.size()),
                      .order = increasing_order(degrees)};
  std::iota(parts.group_of.begin(), parts.group_of.end(), Index{0});
  return parts;
}

/// The ordered pairs of distinct nodes between each two groups, and how many of them are edges.
struct BlockCounts {
  Vector<double> sizes;
  Matrix<double> edges;

  BlockCounts(const Graph<double>& simple, const std::vector<Index>& group_of, Index groups)
      : sizes(Vector<double>::Zero(groups)), edges(Matrix<double>::Zero(groups, groups)) {
    for (Index node = 0; node < simple.size(); ++node) {
      sizes[group_of[node]] += 1;
      for (const Index neighbor : simple.neighbors(node)) {
        edges(group_of[node], group_of[neighbor]) += 1;
      }
    }
  }

  double pairs(Index a, Index b) const { return sizes[a] * (sizes[b] - (a == b ? 1 : 0)); }
};

}  // namespace detail

/// A graphon fitted to a graph of n nodes, and where those nodes lie on it. It is a step function,
/// on which each node takes up a length of 1/n, and a `Graphon` like any other. A graph fixes its
/// graphon only up to the order of positions: here degrees tend to rise from left to right. It
/// never changes, and copies share its memory.
class GraphonEstimate {
 public:
  /// W(u, v). Throws unless u and v lie in [0, 1].
  double operator()(double u, double v) const {
    return data_->parts.chance(group_at(u), group_at(v));
  }

  /// n.
  Index nodes() const { return latents().size(); }
  /// Each node's position: the middle of its length.
  const Vector<double>& latents() const& { return data_->latents; }
  /// The same of a temporary, as a copy.
  Vector<double> latents() const&& { return latents(); }
  /// The number of steps along each side.
  Index blocks() const { return std::ssize(data_->breaks) - 1; }
  /// The step that holds u, from 0: `block(latents()[i])` is the community of node i. Throws
  /// unless u lies in [0, 1].
  Index block(double u) const {
    detail::require_position(u);
    return detail::interval_of(data_->breaks, u);
  }

  /// The chance of an edge between nodes i and j, which is W at their latents. Throws if there is
  /// no such node.
  double probability(Index i, Index j) const {
    detail::require_node(i, nodes());
    detail::require_node(j, nodes());
    return data_->parts.chance(data_->parts.group_of[i], data_->parts.group_of[j]);
  }

  /// The graphon signal that has row i of `values`, n × features, around the position of node i.
  /// It gives a graph sampled from the estimate its features and labels. Throws unless there are n
  /// finite rows.
  template <class Derived>
  InducedSignal signal(const Eigen::DenseBase<Derived>& values) const {
    detail::require(values.rows() == nodes(), "the signal has ", values.rows(),
                    " rows, but the estimate is of ", nodes(), " nodes");
    Matrix<double> copy;
    const ConstView<double> given = detail::as_signal(values, copy);
    detail::require_finite(given, "the signal");
    Matrix<double> ordered(given.rows(), given.cols());
    for (Index place = 0; place < nodes(); ++place) {
      ordered.row(place) = given.row(data_->parts.order[place]);
    }
    return InducedSignal(ordered);
  }

  /// False if the estimator stopped at a limit instead of at its own criterion.
  bool converged() const { return data_->parts.converged; }
  /// The ends of the steps, from 0 to 1.
  const std::vector<double>& breaks() const& { return data_->breaks; }
  /// The same of a temporary, as a copy.
  std::vector<double> breaks() const&& { return breaks(); }
  /// True: see `Graphon`.
  static bool constant_between_breaks() { return true; }
  /// No value is larger.
  double bound() const { return data_->bound; }

  /// \cond
  explicit GraphonEstimate(detail::EstimateParts parts)
      : data_(std::make_shared<const Data>(std::move(parts))) {}
  /// \endcond

 private:
  struct Data {
    explicit Data(detail::EstimateParts found)
        : parts(std::move(found)), latents(std::ssize(parts.order)), bound(parts.bound()) {
      const Index n = latents.size();
      for (Index place = 0; place < n; ++place) {
        const Index node = parts.order[place];
        latents[node] = detail::grid_point(2 * place + 1, 2 * n);
        if (place == 0 || parts.group_of[node] != parts.group_of[parts.order[place - 1]]) {
          breaks.push_back(detail::grid_point(place, n));
        }
      }
      breaks.push_back(1);
    }

    detail::EstimateParts parts;
    Vector<double> latents;
    double bound;
    std::vector<double> breaks;
  };

  Index group_at(double u) const {
    return data_->parts.group_of[data_->parts.order[detail::grid_interval(u, nodes())]];
  }

  detail::Holder<const Data> data_;
};

namespace detail {

inline GraphonEstimate constant_estimate(Index nodes, double density, bool converged = true) {
  return GraphonEstimate(EstimateParts{.group_of = std::vector<Index>(nodes, 0),
                                       .order = increasing_order(Vector<double>::Zero(nodes)),
                                       .table = Matrix<double>::Constant(1, 1, density),
                                       .converged = converged});
}

}  // namespace detail
}  // namespace graphonet
