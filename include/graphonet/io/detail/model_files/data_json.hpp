#pragma once

#include <graphonet/io/detail/model_files/field_archive.hpp>
#include <graphonet/io/feature_column.hpp>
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
    members.require_all_taken(too_new);
  }
  return columns;
}

}  // namespace graphonet::detail
