#pragma once

#include <fmt/core.h>

#include <graphonet/core/error.hpp>
#include <utility>

namespace graphonet::examples {

/// Throws an `Error` with the formatted message unless `condition` holds.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
  }
}

}  // namespace graphonet::examples
