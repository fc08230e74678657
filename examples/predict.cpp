// Runs a saved model, or one from PyTorch Geometric, on a graph.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <graphonet/io/read.hpp>
#include <graphonet/io/torch.hpp>
#include <graphonet/io/traced_model.hpp>
#include <graphonet/io/write_file.hpp>
#include <graphonet/nn/piecewise_predictor.hpp>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <support/program.hpp>
#include <support/read_flags.hpp>
#include <support/require.hpp>

namespace {

using namespace graphonet;
using namespace graphonet::examples;

struct Arguments {
  std::filesystem::path model;
  std::filesystem::path layers;
  std::filesystem::path graph;
  std::filesystem::path inputs;
  std::filesystem::path check;
  std::filesystem::path output;
  bool undirected = false;
  bool sum_duplicates = false;
  bool float64 = false;
};

Dataset<double> read(const Arguments& arguments, DatasetOptions options) {
  options.keep_sparse = true;
  options.edges.duplicates =
      arguments.sum_duplicates ? DuplicatePolicy::sum : DuplicatePolicy::keep;
  try {
    return read_dataset<double>(arguments.graph, options);
  } catch (const Error& error) {
    if (arguments.layers.empty() || options.first_id ||
        std::string_view(error.what()).find("from 0 or from 1") == std::string_view::npos) {
      throw;
    }
  }
  // The files leave open whether node 0 is isolated or absent, but the model's origin does not.
  options.first_id = 0;
  Dataset data = read_dataset<double>(arguments.graph, options);
  data.notes.emplace_back(
      "ids are taken to count from 0, as in PyTorch Geometric; --first-id 1 says otherwise");
  return data;
}

bool has_weights(const Graph<double>& graph) {
  for (Index node = 0; node < graph.size(); ++node) {
    if (std::ranges::any_of(graph.weights(node), [](double weight) { return weight != 1; })) {
      return true;
    }
  }
  return false;
}

bool has_improved_gcn(const Model<double>& model) {
  return std::ranges::any_of(model.layers(), [](const LayerInfo& layer) {
    return layer.graph && layer.graph->loops == SelfLoops::added && layer.graph->loop_weight != 1;
  });
}

LoadedModel<double> import_model(const Arguments& arguments, Dataset<double>& data) {
  const auto imported = [&](bool edge_weights) -> LoadedModel<double> {
    return import_torch<double>(
        arguments.model, arguments.layers,
        {.input_width = data.feature_count(), .edge_weights = edge_weights});
  };
  LoadedModel loaded = imported(true);
  // Only here does PyTorch Geometric tell weights of 1 from no weights.
  if (has_improved_gcn(loaded.model) && !has_weights(data.graph)) {
    loaded = imported(false);
    if (loaded.usage.unweighted) {
      data.notes.emplace_back(
          "the graph has no weights, so GCNConv's 'improved' does nothing, as in PyTorch "
          "Geometric; "
          "if the model was given weights of 1, put \"edge_weights\": true in the layer list");
    }
  }
  return loaded;
}

bool are_row_numbers(const Ids& ids) {
  return ids.size() == 0 || (ids.number(0) == 0 && ids.number(ids.size() - 1) == ids.size() - 1);
}

std::filesystem::path ids_file(const Arguments& arguments) {
  return std::filesystem::path(arguments.output).replace_extension(".ids.txt");
}

void write_ids(const std::filesystem::path& path, const Ids& ids) {
  std::string lines;
  for (Index node = 0; node < ids.size(); ++node) {
    const std::string id = ids[node];
    require(id.find_first_of("\r\n") == std::string::npos, "{}: the id {:?} spans lines",
            path.string(), id);
    lines += id + '\n';
  }
  write_file_atomically(path, lines);
}

template <Real T>
void write_output(const std::filesystem::path& path, const Matrix<T>& y) {
  for (Index i = 0; i < y.size(); ++i) {
    require(std::isfinite(y(i)), "the output is {} at row {}, column {}; it must be finite", y(i),
            i / y.cols(), i % y.cols());
  }
  write_npy(path, y);
}

void write_output(const Arguments& arguments, const std::filesystem::path& path,
                  const Matrix<double>& y) {
  if (arguments.float64) {
    write_output(path, y);
  } else {
    write_output<float>(path, y.cast<float>());
  }
}

void run_traced(const Program& program, const Arguments& arguments) {
  TracedModel<double> net(arguments.model);
  const Results results = program.results();
  if (!arguments.check.empty()) {
    const double difference = net.check(arguments.check);
    results["difference"] = difference;
    program.say("The model agrees with PyTorch, to {:.1e} of its largest output.", difference);
  }
  if (arguments.inputs.empty()) {
    return;
  }
  net.read_inputs(arguments.inputs);
  const ConstView<double> first = net.predict();
  results["nodes"] = net.batch().graph.size();
  results["rows"] = first.rows();
  results["width"] = first.cols();
  Table table({"file", "holds"});
  for (const ValueInfo& info : net.model().outputs()) {
    std::filesystem::path path = arguments.output;
    if (info.name != "output") {
      require(info.name.find_first_of("/\\") == std::string::npos,
              "the output {:?} cannot be part of a file's name", info.name);
      path.replace_extension("." + info.name + ".npy");
    }
    const Matrix<double> y = net.output(info.name);
    write_output(arguments, path, y);
    table.add(
        {path.string(), fmt::format("{} {} x {} outputs", y.rows(), info.domain.text(), y.cols())});
  }
  program.print(table);
}

/// Takes the features of `data`.
Matrix<double> output_of(const LoadedModel<double>& loaded, Dataset<double>& data) {
  const Batch<double> whole{.graph = loaded.prepare(data.graph),
                            .input = data.kept_sparse.cols() > 0
                                         ? Features<double>(data.kept_sparse)
                                         : std::move(data.features),
                            .edge_features = std::move(data.edge_features)};
  return loaded.model.output_domain() == Domain::nodes()
             ? PiecewisePredictor(loaded.model, whole).predict(loaded.parameters)
             : predict(loaded.model, loaded.parameters, whole);
}

/// The place of each of `ids` among the `known`, which are quoted and one to a line.
Matrix<double> numbers_among(const std::string& known, const Ids& ids) {
  std::map<std::string, double> numbers;
  std::istringstream lines(known);
  for (std::string line; std::getline(lines, line);) {
    numbers.emplace(line, numbers.size());
  }
  Matrix<double> column(ids.size(), 1);
  for (Index node = 0; node < ids.size(); ++node) {
    const auto found = numbers.find(fmt::format("{:?}", ids[node]));
    require(found != numbers.end(),
            "the model has learnt a vector for each node, but none for {:?}", ids[node]);
    column(node) = found->second;
  }
  return column;
}

/// Reads edges that may still have the column of labels that a model of `width` features learnt.
Dataset<double> read_edges(const Arguments& arguments, DatasetOptions options,
                           const std::string& heading, Index width) {
  options.keep_edge_features = true;
  DatasetOptions labeled = options;
  labeled.label_domain = DomainKind::edges;
  labeled.label_heading = options.label_heading.empty() ? heading : options.label_heading;
  try {
    Dataset data = read(arguments, labeled);
    return data.edge_features.cols() == width ? data : read(arguments, options);
  } catch (const Error&) {
    return read(arguments, options);
  }
}

/// Reads what a `saved` model needs beside the graph, and the features that it makes up for nodes
/// that have none.
Dataset<double> read_for(const LoadedModel<double>& saved, const Arguments& arguments,
                         DatasetOptions options) {
  const DomainKind rows = saved.model.output_domain().kind;
  require(rows != DomainKind::pairs,
          "the model scores pairs of nodes, which only C++ can give it; fit --output lists links");
  options.keep_edge_features = saved.model.edge_width() > 0;
  if (rows != DomainKind::nodes) {
    options.label_domain.reset();
  }
  std::map<std::string, std::string> metadata = saved.usage.metadata;
  Dataset data =
      metadata.contains("edge_label")
          ? read_edges(arguments, options, metadata["edge_label"], saved.model.edge_width())
          : read(arguments, options);
  if (data.feature_count() == 0 && metadata["features"] == "ones") {
    data.features = Matrix<double>::Ones(data.graph.size(), 1);
  } else if (data.feature_count() == 0 && metadata["features"] == "numbers") {
    data.features = numbers_among(metadata["ids"], data.ids);
  }
  require(data.edge_features.cols() == saved.model.edge_width() || data.edge_features.cols() == 0,
          "the model takes {} features on each edge, but the edges have {}",
          saved.model.edge_width(), data.edge_features.cols());
  return data;
}

void run(const Program& program, const Arguments& arguments, const DatasetOptions& options) {
  const std::optional<LoadedModel<double>> saved =
      arguments.layers.empty() ? std::optional(load_model<double>(arguments.model)) : std::nullopt;
  Dataset data = saved ? read_for(*saved, arguments, options) : read(arguments, options);
  require(data.feature_count() > 0, "{} holds no node features; give them with --features",
          arguments.graph.string());
  LoadedModel loaded = saved ? *saved : import_model(arguments, data);
  // A multiple of the width would pass for a batch.
  require(data.feature_count() == loaded.model.input_width(),
          "the model takes {} features, but the nodes have {}", loaded.model.input_width(),
          data.feature_count());
  loaded.usage.undirected |= arguments.undirected;
  const Matrix<double> y = output_of(loaded, data);
  write_output(arguments, arguments.output, y);
  const Results results = program.results();
  const Domain rows = loaded.model.output_domain();
  results["nodes"] = data.graph.size();
  results["rows"] = y.rows();
  results["width"] = y.cols();
  results["notes"] = data.notes;
  Table table({"file", "holds"});
  table.add({arguments.output.string(),
             fmt::format("{} {} x {} outputs", y.rows(), rows.text(), y.cols())});
  // An older run's ids must not be left beside this output.
  const auto ids = ids_file(arguments);
  if (!are_row_numbers(data.ids) || std::filesystem::exists(ids)) {
    write_ids(ids, data.ids);
    results["ids"] = ids.string();
    table.add({ids.string(),
               rows == Domain::nodes() ? "the id of each row's node" : "the id of each node"});
  }
  show_notes(data.notes);
  program.print(table);
}

}  // namespace

