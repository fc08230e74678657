#pragma once

#include <graphonet/data/detail/collections/borders.hpp>
#include <graphonet/data/detail/numpy/npz.hpp>
#include <graphonet/data/detail/text/table.hpp>
#include <numeric>

// The borders between the graphs of an NPZ archive.
namespace graphonet::detail {

inline std::optional<std::string> border_key(const NpzArchive& archive) {
  return first_key(archive, {"node_ptr", "ptr", "batch"});
}

inline std::vector<Index> sizes_from_pointers(const std::vector<Index>& pointers) {
  require(pointers.size() >= 2 && pointers[0] == 0,
          "it must start with 0, and have one entry more than there are graphs");
  std::vector<Index> sizes;
  for (Index at = 1; at < std::ssize(pointers); ++at) {
    require(pointers[at] >= pointers[at - 1], "entry ", at, " is ", pointers[at],
            ", which is below the one before");
    sizes.push_back(pointers[at] - pointers[at - 1]);
  }
  return sizes;
}

/// The nodes in each graph.
inline std::vector<Index> archived_sizes(const NpzArchive& archive, const std::string& key) {
  return archive.with(key, [&](const NpyArray& array) {
    return key == "batch" ? sizes_from_owners(array.integers(), 0, entry_place)
                          : sizes_from_pointers(array.integers());
  });
}

inline bool may_be_local(const std::vector<Index>& sizes, const Buffer<Edge>& edges) {
  return std::ranges::all_of(edges, [largest = std::ranges::max(sizes)](const Edge& edge) {
    return std::max(edge.source, edge.target) < largest;
  });
}

/// Holds `edges` against the key 'edge_ptr'. PyTorch Geometric's data sets number the nodes of each
/// graph from 0; such edges get their numbers in the whole.
inline void place_archived_edges(const NpzArchive& archive, const std::vector<Index>& sizes,
                                 Buffer<Edge>& edges, Notes& notes) {
  const std::vector<Index> counts = archive.with("edge_ptr", [&](const NpyArray& array) {
    const std::vector<Index> pointers = array.integers();
    require(pointers.size() == sizes.size() + 1, "it has ", pointers.size(), " entries for ",
            sizes.size(), " graphs; it must have one more");
    require(pointers.back() == std::ssize(edges), "it ends with ", pointers.back(),
            ", but there are ", edges.size(), " edges");
    return sizes_from_pointers(pointers);
  });
  const bool is_local =
      may_be_local(sizes, edges) && first_stray_edge(edges, sizes, counts).has_value();
  if (is_local) {
    notes.emplace_back("the nodes of each graph are read as numbered from 0");
  }
  naming("key 'edge_index'", [&] { place_edges(edges, sizes, counts, is_local, entry_place); });
}

/// Without 'edge_ptr', edges that number each graph's nodes from 0 would all pass for the first's.
inline void require_edges_beyond_one_graph(const std::vector<Index>& sizes,
                                           const Buffer<Edge>& edges) {
  require(edges.empty() || !may_be_local(sizes, edges) ||
              std::reduce(sizes.begin(), sizes.end()) <= 2 * std::ranges::max(sizes),
          "key 'edge_index' names only the first few nodes; if each graph numbers its own from 0, "
          "add the key 'edge_ptr'");
}

/// The split whose entries are 0, 1 and 2 for training, validation and test.
inline DataSplit split_from_parts(const std::vector<Index>& parts) {
  DataSplit split;
  for (Index row = 0; row < std::ssize(parts); ++row) {
    require(parts[row] >= 0 && parts[row] <= 2, "entry ", row, " is ", parts[row],
            "; it must be 0, 1 or 2 for training, validation or test");
    (parts[row] == 0   ? split.train
     : parts[row] == 1 ? split.validation
                       : split.test)
        .push_back(row);
  }
  return split;
}

inline std::vector<Index> marked_rows(const std::vector<Index>& mask, Index rows) {
  require(std::ssize(mask) == rows, "it has ", mask.size(), " entries for ", rows, " labels");
  std::vector<Index> marked;
  for (Index row = 0; row < rows; ++row) {
    marked.insert(marked.end(), mask[row] != 0 ? 1 : 0, row);
  }
  return marked;
}

/// The split of `rows` rows under the key 'split', or under 'train_idx' and its kin, if there is
/// one.
inline std::vector<DataSplit> archived_splits(const NpzArchive& archive, Index rows) {
  if (archive.has("split") && archive.with("split", [](const NpyArray& array) {
        return array.size() > 1 && !array.is_text();
      })) {
    return {archive.with("split", [&](const NpyArray& array) {
      require(array.size() == rows, "it has ", array.size(), " entries for ", rows, " labels");
      return split_from_parts(array.integers());
    })};
  }
  const auto read = [&](std::initializer_list<std::string> parts) -> std::vector<Index> {
    for (const std::string& part : parts) {
      if (const auto key = first_key(archive, {part + "_idx", "idx_" + part, part + "_index",
                                               part + "_indices", part + "_ids", part})) {
        return archive.with(*key, [&](const NpyArray& array) {
          const std::vector<Index> listed = array.integers();
          return array.is_bool() ? marked_rows(listed, rows)
                                 : part_of_split(listed, rows, entry_place);
        });
      }
    }
    return {};
  };
  const std::vector<Index> training = read({"train"});
  if (training.empty()) {
    return {};
  }
  return {{training, read({"valid", "val", "validation"}), read({"test"})}};
}

}  // namespace graphonet::detail
