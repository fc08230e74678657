#pragma once

#include <cmath>
#include <graphonet/core/error.hpp>
#include <graphonet/graph/cell.hpp>

// Turns a cell into a basis that is good to search in.
namespace graphonet::detail {

/// Subtracts whole multiples of the other rows from row `d` where that makes it shorter.
inline bool shorten_row(Eigen::Matrix3d& rows, Index d) {
  const Eigen::RowVector3d a = rows.row((d + 1) % 3);
  const Eigen::RowVector3d b = rows.row((d + 2) % 3);
  bool changed = false;
  for (const Eigen::RowVector3d& step : std::array<Eigen::RowVector3d, 4>{a, b, a + b, a - b}) {
    const double squared = step.squaredNorm();
    const double steps = squared > 0 ? step.dot(rows.row(d)) / squared : 0;
    if (std::abs(steps) > 0.501) {  // At one half, as in a hexagonal cell, nothing is gained.
      rows.row(d) -= std::round(steps) * step;
      changed = true;
    }
  }
  return changed;
}

/// Fills the zero rows of open axes with unit vectors at right angles to the other rows.
inline Eigen::Matrix3d with_open_axes(Eigen::Matrix3d rows, const std::array<bool, 3>& periodic) {
  for (Index d = 0; d < 3; ++d) {
    if (periodic[d]) {
      continue;
    }
    Eigen::RowVector3d a = rows.row((d + 1) % 3);
    Eigen::RowVector3d b = rows.row((d + 2) % 3);
    if (a.isZero(0)) {
      a = b.isZero(0) ? Eigen::RowVector3d(0, 0, 1) : b;
      b.setZero();
    }
    if (b.isZero(0)) {
      Index least = 0;
      a.cwiseAbs().minCoeff(&least);
      b[least] = 1;
    }
    rows.row(d) = cross(a, b).normalized();
  }
  return rows;
}

/// Rows that span space, of which the periodic ones are short vectors of the same lattice as the
/// cell's. A skewed cell is thin, and would have far more images within reach than it needs.
inline Eigen::Matrix3d search_basis(const Cell& cell) {
  Eigen::Matrix3d rows = cell.vectors;
  for (Index d = 0; d < 3; ++d) {
    rows.row(d) *= cell.periodic[d] ? 1 : 0;
  }
  const Eigen::Matrix3d given = with_open_axes(rows, cell.periodic);
  require(std::abs(determinant(given)) > 1e-14 * given.rowwise().norm().prod(),
          "the cell is singular: the vectors of its periodic axes must be neither zero nor "
          "linearly dependent");
  // Any basis gives the same pairs, so it is safe to stop early.
  for (Index turn = 0, idle = 0; turn < 3000 && idle < 3; ++turn) {
    idle = shorten_row(rows, turn % 3) ? 0 : idle + 1;
  }
  return with_open_axes(rows, cell.periodic);
}

inline Eigen::Matrix3d inverse_of(const Eigen::Matrix3d& m) {
  Eigen::Matrix3d adjugate;
  for (Index d = 0; d < 3; ++d) {
    adjugate.col(d) = cross(m.row((d + 1) % 3), m.row((d + 2) % 3)).transpose();
  }
  return adjugate / determinant(m);
}

}  // namespace graphonet::detail
