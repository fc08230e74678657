// Says what a graph's file holds, and saves it in another format.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <graphonet/data/encode_features.hpp>
#include <graphonet/data/read.hpp>
#include <graphonet/data/write_edge_list.hpp>
#include <graphonet/graph/components.hpp>
#include <numeric>
#include <string>
#include <support/program.hpp>
#include <support/read_flags.hpp>
#include <vector>

namespace {

using namespace graphonet;
using namespace graphonet::examples;

struct Totals {
  double weight = 0;
  Index loops = 0;
  Index most_neighbors = 0;
  Index isolated = 0;
};

Totals total(const Graph<double>& graph) {
  Totals totals;
  std::vector<bool> touched(graph.size());
  for (Index node = 0; node < graph.size(); ++node) {
    for (const Index neighbor : graph.neighbors(node)) {
      touched[node] = touched[neighbor] = true;
      totals.loops += neighbor == node ? 1 : 0;
    }
    for (const double weight : graph.weights(node)) {
      totals.weight += weight;
    }
    totals.most_neighbors = std::max(totals.most_neighbors, std::ssize(graph.neighbors(node)));
  }
  totals.isolated = std::count(touched.begin(), touched.end(), false);
  return totals;
}

/// Whether the ids are just the nodes' places, counted from 0 or from 1.
bool are_places(const Ids& ids) {
  const Index last = ids.size() - 1;
  return last < 0 || (ids.number(0) == 0 && ids.number(last) == last) ||
         (ids.number(0) == 1 && ids.number(last) == last + 1);
}

/// As one graph with labels on its nodes, or else as whatever the files suit.
Dataset<double> read(const std::filesystem::path& file, DatasetOptions options) {
  options.keep_sparse = options.keep_raw_columns = true;
  try {
    return read_dataset<double>(file, options);
  } catch (const Error&) {
    if (std::filesystem::is_other(file)) {  // A pipe cannot be read twice.
      throw;
    }
  }
  options.label_domain.reset();
  return read_dataset<double>(file, options);
}

void report(const Program& program, const Dataset<double>& data) {
  const Graph<double>& graph = data.graph;
  const Totals totals = total(graph);
  const std::vector<Index> sizes = connected_components(graph).sizes;
  const Results results = program.results();
  Table table({"property", "value"});
  const auto add = [&](std::string key, const auto& value) {
    results[key] = value;
    std::replace(key.begin(), key.end(), '_', ' ');
    table.add({key, fmt::format("{}", value)});
  };
  add("nodes", graph.size());
  const std::vector<Index> sides =
      data.sides.empty() ? std::vector{graph.size()}
                         : std::vector<Index>{std::ranges::count(data.sides, Side::source),
                                              std::ranges::count(data.sides, Side::target)};
  results["sides"] = std::vector<double>(sides.begin(), sides.end());
  table.add({"sides", fmt::format("{}", fmt::join(sides, " and "))});
  add("relations", std::max<std::size_t>(1, data.relation_names.size()));
  add("entries", graph.entries());
  add("weight_sum", totals.weight);
  add("symmetric", graph.is_symmetric());
  add("loops", totals.loops);
  add("most_in_neighbors", totals.most_neighbors);
  add("isolated_nodes", totals.isolated);
  add("components", sizes.size());
  add("largest_component", sizes.empty() ? 0 : *std::max_element(sizes.begin(), sizes.end()));
  if (graph.size() > 0) {
    add("first_id", data.ids[0]);
    add("last_id", data.ids[graph.size() - 1]);
  }
  if (data.label_domain == DomainKind::graphs) {
    add("graphs", graph.graph_count());
  }
  if (data.edge_features.cols() > 0) {
    add("edge_features", data.edge_features.cols());
  }
  add("features", data.feature_count());
  add("classes", data.labels.class_names.size());
  add("targets", data.labels.targets.cols());
  add(data.label_domain == DomainKind::graphs  ? "labeled_graphs"
      : data.label_domain == DomainKind::edges ? "labeled_edges"
                                               : "labeled_nodes",
      data.labels.labeled_nodes().size());
  add("splits", data.splits.size());
  results["notes"] = data.notes;
  program.print(table);
}

}  // namespace

int main(int argc, char** argv) {
  Program program("inspect", "Says what a graph's file holds, in any format.");
  program.with_json();
  std::filesystem::path file;
  std::filesystem::path output;
  bool undirected = false;
  program.option("FILE", file, "A graph or a collection of graphs, in any format").required();
  program.flag("--undirected", undirected, "Add each missing reverse edge");
  program.output("--output", output,
                 "Save the graph: Matrix Market for .mtx, else an edge list, with commas for .csv");
  const ReadFlags flags(program, "FILE");
  return program.run(argc, argv, [&] {
    Dataset<double> data = read(file, flags.options());
    std::vector<Index> nodes(data.graph.size());
    std::iota(nodes.begin(), nodes.end(), Index{0});
    encode_features(data, nodes);
    if (undirected) {
      data.graph = with_reverse_edges(data.graph);
    }
    if (output.extension() == ".npy" || output.extension() == ".npz") {
      throw Error("--output writes text; name a .mtx, .csv, .tsv or .txt file");
    }
    if (output.extension() == ".mtx") {
      write_matrix_market(output, data.graph);
      if (!are_places(data.ids)) {
        data.notes.push_back(fmt::format(
            "{}: Matrix Market numbers the nodes from 1, so ids such as '{}' are not saved; an "
            "edge list (.tsv) keeps them",
            output.string(), data.ids[0]));
      }
    } else if (!output.empty()) {
      write_edge_list(output, data.graph, data.ids);
    }
    program.show_notes(data.notes);
    report(program, data);
  });
}
