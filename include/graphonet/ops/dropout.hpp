#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <graphonet/core/detail/philox_packs.hpp>
#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>
#include <string_view>

namespace graphonet {
namespace detail {

inline void require_rate(std::string_view type, double rate) {
  require(is_within(rate, 0, 1), type, " has a dropout rate of ", rate, "; it must lie in 0 to 1");
}

/// Decides by position which entries stay, from 16 random bits each.
class DropoutMask {
 public:
  DropoutMask(double rate, Key key)
      : threshold_(static_cast<std::uint32_t>(std::lround(rate * 65536))), key_(key) {}

  /// What a kept entry is multiplied by, so that the mean is unchanged.
  double scale() const { return threshold_ == 65536 ? 0 : 65536.0 / (65536 - threshold_); }

  /// kept[i] = 1 if entry `first` + i stays, else 0.
  void draw(Index first, Index count, std::uint8_t* kept) const {
    constexpr Index chunk = 128;
    for (Index at = first; at < first + count;) {
      const auto words = random_words(key_.seed, 0, at / chunk);
      std::array<std::uint8_t, chunk> stays;
      for (std::size_t i = 0; i < words.size(); ++i) {
        stays[i] = (words[i] & 0xFFFF) >= threshold_ ? 1 : 0;
        stays[i + words.size()] = (words[i] >> 16) >= threshold_ ? 1 : 0;
      }
      const Index used = std::min(chunk - at % chunk, first + count - at);
      std::copy_n(stays.data() + at % chunk, used, kept + (at - first));
      at += used;
    }
  }

 private:
  std::uint32_t threshold_;
  Key key_;
};

/// A saved slot as `count` bytes.
template <Real T>
std::uint8_t* saved_bytes(const Step<T>& step, Index slot, Index count) {
  return reinterpret_cast<std::uint8_t*>(step.saved(slot, ceil_div(count, sizeof(T)), 1).data());
}

template <Real T>
void scale_kept(const std::uint8_t* kept, T scale, const T* from, T* to, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) {
    to[i] = from[i] * (scale * kept[i]);
  }
}

struct DropEntries {
  static constexpr auto name = "dropout";
  double rate = 0.5;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    require_rate("it", rate);
    return {inputs[0].domain,
            inputs[0].width,
            {.overwrites_from = 0, .keeps_zeros = true, .draws = true}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    apply(step, step.input(0), step.output(), true);
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    fill_gradient(step, step.gradient(0),
                  [&](View<T> dx) { apply(step, step.output_gradient(), dx, false); });
  }

 private:
  template <Real T>
  void apply(const Step<T>& step, const ConstView<T>& from, View<T> to, bool draws) const {
    if (!step.training() || rate == 0) {
      copy_signal(from, to);
      return;
    }
    const DropoutMask mask(rate, step.key());
    // One process's share of a graph draws by its place in the whole. It stores at most `width`
    // entries a node, so no two shares draw the same bits.
    const Index first_node =
        step.node().domain == 0 ? first_node_of(step.pass().topology.whole().shift()) : 0;
    const Index first = first_node * step.batch() * step.node().width;
    std::uint8_t* const kept = saved_bytes(step, 0, from.size());
    parallel_ranges(from.size(), 2, [&](Index begin, Index end) {
      if (draws) {
        mask.draw(first + begin, end - begin, kept + begin);
      }
      scale_kept(kept, static_cast<T>(mask.scale()), from.data(), to.data(), begin, end);
    });
  }
};

}  // namespace detail

/// In training, sets each entry to 0 with probability `rate`, rounded to a multiple of 2⁻¹⁶, and
/// divides the others by 1 − rate. Otherwise it changes nothing. A sparse input stays sparse.
template <Real T>
Value<T> dropout(const Value<T>& x, double rate) {
  return detail::record<T>(detail::DropEntries{rate}, {x});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::DropEntries)
