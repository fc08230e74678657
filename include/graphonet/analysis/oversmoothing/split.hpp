#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/oversmoothing/recorded_pass.hpp>
#include <graphonet/analysis/norms.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graphonet {

/// One number for each of the three causes of decay.
struct DecayCauses {
  double weights = 0;     ///< The products with W.
  double graph = 0;       ///< The averages over neighbours, P.
  double activation = 0;  ///< σ.
};

/// The decay of μ through T layers X ← σ(P·X·W + b), split by cause. Let π_T be uniform, π_t =
/// P_tᵀ·π_{t+1}, and sd_π(X)² = Σ_i π_i ‖x_i − πᵀX‖². Then μ(X_T) is `start` times all `factors`.
struct DecaySplit {
  double start = 0;  ///< √N · sd_{π_0}(X_0).
  /// For each layer, what W, P and σ multiply sd by; 1 once sd is 0.
  std::vector<DecayCauses> factors{};
  /// What those cannot exceed: ‖W‖₂, the second singular value of diag(π_{t+1})^½ P diag(π_t)^−½,
  /// and σ's Lipschitz constant.
  std::vector<DecayCauses> bounds{};
  DecayCauses decades{};  ///< −log₁₀ of the product of each cause's factors; negative for growth.
  /// log₁₀ of `start` times all `bounds`. μ(X_T) is no larger, unless it is at the rounding floor.
  double log10_certificate = 0;
};

namespace detail {

/// sd_π(X). The weightiest row goes first: that is exact between rows that nearly agree.
template <class = void>
double weighted_deviation(Matrix<double> x, const Vector<double>& pi) {
  Index weightiest = 0;
  pi.maxCoeff(&weightiest);
  x.rowwise() -= x.row(weightiest).eval();
  x.rowwise() -= (pi.transpose() * x).eval();
  x.array().colwise() *= pi.array().sqrt();
  return safe_norm(x);
}

/// The second singular value of diag(after)^½ P diag(before)^−½, rounded up. Lanczos approaches it
/// from below, so if that does not converge, the answer is the first: 1.
template <class = void>
double contraction_bound(const SparseMatrix<double>& p, const Vector<double>& before,
                         const Vector<double>& after, const IterationOptions& options) {
  const Vector<double> first = before.cwiseSqrt();
  const Vector<double> inverse = first.unaryExpr([](double v) { return v > 0 ? 1 / v : 0; });
  const SparseMatrix<double> m = after.cwiseSqrt().asDiagonal() * p * inverse.asDiagonal();
  const SparseMatrix<double> transposed = m.transpose();
  Vector<double> middle(p.rows());
  // The added I keeps the iteration from chasing rounding when P leaves nothing.
  const auto apply = [&](ConstView<double> x, View<double> y) {
    middle.noalias() = m * x.col(0);
    y.col(0).noalias() = transposed * middle;
    y.col(0) += x.col(0) - first.dot(x.col(0)) * first;
  };
  const Matrix<double> start = Random(Key{}).normal_matrix<double>(p.rows(), 1).normalized();
  const double tolerance = reachable_tolerance<double>(options);
  LanczosMemory<double> memory;
  const LeadingEigenvalue found =
      lanczos_radius(apply, start, memory, tolerance, options.max_iterations);
  // Two eigenvalues this close can pass for one.
  const double margin = std::sqrt(tolerance);
  return found.converged ? std::sqrt(std::min(found.value - 1 + margin, 1.0)) : 1;
}

/// Why `layer` is no step of σ(P·X·W + b), or nothing.
template <Real T>
std::string obstacle_to_split(const RecordedPass<T>& pass, Index layer) {
  const LayerInfo& info = pass.info(layer);
  if (pass.has_skip(layer)) {
    return "has a skip connection";
  }
  if (info.attention_heads > 1) {
    return text("has ", info.attention_heads, " heads, each with its own P");
  }
  if (pass.averages(layer) == 1) {
    return "";
  }
  if (pass.template is<Gcn>(layer)) {
    return "is not normalised as a random walk, so the rows of its P need not sum to 1";
  }
  const bool fits = info.lipschitz || pass.is_idle(layer) || pass.template is<Linear>(layer);
  return fits ? "" : "is not of the form activation(P X W + b)";
}

/// Why the P of `layer` in the recorded pass is no average, or nothing.
template <Real T>
std::string obstacle_in_pass(RecordedPass<T>& pass, Index layer) {
  if (pass.averages(layer) == 0) {
    return "";
  }
  const SparseMatrix<double> p = pass.average(layer);
  const Vector<double> sums = p * Vector<double>::Ones(p.cols());
  Index node = 0;
  if (sums.minCoeff(&node) <= 0) {
    return text("gives node ", node, " no neighbour to average");
  }
  return p.coeffs().minCoeff() < 0 ? "has negative weights in P" : "";
}

/// Walks from the output to the input, as π does.
template <Real T>
DecaySplit split_decay(RecordedPass<T>& pass, const std::vector<Index>& measured,
                       const IterationOptions& options) {
  const ThreadScope one_thread(1);  // Eigen's products round differently on several.
  const auto signal = [&](Index layer) -> Matrix<double> {
    return pass.signal(layer).template cast<double>();
  };
  const Index nodes = pass.signal(0).rows();
  Vector<double> pi = Vector<double>::Constant(nodes, 1 / static_cast<double>(nodes));
  double deviation = weighted_deviation(signal(measured.back()), pi);
  const auto step_back_to = [&](const Matrix<double>& earlier) {
    const double later = std::exchange(deviation, weighted_deviation(earlier, pi));
    return deviation == 0 ? 1 : later / deviation;
  };
  DecaySplit split;
  split.factors.assign(measured.size() - 1, {1, 1, 1});
  split.bounds = split.factors;
  for (Index t = std::ssize(split.factors) - 1; t >= 0; --t) {
    DecayCauses& factor = split.factors[t];
    DecayCauses& bound = split.bounds[t];
    for (Index layer = measured[t + 1] - 1; layer >= measured[t]; --layer) {
      const Matrix<double> x = signal(layer);
      if (const auto w = pass.weight(layer)) {
        if (pass.averages(layer) == 1) {
          SparseMatrix<double> p = pass.average(layer);
          // In `float` the rows are off by 1e-7.
          const Vector<double> inverse_sums = (p * Vector<double>::Ones(nodes)).cwiseInverse();
          p = SparseMatrix<double>(inverse_sums.asDiagonal() * p);
          const Vector<double> after = std::exchange(pi, Vector<double>(p.transpose() * pi));
          factor.graph = step_back_to(x * *w);
          bound.graph = contraction_bound(p, pi, after, options);
        }
        factor.weights *= step_back_to(x);
        bound.weights *= operator_norm(*w);
      } else if (const auto lipschitz = pass.info(layer).lipschitz) {
        factor.activation *= step_back_to(x);
        bound.activation *= *lipschitz;
      }
    }
    split.decades.weights -= std::log10(factor.weights);
    split.decades.graph -= std::log10(factor.graph);
    split.decades.activation -= std::log10(factor.activation);
    split.log10_certificate += std::log10(bound.weights * bound.graph * bound.activation);
  }
  split.start = std::sqrt(static_cast<double>(nodes)) * deviation;
  split.log10_certificate += std::log10(split.start);
  return split;
}

}  // namespace detail
}  // namespace graphonet
