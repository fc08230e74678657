#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/ops/layer_norm.hpp>
#include <numeric>

namespace graphonet {
namespace detail {

/// The inputs are X, the running mean and variance, and perhaps w, and then perhaps b.
struct ColumnNorm {
  static constexpr auto name = "batch_norm";
  double epsilon = 1e-5;
  double momentum = 0.1;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 3, 5);
    require_norm(inputs, epsilon);
    require(is_within(momentum, 0, 1), "the momentum is ", momentum, "; it must lie in 0 to 1");
    require(inputs[1].is_statistic && inputs[2].is_statistic,
            "the running mean and variance must be parameters that are not trained");
    return {inputs[0].domain,
            inputs[0].width,
            {.inputs_read = 4, .overwrites_from = 0, .overwrites_until = 1, .momentum = momentum}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const ConstView<T> x = step.input(0);
    const Index width = x.cols();
    T* const mean = step.saved(0, 2, width).data();
    T* const inverse = mean + width;
    if (step.training()) {
      measure(step, mean, inverse);
    } else {
      std::copy_n(step.input(1).data(), width, mean);
      std::copy_n(step.input(2).data(), width, inverse);
    }
    const T* const w = row_or<T>(step, 3, 1);
    const T* const b = row_or<T>(step, 4, 0);
    T* const gain = step.scratch(0, 1, width).data();
    for (Index j = 0; j < width; ++j) {
      if (inverse[j] < 0) {
        fail(step.layer_name(), ": the running variance of feature ", j, " is ", inverse[j]);
      }
      inverse[j] = 1 / std::sqrt(inverse[j] + static_cast<T>(epsilon));
      gain[j] = inverse[j] * w[j];
    }
    T* const y = step.output().data();
    for_rows(x.rows(), 4 + width, [&](Index row) {
      write_row(y + row * width, width, false, [&, own = x.data() + row * width](auto at) {
        return (at(own) - at(mean)) * at(gain) + at(b);
      });
    });
  }

  // With Z the standardised column and s a row's share in the mean:
  // dX = (dY − s·Σ dY − s·Z·Σ dY ∘ Z)·w/deviation. Outside training the statistics are constants,
  // and s is 0.
  template <Real T>
  static void backward(const Step<T>& step) {
    const Index width = step.node().width;
    const Index rows = step.output().rows();
    const Rows<T> x{step.input(0).data(), width};
    const Rows<T> dy{step.output_gradient().data(), width};
    const T* const mean = step.saved(0, 2, width).data();
    const T* const inverse = mean + width;
    const auto z = [&](Index row, auto at) { return (at(x[row]) - at(mean)) * at(inverse); };
    T* const along = step.scratch(0, 2, width).data();
    T* const total = along + width;
    sum_terms(rows, along, 2 * width, false, step.kernel_scratch(),
              [&](Index row, T* sums, bool /*add*/) {
                write_row(sums, width, true, [&](auto at) { return at(dy[row]) * z(row, at); });
                copy_row(sums + width, width, true, dy[row]);
              });
    send_row(step, 3, along);
    send_row(step, 4, total);
    if (!step.needs_gradient(0)) {
      return;
    }
    const T* const shares = shares_of(step);
    const T even = step.training() ? 1 / static_cast<T>(std::max<Index>(rows, 1)) : 0;
    const T* const w = row_or<T>(step, 3, 1);
    Gradient<T> dx = step.gradient(0);
    for_rows(rows, 4 + 2 * width, [&](Index row) {
      const T share = shares != nullptr ? shares[row] : even;
      write_row(dx.to.data() + row * width, width, dx.add, [&](auto at) {
        return (at(dy[row]) - share * (at(total) + at(along) * z(row, at))) * at(inverse) * at(w);
      });
    });
  }

 private:
  /// A quadrature stands for infinitely many nodes, whose variance needs no correction for bias.
  static constexpr double countless = 0x1p52;

  /// Room for each row's share in the statistics, or null if all are equal.
  template <Real T>
  static T* shares_of(const Step<T>& step) {
    const bool alike = step.pass().topology.counts_alike(step.node().domain, step.node().thinning);
    return alike || !step.training() ? nullptr : step.saved(1, step.output().rows(), 1).data();
  }

  /// Fills `shares`, and returns the number of rows that count.
  template <Real T>
  static double find_shares(const Step<T>& step, T* shares) {
    const Index rows = step.output().rows();
    step.pass().topology.weigh_rows(step.node().domain, step.node().thinning, shares);
    const double total = std::accumulate(shares, shares + rows, 0.0);
    std::for_each_n(shares, total > 0 ? rows : 0,
                    [&](T& share) { share = static_cast<T>(share / total); });
    return step.pass().topology.node_weights() != nullptr ? countless : total;
  }

  template <Real T>
  static void measure(const Step<T>& step, T* mean, T* variance) {
    const ConstView<T> x = step.input(0);
    const Index width = x.cols();
    T* const shares = shares_of(step);
    const double count =
        shares != nullptr ? find_shares(step, shares) : static_cast<double>(x.rows());
    const T divisor = shares != nullptr ? 1 : static_cast<T>(std::max(count, 1.0));
    const auto sum = [&](T* out, const auto& term) {
      sum_terms(x.rows(), out, width, false, step.kernel_scratch(),
                [&](Index row, T* sums, bool /*add*/) {
                  write_row(sums, width, true, [&, own = x.data() + row * width](auto at) {
                    return term(row, own, at);
                  });
                });
    };
    const auto divide = [&](T* out) {
      write_row(out, width, false, [&](auto at) { return at(out) / divisor; });
    };
    const auto gap = [&](const T* own, auto at) { return at(own) - at(mean); };
    if (shares == nullptr) {
      sum_rows(x, mean, step.kernel_scratch());
      divide(mean);
      sum(variance,
          [&](Index /*row*/, const T* own, auto at) { return gap(own, at) * gap(own, at); });
    } else {
      sum(mean, [&](Index row, const T* own, auto at) { return shares[row] * at(own); });
      sum(variance, [&](Index row, const T* own, auto at) {
        return shares[row] * gap(own, at) * gap(own, at);
      });
    }
    auto& moments = step.pass().statistics.moments()[step.node().moments];
    moments.count = count;
    std::copy_n(mean, width, moments.mean.begin());
    std::transform(variance, variance + width, moments.squares.begin(),
                   [&](T squares) { return squares * (shares != nullptr ? count : 1); });
    divide(variance);
  }
};

}  // namespace detail

/// What `batch_norm` needs beside its input. Each value is one row, as wide as that.
template <Real T>
struct BatchNormInputs {
  Value<T> running_mean{};      ///< A parameter that is not trained.
  Value<T> running_variance{};  ///< Another.
  Value<T> weight{};            ///< It may be empty.
  Value<T> bias{};              ///< It may be empty, and needs a weight.
  double epsilon = 1e-5;        ///< Positive.
  double momentum = 0.1;        ///< How far the running values move in one step; from 0 to 1.
};

/// (x − mean)/√(variance + epsilon) ∘ weight + bias, feature by feature. In training, the mean and
/// variance are those of all rows of x but dropped edges, with a quadrature's weights, and the
/// running ones move towards them if there were at least two. Otherwise the running ones serve.
template <Real T>
Value<T> batch_norm(const Value<T>& x, const BatchNormInputs<T>& with) {
  detail::require(with.weight || !with.bias, "batch_norm has a bias, but no weight");
  return detail::record(detail::ColumnNorm{with.epsilon, with.momentum},
                        detail::with_present<T>({x, with.running_mean, with.running_variance},
                                                {with.weight, with.bias}));
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::ColumnNorm)
