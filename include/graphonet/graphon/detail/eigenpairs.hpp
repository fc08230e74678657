#pragma once

#include <graphonet/graphon/detail/argsort.hpp>
#include <graphonet/graphon/detail/symmetric_form.hpp>
#include <graphonet/graphon/fourier.hpp>

namespace graphonet::detail {

/// The `count` eigenpairs of largest modulus of a symmetric operator, with unit vectors.
template <class = void>
Spectrum leading_eigenpairs(const AnyShift<double>& symmetric, Index count,
                            const IterationOptions& options);

}  // namespace graphonet::detail

#if GRAPHONET_NEEDS_BODIES
#include <graphonet/graphon/detail/eigen_search.hpp>
#endif

GRAPHONET_COMPILE_ONCE(detail::leading_eigenpairs)
