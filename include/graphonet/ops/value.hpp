#pragma once

#include <graphonet/ops/detail/recording.hpp>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace graphonet {

template <Real T>
class Value;

namespace detail {

// These two belong to whatever runs a program: see `cpu/detail/kernels.hpp`.
template <Real T>
struct Kernels;
template <KindName Name, Real T>
void provide(Kernels<T>& kernels);  // NOLINT(readability-redundant-declaration)

/// A layer that is being added, and the kernels that its model has so far.
template <Real T>
struct Tracing : Recording {
  Kernels<T>* kernels = nullptr;
};
template <Real T>
using Trace = std::shared_ptr<Tracing<T>>;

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
  require(value.ref_.trace->network != nullptr,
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
  Index width() const { return program()[ref_.number].width; }
  /// What the rows stand for.
  Domain domain() const { return static_cast<const Domain&>(program().domain_of(ref_.number)); }

 private:
  friend const detail::ValueRef<T>& detail::ref_of<T>(const Value& value);

  const detail::Program& program() const { return *detail::ref_of(*this).trace->network; }

  detail::ValueRef<T> ref_;
};

namespace detail {

/// As `Recording::append`, without those of the `inputs` past the first `least` that are empty.
template <Real T>
[[gnu::cold]] Value<T> append(const Trace<T>& trace, Kind kind,
                              std::span<const Value<T>* const> inputs, Index least, Record&& with,
                              const Domain* where) {
  with.kind = kind;
  for (const Value<T>* const input : inputs) {
    if (*input || std::ssize(with.inputs) < least) {
      with.inputs.push_back(number_in(*input, trace));
    }
  }
  return Value<T>(ValueRef<T>{trace, trace->append(std::move(with), where)});
}

/// Records the operation `Name` with those settings. Past the first `Least`, inputs may be empty.
template <KindName Name, Index Least = unlimited, Real T>
[[gnu::cold]] Value<T> record(std::initializer_list<const Value<T>*> inputs, Record with = {},
                              const Domain* where = nullptr) {
  const Trace<T>& trace = ref_of(**inputs.begin()).trace;
  provide<Name>(*trace->kernels);
  return append<T>(trace, Name.kind, inputs, Least, std::move(with), where);
}

/// The same for an operation that has no inputs, in the model that `beside` belongs to.
template <KindName Name, Real T>
[[gnu::cold]] Value<T> record_beside(const Value<T>& beside, Record with, const Domain* where) {
  const Trace<T>& trace = ref_of(beside).trace;
  provide<Name>(*trace->kernels);
  return append<T>(trace, Name.kind, {}, 0, std::move(with), where);
}

/// Whether `x` depends on a parameter.
template <Real T>
bool is_learnt(const Value<T>& x) {
  return (*ref_of(x).trace->network)[ref_of(x).number].is_learnt;
}

}  // namespace detail
}  // namespace graphonet

GRAPHONET_COMPILE(detail::append)
