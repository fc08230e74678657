#include <cmath>
#include <fstream>
#include <string>
#include <support/memory.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace graphonet::examples {
namespace {

double high_water_mark() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == "VmHWM:" && status >> kibibytes) {
      return kibibytes * 1024 / 1e6;
    }
  }
  return std::nan("");
}

double reset_high_water_mark() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  const bool is_reset = (std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good();
  return is_reset ? high_water_mark() : std::nan("");
}

}  // namespace

MemoryWatch::MemoryWatch() : start_(reset_high_water_mark()) {}

double MemoryWatch::peak() const { return high_water_mark() - start_; }

}  // namespace graphonet::examples
