#pragma once

#include <cmath>
#include <cstdint>
#include <graphonet/graph/graph.hpp>
#include <numeric>

namespace graphonet {
namespace detail {

template <Real T>
double row_sum(const Csr<T>& csr, Index row) {
  const T* weights = csr.weights.data();
  return std::accumulate(weights + csr.offsets[row], weights + csr.offsets[row + 1], 0.0);
}

/// How to divide a graph by its degrees.
enum class DegreeScaling : std::uint8_t {
  none,
  symmetric,    ///< D^−½ A D^−½
  random_walk,  ///< D⁻¹ A
};

/// The factor that `scaling` gives a node: 0 where the degree is.
inline double degree_factor(DegreeScaling scaling, double degree, Index node) {
  require(degree >= 0 || scaling != DegreeScaling::symmetric, "node ", node, " has degree ", degree,
          "; symmetric normalisation takes its square root");
  if (degree == 0) {
    return 0;
  }
  return 1 / (scaling == DegreeScaling::symmetric ? std::sqrt(degree) : degree);
}

/// Scales `csr` by its row sums. `factors` is scratch.
template <Real T>
void scale_by_degrees(Csr<T>& csr, DegreeScaling scaling, Buffer<double>& factors) {
  if (scaling == DegreeScaling::none) {
    return;
  }
  double* const factor = ensure_size(factors, csr.rows());
  parallel_rows(csr, 2, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      factor[row] = degree_factor(scaling, row_sum(csr, row), row);
    }
  });
  parallel_rows(csr, 2, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      for (Index entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
        // The two factors meet first, so that a symmetric matrix stays so to the last bit.
        const double other = scaling == DegreeScaling::symmetric ? factor[csr.columns[entry]] : 1;
        csr.weights[entry] = static_cast<T>(csr.weights[entry] * (factor[row] * other));
      }
    }
  });
}

}  // namespace detail

/// The weighted in-degrees S·1.
template <Real T>
Vector<T> degrees(const Graph<T>& graph) {
  Vector<T> sums(graph.size());
  for (Index node = 0; node < graph.size(); ++node) {
    sums[node] = static_cast<T>(detail::row_sum(detail::rows(graph), node));
  }
  return sums;
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::scale_by_degrees)
GRAPHONET_COMPILE(degrees)
