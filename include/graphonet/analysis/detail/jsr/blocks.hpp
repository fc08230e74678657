#pragma once

// If one permutation makes all the matrices block triangular, the joint spectral radius is the
// largest of those of the diagonal blocks. Everything here is exact, but for underflow.

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/hops.hpp>
#include <graphonet/analysis/detail/jsr/family.hpp>
#include <set>
#include <utility>
#include <vector>

namespace graphonet::detail::jsr {

/// The coordinates of each diagonal block: the strongly connected components of the entries of
/// `envelope`, less those that lie on no cycle.
inline std::vector<std::vector<Index>> diagonal_blocks(const Square& envelope) {
  Csr<float> forward;
  for (Index row = 0; row < envelope.rows(); ++row) {
    for (Index column = 0; column < envelope.cols(); ++column) {
      if (envelope(row, column) != 0) {
        forward.push(column, 1);
      }
    }
    forward.end_row();
  }
  Csr<float> backward;
  transpose(forward, forward.rows(), backward);
  std::vector<std::vector<Index>> blocks;
  std::vector<bool> placed(forward.rows());
  for (Index first = 0; first < forward.rows(); ++first) {
    if (placed[first]) {
      continue;
    }
    const std::vector<Index> from = hop_distances(forward, {first});
    const std::vector<Index> to = hop_distances(backward, {first});
    std::vector<Index> block;
    for (Index node = first; node < forward.rows(); ++node) {
      if (from[node] != unreached && to[node] != unreached) {
        placed[node] = true;
        block.push_back(node);
      }
    }
    if (block.size() > 1 || envelope(first, first) != 0) {
      blocks.push_back(std::move(block));
    }
  }
  return blocks;
}

/// Powers of two for a diagonal similarity under which each row of an irreducible `envelope` has
/// about the largest entry of its column. `logs` holds log₂ of its entries, and is kept up to date.
inline Eigen::VectorXi balance(Square& logs) {
  constexpr int most_sweeps = 100;
  Eigen::VectorXi shifts = Eigen::VectorXi::Zero(logs.rows());
  const Eigen::VectorXd diagonal = logs.diagonal();
  logs.diagonal().setConstant(-infinity);
  bool moved = logs.rows() > 1;
  for (int sweep = 0; moved && sweep < most_sweeps; ++sweep) {
    moved = false;
    for (Index i = 0; i < logs.rows(); ++i) {
      const auto shift = static_cast<int>((logs.row(i).maxCoeff() - logs.col(i).maxCoeff()) / 2);
      logs.row(i).array() -= shift;
      logs.col(i).array() += shift;
      shifts[i] += shift;
      moved = moved || shift != 0;
    }
  }
  logs.diagonal() = diagonal;
  return shifts;
}

/// One diagonal block of every matrix, with entries below 1 in modulus.
struct Block {
  Family family;     ///< Similar to the blocks over 2^exponent, each but for its sign, once.
  int exponent = 0;  ///< See `family`.
  Word letters;      ///< Which of the caller's matrices each one is.
};

/// Drops repeats. A sign changes no norm, so each matrix first gets a positive leading entry.
inline void keep_distinct(std::vector<Square> matrices, Block& block) {
  for (Square& matrix : matrices) {
    const double* end = matrix.data() + matrix.size();
    const double* lead =
        std::find_if(std::as_const(matrix).data(), end, [](double x) { return x != 0; });
    matrix *= lead != end && *lead < 0 ? -1 : 1;
  }
  const auto before = [&](Index a, Index b) {
    const Index size = matrices[a].size();
    return std::lexicographical_compare(matrices[a].data(), matrices[a].data() + size,
                                        matrices[b].data(), matrices[b].data() + size);
  };
  std::set<Index, decltype(before)> seen(before);
  for (Index letter = 0; letter < std::ssize(matrices); ++letter) {
    if (!matrices[letter].isZero(0) && seen.insert(letter).second) {
      block.family.matrices.push_back(matrices[letter]);
      block.letters.push_back(letter);
    }
  }
}

inline Block balanced_block(const std::vector<Square>& matrices, const Square& envelope,
                            const std::vector<Index>& coordinates) {
  const Index n = std::ssize(coordinates);
  Square logs = envelope(coordinates, coordinates).unaryExpr([](double x) { return std::logb(x); });
  const Eigen::VectorXi shifts = balance(logs);
  Block block{.exponent = static_cast<int>(logs.maxCoeff()) + 1};
  std::vector<Square> scaled;
  for (const Square& matrix : matrices) {
    Square& entries = scaled.emplace_back(matrix(coordinates, coordinates));
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) {
        const int shift = shifts[j] - shifts[i] - block.exponent;
        const double entry = std::ldexp(entries(i, j), shift);
        if (std::ldexp(entry, -shift) != entries(i, j)) {
          block.family.error = static_cast<double>(n) * std::numeric_limits<double>::min();
        }
        entries(i, j) = entry;
      }
    }
  }
  keep_distinct(std::move(scaled), block);
  return block;
}

inline std::vector<Block> split_into_blocks(const std::vector<Square>& matrices) {
  Square envelope = matrices.front().cwiseAbs();
  for (const Square& matrix : matrices) {
    envelope = envelope.cwiseMax(matrix.cwiseAbs());
  }
  std::vector<Block> blocks;
  for (const std::vector<Index>& coordinates : diagonal_blocks(envelope)) {
    blocks.push_back(balanced_block(matrices, envelope, coordinates));
  }
  return blocks;
}

}  // namespace graphonet::detail::jsr
