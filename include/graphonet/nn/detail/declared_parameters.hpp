#pragma once

#include <graphonet/nn/builder.hpp>
#include <string_view>
#include <vector>

namespace graphonet::detail {

/// The parameters of a `LayerInfo`, declared in order.
template <Real T>
class DeclaredParameters {
 public:
  DeclaredParameters(Builder<T>& builder, const LayerInfo& info, const Value<T>& x);

  /// Empty if there is none of that name.
  Value<T> operator()(std::string_view name) const;

 private:
  Builder<T>& builder_;
  std::vector<ParameterShape> shapes_;
};

template <Real T>
[[gnu::cold]] DeclaredParameters<T>::DeclaredParameters(Builder<T>& builder, const LayerInfo& info,
                                                        const Value<T>& x)
    : builder_(builder), shapes_(info.parameters) {
  require_sound(info, x.width());
  for (const ParameterShape& shape : shapes_) {
    builder.parameter(shape);
  }
}

template <Real T>
[[gnu::cold]] Value<T> DeclaredParameters<T>::operator()(std::string_view name) const {
  for (const ParameterShape& shape : shapes_) {
    if (shape.name == name) {
      return builder_.parameter(shape);
    }
  }
  return {};
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::DeclaredParameters)
