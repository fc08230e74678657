#pragma once

#include <array>
#include <cstdint>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/core/detail/philox.hpp>

// Sampling and dropout spend much of their time on random words. A compiler's vector form of
// `philox` shuffles its products back into 32-bit lanes after each round; here a word stays in the
// low half of a 64-bit lane throughout, which is where the multiplier reads it.
namespace graphonet::detail {

#ifdef __AVX2__

using WideWords = Pack<std::uint64_t>;

[[gnu::always_inline]] inline WideWords multiply_low_halves(WideWords a, std::uint64_t b) {
#ifdef __AVX512F__
  return WideWords(_mm512_maskz_mul_epu32(0xFF, __m512i(a), __m512i(WideWords{} + b)));
#else
  return WideWords(_mm256_mul_epu32(__m256i(a), __m256i(WideWords{} + b)));
#endif
}

/// The same words as `philox`, for a multiple of 16 lanes.
template <int Lanes>
std::array<std::uint32_t, 4UL * Lanes> philox_packs(std::uint64_t key, std::uint64_t stream,
                                                    std::uint64_t first) {
  static_assert(Lanes % 16 == 0);
  WideWords even{};
  for (int lane = 0; lane < lanes<std::uint64_t>; ++lane) {
    even[lane] = 2 * lane;
  }
  std::array<std::uint32_t, 4UL * Lanes> words;
  for (int lane = 0; lane < Lanes; lane += lanes<std::uint32_t>) {
    std::array<std::array<WideWords, 4>, 2> blocks;  // Of the even lanes, and of the odd ones.
#pragma GCC unroll 2
    for (int odd = 0; odd < 2; ++odd) {
      const WideWords counter = even + (first + lane + odd);
      blocks[odd] = {counter, counter >> 32, WideWords{} + stream, WideWords{} + (stream >> 32)};
    }
#pragma GCC unroll 10
    for (std::uint64_t round = 0; round < 10; ++round) {
#pragma GCC unroll 2
      for (auto& c : blocks) {
        const WideWords p0 = multiply_low_halves(c[0], 0xD2511F53);
        const WideWords p1 = multiply_low_halves(c[2], 0xCD9E8D57);
        c = {p1 >> 32 ^ (c[1] ^ (key + round * 0x9E3779B9)), p1,
             p0 >> 32 ^ (c[3] ^ ((key >> 32) + round * 0xBB67AE85)), p0};
      }
    }
#pragma GCC unroll 4
    for (int w = 0; w < 4; ++w) {
      store(words.data() + w * Lanes + lane,
            Pack<std::uint32_t>((blocks[0][w] & 0xFFFFFFFF) | blocks[1][w] << 32));
    }
  }
  return words;
}

#else

template <int Lanes>
std::array<std::uint32_t, 4UL * Lanes> philox_packs(std::uint64_t key, std::uint64_t stream,
                                                    std::uint64_t first) {
  return philox<Lanes>(key, stream, first);
}

#endif

/// Words 64·chunk to 64·chunk + 63 of a stream, drawn side by side in vector registers.
inline std::array<std::uint32_t, 64> random_words(std::uint64_t key, std::uint64_t stream,
                                                  std::uint64_t chunk) {
  return philox_packs<16>(key, stream, 16 * chunk);
}

}  // namespace graphonet::detail
