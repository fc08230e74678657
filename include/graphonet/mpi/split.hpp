#pragma once

#include <graphonet/mpi/partitioned_graph.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/nn/workspace.hpp>
#include <numeric>
#include <type_traits>
#include <vector>

namespace graphonet::mpi {

/// This rank's share of the signals of `whole`, on all of its graph. With more ranks than signals,
/// some get no columns, and add nothing to the loss. Throws if the shapes do not fit `model`.
template <Real T>
Batch<T> split_signals(const Communicator& ranks, const Model<T>& model,
                       const std::type_identity_t<Batch<T>>& whole) {
  const Index width = model.input_width();
  const Index signals = whole.signals.value_or(detail::signals_that_fit(whole.input.cols(), model));
  detail::require(signals > 0 && whole.input.cols() == signals * width, "the input has ",
                  whole.input.cols(), " columns, but the model takes ", width,
                  " features for each of ", signals, " signal(s)");
  detail::require(whole.target.cols() % signals == 0 &&
                      (whole.weights.cols() <= 1 || whole.weights.cols() == signals),
                  "the target has ", whole.target.cols(), " columns and the weights have ",
                  whole.weights.cols(), ", but there are ", signals, " signals");
  const Share share = ranks.share(signals);
  if (share.count == signals) {
    return whole;
  }
  if (share.count == 0) {
    return {};
  }
  const auto columns = [&](const Matrix<T>& matrix) -> Matrix<T> {
    const Index each = matrix.cols() / signals;
    return matrix.middleCols(share.first * each, share.count * each);
  };
  const auto features = [&](const Features<T>& x) -> Features<T> {
    detail::require(x.cols() % signals == 0, "an input has ", x.cols(), " columns, but there are ",
                    signals, " signals");
    return x.is_sparse() ? columns(x.to_dense()) : columns(detail::data_of(x).dense);
  };
  Batch<T> own{.graph = whole.graph,
               .input = features(whole.input),
               .target = columns(whole.target),
               .weights = whole.weights.cols() == signals ? columns(whole.weights) : whole.weights,
               .edge_features = features(whole.edge_features),
               .pairs = whole.pairs,
               .relations = whole.relations,
               .seeds = whole.seeds};
  for (const auto& [name, x] : whole.inputs) {
    own.inputs.emplace(name, features(x));
  }
  return own;
}

/// This rank's rows of the signals of `whole`, on `graph`. The graph in `whole` is not read. Throws
/// unless the signals have a row for each node of all ranks.
template <Real T>
Batch<T> split_nodes(const PartitionedGraph<T>& graph,
                     const std::type_identity_t<Batch<T>>& whole) {
  const Index nodes = graph.whole_size();
  const bool weighted = whole.weights.size() != 0;
  detail::require(whole.input.rows() == nodes && whole.target.rows() == nodes &&
                      (!weighted || whole.weights.rows() == nodes),
                  "the input, the target and the weights have ", whole.input.rows(), ", ",
                  whole.target.rows(), " and ", whole.weights.rows(), " rows, but the graph has ",
                  nodes, " nodes");
  const auto [first, count] = graph.share();
  std::vector<Index> own(count);
  std::iota(own.begin(), own.end(), first);
  Batch<T> part{
      .graph = graph,
      .input = whole.input.select(own),
      .target = whole.target.middleRows(first, count),
      .weights = weighted ? Matrix<T>(whole.weights.middleRows(first, count)) : Matrix<T>(),
      .signals = whole.signals};
  for (const auto& [name, x] : whole.inputs) {
    detail::require(x.rows() == nodes, "the input '", name, "' has ", x.rows(),
                    " rows, but the graph has ", nodes, " nodes");
    part.inputs.emplace(name, x.select(own));
  }
  return part;
}

}  // namespace graphonet::mpi
