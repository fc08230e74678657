#pragma once

#include <cstdint>
#include <graphonet/data/feature_column.hpp>
#include <graphonet/graph/build.hpp>
#include <graphonet/shift/normalize.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// What a model takes in place of features, if its nodes had none. `FittedModel` makes them again.
enum class MadeFeatures : std::uint8_t {
  none,       ///< They had their own.
  ones,       ///< The number 1.
  diffusion,  ///< Random numbers from each id, averaged over the node's neighbourhood.
  numbers,    ///< The place of the node's id among `ModelUsage::node_ids`.
};

/// What someone who runs a saved model must know beside its layers.
struct ModelUsage {
  /// Each missing reverse edge is added to a graph first.
  bool undirected = false;
  /// Then each entry gets the weight 1.
  bool unweighted = false;
  /// Then the graph is normalised like this.
  Normalization normalization = Normalization::none;
  /// Any other UTF-8 text. No key may start with "graphonet.".
  std::map<std::string, std::string> metadata{};
  /// The columns that the features were made of, for `DatasetOptions::feature_columns`.
  std::vector<FeatureColumn> feature_columns{};
  /// The same for the features of edges.
  std::vector<FeatureColumn> edge_feature_columns{};
  /// What the data calls each class, if the model tells classes apart.
  std::vector<std::string> class_names{};
  /// The heading of the nodes' ids, from `Dataset::id_heading`.
  std::string id_heading{};
  /// The headings of the edges' ends and, if one was read, of their weight, from
  /// `Dataset::edge_headings`. Without them a later reader may take another column for the weight.
  std::vector<std::string> edge_headings{};
  /// What becomes of an edge that is listed twice, before all else. If empty, the graph stays as it
  /// is.
  std::optional<DuplicatePolicy> duplicates{};
  /// Loops are removed along with that.
  bool removes_loops = false;
  /// For `DatasetOptions::directed`.
  bool directed = false;
  /// For `DatasetOptions::weight_by_place`. Releases before 1.2 read every edge list so.
  bool weight_by_place = false;
  /// What stands in for the nodes' features.
  MadeFeatures made_features = MadeFeatures::none;
  /// Under `MadeFeatures::numbers`, the id of each node that has a learnt row. Its number follows
  /// any features.
  std::vector<std::string> node_ids{};
  /// Whether each output is the logit of a yes, and not a quantity.
  bool gives_logits = false;
  /// A layer that normalises for itself, as `Gcn` does, starts from the graph before
  /// `normalization`, as it does on a source. False in the files of releases before 1.2.
  bool normalizes_once = true;
  /// Whether its links lead from one side of a graph to another: see `Dataset::sides`.
  bool has_sides = false;
  /// Whether those sides had ids of their own, as under `DatasetOptions::two_sided`.
  bool two_sided = false;
  /// With sides, the targets that have a learnt row, which follow those of `node_ids`.
  std::vector<std::string> target_ids{};
  /// The types of edge that it tells apart. Its edge feature is the place among these, and for a
  /// reverse edge their number more.
  std::vector<std::string> relation_names{};
  /// For `DatasetOptions::relation`.
  std::string relation_heading{};
};

}  // namespace graphonet
