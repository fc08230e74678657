#pragma once

// Outside the umbrella header: the solver takes seconds to compile.

#include <Eigen/Eigenvalues>
#include <graphonet/core/threads.hpp>
#include <optional>

namespace graphonet::detail {

/// matrix = unitary · triangular · unitaryᴴ.
struct ComplexSchur {
  Eigen::MatrixXcd triangular;  ///< Upper, with the eigenvalues on its diagonal.
  Eigen::MatrixXcd unitary;     ///< Orthonormal columns.
};

/// The Schur form of a square matrix that is not empty, or nothing if the iteration fails.
template <class = void>
std::optional<ComplexSchur> complex_schur(const Eigen::MatrixXd& matrix) {
  const ThreadScope one_thread(1);  // Eigen's products round differently on several.
  const Eigen::ComplexSchur<Eigen::MatrixXd> solver(matrix);
  if (solver.info() != Eigen::Success) {
    return std::nullopt;
  }
  return ComplexSchur{solver.matrixT().triangularView<Eigen::Upper>(), solver.matrixU()};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::complex_schur)
