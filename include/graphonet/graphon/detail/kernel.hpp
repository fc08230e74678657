#pragma once

#include <algorithm>
#include <functional>
#include <graphonet/graphon/graphon.hpp>
#include <graphonet/graphon/induced.hpp>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A symmetric function on [0, 1]² of either sign: a graphon, or the difference of two. Its type is
/// erased, so that what integrates it is compiled once. It borrows its graphons.
struct Kernel {
  std::function<double(double, double)> value{};
  std::vector<double> breaks{};
  bool is_step = false;  ///< Whether it is constant between its breaks.
  /// Set for an induced graphon, which is then integrated without an n × n matrix.
  const Graph<double>* adjacency = nullptr;
};

/// The breaks of both lists. Two that differ only by rounding count as one.
inline std::vector<double> joined_breaks(std::vector<double> breaks,
                                         const std::vector<double>& more) {
  for (const double u : more) {
    require_position(u);
    breaks.push_back(u);
  }
  std::sort(breaks.begin(), breaks.end());
  const auto same = [](double kept, double next) { return next - kept <= 1e-14 * next; };
  breaks.erase(std::unique(breaks.begin(), breaks.end(), same), breaks.end());
  breaks.back() = 1;
  return breaks;
}

template <Graphon W>
Kernel kernel_of(const W& w) {
  Kernel kernel{.value = [&w](double u, double v) { return checked_value(w, u, v); },
                .breaks = breaks_of(w),
                .is_step = is_constant_between_breaks(w)};
  if constexpr (std::same_as<W, InducedGraphon>) {
    kernel.adjacency = &w.adjacency();
  }
  return kernel;
}

/// a − b.
inline Kernel difference(const Kernel& a, const Kernel& b) {
  return {.value = [f = a.value, g = b.value](double u, double v) { return f(u, v) - g(u, v); },
          .breaks = joined_breaks(a.breaks, b.breaks),
          .is_step = a.is_step && b.is_step};
}

/// map(kernel(u, v)).
inline Kernel mapped(const Kernel& kernel, double (*map)(double)) {
  return {.value = [f = kernel.value, map](double u, double v) { return map(f(u, v)); },
          .breaks = kernel.breaks,
          .is_step = kernel.is_step};
}

}  // namespace graphonet::detail
