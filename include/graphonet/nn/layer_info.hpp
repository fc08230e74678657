#pragma once

#include <graphonet/core/types.hpp>
#include <graphonet/program/convention.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// A matrix of parameters that a layer asks for. It starts uniform on `center` ± `spread`.
struct ParameterShape {
  std::string name{};   ///< Unique within the layer.
  Index rows = 1;       ///< Weights are inputs × outputs, so that Y = X·W.
  Index cols = 1;       ///< A bias is one row.
  double spread = 0;    ///< Half the width of the first draw.
  double center = 0;    ///< The mean of the first draw.
  bool trained = true;  ///< False for a running statistic, which gets no gradient and no decay.
};

/// Where a matrix of parameters lies, row by row, in a model's flat vector.
struct ParameterSlot {
  std::string name{};  ///< The layer's number, a dot and the layer's own name for it: "0.weight".
  Index offset = 0;    ///< Its first place in the vector.
  Index rows = 0;      ///< Its height.
  Index cols = 0;      ///< Its width.
};

/// What a layer tells a model about itself. A layer must set the first three fields, and `graph` if
/// it shifts. The rest let the library save work or explain the layer. Unless it is `elementwise`,
/// `one_hop` or `is_local`, a hand-written layer is taken to combine all rows, as a mean over the
/// nodes does.
struct LayerInfo {
  std::string type{};                        ///< The layer's name in messages.
  Index width = 0;                           ///< The number of output features.
  std::vector<ParameterShape> parameters{};  ///< `Pass::parameter` numbers them in this order.
  /// How `Pass::shift` reads the graph. Empty for a layer that does not use the graph.
  std::optional<Convention> graph{};

  bool backward_reads_input = true;   ///< If false, the input may be gone by then.
  bool backward_reads_output = true;  ///< If false, the output may be gone by then.
  /// Each output entry depends on the same input entry alone, so both may lie in one place, and so
  /// may their gradients.
  bool elementwise = false;
  /// An elementwise layer without parameters that maps 0 to 0, whatever the column. A sparse input
  /// then stays sparse: the layer sees its stored entries as one column.
  bool keeps_zeros = false;
  /// The layer needs all nodes or their edges at once, so it cannot run on part of a graph.
  bool needs_whole_graph = false;
  /// Set by an activation σ, to its Lipschitz constant.
  std::optional<double> lipschitz{};
  /// If set, this layer and the later ones see the bound graph, in training, with each pair of
  /// nodes losing its edges with this probability.
  std::optional<double> edge_dropout{};
  /// Set by the library's attention layers, and for a layer with one `edge_softmax`, to the number
  /// of matrices that `attention_matrix` can read for each signal.
  Index attention_heads = 0;
  /// A hand-written layer's output at a node depends only on that node and those that reach it in
  /// one step, so a `PiecewisePredictor` can run it in pieces.
  bool one_hop = false;
  /// A hand-written layer combines rows only through `Pass::shift`, if at all, so it can run on a
  /// partitioned graph, on a graphon and with delays.
  bool is_local = false;
};

}  // namespace graphonet
