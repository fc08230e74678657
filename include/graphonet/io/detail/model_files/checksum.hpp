#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <graphonet/io/detail/model_files/safetensors.hpp>
#include <string_view>

// A sealed safetensors file ends with the U32 tensor "checksum": the CRC-32 of all bytes before it.

namespace graphonet::detail {

inline constexpr const char* seal_key = "checksum";

/// As zlib computes it: `before` is the checksum of what precedes `bytes`.
inline std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before = 0) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (int bit = 0; bit < 8; ++bit) {
        remainder = (remainder >> 1) ^ ((remainder & 1) * 0xEDB88320U);
      }
      remainders[byte] = remainder;
    }
    return remainders;
  }();
  std::uint32_t state = ~before;
  for (const char byte : bytes) {
    state = table[(state ^ static_cast<unsigned char>(byte)) & 0xFF] ^ (state >> 8);
  }
  return ~state;
}

/// All of `tensors` must hold floating-point numbers, which puts the checksum last.
inline void write_sealed(const std::filesystem::path& path, Tensors tensors,
                         const Metadata& metadata) {
  std::uint32_t checksum = 0;
  const std::string_view seal(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  tensors[seal_key] = {"U32", {}, seal};
  write_atomically(path, [&](PendingFile& file) {
    emit_safetensors(tensors, metadata, [&](std::string_view bytes) {
      file.write(bytes);
      checksum = crc32_of(bytes, checksum);
    });
  });
}

inline void require_seal(std::string_view bytes) {
  const std::size_t covered = bytes.size() - std::min<std::size_t>(bytes.size(), 4);
  const auto checksum = std::bit_cast<std::array<char, 4>>(crc32_of(bytes.substr(0, covered)));
  require(bytes.substr(covered) == std::string_view(checksum.data(), checksum.size()),
          "its checksum is wrong: it was altered or damaged after it was saved");
}

}  // namespace graphonet::detail
