#pragma once

#include <string>
#include <string_view>

namespace graphonet::detail {

/// The class that follows "L = " in `signature`, without its scopes and template arguments.
[[gnu::cold]] inline std::string class_in(std::string_view signature) {
  std::string name;
  int depth = 0;
  for (const char letter : signature.substr(signature.find("L = ") + 4)) {
    if (depth == 0 && (letter == ';' || letter == ']')) {
      break;
    }
    depth += letter == '<' || letter == '(' ? 1 : 0;
    if (depth == 0 && letter == ':') {
      name.clear();
    } else if (depth == 0) {
      name += letter;
    }
    depth -= letter == '>' || letter == ')' ? 1 : 0;
  }
  return name.empty() ? "Function" : name;
}

/// How messages call `layer`: by its member `name` if it has one, or else as its class is called.
template <class L>
std::string name_of(const L& layer) {
  if constexpr (requires { std::string_view(layer.name); }) {
    return std::string(layer.name);
  } else {
    return class_in(static_cast<const char*>(__PRETTY_FUNCTION__));
  }
}

}  // namespace graphonet::detail
