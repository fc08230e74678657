// libFuzzer's entry point. The variable GRAPHONET_FUZZ names the harness.

#include <cstdint>
#include <fuzz/harness.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace graphonet;
  static const test::Folder folder;
  static const char* const name = std::getenv("GRAPHONET_FUZZ");
  fuzz::check(name != nullptr && fuzz::harnesses().contains(name),
              "GRAPHONET_FUZZ names a harness");
  fuzz::accepts(
      [&] { fuzz::harnesses().at(name)({reinterpret_cast<const char*>(data), size}, folder); });
  return 0;
}
