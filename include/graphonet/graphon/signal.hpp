#pragma once

#include <concepts>
#include <graphonet/graphon/graphon.hpp>
#include <type_traits>

namespace graphonet {

/// A function X of a position u in [0, 1] that returns a number, or an Eigen vector of features.
template <class X>
concept GraphonSignal =
    std::invocable<const X&, double> &&
    (std::is_arithmetic_v<std::remove_cvref_t<std::invoke_result_t<const X&, double>>> ||
     detail::EigenDense<std::remove_cvref_t<std::invoke_result_t<const X&, double>>>);

/// The signal whose row i is X(latents[i]): nodes × features. Throws, giving u, on a value that is
/// not finite or whose length differs from the first.
template <Real T = float, GraphonSignal X>
Matrix<T> sample_signal(const X& signal, const Vector<double>& latents) {
  const auto features = [&](double u) {
    detail::require_position(u);
    if constexpr (detail::EigenDense<std::remove_cvref_t<decltype(signal(u))>>) {
      return typename std::remove_cvref_t<decltype(signal(u))>::PlainObject(signal(u));
    } else {
      return Eigen::Matrix<double, 1, 1>(static_cast<double>(signal(u)));
    }
  };
  Matrix<T> values(0, latents.size() == 0 ? features(0.5).size() : 0);
  for (Index i = 0; i < latents.size(); ++i) {
    const auto row = features(latents[i]);
    if (i == 0) {
      values.resize(latents.size(), row.size());
    }
    detail::require(row.size() == values.cols() && (row.rows() == 1 || row.cols() == 1),
                    "the graphon signal is ", row.rows(), " x ", row.cols(), " at u = ", latents[i],
                    "; it must be a vector of length ", values.cols());
    for (Index j = 0; j < row.size(); ++j) {
      values(i, j) = static_cast<T>(row.data()[j]);
      detail::require(detail::is_finite(values(i, j)), "the graphon signal is ", values(i, j),
                      " at u = ", latents[i], "; it must be finite");
    }
  }
  return values;
}

}  // namespace graphonet
