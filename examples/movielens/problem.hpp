#pragma once

#include <functional>
#include <graphonet/nn/batch.hpp>
#include <graphonet/nn/losses.hpp>
#include <graphonet/nn/model.hpp>
#include <variant>
#include <vector>

namespace graphonet::examples::movielens {

/// One split of one task.
struct Problem {
  Model<float> model;
  std::variant<SmoothL1, MeanSquaredError> loss;
  /// The steps of an epoch, on the graph of so many of the most-rated items.
  std::function<std::vector<Batch<float>>(Index items, Key)> batches;
  /// On the graph of full size.
  std::function<double(const Vector<float>&)> test_rmse;
  double baseline_rmse;
  double weight_decay = 0;
  bool averages = false;  ///< Whether the model is the running average of the parameters.
};

/// `users` in random order, cut into groups of `size`.
inline std::vector<std::vector<Index>> shuffled_groups(const std::vector<Index>& users, Index size,
                                                       Key key) {
  std::vector<std::vector<Index>> groups;
  for (const Index place : Random(key).permutation(std::ssize(users))) {
    if (groups.empty() || std::ssize(groups.back()) == size) {
      groups.emplace_back();
    }
    groups.back().push_back(users[place]);
  }
  return groups;
}

/// Moves a random `share` of `all`, and at least one, into the result.
template <class Item>
std::vector<Item> hold_out(std::vector<Item>& all, double share, Key key) {
  const Index count = std::max<Index>(1, std::lround(share * static_cast<double>(all.size())));
  std::vector<Item> held;
  std::vector<Item> kept;
  for (const Index place : Random(key).permutation(std::ssize(all))) {
    (std::ssize(held) < count ? held : kept).push_back(all[place]);
  }
  all = std::move(kept);
  return held;
}

}  // namespace graphonet::examples::movielens
