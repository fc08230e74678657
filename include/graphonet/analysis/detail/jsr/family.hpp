#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/budget.hpp>
#include <graphonet/analysis/detail/scaled.hpp>
#include <graphonet/core/detail/symmetric_eigen.hpp>
#include <limits>
#include <vector>

namespace graphonet::detail::jsr {

using Square = Eigen::MatrixXd;

/// A product, as the numbers of its factors from left to right.
using Word = std::vector<Index>;

/// Bounds the relative error of a sum of `terms` products, with room for a few operations more.
inline double rounding(Index terms) {
  return static_cast<double>(terms + 4) * std::numeric_limits<double>::epsilon();
}

/// Square matrices of one size, which stand for exact ones that may not be representable.
struct Family {
  std::vector<Square> matrices;
  double error = 0;  ///< Each exact matrix is within this of its stand-in, in the spectral norm.

  [[nodiscard]] Index size() const { return matrices.front().rows(); }
  [[nodiscard]] Index count() const { return std::ssize(matrices); }

  [[nodiscard]] double largest_frobenius_norm() const {
    double largest = 0;
    for (const Square& matrix : matrices) {
      largest = std::max(largest, safe_norm(matrix));
    }
    return largest * (1 + rounding(size() * size()));
  }
};

/// An upper bound on ‖matrix‖₂, from the largest eigenvalue of its Gram matrix.
inline double spectral_norm_above(const Square& matrix) {
  const Square gram = matrix.transpose() * matrix;
  const double largest = std::max(0.0, symmetric_eigen(gram, false).values.maxCoeff());
  constexpr double underflow = 1e-150;
  return std::sqrt(largest) * (1 + 4 * rounding(matrix.size())) + underflow;
}

/// A matrix as e^log_norm · `unit`, so that a product of any length stays in range.
struct Product {
  Square unit;          ///< Of Frobenius norm 1, or zero.
  double log_norm = 0;  ///< −∞ for zero.

  static Product identity(Index size) { return normalized(Square::Identity(size, size), 0); }

  static Product normalized(Square matrix, double log_scale) {
    const double norm = safe_norm(matrix);
    if (norm > 0) {
      matrix /= norm;
    }
    return {std::move(matrix), log_scale + std::log(norm)};
  }

  [[nodiscard]] Product times(const Square& factor) const {
    return normalized(unit * factor, log_norm);
  }

  [[nodiscard]] Product squared() const { return normalized(unit * unit, 2 * log_norm); }
};

/// `product` times the matrices of `word`.
inline Product multiply(const Family& family, const Word& word, Product product) {
  for (const Index letter : word) {
    product = product.times(family.matrices[letter]);
  }
  return product;
}

inline Product multiply(const Family& family, const Word& word) {
  return multiply(family, word, Product::identity(family.size()));
}

/// Words that share their beginnings. A word is a number, and `empty` is the one of no letters.
class WordTree {
 public:
  static constexpr Index empty = -1;

  /// The word `parent` followed by `letter`.
  Index append(Index parent, Index letter) {
    links_.push_back({parent, letter});
    return std::ssize(links_) - 1;
  }

  [[nodiscard]] Word spell(Index word) const {
    Word letters;
    for (; word != empty; word = links_[word].parent) {
      letters.push_back(links_[word].letter);
    }
    std::ranges::reverse(letters);
    return letters;
  }

 private:
  struct Link {
    Index parent;
    Index letter;
  };
  std::vector<Link> links_;
};

}  // namespace graphonet::detail::jsr
