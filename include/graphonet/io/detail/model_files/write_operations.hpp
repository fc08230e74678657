#pragma once

#include <graphonet/io/detail/model_files/known_layer.hpp>
#include <graphonet/io/detail/model_files/operation_fields.hpp>
#include <map>
#include <optional>
#include <utility>

// A composed layer in JSON: a list of operations, whose inputs are the numbers of earlier ones in
// the same list. What the layer takes from outside is listed there too, by name or by the number of
// a layer.

namespace graphonet::detail {

template <Real T>
class OperationWriter {
 public:
  OperationWriter(const ModelData<T>& model, Index layer)
      : model_(model), program_(model.program), layer_(layer) {}

  /// Nothing if the layer holds a `Layer` or an `Activation` of the user's own.
  std::optional<Json> write();

 private:
  std::optional<Json> describe(Index value) const;
  Json describe_outer(Index value) const;
  Json describe_input(Index value) const;

  /// The place of `value` in the list, to which one from outside the layer is added.
  Index place_of(Index value) {
    if (!places_.contains(value)) {
      append(value, describe_outer(value));
    }
    return places_.at(value);
  }

  void append(Index value, Json operation) {
    places_[value] = std::ssize(operations_);
    operations_.push_back(std::move(operation));
  }

  Index slot_of(Index value) const {
    return std::ranges::lower_bound(model_.slot_values, value) - model_.slot_values.begin();
  }

  const ModelData<T>& model_;
  const Network& program_;
  Index layer_;
  Json operations_ = Json::array();
  std::map<Index, Index> places_;
};

template <Real T>
[[gnu::cold]] std::optional<Json> OperationWriter<T>::write() {
  const LayerSpan& span = program_.layers[layer_];
  for (Index value = span.first; value < program_.end_of(layer_); ++value) {
    std::optional<Json> operation = describe(value);
    if (!operation) {
      return std::nullopt;
    }
    for (const Index input : program_[value].inputs) {
      (*operation)["inputs"].push_back(place_of(input));
    }
    append(value, std::move(*operation));
  }
  Json object;
  object["type"] = bounded_name(span.type);
  object["output"] = place_of(span.output);
  if (span.edge_features != model_.edge_features_of(layer_)) {
    object["edge_features"] = place_of(span.edge_features);
  }
  for (const NamedValue& output : program_.outputs) {
    if (output.layer == layer_) {
      Json& named = object["outputs"].emplace_back();
      named["name"] = output.name;
      named["value"] = place_of(output.value);
    }
  }
  object["operations"] = std::move(operations_);
  return object;
}

template <Real T>
[[gnu::cold]] std::optional<Json> OperationWriter<T>::describe(Index value) const {
  Record record = program_[value];
  Json object;
  if (record.kind == "parameter") {
    const Index first_slot = slot_of(program_.layers[layer_].first);
    ParameterShape shape = model_.infos[layer_].parameters[slot_of(value) - first_slot];
    object["op"] = "parameter";
    archive_parameter(FieldArchive(object), shape);
    return object;
  }
  if (record.kind == "input") {
    return describe_input(value);
  }
  if (is_hand_written(record)) {
    return std::nullopt;
  }
  const Index rows = record.convention ? record.relation : record.domain;
  std::optional<Domain> where;
  if (rows != absent) {
    where = static_cast<const Domain&>(program_.domains[rows]);
  }
  archive_operation(FieldArchive(object), record, where);
  object["op"] = "arithmetic";
  object[is_arithmetic(record.kind) ? "operator" : "op"] = operation_of(record).name;
  return object;
}

template <Real T>
[[gnu::cold]] Json OperationWriter<T>::describe_outer(Index value) const {
  Json object;
  if (value == model_.edge_features_of(layer_)) {
    object["op"] = "edge_features";
    return object;
  }
  if (program_[value].kind == "parameter") {
    object["op"] = "shared_parameter";
    object["name"] = model_.slots[slot_of(value)].name;
    return object;
  }
  for (Index layer = layer_; layer >= 0; --layer) {
    if (program_.input_of(layer) == value) {
      object["op"] = "layer_input";
      object["layer"] = layer;
      return object;
    }
  }
  return describe_input(value);
}

template <Real T>
[[gnu::cold]] Json OperationWriter<T>::describe_input(Index value) const {
  std::string name = std::ranges::find(program_.inputs, value, &NamedValue::value)->name;
  Domain domain = shown_domain(program_, value);
  Index width = program_[value].width;
  Json object;
  object["op"] = "input";
  FieldArchive archive(object);
  archive("name", name)("domain", domain)("width", width);
  return object;
}

}  // namespace graphonet::detail
