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

/// The correlation of each two nodes over their c co-raters, times c/(c + `shrinkage`), with 0 on
/// the diagonal and in place of a negative value.
inline Matrix<float> similarities(const UserRatings& users, Index nodes, double shrinkage) {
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
      const CoRatings& both = sums[other];
      const double shrunk = other == node || both.count == 0
                                ? 0
                                : both.correlation() * both.count / (both.count + shrinkage);
      result(node, other) = static_cast<float>(std::max(0.0, shrunk));
    }
  }
  return result;
}

/// The graph on the first `nodes` nodes: the `neighbors` largest of each row, averaged with the
/// transpose, and divided by the largest eigenvalue.
inline Graph<float> similarity_graph(const Matrix<float>& similarity, Index nodes,
                                     Index neighbors) {
  const Graph<float> all(similarity.topLeftCorner(nodes, nodes));
  return normalize(symmetrize(top_k(all, neighbors)), Normalization::by_eigenvalue);
}

}  // namespace graphonet::examples::movielens
