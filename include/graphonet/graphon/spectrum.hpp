#pragma once

// Part of graphonet::spectral, and outside the umbrella header: it needs Spectra.

#include <algorithm>
#include <cmath>
#include <graphonet/graphon/detail/eigenpairs.hpp>
#include <graphonet/graphon/refine.hpp>
#include <limits>

namespace graphonet {
namespace detail {

template <class = void>
void fix_signs(Matrix<double>& vectors) {
  for (Index k = 0; k < vectors.cols(); ++k) {
    const double half = vectors.col(k).cwiseAbs().maxCoeff() / 2;
    Index first = 0;
    while (std::abs(vectors(first, k)) < half) {
      ++first;
    }
    vectors.col(k) *= vectors(first, k) < 0 ? -1 : 1;
  }
}

/// The spectrum on the nodes that have `weights`, in whose inner product `shift` is symmetric.
template <Real T>
Spectrum weighted_spectrum(const AnyShift<T>& shift, const Vector<double>& weights, Index count,
                           IterationOptions options) {
  options.tolerance = std::max<double>(options.tolerance, 16 * std::numeric_limits<T>::epsilon());
  Spectrum result = leading_eigenpairs(SymmetricForm<T>(shift, weights), count, options);
  result.vectors.array().colwise() /= weights.array().sqrt();
  result.weights = weights;
  fix_signs(result.vectors);
  return result;
}

}  // namespace detail

/// The `count` eigenvalues of largest modulus of a symmetric shift, each as often as it occurs, and
/// their eigenvectors. The tolerance is relative to the largest. S is only applied, and memory is
/// linear in the nodes, unless `count` is over a quarter of them. Throws if S is not symmetric, is
/// partitioned, or has fewer than `count` nodes.
template <Real T>
Spectrum spectrum(const AnyShift<T>& shift, Index count, const IterationOptions& options = {}) {
  detail::require(!detail::is_partitioned(shift),
                  "the spectrum of a partitioned graph must be found on the whole");
  const Matrix<T> x = Random(Key{}).normal_matrix<T>(shift.size(), 1);
  const Matrix<T> forward = shift * x;
  Matrix<T> backward(shift.size(), 1);
  shift.apply_transposed(const_view(x), view(backward));
  const double skew = (forward - backward).template cast<double>().norm();
  const double size = forward.template cast<double>().norm();
  detail::require(skew <= std::sqrt(std::numeric_limits<T>::epsilon()) * size,
                  "a spectrum needs a symmetric shift, but S and its transpose differ by ",
                  skew / size, " of their size");
  return detail::weighted_spectrum(shift, Vector<double>::Ones(shift.size()), count, options);
}

/// The same, for any operator that names its scalar type.
template <class S>
  requires Shift<S, typename S::Scalar>
Spectrum spectrum(const S& shift, Index count, const IterationOptions& options = {}) {
  return spectrum(AnyShift<typename S::Scalar>(shift), count, options);
}

/// The same for a graphon: row i of the vectors holds the eigenfunctions at `latents()[i]`. At a
/// probe ψ = T·ψ/λ, which says nothing if λ is 0 to rounding: ψ is then given as 0 there.
template <Real T>
Spectrum spectrum(const Quadrature<T>& graphon, Index count, const IterationOptions& options = {}) {
  const AnyShift<T> shift = graphon;
  const Index inner = (graphon.weights().array() > 0).count();
  const Index probes = graphon.size() - inner;
  Spectrum result = detail::weighted_spectrum(shift, graphon.weights().head(inner), count, options);
  result.weights = graphon.weights();
  // The last column marks the probes, and so comes out as their own entries S(i, i).
  Matrix<T> known = Matrix<T>::Zero(graphon.size(), count + 1);
  known.topLeftCorner(inner, count) = result.vectors.cast<T>();
  known.bottomRightCorner(probes, 1).setOnes();
  const Matrix<T> heard = shift * known;
  result.vectors.conservativeResize(graphon.size(), count);
  for (Index k = 0; k < count; ++k) {
    const double value = result.values[k];
    const bool is_zero =
        std::abs(value) <= 64 * std::numeric_limits<T>::epsilon() * std::abs(result.values[0]);
    for (Index i = inner; i < graphon.size(); ++i) {
      result.vectors(i, k) = is_zero ? 0 : heard(i, k) / (value - heard(i, count));
    }
  }
  return result;
}

/// The `count` eigenvalues of largest modulus of the operator of `w`, in the order of `Spectrum`:
/// exact for a block graphon, where those past the number of blocks are 0. Throws what `refine`
/// does, and if `count` is negative.
template <Graphon W>
Refined<Vector<double>> graphon_eigenvalues(const W& w, Index count,
                                            const RefinementOptions& options = {}) {
  detail::require(count >= 0, "cannot find ", count, " eigenvalues");
  const detail::Kernel kernel = detail::kernel_of(w);
  bool solved = true;
  auto result = detail::refine_rule(
      kernel.breaks, kernel.is_step, options, [&](const detail::QuadratureRule& rule) {
        const Spectrum found = detail::leading_eigenpairs(detail::symmetric_operator(kernel, rule),
                                                          std::min(count, rule.size()), {});
        solved = found.converged;
        Vector<double> values = Vector<double>::Zero(count);
        values.head(found.values.size()) = found.values;
        return values;
      });
  result.converged = result.converged && solved;
  return result;
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::weighted_spectrum)
