#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <graphonet/cpu/detail/call.hpp>

// The kernels that only move numbers.
namespace graphonet::detail {

/// to = `from`. A narrow row is written as a whole pack, which is much faster, where that stays
/// before `end`. So what follows it must be written later.
template <Real T>
[[gnu::always_inline]] inline void copy_in_order(T* to, const T* from, Index width, const T* end) {
  if (width < lanes<T> && end - to >= lanes<T>) {
    store(to, Tail<T>(width).load(from));
  } else {
    copy_row(to, width, false, from);
  }
}

template <Real T>
void compute(Is<"concat">, const Call<T>& call) {
  constexpr Index at_once = 8;
  const Index width = call.width();
  T* const y = call.output();
  for (Index k = 0, first = 0; k < call.input_count(); k += at_once) {
    const Index count = std::min(at_once, call.input_count() - k);
    std::array<Rows<T>, at_once> parts;
    Index columns = 0;
    for (Index part = 0; part < count; ++part) {
      parts[part] = call.input(k + part);
      columns += parts[part].width;
    }
    const T* const end = columns == width ? y + call.rows * width : y;
    // All but the last few rows of narrow parts are moved a pack at a time, with whatever follows.
    const bool are_narrow =
        columns == width && std::all_of(parts.begin(), parts.begin() + count, [](const Rows<T>& x) {
          return x.is_plain() && x.width <= lanes<T>;
        });
    const Index quick_rows = are_narrow ? std::max<Index>(call.rows - lanes<T>, 0) : 0;
    T* next = y;
    for (Index row = 0; row < quick_rows; ++row) {
      for (Index part = 0; part < count; next += parts[part++].width) {
        store(next, load(parts[part].data + row * parts[part].width));
      }
    }
    for (Index row = quick_rows; row < call.rows; ++row) {
      T* out = y + row * width + first;
      for (Index part = 0; part < count; out += parts[part++].width) {
        copy_in_order(out, parts[part][row], parts[part].width, end);
      }
    }
    first += columns;
  }
}

template <Real T>
void compute(Is<"slice">, const Call<T>& call) {
  const Rows<T> x = call.input(0);
  const Index width = call.width();
  T* const y = call.output();
  for (Index row = 0; row < call.rows; ++row) {
    copy_in_order(y + row * width, x[row] + call.record->first, width, y + call.rows * width);
  }
}

template <Real T>
void compute(Is<"gather">, const Call<T>& call) {
  const Index width = call.width();
  const Rows<T> x{call.whole_input(0).data(), width, width, call.map().group_of() + call.top,
                  call.pass.zeros.data()};
  const Index rows = call.rows;
  T* const y = call.output();
  const auto copy_short = [&](auto constant) {
#pragma GCC unroll 4
    for (Index row = 0; row < rows; ++row) {
      std::memcpy(y + row * constant, x.data + x.index[row] * constant, constant * sizeof(T));
    }
  };
  if (call.map().links_all() && with_short_width(width, copy_short)) {
    return;
  }
  for (Index row = 0; row < rows; ++row) {
    copy_in_order(y + row * width, x[row], width, y + rows * width);
  }
}

template <Real T>
void compute(Is<"resize">, const Call<T>& call) {
  const ConstView<T> x = call.whole_input(0);
  const Index top = std::min(call.top, x.rows());
  const Index kept = std::min(x.rows() - top, call.rows) * x.cols();
  std::copy_n(x.data() + top * x.cols(), kept, call.output());
  std::fill_n(call.output() + kept, call.rows * x.cols() - kept, T{0});
}

// Its transpose adds each entry to the place that it was taken from. One thread takes all of a row.
template <Real T>
void compute(Is<"rearrange">, const Call<T>& call) {
  const Record& record = *call.record;
  const ConstView<T> x = call.whole_input(0);
  View<T> y = call.whole_output();
  const Index rows = call.program.domains[record.domain].rows > 0 ? 1 : y.rows();
  const Index from = x.size() / std::max<Index>(rows, 1);
  const Index to = y.size() / std::max<Index>(rows, 1);
  const Index count = record.transposed ? from : to;
  const Index length = record.extents.back();
  const Index stride = record.strides.back();
  for_rows(rows, 4 + 2 * count, [&](Index row) {
    const T* const in = x.data() + row * from;
    T* const out = y.data() + row * to;
    std::fill_n(out, record.transposed ? to : 0, T{0});
    for (Index run = 0; run * length < count; ++run) {
      Index place = record.first;
      for (Index axis = std::ssize(record.extents) - 2, rest = run; axis >= 0;
           rest /= record.extents[axis--]) {
        place += rest % record.extents[axis] * record.strides[axis];
      }
      for (Index k = run * length; k < (run + 1) * length; ++k, place += stride) {
        record.transposed ? out[place] += in[k] : out[k] = in[place];
      }
    }
  });
}

template <Real T>
void compute(Is<"deposit">, const Call<T>& call) {
  const ConstView<T> x = call.whole_input(0);
  T* const gradient = call.pass.gradient + call.record->first;
  parallel_ranges(x.size(), 1, [&](Index begin, Index end) {
    copy_row(gradient + begin, end - begin, true, x.data() + begin);
  });
}

/// The output is the first input, unless it lies there already.
template <Real T>
void hand_on(const Call<T>& call) {
  const ConstView<T> x = call.whole_input(0);
  T* const y = call.whole_output().data();
  std::copy_n(x.data(), x.data() != y ? x.size() : 0, y);
}

template <Real T>
void compute(Is<"watch">, const Call<T>& call) {
  hand_on(call);
  call.pass.watcher(call.record->first, call.whole_output());
}

}  // namespace graphonet::detail
