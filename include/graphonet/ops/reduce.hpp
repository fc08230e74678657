#pragma once

#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>

namespace graphonet {
namespace detail {

/// Reduces a row of `heads` heads within each head, or with `across` over the heads.
struct RowReduction {
  static constexpr auto name = "reduce";
  Aggregation aggregation = Aggregation::sum;
  Index heads = 1;
  bool across = false;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 1, 1);
    require_heads(inputs[0], heads);
    return {inputs[0].domain,
            across ? inputs[0].width / heads : heads,
            {.inputs_read = selects() ? 1 : 0, .reads_output = selects()}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const ConstView<T> x = step.input(0);
    View<T> y = step.output();
    const Index each = x.cols() / heads;
    const T share = share_of<T>(each);
    for_rows(x.rows(), 4 + x.cols(), [&](Index row) {
      T* const out = y.data() + row * y.cols();
      for (Index head = 0; head < heads; ++head) {
        const T* const part = x.data() + row * x.cols() + head * each;
        if (across && selects() && head > 0) {
          write_row(out, each, false, [&](auto at) { return better(at(part), at(out)); });
        } else if (across) {
          write_row(out, each, head > 0, [&](auto at) { return share * at(part); });
        } else if (selects()) {
          out[head] =
              std::accumulate(part, part + each, *part, [&](T a, T b) { return better(a, b); });
        } else {
          out[head] = share * sum_row<T>(each, [&](auto at) { return at(part); });
        }
      }
    });
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    const ConstView<T> dy = step.output_gradient();
    Gradient<T> dx = step.gradient(0);
    const Index each = dx.to.cols() / heads;
    if (selects()) {
      share_among_ties(step, dx);
      return;
    }
    const T share = share_of<T>(each);
    for_rows(dy.rows(), 4 + dx.to.cols(), [&](Index row) {
      const T* const g = dy.data() + row * dy.cols();
      for (Index head = 0; head < heads; ++head) {
        write_row(dx.to.data() + (row * heads + head) * each, each, dx.add,
                  [&](auto at) { return share * (across ? at(g) : splat(g[head])); });
      }
    });
  }

 private:
  bool selects() const {
    return aggregation == Aggregation::max || aggregation == Aggregation::min;
  }

  template <Real T>
  T share_of(Index each) const {
    return aggregation == Aggregation::mean ? 1 / static_cast<T>(across ? heads : each) : 1;
  }

  template <class Numbers>
  Numbers better(Numbers a, Numbers b) const {
    return aggregation == Aggregation::max ? (a > b ? a : b) : (a < b ? a : b);
  }

  template <Real T>
  void share_among_ties(const Step<T>& step, Gradient<T>& dx) const {
    const ConstView<T> x = step.input(0);
    const View<T> y = step.output();
    const ConstView<T> dy = step.output_gradient();
    const Index each = x.cols() / heads;
    const Index count = across ? heads : each;
    const Index apart = across ? each : 1;
    for_rows(x.rows(), 4 + 2 * x.cols(), [&](Index row) {
      for (Index j = 0; j < y.cols(); ++j) {
        const Index first = row * x.cols() + (across ? j : j * each);
        const auto wins = [&](Index k) { return x.data()[first + k * apart] == y(row, j); };
        T ties = 0;
        for (Index k = 0; k < count; ++k) {
          ties += wins(k) ? 1 : 0;
        }
        for (Index k = 0; k < count; ++k) {
          T& out = dx.to.data()[first + k * apart];
          out = (dx.add ? out : 0) + (wins(k) ? dy(row, j) / ties : 0);
        }
      }
    });
  }
};

/// aᵀ·b within each head, with no product stored.
struct RowDot {
  static constexpr auto name = "dot";
  Index heads = 1;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 2, 2);
    const Shape& a = inputs[0];
    const Shape& b = inputs[1];
    require_fit((a.domain == b.domain || a.is_row() || b.is_row()) && a.width == b.width, a, b);
    require_heads(a, heads);
    return {a.is_row() ? b.domain : a.domain, heads, {.inputs_read = 2, .gathers_from = 0}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const Rows<T> a = step.rows(0);
    const Rows<T> b = step.rows(1);
    const Index each = step.width(0) / heads;
    View<T> y = step.output();
    for_rows(y.rows(), 4 + step.width(0), [&](Index row) {
      for (Index head = 0; head < heads; ++head) {
        y(row, head) = dot(a[row] + head * each, b[row] + head * each, each);
      }
    });
  }

  template <Real T>
  void backward(const Step<T>& step) const {
    const ConstView<T> dy = step.output_gradient();
    const Index each = step.width(0) / heads;
    const std::vector<Operand>& sides = step.node().inputs;
    const bool is_square = sides[0].value == sides[1].value && sides[0].map == sides[1].map;
    const T factor = is_square ? 2 : 1;
    step.for_each_gradient([&](Index k) {
      if (is_square && k == 1) {
        return;
      }
      const Rows<T> other = step.rows(1 - k);
      send_gradient(step, k, dy.rows(), [&](Index row, T* out, bool add) {
        for (Index head = 0; head < heads; ++head) {
          write_row(out + head * each, each, add,
                    [g = factor * dy(row, head), x = other[row] + head * each](auto at) {
                      return g * at(x);
                    });
        }
      });
    });
  }
};

}  // namespace detail

/// The sum, mean, maximum or minimum of the features of each head: `heads` columns. The heads lie
/// side by side in a row, and must be equally wide.
template <Real T>
Value<T> reduce_features(const Value<T>& x, Aggregation aggregation, Index heads = 1) {
  return detail::record<T>(detail::RowReduction{aggregation, heads, false}, {x});
}

/// The same over the heads, feature by feature: width/`heads` columns.
template <Real T>
Value<T> reduce_heads(const Value<T>& x, Aggregation aggregation, Index heads) {
  return detail::record<T>(detail::RowReduction{aggregation, heads, true}, {x});
}

/// The dot product of each head of each row of `a` with the same of `b`: `heads` columns. Either
/// may be a parameter of one row.
template <Real T>
Value<T> row_dot(const Value<T>& a, const Value<T>& b, Index heads = 1) {
  return detail::record<T>(detail::RowDot{heads}, {a, b});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::RowReduction)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::RowDot)
