#pragma once

#include <cmath>
#include <graphonet/core/detail/finite.hpp>
#include <graphonet/core/types.hpp>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace graphonet {

/// What the library throws on misuse and on bad input. The message gives the offending values.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// A stream that writes the same in every locale. Nothing in it is inlined: there are hundreds of
/// messages, and a copy of a stream's set-up in each would slow every build.
class Message {
 public:
  [[gnu::noinline]] Message() {
    out_.imbue(std::locale::classic());
    out_.precision(9);
  }
  [[gnu::noinline]] ~Message() = default;

  template <class Part>
  [[gnu::noinline]] void add(const Part& part) {
    out_ << part;
  }
  [[gnu::noinline]] std::string str() const { return out_.str(); }
  [[noreturn, gnu::noinline]] void raise() const { throw Error(str()); }

 private:
  std::ostringstream out_;
};

/// The parts, one after another.
template <class... Parts>
std::string text(Parts... parts) {
  Message message;
  (message.add(parts), ...);
  return message.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  Message message;
  (message.add(parts), ...);
  message.raise();
}

/// Builds the message only on failure, so a check that passes allocates nothing.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    fail(parts...);
  }
}

template <Real T>
void require_finite(const ConstView<T>& values, std::string_view what) {
  if (all_finite(values)) {
    return;
  }
  for (Index i = 0; i < values.size(); ++i) {
    require(is_finite(values.data()[i]), what, " is ", values.data()[i], " at row ",
            i / values.cols(), ", column ", i % values.cols(), "; it must be finite");
  }
}

}  // namespace detail
}  // namespace graphonet

GRAPHONET_COMPILE(detail::require_finite)
