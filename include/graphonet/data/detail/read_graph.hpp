#pragma once

#include <algorithm>
#include <filesystem>
#include <graphonet/data/detail/collections/layouts.hpp>
#include <graphonet/data/detail/read_rows.hpp>
#include <string>
#include <utility>
#include <vector>

// A graph's own file, in any format.
namespace graphonet::detail {

template <Real T>
GraphFile<T> parse_sif(std::string_view bytes, DatasetOptions options, Notes& notes) {
  std::vector<std::string> lone;
  const std::string triples = triples_of_sif(bytes, lone);
  options.edge_table = {.separator = "\t", .header = true, .text_ids = true};
  GraphFile<T> file = parse_edge_list<T>({}, triples, options, notes);
  std::ranges::sort(lone);
  lone.erase(std::unique(lone.begin(), lone.end()), lone.end());
  renumber(file, united(file.ids, Ids::names(std::move(lone))));
  return file;
}

template <Real T>
GraphFile<T> parse_graph(const std::filesystem::path& path, std::string_view bytes,
                         const DatasetOptions& options, Notes& notes) {
  switch (find_format(path, bytes, options.nodes || !options.features.empty())) {
    case Format::npy:
      return graph_from_array<T>(NpyArray(bytes), notes);
    case Format::npz:
      if (const FileSet files(bytes); has_tu_layout(files) || has_ogb_layout(files)) {
        return read_layout<T>(files, options, notes);
      }
      return NpzGraphReader<T>(NpzArchive(bytes), notes).read(options);
    case Format::matrix_market:
      return graph_from_entries<T>(MarketReader(bytes).read<T>(), 1);
    default:
      try {
        return lower_case(path.extension().string()) == ".sif" && !options.weight_by_place
                   ? parse_sif<T>(bytes, options, notes)
                   : parse_edge_list<T>(path, bytes, options, notes);
      } catch (const Error& error) {
        require(!may_be_metis(path, bytes), error.what(),
                ". It may be a METIS file, whose lines list neighbours; save an edge list, with a "
                "line for each pair");
        throw;
      }
  }
}

/// Holds `first` against the ids that a file declares, or takes it off an array that counts from
/// it.
template <Real T>
void apply_first_id(GraphFile<T>& file, Index first) {
  if (file.declares_ids) {
    const Ids counted = Ids::counting(file.ids.size(), first);
    for (Index node = 0; node < counted.size(); ++node) {
      require(file.ids[node] == counted[node], "it declares the id ", shown(file.ids[node]),
              " where the option `first_id` would put ", counted[node], "; leave that option out");
    }
  }
  const auto is_below = [&](const Edge& edge) {
    return std::min(edge.source, edge.target) < first;
  };
  if (file.node_set == NodeSet::from_zero && first > 0 && !file.edges.empty() &&
      std::none_of(file.edges.begin(), file.edges.end(), is_below)) {
    for (Edge& edge : file.edges) {
      edge = {edge.source - first, edge.target - first, edge.weight};
    }
    file.ids = Ids::counting(file.ids.size() - first);
  }
}

/// Applies the options `nodes` and `first_id`.
template <Real T>
void settle_nodes(GraphFile<T>& file, const DatasetOptions& options, Index bytes) {
  if (options.first_id) {
    apply_first_id(file, *options.first_id);
  }
  const Index named = file.ids.size();
  const bool has_tables = !options.features.empty() || !options.labels.empty();
  if (options.nodes) {
    require_node_count(*options.nodes);
    count_nodes(file, *options.nodes, options.first_id, "the options");
  } else if (options.first_id && file.node_set == NodeSet::mentioned && named > 0 && !has_tables) {
    const std::optional<Index> last = file.ids.number(named - 1);
    require(last && *options.first_id >= 0 && *last >= *options.first_id && *last < max_bytes,
            "its ids do not count from ", *options.first_id, " as the option `first_id` says");
    require_plausible_nodes(*last - *options.first_id + 1, bytes);
    count_nodes(file, *last - *options.first_id + 1, options.first_id, "the options");
  } else {
    require_plausible_nodes(named, bytes + file.features.size());
  }
  if (options.first_id && file.node_set != NodeSet::mentioned) {
    file.ids = Ids::counting(file.ids.size(), *options.first_id);
  }
}

template <Real T>
GraphFile<T> read_graph_file(const std::filesystem::path& path, const DatasetOptions& options,
                             Notes& notes) {
  if (std::error_code unreadable; std::filesystem::is_directory(path, unreadable)) {
    return naming(path.string(), [&] {
      GraphFile<T> file = read_layout<T>(FileSet(path), options, notes);
      settle_nodes(file, options, std::ssize(file.edges) + std::ssize(file.graph_sizes));
      return file;
    });
  }
  return read_noting(path, notes, [&](std::string_view bytes, Notes& own) {
    GraphFile<T> file = parse_graph<T>(path, bytes, options, own);
    if (file.undirected && !options.directed && !options.edges.undirected) {
      own.emplace_back(
          "by its header or format its edges go both ways (see the option `directed`)");
    }
    settle_nodes(file, options, std::ssize(bytes));
    require(file.node_set != NodeSet::mentioned || file.ids.size() > 0 || !options.features.empty(),
            "it holds no edges; a graph without any needs the option `nodes`");
    require_features(file.features, options);
    require_features(file.edge_features, options);
    return file;
  });
}

/// The other file of a LINQS pair, in either letter case.
inline std::filesystem::path linqs_file(std::filesystem::path path, const char* lower,
                                        const char* upper) {
  std::error_code unreadable;
  return std::filesystem::exists(path.replace_extension(upper), unreadable)
             ? path
             : path.replace_extension(lower);
}

/// A `.cites` file lists the cited paper first; the edge runs from the citing one.
template <Real T>
GraphFile<T> read_linqs(const std::filesystem::path& path, DatasetOptions options, Notes& notes) {
  const std::filesystem::path cites = linqs_file(path, ".cites", ".CITES");
  const std::filesystem::path content = linqs_file(path, ".content", ".CONTENT");
  // Papers' ids mix numbers and text; the list of papers is what catches a damaged one.
  options.edge_table.text_ids = true;
  options.edge_table.header = options.edge_table.header.value_or(false);
  options.edge_table.columns =
      options.edge_table.columns.empty() ? std::vector<Index>{1, 0} : options.edge_table.columns;
  GraphFile<T> file = read_graph_file<T>(cites, {.edge_table = options.edge_table}, notes);
  std::error_code unreadable;
  if (!std::filesystem::exists(content, unreadable)) {
    notes.push_back(content.string() + " is not there, so there are no features or labels");
    return file;
  }
  const WantedColumns both{.features = true, .labels = true};
  NodeRows<T> papers = read_noting(content, notes, [&](std::string_view bytes, Notes& own) {
    return parse_node_table<T>(bytes, {.id_column = true, .text_ids = true}, nullptr, both, own);
  });
  const std::optional<std::string> unknown = first_unknown(file.ids, *papers.ids);
  if (const Index dropped = renumber(file, *papers.ids); dropped > 0) {
    notes.push_back(text(cites.string(), ": ", dropped, " citation(s) name a paper that ",
                         content.filename().string(), " lacks, such as ", shown(*unknown),
                         ", and are left out"));
  }
  file.node_set = NodeSet::complete;
  file.declares_ids = true;
  naming(content.string(), [&] {
    join(file, std::move(papers), both, options, notes);
    settle_nodes(file, options, file.ids.size());
  });
  return file;
}

}  // namespace graphonet::detail
