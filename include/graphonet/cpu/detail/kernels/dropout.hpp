#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <graphonet/core/detail/philox_packs.hpp>
#include <graphonet/cpu/detail/call.hpp>
#include <graphonet/program/detail/exchanges.hpp>

namespace graphonet::detail {

/// Decides by position which entries stay, from 16 random bits each.
class DropoutMask {
 public:
  DropoutMask(double rate, Key key)
      : threshold_(static_cast<std::uint32_t>(std::lround(rate * 65536))), key_(key) {}

  /// Calls `visit(i, factors, n)` with those of the `n` entries from `first` + i on, until it has
  /// had `count`. A factor is 0, or what leaves the mean unchanged.
  template <Real T, class Visit>
  void draw(Index first, Index count, const Visit& visit) const {
    constexpr Index chunk = 128;
    const auto scale = static_cast<T>(threshold_ == 65536 ? 0 : 65536.0 / (65536 - threshold_));
    for (Index at = first; at < first + count;) {
      const auto words = random_words(key_.seed, 0, at / chunk);
      std::array<T, chunk> factors;
      for (std::size_t i = 0; i < words.size(); ++i) {
        factors[i] = (words[i] & 0xFFFF) >= threshold_ ? scale : 0;
        factors[i + words.size()] = (words[i] >> 16) >= threshold_ ? scale : 0;
      }
      const Index used = std::min(chunk - at % chunk, first + count - at);
      visit(at - first, factors.data() + at % chunk, used);
      at += used;
    }
  }

  /// y = x ∘ the factors from entry `first` on.
  template <Real T>
  void apply(Index first, Index count, const T* x, T* y) const {
    draw<T>(first, count, [&](Index i, const T* factors, Index n) {
      write_row(y + i, n, false, [&](auto at) { return at(x + i) * at(factors); });
    });
  }

 private:
  std::uint32_t threshold_;
  Key key_;
};

// The backward pass draws the same again, which costs less than to keep it.
template <Real T>
void compute(Is<"drop_entries">, const Call<T>& call) {
  const Record& record = *call.record;
  const Topology<T>& topology = call.pass.topology;
  const DropoutMask mask(record.a, call.key());
  const T* const x = call.input(0).data;
  T* const y = call.output();
  const Index begin = call.top * record.width;
  const Index end = begin + call.rows * record.width;
  // A rank's rows draw by their places among those of all ranks.
  const RowSet& rows = call.program.domains[record.domain];
  const auto [before, height] = topology.halo() != nullptr && is_spread(rows, call.pass.network)
                                    ? topology.place_among_ranks(record.domain)
                                    : std::pair(Index{0}, topology.size(rows.whole));
  const Index columns = topology.batch_of(record.domain) * record.width;
  if (!record.across) {
    mask.apply(before * columns + begin, end - begin, x, y);
    return;
  }
  // Each column of each signal draws for all rows in turn.
  for (Index place = begin; place < std::min(begin + columns, end); ++place) {
    mask.draw<T>(place % columns * height + before + place / columns,
                 ceil_div(end - place, columns), [&](Index i, const T* factors, Index n) {
                   for (Index k = 0, at = place - begin + i * columns; k < n; ++k, at += columns) {
                     y[at] = x[at] * factors[k];
                   }
                 });
  }
}

}  // namespace graphonet::detail
