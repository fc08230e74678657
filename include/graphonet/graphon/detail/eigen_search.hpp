#pragma once

// Part of graphonet::spectral. Nothing here is a template, so the solvers are compiled once.

#include <Spectra/SymEigsSolver.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <graphonet/graphon/detail/argsort.hpp>
#include <graphonet/graphon/detail/eigenpairs.hpp>
#include <graphonet/graphon/detail/symmetric_form.hpp>
#include <graphonet/graphon/fourier.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

struct Eigenpair {
  double value = 0;
  Vector<double> vector;
};

/// Keeps the `count` of largest modulus, in order. Rounding does not decide between λ and −λ.
inline void keep_leading(std::vector<Eigenpair>& pairs, Index count, double tolerance) {
  Vector<double> keys(std::ssize(pairs));
  for (Index k = 0; k < keys.size(); ++k) {
    keys[k] = pairs[k].value > 0 ? -pairs[k].value * (1 + tolerance) : pairs[k].value;
  }
  const std::vector<Index> order = increasing_order(keys);
  std::vector<Eigenpair> kept(std::min(count, keys.size()));
  for (Index k = 0; k < std::ssize(kept); ++k) {
    kept[k] = std::move(pairs[order[k]]);
  }
  pairs = std::move(kept);
}

/// Spectra's solver, which by itself gives only the vectors that have converged.
template <class Operator>
class RitzSolver : public Spectra::SymEigsSolver<Operator> {
 public:
  using Spectra::SymEigsSolver<Operator>::SymEigsSolver;

  /// The Ritz pairs (θ, V·y), where Vᵀ·A·V·y = θ·y: the best that the last basis V holds.
  std::vector<Eigenpair> ritz_pairs() const {
    const SymmetricEigen small = symmetric_eigen(this->m_fac.matrix_H());
    std::vector<Eigenpair> pairs(small.values.size());
    for (Index k = 0; k < std::ssize(pairs); ++k) {
      pairs[k] = {small.values[k], this->m_fac.matrix_V() * small.vectors.col(k)};
    }
    return pairs;
  }
};

/// Lanczos sees one vector of each eigenspace, and breaks down on an operator of low rank; block
/// models have both traits. So each run of Spectra works on what the pairs found so far leave, its
/// pairs are checked, and the search ends only when the norm of what is left is small enough.
class EigenSearch {
 public:
  using Scalar = double;

  EigenSearch(AnyShift<double> symmetric, Index count, const IterationOptions& options)
      : symmetric_(std::move(symmetric)), count_(count), options_(options) {}

  /// Whether it converged. Either way there are then `count` orthonormal vectors.
  bool run() {
    double left = norm_left();
    require(is_finite(left), "the operator's norm is ", left, "; it must be finite");
    scale_ = left > 0 ? left : 1;
    left /= scale_;
    bool converged = true;
    while (converged && left > smallest_kept() + slack()) {
      converged = find_more();
      keep_leading(found_, count_, slack());
      left = norm_left();
    }
    // What is left is 0 to the tolerance, so any direction in it is an eigenvector.
    while (std::ssize(found_) < count_) {
      found_.push_back(pair_along(random_direction(size(), random_)).first);
    }
    for (Eigenpair& pair : found_) {
      pair.value *= scale_;
    }
    return converged;
  }

  std::vector<Eigenpair>& pairs() { return found_; }

  // The operator over its norm, less the pairs found: as a `Shift` of one column, and for Spectra.
  Index size() const { return symmetric_.size(); }
  Index rows() const { return size(); }
  void apply(ConstView<double> x, View<double> y) const { perform_op(x.data(), y.data()); }
  void apply_transposed(ConstView<double> x, View<double> y) const { apply(x, y); }
  void perform_op(const double* x, double* y) const {
    const ThreadScope all_threads(threads_);
    const Vector<double> inside = deflated(Eigen::Map<const Vector<double>>(x, size()));
    Eigen::Map<Vector<double>>(y, size()) = deflated(symmetric_ * inside) / scale_;
  }

 private:
  double slack() const { return 10 * options_.tolerance; }
  double smallest_kept() const {
    return std::ssize(found_) < count_ ? 0 : std::abs(found_.back().value);
  }

