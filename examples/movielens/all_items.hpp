#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/objective.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/shift.hpp>
#include <memory>
#include <movielens/problem.hpp>
#include <movielens/similarity.hpp>

// A recommender: the network predicts what a rating has beyond the mean and two biases.
namespace graphonet::examples::movielens {

/// rating ≈ mean + item's bias + user's bias, each bias a mean over n ratings times n/(n + 10).
class Biases {
 public:
  Biases(const std::vector<Rating>& ratings, Index users, Index items)
      : user_(users), item_(items) {
    for (const Rating& rating : ratings) {
      mean_ += rating.value / static_cast<double>(ratings.size());
    }
    item_ = shrunk_means(residuals(ratings), &Rating::item, items);
    user_ = shrunk_means(residuals(ratings), &Rating::user, users);
  }

  /// `ratings` less what the biases predict.
  std::vector<Rating> residuals(std::vector<Rating> ratings) const {
    for (Rating& rating : ratings) {
      rating.value -= mean_ + item_[rating.item] + user_[rating.user];
    }
    return ratings;
  }

  double of_user(Index user) const { return user_[user]; }
  double of_item(Index item) const { return item_[item]; }

 private:
  static std::vector<double> shrunk_means(const std::vector<Rating>& ratings, Index Rating::* owner,
                                          Index owners) {
    std::vector<double> sums(owners);
    std::vector<double> counts(owners, 10);
    for (const Rating& rating : ratings) {
      sums[rating.*owner] += rating.value;
      counts[rating.*owner] += 1;
    }
    std::transform(sums.begin(), sums.end(), counts.begin(), sums.begin(), std::divides{});
    return sums;
  }

  double mean_ = 0;
  std::vector<double> user_;
  std::vector<double> item_;
};

/// Ratings that make the biases, the graph and the signals, and others to predict from them.
struct Stage {
  static constexpr Index width = 6;

  Stage(const Ratings& data, const std::vector<Rating>& given, const std::vector<Rating>& asked,
        const std::vector<Index>& node_of, Index nodes)
      : biases(given, data.users.size(), data.items.size()),
        shown(by_user(biases.residuals(given), data.users.size(), node_of, nodes)),
        hidden(by_user(biases.residuals(asked), data.users.size(), node_of, data.items.size())),
        similarity(affinities(shown, nodes)),
        of_items(Matrix<float>::Zero(nodes, 2)) {
    for (const Rating& rating : given) {
      if (const Index node = node_of[rating.item]; node < nodes) {
        of_items(node, 0) = static_cast<float>(biases.of_item(rating.item));
        ++of_items(node, 1);
      }
    }
    of_items.col(1) = of_items.col(1).unaryExpr(&activity);
    for (Index user = 0; user < data.users.size(); ++user) {
      if (!hidden[user].empty()) {
        users.push_back(user);
      }
    }
  }

  AnyShift<float> graph(Index nodes) const {
    return similarity_graph(similarity, nodes, 100, Normalization::random_walk);
  }

  /// A number of ratings, on a scale of about ±1.
  static float activity(float count) { return std::log1p(count) / 2 - 2; }

  /// A signal for each of `group`: the residual, whether there is one, and the bias and activity of
  /// the item and of the user.
  Batch<float> batch(const std::vector<Index>& group, const AnyShift<float>& shift) const {
    const Index nodes = shift.size();
    Matrix<float> input = Matrix<float>::Zero(nodes, width * std::ssize(group));
    Matrix<float> target = Matrix<float>::Zero(nodes, std::ssize(group));
    Matrix<float> weights = target;
    for (Index b = 0; b < std::ssize(group); ++b) {
      for (const auto& [user, node, value] : shown[group[b]]) {
        if (node < nodes) {
          input(node, width * b) = static_cast<float>(value);
          input(node, width * b + 1) = 1;
        }
      }
      const auto bias = static_cast<float>(biases.of_user(group[b]));
      const float active = activity(static_cast<float>(shown[group[b]].size()));
      for (const auto& [user, node, value] : hidden[group[b]]) {
        if (node < nodes) {
          // These never travel along the graph, so only the items to predict need them.
          input.block(node, width * b + 2, 1, width - 2) << of_items.row(node), bias, active;
          target(node, b) = static_cast<float>(value);
          weights(node, b) = 1;
        }
      }
    }
    return {shift, std::move(input), std::move(target), std::move(weights)};
  }

  /// The error on the hidden ratings, given the outputs for a group of users. An item past the
  /// outputs' rows keeps the biases' prediction.
  double rmse(const std::function<Matrix<float>(const std::vector<Index>&)>& outputs) const {
    double sum = 0;
    double count = 0;
    for (const std::vector<Index>& group : shuffled_groups(users, 64, {})) {
      const Matrix<float> output = outputs(group);
      for (Index b = 0; b < std::ssize(group); ++b) {
        for (const auto& [user, node, value] : hidden[group[b]]) {
          sum += std::pow(value - (node < output.rows() ? output(node, b) : 0), 2);
          count += 1;
        }
      }
    }
    return std::sqrt(sum / count);
  }

  Biases biases;
  UserRatings shown;
  UserRatings hidden;
  Matrix<float> similarity;
  Matrix<float> of_items;
  std::vector<Index> users;  ///< Those with a hidden rating.
};

/// The ratings are split 90/10. A graph built from the very ratings that the network is trained to
/// predict gives them away, so 15% of the training ratings are kept out of it and serve as targets.
/// The test uses a graph and signals rebuilt from all training ratings.
inline Problem all_items_problem(const Ratings& data, Index nodes, Key key) {
  if (data.entries.size() < 3) {
    throw std::runtime_error(fmt::format("{} ratings are too few to split", data.entries.size()));
  }
  std::vector<Rating> known = data.entries;
  const std::vector<Rating> tested = hold_out(known, 0.1, key.child(0));
  const std::vector<Index> node_of = rank_items(known, data.items.size());
  const auto test = std::make_shared<const Stage>(data, known, tested, node_of, nodes);
  const std::vector<Rating> targets = hold_out(known, 0.15, key.child(1));
  const auto training = std::make_shared<const Stage>(data, known, targets, node_of, nodes);

  Model model(Stage::width);
  model.add([](auto& builder, auto x) {
    const auto ratings = slice(x, 0, 2);
    const auto heard = builder.apply(GraphFilter{.width = 8, .taps = 3}, ratings);
    // A filter only adds, and cannot take the mean over the neighbours that the user has rated.
    const auto sums = shifted(ratings);
    const auto rated_mean = slice(sums, 0, 1) / (slice(sums, 1, 1) + 0.03);
    return concat(builder.apply(Tanh{}, heard), rated_mean, slice(x, 2, Stage::width - 2));
  });
  model.add(Mlp({16, 1}, Tanh{}));
  return {
      .model = model,
      .loss = MeanSquaredError{},
      .graph = [training](Index size) { return training->graph(size); },
      .batches =
          [training](const AnyShift<float>& shift, Key order) {
            std::vector<Batch<float>> batches;
            for (const std::vector<Index>& group : shuffled_groups(training->users, 16, order)) {
              batches.push_back(training->batch(group, shift));
            }
            return batches;
          },
      .test_rmse =
          [model, test, shift = test->graph(nodes)](const Vector<float>& parameters) {
            return test->rmse([&](const std::vector<Index>& group) {
              return predict(model, parameters, test->batch(group, shift));
            });
          },
      .baseline_rmse = test->rmse([](const std::vector<Index>&) { return Matrix<float>(); })};
}

}  // namespace graphonet::examples::movielens
