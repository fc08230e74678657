#pragma once

#include <cmath>
#include <cstring>
#include <graphonet/nn/layer.hpp>
#include <string>
#include <string_view>
#include <utility>

// Small steps that several layers share.
namespace graphonet::detail {

/// A matrix that starts uniform on ±√(6/(rows + cols)).
inline ParameterShape glorot(std::string name, Index rows, Index cols) {
  return {std::move(name), rows, cols, std::sqrt(6 / static_cast<double>(rows + cols))};
}

inline void require_share(std::string_view type, std::string_view field, double value) {
  require(is_within(value, 0, 1), type, " has ", field, " = ", value, "; it must lie in 0 to 1");
}

inline void require_finite_field(std::string_view type, std::string_view field, double value) {
  require(is_finite(value), type, " has ", field, " = ", value, "; it must be finite");
}

inline void require_above_zero(std::string_view type, std::string_view field, double value) {
  require(value > 0 && is_finite(value), type, " has ", field, " = ", value,
          "; it must be finite and positive");
}

/// The graph under the convention of the pass's layer.
template <Real T>
DerivedGraph<T>& graph_of(const Pass<T>& pass) {
  return *PassAccess::state(pass).graph;
}

/// The sum of a vector's lanes, by halves.
template <Real T, class Lanes>
[[gnu::always_inline]] inline T sum_lanes(const Lanes& whole) {
  if constexpr (sizeof(Lanes) == 16 && sizeof(T) == 8) {
    return whole[0] + whole[1];
  } else if constexpr (sizeof(Lanes) == 16) {
    const Lanes pairs = whole + __builtin_shufflevector(whole, whole, 2, 3, 2, 3);
    return pairs[0] + pairs[1];
  } else {
    using Half [[gnu::vector_size(sizeof(Lanes) / 2)]] = T;
    Half low;
    Half high;
    std::memcpy(&low, &whole, sizeof low);
    std::memcpy(&high, reinterpret_cast<const char*>(&whole) + sizeof low, sizeof high);
    return sum_lanes<T>(low + high);
  }
}

/// aᵀ·b, for rows too short to repay the set-up of Eigen's loops.
template <Real T>
[[gnu::always_inline]] inline T dot(const T* a, const T* b, Index width) {
  Pack<T> sum{};
  Index k = 0;
  for (; k + lanes<T> <= width; k += lanes<T>) {
    sum += load(a + k) * load(b + k);
  }
  if (k < width) {
    const Tail<T> tail(width - k);
    sum += tail.load(a + k) * tail.load(b + k);
  }
  return sum_lanes<T>(sum);
}

/// to += factor · from, for such rows.
template <Real T>
[[gnu::always_inline]] inline void add_scaled(T factor, const T* from, T* to, Index width) {
  Index k = 0;
  for (; k + lanes<T> <= width; k += lanes<T>) {
    store(to + k, load(to + k) + factor * load(from + k));
  }
  for (; k < width; ++k) {
    to[k] += factor * from[k];
  }
}

/// y = a·y + b·x.
template <Real T>
void blend(double a, View<T> y, double b, const ConstView<T>& x) {
  const auto own = static_cast<T>(a);
  const auto other = static_cast<T>(b);
  for_entries(1, [&](Array<T> to, ConstArray<T> from) { to = own * to + other * from; }, y, x);
}

/// Calls `body(row)` for each row of signals of `width` features.
template <class Body>
void for_rows(Index rows, Index width, const Body& body) {
  parallel_ranges(rows, width, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      body(row);
    }
  });
}

/// A signal as nodes × (batch · features).
template <Real T, class Signal>
Signal by_node(const Pass<T>& pass, Signal signal) {
  return {signal.data(), pass.nodes(), pass.batch() * signal.cols()};
}

/// Y = S·X·W + b with the narrower of X and Y shifted. It takes saved and scratch slot 0.
template <Real T>
class ShiftedMix {
 public:
  ShiftedMix(const Pass<T>& pass, Index weight) : pass_(pass), weight_(weight) {}

  void forward(const T* bias, View<T> y) const {
    const T* const w = pass_.parameter(weight_).data();
    if (mixes_first()) {
      const View<T> mixed = pass_.scratch(0, y.rows(), y.cols());
      mix_input(pass_, w, mixed);
      pass_.shift(const_view(mixed), y);
      if (bias != nullptr) {
        add_bias(bias, y);
      }
    } else {
      pass_.shift(pass_.input(), shifted());
      multiply<T>({const_view(shifted())}, w, y, kernel_scratch(pass_), {.bias = bias});
    }
  }

  /// Fills the gradients of W and X.
  void backward(const ConstView<T>& dy) const {
    const T* const w = pass_.parameter(weight_).data();
    T* const dw = pass_.gradient(weight_).data();
    if (mixes_first()) {
      const View<T> mixed = pass_.scratch(0, dy.rows(), dy.cols());
      pass_.shift_transposed(dy, mixed);
      mix_input_gradient(pass_, {const_view(mixed)}, dw);
      unmix_input(pass_, {const_view(mixed)}, w);
      return;
    }
    multiply_transposed<T>({const_view(shifted())}, {dy}, dw, kernel_scratch(pass_));
    if (pass_.needs_input_gradient()) {
      const View<T> unmixed = pass_.scratch(0, pass_.rows(), pass_.input_width());
      multiply<T>({dy}, w, unmixed, kernel_scratch(pass_), {.transpose = true});
      pass_.shift_transposed(const_view(unmixed), pass_.input_gradient());
    }
  }

 private:
  bool mixes_first() const {
    return pass_.parameter(weight_).cols() <= pass_.input_width() || has_sparse_input(pass_);
  }
  View<T> shifted() const { return pass_.saved(0, pass_.rows(), pass_.input_width()); }

  const Pass<T>& pass_;
  Index weight_;
};

}  // namespace graphonet::detail
