#pragma once

#include <algorithm>
#include <graphonet/nn/detail/staged_pass.hpp>
#include <graphonet/nn/workspace.hpp>
#include <map>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

/// How a `PiecewisePredictor` cuts a graph.
struct PiecewiseOptions {
  /// A piece takes nodes until they and their entries number this many; at least 1.
  Index piece_size = Index{1} << 18;
};

/// Runs a model on a large graph layer by layer, and each layer piece by piece. The result is that
/// of `predict`, to rounding. It finds only the rows that the nodes asked for depend on. Beside the
/// data and one piece, it holds only the values on nodes that later layers still read: nothing for
/// each edge, and no normalised copy of the graph. Threads may share it.
///
/// An operation that looks further than one hop, such as a pooling or a sum at the sources, runs on
/// the whole graph at once, between the others' pieces, and the layers before it then find all
/// their rows. So does a hand-written layer, unless its `LayerInfo` shows that it looks no further
/// than one hop. The whole model does if it has pairs, relations or further sets of nodes, if it
/// takes a `gradient`, if there are several signals, or if the graph is a Laplacian of a
/// `SubgraphSource` or stores no entries.
template <Real T = float>
class PiecewisePredictor {
 public:
  /// Shares the graph and the inputs of `whole`. Throws unless the model's output lies on the nodes
  /// and the options are sound.
  PiecewisePredictor(const Model<T>& model, const std::type_identity_t<Batch<T>>& whole,
                     const PiecewiseOptions& options = {});

  /// The rows of the output at `nodes`, in that order. Throws on a node out of range, and as
  /// `Workspace::predict` does.
  Matrix<T> predict(const Vector<T>& parameters, std::span<const Index> nodes) const;
  /// The whole output.
  Matrix<T> predict(const Vector<T>& parameters) const;

 private:
  const Features<T>* input_called(const std::string& name) const;
  bool has_plain_inputs() const;
  Matrix<T> predict_sorted(const Vector<T>& parameters, std::vector<Index> nodes) const;

  Model<T> model_;
  Batch<T> whole_;
  std::shared_ptr<const detail::StagedModel<T>> staged_;  ///< Null if the model runs at once.
};

template <Real T>
PiecewisePredictor<T>::PiecewisePredictor(const Model<T>& model,
                                          const std::type_identity_t<Batch<T>>& whole,
                                          const PiecewiseOptions& options)
    : model_(model),
      whole_{whole.graph,         whole.input,  {},          {},
             whole.edge_features, whole.inputs, whole.pairs, detail::signals_in(whole, model),
             whole.relations} {
  detail::require(model.output_domain() == Domain::nodes(),
                  "prediction in pieces needs an output on the nodes, not on the ",
                  model.output_domain().text());
  detail::require_positive("PiecewiseOptions", "piece_size", options.piece_size);
  const detail::Csr<T>* const rows = detail::stored_rows(whole.graph);
  if (!detail::PartCutter<T>::can_cut(whole.graph) || !has_plain_inputs() ||
      rows->rows() + rows->entries() <= options.piece_size) {
    return;
  }
  const detail::Network& program = detail::data_of(model).program;
  std::map<Index, Features<T>> inputs;
  for (const detail::NamedValue& input : program.inputs) {
    inputs.emplace(input.value, *input_called(input.name));
  }
  staged_ = std::make_shared<const detail::StagedModel<T>>(detail::StagedModel<T>{
      detail::StageCutter(program).stages(), detail::data_of(model).kernels, whole.graph,
      detail::PartCutter<T>(whole.graph), std::move(inputs), options.piece_size});
}

template <Real T>
const Features<T>* PiecewisePredictor<T>::input_called(const std::string& name) const {
  if (const auto named = whole_.inputs.find(name); named != whole_.inputs.end()) {
    return &named->second;
  }
  return name == "input"              ? &whole_.input
         : name == detail::edge_input ? &whole_.edge_features
                                      : nullptr;
}

// Whatever is wrong with an input, the pass on the whole graph will say.
template <Real T>
bool PiecewisePredictor<T>::has_plain_inputs() const {
  const detail::Csr<T>& graph = *detail::stored_rows(whole_.graph);
  const auto is_plain = [&](const ValueInfo& input) {
    const Features<T>* const x = input_called(input.name);
    const Index rows = input.domain == Domain::nodes()   ? graph.rows()
                       : input.domain == Domain::edges() ? detail::listed_count(graph)
                                                         : -1;
    return x != nullptr && x->rows() == rows && x->cols() == input.width;
  };
  const detail::Program& program = detail::data_of(model_).program;
  return whole_.signals == 1 && !program.uses(DomainKind::pairs) &&
         std::ranges::all_of(program.domains,
                             [](const Domain& rows) { return rows.name.empty(); }) &&
         std::ranges::none_of(program.records,
                              [](const detail::Record& record) {
                                return record.kind == detail::KindName("gradient");
                              }) &&
         std::ranges::all_of(model_.inputs(), is_plain);
}

template <Real T>
Matrix<T> PiecewisePredictor<T>::predict_sorted(const Vector<T>& parameters,
                                                std::vector<Index> nodes) const {
  detail::require_length(model_, parameters);
  detail::require_finite<T>({parameters.data(), parameters.size(), 1}, "the vector of parameters");
  return detail::StagedPass<T>(*staged_, parameters.data()).run(std::move(nodes));
}

template <Real T>
Matrix<T> PiecewisePredictor<T>::predict(const Vector<T>& parameters,
                                         std::span<const Index> nodes) const {
  for (const Index node : nodes) {
    detail::require_node(node, whole_.graph.size());
  }
  if (!staged_) {
    return detail::select_rows(predict(parameters), nodes);
  }
  std::vector<Index> distinct(nodes.begin(), nodes.end());
  detail::sort_distinct(distinct, whole_.graph.size());
  const detail::NodeMap row_of = detail::numbered(distinct, whole_.graph.size());
  std::vector<Index> rows(nodes.size());
  std::ranges::transform(nodes, rows.begin(), [&](Index node) { return row_of.find(node); });
  return detail::select_rows(predict_sorted(parameters, std::move(distinct)), rows);
}

template <Real T>
Matrix<T> PiecewisePredictor<T>::predict(const Vector<T>& parameters) const {
  if (!staged_) {
    return graphonet::predict(model_, parameters, whole_);
  }
  std::vector<Index> all(whole_.graph.size());
  std::iota(all.begin(), all.end(), Index{0});
  return predict_sorted(parameters, std::move(all));
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(PiecewisePredictor)
