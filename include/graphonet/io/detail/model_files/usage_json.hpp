#pragma once

#include <array>
#include <graphonet/io/detail/model_files/envelope.hpp>
#include <graphonet/io/detail/model_files/field_archive.hpp>
#include <sstream>
#include <string>
#include <vector>

// What a model file remembers of the data that the model was trained on.
namespace graphonet::detail {

/// JSON holds only UTF-8, so text in any other encoding is a list of its bytes.
inline Json text_json(const std::string& text) {
  const Json plain = text;
  const bool is_utf8 = plain.dump(-1, ' ', false, Json::error_handler_t::ignore) ==
                       plain.dump(-1, ' ', false, Json::error_handler_t::replace);
  return is_utf8 ? plain : Json(std::vector<unsigned char>(text.begin(), text.end()));
}

inline std::string text_from(const Json& given) {
  if (!given.is_array()) {
    return json_as<std::string>(given, "a name");
  }
  std::string text;
  for (const Json& byte : given) {
    text += static_cast<char>(json_as<Index>(byte, "a byte"));
  }
  return text;
}

inline Json texts_json(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) {
    list.push_back(text_json(text));
  }
  return list;
}

inline std::vector<std::string> texts_from(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& given : list) {
    texts.push_back(text_from(given));
  }
  return texts;
}

inline Json columns_json(const std::vector<FeatureColumn>& columns) {
  Json list = Json::array();
  for (const FeatureColumn& column : columns) {
    require(is_finite(column.fill), "the fill of ", shown(column.name), " is not finite");
    Json& object = list.emplace_back();
    object["name"] = text_json(column.name);
    object[column.is_text ? "categories" : "fill"] =
        column.is_text ? texts_json(column.categories) : Json(column.fill);
    if (column.is_numbered) {
      object["numbered"] = true;
    }
    if (column.is_time) {
      object["time"] = true;
    }
    if (!column.codes.empty()) {
      object["codes"] = column.codes;
    }
  }
  return list;
}

inline std::vector<FeatureColumn> columns_from(const Json& list) {
  std::vector<FeatureColumn> columns;
  for (const Json& object : list) {
    JsonMembers members(object, "column");
    FeatureColumn& column = columns.emplace_back();
    column.name = text_from(members.at("name"));
    column.is_text = members.find("categories") != nullptr;
    column.categories =
        column.is_text ? texts_from(members.list("categories")) : std::vector<std::string>{};
    column.fill = members.get("fill", 0.0);
    FieldArchive archive(members);
    archive("numbered", column.is_numbered)("codes", column.codes)("time", column.is_time);
    members.require_all_taken(too_new);
  }
  return columns;
}

inline void archive_graph(FieldArchive field, ModelUsage& usage) {
  field("undirected", usage.undirected)("unweighted", usage.unweighted);
  field("normalization", usage.normalization);
  field.if_set("duplicates", usage.duplicates);
  field.if_set("removes_loops", usage.removes_loops);
  if (usage.normalization != Normalization::none) {
    field.if_set("normalizes_once", usage.normalizes_once);
  }
}

inline void archive_reading(FieldArchive field, ModelUsage& usage) {
  field.if_set("directed", usage.directed);
  field.if_set("weight_by_place", usage.weight_by_place);
  field.if_set("made_features", usage.made_features);
  field.if_set("logits", usage.gives_logits);
  field.if_set("sides", usage.has_sides);
  field.if_set("two_sided", usage.two_sided);
}

/// Each is saved as one text, since it may have more entries than a header may have values.
inline constexpr std::array long_lists{std::pair("ids", &ModelUsage::node_ids),
                                       std::pair("target_ids", &ModelUsage::target_ids),
                                       std::pair("relations", &ModelUsage::relation_names)};

inline Json data_json(ModelUsage usage) {
  Json data{{"features", columns_json(usage.feature_columns)},
            {"edge_features", columns_json(usage.edge_feature_columns)},
            {"classes", texts_json(usage.class_names)}};
  if (!usage.id_heading.empty()) {
    data["id_heading"] = text_json(usage.id_heading);
  }
  if (!usage.edge_headings.empty()) {
    data["edge_headings"] = texts_json(usage.edge_headings);
  }
  if (!usage.relation_heading.empty()) {
    data["relation_heading"] = text_json(usage.relation_heading);
  }
  for (const auto& [key, member] : long_lists) {
    std::string joined;
    for (const std::string& id : usage.*member) {
      require(id.find('\0') == std::string::npos, "the id ", shown(id), " holds a zero byte");
      joined += id + '\0';
    }
    if (!joined.empty()) {
      data[key] = text_json(joined);
    }
  }
  archive_reading(FieldArchive(data), usage);
  return data;
}

inline void read_data(const Json& object, ModelUsage& usage) {
  JsonMembers members(object, "data");
  usage.feature_columns = columns_from(members.list("features"));
  usage.edge_feature_columns = columns_from(members.list("edge_features"));
  usage.class_names = texts_from(members.list("classes"));
  if (const Json* const heading = members.find("id_heading")) {
    usage.id_heading = text_from(*heading);
  }
  if (members.find("edge_headings") != nullptr) {
    usage.edge_headings = texts_from(members.list("edge_headings"));
  }
  if (const Json* const heading = members.find("relation_heading")) {
    usage.relation_heading = text_from(*heading);
  }
  for (const auto& [key, member] : long_lists) {
    const Json* const joined = members.find(key);
    std::istringstream all(joined != nullptr ? text_from(*joined) : "");
    for (std::string id; std::getline(all, id, '\0');) {
      (usage.*member).push_back(id);
    }
  }
  archive_reading(FieldArchive(members), usage);
  members.require_all_taken(too_new);
}

inline Metadata usage_metadata(ModelUsage usage) {
  Json graph;
  archive_graph(FieldArchive(graph), usage);
  Json::object_t parts{{"graph", graph}};
  if (Json data = data_json(usage); data != data_json({})) {
    parts["data"] = std::move(data);
  }
  Metadata metadata = envelope("model", parts);
  for (const auto& entry : usage.metadata) {
    require(!entry.first.starts_with(own_prefix), "the metadata key '", entry.first,
            "' is reserved");
    metadata.insert(entry);
  }
  return metadata;
}

inline ModelUsage read_usage(const TensorFile& file) {
  ModelUsage usage{.normalizes_once = false};  // As in the files that lack the field.
  parse_part(file, "graph", [&](const Json& object) {
    JsonMembers members(object, "graph");
    archive_graph(FieldArchive(members), usage);
    usage.normalizes_once |= usage.normalization == Normalization::none;
    members.require_all_taken(too_new);
  });
  if (file.metadata().contains(own_key("data"))) {
    parse_part(file, "data", [&](const Json& object) { read_data(object, usage); });
  }
  for (const auto& entry : file.metadata()) {
    if (!entry.first.starts_with(own_prefix)) {
      usage.metadata.insert(entry);
    }
  }
  return usage;
}

}  // namespace graphonet::detail
