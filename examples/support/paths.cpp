#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <support/paths.hpp>
#include <system_error>

namespace graphonet::examples {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const NamedPath& place, const std::string& reason) {
  throw std::runtime_error(
      fmt::format("{}: cannot write '{}': {}", place.flag, place.path.string(), reason));
}

/// Tries it, since permissions do not tell of a read-only disk.
void require_new_file(const NamedPath& place, const fs::path& folder) {
  std::string trial = folder / ".graphonet-XXXXXX";
  const int descriptor = ::mkstemp(trial.data());
  if (descriptor < 0) {
    refuse(place, std::generic_category().message(errno));
  }
  ::close(descriptor);
  ::unlink(trial.c_str());
}

/// What is at `file`, which must not be a folder.
fs::file_status status_of(const NamedPath& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file.path, error);
  if (!fs::status_known(status)) {
    refuse(file, error.message());
  }
  if (fs::is_directory(status) || !file.path.has_filename()) {
    refuse(file, "it is a folder");
  }
  return status;
}

/// `path` need not exist yet. Empty if it cannot be resolved.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path), error);
}

bool are_one_file(const fs::path& a, const fs::path& b) {
  std::error_code error;
  return fs::equivalent(a, b, error) || (!resolved(a).empty() && resolved(a) == resolved(b));
}

bool lies_within(const fs::path& file, const fs::path& folder) {
  std::error_code error;
  for (fs::path at = resolved(file); at.has_relative_path(); at = at.parent_path()) {
    if (fs::equivalent(at.parent_path(), folder, error)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void require_writable_file(const NamedPath& file) {
  const fs::file_status status = status_of(file);
  if (!fs::exists(status)) {
    const fs::path folder = file.path.has_parent_path() ? file.path.parent_path() : ".";
    if (!fs::is_directory(folder)) {
      refuse(file, fmt::format("there is no folder '{}'", folder.string()));
    }
    require_new_file(file, folder);
  } else if (::faccessat(AT_FDCWD, file.path.c_str(), W_OK, AT_EACCESS) != 0) {
    refuse(file, std::generic_category().message(errno));
  } else if (fs::is_regular_file(status)) {
    // It is replaced by a new file that is first written beside it.
    require_new_file(file, fs::canonical(file.path).parent_path());
  }
}

void make_writable_folder(const NamedPath& folder) {
  std::error_code error;
  fs::create_directories(folder.path, error);
  if (error) {
    refuse(folder, error.message());
  }
  require_new_file(folder, folder.path);
}

void require_distinct(const NamedPath& file, const std::vector<NamedPath>& others) {
  if (fs::is_other(status_of(file))) {
    return;
  }
  for (const NamedPath& other : others) {
    if (are_one_file(file.path, other.path)) {
      refuse(file, fmt::format("it is also the file of {}", other.flag));
    }
    if (lies_within(file.path, other.path)) {
      refuse(file, fmt::format("it lies in the folder that {} reads", other.flag));
    }
  }
}

std::vector<NamedPath> files_read_for(const NamedPath& input) {
  constexpr std::array halves{".cites", ".content", ".CITES", ".CONTENT"};
  std::vector<NamedPath> files{input};
  if (std::count(halves.begin(), halves.end(), input.path.extension().string()) > 0) {
    for (const char* half : halves) {
      files.push_back({input.flag, fs::path(input.path).replace_extension(half)});
    }
  }
  if (are_one_file(input.path, input.path / "../raw")) {
    files.push_back({input.flag, input.path / "../split"});
  }
  return files;
}

}  // namespace graphonet::examples
