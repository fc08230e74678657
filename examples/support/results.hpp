#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace graphonet::examples {

/// A place in a JSON document. Copies refer to the same place, and keys keep their order.
///
///     Results growing = program.results()["growing"];
///     growing["score"] = 0.83;                  // numbers, booleans and text
///     growing["sizes"] = sizes;                 // any range of these, Eigen vectors too
///     growing["runs"].append()["seed"] = 7;     // a list of objects
class Results {
 public:
  /// A new document that holds an empty object.
  Results();
  /// The same place as `other`.
  Results(const Results& other) = default;
  /// Refused, since it could mean to copy the value or to move the place.
  Results& operator=(const Results&) = delete;

  /// The member `key` of the object here.
  Results operator[](std::string_view key) const;
  /// A new last item of the list here.
  Results append() const;

  /// Stores `value` here. A number that is not finite becomes `null`.
  template <class Value>
  Results& operator=(const Value& value) {
    if constexpr (std::same_as<Value, bool>) {
      set(value);
    } else if constexpr (std::integral<Value>) {
      set(static_cast<std::int64_t>(value));
    } else if constexpr (std::floating_point<Value>) {
      set(static_cast<double>(value));
    } else if constexpr (std::convertible_to<Value, std::string>) {
      set(std::string(value));
    } else {
      set_empty_list();
      for (const auto& item : value) {
        append() = item;
      }
    }
    return *this;
  }

  /// The value here, as one line of JSON.
  std::string text() const;

 private:
  nlohmann::ordered_json& place() const;
  void set(const std::variant<bool, std::int64_t, double, std::string>& value) const;
  void set_empty_list() const;

  std::shared_ptr<nlohmann::ordered_json> document_;
  // A path, since a pointer would not survive the arrival of a sibling.
  std::vector<std::variant<std::string, std::size_t>> path_;
};

}  // namespace graphonet::examples
