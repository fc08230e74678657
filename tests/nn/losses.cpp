#include <graphonet/nn/layers/graph_filter.hpp>
#include <support/layer_laws.hpp>

namespace graphonet::test::losses_tests {

/// The loss of a model that hands on its input.
template <class L>
double loss_of(const L& loss, const Matrix<double>& output, const Matrix<double>& target,
               const Matrix<double>& weights = {}) {
  Workspace workspace(Model<double>(output.cols()));
  return evaluate_loss<double>(
      workspace, {}, {from_edges<double>(output.rows(), {}), output, target, weights}, loss);
}

using M = Matrix<double>;

TEST_CASE("losses follow their formulas, far from 0 too") {
  CHECK(loss_of(MeanSquaredError{}, M{{1, 2}, {3, 4}}, M{{0, 0}, {3, 1}}) == 14.0 / 4);
  CHECK(loss_of(SmoothL1{2}, M{{1, -5}}, M{{0, 0}}) == (0.25 + 4) / 2);
  CHECK(loss_of(SmoothL1{0}, M{{0, -5}}, M{{0, 0}}) == 2.5);
  CHECK_THAT(loss_of(CrossEntropy{}, M{{1000, 1001}}, M::Zero(1, 1)),
             near(std::log(1 + std::numbers::e), 1e-14));
  CHECK_THAT(loss_of(BinaryCrossEntropy{}, M{{0, -800, 800}}, M{{0.3, 1, 1}}),
             near((std::numbers::ln2 + 800) / 3, 1e-12));
}

TEST_CASE("weights give a weighted mean, and a masked target is never read") {
  const M output{{1, 1}, {2, 2}, {3, 3}};
  const M target{{0, 0}, {NAN, NAN}, {0, 0}};
  CHECK(loss_of(MeanSquaredError{}, output, target, Eigen::Vector3d(3, 0, 1)) == (3 + 9) / 4.0);
  CHECK(loss_of(MeanSquaredError{}, output, target, M::Zero(3, 1)) == 0);
  CHECK_THROWS_WITH(loss_of(MeanSquaredError{}, output, target), says("target of node 1"));
  CHECK_THROWS_WITH(loss_of(MeanSquaredError{}, output, output, Eigen::Vector3d(1, 1, -2)),
                    says("node 2 has the weight -2"));
  CHECK_THROWS_WITH(loss_of(MeanSquaredError{}, output, output, M::Ones(2, 1)),
                    says("weights are 2 x 1"));
  CHECK_THROWS_WITH(loss_of(CrossEntropy{}, output, output), says("3 x 2") && says("needs 3 x 1"));
  CHECK_THROWS_WITH(loss_of(CrossEntropy{}, output, output.col(0)),
                    says("target 2 is not a class"));
  CHECK_THROWS_WITH(loss_of(BinaryCrossEntropy{}, output, output),
                    says("target 2 is not a probability"));
}

TEST_CASE("every loss agrees with finite differences, on a batch with weights and masks") {
  Model<double> model(2);
  model.add(GraphFilter{.width = 3});
  const auto parameters = lively_parameters(model);
  Batch<double> batch = random_batch(model, awkward_graph(9, 25, 1), 2);
  batch.weights = random_matrix(9, GENERATE(1, 2), 2).cwiseMax(0);
  CHECK(check_gradients(model, parameters, batch, MeanSquaredError{}).error < 1e-6);
  CHECK(check_gradients(model, parameters, batch, SmoothL1{0.7}).error < 1e-6);
  batch.target = batch.target.array().sin().square();
  CHECK(check_gradients(model, parameters, batch, BinaryCrossEntropy{}).error < 1e-6);
  batch.target = (2 * batch.target.leftCols(2)).array().round().eval();
  CHECK(check_gradients(model, parameters, batch, CrossEntropy{}).error < 1e-6);
}

}  // namespace graphonet::test::losses_tests
