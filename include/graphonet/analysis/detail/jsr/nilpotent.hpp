#pragma once

// Rounding can never show that a joint spectral radius is 0, so that is decided in integers. It is
// 0 exactly when all products of n factors vanish, that is when S ← Σ AᵀSA takes I to 0 in n steps.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graphonet/analysis/detail/jsr/family.hpp>
#include <numeric>
#include <vector>

namespace graphonet::detail::jsr {

/// The number of binary places that the entries need.
inline int binary_places(const Family& family) {
  int places = 0;
  for (const Square& matrix : family.matrices) {
    for (const double entry : matrix.reshaped()) {
      while (std::fmod(entry, std::ldexp(1.0, -places)) != 0) {
        ++places;
      }
    }
  }
  return places;
}

/// The integer x · 2^places, modulo `modulus`, with its sign.
inline double residue(double x, int places, double modulus) {
  const int whole = std::min(places, 53 - binary_exponent(x));
  double rest = std::fmod(std::ldexp(x, whole), modulus);
  for (int left = places - whole; left > 0; left -= 30) {
    rest = std::fmod(std::ldexp(rest, std::min(left, 30)), modulus);
  }
  return rest;
}

inline bool vanishes_modulo(const Family& family, int places, double modulus, Budget& budget) {
  const Index n = family.size();
  const auto reduced = [&](const Square& m) -> Square {
    return m.unaryExpr([&](double x) { return std::fmod(x, modulus); });
  };
  const double work = 2 * Costs(n).product + 60 * static_cast<double>(n * n);
  std::vector<Square> residues;
  residues.reserve(family.count());
  for (const Square& matrix : family.matrices) {
    residues.emplace_back(matrix.unaryExpr([&](double x) { return residue(x, places, modulus); }));
  }
  Square s = Square::Identity(n, n);
  for (Index step = 0; step < n && !s.isZero(0); ++step) {
    Square sum = Square::Zero(n, n);
    for (const Square& a : residues) {
      if (!budget.spend(work)) {
        return false;
      }
      sum = reduced(sum + a.transpose() * reduced(s * a));
    }
    s = std::move(sum);
  }
  return s.isZero(0);
}

/// Whether the joint spectral radius is proven to be 0, for entries below 1 in modulus. An integer
/// is 0 if coprime moduli divide it whose product is larger than it can be.
inline bool is_nilpotent(const Family& family, Budget& budget) {
  // Sums of this many products of two residues are exact in `double`.
  constexpr Index largest_size = 8000;
  constexpr std::int64_t largest_modulus = 1 << 20;
  if (family.error > 0 || family.size() > largest_size) {
    return false;
  }
  const int places = binary_places(family);
  const auto n = static_cast<double>(family.size());
  double bits = 1 + n * (2 * places + std::log2(n * n * static_cast<double>(family.count())));
  std::vector<std::int64_t> used;
  for (std::int64_t modulus = largest_modulus - 3; modulus > 1 && bits > 0; --modulus) {
    if (std::ranges::all_of(used, [&](auto other) { return std::gcd(modulus, other) == 1; })) {
      if (!vanishes_modulo(family, places, static_cast<double>(modulus), budget)) {
        return false;
      }
      used.push_back(modulus);
      bits -= std::log2(static_cast<double>(modulus));
    }
  }
  return bits <= 0;
}

}  // namespace graphonet::detail::jsr
