#pragma once

#include <concepts>
#include <graphonet/nn/detail/layer_trace.hpp>
#include <graphonet/nn/detail/type_name.hpp>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graphonet {

template <Real T>
class Builder;

namespace detail {

template <class L, class T>
concept HandWritten = Layer<L, T> || Activation<L, T>;

template <class L, class T>
concept HasBuild = requires(const L& layer, Builder<T>& builder, const Value<T>& x) {
  { layer.build(builder, x) } -> std::convertible_to<Value<T>>;
};

template <class L, class T>
concept HasSecondInput = requires(const L& layer, Builder<T>& builder, const Value<T>& x) {
  { layer.second_input(builder, x) } -> std::convertible_to<Value<T>>;
};

template <Real T>
LayerTrace<T>& trace_of(Builder<T>& builder) {
  return builder.trace_;
}

}  // namespace detail

/// A layer that is written with operations, and so needs no backward pass. It is a function of
/// `(Builder<T>&, Value<T>)`, or has such a member:
///
///     auto build(auto& builder, auto x) const;  // returns the layer's output
///
/// That is called when the layer is added, and must do the same each time. Messages call the layer
/// as its class is called, or by its member `name`. What else `Model::layers` says of it is read
/// from its operations, unless it has a `describe`, as a `Layer` does.
template <class L, class T>
concept ComposedLayer = detail::HasBuild<L, T> ||
                        std::is_invocable_r_v<Value<T>, const L&, Builder<T>&, const Value<T>&>;

/// What a `ComposedLayer` reaches parameters, other layers and further inputs through. Its errors
/// name the layer, and leave the model as it was.
template <Real T>
class Builder {
 public:
  /// Only the library has a trace to give.
  explicit Builder(detail::LayerTrace<T>& trace) : trace_(trace) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// A matrix of parameters. Asking again by the same name gives the same, and throws if the shape
  /// differs.
  Value<T> parameter(const ParameterShape& shape) { return trace_.parameter(shape); }

  /// An earlier parameter, by its name in the model, such as "0.weight". Throws if there is none.
  Value<T> shared_parameter(std::string_view name) {
    const auto slot = trace_.model().slot_numbers.find(name);
    detail::require(slot != trace_.model().slot_numbers.end(), trace_.layer_name(),
                    ": the model has no parameter called '", name, "'");
    return trace_.value(trace_.model().slot_values[slot->second]);
  }

  /// The output of another `layer` of any kind on `x`, with parameters of its own. The layers that
  /// have any are numbered from 0 in their names: "0.weight", "1.weight". Calls within one
  /// expression count from left to right, whichever the compiler makes first.
  template <class L>
  Value<T> apply(const L& layer, const Value<T>& x,
                 const detail::CallSite& site = std::source_location::current()) {
    trace_.enter(site);
    return run_and_leave(layer, x);
  }

  /// The same with parameters called "`name`.weight" and so on. Layers of one name share them.
  template <class L>
  Value<T> apply(std::string name, const L& layer, const Value<T>& x) {
    trace_.enter(std::move(name));
    return run_and_leave(layer, x);
  }

  /// The same with the parameters of the model's layer number `earlier`, which must have them.
  template <class L>
  Value<T> apply_tied(Index earlier, const L& layer, const Value<T>& x) {
    trace_.enter_tied(earlier);
    return run_and_leave(layer, x);
  }

  /// The same as `apply(layer, x)`, with `relation` in the place of the graph. Throws unless that
  /// is a `Domain::relation` within one set of nodes.
  template <class L>
  Value<T> apply_along(const Domain& relation, const L& layer, const Value<T>& x,
                       const detail::CallSite& site = std::source_location::current()) {
    detail::require(relation.kind == DomainKind::edges && !relation.name.empty() &&
                        relation.source == relation.target,
                    trace_.layer_name(),
                    ": a layer runs along a relation within one set of nodes, ", "not along the ",
                    relation.text());
    const std::optional<Domain> outer = std::exchange(trace_.tracing()->along, relation);
    Value<T> y = apply(layer, x, site);
    trace_.tracing()->along = outer;
    return y;
  }

  /// The model's own input.
  Value<T> input() { return trace_.input_of(0); }

  /// A further input of `width` features on `domain`, given by `name` when the model runs. Throws
  /// if an earlier layer asked for that name with another shape.
  Value<T> input(const std::string& name, const Domain& domain, Index width) {
    return trace_.on_stored_edges(trace_.input(name, domain, width));
  }

  /// Makes `value` a further output, which `Workspace::output` finds by `name`. Throws if the name
  /// is taken.
  void output(const std::string& name, const Value<T>& value) { trace_.output(name, value); }

