#pragma once

#include <algorithm>
#include <graphonet/core/detail/counting.hpp>
#include <graphonet/nn/detail/can_run_in_parts.hpp>
#include <graphonet/nn/detail/staged_pass.hpp>
#include <graphonet/nn/workspace.hpp>
#include <map>
#include <memory>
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
/// than one hop. The whole model does if it has relations, further sets of nodes or pairs other
/// than its output's, if it takes a `gradient`, if there are several signals, or if the graph is a
/// Laplacian of a `SubgraphSource` or stores no entries.
template <Real T = float>
class PiecewisePredictor {
 public:
  /// Shares the graph and the inputs of `whole`. Throws unless the model's output lies on the nodes
  /// or on pairs, and the options are sound.
  PiecewisePredictor(const Model<T>& model, const std::type_identity_t<Batch<T>>& whole,
                     const PiecewiseOptions& options = {});

  /// Those `rows` of the output, in that order. Throws on one out of range, and as
  /// `Workspace::predict` does.
  Matrix<T> predict(const Vector<T>& parameters, std::span<const Index> rows) const;
  /// The whole output.
  Matrix<T> predict(const Vector<T>& parameters) const;

 private:
  Matrix<T> predict_sorted(const Vector<T>& parameters, const std::vector<Index>& rows) const;

  Model<T> model_;
  Batch<T> whole_;
  Index rows_ = whole_.graph.size();                      ///< Of the output.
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
  const Domain answers = model.output_domain();
  detail::require(answers == Domain::nodes() || answers.kind == DomainKind::pairs,
                  "prediction in pieces needs an output on the nodes or on pairs, not on the ",
                  answers.text());
  const auto asked =
      answers.kind == DomainKind::pairs ? whole_.pairs.find(answers.name) : whole_.pairs.end();
  rows_ = asked != whole_.pairs.end() ? std::ssize(asked->second) : rows_;
  detail::require_positive("PiecewiseOptions", "piece_size", options.piece_size);
  const detail::Csr<T>* const rows = detail::stored_rows(whole.graph);
  if (!detail::PartCutter<T>::can_cut(whole.graph) || !detail::can_run_in_parts(model, whole_) ||
      rows_ == 0 || rows->rows() + rows->entries() <= options.piece_size) {
    return;
  }
  const detail::Network& program = detail::data_of(model).program;
  std::map<Index, Features<T>> inputs;
  for (const detail::NamedValue& input : program.inputs) {
    inputs.emplace(input.value, *detail::input_called(whole_, program, input.name));
  }
  staged_ = std::make_shared<const detail::StagedModel<T>>(detail::StagedModel<T>{
      detail::StageCutter(program).stages(), detail::data_of(model).kernels, whole.graph,
      detail::PartCutter<T>(whole.graph), std::move(inputs), options.piece_size,
      asked != whole_.pairs.end() ? std::move(asked->second) : std::vector<Pair>()});
}

template <Real T>
Matrix<T> PiecewisePredictor<T>::predict_sorted(const Vector<T>& parameters,
                                                const std::vector<Index>& rows) const {
  detail::require_length(model_, parameters);
  detail::require_finite<T>({parameters.data(), parameters.size(), 1}, "the vector of parameters");
  return detail::StagedPass<T>(*staged_, parameters.data()).run(rows);
}

template <Real T>
Matrix<T> PiecewisePredictor<T>::predict(const Vector<T>& parameters,
                                         std::span<const Index> rows) const {
  for (const Index row : rows) {
    detail::require(row >= 0 && row < rows_, "there is no row ", row, " in an output on ", rows_,
                    " ", model_.output_domain().text());
  }
  if (!staged_) {
    return detail::select_rows(predict(parameters), rows);
  }
  std::vector<Index> distinct(rows.begin(), rows.end());
  detail::sort_distinct(distinct, rows_);
  const detail::NodeMap place_of = detail::numbered(distinct, rows_);
  std::vector<Index> places(rows.size());
  std::ranges::transform(rows, places.begin(), [&](Index row) { return place_of.find(row); });
  return detail::select_rows(predict_sorted(parameters, distinct), places);
}

template <Real T>
Matrix<T> PiecewisePredictor<T>::predict(const Vector<T>& parameters) const {
  if (!staged_) {
    return graphonet::predict(model_, parameters, whole_);
  }
  std::vector<Index> all = detail::counting_to(rows_);
  return predict_sorted(parameters, all);
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(PiecewisePredictor)
