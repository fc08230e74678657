#pragma once

#include <array>
#include <cstdint>

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): random words as a function of a key and a
// position, so that any thread can draw any of them.
namespace graphonet::detail {

/// The blocks at counters (first + lane, stream). Word w of a block is at `w · Lanes + lane`.
template <int Lanes>
std::array<std::uint32_t, 4UL * Lanes> philox(std::uint64_t key, std::uint64_t stream,
                                              std::uint64_t first) {
  std::array<std::uint32_t, 4UL * Lanes> words;
  for (int lane = 0; lane < Lanes; ++lane) {
    auto c0 = static_cast<std::uint32_t>(first + lane);
    auto c1 = static_cast<std::uint32_t>((first + lane) >> 32);
    auto c2 = static_cast<std::uint32_t>(stream);
    auto c3 = static_cast<std::uint32_t>(stream >> 32);
    auto k0 = static_cast<std::uint32_t>(key);
    auto k1 = static_cast<std::uint32_t>(key >> 32);
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
      const std::uint64_t p0 = std::uint64_t{0xD2511F53} * c0;
      const std::uint64_t p1 = std::uint64_t{0xCD9E8D57} * c2;
      c0 = static_cast<std::uint32_t>(p1 >> 32) ^ c1 ^ k0;
      c1 = static_cast<std::uint32_t>(p1);
      c2 = static_cast<std::uint32_t>(p0 >> 32) ^ c3 ^ k1;
      c3 = static_cast<std::uint32_t>(p0);
      k0 += 0x9E3779B9;
      k1 += 0xBB67AE85;
    }
    words[lane] = c0;
    words[Lanes + lane] = c1;
    words[2 * Lanes + lane] = c2;
    words[3 * Lanes + lane] = c3;
  }
  return words;
}

}  // namespace graphonet::detail
