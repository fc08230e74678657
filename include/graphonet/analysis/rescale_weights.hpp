#pragma once

#include <graphonet/analysis/detail/oversmoothing/rescaler.hpp>
#include <optional>
#include <type_traits>

namespace graphonet {
/// `parameters`, with each weight matrix and its bias multiplied by a number so that the signal
/// holds its size on the graph and input of `batch` (after Mishkin and Matas, "All You Need Is a
/// Good Init", 2016). The entries of each product, once its layer has shifted it and added
/// its other terms, get the root mean square `size`.
/// Within one of B residual branches they get `size`/B, so that all together add no more than that.
/// By default `size` is what gives the first block's output the norm of the input, but at most 1.
///
/// It is for fresh parameters, before training, and costs a few forward passes. Left as they are: a
/// classifier at the end, a weight that is frozen or was used before, a product that is 0 or
/// overflows, a weight that is computed from others, as that of `Gcn2` with a `theta` is, and a
/// hand-written layer whose output hardly follows its weights. Throws unless `size` is positive and
/// finite, and as `report_oversmoothing` does.
template <Real T>
[[nodiscard]] Vector<T> rescale_weights(const Model<T>& model, const Vector<T>& parameters,
                                        const std::type_identity_t<Batch<T>>& batch,
                                        std::optional<double> size = {}) {
  return detail::Rescaler<T>(model, parameters).run(batch, size);
}

}  // namespace graphonet
