#pragma once

#include <algorithm>
#include <graphonet/nn/layers/attention_matrix.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// One forward pass with dropout off, read as a chain of steps X ← σ(P·X·W + b).
template <Real T>
class RecordedPass {
 public:
  /// Borrows `parameters`. Throws as `Workspace::forward` does.
  RecordedPass(const Model<T>& model, const Vector<T>& parameters, const Graph<T>& graph,
               Matrix<T> x)
      : workspace_(model), parameters_(parameters), graph_(graph), input_(std::move(x)) {
    const Program<T>& program = data_of(model).program;
    for (Index layer = 0; layer < model.depth(); ++layer) {
      const Domain& rows = program.domain_of(program.layers[layer].output);
      require(rows == Domain::nodes(), name(layer), " gives its output on the ", rows.text(),
              ", but smoothness is measured on the nodes");
    }
    workspace_.bind(graph_);
    workspace_.forward(parameters, input_, {.keep_outputs = true});
  }

  const Model<T>& model() const { return workspace_.model(); }
  const LayerInfo& info(Index layer) const { return model().layers()[layer]; }
  std::string name(Index layer) const { return text("layer ", layer, " (", info(layer).type, ")"); }

  /// What enters `layer`; for the model's depth, its output.
  ConstView<T> signal(Index layer) const {
    return layer == 0 ? const_view(input_) : workspace_.layer_output(layer - 1);
  }

  /// The signals that are measured: the input, and for each layer that uses the graph, what enters
  /// the next such. The last is the output, or what enters a `Linear` after them all.
  std::vector<Index> measured_signals() const {
    std::vector<Index> ends;
    for (Index layer = 0; layer < model().depth(); ++layer) {
      if (info(layer).graph) {
        ends.push_back(layer);
      }
    }
    require(!ends.empty(), "none of the model's ", model().depth(), " layers uses the graph");
    Index last = ends.back();
    for (Index layer = last + 1; layer < model().depth(); ++layer) {
      // A `Linear` inside a residual branch is no classifier.
      if (second_input(layer) != absent && second_input(layer) <= ends.back()) {
        last = layer;
      }
    }
    while (last < model().depth() && !is<Linear>(last)) {
      ++last;
    }
    ends.front() = 0;
    ends.push_back(last);
    return ends;
  }

  /// The graph under `convention`.
  Graph<T> seen_as(const Convention& convention) const {
    DerivedGraph<T> derived(convention);
    derived.reset(graph_);
    return GraphAccess::adopt(derived.edges());
  }

  template <class L>
  bool is(Index layer) const {
    return model().template layer_as<L>(layer) != nullptr;
  }

  /// Whether `layer` leaves the signal as it is, outside training.
  bool is_idle(Index layer) const { return is<Dropout>(layer) || is<DropEdge>(layer); }

  /// Whether `layer` adds an earlier signal to its own.
  bool has_skip(Index layer) const {
    return second_input(layer) != absent || (attends(layer) && has_parameter(layer, "residual"));
  }

  /// W, if `layer` has just one that takes its input to its output.
  std::optional<Matrix<double>> weight(Index layer) const {
    if (has_skip(layer) || !(is<Linear>(layer) || is<Gcn>(layer) || attends(layer))) {
      return {};
    }
    const char* const own = has_parameter(layer, "weight") ? "weight" : "source_weight";
    const ConstView<T> w = model().parameter(parameters_, text(layer, ".", own));
    if (w.cols() != info(layer).width) {
      return {};
    }
    return Matrix<double>(w.template cast<double>());
  }

  /// How many matrices P `layer` averages its neighbours with: one for each head, one for a random
  /// walk, and otherwise none.
  Index averages(Index layer) const {
    const bool walks = is<Gcn>(layer) && info(layer).graph.value_or(Convention{}).normalization ==
                                             Normalization::random_walk;
    return walks ? 1 : attends(layer) ? info(layer).attention_heads : 0;
  }

  /// P number `head` of `layer`.
  SparseMatrix<double> average(Index layer, Index head = 0) {
    const SparseMatrix<T> p = attends(layer)
                                  ? attention_matrix(workspace_, layer, head)
                                  : seen_as(info(layer).graph.value_or(Convention{})).to_sparse();
    return p.template cast<double>();
  }

 private:
  Index second_input(Index layer) const {
    return data_of(model()).program.layers[layer].second_input;
  }

  /// Whether `layer` is one of the attention kernels, whose whole work is X ← P·X·W + b.
  bool attends(Index layer) const {
    const Program<T>& program = data_of(model()).program;
    return info(layer).attention_heads > 0 &&
           program.nodes[program.layers[layer].output].template as<KernelOperation<T>>() !=
               nullptr &&
           (has_parameter(layer, "weight") || has_parameter(layer, "source_weight"));
  }

  bool has_parameter(Index layer, const std::string& own) const {
    return std::ranges::count(info(layer).parameters, own, &ParameterShape::name) > 0;
  }

  Workspace<T> workspace_;
  const Vector<T>& parameters_;
  AnyShift<T> graph_;
  Matrix<T> input_;
};

}  // namespace graphonet::detail
