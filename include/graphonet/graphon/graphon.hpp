#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <graphonet/core/error.hpp>
#include <iterator>
#include <vector>

namespace graphonet {

/// A symmetric function W from [0, 1]² to [0, 1]: the chance of an edge between nodes at u and v.
/// Any callable `double(double, double)` that several threads may call at once will do. Three
/// members are optional:
///
///     std::vector<double> breaks() const;    // where W may jump in u or v: increasing, 0 to 1
///     bool constant_between_breaks() const;  // whether W is a block model on those intervals
///     double bound() const;                  // no value is larger: sparse samples then cost less
///
/// An interval holds its left end, and the last one also holds 1.
template <class W>
concept Graphon = requires(const W& w, double u) {
  { w(u, u) } -> std::convertible_to<double>;
};

namespace detail {

/// Throws, giving u and v, unless `value` = W(u, v) lies in [0, 1].
inline void require_probability(double value, double u, double v) {
  require(is_within(value, 0, 1), "the graphon is ", value, " at u = ", u, ", v = ", v,
          "; it must lie in [0, 1]");
}

/// Throws, giving u and v, unless `value` = W(u, v) and `mirrored` = W(v, u) are equal
/// probabilities. A formula may round differently in its two orders, even in `float`.
inline void require_symmetric_value(double value, double mirrored, double u, double v) {
  require_probability(value, u, v);
  require_probability(mirrored, v, u);
  require(std::abs(value - mirrored) <= 1e-6 * std::max(value, mirrored) + 1e-14,
          "the graphon is not symmetric: it is ", value, " at u = ", u, ", v = ", v, " but ",
          mirrored, " with the two exchanged");
}

/// W(u, v). Throws, giving u and v, if it is NaN, lies outside [0, 1] or differs from W(v, u).
template <Graphon W>
double checked_value(const W& w, double u, double v) {
  const double value = w(u, v);
  require_symmetric_value(value, w(v, u), u, v);
  return value;
}

inline void require_position(double u) {
  require(is_within(u, 0, 1), "the position is ", u, "; it must lie in [0, 1]");
}

/// `w.breaks()`, checked, or {0, 1} for a graphon that names none.
template <class W>
std::vector<double> breaks_of(const W& w) {
  if constexpr (requires { w.breaks(); }) {
    const auto& own = w.breaks();
    std::vector<double> breaks(std::begin(own), std::end(own));
    require(breaks.size() >= 2, "a graphon has ", breaks.size(), " breaks; it needs 0 and 1");
    require(breaks.front() == 0 && breaks.back() == 1, "a graphon's breaks run from ",
            breaks.front(), " to ", breaks.back(), "; they must run from 0 to 1");
    for (std::size_t i = 1; i < breaks.size(); ++i) {
      require(is_positive(breaks[i] - breaks[i - 1]), "a graphon's break ", breaks[i], " follows ",
              breaks[i - 1], "; they must increase");
    }
    return breaks;
  } else {
    return {0, 1};
  }
}

/// Whether `w` says that it is constant on each product of intervals between `breaks_of(w)`.
template <class W>
bool is_constant_between_breaks(const W& w) {
  if constexpr (requires { w.constant_between_breaks(); }) {
    return w.constant_between_breaks();
  } else {
    return false;
  }
}

/// The number of the interval between `breaks` that holds u.
inline Index interval_of(const std::vector<double>& breaks, double u) {
  // Bisection without branches: positions come in no order that a processor could predict.
  Index first = 0;
  for (Index count = std::ssize(breaks) - 1; count > 1; count -= count / 2) {
    first += breaks[first + count / 2] <= u ? count / 2 : 0;
  }
  return first;
}

}  // namespace detail
}  // namespace graphonet
