#pragma once

#include <graphonet/core/error.hpp>
#include <graphonet/core/types.hpp>

namespace graphonet {

/// Some eigenvalues λₖ and eigenvectors ψₖ of a graph, or eigenfunctions of a graphon.
struct Spectrum {
  Vector<double> values{};  ///< By decreasing modulus; of λ and −λ, the positive one is first.
  /// nodes × count: column k is ψₖ, with Σᵢ wᵢ·ψₖ(i)·ψₗ(i) = 1 if k = l and 0 otherwise. Its first
  /// entry of at least half the largest modulus is positive.
  Matrix<double> vectors{};
  Vector<double> weights{};  ///< wᵢ: 1 on a graph, and the quadrature's weights on a graphon.
  /// If false, some pairs are only the best estimates so far: λₖ is then the Rayleigh quotient of
  /// ψₖ, and tends to be too small in modulus.
  bool converged = true;
};

/// X̂ₖ = Σᵢ wᵢ·ψₖ(i)·X(i), which on a graphon is ∫ ψₖ·X: count × features, for `signal` of nodes ×
/// features. Throws on another number of rows.
template <class Derived>
Matrix<double> fourier_transform(const Spectrum& spectrum,
                                 const Eigen::DenseBase<Derived>& signal) {
  detail::require(signal.rows() == spectrum.vectors.rows(), "the signal has ", signal.rows(),
                  " rows, but the spectrum is on ", spectrum.vectors.rows(), " nodes");
  const Matrix<double> weighted =
      spectrum.weights.asDiagonal() * signal.derived().matrix().template cast<double>();
  return spectrum.vectors.transpose().lazyProduct(weighted);
}

/// X = Σₖ X̂ₖ·ψₖ: nodes × features, for `coefficients` of count × features. After the transform it
/// gives the part of a signal that lies in the band. Throws on another number of rows.
template <class Derived>
Matrix<double> inverse_fourier_transform(const Spectrum& spectrum,
                                         const Eigen::DenseBase<Derived>& coefficients) {
  detail::require(coefficients.rows() == spectrum.vectors.cols(), "there are ", coefficients.rows(),
                  " rows of coefficients for ", spectrum.vectors.cols(), " eigenvalues");
  const Matrix<double> plain = coefficients.derived().matrix().template cast<double>();
  return spectrum.vectors.lazyProduct(plain);
}

}  // namespace graphonet
