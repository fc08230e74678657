#pragma once

#include <graphonet/core/types.hpp>

#ifdef __linux__
#include <unistd.h>
#endif

namespace graphonet::detail {

/// In bytes. The defaults are small for today's processors, and serve where the system does not
/// say.
struct CacheSizes {
  Index own = Index{1} << 19;   ///< The second level, which a core has to itself.
  Index last = Index{1} << 24;  ///< The third, which cores share.
};

[[gnu::cold]] inline CacheSizes cache_sizes() {
  CacheSizes sizes;
#ifdef _SC_LEVEL2_CACHE_SIZE
  const Index own = ::sysconf(_SC_LEVEL2_CACHE_SIZE);
  const Index last = ::sysconf(_SC_LEVEL3_CACHE_SIZE);
  sizes = {own > 0 ? own : sizes.own, last > 0 ? last : sizes.last};
#endif
  return sizes;
}

}  // namespace graphonet::detail
