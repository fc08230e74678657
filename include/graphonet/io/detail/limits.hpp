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

/// Of a safetensors header, as that format says, and of a list of layers.
inline constexpr Index max_json_bytes = 100'000'000;

/// A value of two bytes takes up to a hundred in memory. This allows for half a million tensors.
inline constexpr Index max_json_values = 5'000'000;

/// No file that is read here needs more than 4 levels.
inline constexpr Index max_json_depth = 64;

/// NumPy's own limit.
inline constexpr Index max_tensor_dimensions = 64;

/// Of a model in a file.
inline constexpr Index max_layers = 100'000;

/// Of all the layers of a file that are given by their operations.
inline constexpr Index max_operations = 65'536;

/// Of all those operations together.
inline constexpr Index max_operands = 262'144;

/// Of the name of such a layer, or of one of its parameters, inputs, outputs or domains.
inline constexpr Index max_name_bytes = 256;

/// Of the further inputs and outputs that those layers name.
inline constexpr Index max_named_values = 1'024;

/// Of any width or count in a layer that a file declares.
inline constexpr Index max_layer_count = Index{1} << 30;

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
