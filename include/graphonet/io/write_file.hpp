#pragma once

#include <filesystem>
#include <graphonet/data/detail/file.hpp>
#include <string_view>

namespace graphonet {

/// Makes `bytes` the contents of the file at `path`. Whatever fails, and whenever the process dies,
/// it holds all of its old contents or all of the new. A pipe or a device is written in place.
/// Throws, giving the path and the system's reason, if it cannot be written.
inline void write_file_atomically(const std::filesystem::path& path, std::string_view bytes) {
  detail::write_atomically(path, [&](detail::PendingFile& file) { file.write(bytes); });
}

}  // namespace graphonet
