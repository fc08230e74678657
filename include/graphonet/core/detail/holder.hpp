#pragma once

#include <graphonet/core/error.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace graphonet::detail {

/// A smart pointer that is safe to use after it has been moved from. It then reads as empty data,
/// if `Data` is constant and has a default, and otherwise throws.
template <class Data, class Pointer = std::shared_ptr<Data>>
class Holder {
 public:
  Holder() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the pointer.
  Holder(Pointer pointer) : pointer_(std::move(pointer)) {}

  Data& operator*() const { return pointer_ != nullptr ? *pointer_ : absent(); }
  Data* operator->() const { return &**this; }

  /// A pointer that keeps the data alive, and is never null.
  std::shared_ptr<Data> share() const { return {pointer_, &**this}; }

 private:
  [[gnu::cold, gnu::noinline]] static Data& absent() {
    if constexpr (std::is_const_v<Data> && std::is_default_constructible_v<Data>) {
      static Data empty{};
      return empty;
    } else {
      fail("an object was used after it had been moved from");
    }
  }

  Pointer pointer_;
};

template <class Data>
using UniqueHolder = Holder<Data, std::unique_ptr<Data>>;

}  // namespace graphonet::detail
