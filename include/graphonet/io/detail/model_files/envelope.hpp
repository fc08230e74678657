#pragma once

#include <graphonet/io/detail/model_files/safetensors.hpp>
#include <string>
#include <string_view>

// What makes a safetensors file one of ours: the metadata whose keys start with "graphonet.".

namespace graphonet::detail {

inline constexpr std::string_view own_prefix = "graphonet.";

/// It rises only when an older reader would misread a file without noticing. New layers and fields
/// leave it alone, since readers refuse those by name.
inline constexpr std::string_view format_version = "1";

inline std::string own_key(std::string_view name) { return std::string(own_prefix).append(name); }

/// The metadata of a file of this `kind`, with each member of `parts` as JSON text.
inline Metadata envelope(const std::string& kind, const Json::object_t& parts) {
  Metadata metadata{{own_key("kind"), kind}, {own_key("version"), std::string(format_version)}};
  for (const auto& [name, part] : parts) {
    metadata[own_key(name)] = json_text(part);
  }
  return metadata;
}

inline const std::string& own_text(const TensorFile& file, std::string_view name) {
  const auto found = file.metadata().find(own_key(name));
  require(found != file.metadata().end(), "its metadata lack '", own_key(name), "'");
  return found->second;
}

/// Returns `parse(json)` for one of the `parts` of `envelope`.
template <class Parse>
auto parse_part(const TensorFile& file, std::string_view name, const Parse& parse) {
  const std::string& source = own_text(file, name);
  return naming(own_key(name), [&] { return parse(parse_json(source)); });
}

inline void require_kind(const TensorFile& file, std::string_view kind) {
  require(file.metadata().contains(own_key("kind")), "it is not a ", kind,
          " that graphonet saved; a PyTorch state_dict needs a list of its layers");
  require(own_text(file, "kind") == kind, "it holds a ", shown(own_text(file, "kind")), ", not a ",
          kind);
  require(own_text(file, "version") == format_version, "its format has version ",
          shown(own_text(file, "version")), ", but this version of graphonet reads only ",
          format_version);
}

}  // namespace graphonet::detail
