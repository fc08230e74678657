#pragma once

#include <algorithm>
#include <cstdint>
#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>

namespace graphonet {
namespace detail {

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  maximum,
  minimum,
  greater,  ///< 1 or 0, as is the next.
  equal,
  mask,  ///< A where B is not 0, and elsewhere 0 even if A is not finite.
};

/// Y = A ∘ B, entry by entry. One fixed row stands for all rows. A side with only `heads` columns
/// stands for all the features of each head.
struct Arithmetic {
  static constexpr auto name = "arithmetic";
  Operator kind = Operator::add;
  Index heads = 1;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 2, 2);
    const Shape& a = inputs[0];
    const Shape& b = inputs[1];
    const Shape& wide = a.width >= b.width ? a : b;
    require_fit((a.domain == b.domain || a.is_row() || b.is_row()) &&
                    (a.width == b.width || std::min(a.width, b.width) == heads),
                a, b);
    require_heads(wide, heads);
    return {a.is_row() ? b.domain : a.domain,
            wide.width,
            {.inputs_read = is_linear() ? 0 : 2,
             .overwrites_from = 0,
             .gathers_from = 0,
             .by_rows = true}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    View<T> y = step.output();
    const Sides<T> sides(step, heads);
    for_rows(sides.stretches(), 4 + sides.length, [&](Index stretch) {
      sides.for_heads(stretch, [&](Index /*head*/, Index first, Index count, auto a, auto b) {
        write_row(y.data() + stretch * sides.length + first, count, false,
                  [&](auto at) { return value<T>(a(at), b(at)); });
      });
    });
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    const ConstView<T> dy = step.output_gradient();
    const Sides<T> sides(step, heads, false, !is_linear());
    step.for_each_gradient([&](Index k) {
      const bool is_narrow = step.width(k) < dy.cols();
      if (!is_narrow && (kind == Operator::add || (kind == Operator::subtract && k == 0))) {
        send_columns(step, k, dy);
        return;
      }
      send_gradient(step, k, dy.rows(), [&](Index row, T* out, bool add) {
        sides.for_heads(row, [&](Index head, Index first, Index count, auto a, auto b) {
          const auto term = [&, g = dy.data() + row * dy.cols() + first](auto at) {
            return at(g) * slope<T>(k, a(at), b(at));
          };
          if (is_narrow) {
            out[head] = (add ? out[head] : 0) + sum_row<T>(count, term);
          } else {
            write_row(out + first, count, add, term);
          }
        });
      });
    });
  }

 private:
  /// One side within one head: its packs, or its one number in every lane.
  template <Real T>
  struct Side {
    const T* data;
    bool is_narrow;

    [[gnu::always_inline]] Pack<T> operator()(auto at) const {
      return is_narrow ? splat(*data) : at(data);
    }
  };

  /// Both inputs, stretch by stretch. A stretch is a row, or several if nothing is broadcast.
  template <Real T>
  struct Sides {
    Rows<T> a;
    Rows<T> b;
    bool narrow_a;
    bool narrow_b;
    Index heads;
    Index length;
    Index size;

    Sides(const Step<T>& step, Index head_count, bool joins_rows = true, bool reads = true)
        : a(reads ? step.rows(0) : Rows<T>{step.pass().zeros.data()}),
          b(reads ? step.rows(1) : Rows<T>{step.pass().zeros.data()}),
          narrow_a(step.width(0) < step.node().width),
          narrow_b(step.width(1) < step.node().width),
          heads(narrow_a || narrow_b ? head_count : 1),
          length(step.node().width),
          size(step.output().size()) {
      const auto is_plain = [&](const Rows<T>& x) { return !x.group_of && x.stride == length; };
      if (joins_rows && is_plain(a) && is_plain(b)) {
        length = a.stride = b.stride = 256;
      }
    }

    Index stretches() const { return ceil_div(size, length); }

