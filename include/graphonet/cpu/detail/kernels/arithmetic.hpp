#pragma once

#include <algorithm>
#include <array>
#include <graphonet/cpu/detail/call.hpp>
#include <numeric>
#include <utility>

// The kernels of functions of two entries, and of reductions within a row.
namespace graphonet::detail {

/// y = `f(a, b)`, pack by pack, where a side may be one row for all, or one column for each head.
template <Real T, class Function>
void combine(const Call<T>& call, const Function& f) {
  const Rows<T> a = call.input(0);
  const Rows<T> b = call.input(1);
  T* const y = call.output();
  const auto is_number = [](const Rows<T>& x) { return x.stride == 0 && x.width == 1; };
  const auto is_flat = [&](const Rows<T>& x) { return x.is_plain() && x.width == call.width(); };
  // Where no row differs from another, all are one long row.
  const bool joins = (is_flat(a) || is_number(a)) && (is_flat(b) || is_number(b));
  const Index rows = joins ? 1 : call.rows;
  const Index width = joins ? call.rows * call.width() : call.width();
  const bool narrow_a = joins ? is_number(a) : a.width < width;
  const bool narrow_b = joins ? is_number(b) : b.width < width;
  if (!narrow_a && !narrow_b) {
    for (Index row = 0; row < rows; ++row) {
      write_row(y + row * width, width, false,
                [&f, x = a[row], z = b[row]](auto at) { return f(at(x), at(z)); });
    }
    return;
  }
  const Rows<T>& narrow = narrow_a ? a : b;
  const Rows<T>& wide = narrow_a ? b : a;
  const Index each = width / narrow.width;
  for (Index row = 0; row < rows; ++row) {
    for (Index head = 0; head < narrow.width; ++head) {
      write_row(y + row * width + head * each, each, false,
                [&, x = splat(narrow[row][head]), z = wide[row] + head * each](auto at) {
                  return narrow_a ? f(x, at(z)) : f(at(z), x);
                });
    }
  }
}

template <Real T>
void compute(Is<"add">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a + b; });
}

template <Real T>
void compute(Is<"subtract">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a - b; });
}

template <Real T>
void compute(Is<"multiply">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a * b; });
}

template <Real T>
void compute(Is<"divide">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a / b; });
}

template <Real T>
void compute(Is<"maximum">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a > b ? a : b; });
}

template <Real T>
void compute(Is<"minimum">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a < b ? a : b; });
}

template <Real T>
void compute(Is<"greater">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a > b ? splat<T>(1) : Pack<T>{}; });
}

template <Real T>
void compute(Is<"equal">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return a == b ? splat<T>(1) : Pack<T>{}; });
}

template <Real T>
void compute(Is<"mask">, const Call<T>& call) {
  combine(call, [](Pack<T> a, Pack<T> b) { return b == 0 ? Pack<T>{} : a; });
}

/// Rows that are looked up lie anywhere, and are fetched so many products early.
inline constexpr Index dots_ahead = 32;

/// y[k] = the dot product of the `length` numbers at a[k] and at b[k], for k below `count`. Both
/// lists go on for a pack more, and b for `dots_ahead` after that.
template <Real T>
[[gnu::noinline]] void dot_each(const T* const* a, const T* const* b, Index count, Index length,
                                T* y) {
  const Index whole = length / lanes<T> * lanes<T>;
  const Tail<T> tail(length - whole);
  for (Index top = 0; top < count; top += lanes<T>, a += lanes<T>, b += lanes<T>) {
    std::array<Pack<T>, lanes<T>> sums{};
    Index first = 0;
    const auto add_by = [&](auto length_at_once) {  // Longer stretches load fewer addresses.
      for (; first + length_at_once <= whole; first += length_at_once) {
#pragma GCC unroll 16
        for (Index k = 0; k < lanes<T>; ++k) {
          for (Index place = 0; place < length_at_once; place += lanes<T>) {
            if (place * sizeof(T) % 64 == 0) {
              __builtin_prefetch(b[k + dots_ahead] + first + place);
            }
            sums[k] = load(a[k] + first + place) * load(b[k] + first + place) + sums[k];
          }
        }
      }
    };
    add_by(std::integral_constant<Index, 4 * lanes<T>>{});
    add_by(std::integral_constant<Index, lanes<T>>{});
    if (whole < length) {
#pragma GCC unroll 16
      for (Index k = 0; k < lanes<T>; ++k) {
        sums[k] += tail.load(a[k] + whole) * tail.load(b[k] + whole);
      }
    }
    Tail<T>(std::min(lanes<T>, count - top)).store(y + top, sum_each<T>([&](Index k) {
                                                     return sums[k];
                                                   }));
  }
}

// The addresses of some heads are found first, so that a pack of products can be summed at once.
template <Real T>
void compute(Is<"dot">, const Call<T>& call) {
  constexpr Index batch = 384;
  const Rows<T> a = call.input(0);
  const Rows<T> b = call.input(1);
  const Index heads = call.width();
  const Index each = a.width / heads;
  std::array<const T*, batch + lanes<T>> left;
  std::array<const T*, batch + lanes<T> + dots_ahead> right;
  T* y = call.output();
  for (Index row = 0, head = 0; row < call.rows;) {
    Index count = 0;
    for (; heads == 1 && count < std::min(batch, call.rows - row); ++count) {
      left[count] = a[row + count];
      right[count] = b[row + count];
    }
    for (row += count; heads > 1 && count < batch && row < call.rows; ++count) {
      left[count] = a[row] + head * each;
      right[count] = b[row] + head * each;
      head = head + 1 < heads ? head + 1 : 0;
      row += head == 0 ? 1 : 0;
    }
    std::fill_n(&left[count], lanes<T>, left[0]);
    std::fill_n(&right[count], lanes<T> + dots_ahead, right[0]);
    dot_each(left.data(), right.data(), count, each, std::exchange(y, y + count));
  }
}

template <Real T>
void compute(Is<"reduce">, const Call<T>& call) {
  const Record& record = *call.record;
  const Rows<T> x = call.input(0);
  const Index each = x.width / record.heads;
  const bool selects =
      record.aggregation == Aggregation::max || record.aggregation == Aggregation::min;
  const T share = record.aggregation == Aggregation::mean
                      ? 1 / static_cast<T>(record.across ? record.heads : each)
                      : 1;
  const auto better = [is_max = record.aggregation == Aggregation::max](auto a, auto b) {
    return is_max ? (a > b ? a : b) : (a < b ? a : b);
  };
  T* out = call.output();
  for (Index row = 0; row < call.rows; ++row, out += record.width) {
    for (Index head = 0; head < record.heads; ++head) {
      const T* const part = x[row] + head * each;
      if (record.across && selects && head > 0) {
        write_row(out, each, false, [&](auto at) { return better(at(part), at(out)); });
      } else if (record.across) {
        write_row(out, each, head > 0, [&](auto at) { return share * at(part); });
      } else if (selects) {
        out[head] = std::accumulate(part, part + each, *part, better);
      } else {
        out[head] = share * sum_row<T>(each, [&](auto at) { return at(part); });
      }
    }
  }
}

}  // namespace graphonet::detail
