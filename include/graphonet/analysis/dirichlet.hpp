#pragma once

#include <cmath>
#include <graphonet/analysis/detail/scaled.hpp>
#include <graphonet/graph/degrees.hpp>

namespace graphonet {

/// A sum of squares, held as its square root: features of 1e-200 have an energy that no `double`
/// can hold.
struct DirichletEnergy {
  double root = 0;  ///< The square root of the energy.

  /// The energy itself, where a `double` can hold it.
  [[nodiscard]] double value() const { return root * root; }

  /// Its logarithm to base 10, which never underflows; −∞ for no energy.
  [[nodiscard]] double log10() const { return 2 * std::log10(root); }
};

namespace detail {

template <Real T>
void require_signal_on(const Graph<T>& graph, const Matrix<double>& x) {
  require(x.rows() == graph.size(), "the signal has ", x.rows(), " rows, but the graph has ",
          graph.size(), " nodes");
  const Csr<T>& csr = rows(graph);
  csr.for_each([&](Index row, Index entry) {
    require(csr.weights[entry] >= 0, "the edge ", csr.columns[entry], " -> ", row, " has weight ",
            csr.weights[entry], "; a measure of smoothness needs weights of at least 0");
  });
}

/// √(Σ_ij A_ij ‖x_i − x_j‖²), after dividing each row by √d_i if `normalized`.
template <Real T>
double edge_variation(const Graph<T>& graph, Matrix<double> x, bool normalized) {
  require_signal_on(graph, x);
  const Csr<T>& csr = rows(graph);
  for (Index node = 0; normalized && node < graph.size(); ++node) {
    x.row(node) *= degree_factor(DegreeScaling::symmetric, row_sum(csr, node), node);
  }
  RootSumOfSquares sum;
  csr.for_each([&](Index row, Index entry) {
    sum.add(x.row(row) - x.row(csr.columns[entry]), csr.weights[entry]);
  });
  return sum.root();
}

inline DirichletEnergy energy_per_node(const Scaled& x, double variation) {
  return {x.restore(variation / std::sqrt(static_cast<double>(x.values.rows())))};
}

inline double rayleigh_quotient(const Scaled& x, double normalized_variation) {
  const double norm = x.values.norm();
  return norm == 0 ? 0 : std::pow(normalized_variation / norm, 2) / 2;
}

template <Real T>
double cosine_distance(const Graph<T>& graph, Matrix<double> x) {
  require_signal_on(graph, x);
  Vector<double> largest = x.cwiseAbs().rowwise().maxCoeff();
  for (Index node = 0; node < x.rows(); ++node) {
    if (largest[node] > 0) {
      x.row(node) /= largest[node];
      x.row(node).normalize();
    }
  }
  const Csr<T>& csr = rows(graph);
  double sum = 0;
  Index edges = 0;
  csr.for_each([&](Index row, Index entry) {
    const Index other = csr.columns[entry];
    if (other != row && largest[row] > 0 && largest[other] > 0) {
      // Equal to 1 − cos for unit rows, but it does not cancel at small angles.
      sum += (x.row(row) - x.row(other)).squaredNorm() / 2;
      ++edges;
    }
  });
  return edges == 0 ? 0 : sum / static_cast<double>(edges);
}

}  // namespace detail

/// (1/N) Σ_i Σ_j A_ij ‖x_i − x_j‖², for any Eigen matrix `x` of nodes × features. Throws if `x` is
/// empty, not finite or of another size than `graph`, and on a negative weight.
template <Real T, EigenMatrix M>
DirichletEnergy dirichlet_energy(const Graph<T>& graph, const M& x) {
  const detail::Scaled scaled(detail::checked_dense(x, "the signal"));
  return detail::energy_per_node(scaled, detail::edge_variation(graph, scaled.values, false));
}

/// (1/N) Σ_i Σ_j A_ij ‖x_i/√d_i − x_j/√d_j‖² with d = A·1, which is 0 on the signals that a
/// symmetrically normalised GCN tends to. Pass `with_loops(graph)` for that layer's degrees. The
/// errors are those of `dirichlet_energy`.
template <Real T, EigenMatrix M>
DirichletEnergy normalized_dirichlet_energy(const Graph<T>& graph, const M& x) {
  const detail::Scaled scaled(detail::checked_dense(x, "the signal"));
  return detail::energy_per_node(scaled, detail::edge_variation(graph, scaled.values, true));
}

/// N/2 times the normalised energy over ‖X‖_F², or 0 for X = 0. On a symmetric graph with no
/// isolated node that is tr(XᵀLX)/‖X‖_F² in [0, 2], with L the normalised Laplacian. The errors are
/// those of `dirichlet_energy`.
template <Real T, EigenMatrix M>
double rayleigh_quotient(const Graph<T>& graph, const M& x) {
  const detail::Scaled scaled(detail::checked_dense(x, "the signal"));
  return detail::rayleigh_quotient(scaled, detail::edge_variation(graph, scaled.values, true));
}

/// The mean of 1 − cos(x_i, x_j) over the edges, in [0, 2], whatever their weights. Loops and edges
/// at a row of zeros are left out; with none left it is 0. The errors are those of
/// `dirichlet_energy`.
template <Real T, EigenMatrix M>
double cosine_distance(const Graph<T>& graph, const M& x) {
  return detail::cosine_distance(graph, detail::checked_dense(x, "the signal"));
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::edge_variation)
GRAPHONET_COMPILE(detail::cosine_distance)