    /// Calls `body(head, first column, count, a, b)`.
    template <class Body>
    [[gnu::always_inline]] void for_heads(Index stretch, const Body& body) const {
      const Index count = heads == 1 ? std::min(length, size - stretch * length) : length / heads;
      const T* const row_a = a[stretch];
      const T* const row_b = b[stretch];
      for (Index head = 0; head < heads; ++head) {
        body(head, head * count, count, Side<T>{row_a + head * (narrow_a ? 1 : count), narrow_a},
             Side<T>{row_b + head * (narrow_b ? 1 : count), narrow_b});
      }
    }
  };

  bool is_linear() const { return kind == Operator::add || kind == Operator::subtract; }

  template <Real T>
  [[gnu::always_inline]] Pack<T> value(Pack<T> a, Pack<T> b) const {
    switch (kind) {
      case Operator::add:
        return a + b;
      case Operator::subtract:
        return a - b;
      case Operator::multiply:
        return a * b;
      case Operator::divide:
        return a / b;
      case Operator::maximum:
        return a > b ? a : b;
      case Operator::greater:
        return a > b ? splat<T>(1) : Pack<T>{};
      case Operator::equal:
        return a == b ? splat<T>(1) : Pack<T>{};
      case Operator::mask:
        return b == 0 ? Pack<T>{} : a;
      default:
        return a < b ? a : b;
    }
  }

  /// The derivative by side `k`.
  template <Real T>
  [[gnu::always_inline]] Pack<T> slope(Index k, Pack<T> a, Pack<T> b) const {
    switch (kind) {
      case Operator::add:
        return splat<T>(1);
      case Operator::subtract:
        return splat<T>(k == 0 ? 1 : -1);
      case Operator::multiply:
        return k == 0 ? b : a;
      case Operator::divide:
        return k == 0 ? 1 / b : -(a / b) / b;
      case Operator::greater:
      case Operator::equal:
        return Pack<T>{};
      case Operator::mask:
        return b == 0 ? Pack<T>{} : splat<T>(k == 0 ? 1 : 0);
      default: {
        const Pack<T> lead = (k == 0) == (kind == Operator::maximum) ? a - b : b - a;
        const Pack<T> half = splat<T>(0.5);
        return (lead > 0 ? half : Pack<T>{}) + (lead >= 0 ? half : Pack<T>{});
      }
    }
  }
};

}  // namespace detail

/// Entry by entry, on one domain. A side of one column stands for all columns, and a parameter of
/// one row for all rows.
///@{
template <Real T>
Value<T> operator+(const Value<T>& a, const Value<T>& b) {
  return detail::record<T>(detail::Arithmetic{detail::Operator::add}, {a, b});
}
template <Real T>
Value<T> operator-(const Value<T>& a, const Value<T>& b) {
  return detail::record<T>(detail::Arithmetic{detail::Operator::subtract}, {a, b});
}
template <Real T>
Value<T> operator*(const Value<T>& a, const Value<T>& b) {
  return detail::record<T>(detail::Arithmetic{detail::Operator::multiply}, {a, b});
}
template <Real T>
Value<T> operator/(const Value<T>& a, const Value<T>& b) {
  return detail::record<T>(detail::Arithmetic{detail::Operator::divide}, {a, b});
}
///@}

/// The larger of each two entries, matched as in a sum. Two that tie share the gradient equally.
template <Real T>
Value<T> maximum(const Value<T>& a, const Value<T>& b) {
  return detail::record<T>(detail::Arithmetic{detail::Operator::maximum}, {a, b});
}

/// The smaller of each two entries, alike.
template <Real T>
Value<T> minimum(const Value<T>& a, const Value<T>& b) {
  return detail::record<T>(detail::Arithmetic{detail::Operator::minimum}, {a, b});
}

/// Multiplies each head of `x` by its column of `factors`. The heads lie side by side in a row, and
/// must be equally wide.
template <Real T>
Value<T> scale_heads(const Value<T>& x, const Value<T>& factors) {
  return detail::record<T>(detail::Arithmetic{detail::Operator::multiply, factors.width()},
                           {x, factors});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Arithmetic)
