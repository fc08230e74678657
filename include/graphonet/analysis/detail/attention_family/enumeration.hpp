#pragma once

// Both bounds on the gap of a tiny graph. The family is the convex hull of the matrices whose rows
// each give all their spare weight to one neighbour, so it has their joint spectral radius, and
// over the products Q of T of those: max ρ(BQBᵀ)^{1/T} ≤ J ≤ max τ(Q)^{1/T}.

#include <algorithm>
#include <graphonet/analysis/consensus.hpp>
#include <graphonet/analysis/detail/attention_family/roots.hpp>
#include <graphonet/analysis/detail/jsr/best_product.hpp>
#include <graphonet/analysis/ergodicity.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Five nodes have up to 3,125 vertices, and six 46,656.
inline constexpr Index most_enumerated_nodes = 5;

inline std::vector<Matrix<double>> family_vertices(const Csr<double>& csr,
                                                   const Vector<double>& floors) {
  std::vector<Matrix<double>> vertices{Matrix<double>::Zero(csr.rows(), csr.rows())};
  csr.for_each([&](Index row, Index entry) { vertices[0](row, csr.columns[entry]) = floors[row]; });
  for (Index row = 0; row < csr.rows(); ++row) {
    const double spare = 1 - vertices[0].row(row).sum();
    if (spare <= 0) {
      continue;
    }
    std::vector<Matrix<double>> extended;
    for (const Matrix<double>& vertex : vertices) {
      for (Index entry = csr.offsets[row]; entry < csr.offsets[row + 1]; ++entry) {
        extended.emplace_back(vertex)(row, csr.columns[entry]) += spare;
      }
    }
    vertices = std::move(extended);
  }
  return vertices;
}

/// Visits every product of up to `depth` vertices.
class VertexProducts {
 public:
  VertexProducts(std::vector<Matrix<double>> vertices, Index depth)
      : vertices_(std::move(vertices)),
        restricted_(restricted(vertices_)),
        best_(restricted_, 1e-9),
        overlaps_(depth, 1) {
    const Index n = vertices_.front().rows();
    extend(Matrix<double>::Identity(n, n), jsr::Product::identity(n - 1));
  }

  /// The lower and the upper bound on 1 − J.
  [[nodiscard]] std::pair<double, double> gap() const {
    double lower = 0;
    for (Index length = 1; length <= std::ssize(overlaps_); ++length) {
      // The spare weight has an absolute error, so the overlap has one too.
      const double overlap = overlaps_[length - 1] - static_cast<double>(length) * vertex_error;
      lower = std::max(lower, gap_of_overlap(std::max(overlap, 0.0), length, 0));
    }
    return {lower, std::nextafter(1 - best_.growth(), 1.0)};
  }

 private:
  static constexpr double vertex_error = 2e-14;

  static jsr::Family restricted(const std::vector<Matrix<double>>& vertices) {
    jsr::Family family{.error = vertex_error};
    for (const Matrix<double>& vertex : vertices) {
      family.matrices.emplace_back(project_both_sides(vertex));
    }
    return family;
  }

  void extend(const Matrix<double>& product, const jsr::Product& restricted_product) {
    Matrix<double> longer(product.rows(), product.cols());
    for (Index letter = 0; letter < std::ssize(vertices_); ++letter) {
      word_.push_back(letter);
      const Index length = std::ssize(word_);
      longer = product.lazyProduct(vertices_[letter]);
      const double overlap = least_overlap(longer);
      overlaps_[length - 1] = std::min(overlaps_[length - 1], overlap);
      // ρ ≤ τ, which rules most products out at no cost.
      const bool may_be_best = 1 - overlap > std::pow(best_.growth() * (1 + 1e-9), length);
      const bool goes_on = length < std::ssize(overlaps_);
      if (may_be_best || goes_on) {
        const jsr::Product restricted = restricted_product.times(restricted_.matrices[letter]);
        if (may_be_best && best_.is_promising(restricted, length, unlimited_)) {
          best_.offer(word_, restricted_, unlimited_);
        }
        if (goes_on) {
          extend(longer, restricted);
        }
      }
      word_.pop_back();
    }
  }

  std::vector<Matrix<double>> vertices_;
  jsr::Family restricted_;
  jsr::BestProduct best_;
  jsr::Budget unlimited_{jsr::infinity, jsr::infinity};
  std::vector<double> overlaps_;  ///< The least 1 − τ at each length, from 1.
  jsr::Word word_;
};

/// The lower and upper bound on 1 − J from the longest products of which there are at most
/// `max_products`.
inline std::pair<double, double> gap_by_enumeration(const Csr<double>& csr,
                                                    const Vector<double>& floors,
                                                    Index max_products) {
  constexpr Index longest = 16;
  std::vector<Matrix<double>> vertices = family_vertices(csr, floors);
  Index depth = 0;
  for (Index left = max_products / std::ssize(vertices); left > 0 && depth < longest; ++depth) {
    left /= std::ssize(vertices);
  }
  if (depth == 0) {
    return {0, 1};
  }
  return VertexProducts(std::move(vertices), depth).gap();
}

}  // namespace graphonet::detail
