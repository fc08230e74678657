#pragma once

#include <cmath>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/mlp.hpp>
#include <graphonet/nn/workspace.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/embed.hpp>
#include <graphonet/ops/reduce.hpp>
#include <graphonet/ops/shift.hpp>
#include <movielens/problem.hpp>
#include <movielens/similarity.hpp>

// All ratings, on the two-sided graph of users and items. The items are numbered after the users.
namespace graphonet::examples::movielens {

/// Gives each pair a rating. The input is each node's number, and an edge's weight is its rating. A
/// node is described by a learnt row, by the rows of all its neighbours, and by their rows times
/// its ratings.
struct RatingModel {
  Index nodes;

  Value<float> build(Builder<float>& builder, const Value<float>& number) const {
    constexpr Index width = 32;
    const auto rows = [&](const char* name) {
      return embed(number, builder.parameter({name, nodes, width, 0.05}), {nodes});
    };
    const Value<float> one = 0 * number + 1;
    const Value<float> count = shifted(one, {.unweighted = true}) + 3;
    const Value<float> bias = shifted(one) / (count + 5);
    const Value<float> habits = concat(bias, log(count) - 3.5);
    const Value<float> met = shifted(rows("met"), {.unweighted = true});
    const Value<float> heard = (met + shifted(rows("liked"))) / sqrt(count);
    const Value<float> own = rows("own") + heard;
    const Value<float> taste = own + 0.1 * builder.apply("habits", Linear{.width = width}, habits);

    const Domain pairs = Domain::pairs();
    const Value<float> both = concat(at_source(habits, pairs), at_target(habits, pairs));
    return row_dot(at_source(taste, pairs), at_target(taste, pairs)) + at_source(bias, pairs) +
           at_target(bias, pairs) + builder.apply("rest", Mlp({16, 1}, Tanh{}), both);
  }
};

/// Asks for some ratings on the graph of others.
inline Batch<float> ask(Index nodes, const std::vector<Edge>& shown,
                        const std::vector<Edge>& asked) {
  Batch<float> batch{
      .graph = from_edges(nodes, shown, {.undirected = true, .duplicates = DuplicatePolicy::keep}),
      .input = Vector<float>::LinSpaced(nodes, 0, static_cast<float>(nodes - 1)),
      .target = Matrix<float>(std::ssize(asked), 1)};
  std::vector<Pair>& pairs = batch.pairs[Domain::pairs().name];
  for (const auto& [user, item, rating] : asked) {
    batch.target(std::ssize(pairs)) = static_cast<float>(rating);
    pairs.push_back({user, item});
  }
  return batch;
}

/// The error on `tested` of the item's bias plus the user's. Each is a mean of what remains of n
/// `known` ratings, times n/(n + 10).
inline double bias_rmse(Index nodes, const std::vector<Edge>& known,
                        const std::vector<Edge>& tested) {
  Vector<double> biases = Vector<double>::Zero(nodes);
  const auto remainder = [&](const Edge& edge) {
    return edge.weight - biases[edge.source] - biases[edge.target];
  };
  for (const auto end : {&Edge::target, &Edge::source}) {
    Vector<double> sums = Vector<double>::Zero(nodes);
    Vector<double> counts = Vector<double>::Constant(nodes, 10);
    for (const Edge& edge : known) {
      sums[edge.*end] += remainder(edge);
      counts[edge.*end] += 1;
    }
    biases += sums.cwiseQuotient(counts);
  }
  double squares = 0;
  for (const Edge& edge : tested) {
    squares += std::pow(remainder(edge), 2);
  }
  return std::sqrt(squares / static_cast<double>(tested.size()));
}

/// The ratings are split 90/10, and the graph has those of the most-rated `items`. An edge would
/// give its own rating away, so each step hides the fifth of the edges that it asks about.
inline Problem all_items_problem(const Ratings& data, Index items, Key key) {
  if (data.entries.size() < 3) {
    throw std::runtime_error(fmt::format("{} ratings are too few to split", data.entries.size()));
  }
  std::vector<Rating> training = data.entries;
  const std::vector<Rating> held_out = hold_out(training, 0.1, key.child(0));
  const Index users = data.users.size();
  const Index nodes = users + data.items.size();
  const std::vector<Index> rank = rank_items(training, data.items.size());
  Vector<double> values(std::ssize(training));
  std::ranges::transform(training, values.begin(), &Rating::value);
  const double mean = values.mean();
  const double scale =
      std::max(1e-9, (values.array() - mean).matrix().norm() / std::sqrt(values.size()));
  const auto edges_of = [=](const std::vector<Rating>& ratings, Index most_items) {
    std::vector<Edge> edges;
    for (const auto& [user, item, value] : ratings) {
      if (rank[item] < most_items) {
        edges.push_back({user, users + rank[item], (value - mean) / scale});
      }
    }
    return edges;
  };

  const Model model = Model<float>(1).add(RatingModel{nodes});
  const std::vector<Edge> tested = edges_of(held_out, nodes);
  return {.model = model,
          .loss = MeanSquaredError{},
          .batches =
              [=](Index size, Key order) {
                std::vector<Batch<float>> batches(15);
                run_in_parallel(std::ssize(batches), [&](Index step) {
                  std::vector<Edge> shown = edges_of(training, size);
                  const std::vector<Edge> asked = hold_out(shown, 0.2, order.child(step));
                  batches[step] = ask(nodes, shown, asked);
                });
                return batches;
              },
          .test_rmse =
              [model, scale, test = ask(nodes, edges_of(training, items), tested)](
                  const Vector<float>& parameters) {
                return scale * (predict(model, parameters, test) - test.target).norm() /
                       std::sqrt(test.target.size());
              },
          .baseline_rmse = scale * bias_rmse(nodes, edges_of(training, nodes), tested),
          .weight_decay = 1e-3,
          .averages = true};
}

}  // namespace graphonet::examples::movielens
