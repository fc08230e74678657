#pragma once

#include <array>
#include <graphonet/nn/layers/activations.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <graphonet/nn/layers/radial.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <string>

namespace graphonet {

/// Blocks that give each feature of a node a number s and a vector v, which turns as the atoms do
/// (Schütt, Unke and Gastegger, "Equivariant Message Passing for the Prediction of Tensorial
/// Properties and Molecular Spectra", 2021). The input is s, v starts at 0, and the output is s.
/// The edge features must be the edges' vectors, of length r and direction u. A block does this:
///
///     m_k = φ_k(s_j) ∘ ([`BesselBasis`(r), 1]·W_k) · `CosineCutoff`(r)/4    for each edge j → i
///     s_i += Σ m_scalar,   v_i += Σ (m_along · u + m_kept ∘ v_j)
///     a = v·A,   b = v·B,   h = [s, |b|]
///     s += ψ_scalar(h) + ψ_both(h) ∘ ⟨a, b⟩,   v += ψ_gate(h) ∘ a
///
/// The φ share a hidden layer with `Silu`, and so do the ψ. Block k has the parameters of
/// "k.message", "k.message.scalar", "k.filter.scalar", "k.a", "k.update", "k.update.gate" and so
/// on. The first has no "kept", and the last no "gate", which would have no effect.
struct Painn {
  Index blocks = 3;   ///< At least 1.
  Index bases = 20;   ///< At least 1.
  double cutoff = 5;  ///< Positive.

  /// See `ComposedLayer`.
  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    detail::require_positive("Painn", "blocks", blocks);
    const Value<T> r = detail::edge_lengths("Painn", builder);
    const Value<T> fade = 0.25 * builder.apply(CosineCutoff{cutoff}, r);
    const Value<T> basis = builder.apply("basis", BesselBasis{bases, cutoff}, r);
    State<T> state{builder, concat(basis * fade, fade), builder.edge_features() * (1 / r), x};
    for (Index block = 0; block < blocks; ++block) {
      state.pass_messages(std::to_string(block) + ".");
      state.update(std::to_string(block) + ".", block + 1 == blocks);
    }
    return state.s;
  }

 private:
  template <Real T>
  struct State {
    Builder<T>& builder;
    Value<T> radial;
    Value<T> direction;
    Value<T> s;
    std::array<Value<T>, 3> v{};  ///< Empty while it is 0.

    Value<T> linear(const std::string& name, const Value<T>& x, bool bias = true) {
      return builder.apply(name, Linear{s.width(), bias}, x);
    }

    void pass_messages(const std::string& block) {
      const Value<T> hidden = builder.apply(Silu{}, linear(block + "message", s));
      const auto sent = [&](const char* part) { return linear(block + "message." + part, hidden); };
      const auto filter = [&](const char* part) {
        return linear(block + "filter." + part, radial, false);
      };
      // All that is done on the nodes comes first, so that the work on the edges is one pass.
      const Value<T> scalar = sent("scalar");
      const Value<T> along = sent("along");
      std::array<Value<T>, 3> kept;
      for (Index axis = 0; v[0] && axis < 3; ++axis) {
        kept[axis] = sent("kept") * v[axis];
      }
      const Value<T> received = aggregate(at_source(scalar) * filter("scalar"), Aggregation::sum);
      const Value<T> length = at_source(along) * filter("along");
      std::array<Value<T>, 3> moved;
      for (Index axis = 0; axis < 3; ++axis) {
        const Value<T> message = length * slice(direction, axis, 1);
        moved[axis] = aggregate(v[0] ? message + at_source(kept[axis]) * filter("kept") : message,
                                Aggregation::sum);
      }
      s = s + received;
      for (Index axis = 0; axis < 3; ++axis) {
        v[axis] = v[axis] ? v[axis] + moved[axis] : moved[axis];
      }
    }

    void update(const std::string& block, bool is_last) {
      std::array<Value<T>, 3> a;
      std::array<Value<T>, 3> b;
      for (Index axis = 0; axis < 3; ++axis) {
        a[axis] = linear(block + "a", v[axis], false);
        b[axis] = linear(block + "b", v[axis], false);
      }
      const auto inner = [](const auto& p, const auto& q) {
        return p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
      };
      const Value<T> hidden =
          builder.apply(Silu{}, linear(block + "update", concat(s, sqrt(inner(b, b) + 1e-8))));
      s = s + linear(block + "update.scalar", hidden);
      s = s + linear(block + "update.both", hidden) * inner(a, b);
      for (Index axis = 0; !is_last && axis < 3; ++axis) {
        v[axis] = v[axis] + linear(block + "update.gate", hidden) * a[axis];
      }
    }
  };
};

}  // namespace graphonet
