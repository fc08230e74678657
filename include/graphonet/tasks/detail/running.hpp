#pragma once

#include <graphonet/core/detail/counting.hpp>
#include <graphonet/data/detail/encoding.hpp>
#include <graphonet/io/detail/model_files/append_layers.hpp>
#include <graphonet/io/model_file.hpp>
#include <graphonet/nn/piecewise_predictor.hpp>
#include <graphonet/tasks/detail/missing_links.hpp>
#include <graphonet/tasks/detail/scaling.hpp>
#include <graphonet/tasks/detail/sources.hpp>
#include <graphonet/tasks/predictions.hpp>
#include <optional>
#include <string>

namespace graphonet::detail {

/// The number of the model's `ScalingLayer` of this name, if it has one.
template <Real T>
std::optional<Index> find_scaling(const Model<T>& model, std::string_view name) {
  for (Index layer = 0; layer < model.depth(); ++layer) {
    const LayerInfo& info = model.layers()[layer];
    if (info.type == name && info.parameters.size() == 3 && info.parameters[0].name == "origin") {
      return layer;
    }
  }
  return std::nullopt;
}

/// Takes the origins out of that layer, which leaves them to be applied in doubles.
template <Real T>
std::vector<double> take_origins(const Model<T>& model, Vector<T>& parameters,
                                 std::string_view name) {
  const std::optional<Index> layer = find_scaling(model, name);
  if (!layer) {
    return {};
  }
  View<T> origins = model.parameter(parameters, text(*layer, ".origin"));
  std::vector<double> taken(origins.data(), origins.data() + origins.size());
  origins.setZero();
  return taken;
}

/// Notes the first column of `values` that lies far from what that layer was trained on, as one in
/// other units does.
template <Real T>
void note_far_columns(const LoadedModel<T>& loaded, std::string_view name,
                      const Matrix<double>& values, const std::vector<FeatureColumn>& columns,
                      Notes& notes) {
  constexpr double far = 10;
  const std::optional<Index> layer = find_scaling(loaded.model, name);
  if (!layer || values.size() == 0) {
    return;
  }
  const auto row = [&](const char* part) {
    return loaded.model.parameter(loaded.parameters, text(*layer, part));
  };
  const ConstView<T> origin = row(".origin");
  const ConstView<T> mean = row(".mean");
  const ConstView<T> deviation = row(".deviation");
  const Matrix<double> now = values.colwise().mean();
  for (Index k = 0; k < std::min(values.cols(), origin.cols()); ++k) {
    const double then = double{origin(k)} + mean(k);
    const bool is_scaled = then != 0 || deviation(k) != 1;
    if (is_scaled && std::abs(now(k) - then) > far * deviation(k)) {
      notes.push_back(text(describe_feature(columns, k), " has the mean ", now(k),
                           ", far from training's ", then, " and its deviation of ", deviation(k),
                           "; is it in other units?"));
      return;
    }
  }
}

/// `values`, which are emptied, less the `origins` of their columns, if there are any.
template <Real T>
Matrix<T> narrowed(Matrix<double>& values, const std::vector<double>& origins) {
  Matrix<T> narrow(values.rows(), values.cols());
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index k = 0; k < values.cols(); ++k) {
      narrow(row, k) = static_cast<T>(values(row, k) - (origins.empty() ? 0 : origins[k]));
    }
  }
  values = Matrix<double>();
  return narrow;
}

/// The whole output: for nodes in pieces, and for a collection a few graphs at a time.
template <Real T>
Matrix<T> predict_in_parts(const Model<T>& model, const Vector<T>& parameters,
                           const Graph<T>& graph, const Batch<T>& whole) {
  if (model.output_domain() == Domain::nodes()) {
    return PiecewisePredictor(model, whole).predict(parameters);
  }
  const bool mixes_graphs = std::ranges::count(data_of(model).program.domains,
                                               DomainKind::whole_batch, &Domain::kind) > 0;
  if (model.output_domain() != Domain::graphs() || mixes_graphs || graph.graph_count() <= 1) {
    return predict(model, parameters, whole);
  }
  const CollectionSource<T> source(graph, whole.input, Matrix<T>::Zero(graph.graph_count(), 1));
  std::vector<Index> all = counting_to(graph.graph_count());
  Workspace<T> workspace(model);
  return predict_graphs<T>(
      workspace, parameters,
      model.edge_width() > 0 ? source.with_edge_features(whole.edge_features) : source, all);
}

