#pragma once

#ifdef GRAPHONET_ZLIB
#include <zlib.h>
#endif

#include <algorithm>
#include <graphonet/core/detail/buffer.hpp>
#include <graphonet/data/detail/limits.hpp>
#include <memory>
#include <string_view>

namespace graphonet::detail {

/// `bytes`, decompressed if they are gzip.
inline Buffer<char> without_gzip(Buffer<char> bytes) {
  if (!std::string_view(bytes.data(), bytes.size()).starts_with("\x1f\x8b")) {
    return bytes;
  }
#ifdef GRAPHONET_ZLIB
  constexpr int gzip_window = 16 + MAX_WBITS;
  constexpr Index chunk = Index{1} << 20;
  z_stream stream{};
  require(inflateInit2(&stream, gzip_window) == Z_OK, "there is no memory to undo its gzip");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, inflateEnd);
  Buffer<char> plain;
  for (Index taken = 0, status = Z_OK; status != Z_STREAM_END || taken < std::ssize(bytes);) {
    if (status == Z_STREAM_END) {  // Several gzip files in a row are one, and zeros may pad each.
      taken = std::find_if(bytes.begin() + taken, bytes.end(), [](char c) { return c != 0; }) -
              bytes.begin();
      if (taken == std::ssize(bytes)) {
        break;
      }
      inflateReset(&stream);
    }
    const Index given = std::min(chunk, std::ssize(bytes) - taken);
    plain.resize(plain.size() + chunk);
    stream.next_in = reinterpret_cast<Bytef*>(bytes.data() + taken);
    stream.avail_in = static_cast<uInt>(given);
    stream.next_out = reinterpret_cast<Bytef*>(plain.data() + plain.size() - chunk);
    stream.avail_out = chunk;
    status = inflate(&stream, Z_NO_FLUSH);
    require(status == Z_OK || status == Z_STREAM_END, "its gzip is damaged or cut short");
    taken += given - stream.avail_in;
    plain.resize(plain.size() - stream.avail_out);
    require_plausible_expansion(std::ssize(plain), std::ssize(bytes));
  }
  return plain;
#else
  fail(
      "it is compressed with gzip; decompress it, or build with -DGRAPHONET_ZLIB and -lz, as the "
      "CMake target graphonet::io does where it finds zlib");
#endif
}

}  // namespace graphonet::detail
