#pragma once

#include <graphonet/cpu/detail/call.hpp>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

// The kernels of functions of one entry.
namespace graphonet::detail {

/// y = `f(x)`, pack by pack.
template <Real T, class Function>
[[gnu::always_inline]] inline void map_packs(const Call<T>& call, const Function& f) {
  const T* const x = call.input(0).data;
  write_row(call.output(), call.rows * call.width(), false, [&](auto at) { return f(at(x)); });
}

/// The same with each pack as an Eigen array. Every entry goes through the vector code, so its bits
/// do not depend on where it lies.
template <Real T, class Function>
[[gnu::always_inline]] inline void map_arrays(const Call<T>& call, const Function& f) {
  const T* const x = call.input(0).data;
  T* const y = call.output();
  const Index count = call.rows * call.width();
  for (Index first = 0; first < count; first += lanes<T>) {
    const Tail<T> tail(std::min(count - first, lanes<T>));
    const bool is_whole = first + lanes<T> <= count;
    Eigen::Array<T, lanes<T>, 1> chunk;
    store(chunk.data(), is_whole ? load(x + first) : tail.load(x + first));
    chunk = f(chunk);
    is_whole ? store(y + first, load(chunk.data())) : tail.store(y + first, load(chunk.data()));
  }
}

/// The setting `a` of the call's operation.
template <Real T>
T setting(const Call<T>& call) {
  return static_cast<T>(call.record->a);
}

template <Real T>
void compute(Is<"fill">, const Call<T>& call) {
  std::fill_n(call.output(), call.rows * call.width(), setting(call));
}

template <Real T>
void compute(Is<"affine">, const Call<T>& call) {
  const Pack<T> offset = splat(static_cast<T>(call.record->b));
  map_packs(call,
            [offset, scale = setting(call)](Pack<T> x) { return multiply_add(scale, x, offset); });
}

template <Real T>
void compute(Is<"pow">, const Call<T>& call) {
  if (setting(call) == -1) {  // As a number over a value is written.
    map_packs(call, [](Pack<T> x) { return 1 / x; });
  } else {
    map_arrays(call, [exponent = setting(call)](const auto& x) { return x.pow(exponent); });
  }
}

template <Real T>
void compute(Is<"exp">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.exp(); });
}

template <Real T>
void compute(Is<"expm1">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.expm1(); });
}

template <Real T>
void compute(Is<"log1p">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.log1p(); });
}

template <Real T>
void compute(Is<"log">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.log(); });
}

template <Real T>
void compute(Is<"sqrt">, const Call<T>& call) {
  map_packs(call, [](Pack<T> x) { return square_root<T>(x); });
}

template <Real T>
void compute(Is<"inverse">, const Call<T>& call) {
  map_packs(call, [](Pack<T> x) { return x == 0 ? Pack<T>{} : 1 / x; });
}

template <Real T>
void compute(Is<"abs">, const Call<T>& call) {
  map_packs(call, [](Pack<T> x) { return x > 0 ? x : 0 - x; });
}

template <Real T>
void compute(Is<"sin">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.sin(); });
}

template <Real T>
void compute(Is<"cos">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.cos(); });
}

template <Real T>
void compute(Is<"atan">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.atan(); });
}

template <Real T>
void compute(Is<"at_least">, const Call<T>& call) {
  map_packs(call, [floor = splat(setting(call))](Pack<T> x) { return x < floor ? floor : x; });
}

template <Real T>
void compute(Is<"clamp">, const Call<T>& call) {
  compute(Is<"at_least">{}, call);
}

template <Real T>
void compute(Is<"leaky_relu">, const Call<T>& call) {
  map_packs(call, [slope = setting(call)](Pack<T> x) { return x > 0 ? x : slope * x; });
}

template <Real T>
void compute(Is<"gate">, const Call<T>& call) {
  const Pack<T> floor = splat(setting(call));
  const Pack<T> slope = splat(static_cast<T>(call.record->b));
  write_row(call.output(), call.rows * call.width(), false,
            [=, g = call.input(0).data, y = call.input(1).data](auto at) {
              return at(g) * (at(y) > floor ? splat<T>(1) : slope);
            });
}

template <Real T>
void compute(Is<"tanh">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x.tanh(); });
}

template <Real T>
void compute(Is<"tanh_gradient">, const Call<T>& call) {
  write_row(call.output(), call.rows * call.width(), false,
            [g = call.input(0).data, y = call.input(1).data](auto at) {
              return at(g) * (1 - at(y) * at(y));
            });
}

template <Real T>
void compute(Is<"sigmoid">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return (T{1} + (-x).exp()).inverse(); });
}

template <Real T>
void compute(Is<"silu">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x / (T{1} + (-x).exp()); });
}

template <Real T>
void compute(Is<"elu">, const Call<T>& call) {
  map_arrays(call, [alpha = setting(call)](const auto& x) {
    return x.max(T{0}) + alpha * x.min(T{0}).expm1();
  });
}

/// Φ(x), the standard normal distribution function.
template <class Array>
auto normal_cdf(const Array& x) {
  using T = typename Array::Scalar;
  return T{0.5} * ((x * (std::numbers::sqrt2_v<T> / 2)).erf() + T{1});
}

template <Real T>
void compute(Is<"normal_cdf">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return normal_cdf(x); });
}

template <Real T>
void compute(Is<"gelu">, const Call<T>& call) {
  map_arrays(call, [](const auto& x) { return x * normal_cdf(x); });
}

}  // namespace graphonet::detail
