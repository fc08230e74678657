#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace graphonet::test {

/// A real data set, from the folder that GRAPHONET_DATA names. Tag a test that calls this
/// `[.data]`: CTest runs those apart, and reports them as skipped when the variable is not set.
inline std::filesystem::path data_file(const std::filesystem::path& name) {
  const char* folder = std::getenv("GRAPHONET_DATA");
  if (folder == nullptr) {
    throw std::runtime_error("GRAPHONET_DATA is not set");
  }
  return folder / name;
}

/// A file committed under `tests/`.
inline std::filesystem::path fixture(const std::filesystem::path& name) {
  return GRAPHONET_TESTS_DIR / name;
}

}  // namespace graphonet::test