  /// What the layers before this one said of themselves.
  std::span<const LayerInfo> layers() const { return trace_.model().infos; }

  /// The output of the model's layer number `layer`. Throws unless that comes before this one.
  Value<T> layer_output(Index layer) {
    detail::require(layer >= 0 && layer < std::ssize(layers()), trace_.layer_name(),
                    ", reads the output of layer ", layer, ", which does not come before it");
    return trace_.input_of(layer + 1);
  }

  /// Whether there are `edge_features`.
  bool has_edge_features() const { return trace_.span().edge_features != detail::absent; }

  /// The features of the edges: those that the model takes, or those that a layer last set. Throws
  /// if there are none.
  Value<T> edge_features() {
    detail::require(has_edge_features(), trace_.layer_name(), ", needs edge features; ",
                    "make the model with Model(input_width, edge_width)");
    set_edge_features(trace_.on_stored_edges(trace_.value(trace_.span().edge_features)));
    return trace_.value(trace_.span().edge_features);
  }

  /// Makes `edges` the features that later layers see. Throws unless it is on `Domain::edges()`.
  void set_edge_features(const Value<T>& edges) {
    detail::require(edges.domain() == Domain::edges(), trace_.layer_name(),
                    ": edge features cannot lie on the ", edges.domain().text());
    trace_.span().edge_features = trace_.number(edges);
  }

  /// The weight of each edge of the bound graph, or of a relation, as one column.
  Value<T> edge_weights(const Domain& edges = Domain::edges()) {
    return detail::record_beside<"edge_weights">(trace_.value(0), {}, &edges);
  }

 private:
  friend detail::LayerTrace<T>& detail::trace_of<T>(Builder& builder);

  template <class L>
  Value<T> run_and_leave(const L& layer, const Value<T>& x);

  detail::LayerTrace<T>& trace_;
};

namespace detail {

/// Throws unless the earlier signal that a layer of that `type` joins with its input `x` fits.
template <Real T>
void require_second_input(Builder<T>& builder, std::string_view type, const Value<T>& x,
                          const Value<T>& second) {
  LayerTrace<T>& trace = trace_of(builder);
  require(second.width() == x.width(), type, " at layer ", trace.model().depth(), " joins the ",
          second.width(), " features of an earlier signal with the ", x.width(),
          " that enter it; the layers between them must keep the width");
  require(second.domain() == x.domain(), type, " at layer ", trace.model().depth(),
          " joins a signal on the ", second.domain().text(), " with one on the ",
          x.domain().text());
  if (trace.span().second_input == absent) {
    trace.span().second_input = trace.model().depth();
  }
}

/// Records a `Layer` or an `Activation`.
template <Real T, class L>
Value<T> record_hand_written(Builder<T>& builder, const L& layer, const Value<T>& x) {
  LayerTrace<T>& trace = trace_of(builder);
  const LayerInfo info = layer.describe(x.width());
  require_sound(info, x.width());
  if constexpr (!Layer<L, T>) {
    require(info.width == x.width(), info.type, " is an activation, but changes the width");
    provide<"function">(*trace.tracing()->kernels);
    return trace.hand_written(KindName("function").kind,
                              std::make_shared<ActivationCode<T, L>>(layer), info, {x});
  } else {
    std::vector<Value<T>> signals{x};
    if constexpr (HasSecondInput<L, T>) {
      signals.push_back(layer.second_input(builder, x));
      require_second_input(builder, info.type, x, signals[1]);
    } else {
      static_assert(
          !requires { &L::second_input; }, "second_input takes the builder and the input");
    }
    provide<"layer">(*trace.tracing()->kernels);
    return trace.hand_written(KindName("layer").kind,
                              std::make_shared<LayerCode<T, L>>(layer, info.type), info, signals);
  }
}

/// Records a layer of any kind, with its parameters in the present scope.
template <Real T, class L>
Value<T> record_layer(Builder<T>& builder, const L& layer, const Value<T>& x) {
  if constexpr (HandWritten<L, T>) {
    return record_hand_written(builder, layer, x);
  } else if constexpr (HasBuild<L, T>) {
    static_assert(
        !requires(const Pass<T>& pass) { layer.forward(pass); },
        "a layer with a forward pass needs describe and backward too");
    return layer.build(builder, x);
  } else {
    return layer(builder, x);
  }
}

}  // namespace detail

template <Real T>
template <class L>
Value<T> Builder<T>::run_and_leave(const L& layer, const Value<T>& x) {
  Value<T> y = detail::record_layer(*this, layer, x);
  trace_.leave(detail::name_of(layer), x, y);
  return y;
}

}  // namespace graphonet
