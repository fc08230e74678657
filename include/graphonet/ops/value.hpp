#pragma once

#include <graphonet/ops/detail/program.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet {

template <Real T>
class Value;

namespace detail {

/// The program that a layer is being added to, or null once that is over.
template <Real T>
using Trace = std::shared_ptr<Program<T>*>;

/// What a `Value` is.
template <Real T>
struct ValueRef {
  Trace<T> trace;
  Index number = absent;
};

/// Throws if `value` is empty, or if its layer is finished.
template <Real T>
const ValueRef<T>& ref_of(const Value<T>& value) {
  require(value.ref_.trace != nullptr, "an operation is given an empty Value");
  require(*value.ref_.trace != nullptr,
          "a Value is used after its layer was added; use Builder::layer_output");
  return value.ref_;
}

/// The number of `value` in the program of `trace`. Throws if it belongs to no such program.
template <Real T>
Index number_in(const Value<T>& value, const Trace<T>& trace) {
  require(ref_of(value).trace == trace, "a value of one model is used in another");
  return ref_of(value).number;
}

}  // namespace detail

/// A matrix that a model will compute, with a row for each member of its `domain()`. It holds no
/// numbers: a layer's `build` combines values once, and that records the operations which each pass
/// then runs and differentiates. A value lasts only for the `build` that got or made it.
///
/// An operation throws, naming the layer and both sides, if the widths or domains do not fit.
template <Real T>
class Value {
 public:
  /// No value, as for a bias that is left out.
  Value() = default;
  /// Only the library has a reference to give.
  explicit Value(detail::ValueRef<T> ref) : ref_(std::move(ref)) {}

  /// Whether there is a value.
  explicit operator bool() const { return ref_.trace != nullptr; }
  /// The number of features in a row.
  Index width() const { return program().nodes[ref_.number].width; }
  /// What the rows stand for.
  Domain domain() const { return program().domain_of(ref_.number); }

 private:
  friend const detail::ValueRef<T>& detail::ref_of<T>(const Value& value);

  const detail::Program<T>& program() const { return **detail::ref_of(*this).trace; }

  detail::ValueRef<T> ref_;
};

namespace detail {

/// Records `operation` on `inputs`, of which there must be one.
template <Real T, class Operation>
[[gnu::cold]] Value<T> record(Operation operation, const std::vector<Value<T>>& inputs) {
  const Trace<T>& trace = ref_of(inputs.front()).trace;
  std::vector<Index> numbers(inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    numbers[k] = number_in(inputs[k], trace);
  }
  return Value<T>(ValueRef<T>{trace, (*trace)->add(std::move(operation), numbers)});
}

/// `inputs`, and those of `optional` that are there.
template <Real T>
std::vector<Value<T>> with_present(std::vector<Value<T>> inputs,
                                   std::initializer_list<Value<T>> optional) {
  for (const Value<T>& value : optional) {
    if (value) {
      inputs.push_back(value);
    }
  }
  return inputs;
}

}  // namespace detail
}  // namespace graphonet
