#pragma once

#include <algorithm>
#include <graphonet/nn/detail/kernel_operation.hpp>
#include <graphonet/nn/detail/model_data.hpp>
#include <graphonet/ops/gather.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// Adds one layer to a model. Unless `finish` is reached, it leaves the model as it was.
template <Real T>
class LayerTrace {
 public:
  LayerTrace(ModelData<T>& model, std::string type);
  LayerTrace(const LayerTrace&) = delete;
  LayerTrace& operator=(const LayerTrace&) = delete;
  ~LayerTrace();

  const ModelData<T>& model() const { return model_; }
  Program<T>& program() { return model_.program; }
  LayerSpan& span() { return model_.program.layers.back(); }
  std::string layer_name() const { return model_.program.layer_name(layer_); }

  Value<T> value(Index number) const { return Value<T>(ValueRef<T>{trace_, number}); }
  Index number(const Value<T>& value) const { return number_in(value, trace_); }
  /// The value that enters `layer`, which is this one or an earlier.
  Value<T> input_of(Index layer);

  /// Until `leave`, parameters are named within `name`; without one, within the count of the
  /// nameless scopes before it that had parameters.
  void enter(std::optional<std::string> name);
  /// Until `leave`, parameters are those of the earlier `layer`.
  void enter_tied(Index layer);
  /// The layer of the present scope, called `type`, has taken `x` to `y`.
  void leave(std::string type, const Value<T>& x, const Value<T>& y);

  /// The layers that lead up to the present one: the model's, and then those that each layer around
  /// it has applied so far. So the layers of a `Sequence` count as if they were added one by one.
  Index chain_length() const { return layer_ + std::ssize(applied_); }
  const LayerInfo& chain_info(Index k) const {
    return k < layer_ ? model_.infos[k] : applied_[k - layer_].info;
  }
  Value<T> chain_input(Index k) {
    return k < layer_ ? input_of(k) : value(applied_[k - layer_].input);
  }
  Value<T> chain_output(Index k) {
    return k < layer_ ? input_of(k + 1) : value(applied_[k - layer_].output);
  }

  /// The parameter of that name in the present scope, which is new unless it was one of the first
  /// `known` slots.
  Value<T> parameter(const ParameterShape& shape, Index known = all_inputs);
  /// The input as its user gives it, which for edges is in the listed order.
  Value<T> input(const std::string& name, const Domain& domain, Index width);
  void output(const std::string& name, const Value<T>& value);
  /// `value`, and if that is on the listed edges, on the stored ones.
  Value<T> on_stored_edges(const Value<T>& value) const;

  /// `second` may be empty.
  Value<T> kernel(std::shared_ptr<const AnyLayer<T>> layer, LayerInfo info, const Value<T>& x,
                  const Value<T>& second);

  /// Without `described`, what the layer is like is read from its operations.
  void finish(const Value<T>& output, AddedLayer added, std::optional<LayerInfo> described);

 private:
  struct Scope {
    std::optional<std::string> name;
    bool is_root = false;
    Index first_value = 0;
    Index applied_before = 0;
    Index nameless = 0;
  };
  struct Applied {
    LayerInfo info;
    Index input = 0;
    Index output = 0;
  };

  std::string full_name(const std::string& own);
  LayerInfo traced_info(std::string type, Index first_value) const;

  ModelData<T>& model_;
  typename Program<T>::Extent before_;
  Index first_slot_;
  Index layer_;
  Trace<T> trace_;
  std::vector<Scope> scopes_;
  std::vector<Applied> applied_;
  std::vector<ParameterShape> declared_;
};

template <Real T>
[[gnu::cold]] LayerTrace<T>::LayerTrace(ModelData<T>& model, std::string type)
    : model_(model),
      before_(model.program.extent()),
      first_slot_(std::ssize(model.slots)),
      layer_(model.depth()),
      trace_(std::make_shared<Program<T>*>(&model.program)),
      scopes_{{std::to_string(layer_), true}} {
  require(std::ssize(program().layers) == layer_, "a layer is added to a model from within the ",
          "build of another; use Builder::apply");
  program().layers.push_back({.type = std::move(type),
                              .first = program().size(),
                              .edge_features = model.edge_features_of(layer_)});
}

