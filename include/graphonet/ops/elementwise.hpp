#pragma once

#include <cstdint>
#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>
#include <limits>

namespace graphonet {
namespace detail {

/// A function of one number, with `value` and `slope` as an `Activation` has them.
template <class Function>
struct Elementwise {
  static constexpr auto name = Function::name;
  Function function{};

  static Signature check(Shapes inputs) {
    require_inputs(inputs, 1, 1);
    return {inputs[0].domain,
            inputs[0].width,
            {.inputs_read = Function::reads_input ? 1 : 0,
             .reads_output = Function::reads_output,
             .overwrites_from = 0,
             .by_rows = true}};
  }
  template <Real T>
  void forward(const Step<T>& step) const {
    for_entries(
        2, [&](Array<T> y, ConstArray<T> x) { y = function.value(x); }, step.output(),
        step.input(0));
  }
  template <Real T>
  void backward(const Step<T>& step) const {
    const auto chain = [&](Array<T> dx, ConstArray<T> dy, ConstArray<T> x, ConstArray<T> y) {
      dx = dy * function.slope(x, y);
    };
    fill_gradient(step, step.gradient(0), [&](View<T> dx) {
      for_entries(2, chain, dx, step.output_gradient(), step.input(0), const_view(step.output()));
    });
  }
};

/// Which of x and y a slope is found from.
template <bool Input, bool Output>
struct Reads {
  static constexpr bool reads_input = Input;
  static constexpr bool reads_output = Output;
};

struct Affine {
  static constexpr auto name = "affine";
  static constexpr bool reads_input = false;
  static constexpr bool reads_output = false;
  double scale = 1;
  double offset = 0;

  auto value(const auto& x) const { return like(x, scale) * x + like(x, offset); }
  auto slope(const auto& x, const auto& /*y*/) const { return like(x, scale); }
};

struct Power {
  static constexpr auto name = "pow";
  static constexpr bool reads_input = true;
  static constexpr bool reads_output = false;
  double exponent = 1;

  auto value(const auto& x) const { return x.pow(like(x, exponent)); }
  auto slope(const auto& x, const auto& /*y*/) const {
    return like(x, exponent) * x.pow(like(x, exponent == 0 ? 0 : exponent - 1));
  }
};

struct AtLeast {
  static constexpr auto name = "at_least";
  static constexpr bool reads_input = false;
  static constexpr bool reads_output = true;
  double floor = 0;

  auto value(const auto& x) const { return x.max(like(x, floor)); }
  auto slope(const auto& /*x*/, const auto& y) const { return is_positive(y - like(y, floor)); }
};

struct Exp : Reads<false, true> {
  static constexpr auto name = "exp";
  static auto value(const auto& x) { return x.exp(); }
  static auto slope(const auto& /*x*/, const auto& y) { return y; }
};

struct Log : Reads<true, false> {
  static constexpr auto name = "log";
  static auto value(const auto& x) { return x.log(); }
  static auto slope(const auto& x, const auto& /*y*/) { return x.inverse(); }
};

struct Sqrt : Reads<false, true> {
  static constexpr auto name = "sqrt";
  static auto value(const auto& x) { return x.sqrt(); }
  static auto slope(const auto& /*x*/, const auto& y) {
    using T = decltype(like(y, 0));
    return T{0.5} * is_positive(y) / y.max(std::numeric_limits<T>::min());
  }
};

struct Abs : Reads<true, false> {
  static constexpr auto name = "abs";
  static auto value(const auto& x) { return x.abs(); }
  static auto slope(const auto& x, const auto& /*y*/) { return is_positive(x) - is_positive(-x); }
};

struct Sin : Reads<true, false> {
  static constexpr auto name = "sin";
  static auto value(const auto& x) { return x.sin(); }
  static auto slope(const auto& x, const auto& /*y*/) { return x.cos(); }
};

struct Cos : Reads<true, false> {
  static constexpr auto name = "cos";
  static auto value(const auto& x) { return x.cos(); }
  static auto slope(const auto& x, const auto& /*y*/) { return -x.sin(); }
};

template <class Function, Real T>
Value<T> record_function(const Value<T>& x, Function function = {}) {
  return record<T>(Elementwise<Function>{function}, {x});
}

template <Real T>
void require_finite_constant(const Value<T>& x, double number) {
  const Program<T>& program = **ref_of(x).trace;
  require(is_finite(static_cast<T>(number)), program.layer_name(std::ssize(program.layers) - 1),
          ": the constant ", number, " is not finite");
}

template <Real T>
Value<T> affine(const Value<T>& x, double scale, double offset) {
  require_finite_constant(x, scale);
  require_finite_constant(x, offset);
  return record_function(x, Affine{scale, offset});
}

}  // namespace detail

/// eˣ of each entry.
template <Real T>
Value<T> exp(const Value<T>& x) {
  return detail::record_function<detail::Exp>(x);
}

/// ln x of each entry.
template <Real T>
Value<T> log(const Value<T>& x) {
  return detail::record_function<detail::Log>(x);
}

/// √x of each entry. Its slope at 0 is taken as 0, so that the length of a zero vector has a
/// gradient.
template <Real T>
Value<T> sqrt(const Value<T>& x) {
  return detail::record_function<detail::Sqrt>(x);
}

/// |x| of each entry, with slope 0 at 0.
template <Real T>
Value<T> abs(const Value<T>& x) {
  return detail::record_function<detail::Abs>(x);
}

/// sin x of each entry.
template <Real T>
Value<T> sin(const Value<T>& x) {
  return detail::record_function<detail::Sin>(x);
}

/// cos x of each entry.
template <Real T>
Value<T> cos(const Value<T>& x) {
  return detail::record_function<detail::Cos>(x);
}

/// Each entry to the power `exponent`, which must be finite.
template <Real T>
Value<T> pow(const Value<T>& x, double exponent) {
  detail::require_finite_constant(x, exponent);
  return detail::record_function(x, detail::Power{exponent});
}

/// The larger of each entry and `floor`, which must be finite. The slope at `floor` is 0.
template <Real T>
Value<T> maximum(const Value<T>& x, double floor) {
  detail::require_finite_constant(x, floor);
  return detail::record_function(x, detail::AtLeast{floor});
}

/// −x.
template <Real T>
Value<T> operator-(const Value<T>& x) {
  return detail::affine(x, -1, 0);
}

/// Arithmetic of each entry with a number, which must be finite.
///@{
template <Real T>
Value<T> operator+(const Value<T>& x, double number) {
  return detail::affine(x, 1, number);
}
template <Real T>
Value<T> operator+(double number, const Value<T>& x) {
  return x + number;
}
template <Real T>
Value<T> operator-(const Value<T>& x, double number) {
  return x + -number;
}
template <Real T>
Value<T> operator-(double number, const Value<T>& x) {
  return detail::affine(x, -1, number);
}
template <Real T>
Value<T> operator*(const Value<T>& x, double number) {
  return detail::affine(x, number, 0);
}
template <Real T>
Value<T> operator*(double number, const Value<T>& x) {
  return x * number;
}
template <Real T>
Value<T> operator/(const Value<T>& x, double number) {
  return x * (1 / number);
}
template <Real T>
Value<T> operator/(double number, const Value<T>& x) {
  return number * pow(x, -1);
}
///@}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Affine>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Power>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::AtLeast>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Exp>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Log>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Sqrt>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Abs>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Sin>)
GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Elementwise<detail::Cos>)
