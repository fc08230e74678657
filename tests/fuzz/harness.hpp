#pragma once

#include <cstdio>
#include <cstdlib>
#include <graphonet/core/error.hpp>
#include <map>
#include <string>
#include <string_view>
#include <support/files.hpp>

namespace graphonet::fuzz {

/// Feeds `input` to a parser, through files in `folder`. Only `Error` may come out of it.
using Harness = void (*)(std::string_view input, const test::Folder& folder);

/// Every harness by its name, which is also that of its folder under `seeds/`.
inline std::map<std::string, Harness>& harnesses() {
  static std::map<std::string, Harness> all;
  return all;
}

/// For `const bool known = enrol("name", harness);` at namespace scope.
inline bool enrol(const std::string& name, Harness harness) {
  return harnesses().emplace(name, harness).second;
}

/// Stops the run, and so saves the input, unless `promise` `holds`.
inline void check(bool holds, const char* promise) {
  if (!holds) {
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
  }
}

/// Calls `read`, and says whether it accepted its input.
template <class Read>
bool accepts(const Read& read) {
  try {
    read();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Cuts off and returns `input` up to the first `mark`.
inline std::string_view take_until(std::string_view& input, char mark) {
  const std::string_view head = input.substr(0, input.find(mark));
  input.remove_prefix(std::min(input.size(), head.size() + 1));
  return head;
}

}  // namespace graphonet::fuzz
