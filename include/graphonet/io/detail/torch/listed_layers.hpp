#pragma once

#include <graphonet/io/detail/model_files/layer_table.hpp>
#include <graphonet/nn/detail/attend.hpp>
#include <graphonet/nn/detail/declared_parameters.hpp>
#include <string>
#include <variant>

// What a layer list can hold beside the library's layers.

namespace graphonet::detail {

/// GATConv with a pair of input widths, whose targets are scored through a weight of their own.
struct TwoSidedGat {
  Gat settings;

  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    LayerInfo info = settings.describe(x.width());
    info.parameters.push_back(info.parameters.front());
    info.parameters.back().name = "target_weight";
    const DeclaredParameters<T> parameter(builder, info, x);
    const Index heads = settings.heads;
    const Domain edges = Domain::edges(settings.loops);
    const auto scores = [&](const Value<T>& z, const char* attention) {
      return row_dot(z, as_row(parameter(attention)), heads);
    };
    const Value<T> z = linear(x, parameter("weight"));
    const Value<T> from = at_source(scores(z, "source_attention"), edges);
    const Value<T> to = scores(linear(x, parameter("target_weight")), "target_attention");
    const Value<T> both =
        builder.apply(LeakyRelu{settings.negative_slope}, from + at_target(to, edges));
    return with_residual_and_bias(attend(settings, both, at_source(z, edges)), x, parameter);
  }
};

/// A further use of the module that is layer `first`, with the same weights.
struct ModuleAgain {
  std::string name;
  Index first = 0;
  KnownLayer layer;
  bool is_two_sided = false;

  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& x) const {
    if (is_two_sided) {
      return builder.apply_tied(first, TwoSidedGat{std::get<Gat>(layer)}, x);
    }
    const auto apply = [&](const auto& own) { return builder.apply_tied(first, own, x); };
    return std::visit(apply, layer);
  }
};

}  // namespace graphonet::detail
