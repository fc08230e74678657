#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/hops.hpp>
#include <graphonet/analysis/detail/scaled.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <numeric>
#include <vector>

namespace graphonet {

/// Whether the products of a sequence of row-stochastic matrices, repeated for ever, tend to a
/// matrix of equal rows.
struct Ergodicity {
  bool ergodic = false;  ///< They do: there is a common source, and the period is 1.
  bool rooted = false;   ///< Some node's value reaches every node.
  Index period = 0;      ///< Of the product on the nodes that reach all; 0 if there are none.
};

namespace detail {

/// The factors in `double`. Throws unless they are square, of one size and row-stochastic.
template <EigenMatrix M>
std::vector<SparseMatrix<double>> checked_stochastic(const std::vector<M>& factors) {
  // Loose enough for a softmax that was taken in `float`.
  constexpr double tolerance = 1e-4;
  require(!factors.empty(), "the product has no factors");
  std::vector<SparseMatrix<double>> checked;
  for (const M& factor : factors) {
    const std::string name = factors.size() == 1 ? "the matrix" : text("matrix ", checked.size());
    const Index n = factors.front().rows();
    require_square_of(n, factor.rows(), factor.cols(), name);
    const SparseMatrix<double>& p = checked.emplace_back(checked_sparse(factor, name));
    for (Index row = 0; row < n; ++row) {
      double sum = 0;
      for (SparseMatrix<double>::InnerIterator it(p, row); it; ++it) {
        require(is_positive(it.value()), name, " is ", it.value(), " at row ", row, ", column ",
                it.col(), "; a stochastic matrix has no negative entry");
        sum += it.value();
      }
      require(is_within(std::abs(sum - 1), 0, tolerance), "row ", row, " of ", name, " sums to ",
              sum, "; it must sum to 1");
    }
  }
  return checked;
}

/// min over pairs of rows of Σ_k min(P_ik, P_jk), which is 1 − τ without the cancellation.
template <class Dense>
double least_overlap(const Dense& p) {
  double least = 1;
  for (Index i = 0; i < p.rows() && least > 0; ++i) {
    for (Index j = 0; j < i; ++j) {
      least = std::min(least, p.row(i).cwiseMin(p.row(j)).sum());
    }
  }
  return least;
}

/// The same by columns, which meets only the pairs of entries that overlap.
template <class = void>
double least_sparse_overlap(const SparseMatrix<double>& p) {
  using Entries = SparseMatrix<double>::InnerIterator;
  const SparseMatrix<double> columns = p.transpose();
  Vector<double> overlaps(p.rows());
  double least = 1;
  for (Index i = 0; i < p.rows() && least > 0; ++i) {
    overlaps.setZero();
    for (Entries own(p, i); own; ++own) {
      for (Entries other(columns, own.col()); other; ++other) {
        overlaps[other.col()] += std::min(own.value(), other.value());
      }
    }
    overlaps[i] = 1;
    least = std::min(least, overlaps.minCoeff());
  }
  return least;
}

template <class = void>
double overlap_of_product(const std::vector<SparseMatrix<double>>& factors) {
  const SparseMatrix<double>& first = factors.front();
  if (factors.size() == 1 && first.nonZeros() < first.size() / 4) {
    return least_sparse_overlap(first);
  }
  Matrix<double> product = first;
  for (std::size_t t = 1; t < factors.size(); ++t) {
    product = factors[t] * product;
  }
  return least_overlap(product);
}

/// Works on the graph whose node (t, i) reads the nodes (t − 1, j) with P_t(i, j) > 0, cyclically.
template <class = void>
Ergodicity ergodicity(const std::vector<SparseMatrix<double>>& factors) {
  const Index n = factors.front().rows();
  const Index count = std::ssize(factors);
  require_node_count(n * count);
  Csr<float> reads;
  for (Index t = 0; t < count; ++t) {
    for (Index row = 0; row < n; ++row) {
      for (SparseMatrix<double>::InnerIterator it(factors[t], row); it; ++it) {
        reads.push((t + count - 1) % count * n + it.col(), 1);
      }
      reads.end_row();
    }
  }
  Csr<float> reaches;
  transpose(reads, n * count, reaches);
  // If any node reaches all, the one that the last of these searches starts from does.
  std::vector<Index> hops(n * count, unreached);
  Index root = 0;
  for (Index node = 0; node < n * count; ++node) {
    if (hops[node] == unreached) {
      root = node;
      search_breadth_first(reaches, {root}, hops);
    }
  }
  if (std::ranges::count(hop_distances(reaches, {root}), unreached) > 0) {
    return {};
  }
  const Index period = period_from(reads, root) / count;
  return {.ergodic = period == 1, .rooted = true, .period = period};
}

}  // namespace detail

/// 1 − τ(P_{T−1} ⋯ P_0), the least overlap Σ_k min(Q_ik, Q_jk) of two rows of the product, accurate
/// however small. The product of two or more factors is formed as a dense matrix. Throws unless
/// there are factors, all finite, square, of one size and row-stochastic to 1e-4.
template <EigenMatrix M>
double dobrushin_gap(const std::vector<M>& factors) {
  return detail::overlap_of_product(detail::checked_stochastic(factors));
}

/// Dobrushin's coefficient τ(P) = ½ max_ij ‖P_i − P_j‖₁ in [0, 1], the most of a signal's range
/// max − min that P can keep. The errors are those of `dobrushin_gap`.
template <EigenMatrix M>
double dobrushin_coefficient(const M& p) {
  return 1 - dobrushin_gap(std::vector{detail::checked_sparse(p, "the matrix")});
}

/// Whether the powers of P_{T−1} ⋯ P_0 tend to a matrix of equal rows. That depends only on where
/// the zeros are, so the answer is exact, in time linear in the entries and with no product formed.
/// The errors are those of `dobrushin_gap`.
template <EigenMatrix M>
Ergodicity check_ergodicity(const std::vector<M>& factors) {
  return detail::ergodicity(detail::checked_stochastic(factors));
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::overlap_of_product)
GRAPHONET_COMPILE_ONCE(detail::ergodicity)
