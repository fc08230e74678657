#include <graphonet/train/metrics.hpp>
#include <support/catch.hpp>

namespace graphonet::test::metrics_tests {

TEST_CASE("scores count only the given nodes") {
  const std::vector<Index> nodes{0, 1, 2, 3};
  const Matrix<float> logits{{1, 0}, {0, 1}, {3, 2}, {0, 5}, {9, 0}};
  const Matrix<float> labels{{0}, {0}, {1}, {1}, {7}};
  CHECK(accuracy(logits, labels, nodes) == 0.5);
  CHECK(accuracy(logits.col(1), labels, nodes) == 0.75);
  CHECK_THROWS_WITH(accuracy(logits, labels, std::vector<Index>{4}), says("label 7"));
  // Of the four pairs, (3, 1) and (3, 0) are in order, (0, 0) ties and (0, 1) is not.
  CHECK(roc_auc(logits.col(0), labels, nodes) == 2.5 / 4);
  CHECK_THAT(rmse(logits.col(1), labels, nodes), near(std::sqrt(18.0 / 4), 1e-15));

  CHECK_THROWS_WITH(accuracy(logits, labels, {}), says("at least one node"));
  CHECK_THROWS_WITH(accuracy(logits, labels, std::vector<Index>{5}), says("no node 5"));
  CHECK_THROWS_WITH(rmse(logits, labels, nodes), says("5 x 2") && says("5 x 1"));
  CHECK_THROWS_WITH(roc_auc(logits.col(0), labels, std::vector<Index>{4}), says("label 7"));
  CHECK_THROWS_WITH(roc_auc(logits.col(0), labels, std::vector<Index>{0, 1}), says("both labels"));
}

}  // namespace graphonet::test::metrics_tests
