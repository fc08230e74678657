#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <graphonet/analysis/oversmoothing.hpp>
#include <graphonet/io/traced_files.hpp>
#include <graphonet/tasks/fitted_model.hpp>
#include <oversmoothing/task.hpp>
#include <predict/arguments.hpp>
#include <string>
#include <support/program.hpp>
#include <utility>

// The report on a model of the user's own, on the graph as `predict` would give it.
namespace graphonet::examples::oversmoothing {

/// A model with all that it is run on.
struct Subject {
  LoadedModel<double> loaded;
  Batch<double> batch{};
  bool has_classes = false;  ///< Whether the batch's target holds the data's classes.
};

/// A traced model on the arguments in the NPZ file `inputs`.
inline Subject traced_subject(const std::filesystem::path& model,
                              const std::filesystem::path& inputs) {
  TracedModel<double> net(model);
  net.read_inputs(inputs);
  return {{net.model(), net.parameters()}, net.batch()};
}

/// Makes the classes of `data` the target, if the model has an output for each. The nodes that
/// count are those of its first split's training part, or else all that have a class.
inline void take_classes(Subject& subject, const Dataset<double>& data) {
  const Model<double>& model = subject.loaded.model;
  const Index nodes = data.graph.size();
  const auto& names = subject.loaded.usage.class_names;
  subject.has_classes = model.output_domain() == Domain::nodes() &&
                        std::ssize(data.labels.classes) == nodes &&
                        std::ssize(data.labels.class_names) == model.output_width() &&
                        (names.empty() || names == data.labels.class_names);
  if (!subject.has_classes) {
    return;
  }
  Batch<double>& batch = subject.batch;
  batch.target = ConstView<Index>(data.labels.classes.data(), nodes, 1).cast<double>();
  batch.weights = Matrix<double>::Constant(nodes, 1, data.splits.empty() ? 1 : 0);
  if (!data.splits.empty()) {
    batch.weights(data.splits.front().train, 0).setOnes();
  }
  batch.weights.array() *= (batch.target.array() >= 0).cast<double>();
}

/// A saved model on the graph in `arguments`, or without one on a sampled graph. Nodes that have no
/// features get standard normal ones.
inline Subject saved_subject(const Program& program, const predict_program::Arguments& arguments,
                             const DatasetOptions& reading, Key key) {
  LoadedModel loaded = load_model<double>(arguments.model);
  loaded.usage.undirected |= arguments.undirected;
  const FittedModel model(std::move(loaded));
  const Index width = model.loaded().model.input_width();
  Dataset<double> data;
  if (arguments.graph.empty()) {
    data.graph = sampled_dataset(key.child(0)).graph.cast<double>();
  } else {
    data = model.read(arguments.graph, reading);
  }
  if (data.feature_count() == 0 && model.loaded().usage.made_features == MadeFeatures::none) {
    data.feature_columns = model.loaded().usage.feature_columns;
    data.features = Random(key.child(1)).normal_matrix<double>(data.graph.size(), width);
    data.notes.push_back(
        fmt::format("the nodes have no features, so each gets {} standard normal ones", width));
  }
  Subject subject{model.loaded(), model.batch(data)};
  program.show_notes(data.notes);
  take_classes(subject, data);
  return subject;
}

/// The gradients are those of the cross-entropy or, without classes, of the squared error against
/// standard normal targets.
inline OversmoothingReport report_on(Subject& subject, const OversmoothingOptions& options,
                                     Key key) {
  const auto& [model, parameters, usage] = subject.loaded;
  if (subject.has_classes) {
    return report_oversmoothing(model, parameters, subject.batch, CrossEntropy{}, options);
  }
  const Index rows = model.output_domain() == Domain::nodes()
                         ? subject.batch.graph.size()
                         : predict(model, parameters, subject.batch).rows();
  subject.batch.target = Random(key).normal_matrix<double>(rows, model.output_width());
  return report_oversmoothing(model, parameters, subject.batch, MeanSquaredError{}, options);
}

}  // namespace graphonet::examples::oversmoothing
