#pragma once

#include <unistd.h>
#include <zip.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace graphonet::test {

/// A new, empty folder that is removed at the end of the scope.
class Folder {
 public:
  Folder() {
    std::string name = std::filesystem::temp_directory_path() / "graphonet-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) {
      throw std::runtime_error("cannot make " + name);
    }
    path_ = name;
  }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  /// The path of a file in it.
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Makes the file `name`, and returns its path.
  std::filesystem::path write(const std::string& name, std::string_view bytes) const {
    std::filesystem::remove(path_ / name);  // Truncating in place makes ext4 wait for the disk.
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

  /// Makes an uncompressed NPZ archive of NPY files by key, and returns its path.
  std::filesystem::path write_npz(const std::string& name,
                                  const std::map<std::string, std::string>& arrays) const {
    return write_zip(name, arrays, ".npy");
  }

  /// The same of any files, whose names get the `ending`.
  std::filesystem::path write_zip(const std::string& name,
                                  const std::map<std::string, std::string>& files,
                                  const std::string& ending = "") const {
    zip_t* const zip = zip_open((path_ / name).c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [key, bytes] : files) {
      zip_source_t* const source = zip_source_buffer(zip, bytes.data(), bytes.size(), 0);
      const zip_int64_t index = zip_file_add(zip, (key + ending).c_str(), source, 0);
      if (index < 0) {
        zip_source_free(source);
      } else {
        zip_set_file_compression(zip, index, ZIP_CM_STORE, 0);
      }
    }
    if (zip_close(zip) != 0) {
      zip_discard(zip);
    }
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

/// Root may write anywhere, so for this scope it acts as nobody.
struct OrdinaryUser {
  OrdinaryUser() : left_root(::geteuid() == 0 && ::seteuid(65534) == 0) {}
  ~OrdinaryUser() {
    if (left_root && ::seteuid(0) != 0) {
      std::abort();
    }
  }
  OrdinaryUser(const OrdinaryUser&) = delete;
  OrdinaryUser& operator=(const OrdinaryUser&) = delete;

  bool left_root;
};

/// All the bytes of a file.
inline std::string contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// An NPY file of version 1: `npy("<f4", "2, 3", bytes)`.
inline std::string npy(const std::string& descr, const std::string& shape, std::string_view data) {
  const std::string header =
      "{'descr': '" + descr + "', 'fortran_order': False, 'shape': (" + shape + "), }\n";
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header + std::string(data);
}

/// An NPY file of 64-bit integers: `integers("2, 2", {0, 1, 1, 0})`.
inline std::string integers(const std::string& shape, const std::vector<std::int64_t>& values) {
  return npy("=i8", shape, {reinterpret_cast<const char*>(values.data()), 8 * values.size()});
}

/// An NPY file of doubles.
inline std::string reals(const std::string& shape, const std::vector<double>& values) {
  return npy("=f8", shape, {reinterpret_cast<const char*>(values.data()), 8 * values.size()});
}

}  // namespace graphonet::test
