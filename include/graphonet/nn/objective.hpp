#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <graphonet/core/detail/reduce_rows.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/nn/losses.hpp>
#include <graphonet/nn/workspace.hpp>
#include <utility>

namespace graphonet {
namespace detail {

/// A loss before it is divided, so that the shares of several processes can be added.
struct LossSums {
  double loss = 0;
  double weight = 0;

  /// A batch that masks every node has no loss.
  double scale() const { return weight > 0 ? 1 / weight : 0; }
  double mean() const { return loss * scale(); }
};

/// Σ w·ℓ and Σ w for `output`, with the derivative of the first left in `gradient`.
template <Real T, Loss<T> L>
LossSums weigh_loss(const L& loss, const ConstView<T>& output, Index width, const Batch<T>& batch,
                    View<T> gradient, Buffer<double>& scratch) {
  const Index nodes = output.rows();
  const Index signals = output.cols() / width;
  Index target_width = width;
  if constexpr (requires { L::target_width; }) {
    target_width = L::target_width;
  }
  const Matrix<T>& weights = batch.weights;
  require(batch.target.rows() == nodes && batch.target.cols() == signals * target_width,
          "the target is ", batch.target.rows(), " x ", batch.target.cols(),
          ", but the loss needs ", nodes, " x ", signals * target_width);
  require(weights.size() == 0 ||
              (weights.rows() == nodes && (weights.cols() == 1 || weights.cols() == signals)),
          "the weights are ", weights.rows(), " x ", weights.cols(), ", but there are ", nodes,
          " nodes and ", signals, " signals");
  const auto add_row = [&](Index row, double* sums) {
    const T weight =
        weights.size() == 0 ? 1 : weights.data()[weights.cols() == signals ? row : row / signals];
    View<T> slope(gradient.data() + row * width, 1, width);
    if (!is_nonzero(weight)) {
      slope.setZero();
      return;
    }
    require_loss_weight(weight, "node", row / signals);
    const ConstView<T> target(batch.target.data() + row * target_width, 1, target_width);
    const T value = loss(ConstView<T>(output.data() + row * width, 1, width), target, slope);
    if (!is_finite(value)) {
      require(all_finite(target), "the target of node ", row / signals, " is ", target.sum(),
              "; it must be finite, or the node masked");
    }
    if (weight != 1) {
      slope *= weight;
    }
    sums[0] += static_cast<double>(weight) * value;
    sums[1] += weight;
  };
  std::array<double, 2> total{};
  reduce_rows(nodes * signals, 16 + width, total.data(), 2, scratch,
              [&](Index begin, Index end, double* sums) {
                for (Index row = begin; row < end; ++row) {
                  add_row(row, sums);
                }
              });
  return {total[0], total[1]};
}

/// Any loss, so that what runs it is compiled once.
template <Real T>
class AnyLoss {
 public:
  /// Borrows `loss`.
  template <Loss<T> L>
  explicit AnyLoss(const L& loss)
      : compares_rows(!std::invocable<const L&, ConstView<T>, ConstView<T>, View<T>>),
        loss_(&loss),
        weigh_([](const void* held, const ConstView<T>& output, [[maybe_unused]] Index width,
                  const Batch<T>& batch, View<T> gradient,
                  [[maybe_unused]] Buffer<double>& scratch) {
          const L& own = *static_cast<const L*>(held);
          if constexpr (requires { own.on_batch(output, batch, gradient); }) {
            const auto [sum, count] = own.on_batch(output, batch, gradient);
            return LossSums{sum, count};
          } else {
            return weigh_loss(own, output, width, batch, gradient, scratch);
          }
        }) {}

  /// The sums for `batch`, and the gradient of the undivided loss unless `gradient` is null.
  LossSums sums(Workspace<T>& workspace, const Vector<T>& parameters, const Batch<T>& batch,
                Vector<T>* gradient, const ForwardOptions& options = {}) const {
    workspace.bind_batch(batch);
    Runner<T>& runner = runner_of(workspace);
    const ConstView<T> output = gradient != nullptr || options.training
                                    ? workspace.forward(parameters, batch.input, options)
                                    : workspace.predict(parameters, batch.input);
    const View<T> slopes = resize_view(runner.loss_gradient, output.rows(), output.cols());
    const LossSums total =
        weigh_(loss_, output, workspace.model().output_width(), batch, slopes, runner.loss_sums);
    if (gradient != nullptr) {
      workspace.backward(parameters, slopes, *gradient);
    }
    return total;
  }

  bool compares_rows;  ///< Whether it is no sum of a term for each row.

 private:
  const void* loss_;
  LossSums (*weigh_)(const void*, const ConstView<T>&, Index, const Batch<T>&, View<T>,
                     Buffer<double>&);
};

/// The loss of one process's rows would pass for that of the whole graph.
template <Real T>
void require_whole(const Batch<T>& batch) {
  require(!is_partitioned(batch.graph),
          "the graph is partitioned: use mpi::train, mpi::evaluate_loss or mpi::loss_gradient");
}

/// Turns the gradients of the sum into those of the mean, and returns the mean.
template <Real T>
double take_mean(const LossSums& sums, Workspace<T>& workspace, Vector<T>& gradient) {
  const auto scale = static_cast<T>(sums.scale());
  gradient *= scale;
  runner_of(workspace).scale_input_gradients(scale);
  return sums.mean();
}

}  // namespace detail

/// The loss Σ w·ℓ / Σ w of the workspace's model on `batch`, whose graph and inputs it binds, with
/// dropout off; 0 if every node is masked. Throws on a wrong shape, a bad weight, a bad target, or
/// a partitioned graph.
template <Real T, Loss<T> L>
double evaluate_loss(Workspace<T>& workspace, const Vector<T>& parameters, const Batch<T>& batch,
                     const L& loss) {
  detail::require_whole(batch);
  return detail::AnyLoss<T>(loss).sums(workspace, parameters, batch, nullptr).mean();
}

/// The same loss, and in `gradient` its derivative by the parameters: one pass forward and one
/// back. `Workspace::input_gradient` is afterwards that of the same loss, if `options` ask for it.
template <Real T, Loss<T> L>
double loss_gradient(Workspace<T>& workspace, const Vector<T>& parameters, const Batch<T>& batch,
                     const L& loss, Vector<T>& gradient, const ForwardOptions& options = {}) {
  detail::require_whole(batch);
  const detail::LossSums sums =
      detail::AnyLoss<T>(loss).sums(workspace, parameters, batch, &gradient, options);
  return detail::take_mean(sums, workspace, gradient);
}

/// The same. In training it also moves the running statistics in `parameters`.
template <Real T, Loss<T> L>
double loss_gradient(Workspace<T>& workspace, Vector<T>& parameters, const Batch<T>& batch,
                     const L& loss, Vector<T>& gradient, const ForwardOptions& options = {}) {
  const double mean =
      loss_gradient(workspace, std::as_const(parameters), batch, loss, gradient, options);
  if (options.training) {
    workspace.update_statistics(parameters);
  }
  return mean;
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::weigh_loss, MeanSquaredError)
GRAPHONET_COMPILE(detail::weigh_loss, SmoothL1)
GRAPHONET_COMPILE(detail::weigh_loss, CrossEntropy)
GRAPHONET_COMPILE(detail::weigh_loss, BinaryCrossEntropy)
