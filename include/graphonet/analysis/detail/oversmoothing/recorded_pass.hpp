#pragma once

#include <algorithm>
#include <graphonet/nn/layers/attention_matrix.hpp>
#include <graphonet/nn/layers/drop_edge.hpp>
#include <graphonet/nn/layers/dropout.hpp>
#include <graphonet/nn/layers/gcn.hpp>
#include <graphonet/nn/layers/linear.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// A model read as a chain of steps X ← σ(P·X·W + b), and one forward pass that keeps them all.
template <Real T>
class RecordedPass {
 public:
  /// Borrows `parameters` and `batch`.
  RecordedPass(const Model<T>& model, const Vector<T>& parameters, const Batch<T>& batch)
      : workspace_(model), parameters_(parameters), batch_(batch) {}

  /// Only `signal` and `average` need this. Throws as `Workspace::forward` does.
  void record() {
    input_ = batch_.input.to_dense();
    workspace_.bind_batch(batch_);
    workspace_.forward(parameters_, input_, {.keep_outputs = true});
  }

  const Model<T>& model() const { return workspace_.model(); }
  const LayerInfo& info(Index layer) const { return model().layers()[layer]; }
  std::string name(Index layer) const { return text("layer ", layer, " (", info(layer).type, ")"); }

  /// What enters `layer`; for the model's depth, its output.
  ConstView<T> signal(Index layer) const {
    return layer == 0 ? const_view(input_) : workspace_.layer_output(layer - 1);
  }

  /// The graph under `convention`.
  Graph<T> seen_as(const Convention& convention) const {
    DerivedGraph<T> derived(convention);
    derived.reset(batch_.graph);
    return graph_of(derived.edges());
  }

  template <class L>
  bool is(Index layer) const {
    return model().template layer_as<L>(layer) != nullptr;
  }

  /// Whether `layer` leaves the signal as it is, outside training.
  bool is_idle(Index layer) const { return is<Dropout>(layer) || is<DropEdge>(layer); }

  /// Whether `found(program, value)` holds for one of the operations of `layer`.
  template <class Found>
  bool contains(Index layer, const Found& found) const {
    const Network& program = data_of(model()).program;
    bool any = false;
    for (Index value = program.layers[layer].first; value < program.end_of(layer); ++value) {
      any = any || found(program, value);
    }
    return any;
  }

  /// Whether `layer` adds an earlier signal to its own.
  bool has_skip(Index layer) const {
    return data_of(model()).program.layers[layer].second_input != absent ||
           (attends(layer) && has_parameter(layer, "residual"));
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

  /// Whether `layer` says that it is attention alone, whose whole work is X ← P·X·W + b.
  bool attends(Index layer) const {
    return info(layer).attention_heads > 0 && info(layer).one_hop &&
           (has_parameter(layer, "weight") || has_parameter(layer, "source_weight"));
  }

 private:
  bool has_parameter(Index layer, const std::string& own) const {
    return std::ranges::count(info(layer).parameters, own, &ParameterShape::name) > 0;
  }

  Workspace<T> workspace_;
  const Vector<T>& parameters_;
  const Batch<T>& batch_;
  Matrix<T> input_;
};

}  // namespace graphonet::detail
