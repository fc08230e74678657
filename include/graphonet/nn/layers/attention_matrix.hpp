#pragma once

#include <graphonet/nn/workspace.hpp>

namespace graphonet {

/// The attention matrix P that `head` of the model's layer number `layer` gave `signal` of the
/// batch in the workspace's last `forward`, before attention dropout. P(i, j) is the share of node
/// j in node i, with parallel edges summed. A row sums to 1, or is empty if no edge enters its
/// node. Throws if the last pass was not a `forward`, if the layer has no attention, or on a number
/// out of range.
template <Real T>
SparseMatrix<T> attention_matrix(Workspace<T>& workspace, Index layer, Index head = 0,
                                 Index signal = 0) {
  const Model<T>& model = workspace.model();
  detail::require(layer >= 0 && layer < model.depth(), "there is no layer ", layer,
                  " in a model of ", model.depth());
  const LayerInfo& info = model.layers()[layer];
  const Index heads = info.attention_heads;
  detail::require(heads > 0, "layer ", layer, " is a ", info.type, ", which has no attention");
  detail::require(head >= 0 && head < heads, "there is no head ", head, " in a layer of ", heads);
  detail::Runner<T>& runner = detail::runner_of(workspace);
  detail::require(runner.has_forward(),
                  "an attention matrix needs a forward pass on the bound graph first");
  detail::Executor<T>& executor = runner.executor;
  const Index exit = executor.exits.attention + layer;
  const View<T> weights = executor.result(exit);
  detail::require(weights.cols() > 0, "an attention matrix needs a forward pass on all nodes, and ",
                  "a layer that is written with edge_softmax");
  detail::require(signal >= 0 && signal < runner.signals, "there is no signal ", signal,
                  " in a batch of ", runner.signals);
  const Index edges = runner.program()[runner.program().exits[exit]].domain;
  detail::Csr<T> matrix =
      executor.pass.topology.edges(edges, runner.program().domains[edges].loops);
  for (Index entry = 0; entry < matrix.entries(); ++entry) {
    matrix.weights[entry] = weights(entry, signal * heads + head);
  }
  return detail::to_eigen(matrix, matrix.rows());
}

}  // namespace graphonet

GRAPHONET_COMPILE(attention_matrix)
