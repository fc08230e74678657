#pragma once

// Outside the umbrella header: the solver takes seconds to compile.

#include <Eigen/Eigenvalues>
#include <graphonet/core/error.hpp>
#include <graphonet/core/threads.hpp>

namespace graphonet::detail {

/// matrix = vectors · diag(values) · vectorsᵀ.
struct SymmetricEigen {
  Eigen::VectorXd values;   ///< In increasing order.
  Eigen::MatrixXd vectors;  ///< Orthonormal columns; empty if they were not asked for.
};

/// The eigenvalues of a symmetric matrix, of which only the lower triangle is read. The vectors
/// take several times as long as the values alone. Throws if the iteration fails.
template <class = void>
SymmetricEigen symmetric_eigen(const Eigen::MatrixXd& matrix, bool with_vectors = true) {
  if (matrix.size() == 0) {
    return {};
  }
  const ThreadScope one_thread(1);  // Eigen's products round differently on several.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      matrix, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  require(solver.info() == Eigen::Success, "the eigenvalues of a symmetric ", matrix.rows(), " x ",
          matrix.cols(), " matrix did not converge");
  return {solver.eigenvalues(), with_vectors ? solver.eigenvectors() : Eigen::MatrixXd()};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::symmetric_eigen)
