#include <movielens/all_items.hpp>
#include <movielens/one_item.hpp>
#include <support/catch.hpp>

namespace graphonet::test::movielens_tests {

using namespace examples::movielens;

TEST_CASE("similarity is Pearson's correlation over co-raters, shrunk by their number") {
  // Over users 0 to 2, items 0 and 1 are (1, 2, 3) and (1, 3, 2). Item 2 never varies.
  const std::vector<Rating> ratings{{0, 0, 1}, {1, 0, 2}, {2, 0, 3}, {3, 0, 5}, {0, 1, 1},
                                    {1, 1, 3}, {2, 1, 2}, {0, 2, 4}, {1, 2, 4}};
  CHECK(rank_items(ratings, 3, 2) == std::vector<Index>{1, 2, 0});
  const UserRatings users = by_user(ratings, 4, rank_items(ratings, 3), 3);
  CHECK(similarities(users, 3, 0) == Matrix<float>{{0, 0.5, 0}, {0.5, 0, 0}, {0, 0, 0}});
  CHECK(similarities(users, 3, 3)(0, 1) == 0.25);
}

TEST_CASE("the rating to predict is hidden from the signal") {
  const UserRatings users{{{0, 0, 4}, {0, 1, 2}, {0, 2, 5}}};
  const Batch<float> batch = one_item_batch(users, {0}, from_edges(2, {}));
  CHECK(batch.input.to_dense() == Eigen::Vector2f(0, 2));
  CHECK(batch.target == Eigen::Vector2f(4, 0));
  CHECK(batch.weights == Eigen::Vector2f(1, 0));
}

TEST_CASE("biases are shrunk means") {
  // Users 0 and 1 rate items 3 and 4. User 2 and item 5 are new.
  const std::vector<Edge> known{{0, 3, 2}, {1, 4, -2}};
  CHECK_THAT(bias_rmse(6, known, {{2, 3, 2}}), near(2 - 2.0 / 11, 1e-15));
  CHECK_THAT(bias_rmse(6, known, {{0, 5, 2}}), near(2 - (2 - 2.0 / 11) / 11, 1e-15));
}

}  // namespace graphonet::test::movielens_tests
