#pragma once

#include <cstdint>
#include <filesystem>
#include <graphonet/io/detail/model_files/safetensors.hpp>
#include <string>
#include <string_view>

namespace graphonet::test {

/// The bytes of a safetensors file with this header and data, sound or not.
inline std::string safetensors(std::string_view header, std::string_view data = "") {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), 8).append(header).append(data);
}

/// Calls `edit(tensors, metadata)` on the contents of `source`, and saves them as `target`, without
/// a checksum.
template <class Edit>
std::filesystem::path edited(const std::filesystem::path& source, std::filesystem::path target,
                             const Edit& edit) {
  detail::read_safetensors(source, [&](const detail::TensorFile& file) {
    detail::Tensors tensors = file.tensors();
    detail::Metadata metadata = file.metadata();
    tensors.erase("checksum");
    edit(tensors, metadata);
    detail::write_safetensors(target, tensors, metadata);
  });
  return target;
}

}  // namespace graphonet::test
