#pragma once

#include <algorithm>
#include <graphonet/nn/layers/attention_kernel.hpp>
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
  detail::require(detail::WorkspaceAccess::has_forward(workspace),
                  "an attention matrix needs a forward pass on the bound graph first");
  const Pass<T> pass =
      detail::PassAccess::make(detail::WorkspaceAccess::engine(workspace).state_of(layer, nullptr));
  detail::require(signal >= 0 && signal < pass.batch(), "there is no signal ", signal,
                  " in a batch of ", pass.batch());
  detail::Csr<T> matrix = detail::graph_of(pass).edges();
  const View<T> weights = detail::attention_weights(pass, heads);
  std::copy_n(weights.data() + (signal * heads + head) * weights.cols(), matrix.entries(),
              matrix.weights.begin());
  return detail::to_eigen(matrix, pass.nodes());
}

}  // namespace graphonet

GRAPHONET_COMPILE(attention_matrix)
