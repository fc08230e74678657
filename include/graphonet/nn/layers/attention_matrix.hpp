#pragma once

#include <algorithm>
#include <graphonet/nn/detail/attention_kernel.hpp>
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
  const detail::Program<T>& program = runner.executor.program();
  Index value = program.layers[layer].output;
  for (Index k = program.layers[layer].first; k < program.end_of(layer); ++k) {
    if (program.nodes[k].traits.is_attention && program.domain_of(k).kind == DomainKind::edges) {
      value = k;
    }
  }
  detail::require(runner.executor.has_run(value), "no output depends on the attention of layer ",
                  layer, "; run forward with keep_outputs set");
  const detail::Step<T> step = runner.executor.step(value);
  detail::require(signal >= 0 && signal < step.batch(), "there is no signal ", signal,
                  " in a batch of ", step.batch());
  const bool is_composed = step.node().traits.is_attention;
  detail::Csr<T> matrix = is_composed ? step.pass().topology.edges(program.domain_of(value).loops)
                                      : step.graph().edges();
  const View<T> weights = is_composed ? step.output() : detail::attention_weights(step, heads);
  for (Index entry = 0; entry < matrix.entries(); ++entry) {
    matrix.weights[entry] = is_composed ? weights(entry * step.batch() + signal, head)
                                        : weights(signal * heads + head, entry);
  }
  return detail::to_eigen(matrix, matrix.rows());
}

}  // namespace graphonet

GRAPHONET_COMPILE(attention_matrix)
