// Runs a saved model, or one from PyTorch Geometric, on a graph.

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <graphonet/io/traced_files.hpp>
#include <graphonet/io/write_file.hpp>
#include <graphonet/tasks/fitted_model.hpp>
#include <predict/importing.hpp>
#include <string>
#include <support/program.hpp>
#include <support/read_flags.hpp>
#include <support/require.hpp>
#include <variant>

namespace graphonet::examples::predict_program {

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

void write_output(const Arguments& arguments, const std::filesystem::path& path,
                  const Predictions& predictions) {
  const Matrix<double>& y = predictions.output;
  for (Index i = 0; i < y.size(); ++i) {
    const double stored = arguments.float64 ? y(i) : static_cast<float>(y(i));
    require(std::isfinite(stored), "the output is {} at row {}, column {}; it must be finite",
            stored, i / y.cols(), i % y.cols());
  }
  if (arguments.writes_csv()) {
    predictions.write_csv(path);
  } else if (arguments.float64) {
    write_npy(path, y);
  } else {
    write_npy(path, y.cast<float>());
  }
}

template <Real T>
void run_traced(const Program& program, const Arguments& arguments, TracedModel<T> net) {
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
  const ConstView<T> first = net.predict();
  results["nodes"] = net.batch().graph.size();
  results["rows"] = first.rows();
  results["width"] = first.cols();
  Table table({"file", "holds"});
  for (const std::string& name : net.output_names()) {
    std::filesystem::path path = arguments.output;
    if (name != "output") {
      require(name.find_first_of("/\\") == std::string::npos,
              "the output {:?} cannot be part of a file's name", name);
      path.replace_extension("." + name + (arguments.writes_csv() ? ".csv" : ".npy"));
    }
    const Matrix<double> y = net.output(name).template cast<double>();
    write_output(arguments, path, {.ids = Ids::counting(y.rows()), .output = y});
    table.add({path.string(), fmt::format("{} rows x {} outputs", y.rows(), y.cols())});
  }
  program.print(table);
}

void run_traced(const Program& program, Arguments arguments) {
  AnyTracedModel net = open_traced(arguments.model, arguments.float64);
  arguments.float64 = std::holds_alternative<TracedModel<double>>(net);
  std::visit([&](auto& own) { run_traced(program, arguments, std::move(own)); }, net);
}

template <Real T>
FittedModel<T> with_flags(LoadedModel<T> loaded, const Arguments& arguments) {
  loaded.usage.undirected |= arguments.undirected;
  if (arguments.sum_duplicates) {
    loaded.usage.duplicates = DuplicatePolicy::sum;
  }
  return FittedModel<T>(std::move(loaded));
}

template <Real T>
void report(const Program& program, const Arguments& arguments, const FittedModel<T>& model,
            Dataset<double> data) {
  const Domain rows = model.loaded().model.output_domain();
  require(rows.kind != DomainKind::pairs || arguments.writes_csv(),
          "the model lists missing links, which need a .csv file");
  const Ids nodes = data.ids;
  require(rows.kind == DomainKind::pairs || (arguments.top == 0 && arguments.pairs.empty()),
          "--top and --pairs need a model of links");
  PredictOptions asked{.top_of_each = arguments.top};
  if (!arguments.pairs.empty()) {
    asked.pairs = model.read_pairs(arguments.pairs);
  }
  const Predictions predictions = model.predict(std::move(data), asked);
  const Matrix<double>& y = predictions.output;
  write_output(arguments, arguments.output, predictions);
  const Results results = program.results();
  results["nodes"] = nodes.size();
  results["rows"] = y.rows();
  results["width"] = y.cols();
  results["notes"] = predictions.notes;
  Table table({"file", "holds"});
  table.add({arguments.output.string(),
             fmt::format("{} {} x {} outputs", y.rows(), rows.text(), y.cols())});
  // An older run's ids must not be left beside this output.
  const auto ids = ids_file(arguments);
  if (!arguments.writes_csv() && (!are_row_numbers(nodes) || std::filesystem::exists(ids))) {
    write_ids(ids, nodes);
    results["ids"] = ids.string();
    table.add({ids.string(),
               rows == Domain::nodes() ? "the id of each row's node" : "the id of each node"});
  }
  program.show_notes(predictions.notes);
  program.print(table);
}

void run(const Program& program, const Arguments& arguments, DatasetOptions reading) {
  reading.sort_ids = arguments.writes_csv();
  if (!arguments.layers.empty()) {
    Dataset data = read_for_torch(arguments, reading);
    require(data.feature_count() > 0, "the nodes have no features; give them with --features");
    const FittedModel model = with_flags(import_model(arguments, data), arguments);
    report(program, arguments, model, std::move(data));
    return;
  }
  const auto run_saved = [&](auto loaded) {
    const FittedModel model = with_flags(std::move(loaded), arguments);
    report(program, arguments, model, model.read(arguments.graph, reading));
  };
  LoadedModel loaded = load_model<double>(arguments.model);
  // What fit made centres its own input, so floats serve it as well as they did in training.
  if (loaded.usage.duplicates && !arguments.float64 &&
      std::filesystem::is_regular_file(arguments.model)) {
    loaded.parameters.resize(0);
    run_saved(load_model<float>(arguments.model));
  } else {
    run_saved(std::move(loaded));
  }
}

}  // namespace graphonet::examples::predict_program

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("predict", "Runs a saved model, or one from PyTorch Geometric, on a graph.");
  program.with_threads().with_json();
  predict_program::Arguments arguments;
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
      "The CSV or NPY file to write, with a row for each node, or for each edge or graph if the "
      "model says so",
      [&] { return std::vector{predict_program::ids_file(arguments)}; });
  program
      .option("--top", arguments.top,
              "For a model of links: give each source its so many best new targets")
      .between(1, 1e7)
      .needs("--graph");
  program
      .option("--pairs", arguments.pairs,
              "For a model of links: score the pairs of ids in this table")
      .excludes("--top")
      .needs("--graph");
  program.flag("--undirected", arguments.undirected, "Add each missing reverse edge");
  program.flag("--sum-duplicates", arguments.sum_duplicates,
               "Merge an edge that is listed twice, instead of counting both");
  program.flag("--float64", arguments.float64, "Compute and write doubles instead of floats");
  const ReadFlags flags(program);
  return program.run(argc, argv, [&] {
    const bool has_data = program.given("--graph") || program.given("--inputs");
    require(has_data || (program.given("--check") && !program.given("--output")),
            "--graph is required, or --inputs for a traced model");
    require(!has_data || program.given("--output"), "--output is required");
    const graphonet::DatasetOptions reading = flags.options();
    if (program.given("--check") || program.given("--inputs")) {
      predict_program::run_traced(program, arguments);
    }
    if (program.given("--graph")) {
      predict_program::run(program, arguments, reading);
    }
  });
}
