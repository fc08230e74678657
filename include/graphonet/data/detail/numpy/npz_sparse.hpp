#pragma once

#include <graphonet/data/detail/coordinate_matrix.hpp>
#include <graphonet/data/detail/numpy/npz.hpp>
#include <set>
#include <string>
#include <vector>

// SciPy's sparse matrices, as `save_npz` stores them or under a prefix such as "adj_".
namespace graphonet::detail {

struct SparseValues {
  std::vector<Index> shape;
  Vector<double> values;  ///< In C order.
  bool is_bool = false;
};

/// CSR, CSC, and BSR, which is CSR with a dense block for each entry.
inline void add_compressed(const NpzArchive& archive, const std::string& prefix,
                           const std::string& format, const SparseValues& data,
                           CoordinateMatrix& entries) {
  const std::vector<Index> offsets = archive.integers(prefix + "indptr");
  const std::vector<Index> indices = archive.integers(prefix + "indices");
  const bool blocks = format == "bsr";
  require(data.shape.size() == (blocks ? 3U : 1U) && data.shape[0] == std::ssize(indices), "key '",
          prefix, "data' has shape ", shape_text(data.shape), ", but there are ", indices.size(),
          " indices");
  const Index height = blocks ? data.shape[1] : 1;
  const Index width = blocks ? data.shape[2] : 1;
  require(height > 0 && width > 0, "key '", prefix, "data' has empty blocks");
  const Index outer = format == "csc" ? entries.cols : entries.rows / height;
  const Index inner = format == "csc" ? entries.rows : entries.cols / width;
  require(std::ssize(offsets) == outer + 1 && offsets[0] == 0 &&
              offsets.back() == std::ssize(indices) &&
              std::is_sorted(offsets.begin(), offsets.end()),
          "key '", prefix, "indptr' must hold ", outer + 1, " offsets that rise from 0 to ",
          indices.size());
  const double* value = data.values.data();
  for (Index i = 0; i < outer; ++i) {
    for (Index entry = offsets[i]; entry < offsets[i + 1]; ++entry) {
      const Index j = indices[entry];
      require(j >= 0 && j < inner, "key '", prefix, "indices': entry ", entry, " is ", j,
              "; it must lie in 0 to ", inner - 1);
      for (Index at = 0; at < height * width; ++at, ++value) {
        if (format == "csc") {
          entries.add(j, i, *value);
        } else if (!blocks || *value != 0) {
          entries.add(i * height + at / width, j * width + at % width, *value);
        }
      }
    }
  }
}

inline void add_coordinates(const NpzArchive& archive, const std::string& prefix,
                            const SparseValues& data, CoordinateMatrix& entries) {
  const bool is_joined = !archive.has(prefix + "row") && archive.has(prefix + "coords");
  std::vector<Index> rows = archive.integers(prefix + (is_joined ? "coords" : "row"));
  const std::vector<Index> cols = is_joined
                                      ? std::vector(rows.begin() + std::ssize(rows) / 2, rows.end())
                                      : archive.integers(prefix + "col");
  rows.resize(rows.size() - (is_joined ? cols.size() : 0));
  require(rows.size() == cols.size() && std::ssize(rows) == data.values.size(),
          "the keys 'row', 'col' and 'data' hold ", rows.size(), ", ", cols.size(), " and ",
          data.values.size(), " entries");
  for (Index entry = 0; entry < std::ssize(rows); ++entry) {
    entries.add(rows[entry], cols[entry], data.values(entry));
  }
}

inline void add_diagonals(const NpzArchive& archive, const std::string& prefix,
                          const SparseValues& data, CoordinateMatrix& entries) {
  const std::vector<Index> offsets = archive.integers(prefix + "offsets");
  require(data.shape.size() == 2 && data.shape[0] == std::ssize(offsets), "key 'data' has shape ",
          shape_text(data.shape), ", but there are ", offsets.size(), " diagonals");
  for (Index at = 0; at < data.values.size(); ++at) {
    const Index col = at % data.shape[1];
    const Index offset = offsets[at / data.shape[1]];
    if (col < entries.cols && offset <= col && offset > col - entries.rows &&
        data.values(at) != 0) {
      entries.add(col - offset, col, data.values(at));
    }
  }
}

inline CoordinateMatrix read_sparse(const NpzArchive& archive, const std::string& prefix) {
  const std::vector<Index> shape = archive.integers(prefix + "shape");
  require(shape.size() == 2, "key '", prefix, "shape' must hold two sizes, not ", shape.size());
  naming("key '" + prefix + "shape'", [&] {
    require_node_count(shape[0]);
    require_node_count(shape[1]);
  });
  std::string format = "csr";
  if (archive.has(prefix + "format")) {
    const std::vector<std::string> names = archive.strings(prefix + "format");
    format = names.size() == 1 ? names[0] : "";
  }
  const SparseValues data = archive.with(prefix + "data", [](const NpyArray& array) {
    return SparseValues{array.shape(), array.column(), array.is_bool()};
  });
  CoordinateMatrix entries{.rows = shape[0], .cols = shape[1]};
  entries.list.reserve(data.values.size());
  if (format == "coo") {
    add_coordinates(archive, prefix, data, entries);
  } else if (format == "dia") {
    add_diagonals(archive, prefix, data, entries);
  } else {
    require(is_one_of(format, {"csr", "csc", "bsr"}), "key 'format' is ", shown(format),
            "; it must be csr, csc, coo, bsr or dia");
    add_compressed(archive, prefix, format, data, entries);
  }
  if (data.is_bool) {  // True plus true is true.
    std::set<std::pair<Index, Index>> met;
    std::erase_if(entries.list, [&](const Edge& entry) {
      return entry.weight != 0 && !met.emplace(entry.source, entry.target).second;
    });
  }
  return entries;
}

}  // namespace graphonet::detail
