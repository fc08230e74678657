#pragma once

#include <array>
#include <cmath>
#include <graphonet/core/types.hpp>

namespace graphonet {
namespace detail {

/// Eigen's own is in Eigen/Geometry, which is slow to compile.
inline Eigen::RowVector3d cross(const Eigen::RowVector3d& a, const Eigen::RowVector3d& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline double determinant(const Eigen::Matrix3d& m) {
  return cross(m.row(0), m.row(1)).dot(m.row(2));
}

}  // namespace detail

/// The box that a crystal, a surface or a wire repeats. The default is open space.
struct Cell {
  /// The lattice vectors a, b and c, one in each row. That of an axis which is not periodic may be
  /// zero.
  Eigen::Matrix3d vectors = Eigen::Matrix3d::Zero();
  /// Whether the atoms repeat along a, b and c.
  std::array<bool, 3> periodic{};

  /// |(a × b) · c|, which is 0 if a vector is zero.
  double volume() const { return std::abs(detail::determinant(vectors)); }

  /// Whether the atoms repeat along any axis.
  bool is_periodic() const { return periodic[0] || periodic[1] || periodic[2]; }
};

}  // namespace graphonet
