#pragma once

#include <algorithm>
#include <graphonet/io/detail/model_files/layer_table.hpp>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>

// From the constructor arguments of PyTorch's and PyTorch Geometric's modules to layers.

namespace graphonet::detail {

/// How `forward` hands the graph to its modules.
struct Adjacency {
  bool has_weights = true;
  bool is_sparse_matrix = false;  ///< A sparse `adj_t`, in place of `edge_index`.
};

/// The arguments of one module. Each that nobody asks for is an error.
class TorchArguments : public JsonMembers {
 public:
  TorchArguments(const Json& entry, Adjacency adjacency)
      : JsonMembers(entry, "layer"), adjacency_(adjacency) {}

  Adjacency adjacency() const { return adjacency_; }
  /// The width that the module says it takes; empty if it is lazy or takes any.
  std::optional<Index> input_width() const { return input_width_; }

  Index count(const std::string& name) { return bounded_count(get<Index>(name), name); }
  Index count(const std::string& name, Index fallback) {
    return bounded_count(get(name, fallback), name);
  }

  /// For arguments that do not change the output.
  void ignore(std::initializer_list<const char*> names) {
    for (const char* const name : names) {
      find(name);
    }
  }

  /// The meaning of the argument's value. The first of `meanings` is the default.
  template <class Meaning>
  Meaning choose(const std::string& name,
                 std::initializer_list<std::pair<Json, Meaning>> meanings) {
    const Json* const given = find(name);
    std::string supported;
    for (const auto& [value, meaning] : meanings) {
      if (given == nullptr || *given == value) {
        return meaning;
      }
      supported += (supported.empty() ? "" : " or ") + shown_json(value);
    }
    fail("'", name, "' is ", shown_json(*given), ", but only ", supported, " is supported");
  }

  void only(const std::string& name, const Json& value) { choose<bool>(name, {{value, true}}); }

  /// Notes the input's width: a number, or a list of `repeats` equal numbers.
  void takes(const std::string& name, Index repeats = 0) {
    const Json& given = at(name);
    const bool is_list = repeats > 0 && given == Json(Json::array_t(repeats, first_of(given)));
    require(is_list || !given.is_array(), "'", name, "' is ", shown_json(given),
            ", but only one width is supported");
    const Index width = bounded_count(json_as<Index>(first_of(given), name), name);
    input_width_ = width == -1 ? std::nullopt : std::optional(width);
  }

 private:
  static const Json& first_of(const Json& value) {
    return value.is_array() && !value.empty() ? value.front() : value;
  }

