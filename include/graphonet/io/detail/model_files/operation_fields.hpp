#pragma once

#include <graphonet/io/detail/model_files/field_archive.hpp>
#include <graphonet/nn/layer_info.hpp>
#include <graphonet/program/detail/operations/table.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// The settings of an operation, as files hold them: see `Operation::fields`.
namespace graphonet::detail {

/// Copies one setting that is no real number. Returns false if `name` is not one of those.
template <class = void>
bool archive_named_field(FieldArchive& field, const std::string& name, Record& record,
                         std::optional<Domain>& where) {
  if (name == "first" || name == "heads" || name == "count" || name == "rows") {
    field(name, name == "first" ? record.first : name == "heads" ? record.heads : record.count);
  } else if (name == "extents" || name == "counts" || name == "strides") {
    field(name, name == "strides" ? record.strides : record.extents);
  } else if (name == "aggregation") {
    field(name, record.aggregation);
  } else if (name == "relation") {
    field(name, record.link);
  } else if (name == "across") {
    field(name, record.across);
  } else if (name == "by_columns") {
    field.if_set(name, record.across);
  } else if (name == "convention") {
    field(name, record.convention ? *record.convention : record.convention.emplace());
  } else if (name == "domain") {
    field(name, where ? *where : where.emplace());
  } else if (name == "edges" || name == "along") {  // Only a relation is written.
    where = where && where->name.empty() ? std::nullopt : where;
    field.if_set(name, where);
  } else {
    return false;
  }
  return true;
}

/// Copies the settings that the table lists for `record`, and `where` as `Recording::append` takes
/// it. With a `source`, the archive reads from that object, and a setting that it lacks takes the
/// table's default.
template <class = void>
void archive_operation(FieldArchive field, Record& record, std::optional<Domain>& where,
                       const Json* source = nullptr) {
  double* number = &record.a;
  for (std::string_view fields = operation_of(record).fields; !fields.empty();) {
    const std::string_view word = next_word(fields);
    const std::string name(word.substr(0, word.find('=')));
    const bool takes_default = source != nullptr && name != word && !source->contains(name);
    const std::string_view fallback = takes_default ? word.substr(name.size() + 1) : "0";
    const Json defaults{{name, Json::accept(fallback) ? Json::parse(fallback) : Json(fallback)}};
    JsonMembers members(defaults, name);
    FieldArchive own = takes_default ? FieldArchive(members) : field;
    if (!archive_named_field(own, name, record, where)) {
      own(name, *std::exchange(number, &record.b));
    }
  }
}

inline void archive_parameter(FieldArchive field, ParameterShape& shape) {
  auto& [name, rows, cols, spread, center, trained] = shape;
  field("name", name)("rows", rows)("cols", cols);
  field("spread", spread)("center", center)("trained", trained);
}

}  // namespace graphonet::detail
