#pragma once

#include <graphonet/core/types.hpp>
#include <numeric>
#include <vector>

namespace graphonet::detail {

/// 0 to `count` − 1.
inline std::vector<Index> counting_to(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), Index{0});
  return numbers;
}

}  // namespace graphonet::detail
