#pragma once

#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/graph_filter.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/objective.hpp>
#include <map>
#include <memory>
#include <movielens/problem.hpp>
#include <movielens/similarity.hpp>

// The paper's task: predict how a user rated one item from their other ratings.
namespace graphonet::examples::movielens {

/// A signal for each of `users`. The target item is node 0, which is hidden and alone in the loss.
inline Batch<float> one_item_batch(const UserRatings& ratings, const std::vector<Index>& users,
                                   const AnyShift<float>& graph) {
  Matrix<float> input = Matrix<float>::Zero(graph.size(), std::ssize(users));
  Matrix<float> target = input;
  for (Index b = 0; b < std::ssize(users); ++b) {
    for (const Rating& rating : ratings[users[b]]) {
      if (rating.item < graph.size()) {
        (rating.item == 0 ? target : input)(rating.item, b) = static_cast<float>(rating.value);
      }
    }
  }
  return {graph, std::move(input), std::move(target), Vector<float>::Unit(graph.size(), 0)};
}

/// Those who rated `item` are split 90/10, and the graph is built without the test users.
inline Problem one_item_problem(const Ratings& data, Index item, Index nodes, Key key) {
  std::map<Index, double> answers;
  for (const Rating& rating : data.entries) {
    if (rating.item == item) {
      answers[rating.user] = rating.value;
    }
  }
  if (answers.size() < 2) {
    throw std::runtime_error(
        fmt::format("item {} has one rater; a split needs two", data.items[item]));
  }
  std::vector<Index> training;
  training.reserve(answers.size());
  for (const auto& answer : answers) {
    training.push_back(answer.first);
  }
  const std::vector<Index> testing = hold_out(training, 0.1, key);
  std::vector<bool> is_tested(data.users.size());
  for (const Index user : testing) {
    is_tested[user] = true;
  }
  std::vector<Rating> known = data.entries;
  std::erase_if(known, [&](const Rating& rating) { return is_tested[rating.user]; });
  const std::vector<Index> node_of = rank_items(known, data.items.size(), item);
  const Matrix<float> similarity =
      similarities(by_user(known, data.users.size(), node_of, nodes), nodes, 0);
  const auto graph = [similarity](Index size) -> AnyShift<float> {
    return similarity_graph(similarity, size, 10);
  };
  const UserRatings ratings = by_user(data.entries, data.users.size(), node_of, nodes);
  const Batch<float> test = one_item_batch(ratings, testing, graph(nodes));

  float mean = 0;
  for (const Index user : training) {
    mean += static_cast<float>(answers[user] / static_cast<double>(training.size()));
  }
  Model model(1);
  model.add(GraphFilter{.width = 32, .taps = 5}).add(Relu{}).add(Linear{.width = 1});
  return {.model = model,
          .loss = SmoothL1{},
          .batches =
              [ratings, training, graph, shift = AnyShift<float>()](Index size, Key order) mutable {
                shift = shift.size() == size ? shift : graph(size);
                std::vector<Batch<float>> batches;
                for (const std::vector<Index>& users : shuffled_groups(training, 5, order)) {
                  batches.push_back(one_item_batch(ratings, users, shift));
                }
                return batches;
              },
          .test_rmse =
              [workspace = std::make_shared<Workspace<float>>(model),
               test](const Vector<float>& parameters) {
                return std::sqrt(evaluate_loss(*workspace, parameters, test, MeanSquaredError{}));
              },
          .baseline_rmse = std::sqrt((test.target.row(0).array() - mean).square().mean())};
}

}  // namespace graphonet::examples::movielens
