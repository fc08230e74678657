#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <graphonet/core/detail/philox_packs.hpp>
#include <graphonet/nn/layer.hpp>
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
std::uint8_t* saved_bytes(const Pass<T>& pass, Index slot, Index count) {
  return reinterpret_cast<std::uint8_t*>(pass.saved(slot, ceil_div(count, sizeof(T)), 1).data());
}

template <Real T>
void scale_kept(const std::uint8_t* kept, T scale, const T* from, T* to, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) {
    to[i] = from[i] * (scale * kept[i]);
  }
}

}  // namespace detail

/// In training, sets each entry to 0 with probability `rate` and divides the others by 1 − rate.
/// Otherwise it changes nothing.
struct Dropout {
  double rate = 0.5;  ///< From 0 to 1, rounded to a multiple of 2⁻¹⁶.

  /// See `Layer`.
  LayerInfo describe(Index width) const {
    detail::require_rate("Dropout", rate);
    return {.type = "Dropout",
            .width = width,
            .backward_reads_input = false,
            .backward_reads_output = false,
            .elementwise = true,
            .keeps_zeros = true};
  }

  /// See `Layer`.
  template <Real T>
  void forward(const Pass<T>& pass) const {
    apply(pass, pass.input(), pass.output(), true);
  }

  /// See `Layer`.
  template <Real T>
  void backward(const Pass<T>& pass) const {
    apply(pass, pass.output_gradient(), pass.input_gradient(), false);
  }

 private:
  template <Real T>
  void apply(const Pass<T>& pass, const ConstView<T>& from, View<T> to, bool draws) const {
    if (!pass.training() || rate == 0) {
      detail::copy_signal(from, to);
      return;
    }
    const detail::DropoutMask mask(rate, pass.key());
    const Index first = detail::PassAccess::state(pass).first_node * pass.batch() * from.cols();
    std::uint8_t* const kept = detail::saved_bytes(pass, 0, from.size());
    detail::parallel_ranges(from.size(), 2, [&](Index begin, Index end) {
      if (draws) {
        mask.draw(first + begin, end - begin, kept + begin);
      }
      detail::scale_kept(kept, static_cast<T>(mask.scale()), from.data(), to.data(), begin, end);
    });
  }
};

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldLayer, Dropout)
