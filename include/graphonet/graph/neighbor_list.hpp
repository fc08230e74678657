#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graphonet/core/capacity.hpp>
#include <graphonet/graph/cell.hpp>
#include <graphonet/graph/detail/csr.hpp>
#include <graphonet/graph/detail/image_search.hpp>
#include <limits>
#include <span>
#include <tuple>

namespace graphonet {

/// The directed pairs of atoms that are closer than a cutoff, through the walls of a periodic cell
/// too. In a narrow cell two atoms make a pair for each image, and an atom pairs with its own
/// images. Atoms may lie outside the cell. Time and memory are linear in atoms plus pairs.
class NeighborList {
 public:
  /// A search keeps the candidates within `cutoff + skin`, and serves until an atom has moved by
  /// half the skin. The skin changes neither the pairs nor their order. Throws unless the cutoff is
  /// positive and the skin is not negative.
  explicit NeighborList(double cutoff, double skin = 0) : cutoff_(cutoff), skin_(skin) {
    detail::require(detail::is_within(cutoff, 1e-50, 1e50), "the cutoff is ", cutoff,
                    "; it must be positive, from 1e-50 to 1e50");
    detail::require(detail::is_within(skin, 0, 1e50), "the skin is ", skin,
                    "; it must not be negative, nor over 1e50");
  }

  /// Allocates now all that `update` needs for `capacity.nodes` atoms and `capacity.entries` pairs
  /// within the cutoff, and makes it throw past that instead of allocating. It adds room for the
  /// skin, and a search that finds the skin too crowded goes without one. The list is empty until
  /// the next update. A copy of the list must reserve for itself.
  void reserve(const Capacity& capacity) {
    detail::begin_reserving(capacity);
    detail::require_node_count(capacity.nodes);
    detail::require(capacity.entries / detail::max_images <= capacity.nodes, "cannot reserve for ",
                    capacity.entries, " pairs of ", capacity.nodes, " atoms; the limit is ",
                    detail::max_images, " for each atom");
    forget();
    // The neighbours in a crystal come in shells, so the ratio of the volumes is not enough.
    const double growth = 1.5 * std::pow(std::min(1 + skin_ / cutoff_, 3.0), 3);
    room_ =
        static_cast<Index>(growth * static_cast<double>(capacity.entries)) + 16 * capacity.nodes;
    candidates_.reserve(room_);
    images_.reserve(capacity.nodes);
    searched_at_.reserve(3 * capacity.nodes);
    make_room_for_pairs(capacity.entries);
    capacity_ = capacity;
  }

  /// Lists the pairs of `positions`, which is atoms × 3. Throws, and leaves the list empty:
  /// - if a coordinate of an atom or of the cell is not finite, or is over 10⁹ cutoffs;
  /// - if the vectors of the periodic axes are zero or linearly dependent;
  /// - if two atoms, or their images, are closer than 10⁻⁶ cutoffs;
  /// - if over 100,000 images of the cell, or neighbours of one atom, lie within `cutoff + skin`;
  /// - past the reserved capacity.
  void update(ConstView<double> positions, const Cell& cell) {
    size_ = 0;
    detail::require(positions.cols() == 3 || positions.rows() == 0, "the positions are ",
                    positions.rows(), " x ", positions.cols(), "; they must have 3 columns");
    detail::require_node_count(positions.rows());
    detail::require_capacity(positions.rows(), capacity_.nodes, "atoms", "nodes");
    const Eigen::Matrix<double, 3, 3, Eigen::RowMajor> vectors = cell.vectors;
    require_coordinates(positions, "a position");
    require_coordinates({vectors.data(), 3, 3}, "the cell");
    if (!candidates_serve(positions, cell)) {
      search(positions, cell);
    }
    list_pairs(positions);
  }

  /// The number of directed pairs: two atoms that are near each other count twice.
  Index size() const { return size_; }

  /// The sources of all the pairs and then their targets, 2 · `size()` numbers, until the next
  /// update. The pairs are in order of target, and then of source.
  std::span<const std::int64_t> ends() const {
    return {ends_.data(), static_cast<std::size_t>(2 * size_)};
  }

  /// `size()` × 3, until the next update: position(source) + n · cell.vectors − position(target),
  /// where n is the three whole numbers that name the source's image.
  ConstView<double> vectors() const { return {vectors_.data(), size_, 3}; }

  /// How many updates had to search anew. The first does, and so does any with another cell or
  /// another number of atoms.
  Index searches() const { return searches_; }

  /// Every pair is closer than this.
  double cutoff() const { return cutoff_; }

 private:
  struct Candidate {
    detail::NodeId target;
    detail::NodeId source;
    std::array<double, 3> shift;

    bool operator<(const Candidate& other) const {
      return std::tie(source, shift[0], shift[1], shift[2]) <
             std::tie(other.source, other.shift[0], other.shift[1], other.shift[2]);
    }
  };

