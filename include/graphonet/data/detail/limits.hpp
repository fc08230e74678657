#pragma once

#include <graphonet/core/error.hpp>
#include <graphonet/graph/detail/csr.hpp>

namespace graphonet::detail {

/// Of a file, and of one array of an archive once it is decompressed.
inline constexpr Index max_bytes = Index{1} << 36;

/// DEFLATE cannot do better than this.
inline constexpr Index max_compression = 1032;

/// NumPy's own headers take 128 bytes, and it refuses any over 10,000.
inline constexpr Index max_npy_header_bytes = Index{1} << 20;

/// Of the train, validation and test splits in one archive.
inline constexpr Index max_splits = 100'000;

/// In a folder that holds a collection of graphs.
inline constexpr Index max_folder_files = 10'000;

inline void require_byte_count(Index bytes) {
  require(bytes <= max_bytes, "it holds ", bytes, " bytes; the limit is ", max_bytes);
}

/// Dense bags of words shrink a few hundred times; only a run of one value comes near 1,000.
inline void require_plausible_expansion(Index bytes, Index archive_bytes) {
  const Index most = (Index{1} << 28) + 512 * archive_bytes;
  require(bytes <= most, "it decompresses to ", bytes, " bytes; the limit for an archive of ",
          archive_bytes, " bytes is ", most, " (save it without compression)");
  require_byte_count(bytes);
}

/// Isolated nodes take memory but no room in a file, so a few bytes could ask for gigabytes.
inline void require_plausible_nodes(Index nodes, Index file_bytes) {
  const Index most = 10'000'000 + 8 * file_bytes;
  require(nodes <= most, "it asks for ", nodes, " nodes; the limit for a file of ", file_bytes,
          " bytes is ", most, " (the option `nodes` lifts it)");
  require_node_count(nodes);
}

/// The same goes for the empty rows and columns of a sparse matrix.
inline void require_plausible_sparse(Index rows, Index cols, Index file_bytes) {
  const Index most = 10'000'000 + 8 * file_bytes;
  require(rows <= most && cols <= most, "it asks for a sparse matrix of ", rows, " x ", cols,
          "; for a file of ", file_bytes, " bytes the limit of each is ", most);
}

/// The same goes for the zeros of a sparse matrix that is made dense.
inline void require_plausible_dense(Index rows, Index cols, Index file_bytes) {
  const Index most = 20'000'000 + 4096 * file_bytes;
  require(rows <= most && cols <= most && (cols == 0 || rows <= most / cols), "it asks for ", rows,
          " x ", cols, " numbers; the limit for a file of ", file_bytes, " bytes is ", most);
}

}  // namespace graphonet::detail
