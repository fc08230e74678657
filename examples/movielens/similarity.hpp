#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <graphonet/data/ratings.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/shift/normalize.hpp>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <vector>

namespace graphonet::examples::movielens {

/// Correlations are held as a dense matrix.
inline constexpr Index most_nodes = 10'000;

/// The node of each item: its rank by number of ratings, with `first` moved to the front.
inline std::vector<Index> rank_items(const std::vector<Rating>& ratings, Index items,
                                     std::optional<Index> first = {}) {
  std::vector<Index> counts(items);
  for (const Rating& rating : ratings) {
    ++counts[rating.item];
  }
  if (first) {
    counts[*first] = std::ssize(ratings) + 1;
  }
  std::vector<Index> order(items);
  std::iota(order.begin(), order.end(), Index{0});
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return std::pair(counts[b], a) < std::pair(counts[a], b); });
  std::vector<Index> node_of(items);
  for (Index node = 0; node < items; ++node) {
    node_of[order[node]] = node;
  }
  return node_of;
}

/// Ratings by user, with nodes in place of items.
using UserRatings = std::vector<std::vector<Rating>>;

/// Those of `ratings` whose items are among the first `nodes` nodes.
inline UserRatings by_user(const std::vector<Rating>& ratings, Index users,
                           const std::vector<Index>& node_of, Index nodes) {
  UserRatings lists(users);
  for (const auto& [user, item, value] : ratings) {
    if (node_of[item] < nodes) {
      lists[user].push_back({user, node_of[item], value});
    }
  }
  return lists;
}

/// Sums over the users who rated both of two items.
struct CoRatings {
  double count = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;

  void add(double a, double b) {
    count += 1;
    x += a;
    y += b;
    xx += a * a;
    yy += b * b;
    xy += a * b;
  }

  /// Pearson's, or 0 where either item's ratings do not vary.
  double correlation() const {
    const double spread_x = count * xx - x * x;
    const double spread_y = count * yy - y * y;
    const bool varies = spread_x > 1e-9 * count * xx && spread_y > 1e-9 * count * yy;
    return varies ? (count * xy - x * y) / std::sqrt(spread_x * spread_y) : 0;
  }
};

/// `measure(sums, raters of one, raters of the other)` for each two nodes that have a co-rater, and
/// otherwise 0.
template <class Measure>
Matrix<float> compare_items(const UserRatings& users, Index nodes, const Measure& measure) {
  if (nodes > most_nodes) {
    throw std::runtime_error(
        fmt::format("{} items are more than the limit of {}; lower --nodes", nodes, most_nodes));
  }
  std::vector<std::vector<Rating>> raters(nodes);
  for (const std::vector<Rating>& list : users) {
    for (const Rating& rating : list) {
      raters[rating.item].push_back(rating);
    }
  }
  Matrix<float> result(nodes, nodes);
  for (Index node = 0; node < nodes; ++node) {
    std::vector<CoRatings> sums(nodes);
    for (const Rating& own : raters[node]) {
      for (const Rating& other : users[own.user]) {
        sums[other.item].add(own.value, other.value);
      }
    }
    for (Index other = 0; other < nodes; ++other) {
      result(node, other) =
          other == node || sums[other].count == 0
              ? 0
              : static_cast<float>(measure(sums[other], static_cast<double>(raters[node].size()),
                                           static_cast<double>(raters[other].size())));
    }
  }
  return result;
}

/// The correlation of each two nodes over their c co-raters, times c/(c + `shrinkage`), with 0 on
/// the diagonal and in place of a negative value.
inline Matrix<float> similarities(const UserRatings& users, Index nodes, double shrinkage) {
  return compare_items(users, nodes, [&](const CoRatings& sums, double /*m*/, double /*n*/) {
    return std::max(0.0, sums.correlation() * sums.count / (sums.count + shrinkage));
  });
}

/// (c/√(m·n))³ · exp(8ρ·c/(c + 100)) for nodes with m and n raters, c co-raters and correlation ρ.
/// Who chose to rate two items says more of their likeness than a correlation of few ratings does.
inline Matrix<float> affinities(const UserRatings& users, Index nodes) {
  return compare_items(users, nodes, [](const CoRatings& sums, double m, double n) {
    return std::pow(sums.count / std::sqrt(m * n), 3) *
           std::exp(8 * sums.correlation() * sums.count / (sums.count + 100));
  });
}

/// The graph on the first `nodes` nodes: the `neighbors` largest of each row, averaged with the
/// transpose, and normalised.
inline Graph<float> similarity_graph(const Matrix<float>& similarity, Index nodes, Index neighbors,
                                     Normalization normalization = Normalization::by_eigenvalue) {
  const Graph<float> all(similarity.topLeftCorner(nodes, nodes));
  return normalize(symmetrize(top_k(all, neighbors)), normalization);
}

}  // namespace graphonet::examples::movielens
