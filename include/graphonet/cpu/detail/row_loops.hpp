#pragma once

#include <array>
#include <cstring>
#include <graphonet/core/detail/pack.hpp>
#include <graphonet/core/threads.hpp>
#include <type_traits>
#include <utility>

// Loops along one row, which is too short to repay the set-up of Eigen's, and over all rows.
namespace graphonet::detail {

/// The sum of a vector's lanes, by halves.
template <Real T, class Lanes>
[[gnu::always_inline]] inline T sum_lanes(const Lanes& whole) {
  if constexpr (sizeof(Lanes) == 16 && sizeof(T) == 8) {
    return whole[0] + whole[1];
  } else if constexpr (sizeof(Lanes) == 16) {
    const Lanes pairs = whole + __builtin_shufflevector(whole, whole, 2, 3, 2, 3);
    return pairs[0] + pairs[1];
  } else {
    using Half [[gnu::vector_size(sizeof(Lanes) / 2)]] = T;
    Half low;
    Half high;
    std::memcpy(&low, &whole, sizeof low);
    std::memcpy(&high, reinterpret_cast<const char*>(&whole) + sizeof low, sizeof high);
    return sum_lanes<T>(low + high);
  }
}

/// The sums of the lanes that lie `Apart`: those of `a` where that bit of the lane is 0, and those
/// of `b` where it is 1.
template <Real T, std::size_t Apart, std::size_t... Lane>
[[gnu::always_inline]] inline Pack<T> sum_pairs(Pack<T> a, Pack<T> b,
                                                std::index_sequence<Lane...> /*lanes*/) {
  const Pack<T> own =
      __builtin_shufflevector(a, b, (Lane + ((Lane & Apart) != 0 ? lanes<T> : 0))...);
  const Pack<T> other =
      __builtin_shufflevector(b, a, (Lane + ((Lane & Apart) != 0 ? lanes<T> : 0))...);
  return own + __builtin_shufflevector(other, other, (Lane ^ Apart)...);
}

/// Lane k is the sum of the lanes of `pack(first + k)`, for k below `Count`. It costs far less than
/// to sum each alone.
template <Real T, std::size_t Count = lanes<T>, class Make>
[[gnu::always_inline]] inline Pack<T> sum_each(const Make& pack, Index first = 0) {
  if constexpr (Count == 1) {
    return pack(first);
  } else {
    const Pack<T> low = sum_each<T, Count / 2>(pack, first);
    return sum_pairs<T, Count / 2>(low, sum_each<T, Count / 2>(pack, first + Count / 2),
                                   std::make_index_sequence<lanes<T>>());
  }
}

/// Calls `body(width)` with the width as a constant, if it is one of the few at which a row is
/// moved by one instruction. Returns whether it is.
template <class Body>
[[gnu::always_inline]] inline bool with_short_width(Index width, const Body& body) {
  const auto at = [&](auto constant) { return width == constant && (body(constant), true); };
  return at(std::integral_constant<Index, 1>()) || at(std::integral_constant<Index, 2>()) ||
         at(std::integral_constant<Index, 4>());
}

/// aᵀ·b.
template <Real T>
[[gnu::always_inline]] inline T dot(const T* a, const T* b, Index width) {
  Pack<T> sum{};
  Index k = 0;
  for (; k + lanes<T> <= width; k += lanes<T>) {
    sum += load(a + k) * load(b + k);
  }
  if (k < width) {
    const Tail<T> tail(width - k);
    sum += tail.load(a + k) * tail.load(b + k);
  }
  return sum_lanes<T>(sum);
}

/// `value` in every lane.
template <Real T>
[[gnu::always_inline]] inline Pack<T> splat(T value) {
  return value - Pack<T>{};
}

/// Loads the pack at one place of any row: whole, or with `Ragged` only its first lanes.
template <Real T, bool Ragged>
struct PackAt {
  Index first;
  Index count;

  [[gnu::always_inline]] Pack<T> operator()(const T* row) const {
    return Ragged ? Tail<T>(count).load(row + first) : load(row + first);
  }
  [[gnu::always_inline]] void put(T* row, Pack<T> pack) const {
    Ragged ? Tail<T>(count).store(row + first, pack) : store(row + first, pack);
  }
};

/// out = `term(at)`, or with `add` out += that, pack by pack. `at(row)` loads the pack of any row.
template <Real T, class Term>
[[gnu::always_inline]] inline void write_row(T* out, Index width, bool add, const Term& term) {
  Index first = 0;
  for (; first + lanes<T> <= width; first += lanes<T>) {
    const PackAt<T, false> at{first, lanes<T>};
    at.put(out, add ? at(out) + term(at) : term(at));
  }
  if (first < width) {
    const PackAt<T, true> at{first, width - first};
    at.put(out, add ? at(out) + term(at) : term(at));
  }
}

/// out = `from`, or with `add` out += that.
template <Real T>
[[gnu::always_inline]] inline void copy_row(T* out, Index width, bool add, const T* from) {
  write_row(out, width, add, [&](auto at) { return at(from); });
}

/// The sum of `term(at)` along a row.
template <Real T, class Term>
[[gnu::always_inline]] inline T sum_row(Index width, const Term& term) {
  Pack<T> sum{};
  Index first = 0;
  for (; first + lanes<T> <= width; first += lanes<T>) {
    sum += term(PackAt<T, false>{first, lanes<T>});
  }
  if (first < width) {
    // The lanes past the end hold whatever `term` makes of zeros.
    static constexpr auto lane_numbers = [] {
      std::array<T, lanes<T>> numbers{};
      for (Index lane = 0; lane < lanes<T>; ++lane) {
        numbers[lane] = static_cast<T>(lane);
      }
      return numbers;
    }();
    const Pack<T> last = term(PackAt<T, true>{first, width - first});
    sum += load(lane_numbers.data()) < splat(static_cast<T>(width - first)) ? last : Pack<T>{};
  }
  return sum_lanes<T>(sum);
}

/// Calls `body(row)` for each of `rows` rows, on all threads.
template <class Body>
void for_rows(Index rows, Index work_per_row, const Body& body) {
  parallel_ranges(rows, work_per_row, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      body(row);
    }
  });
}

}  // namespace graphonet::detail
