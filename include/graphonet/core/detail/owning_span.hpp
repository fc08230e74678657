#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A span that keeps its elements alive: what a temporary gives in place of a plain one.
template <class Value>
class OwningSpan : public std::span<const Value> {
 public:
  /// `owner` holds the memory of `values`.
  OwningSpan(std::span<const Value> values, std::shared_ptr<const void> owner)
      : std::span<const Value>(values), owner_(std::move(owner)) {}

  static OwningSpan copy_of(std::span<const Value> values) {
    const auto copy = std::make_shared<const std::vector<Value>>(values.begin(), values.end());
    return {*copy, copy};
  }

  /// As a plain span can, it may look at other memory. That may be a part of its own.
  OwningSpan& operator=(std::span<const Value> values) {
    std::span<const Value>::operator=(values);
    return *this;
  }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace graphonet::detail

/// Range algorithms and adaptors take it wherever they take a plain span.
template <class Value>
inline constexpr bool std::ranges::enable_borrowed_range<graphonet::detail::OwningSpan<Value>> =
    true;
/// See above.
template <class Value>
inline constexpr bool std::ranges::enable_view<graphonet::detail::OwningSpan<Value>> = true;
