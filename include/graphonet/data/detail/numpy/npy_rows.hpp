#pragma once

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <graphonet/data/npy.hpp>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>

namespace graphonet::detail {

/// A matrix in an NPY file, of which some rows are read at a time.
class NpyRows {
 public:
  /// Nothing unless `path` is a file with a matrix of numbers whose rows each lie in one piece.
  /// Throws if its header is damaged.
  static std::optional<NpyRows> open(const std::filesystem::path& path) {
    std::error_code unreadable;
    Stream stream(std::filesystem::is_regular_file(path, unreadable)
                      ? std::fopen(path.c_str(), "rb")
                      : nullptr);
    std::string start(2 * max_npy_header_bytes, '\0');
    start.resize(stream ? std::fread(start.data(), 1, start.size(), stream.get()) : 0);
    if (!start.starts_with(npy_magic)) {
      return std::nullopt;
    }
    NpyHeader header = naming(path.string(), [&] {
      return parse_npy_header(start, static_cast<Index>(std::filesystem::file_size(path)));
    });
    if (header.fortran_order || header.kind == 'S' || header.kind == 'U' ||
        header.shape.size() != 2 || std::ranges::count(header.shape, 0) > 0) {
      return std::nullopt;
    }
    return NpyRows(path, std::move(stream), std::move(header));
  }

  Index rows() const { return header_.shape[0]; }
  Index cols() const { return header_.shape[1]; }

  /// Those rows, in that order. Errors give the path.
  Matrix<double> read(std::span<const Index> wanted) const {
    const Index row_bytes = cols() * header_.item_bytes;
    Buffer<char> bytes(wanted.size() * row_bytes);
    for (Index first = 0, end = 1; first < std::ssize(wanted); first = end++) {
      while (end < std::ssize(wanted) && wanted[end] == wanted[end - 1] + 1) {
        ++end;
      }
      const Index size = (end - first) * row_bytes;
      require(::pread(::fileno(stream_.get()), bytes.data() + first * row_bytes, size,
                      header_.data_offset + wanted[first] * row_bytes) == size,
              path_.string(), ": row ", wanted[first], " can no longer be read");
    }
    NpyHeader some = header_;
    some.shape[0] = std::ssize(wanted);
    return NpyArray(std::move(some), as_text(bytes)).matrix<double>();
  }

 private:
  NpyRows(std::filesystem::path path, Stream stream, NpyHeader header)
      : path_(std::move(path)), stream_(std::move(stream)), header_(std::move(header)) {}

  std::filesystem::path path_;
  Stream stream_;
  NpyHeader header_;
};

}  // namespace graphonet::detail
