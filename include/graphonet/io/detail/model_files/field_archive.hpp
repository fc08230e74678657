#pragma once

#include <array>
#include <graphonet/io/detail/json.hpp>
#include <graphonet/io/model_usage.hpp>
#include <graphonet/nn/layers/norms.hpp>
#include <graphonet/nn/layers/sage.hpp>
#include <graphonet/program/convention.hpp>
#include <graphonet/program/detail/record.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet::detail {

// Files hold these names, so a name may be added but never changed.

inline auto names_of(SelfLoops /*type*/) {
  return std::to_array<std::pair<SelfLoops, const char*>>({{SelfLoops::as_given, "as_given"},
                                                           {SelfLoops::removed, "removed"},
                                                           {SelfLoops::added, "added"},
                                                           {SelfLoops::appended, "appended"}});
}

inline auto names_of(Normalization /*type*/) {
  return std::to_array<std::pair<Normalization, const char*>>(
      {{Normalization::none, "none"},
       {Normalization::by_size, "by_size"},
       {Normalization::by_eigenvalue, "by_eigenvalue"},
       {Normalization::symmetric, "symmetric"},
       {Normalization::random_walk, "random_walk"},
       {Normalization::laplacian, "laplacian"},
       {Normalization::normalized_laplacian, "normalized_laplacian"}});
}

inline auto names_of(Aggregation /*type*/) {
  return std::to_array<std::pair<Aggregation, const char*>>({{Aggregation::mean, "mean"},
                                                             {Aggregation::sum, "sum"},
                                                             {Aggregation::max, "max"},
                                                             {Aggregation::min, "min"}});
}

inline auto names_of(DomainKind /*type*/) {
  return std::to_array<std::pair<DomainKind, const char*>>({{DomainKind::nodes, "nodes"},
                                                            {DomainKind::edges, "edges"},
                                                            {DomainKind::graphs, "graphs"},
                                                            {DomainKind::pairs, "pairs"},
                                                            {DomainKind::whole_batch, "whole"}});
}

inline auto names_of(Link /*type*/) {
  return std::to_array<std::pair<Link, const char*>>({{Link::source, "source"},
                                                      {Link::target, "target"},
                                                      {Link::graph, "graph"},
                                                      {Link::same_edge, "same_edge"},
                                                      {Link::loop, "loop"},
                                                      {Link::last_loop, "last_loop"},
                                                      {Link::whole, "whole"}});
}

inline auto names_of(NormScope /*type*/) {
  return std::to_array<std::pair<NormScope, const char*>>(
      {{NormScope::node, "node"}, {NormScope::graph, "graph"}});
}

inline auto names_of(DuplicatePolicy /*type*/) {
  return std::to_array<std::pair<DuplicatePolicy, const char*>>(
      {{DuplicatePolicy::sum, "sum"},
       {DuplicatePolicy::first, "first"},
       {DuplicatePolicy::keep, "keep"},
       {DuplicatePolicy::refuse, "refuse"}});
}

inline auto names_of(MadeFeatures /*type*/) {
  return std::to_array<std::pair<MadeFeatures, const char*>>(
      {{MadeFeatures::none, "none"},
       {MadeFeatures::ones, "ones"},
       {MadeFeatures::diffusion, "diffusion"},
       {MadeFeatures::numbers, "numbers"}});
}

inline constexpr std::string_view too_new = "is not known to this version of graphonet";

/// A width or count, small enough that the product of two cannot overflow.
inline Index bounded_count(Index value, std::string_view name) {
  require(value >= -max_layer_count && value <= max_layer_count, "'", name, "' is ", value,
          "; the limit is ", max_layer_count);
  return value;
}

inline std::string bounded_name(std::string name) {
  require(std::ssize(name) <= max_name_bytes, "a name has ", name.size(), " bytes; the limit is ",
          max_name_bytes);
  return name;
}

/// Copies named fields to a JSON object or from one, so that one list serves both ways. A field
/// that the object lacks keeps its default, which lets later versions add fields.
class FieldArchive {
 public:
  /// Writes into `target`.
  explicit FieldArchive(Json& target) : target_(&target) {}
  /// Reads from `source`.
  explicit FieldArchive(JsonMembers& source) : source_(&source) {}

  template <class Value>
  FieldArchive& operator()(const std::string& name, Value& value) {
    if (target_ != nullptr) {
      (*target_)[name] = written(value, name);
    } else if (const Json* const member = source_->find(name)) {
      read(*member, name, value);
    }
    return *this;
  }

  /// A field that is written only if it is set, so that other models' files stay as they were.
  template <class Value>
  void if_set(const std::string& name, Value& value) {
    if (value != Value{} || source_ != nullptr) {
      (*this)(name, value);
    }
  }

 private:
  void fields(Domain& domain) {
    (*this)("kind", domain.kind)("name", domain.name)("loops", domain.loops);
    (*this)("source", domain.source)("target", domain.target);
  }

  void fields(Convention& convention) {
    auto& [unweighted, loops, loop_weight, normalization, out_degree] = convention;
    (*this)("unweighted", unweighted)("loops", loops)("loop_weight", loop_weight);
    (*this)("normalization", normalization)("out_degree", out_degree);
  }

  template <class Value>
  static Json written(Value value, const std::string& name) {
    if constexpr (std::is_enum_v<Value>) {
      for (const auto& [option, word] : names_of(value)) {
        if (option == value) {
          return word;
        }
      }
      fail("'", name, "' has the value ", static_cast<int>(value), ", which has no name");
    } else if constexpr (std::is_same_v<Value, Convention> || std::is_same_v<Value, Domain>) {
      Json object;
      FieldArchive(object).fields(value);
      return object;
    } else if constexpr (std::is_arithmetic_v<Value>) {
      require(is_finite(static_cast<double>(value)), "'", name, "' is ", value,
              "; it must be finite");
      return value;
    } else if constexpr (std::is_same_v<Value, std::string>) {
      return bounded_name(value);
    } else if constexpr (std::is_same_v<Value, std::vector<Index>>) {
      return value;
    } else {
      return value ? written(*value, name) : Json();
    }
  }

  template <class Value>
  static void read(const Json& member, const std::string& name, Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      for (const auto& [option, word] : names_of(value)) {
        if (member == word) {
          value = option;
          return;
        }
      }
      fail("'", name, "' is ", shown_json(member), ", which ", too_new);
    } else if constexpr (std::is_same_v<Value, Convention> || std::is_same_v<Value, Domain>) {
      JsonMembers members(member, name);
      FieldArchive(members).fields(value);
      members.require_all_taken(too_new);
    } else if constexpr (std::is_same_v<Value, Index>) {
      value = bounded_count(json_as<Index>(member, name), name);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = bounded_name(json_as<Value>(member, name));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      value = json_as<Value>(member, name);
    } else if constexpr (std::is_same_v<Value, std::vector<Index>>) {
      require_json(member.is_array(), name, member, "a list");
      for (const Json& item : member) {
        read(item, name, value.emplace_back());
      }
    } else if (member.is_null()) {
      value.reset();
    } else {
      read(member, name, value.emplace());
    }
  }

  Json* target_ = nullptr;
  JsonMembers* source_ = nullptr;
};

}  // namespace graphonet::detail
