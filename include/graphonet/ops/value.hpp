#pragma once

#include <graphonet/ops/detail/program.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// The program that a layer is being added to, or null once that is over.
template <Real T>
using Trace = std::shared_ptr<Program<T>*>;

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
  /// Value `number` of a program. Only the library has a trace to give.
  Value(detail::Trace<T> trace, Index number) : trace_(std::move(trace)), number_(number) {}

  /// Whether there is a value.
  explicit operator bool() const { return trace_ != nullptr; }
  /// The number of features in a row.
  Index width() const { return program().nodes[number_].width; }
  /// What the rows stand for.
  Domain domain() const { return program().domain_of(number_); }

  /// Its number in the program of `trace`. Throws if it belongs to no such program.
  Index number_in(const detail::Trace<T>& trace) const {
    program();
    detail::require(trace == trace_, "a value of one model is used in another");
    return number_;
  }
  /// What it was made with. Throws if it is empty, or if its layer is finished.
  const detail::Trace<T>& trace() const {
    detail::require(trace_ != nullptr, "an operation is given an empty Value");
    detail::require(*trace_ != nullptr,
                    "a Value is used after its layer was added; use Builder::layer_output");
    return trace_;
  }

 private:
  const detail::Program<T>& program() const { return **trace(); }

  detail::Trace<T> trace_;
  Index number_ = detail::absent;
};

namespace detail {

/// Records `operation` on `inputs`, of which there must be one.
template <Real T, class Operation>
[[gnu::cold]] Value<T> record(Operation operation, const std::vector<Value<T>>& inputs) {
  const Trace<T>& trace = inputs.front().trace();
  std::vector<Index> numbers(inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    numbers[k] = inputs[k].number_in(trace);
  }
  return {trace, (*trace)->add(std::move(operation), numbers)};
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
