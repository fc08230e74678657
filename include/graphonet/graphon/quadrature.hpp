#pragma once

#include <graphonet/graphon/detail/quadrature_rule.hpp>
#include <graphonet/graphon/latents.hpp>
#include <graphonet/shift/any_shift.hpp>
#include <graphonet/shift/normalize.hpp>
#include <vector>

namespace graphonet {

/// What a quadrature must attend to besides its graphon.
struct QuadratureOptions {
  /// Positions in [0, 1] where a signal jumps or has a kink. Panels end there too.
  std::vector<double> breaks{};
  /// Positions in [0, 1] at which to read outputs. They become the last nodes, with weight 0: they
  /// hear all the others and change none.
  Vector<double> probes{};
};

/// A graphon's operator (T·X)(u) = ∫ W(u, v)·X(v) dv as a `Shift`: S(i, j) = W(uᵢ, uⱼ)·wⱼ on nodes
/// uᵢ of weights wᵢ, with a small correction to S(i, i) for a kink of W on the diagonal. A model
/// that runs on it is the graphon neural network. It never changes, and copies share its matrix.
template <Real T = float>
class Quadrature {
 public:
  /// The type of the signals.
  using Scalar = T;

  /// The number of nodes, probes included.
  Index size() const { return latents_.size(); }
  /// Each node's position in [0, 1]: increasing, and then the probes.
  const Vector<double>& latents() const& { return latents_; }
  /// The same of a temporary, as a copy.
  Vector<double> latents() const&& { return latents(); }
  /// wᵢ, so that ∫ f ≈ Σ wᵢ·f(uᵢ). They sum to 1, and belong in `Batch::weights`.
  const Vector<double>& weights() const& { return weights_; }
  /// The same of a temporary, as a copy.
  Vector<double> weights() const&& { return weights(); }

  /// 0: a graphon has no loops, and nor have its samples. S(i, i) stands for the nodes near uᵢ, so
  /// a layer that removes loops keeps it, and one that adds loops adds to it.
  T loop_weight(Index /*node*/) const { return 0; }

  /// Throws. A layer that counts edges would take each node for one neighbour, whatever W and the
  /// weights are, and so compute something that no sampled graph comes near.
  Graph<T> to_graph() const {
    detail::fail(
        "a graphon has no edges to list, so attention, edge dropout and layers that ignore "
        "weights cannot run on its quadrature; sample a graph instead");
  }

  /// y = S·x, unchecked: see `Shift`.
  void apply(ConstView<T> x, View<T> y) const { shift_.apply(x, y); }
  /// y = Sᵀ·x, unchecked: see `Shift`.
  void apply_transposed(ConstView<T> x, View<T> y) const { shift_.apply_transposed(x, y); }

  /// \cond
  static constexpr bool undirected = true;

  Quadrature(const detail::Kernel& kernel, const detail::QuadratureRule& rule,
             const Vector<double>& probes = {});

  const Vector<double>& node_weights(detail::ShiftHook /*hook*/) const { return weights_; }
  Graph<T> quadrature_entries(detail::ShiftHook /*hook*/) const;
  /// \endcond

 private:
  Matrix<T> tabulate(const detail::Kernel& kernel, const detail::QuadratureRule& rule) {
    constexpr Index limit = 16'384;
    detail::require(size() <= limit, "a quadrature of ", size(), " nodes is past the limit of ",
                    limit, "; it has at least one between each two breaks");
    Matrix<T> s = Matrix<T>::Zero(size(), size());
    plain_diagonal_.resize(size());
    detail::parallel_ranges(size(), 16 * rule.size(), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const double u = latents_[i];
        for (Index j = 0; j < std::min(i, rule.size()); ++j) {
          const double value = kernel.value(u, latents_[j]);
          s(i, j) = static_cast<T>(value * weights_[j]);
          s(j, i) = static_cast<T>(value * weights_[i]);
        }
        const double own = kernel.value(u, u) * weights_[i];
        plain_diagonal_[i] = static_cast<T>(own);
        s(i, i) = static_cast<T>(own + rule.diagonal_correction(kernel, u));
      }
    });
    return s;
  }

  Vector<double> latents_;
  Vector<double> weights_;
  /// W(uᵢ, uᵢ)·wᵢ, without the correction, which may be negative. Empty if S is sparse.
  Vector<T> plain_diagonal_;
  AnyShift<T> shift_;
};

/// \cond
template <Real T>
Quadrature<T>::Quadrature(const detail::Kernel& kernel, const detail::QuadratureRule& rule,
                          const Vector<double>& probes)
    : latents_(rule.size() + probes.size()), weights_(Vector<double>::Zero(size())) {
  detail::require_latents(probes);
  latents_.head(rule.size()) = rule.latents();
  latents_.tail(probes.size()) = probes;
  weights_.head(rule.size()) = rule.weights();
  if (kernel.adjacency != nullptr && kernel.adjacency->size() == size()) {
    shift_ = detail::divided(*kernel.adjacency, static_cast<double>(size()));
  } else {
    shift_ = DenseShift<T>(tabulate(kernel, rule));
  }
}

template <Real T>
Graph<T> Quadrature<T>::quadrature_entries(detail::ShiftHook /*hook*/) const {
  constexpr Index limit = 4'096;
  const bool dense = plain_diagonal_.size() > 0;
  detail::require(
      !dense || size() <= limit,
      "a layer that sends messages along edges needs one for each pair of a quadrature's ", size(),
      " nodes, which is refused past ", limit, "; use fewer nodes");
  const Graph<T> shift = shift_.to_graph();
  const detail::Csr<T>& in = detail::rows(shift);
  detail::Csr<T> out;
  out.reserve(size(), in.entries() + size());
  const auto put = [&](Index column, T weight) {
    if (weight != 0) {
      out.push(column, weight);
    }
  };
  for (Index row = 0; row < size(); ++row) {
    const Index end = in.offsets[row + 1];
    Index entry = in.offsets[row];
    for (; entry < end && in.columns[entry] < row; ++entry) {
      put(in.columns[entry], in.weights[entry]);
    }
    if (dense) {
      put(row, plain_diagonal_[row]);
      entry += entry < end && in.columns[entry] == row ? 1 : 0;
    }
    for (; entry < end; ++entry) {
      put(in.columns[entry], in.weights[entry]);
    }
    out.end_row();
  }
  return detail::graph_of(std::move(out));
}
/// \endcond

/// The operator of `w` on about `nodes` Gauss–Legendre nodes, in panels that end at its breaks.
/// There is at least one node between each two breaks, and that one is exact for a block graphon
/// and signals that are constant on its blocks. `refine` finds how many others need.
///
/// Throws if `nodes` is not positive, past 16,384 nodes (but for one node on each step of an
/// `InducedGraphon`, which stays sparse), on a position outside [0, 1] and, giving u and v, if W is
/// NaN, outside [0, 1] or not symmetric.
template <Real T = float, Graphon W>
Quadrature<T> quadrature(const W& w, Index nodes, const QuadratureOptions& options = {}) {
  const detail::Kernel kernel = detail::kernel_of(w);
  return Quadrature<T>(kernel, {detail::joined_breaks(kernel.breaks, options.breaks), nodes},
                       options.probes);
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(Quadrature)
