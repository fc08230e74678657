#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/reduce.hpp>
#include <numbers>
#include <vector>

// Functions of a distance r, which is one column, for models of atoms.
namespace graphonet {
namespace detail {

template <Real T>
void require_radial(const char* type, const Value<T>& r, double cutoff) {
  require(r.width() == 1, type, " takes one column of distances, not ", r.width());
  require(is_positive(cutoff), type, " has cutoff = ", cutoff, "; it must be positive");
}

/// The length of each edge, whose features must be its vector in space.
template <Real T>
Value<T> edge_lengths(const char* type, Builder<T>& builder) {
  const Value<T> vectors = builder.edge_features();
  require(vectors.width() == 3, type, " needs each edge's vector as its 3 features, but there are ",
          vectors.width());
  return sqrt(row_dot(vectors, vectors));
}

/// The row (`first`, `first` + 1, …) of `count` numbers.
template <Real T>
Value<T> counting_row(Builder<T>& builder, Index first, Index count) {
  const Value<T> one = builder.parameter({.name = "one", .center = 1, .trained = false});
  std::vector<Value<T>> numbers;
  for (Index k = first; k < first + count; ++k) {
    numbers.push_back(static_cast<double>(k) * one);
  }
  return concat(numbers);
}

}  // namespace detail

/// sin(kπr/cutoff)/r for k = 1 … count (Gasteiger, Groß and Günnemann, "Directional Message Passing
/// for Molecular Graphs", 2020). Its one parameter, `one`, is not trained.
struct BesselBasis {
  Index count = 20;   ///< The number of columns; at least 1.
  double cutoff = 5;  ///< Positive.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& r) const {
    detail::require_radial("BesselBasis", r, cutoff);
    detail::require_positive("BesselBasis", "count", count);
    return sin(std::numbers::pi / cutoff * r * detail::counting_row(builder, 1, count)) * (1 / r);
  }
};

/// exp(−(r/d − k)²/2) for k = 0 … count − 1, with d = cutoff/(count − 1): bells at equal distances
/// from 0 to the cutoff. Its one parameter, `one`, is not trained.
struct GaussianBasis {
  Index count = 50;   ///< The number of columns; at least 2.
  double cutoff = 5;  ///< Positive.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& r) const {
    detail::require_radial("GaussianBasis", r, cutoff);
    detail::require(count >= 2, "GaussianBasis has count = ", count, "; it must be at least 2");
    const Value<T> gap =
        static_cast<double>(count - 1) / cutoff * r - detail::counting_row(builder, 0, count);
    return exp(-0.5 * (gap * gap));
  }
};

/// (1 + cos(πr/cutoff))/2 up to the cutoff, and 0 past it (Behler and Parrinello, "Generalized
/// Neural-Network Representation of High-Dimensional Potential-Energy Surfaces", 2007). A message
/// that is multiplied by it leaves no jump in the energy or the forces when its edge goes.
struct CosineCutoff {
  double cutoff = 5;  ///< Positive.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& /*builder*/, const Value<T>& r) const {
    detail::require_radial("CosineCutoff", r, cutoff);
    return 0.5 * cos(std::numbers::pi / cutoff * clamp(r, 0, cutoff)) + 0.5;
  }
};

}  // namespace graphonet
