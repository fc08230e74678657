#pragma once

#include <algorithm>
#include <array>
#include <graphonet/shift/detail/subset_sums.hpp>

// A 0/1 matrix times one column. A table is small enough to be a vector register, so one permute
// looks up an entry for each of a pack of rows. Without permutes, tables are in memory.
namespace graphonet::detail {

/// Whether one instruction permutes a pack of `T` by a pack of indices.
template <Real T>
inline constexpr bool has_permute =
#if defined(__AVX512F__)
    true;
#elif defined(__AVX2__)
    std::same_as<T, float>;
#else
    false;
#endif

/// The number of sources in one table.
template <Real T>
inline constexpr int column_field =
    has_permute<T> ? std::countr_zero(static_cast<unsigned>(lanes<T>)) : 8;

/// Lane r is the entry of `table` that the bits of words[r] from `shift` on name.
template <Real T>
[[gnu::always_inline]] inline Pack<T> look_up(const T* table, const std::uint32_t* words,
                                              int shift) {
#if defined(__AVX512F__)
  // The masked forms, because g++ 12 warns of the undefined vector inside the plain ones.
  if constexpr (std::same_as<T, float>) {
    return _mm512_maskz_permutexvar_ps(0xFFFF, __m512i(load(words) >> shift), load(table));
  } else {
    const __m256i own = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words));
    const auto wide = Pack<std::uint64_t>(_mm512_maskz_cvtepu32_epi64(0xFF, own));
    return _mm512_maskz_permutexvar_pd(0xFF, __m512i(wide >> shift), load(table));
  }
#elif defined(__AVX2__)
  if constexpr (std::same_as<T, float>) {
    return _mm256_permutevar8x32_ps(load(table), __m256i(load(words) >> shift));
  }
#endif
  Pack<T> entries{};
#pragma GCC unroll 8
  for (int lane = 0; lane < lanes<T>; ++lane) {
    entries[lane] = table[words[lane] >> shift & 0xFF];
  }
  return entries;
}

template <Real T>
[[gnu::noinline]] void multiply_bit_column(const BitProduct<T> p) {
  constexpr int field = column_field<T>;
  constexpr int fields = ceil_div(word_bits, field);
  const Index rows = p.end - p.begin;
  const Index packs = ceil_div(rows, lanes<T>);
  std::array<Pack<T>, bit_block_rows / lanes<T>> sums;
  std::fill_n(sums.begin(), packs, Pack<T>{});
  for (Index panel = 0; panel < p.bits->panels(); ++panel) {
    alignas(64) std::array<std::array<T, 1 << field>, fields> tables;
    for (int f = 0; f < fields; ++f) {
      tabulate_subset_sums<1>(tables[f].data(), field, [&](int bit) {
        // No row names a source past the last, so any value may stand for it.
        return p.x[std::min(panel * word_bits + f * field + bit, p.bits->cols() - 1) * p.stride];
      });
    }
    const std::uint32_t* const words = p.bits->panel(panel) + p.begin;
    for (Index pack = 0; pack < packs; ++pack) {
      Pack<T> sum = look_up(tables[0].data(), words + pack * lanes<T>, 0);
#pragma GCC unroll 16
      for (int f = 1; f < fields; ++f) {
        sum += look_up(tables[f].data(), words + pack * lanes<T>, f * field);
      }
      sums[pack] += sum;
    }
  }
  for (Index row = 0; row < rows; ++row) {
    p.y[(p.begin + row) * p.stride] = p.weight * sums[row / lanes<T>][row % lanes<T>];
  }
}

}  // namespace graphonet::detail
