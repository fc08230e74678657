#pragma once

#include <cmath>
#include <graphonet/data/detail/fields.hpp>
#include <graphonet/data/detail/file.hpp>
#include <graphonet/io/detail/limits.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet::detail {

using Json = nlohmann::json;

/// Refuses, before a tree is built, text that is not JSON, is past a limit or repeats a key.
class JsonGuard {
 public:
  bool null() { return count(); }
  bool boolean(bool /*value*/) { return count(); }
  bool number_integer(Json::number_integer_t /*value*/) { return count(); }
  bool number_unsigned(Json::number_unsigned_t /*value*/) { return count(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return count(); }
  bool string(const std::string& /*value*/) { return count(); }
  bool binary(const Json::binary_t& /*value*/) { return count(); }
  bool start_object(std::size_t /*size*/) { return enter(); }
  bool start_array(std::size_t /*size*/) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  bool key(const std::string& name) {
    if (!keys_.back().insert(name).second) {
      fail("the key ", shown(name), " is repeated");
    }
    return true;
  }

  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& error) {
    // The message ends with the last token, which may be binary and as long as the file.
    const std::string_view message = error.what();
    const std::string_view cause = message.substr(message.find(' ') + 1, 200);
    fail("it is not JSON: ", cause.substr(0, cause.find("; last read")));
  }

 private:
  bool count() {
    require(++values_ <= max_json_values, "its JSON holds over ", max_json_values, " values");
    return true;
  }
  bool enter() {
    require(std::ssize(keys_) < max_json_depth, "its JSON is nested over ", max_json_depth,
            " deep");
    keys_.emplace_back();
    return count();
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  Index values_ = 0;
  std::vector<std::set<std::string>> keys_;
};

template <class = void>
Json parse_json(std::string_view source) {
  require(std::ssize(source) <= max_json_bytes, "its JSON takes ", source.size(),
          " bytes; the limit is ", max_json_bytes);
  // The parser would take a zero byte for the end, and never see what follows.
  require(source.find('\0') == std::string_view::npos, "it is not JSON: it holds a zero byte");
  JsonGuard guard;
  Json::sax_parse(source, &guard);
  return Json::parse(source);
}

template <class = void>
std::string json_text(const Json& value) {
  try {
    return value.dump();
  } catch (const Json::type_error& error) {
    fail("names and settings must be UTF-8: ", error.what());
  }
}

/// `value` as it goes in a message.
template <class = void>
std::string shown_json(const Json& value) {
  const std::string whole_text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return whole_text.size() <= 60 ? whole_text : whole_text.substr(0, 60) + "...";
}

inline void require_json(bool holds, std::string_view name, const Json& value,
                         std::string_view wanted) {
  if (!holds) {
    fail(shown(name), " is ", shown_json(value), "; it must be ", wanted);
  }
}

/// `value` as a bool, an `Index`, a double, a string, or an optional of these, which null empties.
template <class Value>
Value json_as(const Json& value, std::string_view name) {
  if constexpr (requires { Value(std::nullopt).has_value(); }) {
    return value.is_null() ? Value() : json_as<typename Value::value_type>(value, name);
  } else {
    if constexpr (std::is_same_v<Value, bool>) {
      require_json(value.is_boolean(), name, value, "true or false");
    } else if constexpr (std::is_same_v<Value, Index>) {
      require_json(value.is_number_integer() && std::abs(value.get<double>()) < 0x1p62, name, value,
                   "a whole number");
    } else if constexpr (std::is_same_v<Value, double>) {
      require_json(value.is_number(), name, value, "a number");
    } else {
      require_json(value.is_string(), name, value, "text");
    }
    return value.get<Value>();
  }
}

/// Hands out the members of an object, and remembers which nobody has asked for.
class JsonMembers {
 public:
  /// `object` must outlive this.
  JsonMembers(const Json& object, std::string_view name) : object_(&object) {
    require_json(object.is_object(), name, object, "an object");
  }

  /// Null if there is no such member.
  const Json* find(const std::string& name) {
    const auto member = object_->find(name);
    if (member == object_->end()) {
      return nullptr;
    }
    taken_.insert(name);
    return &*member;
  }

  const Json& at(const std::string& name) {
    const Json* const member = find(name);
    require(member != nullptr, "'", name, "' is missing");
    return *member;
  }

  const Json::array_t& list(const std::string& name) {
    const Json& member = at(name);
    require_json(member.is_array(), name, member, "a list");
    return member.get_ref<const Json::array_t&>();
  }

  template <class Value>
  Value get(const std::string& name) {
    return json_as<Value>(at(name), name);
  }

  template <class Value>
  Value get(const std::string& name, Value fallback) {
    const Json* const member = find(name);
    return member == nullptr ? std::move(fallback) : json_as<Value>(*member, name);
  }

  /// Throws "'name' `complaint`" for a member that was never asked for.
  void require_all_taken(std::string_view complaint) const {
    for (const auto& member : object_->get_ref<const Json::object_t&>()) {
      if (!taken_.contains(member.first)) {
        fail(shown(member.first), ' ', complaint);
      }
    }
  }

 private:
  const Json* object_;
  std::set<std::string> taken_;
};

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::parse_json)
GRAPHONET_COMPILE_ONCE(detail::json_text)
GRAPHONET_COMPILE_ONCE(detail::shown_json)
