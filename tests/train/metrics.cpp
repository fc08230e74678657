#include <graphonet/graph/build.hpp>
#include <graphonet/nn/objective.hpp>
#include <graphonet/train/class_weights.hpp>
#include <graphonet/train/metrics.hpp>
#include <numeric>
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

/// Made-up rows with many ties, as in sklearn_scores.py.
struct Rows {
  Matrix<double> scores = Matrix<double>::Zero(60, 4);
  Matrix<double> answers = scores;
  Matrix<double> with_gaps = scores;
  Matrix<double> classes = Matrix<double>::Zero(60, 1);
  std::vector<Index> all = std::vector<Index>(60);

  Rows() {
    std::iota(all.begin(), all.end(), Index{0});
    for (const Index i : all) {
      classes(i) = static_cast<double>(i * i / 3 % 3);
      for (Index j = 0; j < 4; ++j) {
        scores(i, j) =
            static_cast<double>((i * (7 + 4 * j) + j) % 13 - 6) + static_cast<double>(j) / 8;
        answers(i, j) =
            j < 3 && static_cast<double>((i * i + 3 * j) % 7) + scores(i, j) > 5 ? 1 : 0;
        with_gaps(i, j) = (i + j) % 5 > 0 ? answers(i, j) : std::nan("");
      }
    }
  }
};

TEST_CASE("scores and class weights are those of scikit-learn 1.9") {
  const auto [scores, answers, with_gaps, classes, all] = Rows();
  CHECK_THAT(multilabel_roc_auc(scores, with_gaps, all), near(0.9664799650990018, 1e-14));
  CHECK_THAT(average_precision(scores, with_gaps, all), near(0.922519975230555, 1e-14));
  CHECK_THAT(macro_f1(scores, classes, all), near(0.18227834612105712, 1e-14));
  CHECK_THAT(mean_absolute_error(scores, answers, all), near(3.0541666666666667, 1e-14));
  CHECK_THAT(rmse(scores, answers, all), near(3.526757835935625, 1e-14));
  CHECK_THAT(hits_at_k(scores.col(0), answers.col(0), all, 1), near(0.3076923076923077, 1e-14));
  CHECK_THAT(hits_at_k(scores.col(0), answers.col(0), all, 4), near(0.7692307692307693, 1e-14));
  CHECK(hits_at_k(scores.col(0), answers.col(0), all, 100) == 1);

  const Batch<double> batch{from_edges<double>(60, {{0, 1}}), scores, classes,
                            balanced_class_weights(classes, all)};
  CHECK_THAT(batch.weights(0), near(0.6060606060606061, 1e-14));
  const Model<double> identity(4);
  Workspace workspace(identity);
  CHECK_THAT(evaluate_loss(workspace, {}, batch, CrossEntropy{}), near(3.7910250710956617, 1e-12));

  CHECK_THROWS_WITH(average_precision(scores.col(3), answers.col(3), all), says("both labels"));
  CHECK_THROWS_WITH(hits_at_k(scores.col(0), answers.col(0), all, 0), says("k = 0"));
  CHECK_THROWS_WITH(balanced_class_weights(Matrix<double>{{0.5}}, std::vector<Index>{0}),
                    says("not a class"));
}

TEST_CASE("a missing label adds nothing to a loss or its gradient") {
  const Matrix<double> output{{1, 2, 3, 4}};
  const Matrix<double> target{{0, std::nan(""), 1, std::nan("")}};
  Matrix<double> gradient = output;
  CHECK(SkipMissing<MeanSquaredError>{}(const_view(output), const_view(target), view(gradient)) ==
        1.25);
  CHECK(gradient == Matrix<double>{{0.5, 0, 1, 0}});
}

}  // namespace graphonet::test::metrics_tests