/// Adds any `origins` to the output of `predictions`, and says what its rows and columns stand for.
/// Throws unless it is finite.
template <Real T>
void label_output(const ModelUsage& usage, const Graph<T>& graph,
                  const std::vector<double>& origins, Predictions& predictions) {
  predictions.class_names = usage.class_names;
  predictions.are_logits = usage.gives_logits;
  Matrix<double>& output = predictions.output;
  for (Index at = 0; at < output.size(); ++at) {
    output.data()[at] += origins.empty() ? 0 : origins[at % output.cols()];
    require(is_finite(output.data()[at]), "the output is ", output.data()[at], " at row ",
            at / output.cols(), ", column ", at % output.cols(), "; it must be finite");
  }
  if (predictions.domain == DomainKind::edges) {
    for (const Edge& edge : edge_list(graph)) {
      predictions.pairs.push_back({edge.source, edge.target});
    }
  } else if (predictions.domain != DomainKind::nodes && predictions.domain != DomainKind::pairs) {
    // A collection numbers its graphs from where it numbers its nodes.
    const bool has_first = predictions.domain == DomainKind::graphs && predictions.ids.size() > 0;
    predictions.ids =
        Ids::counting(output.rows(), has_first ? predictions.ids.number(0).value_or(0) : 0);
  }
}

/// What `model` says of `whole`, which holds the inputs on `graph`, and for a model of links any
/// pairs to score; without those it lists the `wanted` missing links. `predictions` comes with the
/// ids and notes.
template <Real T>
Predictions run_model(const Model<T>& model, Vector<T> parameters, const ModelUsage& usage,
                      const Graph<T>& graph, const Batch<T>& whole, const LinksWanted& wanted,
                      Predictions predictions) {
  const std::vector<double> origins = take_origins(model, parameters, ScalingLayer::of_output);
  predictions.domain = model.output_domain().kind;
  const bool on_pairs = predictions.domain == DomainKind::pairs;
  const auto asked = whole.pairs.find(Domain::pairs().name);
  if (on_pairs && asked == whole.pairs.end()) {
    find_missing_links(model, parameters, with_reverse_edges(graph), whole, wanted, predictions);
  } else {
    predictions.output = predict_in_parts(model, parameters, graph, whole).template cast<double>();
    predictions.pairs = on_pairs ? asked->second : std::vector<Pair>();
  }
  label_output(usage, graph, origins, predictions);
  return predictions;
}

/// `network` between the layers that scale the raw features and the output. Without `scales_input`
/// it takes the prepared features of `data`.
template <class = void>
LoadedModel<float> with_scaling(const TaskData& data, const Model<float>& network,
                                const Vector<float>& parameters, bool scales_input) {
  require_length(network, parameters);
  LoadedModel<float> whole{
      Model<float>(network.input_width(), network.edge_width()), {}, data.usage};
  std::vector<float> values;
  const auto add = [&](const char* name, const Scaling& scaling, const std::vector<Index>& order) {
    if (scaling.width() > 0) {
      whole.model.add(ScalingLayer{name, order});
      for (const FloatRow* row : {&scaling.origin, &scaling.mean, &scaling.deviation}) {
        values.insert(values.end(), row->begin(), row->end());
      }
    }
  };
  if (scales_input) {
    add(ScalingLayer::of_nodes, data.nodes.scaling, data.nodes.order);
    add(ScalingLayer::of_edges, network.edge_width() > 0 ? data.edges.scaling : Scaling{},
        data.edges.order);
  }
  append_layers(whole.model, network);
  Vector<float> own = parameters;
  if (data.usage.has_sides && data.usage.made_features == MadeFeatures::numbers) {
    // All new nodes share the spare row, which would otherwise draw them to each other.
    network
        .parameter(own, network.edge_width() > 0 && data.usage.relation_names.empty() ? "1.table"
                                                                                      : "0.table")
        .bottomRows(1)
        .setZero();
  }
  values.insert(values.end(), own.begin(), own.end());
  add(ScalingLayer::of_output, data.target_scaling, {});
  whole.parameters = Eigen::Map<const Vector<float>>(values.data(), std::ssize(values));
  return whole;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::run_model)
GRAPHONET_COMPILE_ONCE(detail::with_scaling)
