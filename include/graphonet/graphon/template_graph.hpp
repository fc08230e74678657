#pragma once

#include <graphonet/graphon/graphon.hpp>
#include <graphonet/graphon/latents.hpp>
#include <graphonet/shift/dense_shift.hpp>

namespace graphonet {

/// The weighted graph S = A/n with A(i, j) = W(latents[i], latents[j]), loops included. Throws on a
/// latent outside [0, 1] and, giving u and v, if W is NaN, outside [0, 1] or not symmetric.
template <Real T = float, Graphon W>
DenseShift<T> template_graph(const W& w, const Vector<double>& latents) {
  detail::require_latents(latents);
  const Index n = latents.size();
  Matrix<T> shift(n, n);
  detail::parallel_ranges(n, 16 * n, [&](Index begin, Index end) {
    // Columns outermost, so that a range's rows and their mirror images both stay in cache.
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(begin, j); i < end; ++i) {
        shift(i, j) = shift(j, i) = static_cast<T>(
            detail::checked_value(w, latents[i], latents[j]) / static_cast<double>(n));
      }
    }
  });
  return DenseShift<T>(std::move(shift));
}

/// The same with node i at i / `nodes`. Also throws if `nodes` is negative.
template <Real T = float, Graphon W>
DenseShift<T> template_graph(const W& w, Index nodes) {
  return template_graph<T>(w, detail::draw_latents(LatentRule::grid, nodes, {}));
}

}  // namespace graphonet
