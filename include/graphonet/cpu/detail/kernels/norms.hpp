#pragma once

#include <algorithm>
#include <array>
#include <graphonet/cpu/detail/kernels/copies.hpp>

// The kernels of the norms. Most of a batch norm is plain arithmetic: see its definition.
namespace graphonet::detail {

/// Calls `body(row, z, 1/deviation)` for each row of the first input, where `z(at)` is a pack of
/// the standardised row. A row's steps each wait for the last, so several rows go through each step
/// together.
template <Real T, class Body>
void for_moments(const Call<T>& call, const Body& body) {
  const Index width = call.width();
  const T* const x = call.input(0).data;
  const T share = 1 / static_cast<T>(width);
  const auto epsilon = static_cast<T>(call.record->a);
  for (Index top = 0; top < call.rows; top += lanes<T>) {
    const Index count = std::min(lanes<T>, call.rows - top);
    const T* const first = x + top * width;
    std::array<T, lanes<T>> means{};
    std::array<T, lanes<T>> spreads{};
    for (Index i = 0; i < count; ++i) {
      means[i] = share * sum_row<T>(width, [&](auto at) { return at(first + i * width); });
    }
    for (Index i = 0; i < count; ++i) {
      spreads[i] = sum_row<T>(width, [own = first + i * width, mean = means[i]](auto at) {
        return (at(own) - mean) * (at(own) - mean);
      });
    }
    store(spreads.data(), 1 / square_root<T>(share * load(spreads.data()) + epsilon));
    for (Index i = 0; i < count; ++i) {
      body(
          top + i,
          [own = first + i * width, mean = means[i], inverse = spreads[i]](auto at) {
            return (at(own) - mean) * inverse;
          },
          spreads[i]);
    }
  }
}

template <Real T>
void compute(Is<"layer_norm">, const Call<T>& call) {
  const Index width = call.width();
  const T* const w = call.input_count() > 1 ? call.input(1).data : call.pass.ones.data();
  const T* const b = call.input_count() > 2 ? call.input(2).data : call.pass.zeros.data();
  T* const y = call.output();
  for_moments(call, [&](Index row, const auto& z, T /*inverse*/) {
    write_row(y + row * width, width, false, [&](auto at) { return z(at) * at(w) + at(b); });
  });
}

// See its definition.
template <Real T>
void compute(Is<"layer_norm_gradient">, const Call<T>& call) {
  const Index width = call.width();
  const T share = 1 / static_cast<T>(width);
  const T* const dy = call.input(1).data;
  const T* const w = call.input_count() > 2 ? call.input(2).data : call.pass.ones.data();
  T* const dx = call.output();
  for_moments(call, [&](Index row, const auto& z, T inverse) {
    const T* const g = dy + row * width;
    const T mean = share * dot(g, w, width);
    const T along = share * sum_row<T>(width, [&](auto at) { return at(g) * at(w) * z(at); });
    write_row(dx + row * width, width, false,
              [&](auto at) { return (at(g) * at(w) - mean - along * z(at)) * inverse; });
  });
}

template <Real T>
void compute(Is<"track_moments">, const Call<T>& call) {
  // A quadrature stands for infinitely many nodes, whose variance needs no correction for bias.
  constexpr double countless = 0x1p52;
  auto& moments = call.pass.statistics.moments()[call.record->first];
  call.map().shares();
  moments.count = call.map().is_weighted() ? countless : call.map().total(0);
  for (Index j = 0; j < call.width(); ++j) {
    moments.squares[j] = call.whole_input(0)(0, j) * moments.count;
    moments.mean[j] = call.whole_input(1)(0, j);
  }
  hand_on(call);
}

template <Real T>
void compute(Is<"check_sign">, const Call<T>& call) {
  const ConstView<T> x = call.whole_input(0);
  const bool is_variance = call.program.is_fixed(call.record->inputs[0]);
  for (Index k = 0; k < x.size(); ++k) {
    if (x.data()[k] < 0) {
      fail(call.layer_name(),
           is_variance ? ": the running variance of feature " : ": the degree of node ",
           is_variance ? k : k / call.pass.topology.batch(), " is ", x.data()[k],
           "; it must have a square root");
    }
  }
  hand_on(call);
}

}  // namespace graphonet::detail
