#pragma once

#include <algorithm>
#include <graphonet/nn/detail/call_order.hpp>
#include <graphonet/nn/detail/hand_written.hpp>
#include <graphonet/nn/detail/model_data.hpp>
#include <graphonet/nn/detail/traced_info.hpp>
#include <graphonet/ops/gather.hpp>
#include <map>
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
  /// `numbers` are those of the nameless scopes, in the turn in which they take one. It is empty,
  /// or from a trace of the same layer that `is_misnumbered`.
  LayerTrace(ModelData<T>& model, std::string type, std::vector<Index>& numbers);
  LayerTrace(const LayerTrace&) = delete;
  LayerTrace& operator=(const LayerTrace&) = delete;
  ~LayerTrace();

  const ModelData<T>& model() const { return model_; }
  FirstGcn2& first_gcn2() { return model_.first_gcn2; }
  const Trace<T>& tracing() const { return trace_; }
  Network& program() { return model_.program; }
  LayerSpan& span() { return model_.program.layers.back(); }
  std::string layer_name() const { return model_.program.layer_name(layer_); }

  Value<T> value(Index number) const { return Value<T>(ValueRef<T>{trace_, number}); }
  Index number(const Value<T>& value) const { return number_in(value, trace_); }
  /// The value that enters `layer`, which is this one or an earlier.
  Value<T> input_of(Index layer);

  /// Until `leave`, parameters are named within `name`.
  void enter(std::string name);
  /// The same within the count of the nameless scopes before it that had parameters.
  void enter(const CallSite& site);
  /// Whether the compiler made calls in another order than they are written in.
  bool is_misnumbered() const { return is_misnumbered_; }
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
  Value<T> parameter(const ParameterShape& shape, Index known = unlimited);
  /// The input as its user gives it, which for edges is in the listed order.
  Value<T> input(const std::string& name, const Domain& domain, Index width);
  void output(const std::string& name, const Value<T>& value);
  /// `value`, and if that is on the listed edges, on the stored ones.
  Value<T> on_stored_edges(const Value<T>& value) const;

  /// Until the next call, a parameter of one of these names is that value, and none is new.
  void lend(std::map<std::string, Value<T>> parameters) { lent_ = std::move(parameters); }

  /// Records a `Layer`, or if that is the `kind` a "function", that has said `info` of itself. Its
  /// parameters follow its `signals`.
  Value<T> hand_written(Kind kind, std::shared_ptr<const HandWrittenCode<T>> code,
                        const LayerInfo& info, std::vector<Value<T>> signals);
  /// Without `described`, what the layer is like is read from its operations.
  void finish(const Value<T>& output, AddedLayer added, std::optional<LayerInfo> described);

 private:
  struct Scope {
    std::optional<std::string> name;
    bool is_root = false;
    Index first_value = 0;
    Index applied_before = 0;
    Index statements_before = 0;
    Index nameless = 0;
    std::optional<NamelessCall> call{};  ///< That opened it.
    std::vector<NamelessCall> calls{};   ///< That it has made.
  };
  struct Applied {
    LayerInfo info;
    Index input = 0;
    Index output = 0;
  };

  std::string full_name(const std::string& own);

  ModelData<T>& model_;
  typename ModelData<T>::Extent before_;
  Index layer_;
  Trace<T> trace_;
  std::vector<Scope> scopes_;
  std::vector<Applied> applied_;
  std::vector<ParameterShape> declared_;
  std::map<std::string, Value<T>> lent_;
  std::vector<Index>& numbers_;
  bool is_repeated_ = !numbers_.empty();
  bool is_misnumbered_ = false;
  Index turns_ = 0;
  Index statements_ = 0;
};