template <Real T>
[[gnu::cold]] LayerTrace<T>::~LayerTrace() {
  *trace_ = nullptr;
  if (model_.depth() == layer_) {
    program().shrink_to(before_);
    truncate(model_.slots, first_slot_);
    truncate(model_.slot_values, first_slot_);
    forget_from(model_.slot_numbers, first_slot_);
  }
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::input_of(Index layer) {
  if (layer < layer_) {
    Index& earliest = span().second_input;
    earliest = earliest == absent ? layer : std::min(earliest, layer);
  }
  return value(program().input_of(layer));
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::enter(std::optional<std::string> name) {
  scopes_.push_back({std::move(name), false, program().size(), std::ssize(applied_)});
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::enter_tied(Index layer) {
  require(layer >= 0 && layer < layer_, layer_name(), ", is tied to layer ", layer,
          ", which does not come before it");
  scopes_.push_back({std::to_string(layer), true, program().size(), std::ssize(applied_)});
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::leave(std::string type, const Value<T>& x, const Value<T>& y) {
  require(x && y, layer_name(), ": ", type, " takes or returns an empty Value");
  truncate(applied_, scopes_.back().applied_before);
  applied_.push_back(
      {traced_info(std::move(type), scopes_.back().first_value), number(x), number(y)});
  scopes_.pop_back();
}

template <Real T>
[[gnu::cold]] std::string LayerTrace<T>::full_name(const std::string& own) {
  std::string prefix;
  for (std::size_t k = 0; k < scopes_.size(); ++k) {
    std::optional<std::string>& name = scopes_[k].name;
    if (!name) {
      name = std::to_string(scopes_[k - 1].nameless++);
    }
    prefix.resize(scopes_[k].is_root ? 0 : prefix.size());
    prefix.append(*name).push_back('.');
  }
  return prefix + own;
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::parameter(const ParameterShape& shape, Index known) {
  const std::string name = full_name(shape.name);
  const auto found = model_.slot_numbers.find(name);
  if (found != model_.slot_numbers.end() && found->second < known) {
    const ParameterSlot& slot = model_.slots[found->second];
    const bool trained = model_.is_trained(found->second);
    require(slot.rows == shape.rows && slot.cols == shape.cols && trained == shape.trained,
            layer_name(), ", asks for '", name, "' as ", shape.rows, " x ", shape.cols,
            shape.trained ? "" : ", untrained", ", but it is ", slot.rows, " x ", slot.cols,
            trained ? "" : ", untrained");
    return value(model_.slot_values[found->second]);
  }
  const std::string own = std::to_string(layer_) + '.';
  require(name.starts_with(own), layer_name(), ", is tied to a layer that has no '", name, "'");
  const Index offset = model_.parameter_count();
  require(shape.rows >= 1 && shape.cols >= 1 && shape.cols <= max_width &&
              shape.rows <= (all_inputs - offset) / shape.cols,
          layer_name(), ", declares ", shape.name, " as ", shape.rows, " x ", shape.cols);
  model_.slot_numbers.emplace(name, std::ssize(model_.slots));
  model_.slots.push_back({name, offset, shape.rows, shape.cols});
  model_.slot_values.push_back(
      program().add_leaf({fixed_rows(shape.rows), shape.cols, !shape.trained}, offset));
  declared_.push_back(shape);
  declared_.back().name = name.substr(own.size());
  return value(model_.slot_values.back());
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::input(const std::string& name, const Domain& domain,
                                            Index width) {
  const Shape shape{domain == Domain::edges() ? listed_edges() : domain, width};
  require(shape.domain.kind != DomainKind::edges && domain.kind != DomainKind::fixed &&
              width >= 1 && width <= max_width,
          layer_name(), ", cannot have an input of ", shape.text());
  std::vector<NamedValue>& inputs = program().inputs;
  if (const Index known = find_name(inputs, name); known != absent) {
    const Shape had = program().shape(inputs[known].value);
    require(had.domain == shape.domain && had.width == width, layer_name(),
            ", asks for the input '", name, "' as ", shape.text(), ", but it is ", had.text());
    return value(inputs[known].value);
  }
  const Index leaf = program().add_leaf(shape);
  inputs.push_back({name, leaf, layer_});
  return value(leaf);
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::output(const std::string& name, const Value<T>& value) {
  require(name != "output" && find_name(program().outputs, name) == absent, layer_name(),
          ": the model has an output called '", name, "' already");
  program().outputs.push_back({name, number(value), layer_});
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::on_stored_edges(const Value<T>& value) const {
  return value.domain() == listed_edges() ? gather(value, Relation::same_edge, Domain::edges())
                                          : value;
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::kernel(std::shared_ptr<const AnyLayer<T>> layer,
                                             LayerInfo info, const Value<T>& x,
                                             const Value<T>& second) {
  require_sound(info, x.width());
  std::vector<Index> operands{number(x)};
  if (second) {
    require(second.width() == x.width(), info.type, " at layer ", layer_, " joins the ",
            second.width(), " features of an earlier signal with the ", x.width(),
            " that enter it; the layers between them must keep the width");
    if (span().second_input == absent) {
      span().second_input = layer_;
    }
    operands.push_back(number(second));
  }
  const Index first_parameter = std::ssize(operands);
  const Index known = std::ssize(model_.slots);
  for (const ParameterShape& shape : info.parameters) {
    operands.push_back(number(parameter(shape, known)));
  }
  return value(program().add(KernelOperation<T>{std::move(layer), std::move(info), first_parameter},
                             operands));
}

template <Real T>
[[gnu::cold]] LayerInfo LayerTrace<T>::traced_info(std::string type, Index first_value) const {
  const Program<T>& all = model_.program;
  LayerInfo info{.type = std::move(type)};
  Index softmaxes = 0;
  for (Index k = first_value; k < all.size(); ++k) {
    const Node<T>& node = all.nodes[k];
    const Domain& rows = all.domains[node.map == absent ? node.domain : all.maps[node.map].from];
    std::optional<Convention> graph = node.traits.graph;
    // To put edges in another order, as their features are on entering, is not to use the graph.
    const bool reorders = node.map != absent && all.maps[node.map].relation == Relation::same_edge;
    if (node.traits.needs_whole_graph && rows.kind == DomainKind::edges && !reorders) {
      graph = {.unweighted = true, .loops = rows.loops};
    }
    // Of several conventions, one that rewrites the graph says most about the layer.
    if (graph && info.graph.value_or(Convention{}).loops == SelfLoops::as_given &&
        (!info.graph || *graph != Convention{})) {
      info.graph = graph;
    }
    info.needs_whole_graph |= node.traits.needs_whole_graph || (graph && graph->unweighted);
    info.edge_dropout = node.traits.edge_dropout ? node.traits.edge_dropout : info.edge_dropout;
    if (node.traits.is_attention && rows.kind == DomainKind::edges) {
      info.attention_heads = ++softmaxes == 1 ? node.width : 0;
    }
  }
  return info;
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::finish(const Value<T>& output, AddedLayer added,
                                         std::optional<LayerInfo> described) {
  require(static_cast<bool>(output), layer_name(), ", returns an empty Value");
  span().output = number(output);
  LayerInfo info = described ? std::move(*described) : traced_info(span().type, span().first);
  info.width = output.width();
  info.parameters = std::move(declared_);
  model_.added.push_back(std::move(added));
  model_.infos.push_back(std::move(info));
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::LayerTrace)
