#pragma once

#include <graphonet/io/detail/model_files/known_layer.hpp>
#include <graphonet/io/detail/model_files/operation_table.hpp>
#include <memory>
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
  Value<T> operation(const std::string& name, JsonMembers& members);
  Value<T> kernel(const KnownLayer& known, const std::vector<Index>& operands);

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
      value = value ? value : operation(name, members);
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
[[gnu::cold]] Value<T> OperationReader<T>::operation(const std::string& name,
                                                     JsonMembers& members) {
  std::vector<Index> operands;
  if (members.find("inputs") != nullptr) {
    for (const Json& place : members.list("inputs")) {
      operands.push_back(trace_.number(earlier(place)));
    }
  }
  if (name == "layer") {
    return kernel(parse_layer(members.at("layer")), operands);
  }
  Index added = absent;
  const auto try_as = [&]<class Operation>(Operation operation) {
    if (name == Operation::name) {
      FieldArchive archive(members);
      archive_operation(archive, operation);
      added = trace_.program().add(std::move(operation), operands);
    }
  };
  std::apply([&](auto... operation) { (try_as(operation), ...); }, KnownOperations());
  require(added != absent, "the operation ", shown(name), ' ', too_new);
  return trace_.value(added);
}

template <Real T>
[[gnu::cold]] Value<T> OperationReader<T>::kernel(const KnownLayer& known,
                                                  const std::vector<Index>& operands) {
  require(!operands.empty(), "a layer needs an input");
  const Program<T>& program = trace_.program();
  const Shape x = program.shape(operands[0]);
  KernelOperation<T> added;
  const auto hold = [&]<class L>(const L& layer) {
    added.info = layer.describe(x.width);
    if constexpr (HandWritten<L, T>) {
      added.layer = std::make_shared<const HeldLayer<T, L>>(layer);
      added.first_parameter = HasSecondInput<L, T> ? 2 : 1;
    }
  };
  std::visit(hold, known);
  const LayerInfo& info = added.info;
  require(added.layer != nullptr, info.type, " must be given as its operations");
  require_sound(info, x.width);
  require(std::ssize(operands) == added.first_parameter + std::ssize(info.parameters), info.type,
          " cannot take ", operands.size(), " inputs");
  const Shape second = program.shape(operands[added.first_parameter - 1]);
  require_fit(second.width == x.width, x, second);
  for (Index k = 0; k < std::ssize(info.parameters); ++k) {
    const ParameterShape& shape = info.parameters[k];
    const Index value = operands[added.first_parameter + k];
    // A computed matrix lasts until `backward` only if that reads the inputs.
    require((program.nodes[value].offset != absent || info.backward_reads_input) &&
                program.nodes[value].width == shape.cols &&
                program.domain_of(value) == fixed_rows(shape.rows),
            info.type, " needs its ", shape.name, " as a parameter of ", shape.rows, " x ",
            shape.cols);
  }
  return trace_.value(trace_.program().add(std::move(added), operands));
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