int main(int argc, char** argv) {
  Program program("predict", "Runs a saved model, or one from PyTorch Geometric, on a graph.");
  program.with_threads().with_json();
  Arguments arguments;
  program.option("--model", arguments.model, "A safetensors file: a saved model or a state_dict")
      .required();
  program.option("--layers", arguments.layers, "For a state_dict, the JSON list of its modules");
  program.option("--graph", arguments.graph,
                 "An edge list, or a Matrix Market, NPY, NPZ or LINQS file");
  program
      .option("--inputs", arguments.inputs,
              "For a traced model, in place of --graph: an NPZ file with a key for each argument")
      .excludes("--graph")
      .excludes("--layers");
  program
      .option("--check", arguments.check,
              "For a traced model: compare it with the outputs that export_traced recorded here")
      .excludes("--layers");
  program.output(
      "--output", arguments.output,
      "The NPY file to write, with a row for each node, or for each edge or graph if the "
      "model says so",
      [&] { return std::vector{ids_file(arguments)}; });
  program.flag("--undirected", arguments.undirected, "Add each missing reverse edge");
  program.flag("--sum-duplicates", arguments.sum_duplicates,
               "Merge an edge that is listed twice, instead of counting both");
  program.flag("--float64", arguments.float64, "Write doubles instead of floats");
  const ReadFlags flags(program);
  return program.run(argc, argv, [&] {
    const bool has_data = program.given("--graph") || program.given("--inputs");
    require(has_data || (program.given("--check") && !program.given("--output")),
            "--graph is required, or --inputs for a traced model");
    require(!has_data || program.given("--output"), "--output is required");
    if (program.given("--check") || program.given("--inputs")) {
      run_traced(program, arguments);
    }
    if (program.given("--graph")) {
      run(program, arguments, flags.options());
    }
  });
}
