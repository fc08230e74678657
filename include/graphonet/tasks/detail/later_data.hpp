#pragma once

#include <graphonet/data/read.hpp>
#include <graphonet/graph/duplicates.hpp>
#include <graphonet/io/model_usage.hpp>
#include <graphonet/tasks/detail/diffusion.hpp>
#include <map>
#include <string>

// Makes later data look to a model as its training data did.
namespace graphonet::detail {

/// Reads edges that may still have the column of labels that a model learnt, where no heading tells
/// it from their `width` features.
template <class = void>
Dataset<double> read_labeled_edges(const std::filesystem::path& path, DatasetOptions reading,
                                   const ModelUsage& usage, Index width) {
  reading.keep_edge_features = true;
  DatasetOptions labeled = reading;
  labeled.label_domain = DomainKind::edges;
  if (const auto heading = usage.metadata.find("edge_label");
      heading != usage.metadata.end() && reading.label_heading.empty()) {
    labeled.label_heading = heading->second;
  }
  try {
    Dataset data = read_dataset<double>(path, labeled);
    if (data.edge_features.cols() == width) {
      return data;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): any other fault comes up again below.
  }
  return read_dataset<double>(path, reading);
}

/// Throws if the model was trained with weights that the edge list lacks.
inline void compare_edge_headings(Dataset<double>& data, const std::vector<std::string>& trained,
                                  const std::filesystem::path& path) {
  bool has_weights = data.edge_headings.size() == 3;
  for (Index node = 0; node < data.graph.size() && !has_weights; ++node) {
    has_weights =
        std::ranges::any_of(data.graph.weights(node), [](double weight) { return weight != 1; });
  }
  require(trained.size() < 3 || has_weights || data.graph.entries() == 0,
          "the model was trained with the edges' weights in the column ", shown(trained.back()),
          ", which ", path.string(), " lacks; name the ends in the option `columns` to do without");
  if (data.edge_headings != trained) {
    data.notes.push_back(
        text("the model was trained on edges headed ", shown_list(trained), "; these ",
             data.edge_headings.empty() ? "have no header"
                                        : "are read from " + shown_list(data.edge_headings)));
  }
}

/// Reads as training did, as far as the user has not chosen otherwise. The model's output lies on
/// `rows`.
template <class = void>
Dataset<double> read_alike(const std::filesystem::path& path, DatasetOptions reading,
                           const ModelUsage& usage, DomainKind rows, Index edge_width) {
  edge_width = usage.relation_names.empty() ? edge_width : 0;  // Types are read as such.
  reading.keep_sparse = true;
  reading.keep_edge_features = edge_width > 0;
  reading.feature_columns = usage.feature_columns;
  reading.edge_feature_columns =
      edge_width > 0 ? usage.edge_feature_columns : std::vector<FeatureColumn>();
  // The columns that training left out must not be refused now.
  reading.keep_raw_columns = usage.made_features != MadeFeatures::none && edge_width == 0;
  reading.directed |= usage.directed;
  reading.two_sided |= usage.two_sided;
  const auto is_of_targets = [](const FeatureColumn& column) {
    return column.name.starts_with("target ");
  };
  require(!usage.two_sided || !reading.target_features.empty() ||
              std::ranges::none_of(usage.feature_columns, is_of_targets),
          "the model was trained with features of the targets; give them with the option "
          "`target_features`");
  reading.one_sided |= !reading.two_sided && !usage.has_sides;
  reading.relation = reading.relation.empty() ? usage.relation_heading : reading.relation;
  reading.weight_by_place |= usage.weight_by_place;
  reading.edges.duplicates = usage.duplicates.value_or(DuplicatePolicy::keep);
  reading.edge_table.usual_headings = usage.edge_headings;
  reading.feature_table.usual_headings.assign(usage.id_heading.empty() ? 0 : 1, usage.id_heading);
  if (rows == DomainKind::graphs || rows == DomainKind::whole_batch) {
    reading.label_domain.reset();
  }
  const bool has_names =
      !usage.edge_feature_columns.empty() && !usage.edge_feature_columns[0].name.empty();
  const bool may_hold_labels =
      rows == DomainKind::edges && (usage.duplicates || usage.metadata.contains("edge_label"));
  Dataset data = may_hold_labels && !has_names && (usage.edge_headings.empty() || edge_width > 0)
                     ? read_labeled_edges(path, reading, usage, edge_width)
                     : read_dataset<double>(path, reading);
  if (!usage.edge_headings.empty() && reading.edge_table.headings.empty() &&
      reading.edge_table.columns.empty()) {
    compare_edge_headings(data, usage.edge_headings, path);
  }
  return data;
}

/// The number of each node's learnt row. One that has none takes the spare row after theirs, if
/// `may_be_new`.
inline Matrix<double> row_numbers(const ModelUsage& usage, Dataset<double>& data, bool may_be_new) {
  std::map<std::pair<bool, std::string_view>, double> numbers;
  for (const bool is_target : {false, true}) {
    for (const std::string& id : is_target ? usage.target_ids : usage.node_ids) {
      numbers.emplace(std::pair(is_target, std::string_view(id)), numbers.size());
    }
  }
  require(!usage.two_sided || data.ids.has_sides(),
          "the model was trained on two sides with ids of their own; read the data with the option "
          "`two_sided`");
  Matrix<double> column(data.ids.size(), 1);
  std::vector<std::string> unknown;
  for (Index node = 0; node < column.rows(); ++node) {
    const std::string id = data.ids[node];
    auto found = numbers.find({node >= data.ids.source_count(), id});
    found = found != numbers.end() || data.ids.has_sides() ? found : numbers.find({true, id});
    column(node) = found != numbers.end() ? found->second : static_cast<double>(numbers.size());
    unknown.insert(unknown.end(), found == numbers.end() ? 1 : 0, id);
  }
  if (!unknown.empty()) {
    const std::string fault =
        "the model has learnt a vector for each node, but none for " + shown_list(unknown, 3);
    require(may_be_new, fault);
    data.notes.push_back(fault + ", so it knows them only by their edges");
  }
  return column;
}

/// Gives `data` the features that training made up, on the prepared `graph`.
template <class = void>
void make_features(Dataset<double>& data, const Graph<float>& graph, const ModelUsage& usage,
                   Index width, Index edge_width) {
  if (!usage.feature_columns.empty()) {  // They stand beside the learnt rows.
    require(
        data.features.cols() > 0,
        "the nodes have no features; give them with `features`, or for targets `target_features`");
    encode_as_given(data.features, data.feature_columns, usage.feature_columns, data.notes);
    data.features.conservativeResize(Eigen::NoChange, data.features.cols() + 1);
    data.features.rightCols(1) = row_numbers(usage, data, true);
    return;
  }
  data.kept_sparse = SparseMatrix<double>();
  data.feature_columns.clear();
  if (usage.made_features == MadeFeatures::diffusion) {
    // Releases before 1.2 recorded no rule, and summed repeated edges here.
    data.features =
        diffusion_features(with_duplicates(graph, usage.duplicates.value_or(DuplicatePolicy::sum)),
                           data.ids, width - 1)
            .template cast<double>();
  } else if (usage.made_features == MadeFeatures::numbers) {
    data.features = row_numbers(usage, data, edge_width > 0 || usage.has_sides);
  } else {
    data.features = Matrix<double>::Ones(graph.size(), 1);
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_ONCE(detail::read_alike)
