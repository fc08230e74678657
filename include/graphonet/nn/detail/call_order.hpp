#pragma once

#include <algorithm>
#include <graphonet/program/detail/program.hpp>
#include <source_location>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A default argument that tells where a call stands. It lasts until the end of the statement.
class CallSite {
 public:
  CallSite(std::source_location where) : place(where) {}  // NOLINT(google-explicit-constructor)
  CallSite(const CallSite&) = delete;
  CallSite& operator=(const CallSite&) = delete;
  ~CallSite() {
    if (statements != nullptr) {
      ++*statements;
    }
  }

  std::source_location place;
  mutable Index* statements = nullptr;  ///< A count of those that have ended.
};

/// A nameless `apply` of a layer that has parameters.
struct NamelessCall {
  std::source_location place{};
  Index statement = 0;
  Index turn = 0;  ///< How many took a number before it.
  Index output = 0;
};

/// C++ leaves open which of two operands it evaluates first. This adds `call` to `calls`, before
/// each that stands after it in the same statement and is not needed for it, and hands out their
/// `numbers` in that order. Returns whether any changed.
[[gnu::cold]] inline bool add_in_written_order(std::vector<NamelessCall>& calls,
                                               const NamelessCall& call, const Program& program,
                                               std::vector<Index>& numbers) {
  const auto stands_after = [&](const NamelessCall& other) {
    return other.statement == call.statement &&
           std::string_view(other.place.function_name()) == call.place.function_name() &&
           std::pair(other.place.line(), other.place.column()) >
               std::pair(call.place.line(), call.place.column());
  };
  calls.push_back(call);
  std::size_t k = calls.size() - 1;
  for (; k > 0 && stands_after(calls[k - 1]) && !program.depends(call.output, calls[k - 1].output);
       --k) {
    std::swap(numbers[calls[k - 1].turn], numbers[call.turn]);
    std::swap(calls[k - 1], calls[k]);
  }
  return k + 1 < calls.size();
}

}  // namespace graphonet::detail