  double norm_left() {
    const IterationOptions rough{std::max(options_.tolerance, 1e-6), 400};
    return symmetric_norm(std::cref(*this), rough, Key{random_.bits()}).value;
  }

  Vector<double> deflated(Vector<double> x) const {
    for (const Eigenpair& pair : found_) {
      x -= pair.vector.dot(x) * pair.vector;
    }
    return x;
  }

  Vector<double> image(const Vector<double>& x) const {
    Vector<double> y(size());
    perform_op(x.data(), y.data());
    return y;
  }

  /// The best pair in a direction, and the norm of its residual.
  std::pair<Eigenpair, double> pair_along(const Vector<double>& direction) const {
    const Vector<double> unit = deflated(deflated(direction)).normalized();
    const Vector<double> shifted = image(unit);
    const double value = unit.dot(shifted);
    return {{value, unit}, (shifted - value * unit).norm()};
  }

  bool accept(const Vector<double>& direction, double floor, double largest_residual) {
    auto [pair, residual] = pair_along(direction);
    const bool is_good = residual <= largest_residual && std::abs(pair.value) > floor;
    if (is_good) {
      found_.push_back(std::move(pair));
    }
    return is_good;
  }

  bool find_more() {
    const double floor = smallest_kept() + slack() / 2;
    const Vector<double> start = random_direction(size(), random_);
    // Spectra starts from the image of `start`, and loses orthogonality if that is an eigenvector.
    if (accept(image(start), floor, options_.tolerance)) {
      return true;
    }
    const ThreadScope one_thread(1);  // Eigen's products round differently on several.
    const Index basis = std::min(size(), std::max<Index>(2 * count_ + 1, count_ + 24));
    RitzSolver<EigenSearch> solver(*this, count_, basis);
    solver.init(start.data());
    solver.compute(Spectra::SortRule::LargestMagn,
                   ceil_div(options_.max_iterations, basis - count_), options_.tolerance,
                   Spectra::SortRule::LargestMagn);
    const Eigen::MatrixXd vectors = solver.eigenvectors();
    bool any = false;
    for (Index k = 0; k < vectors.cols(); ++k) {
      any = accept(vectors.col(k), floor, slack()) || any;
    }
    if (!any) {
      accept_unconverged(solver.ritz_pairs());
    }
    return any;
  }

  /// Lets the leading `estimates` stand in for the pairs that are missing.
  void accept_unconverged(std::vector<Eigenpair> estimates) {
    keep_leading(estimates, count_, slack());
    for (const Eigenpair& estimate : estimates) {
      // Where the iteration broke down, a vector may hold little that is new.
      if (all_finite(estimate.vector) && deflated(estimate.vector).norm() > 0.5) {
        found_.push_back(pair_along(estimate.vector).first);
      }
    }
  }

  AnyShift<double> symmetric_;
  Index count_;
  IterationOptions options_;
  int threads_ = thread_count();
  double scale_ = 1;
  Random random_{Key{}};
  std::vector<Eigenpair> found_;
};

template <class>
Spectrum leading_eigenpairs(const AnyShift<double>& symmetric, Index count,
                            const IterationOptions& options) {
  const Index n = symmetric.size();
  require(count >= 0 && count <= n, "cannot find ", count, " eigenvalues on ", n, " nodes");
  require(is_positive(options.tolerance) && options.max_iterations >= 1,
          "the iteration has tolerance = ", options.tolerance,
          " and max_iterations = ", options.max_iterations, "; both must be positive");
  Spectrum result{Vector<double>(count), Matrix<double>(n, count), Vector<double>::Ones(n)};
  std::vector<Eigenpair> pairs;
  if (n <= 128 || 4 * count > n) {
    const SymmetricEigen all = symmetric_eigen(symmetric * Matrix<double>::Identity(n, n));
    for (Index k = 0; k < n; ++k) {
      pairs.push_back({all.values[k], all.vectors.col(k)});
    }
  } else if (count > 0) {
    EigenSearch search(symmetric, count, options);
    result.converged = search.run();
    pairs = std::move(search.pairs());
  }
  keep_leading(pairs, count, 10 * options.tolerance);
  for (Index k = 0; k < count; ++k) {
    result.values[k] = pairs[k].value;
    result.vectors.col(k) = pairs[k].vector;
  }
  return result;
}

}  // namespace graphonet::detail