  static constexpr Index unlimited = std::numeric_limits<Index>::max();
  /// In cutoffs. Up to there, rounding moves an atom by far less than a search's `margin`.
  static constexpr double farthest = 1e9;
  static constexpr double margin = 1 + 1e-5;

  void forget() {
    size_ = 0;
    leeway_ = -1;
  }

  void require_coordinates(const ConstView<double>& values, const char* what) const {
    detail::require_finite(values, what);
    for (Index i = 0; i < values.size(); ++i) {
      detail::require(std::abs(values.data()[i]) <= farthest * cutoff_, what, " is ",
                      values.data()[i], " at row ", i / 3, ", column ", i % 3, "; the limit is ",
                      farthest, " times the cutoff");
    }
  }

  void require_apart(Index target, Index source, double squared) const {
    if (squared < 1e-12 * cutoff_ * cutoff_) {
      detail::fail("atoms ", target, " and ", source, " are on top of each other",
                   cell_.is_periodic() ? ", directly or through the cell's boundary" : "",
                   ": their distance is ", std::sqrt(squared));
    }
  }

  bool candidates_serve(const ConstView<double>& positions, const Cell& cell) const {
    if (leeway_ < 0 || positions.size() != std::ssize(searched_at_) ||
        cell.vectors != cell_.vectors || cell.periodic != cell_.periodic) {
      return false;
    }
    const ConstView<double> before(searched_at_.data(), positions.rows(), 3);
    return positions.rows() == 0 ||
           (positions - before).rowwise().squaredNorm().maxCoeff() <= leeway_ * leeway_;
  }

  void search(const ConstView<double>& positions, const Cell& cell) {
    forget();
    cell_ = cell;
    searched_at_.assign(positions.data(), positions.data() + positions.size());
    const bool skin_fits = find_candidates(positions, cutoff_ + skin_) <= room_;
    if (!skin_fits) {
      if (const Index count = find_candidates(positions, cutoff_); count > room_) {
        detail::require_capacity(count, capacity_.entries, "pairs", "entries");
      }
    }
    leeway_ = skin_fits ? skin_ / 2 : 0;
    ++searches_;
  }

  /// Returns how many there are, which may be more than there was room to keep.
  Index find_candidates(const ConstView<double>& positions, double reach) {
    images_.prepare(positions, cell_, reach * margin);
    candidates_.clear();
    Index count = 0;
    for (detail::NodeId target = 0; target < positions.rows(); ++target) {
      const Index first = count;
      images_.for_each_near(
          target, [&](Index source, const Eigen::RowVector3d& shift, double squared) {
            require_apart(target, source, squared);
            detail::require(count - first < detail::max_images, "atom ", target, " has over ",
                            detail::max_images, " neighbours, which is the limit; are the ",
                            "positions, the cell and the cutoff in the same unit?");
            if (++count <= room_) {
              candidates_.push_back(
                  {target, static_cast<detail::NodeId>(source), {shift[0], shift[1], shift[2]}});
            }
          });
      // The bins depend on the skin and on when the search was made, and the order must not.
      std::sort(candidates_.begin() + std::min(first, room_), candidates_.end());
    }
    return count;
  }

  void make_room_for_pairs(Index pairs) {
    detail::ensure_size(ends_, 2 * pairs);
    detail::ensure_size(vectors_, 3 * pairs);
  }

  void list_pairs(const ConstView<double>& positions) {
    const Index most = std::min<Index>(std::ssize(candidates_), capacity_.entries);
    make_room_for_pairs(most);
    Index count = 0;
    for (const auto& [target, source, shift] : candidates_) {
      std::array<double, 3> vector{};
      double squared = 0;
      for (Index d = 0; d < 3; ++d) {
        // In this order, the pair the other way round gets exactly the opposite vector.
        vector[d] =
            (positions.data()[3 * Index{source} + d] - positions.data()[3 * Index{target} + d]) +
            shift[d];
        squared += vector[d] * vector[d];
      }
      require_apart(target, source, squared);
      if (squared >= cutoff_ * cutoff_) {
        continue;
      }
      if (count < most) {
        ends_[count] = source;
        ends_[most + count] = target;
        std::copy(vector.begin(), vector.end(), vectors_.begin() + 3 * count);
      }
      ++count;
    }
    detail::require_capacity(count, capacity_.entries, "pairs", "entries");
    if (count < most) {
      std::copy(ends_.begin() + most, ends_.begin() + most + count, ends_.begin() + count);
    }
    size_ = count;
  }

  double cutoff_;
  double skin_;
  Capacity capacity_{unlimited, unlimited};
  Index room_ = unlimited;  ///< For candidates.
  Index size_ = 0;
  Index searches_ = 0;
  double leeway_ = -1;  ///< How far an atom may be from `searched_at_`; negative before a search.
  Cell cell_;
  detail::ImageSearch images_;
  detail::Buffer<double> searched_at_;
  detail::Buffer<Candidate> candidates_;
  detail::Buffer<std::int64_t> ends_;
  detail::Buffer<double> vectors_;
};

}  // namespace graphonet