template <Real T>
[[gnu::cold]] LayerTrace<T>::LayerTrace(ModelData<T>& model, std::string type,
                                        std::vector<Index>& numbers)
    : model_(model),
      before_(model.extent()),
      layer_(model.depth()),
      trace_(std::make_shared<Tracing<T>>(Tracing<T>{{&model.program}, &model.kernels})),
      scopes_{{std::to_string(layer_), true}},
      numbers_(numbers) {
  require(std::ssize(program().layers) == layer_, "a layer is added to a model from within the ",
          "build of another; use Builder::apply");
  program().layers.push_back({.type = std::move(type),
                              .first = program().size(),
                              .edge_features = model.edge_features_of(layer_)});
}

template <Real T>
[[gnu::cold]] LayerTrace<T>::~LayerTrace() {
  trace_->network = nullptr;
  if (model_.depth() == layer_) {
    model_.shrink_to(before_);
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
[[gnu::cold]] void LayerTrace<T>::enter(std::string name) {
  scopes_.push_back({std::move(name), false, program().size(), std::ssize(applied_), statements_});
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::enter(const CallSite& site) {
  site.statements = &statements_;
  scopes_.push_back({std::nullopt, false, program().size(), std::ssize(applied_), statements_, 0,
                     NamelessCall{site.place, statements_}});
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::enter_tied(Index layer) {
  require(layer >= 0 && layer < layer_, layer_name(), ", is tied to layer ", layer,
          ", which does not come before it");
  scopes_.push_back(
      {std::to_string(layer), true, program().size(), std::ssize(applied_), statements_});
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::leave(std::string type, const Value<T>& x, const Value<T>& y) {
  require(x && y, layer_name(), ": ", type, " takes or returns an empty Value");
  truncate(applied_, scopes_.back().applied_before);
  applied_.push_back(
      {traced_info(program(), std::move(type), scopes_.back().first_value), number(x), number(y)});
  std::optional<NamelessCall> call = scopes_.back().call;
  const bool has_number = scopes_.back().name.has_value();
  statements_ = scopes_.back().statements_before;
  scopes_.pop_back();
  if (call && has_number && !is_repeated_) {
    call->output = number(y);
    is_misnumbered_ |= add_in_written_order(scopes_.back().calls, *call, program(), numbers_);
  }
}

template <Real T>
[[gnu::cold]] std::string LayerTrace<T>::full_name(const std::string& own) {
  std::string prefix;
  for (std::size_t k = 0; k < scopes_.size(); ++k) {
    std::optional<std::string>& name = scopes_[k].name;
    if (std::optional<NamelessCall>& call = scopes_[k].call; call && !name) {
      if (turns_ == std::ssize(numbers_)) {
        numbers_.push_back(scopes_[k - 1].nameless++);
      }
      call->turn = turns_++;
      name = std::to_string(numbers_[call->turn]);
    }
    prefix.resize(scopes_[k].is_root ? 0 : prefix.size());
    prefix.append(*name).push_back('.');
  }
  return prefix + own;
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::parameter(const ParameterShape& shape, Index known) {
  if (const auto lent = lent_.find(shape.name); lent != lent_.end()) {
    return lent->second;
  }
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
              shape.rows <= (unlimited - offset) / shape.cols,
          layer_name(), ", declares ", shape.name, " as ", shape.rows, " x ", shape.cols);
  model_.slot_numbers.emplace(name, std::ssize(model_.slots));
  model_.slots.push_back({name, offset, shape.rows, shape.cols});
  const Domain rows = fixed_rows(shape.rows);
  model_.slot_values.push_back(trace_->append({.first = offset,
                                               .width = shape.cols,
                                               .is_statistic = !shape.trained,
                                               .is_learnt = true,
                                               .kind = KindName("parameter").kind},
                                              &rows));
  declared_.push_back(shape);
  declared_.back().name = name.substr(own.size());
  return value(model_.slot_values.back());
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::input(const std::string& name, const Domain& domain,
                                            Index width) {
  const bool on_edges = domain.kind == DomainKind::edges;
  const Domain rows = on_edges ? as_listed(domain) : domain;
  const std::string shape = text(width, " features on the ",
                                 (domain.loops == SelfLoops::as_given ? rows : domain).text());
  require(domain.loops == SelfLoops::as_given && domain.kind <= DomainKind::whole_batch &&
              domain.kind != DomainKind::fixed && width >= 1 && width <= max_width,
          layer_name(), ", cannot have an input of ", shape);
  if (const Index known = find_name(program().inputs, name); known != absent) {
    const Index had = program().inputs[known].value;
    require(static_cast<const Domain&>(program().domain_of(had)) == rows &&
                program()[had].width == width,
            layer_name(), ", asks for the input '", name, "' as ", shape, ", but it is ",
            program().shape_of(had));
    return value(had);
  }
  try {
    return value(model_.add_input(name, rows, width, layer_));
  } catch (const Error& error) {
    fail(layer_name(), ": ", error.what());
  }
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::output(const std::string& name, const Value<T>& value) {
  require(name != "output" && find_name(program().outputs, name) == absent, layer_name(),
          ": the model has an output called '", name, "' already");
  program().outputs.push_back({name, number(value), layer_});
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::on_stored_edges(const Value<T>& value) const {
  if (value.domain().kind != DomainKind::listed_edges) {
    return value;
  }
  // Those of the graph stay the graph's, even while a relation stands in for it.
  const Index stored = model_.program.domain(as_stored(value.domain()));
  return record<"gather">({&value}, {.link = Link::same_edge, .domain = stored});
}

template <Real T>
[[gnu::cold]] Value<T> LayerTrace<T>::hand_written(Kind kind,
                                                   std::shared_ptr<const HandWrittenCode<T>> code,
                                                   const LayerInfo& info,
                                                   std::vector<Value<T>> signals) {
  const bool is_layer = kind == "layer";
  const Domain rows = signals[0].domain();
  const Domain nodes = Domain::nodes(trace_->along ? trace_->along->target : "");
  if (rows.kind == DomainKind::fixed || ((info.graph || info.needs_whole_graph) && rows != nodes)) {
    fail(layer_name(), ": ", info.type, " cannot take ", program().shape_of(number(signals[0])));
  }
  if (info.edge_dropout) {
    signals[0] = record<"drop_edges">({signals.data()}, {.a = *info.edge_dropout});
  }
  // It needs the whole graph until it says otherwise.
  const Reach reach = info.one_hop                          ? Reach::neighbors
                      : !info.elementwise && !info.is_local ? Reach::unknown
                      : info.needs_whole_graph              ? Reach::all
                      : info.graph                          ? Reach::hops
                      : info.elementwise                    ? Reach::entry
                                                            : Reach::row;
  Record call{.first = std::ssize(model_.kernels.hand_written),
              .count = std::ssize(signals),
              .convention = is_layer ? info.graph : std::nullopt,
              .declared = {info.backward_reads_input, info.backward_reads_output,
                           info.elementwise && info.keeps_zeros && signals.size() == 1 &&
                               info.parameters.empty(),
                           info.needs_whole_graph},
              .domain = program()[number(signals[0])].domain,
              .width = info.width,
              .reach = reach,
              .kind = kind};
  for (const Value<T>& signal : signals) {
    call.inputs.push_back(number(signal));
  }
  const Index known = std::ssize(model_.slots);
  for (const ParameterShape& shape : info.parameters) {
    const Index own = number(parameter(shape, known));
    call.inputs.resize(call.inputs.size() + (is_layer ? 1 : 0), own);  // An activation reads none.
  }
  model_.kernels.hand_written.push_back(std::move(code));
  return value(trace_->append(std::move(call), nullptr));
}

template <Real T>
[[gnu::cold]] void LayerTrace<T>::finish(const Value<T>& output, AddedLayer added,
                                         std::optional<LayerInfo> described) {
  require(static_cast<bool>(output), layer_name(), ", returns an empty Value");
  span().output = number(output);
  LayerInfo info =
      described ? std::move(*described) : traced_info(program(), span().type, span().first);
  info.width = output.width();
  info.parameters = std::move(declared_);
  model_.added.push_back(std::move(added));
  model_.infos.push_back(std::move(info));
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::LayerTrace)
