#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <graphonet/core/detail/compiled.hpp>
#include <map>
#include <string>

namespace graphonet {

/// Names and values, as text, of whatever shapes a training run. A run is resumed only under equal
/// settings. A loss, optimiser, schedule or source adds its own through a member `settings()`.
using Settings = std::map<std::string, std::string>;

namespace detail {

/// The shortest text that reads back as `value`.
inline std::string exact_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

template <class = void>
[[gnu::cold, gnu::noinline]] std::string digest_text(std::size_t count, std::uint64_t hash) {
  return std::to_string(count) + " values, digest " + std::to_string(hash);
}

/// A short stand-in for many numbers, which differs if they do.
template <class Numbers>
std::string digest(const Numbers& numbers) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const auto number : numbers) {
    hash = (hash ^ std::bit_cast<std::uint64_t>(static_cast<double>(number))) * 0x100000001B3;
    hash ^= hash >> 32;
  }
  return digest_text(std::size(numbers), hash);
}

/// The settings of `part`, if it tells any.
template <class Part>
Settings settings_of(const Part& part) {
  if constexpr (requires { part.settings(); }) {
    return part.settings();
  } else {
    return {};
  }
}

/// Copies `own` into `all`, with `prefix` before each name.
template <class = void>
[[gnu::cold, gnu::noinline]] void add_settings(Settings& all, const char* prefix,
                                               const Settings& own) {
  for (const auto& [name, value] : own) {
    all[prefix + name] = value;
  }
}

}  // namespace detail

/// A short value for `Settings` that stands in for a sized range of numbers: "N values, digest H",
/// where H is a 64-bit hash, in decimal, of their bits as `double`, in order. It is the same on
/// every machine and in every release. It tells data apart, but is no defence against forgery.
template <class Numbers>
std::string settings_digest(const Numbers& numbers) {
  return detail::digest(numbers);
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::digest_text)
GRAPHONET_COMPILE_ONCE(detail::add_settings)
