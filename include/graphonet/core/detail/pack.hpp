#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <graphonet/core/types.hpp>
#include <type_traits>

#ifdef __AVX__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// The kernels keep their sums in packs, the compiler's own vector type. Intrinsics are for what has
// no portable spelling: masked loads and stores, and a multiply-add that is sure to be fused.
namespace graphonet::detail {

template <class T, std::size_t Bytes = pack_bytes>
struct PackOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};

/// As many `T` as one vector register holds.
template <class T>
using Pack = typename PackOf<T>::Type;

template <class T>
inline constexpr Index lanes = pack_bytes / sizeof(T);

template <class T>
[[gnu::always_inline]] inline Pack<T> load(const T* from) {
  Pack<T> pack;
  std::memcpy(&pack, from, sizeof pack);
  return pack;
}

template <class T>
[[gnu::always_inline]] inline void store(T* to, Pack<T> pack) {
  std::memcpy(to, &pack, sizeof pack);
}

/// sum + factor·pack, rounded once if the processor can. Left to itself, g++ fuses the two in some
/// loops and not in others, and kernels that must agree in every bit would not.
template <Real T>
[[gnu::always_inline]] inline Pack<T> multiply_add(T factor, Pack<T> pack, Pack<T> sum) {
  const Pack<T> factors = factor - Pack<T>{};
#if defined(__AVX512F__)
  if constexpr (std::same_as<T, float>) {
    return _mm512_fmadd_ps(factors, pack, sum);
  } else {
    return _mm512_fmadd_pd(factors, pack, sum);
  }
#elif defined(__FMA__)
  if constexpr (std::same_as<T, float>) {
    return _mm256_fmadd_ps(factors, pack, sum);
  } else {
    return _mm256_fmadd_pd(factors, pack, sum);
  }
#elif defined(__aarch64__)
  if constexpr (std::same_as<T, float>) {
    return vfmaq_f32(sum, factors, pack);
  } else {
    return vfmaq_f64(sum, factors, pack);
  }
#else
  return sum + factors * pack;
#endif
}

/// The square root of each lane, correctly rounded. Eigen's is approximate, and flushes tiny
/// values.
template <Real T>
[[gnu::always_inline]] inline Pack<T> square_root(Pack<T> pack) {
#if defined(__AVX512F__)
  if constexpr (std::same_as<T, float>) {
    return _mm512_sqrt_ps(pack);
  } else {
    return _mm512_sqrt_pd(pack);
  }
#elif defined(__AVX__)
  if constexpr (std::same_as<T, float>) {
    return _mm256_sqrt_ps(pack);
  } else {
    return _mm256_sqrt_pd(pack);
  }
#else
  for (Index lane = 0; lane < lanes<T>; ++lane) {
    pack[lane] = std::sqrt(pack[lane]);
  }
  return pack;
#endif
}

/// Loads and stores the first `count` lanes of a pack, and touches no memory beyond them.
template <Real T>
class Tail {
 public:
  explicit Tail(Index count) : count_(count) {}

  [[gnu::always_inline]] Pack<T> load(const T* from) const {
#if defined(__AVX512F__)
    if constexpr (std::same_as<T, float>) {
      return _mm512_maskz_loadu_ps(mask(), from);
    } else {
      return _mm512_maskz_loadu_pd(mask(), from);
    }
#elif defined(__AVX__)
    if constexpr (std::same_as<T, float>) {
      return _mm256_maskload_ps(from, mask());
    } else {
      return _mm256_maskload_pd(from, mask());
    }
#else
    if (count_ == lanes<T>) {
      return detail::load(from);
    }
    Pack<T> pack{};
    for (Index lane = 0; lane < count_; ++lane) {
      pack[lane] = from[lane];
    }
    return pack;
#endif
  }

  [[gnu::always_inline]] void store(T* to, Pack<T> pack) const {
#if defined(__AVX512F__)
    if constexpr (std::same_as<T, float>) {
      _mm512_mask_storeu_ps(to, mask(), pack);
    } else {
      _mm512_mask_storeu_pd(to, mask(), pack);
    }
#else
    if (count_ == lanes<T>) {
      detail::store(to, pack);
      return;
    }
    // In pieces of fixed sizes: a loop over the lanes compiles to a slow general copy.
    Index done = 0;
#pragma GCC unroll 3
    for (Index piece = lanes<T> / 2; piece >= 1; piece /= 2) {
      if ((count_ & piece) != 0) {
        std::memcpy(to + done, reinterpret_cast<const char*>(&pack) + done * sizeof(T),
                    piece * sizeof(T));
        done += piece;
      }
    }
#endif
  }

 private:
#if defined(__AVX512F__)
  auto mask() const {
    return static_cast<std::conditional_t<sizeof(T) == 4, __mmask16, __mmask8>>((1U << count_) - 1);
  }
#elif defined(__AVX__)
  __m256i mask() const {
    const __m256 word = {0, 1, 2, 3, 4, 5, 6, 7};
    constexpr Index words_in_a_lane = sizeof(T) / 4;
    return __m256i(word < static_cast<float>(count_ * words_in_a_lane));
  }
#endif

  Index count_;
};

/// A run of `Packs` packs along a row, the last of them perhaps ragged. Loops over `pack` must be
/// unrolled, for a kernel's sums to stay in registers.
template <Real T, int Packs>
struct Tile {
  static constexpr int packs = Packs;
  Tail<T> tail;

  [[gnu::always_inline]] Pack<T> load(const T* row, int pack) const {
    return pack + 1 < Packs ? detail::load(row + pack * lanes<T>)
                            : tail.load(row + pack * lanes<T>);
  }
  [[gnu::always_inline]] void store(T* row, int pack, Pack<T> value) const {
    if (pack + 1 < Packs) {
      detail::store(row + pack * lanes<T>, value);
    } else {
      tail.store(row + pack * lanes<T>, value);
    }
  }
};

template <Real T, int Packs, class Body>
void call_with_tile(Index first, Index columns, const Body& body) {
  if (columns > (Packs - 1) * lanes<T>) {
    body(Tile<T, Packs>{Tail<T>(columns - (Packs - 1) * lanes<T>)}, first);
  } else if constexpr (Packs > 1) {
    call_with_tile<T, Packs - 1>(first, columns, body);
  }
}

/// Cuts `width` columns into tiles of at most `MaxPacks` packs: `body(tile, first_column)`.
template <Real T, int MaxPacks, class Body>
void for_each_tile(Index width, const Body& body) {
  constexpr Index widest = MaxPacks * lanes<T>;
  for (Index first = 0; first < width; first += widest) {
    call_with_tile<T, MaxPacks>(first, std::min(widest, width - first), body);
  }
}

}  // namespace graphonet::detail
