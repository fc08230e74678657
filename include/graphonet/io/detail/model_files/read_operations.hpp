#pragma once

#include <graphonet/io/detail/model_files/known_layer.hpp>
#include <graphonet/io/detail/model_files/operation_fields.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

// Reads what write_operations.hpp wrote. Each operation is added as a user's code would add it, and
// so passes the same checks.

namespace graphonet::detail {

template <Real T>
class OperationReader {
 public:
  explicit OperationReader(Builder<T>& builder) : builder_(builder), trace_(trace_of(builder)) {}

  /// The layer's output.
  Value<T> read(JsonMembers& layer);

 private:
  Value<T> earlier(const Json& place) const {
    const auto number = json_as<Index>(place, "a value's number");
    require(number >= 0 && number < std::ssize(values_), "it reads value ", number,
            ", which does not come before it");
    return values_[number];
  }

  Value<T> leaf(const std::string& name, JsonMembers& members);
  Value<T> operation(const std::string& name, const Json& object, JsonMembers& members);
  Value<T> known_layer(const KnownLayer& known, const std::vector<Index>& operands);

  Builder<T>& builder_;
  LayerTrace<T>& trace_;
  std::vector<Value<T>> values_;
};

template <Real T>
[[gnu::cold]] Value<T> OperationReader<T>::read(JsonMembers& layer) {
  for (const Json& object : layer.list("operations")) {
    values_.push_back(naming(text("operation ", values_.size()), [&] {
      JsonMembers members(object, "operation");
      const auto name = members.get<std::string>("op");
      for (const Json& field : object) {
        require(!field.is_number() || is_finite(static_cast<T>(field.get<double>())),
                "it holds a number that is not finite in the model's scalar type");
      }
      Value<T> value = leaf(name, members);
      value = value ? value : operation(name, object, members);
      members.require_all_taken(too_new);
      return value;
    }));
  }
  if (const Json* const edges = layer.find("edge_features")) {
    builder_.set_edge_features(earlier(*edges));
  }
  if (layer.find("outputs") != nullptr) {
    for (const Json& object : layer.list("outputs")) {
      JsonMembers members(object, "output");
      builder_.output(members.get<std::string>("name"), earlier(members.at("value")));
      members.require_all_taken(too_new);
    }
  }
  return earlier(layer.at("output"));
}

// Empty unless `name` is a value that no operation of this layer computes.
template <Real T>
[[gnu::cold]] Value<T> OperationReader<T>::leaf(const std::string& name, JsonMembers& members) {
  if (name == "parameter") {
    ParameterShape shape;
    archive_parameter(FieldArchive(members), shape);
    require_parameter_budget(shape, trace_.model().parameter_count());
    return builder_.parameter(shape);
  }
  if (name == "shared_parameter") {
    return builder_.shared_parameter(members.get<std::string>("name"));
  }
  if (name == "input") {
    Domain domain;
    FieldArchive archive(members);
    archive("domain", domain);
    return trace_.input(bounded_name(members.get<std::string>("name")), domain,
                        members.get<Index>("width"));
  }
  if (name == "layer_input") {
    const auto layer = members.get<Index>("layer");
    require(layer >= 0 && layer <= trace_.model().depth(), "it reads the input of layer ", layer,
            ", which does not come before it");
    return trace_.input_of(layer);
  }
  if (name == "edge_features") {
    require(builder_.has_edge_features(), "it reads edge features, but there are none");
    return trace_.value(trace_.span().edge_features);
  }
  return {};
}

template <Real T>
[[gnu::cold]] Value<T> OperationReader<T>::operation(const std::string& name, const Json& object,
                                                     JsonMembers& members) {
  std::vector<Index> operands;
  if (members.find("inputs") != nullptr) {
    for (const Json& place : members.list("inputs")) {
      operands.push_back(trace_.number(earlier(place)));
    }
  }
  if (name == "layer") {
    return known_layer(parse_layer(members.at("layer")), operands);
  }
  const std::string own = name == "arithmetic" ? members.get<std::string>("operator", "add") : name;
  const std::size_t place = place_in_table(own);
  Record record{.kind = static_cast<Kind>(place), .inputs = std::move(operands)};
  require(place < operation_table.size() && operation_table[place].fields != nullptr &&
              is_arithmetic(record.kind) == (name == "arithmetic"),
          "the operation ", shown(own), ' ', too_new);
  std::optional<Domain> where;
  archive_operation(FieldArchive(members), record, where, &object);
  provide_any(*trace_.tracing()->kernels, record.kind);
  return trace_.value(trace_.tracing()->append(std::move(record), where ? &*where : nullptr));
}

// The operands are X, any second input, and the values that serve as the layer's parameters.
template <Real T>
[[gnu::cold]] Value<T> OperationReader<T>::known_layer(const KnownLayer& known,
                                                       const std::vector<Index>& operands) {
  require(!operands.empty(), "a layer needs an input");
  const Value<T> x = trace_.value(operands[0]);
  const LayerInfo info =
      std::visit([&](const auto& layer) { return layer.describe(x.width()); }, known);
  const Index signals =
      std::holds_alternative<Gcn2>(known) || std::holds_alternative<Skip>(known) ? 2 : 1;
  require_sound(info, x.width());
  require(std::ssize(operands) == signals + std::ssize(info.parameters), info.type, " cannot take ",
          operands.size(), " inputs");
  std::map<std::string, Value<T>> parameters;
  for (Index k = signals; const ParameterShape& shape : info.parameters) {
    const Value<T> given = parameters[shape.name] = trace_.value(operands[k++]);
    require(given.width() == shape.cols && given.domain() == fixed_rows(shape.rows), info.type,
            " needs its ", shape.name, " as a parameter of ", shape.rows, " x ", shape.cols);
  }
  trace_.lend(std::move(parameters));
  const auto build = [&](const auto& layer) {
    if constexpr (requires { layer.build(builder_, x, x); }) {
      return layer.build(builder_, x, trace_.value(operands[1]));
    } else {
      return layer.build(builder_, x);
    }
  };
  Value<T> y = std::visit(build, known);
  trace_.lend({});
  return y;
}

/// A layer of a file that lists its operations.
struct SavedLayer {
  std::string name;
  JsonMembers* members = nullptr;  ///< They last only until the layer is added.

  template <Real T>
  Value<T> build(Builder<T>& builder, const Value<T>& /*x*/) const {
    return OperationReader<T>(builder).read(*members);
  }
};

}  // namespace graphonet::detail
