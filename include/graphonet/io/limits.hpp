#pragma once

#include <graphonet/core/error.hpp>
#include <graphonet/graph/csr.hpp>

namespace graphonet::detail {

/// Of a file, and of one array of an archive once it is decompressed.
inline constexpr Index max_bytes = Index{1} << 36;

/// DEFLATE cannot do better than this.
inline constexpr Index max_compression = 1032;

/// NumPy's own headers take 128 bytes, and it refuses any over 10,000.
inline constexpr Index max_npy_header_bytes = Index{1} << 20;

/// Of the train, validation and test splits in one archive.
inline constexpr Index max_splits = 100'000;

inline void require_byte_count(Index bytes) {
  require(bytes <= max_bytes, "it holds ", bytes, " bytes; the limit is ", max_bytes);
}

/// Isolated nodes take memory but no room in a file, so a few bytes could ask for gigabytes.
inline void require_plausible_nodes(Index nodes, Index file_bytes) {
  const Index most = 10'000'000 + 8 * file_bytes;
  require(nodes <= most, "it asks for ", nodes, " nodes; the limit for a file of ", file_bytes,
          " bytes is ", most, " (the option `nodes` lifts it)");
  require_node_count(nodes);
}

/// The same goes for the zeros of a sparse matrix that is made dense.
inline void require_plausible_dense(Index rows, Index cols, Index file_bytes) {
  const Index most = 50'000'000 + 4096 * file_bytes;
  require(rows <= most && cols <= most && (cols == 0 || rows <= most / cols), "it asks for ", rows,
          " x ", cols, " numbers; the limit for a file of ", file_bytes, " bytes is ", most);
}

}  // namespace graphonet::detail