  Adjacency adjacency_;
  std::optional<Index> input_width_;
};

/// What every `MessagePassing` module accepts.
inline void passes_messages(TorchArguments& given) {
  given.only("flow", "source_to_target");
  given.choose<bool>("aggr_kwargs", {{nullptr, true}, {Json::object(), true}});
  given.choose<bool>("node_dim", {{-2, true}, {0, true}});
  given.ignore({"decomposed_layers"});
}

inline void sums_messages(TorchArguments& given) {
  passes_messages(given);
  given.choose<bool>("aggr", {{"add", true}, {"sum", true}});
}

/// `normalize` and `add_self_loops` of the modules that normalise as GCN does.
template <class L>
L normalizing(TorchArguments& given, L layer) {
  sums_messages(given);
  given.ignore({"cached"});
  const bool normalizes = given.get("normalize", true);
  const bool adds_loops =
      given.get<std::optional<bool>>("add_self_loops", true).value_or(std::is_same_v<L, Gcn>);
  layer.normalization = normalizes ? Normalization::symmetric : Normalization::none;
  const SelfLoops more =
      given.adjacency().is_sparse_matrix ? SelfLoops::appended : SelfLoops::added;
  layer.loops = normalizes && adds_loops ? more : SelfLoops::as_given;
  return layer;
}

inline KnownLayer tag_conv(TorchArguments& given) {
  sums_messages(given);
  given.takes("in_channels");
  const Index hops = given.count("K", 3);
  require(hops >= 0, "'K' is ", hops, "; it must not be negative");
  const bool normalizes = given.get("normalize", true);
  return GraphFilter{
      .width = given.count("out_channels"),
      .taps = hops + 1,
      .bias = given.get("bias", true),
      .convention = {.normalization = normalizes ? Normalization::symmetric : Normalization::none}};
}

inline KnownLayer cheb_conv(TorchArguments& given) {
  sums_messages(given);
  given.takes("in_channels");
  return Chebyshev{.width = given.count("out_channels"),
                   .taps = given.count("K"),
                   .bias = given.get("bias", true),
                   .normalization = given.choose<Normalization>("normalization",
                                                                {{"sym", Normalization::symmetric},
                                                                 {"rw", Normalization::random_walk},
                                                                 {nullptr, Normalization::none}}),
                   .lambda_max = given.get<std::optional<double>>("lambda_max", {})};
}

inline KnownLayer gcn_conv(TorchArguments& given) {
  given.takes("in_channels");
  require(given.get("normalize", true) ||
              !given.get<std::optional<bool>>("add_self_loops", {}).value_or(false),
          "'add_self_loops' needs 'normalize'");
  // PyTorch Geometric writes the 2 into the edges' weights, so without those it is lost.
  const bool is_improved = given.get("improved", false) &&
                           (given.adjacency().has_weights || given.adjacency().is_sparse_matrix);
  return normalizing(given, Gcn{.width = given.count("out_channels"),
                                .bias = given.get("bias", true),
                                .loop_weight = is_improved ? 2.0 : 1.0});
}

inline KnownLayer gcn2_conv(TorchArguments& given) {
  given.takes("channels");
  const auto theta = given.get<std::optional<double>>("theta", {});
  const auto layer = given.get<std::optional<Index>>("layer", {});
  require(theta.has_value() == layer.has_value(), "'theta' and 'layer' must be given together");
  return normalizing(given, Gcn2{.alpha = given.get<double>("alpha"),
                                 .theta = theta,
                                 .layer = bounded_count(layer.value_or(1), "layer"),
                                 .shared_weights = given.get("shared_weights", true),
                                 .initial = given.get<std::optional<Index>>("x_0", {})});
}

inline KnownLayer appnp(TorchArguments& given) {
  return normalizing(given, Appnp{.steps = given.count("K"),
                                  .alpha = given.get<double>("alpha"),
                                  .dropout = given.get("dropout", 0.0)});
}

template <class L>
L attention(TorchArguments& given) {
  sums_messages(given);
  given.only("edge_dim", nullptr);
  given.ignore({"fill_value"});
  return {.width = given.count("out_channels"),
          .heads = given.count("heads", 1),
          .concat = given.get("concat", true),
          .negative_slope = given.get("negative_slope", 0.2),
          .dropout = given.get("dropout", 0.0),
          .loops = given.get("add_self_loops", true) ? SelfLoops::added : SelfLoops::as_given,
          .residual = given.get("residual", false),
          .bias = given.get("bias", true)};
}

inline KnownLayer gat_conv(TorchArguments& given) {
  given.takes("in_channels", 2);
  return attention<Gat>(given);
}

inline KnownLayer gatv2_conv(TorchArguments& given) {
  given.takes("in_channels", 2);
  auto layer = attention<GatV2>(given);
  layer.shared_weights = given.get("share_weights", false);
  return layer;
}

inline KnownLayer sage_conv(TorchArguments& given) {
  passes_messages(given);
  given.takes("in_channels", 2);
  return Sage{.width = given.count("out_channels"),
              .aggregation = given.choose<Aggregation>("aggr", {{"mean", Aggregation::mean},
                                                                {"sum", Aggregation::sum},
                                                                {"add", Aggregation::sum},
                                                                {"max", Aggregation::max}}),
              .root_weight = given.get("root_weight", true),
              .project = given.get("project", false),
              .normalize = given.get("normalize", false),
              .bias = given.get("bias", true)};
}

inline KnownLayer pair_norm(TorchArguments& given) {
  return PairNorm{.scale = given.get("scale", 1.0),
                  .scale_individually = given.get("scale_individually", false),
                  .epsilon = given.get("eps", 1e-5)};
}

/// Both libraries have a class of this name, and the name of its first argument tells them apart.
inline KnownLayer layer_norm(TorchArguments& given) {
  given.ignore({"device", "dtype"});
  if (given.find("in_channels") != nullptr) {
    given.takes("in_channels");
    return LayerNorm{.scope = given.choose<NormScope>(
                         "mode", {{"graph", NormScope::graph}, {"node", NormScope::node}}),
                     .epsilon = given.get("eps", 1e-5),
                     .affine = given.get("affine", true),
                     .epsilon_under_root = given.get("batch", false)};
  }
  given.takes("normalized_shape", 1);
  return LayerNorm{.epsilon = given.get("eps", 1e-5),
                   .affine = given.get("elementwise_affine", true),
                   .bias = given.get("bias", true)};
}

/// The same goes for this one.
inline KnownLayer linear(TorchArguments& given) {
  given.ignore({"device", "dtype", "weight_initializer", "bias_initializer"});
  const bool is_geometric = given.find("in_channels") != nullptr;
  given.takes(is_geometric ? "in_channels" : "in_features");
  return Linear{.width = given.count(is_geometric ? "out_channels" : "out_features"),
                .bias = given.get("bias", true)};
}

/// The layer that does what a module of the class `type` does. `Identity` needs none.
inline std::optional<KnownLayer> torch_layer(const std::string& type, TorchArguments& given) {
  using Given = TorchArguments&;
  static const std::map<std::string, KnownLayer (*)(Given)> classes{
      {"TAGConv", tag_conv},
      {"ChebConv", cheb_conv},
      {"GCNConv", gcn_conv},
      {"GCN2Conv", gcn2_conv},
      {"APPNP", appnp},
      {"GATConv", gat_conv},
      {"GATv2Conv", gatv2_conv},
      {"SAGEConv", sage_conv},
      {"PairNorm", pair_norm},
      {"LayerNorm", layer_norm},
      {"Linear", linear},
      {"Dropout", [](Given own) -> KnownLayer { return Dropout{own.get("p", 0.5)}; }},
      {"LeakyReLU",
       [](Given own) -> KnownLayer { return LeakyRelu{own.get("negative_slope", 0.01)}; }},
      {"ELU", [](Given own) -> KnownLayer { return Elu{own.get("alpha", 1.0)}; }},
      {"GELU",
       [](Given own) -> KnownLayer { return own.choose<Gelu>("approximate", {{"none", Gelu{}}}); }},
      {"ReLU", [](Given) -> KnownLayer { return Relu{}; }},
      {"Tanh", [](Given) -> KnownLayer { return Tanh{}; }},
      {"Sigmoid", [](Given) -> KnownLayer { return Sigmoid{}; }}};
  given.ignore({"inplace"});
  if (type == "Identity") {
    return std::nullopt;
  }
  if (!classes.contains(type)) {
    std::string names;
    for (const auto& entry : classes) {
      names += entry.first + ", ";
    }
    fail("this class is not supported; those that are: ", names, "Identity");
  }
  return classes.at(type)(given);
}

}  // namespace graphonet::detail
