#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/core/error.hpp>
#include <graphonet/data/detail/gzip.hpp>
#include <graphonet/data/detail/limits.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace graphonet::detail {

/// Calls `action`, and puts `place` before the message of any `Error` that it throws.
template <class Action>
decltype(auto) naming(const std::string& place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(place, ": ", error.what());
  }
}

/// Throws with the system's reason unless the call that has just been made `succeeded`.
inline void require_success(bool succeeded, std::string_view action) {
  if (!succeeded) {
    const std::string reason = std::generic_category().message(errno);
    fail("cannot ", action, ": ", reason);
  }
}

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

inline std::string_view as_text(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

/// All the bytes of a file or pipe. Errors do not give the path: see `read_with`.
inline Buffer<char> read_file(const std::filesystem::path& path) {
  const Stream stream(std::fopen(path.c_str(), "rb"));
  require_success(stream != nullptr, "open it");
  struct stat status{};
  require_success(::fstat(::fileno(stream.get()), &status) == 0, "read it");
  Buffer<char> bytes;
  Index filled = 0;
  // Asking for one byte more than is there finds the end without a second allocation.
  for (Index size = status.st_size; filled == std::ssize(bytes); size = 2 * filled + 4096) {
    require_byte_count(std::max<Index>(filled, status.st_size));
    bytes.resize(size + 1);
    filled += std::fread(bytes.data() + filled, 1, bytes.size() - filled, stream.get());
  }
  require_success(std::ferror(stream.get()) == 0, "read it");
  bytes.resize(filled);
  return bytes;
}

/// Returns `parse(bytes)` for the bytes of a file. Errors give the path.
template <class Parse>
auto read_with(const std::filesystem::path& path, const Parse& parse) {
  return naming(path.string(), [&] { return parse(as_text(read_file(path))); });
}

/// Returns `work(notes)`, and puts `path` before its errors and its notes alike.
template <class Work>
auto noting(const std::filesystem::path& path, std::vector<std::string>& notes, const Work& work) {
  std::vector<std::string> own;
  auto result = naming(path.string(), [&] { return work(own); });
  for (const std::string& note : own) {
    notes.push_back(path.string() + ": " + note);
  }
  return result;
}

/// The same of `parse(bytes, notes)` for a data file, which may be gzip.
template <class Parse>
auto read_noting(const std::filesystem::path& path, std::vector<std::string>& notes,
                 const Parse& parse) {
  return noting(path, notes, [&](std::vector<std::string>& own) {
    return parse(as_text(without_gzip(read_file(path))), own);
  });
}

/// A file that takes the place of `path` on `commit`, and vanishes otherwise.
class PendingFile {
 public:
  explicit PendingFile(const std::filesystem::path& path) {
    struct stat old{};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
      // A pipe or device has no contents to protect, and must not be replaced.
      stream_.reset(std::fopen(path.c_str(), "wb"));
      require_success(stream_ != nullptr, "write it");
      return;
    }
    target_ = exists ? std::filesystem::canonical(path) : path;
    for (int attempt = 0; stream_ == nullptr; ++attempt) {
      temporary_ = target_.parent_path() / text(".graphonet-", ::getpid(), '-', attempt, ".tmp");
      stream_.reset(std::fopen(temporary_.c_str(), "wbx"));
      require_success(stream_ != nullptr || errno == EEXIST, "write it");
    }
    if (exists) {
      ::fchmod(::fileno(stream_.get()), old.st_mode & 0777);
    }
  }
  ~PendingFile() {
    if (!temporary_.empty()) {
      ::unlink(temporary_.c_str());
    }
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  void write(std::string_view bytes) {
    require_success(
        bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size(),
        "write it");
  }

  void commit() {
    require_success(std::fflush(stream_.get()) == 0, "write it");
    if (temporary_.empty()) {
      return;
    }
    require_success(::fsync(::fileno(stream_.get())) == 0, "write it");
    require_success(std::fclose(stream_.release()) == 0, "write it");
    require_success(std::rename(temporary_.c_str(), target_.c_str()) == 0, "replace it");
    temporary_.clear();
    // The new name outlives a power cut only once its folder is on disk. Not every file system
    // can promise that, and the file is whole either way.
    const int folder = ::open((target_.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
      ::fsync(folder);
      ::close(folder);
    }
  }

 private:
  Stream stream_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

/// Calls `fill(file)`, which calls `file.write(bytes)`. Whatever fails, and whenever the process
/// dies, `path` holds either all of its old contents or all of the new. Errors give the path.
template <class Fill>
void write_atomically(const std::filesystem::path& path, const Fill& fill) {
  naming(path.string(), [&] {
    PendingFile file(path);
    fill(file);
    file.commit();
  });
}

}  // namespace graphonet::detail
