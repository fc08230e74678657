#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Checks on where a program writes, so that a run is not lost at its end and no input is lost at
// all. Each throws `std::runtime_error` with the flag, the path and the reason.
namespace graphonet::examples {

/// A path, and the argument that it comes from.
struct NamedPath {
  std::string flag;
  std::filesystem::path path;
};

/// Throws if `file` is a folder or read-only, or if its folder is missing or takes no new file.
void require_writable_file(const NamedPath& file);

/// Makes `folder` if it is missing. Throws if that fails, or if it takes no new file.
void make_writable_folder(const NamedPath& folder);

/// Throws if `file` is a folder, or is one of `others` under any name or link, or lies in one. A
/// pipe or a device has no contents to lose, and may be shared.
void require_distinct(const NamedPath& file, const std::vector<NamedPath>& others);

/// The files that a reader opens for `input`: itself, the other half of a LINQS data set, and the
/// splits beside the folder `raw` of the Open Graph Benchmark.
std::vector<NamedPath> files_read_for(const NamedPath& input);

}  // namespace graphonet::examples
