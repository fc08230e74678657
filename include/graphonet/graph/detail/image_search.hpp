#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/graph/detail/lattice.hpp>
#include <numeric>

// The periodic images near an atom. Atoms are wrapped into the cell and sorted into bins along its
// axes. The bins are hashed, so that empty space costs nothing. `RadiusSearch` would need a copy of
// each atom for each image, and no capacity bounds the number of those.
namespace graphonet::detail {

/// The most images of a cell within reach, and the most neighbours of one atom.
inline constexpr Index max_images = 100'000;

class ImageSearch {
 public:
  void reserve(Index atoms) {
    ensure_size(atoms_, atoms);
    ensure_size(sorted_, atoms);
    starts_.reserve(table_size(atoms) + 1);
  }

  void prepare(const ConstView<double>& positions, const Cell& cell, double reach) {
    squared_reach_ = reach * reach;
    lay_out_bins(cell, reach);
    const Index n = positions.rows();
    reserve(n);
    hash_shift_ = 64 - std::countr_zero<std::uint64_t>(table_size(n));
    starts_.assign(table_size(n) + 1, 0);
    for (Index i = 0; i < n; ++i) {
      atoms_[i] = placed(positions.row(i), i);
      ++starts_[bucket_of(atoms_[i].bin)];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Index i = 0; i < n; ++i) {
      sorted_[--starts_[bucket_of(atoms_[i].bin)]] = atoms_[i];
    }
  }

  /// Calls `visit(source, shift, squared distance)` for each image within reach of `target`, but
  /// for `target` itself. The image lies at the source's position plus `shift`.
  template <class Visit>
  void for_each_near(Index target, const Visit& visit) const {
    const Atom& own = atoms_[target];
    for (Index x = -axes_[0].span; x <= axes_[0].span; ++x) {
      for (Index y = -axes_[1].span; y <= axes_[1].span; ++y) {
        for (Index z = -axes_[2].span; z <= axes_[2].span; ++z) {
          visit_bin(own, {own.bin[0] + x, own.bin[1] + y, own.bin[2] + z}, visit);
        }
      }
    }
  }

 private:
  using Bin = std::array<Index, 3>;

  struct Axis {
    bool periodic = false;
    double bins = 1;  ///< To one vector of the basis.
    Index span = 1;   ///< How many bins away a neighbour may be.
  };

  struct Atom {
    Bin bin;
    Eigen::RowVector3d place;  ///< Inside the cell.
    Eigen::RowVector3d cells;  ///< How many of each vector were taken off to get there.
    Index number;
  };

  static Index table_size(Index atoms) { return std::bit_ceil<std::uint64_t>(2 * atoms + 2); }

  void lay_out_bins(const Cell& cell, double reach) {
    basis_ = search_basis(cell);
    inverse_ = inverse_of(basis_);
    double images = 1;
    for (Index d = 0; d < 3; ++d) {
      if (!cell.periodic[d]) {
        axes_[d] = {false, 1 / reach, 1};
        continue;
      }
      const double width = 1 / inverse_.col(d).norm();
      const double span = std::ceil(reach / width);
      images *= 2 * span + 1;
      require(is_within(images, 1, max_images), "the cell is only ", width, " wide, so over ",
              max_images, " of its images, which is the limit, lie within the cutoff and the ",
              "skin; are they in the same unit?");
      axes_[d] = {true, std::max(1.0, std::floor(width / reach)), static_cast<Index>(span)};
    }
  }

  Atom placed(const Eigen::RowVector3d& position, Index number) const {
    const Eigen::RowVector3d along = position * inverse_;
    Atom atom{{}, position, Eigen::RowVector3d::Zero(), number};
    for (Index d = 0; d < 3; ++d) {
      atom.bin[d] = static_cast<Index>(std::floor(along[d] * axes_[d].bins));
    }
    atom.cells = wrap(atom.bin);
    atom.place -= atom.cells * basis_;
    return atom;
  }

  /// Moves `bin` into the cell, and returns the image of the cell that it was in.
  Eigen::RowVector3d wrap(Bin& bin) const {
    Eigen::RowVector3d image(0, 0, 0);
    for (Index d = 0; d < 3; ++d) {
      const auto bins = static_cast<Index>(axes_[d].bins);
      if (axes_[d].periodic && (bin[d] < 0 || bin[d] >= bins)) {
        const Index cells = bin[d] / bins - (bin[d] % bins < 0 ? 1 : 0);
        bin[d] -= cells * bins;
        image[d] = static_cast<double>(cells);
      }
    }
    return image;
  }

  Index bucket_of(const Bin& bin) const {
    std::uint64_t hash = 0;
    for (const Index along : bin) {
      hash = ((hash ^ hash >> 32) + static_cast<std::uint64_t>(along)) * 0x9E3779B97F4A7C15;
    }
    return static_cast<Index>(hash >> hash_shift_);
  }

  template <class Visit>
  void visit_bin(const Atom& own, Bin bin, const Visit& visit) const {
    const Eigen::RowVector3d image = wrap(bin);
    const Eigen::RowVector3d center = own.place - image * basis_;
    const Index bucket = bucket_of(bin);
    for (Index at = starts_[bucket]; at < starts_[bucket + 1]; ++at) {
      const Atom& other = sorted_[at];
      const double squared = (other.place - center).squaredNorm();
      // Bins may share a bucket, and an atom counts only in its own.
      if (squared < squared_reach_ && other.bin == bin &&
          (other.number != own.number || !image.isZero(0))) {
        // From whole numbers, so that it has the same bits wherever the atoms were wrapped to.
        const Eigen::RowVector3d cells = image + own.cells - other.cells;
        visit(other.number, cells * basis_, squared);
      }
    }
  }

  Eigen::Matrix3d basis_ = Eigen::Matrix3d::Identity();
  Eigen::Matrix3d inverse_ = Eigen::Matrix3d::Identity();
  std::array<Axis, 3> axes_{};
  double squared_reach_ = 0;
  int hash_shift_ = 63;
  Buffer<Atom> atoms_;
  Buffer<Atom> sorted_;
  Buffer<Index> starts_;
};

}  // namespace graphonet::detail
