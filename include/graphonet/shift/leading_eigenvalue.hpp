#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/core/random.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <limits>
#include <vector>

namespace graphonet {

/// When an iteration stops.
struct IterationOptions {
  double tolerance = 1e-10;     ///< Relative. No less than the scalar type's rounding is asked for.
  Index max_iterations = 5000;  ///< Each applies the operator once.
};

/// What `leading_eigenvalue` found.
struct LeadingEigenvalue {
  double value = 0;        ///< The largest modulus of an eigenvalue.
  bool converged = false;  ///< Whether the tolerance was met.
  Index iterations = 0;    ///< How often the operator was applied.
};

namespace detail {

/// The largest modulus of an eigenvalue of a symmetric tridiagonal matrix, by bisection on the
/// signs of its pivots. `off[i]` joins rows i − 1 and i.
inline double tridiagonal_radius(const std::vector<double>& diagonal,
                                 const std::vector<double>& off, double low, double resolution) {
  const auto encloses = [&](double radius) {
    double above = 1;
    double below = 1;
    for (std::size_t i = 0; i < diagonal.size() && above > 0 && below > 0; ++i) {
      above = radius - diagonal[i] - off[i] * off[i] / above;
      below = radius + diagonal[i] - off[i] * off[i] / below;
    }
    return above > 0 && below > 0;
  };
  double high = 0;
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    high = std::max(high, std::abs(diagonal[i]) + off[i] + off[i + 1]);
  }
  for (int halving = 0; halving < 60 && high - low > resolution * high; ++halving) {
    const double middle = (low + high) / 2;
    (encloses(middle) ? high : low) = middle;
  }
  return high;
}

/// What the Lanczos iteration works in.
template <Real T>
struct LanczosMemory {
  Buffer<T> vectors;
  std::vector<double> diagonal;
  std::vector<double> off;

  /// One of three vectors that take turns, each starting on a cache line.
  View<T> vector(Index turn, Index nodes) {
    const Index stride = ceil_div(nodes, 16) * 16;
    return {ensure_size(vectors, 3 * stride) + turn % 3 * stride, nodes, 1};
  }
  void reserve(Index nodes, Index iterations) {
    vector(0, nodes);
    diagonal.reserve(iterations);
    off.reserve(iterations + 1);
  }
};

/// Lanczos without reorthogonalisation, which an extreme eigenvalue does not need. `apply(x, y)`
/// sets y = S·x, and `start` is a column of length 1.
template <Real T, class Apply, class Start>
LeadingEigenvalue lanczos_radius(const Apply& apply, const Start& start, LanczosMemory<T>& memory,
                                 double tolerance, Index max_iterations) {
  constexpr Index between_checks = 8;
  const Index n = start.rows();
  memory.vector(0, n).setZero();
  memory.vector(1, n) = start;
  std::vector<double>& diagonal = memory.diagonal;
  std::vector<double>& off = memory.off;
  diagonal.clear();
  off.assign(1, 0);
  LeadingEigenvalue result;
  while (!result.converged && result.iterations < max_iterations) {
    const View<T> previous = memory.vector(result.iterations, n);
    const View<T> current = memory.vector(result.iterations + 1, n);
    View<T> next = memory.vector(result.iterations + 2, n);
    apply(const_view(current), next);
    diagonal.push_back(
        next.template cast<double>().cwiseProduct(current.template cast<double>()).sum());
    next -= static_cast<T>(diagonal.back()) * current + static_cast<T>(off.back()) * previous;
    const double scale = std::abs(diagonal.back()) + off.back();
    off.push_back(next.template cast<double>().norm());
    const bool exhausted = off.back() <= tolerance * scale;
    ++result.iterations;
    if (result.iterations % between_checks == 0 || exhausted ||
        result.iterations == max_iterations) {
      const double value =
          tridiagonal_radius(diagonal, off, result.value, std::numeric_limits<T>::epsilon() / 4);
      result.converged = exhausted || value - result.value <= tolerance * value;
      result.value = value;
    }
    next /= static_cast<T>(off.back());
  }
  return result;
}

template <Real T>
LeadingEigenvalue symmetric_radius(const AnyShift<T>& shift, Matrix<T> start, double tolerance,
                                   Index max_iterations) {
  LanczosMemory<T> memory;
  return lanczos_radius([&](ConstView<T> x, View<T> y) { shift.apply(x, y); }, start, memory,
                        tolerance, max_iterations);
}

template <Real T>
double reachable_tolerance(const IterationOptions& options) {
  return std::max<double>(options.tolerance, 4 * std::numeric_limits<T>::epsilon());
}

/// Power iteration on S + cI, whose added diagonal keeps a periodic graph from oscillating.
template <Real T>
LeadingEigenvalue perron_root(const AnyShift<T>& shift, Matrix<T> current, double tolerance,
                              Index max_iterations) {
  Matrix<T> next(shift.size(), 1);
  LeadingEigenvalue result;
  while (!result.converged && result.iterations < max_iterations) {
    ++result.iterations;
    shift.apply(const_view(current), view(next));
    result.value = next.template cast<double>().norm();
    const auto value = static_cast<T>(result.value);
    if (next.minCoeff() < -tolerance * value) {
      break;  // S has a negative entry, so the added diagonal may favour a smaller eigenvalue.
    }
    result.converged = (next - value * current).template cast<double>().norm() <= tolerance * value;
    current = (next / value + current / 4).normalized();
  }
  return result;
}

}  // namespace detail

/// λ_max, the largest modulus of an eigenvalue of S, for an operator that is symmetric (by Lanczos)
/// or has no negative entry (by power iteration). Any other is reported as not converged once a
/// negative value shows, and may give a smaller eigenvalue if none does. A directed graph without a
/// cycle may not converge either.
template <Real T>
LeadingEigenvalue leading_eigenvalue(const AnyShift<T>& shift,
                                     const IterationOptions& options = {}) {
  detail::require(!detail::is_partitioned(shift),
                  "the leading eigenvalue of a partitioned graph must be found on the whole");
  const Index n = shift.size();
  if (n == 0) {
    return {.converged = true};
  }
  const double tolerance = detail::reachable_tolerance<T>(options);
  Random random(Key{});
  Matrix<T> start(n, 1);
  std::generate_n(start.data(), n, [&] { return static_cast<T>(random.uniform(0.5, 1)); });
  start.normalize();
  const Matrix<T> forward = shift * start;
  Matrix<T> backward(n, 1);
  shift.apply_transposed(const_view(start), view(backward));
  const bool symmetric =
      (forward - backward).template cast<double>().norm() <=
      64 * std::numeric_limits<T>::epsilon() * forward.template cast<double>().norm();
  if (!symmetric && forward.minCoeff() >= 0) {
    // Exact on a regular graph, such as a directed ring, where iteration is at its slowest.
    start.setOnes().normalize();
  }
  return symmetric ? detail::symmetric_radius(shift, start, tolerance, options.max_iterations)
                   : detail::perron_root(shift, start, tolerance, options.max_iterations);
}

/// The same, for any operator that names its scalar type.
template <class S>
  requires Shift<S, typename S::Scalar>
LeadingEigenvalue leading_eigenvalue(const S& shift, const IterationOptions& options = {}) {
  return leading_eigenvalue(AnyShift<typename S::Scalar>(shift), options);
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::symmetric_radius)
GRAPHONET_COMPILE(detail::perron_root)
