#pragma once

#include <algorithm>
#include <graphonet/nn/batch.hpp>
#include <graphonet/nn/detail/edge_rows.hpp>
#include <graphonet/ops/detail/executor.hpp>
#include <graphonet/ops/detail/stages.hpp>
#include <graphonet/shift/detail/part_shift.hpp>
#include <map>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace graphonet::detail {

/// What stays the same from one `StagedPass` to the next.
template <Real T>
struct StagedModel {
  std::vector<Stage<T>> stages;
  AnyShift<T> graph;
  PartCutter<T> cutter;
  std::map<Index, Features<T>> inputs;  ///< By value.
  Index piece_size;
};

/// One pass of inference, stage by stage and piece by piece: see `ops/detail/stages.hpp`.
template <Real T>
class StagedPass {
 public:
  /// Borrows both.
  StagedPass(const StagedModel<T>& model, const T* parameters)
      : model_(model), graph_(model.cutter.rows()), parameters_(parameters) {}

  /// The output at `nodes`, which are distinct and in increasing order.
  Matrix<T> run(std::vector<Index> nodes);

 private:
  /// Runs one subprogram, and keeps its memory from piece to piece.
  struct Engine {
    explicit Engine(const Subprogram<T>& part) : executor(part.program) {}

    BoundGraph<T> graph;
    Executor<T> executor;
    std::vector<Features<T>> inputs;
    std::vector<Buffer<T>> copies;
  };

  /// A value on some nodes, and where each node's row is.
  struct Known {
    ConstView<T> rows;
    std::shared_ptr<const NodeMap> row_of;
  };

  std::vector<Index> with_neighbors(std::vector<Index> nodes, Reach reach) const;
  std::shared_ptr<PartLayout> layout_around(std::span<const Index> targets) const;
  Signal<T> signal_for(Engine& engine, Index value, std::span<const Index> nodes,
                       std::span<const Index> entries) const;
  void forward(Engine& engine, const AnyShift<T>& graph, std::span<const Index> nodes,
               std::span<const Index> entries) const;
  void learn(Engine& engine, const Subprogram<T>& part, const std::vector<Index>& nodes);
  void run_stage(const Stage<T>& stage, const std::vector<Index>& nodes);
  void forget_all_but_inputs_from(Index stage);

  const StagedModel<T>& model_;
  const Csr<T>& graph_;
  const T* parameters_;
  std::map<Index, Known> known_;
  std::map<Index, Matrix<T>> stored_;
};

template <Real T>
std::vector<Index> StagedPass<T>::with_neighbors(std::vector<Index> nodes, Reach reach) const {
  std::vector<bool> is_read(graph_.rows(), reach == Reach::all);
  for (const Index node : nodes) {
    is_read[node] = true;
    for (const NodeId neighbor : graph_.part_of(graph_.columns, node)) {
      is_read[neighbor] = true;
    }
  }
  nodes.clear();
  for (Index node = 0; node < graph_.rows(); ++node) {
    if (is_read[node]) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

template <Real T>
std::shared_ptr<PartLayout> StagedPass<T>::layout_around(std::span<const Index> targets) const {
  auto layout = std::make_shared<PartLayout>();
  for (const Index node : targets) {
    layout->nodes.push_back(node);
    for (Index entry = graph_.offsets[node]; entry < graph_.offsets[node + 1]; ++entry) {
      layout->entries.push_back(entry);
      layout->nodes.push_back(graph_.columns[entry]);
    }
  }
  sort_distinct(layout->nodes, graph_.rows());
  auto next = targets.begin();
  for (const Index node : layout->nodes) {
    const bool is_target = next != targets.end() && *next == node;
    layout->offsets.push_back(layout->offsets.back() +
                              (is_target ? graph_.offsets[node + 1] - graph_.offsets[node] : 0));
    next += is_target ? 1 : 0;
  }
  return layout;
}

// On the whole graph the inputs are as given, since its edges are listed in the user's order.
template <Real T>
Signal<T> StagedPass<T>::signal_for(Engine& engine, Index value, std::span<const Index> nodes,
                                    std::span<const Index> entries) const {
  const bool is_whole = stored_rows(engine.graph.shift()) == &graph_;
  if (const auto input = model_.inputs.find(value); input != model_.inputs.end()) {
    const Features<T>& all = input->second;
    const bool on_nodes = engine.executor.program().nodes[value].domain == 0;
    return signal_of(engine.inputs.emplace_back(is_whole   ? all
                                                : on_nodes ? all.select(nodes)
                                                           : edge_rows(graph_, entries, all)));
  }
  const Known& known = known_.at(value);
  const Index width = known.rows.cols();
  if (is_whole) {
    return {known.rows.data(), known.rows.rows(), width};
  }
  const Index count = std::ssize(nodes);
  T* const copy = ensure_size(engine.copies[engine.inputs.size()], count * width);
  engine.inputs.emplace_back();
  for_rows(count, 8 + width, [&](Index i) {
    copy_row(copy + i * width, width, false,
             known.rows.data() + known.row_of->find(nodes[i]) * width);
  });
  return {copy, count, width};
}

template <Real T>
void StagedPass<T>::forward(Engine& engine, const AnyShift<T>& graph, std::span<const Index> nodes,
                            std::span<const Index> entries) const {
  const std::vector<NamedValue>& inputs = engine.executor.program().inputs;
  engine.graph.bind(graph);
  engine.inputs.clear();
  engine.copies.resize(inputs.size());
  std::vector<Signal<T>> signals;
  signals.reserve(inputs.size());
  for (const NamedValue& input : inputs) {
    signals.push_back(signal_for(engine, input.value, nodes, entries));
  }
  engine.executor.forward(engine.graph, parameters_, signals, {});
}

template <Real T>
void StagedPass<T>::learn(Engine& engine, const Subprogram<T>& part,
                          const std::vector<Index>& nodes) {
  const auto row_of = std::make_shared<const NodeMap>(numbered(nodes, graph_.rows()));
  for (Index k = 0; k < std::ssize(part.outputs); ++k) {
    known_.erase(part.outputs[k]);
    known_.emplace(part.outputs[k], Known{engine.executor.output(k + 1), row_of});
  }
}

template <Real T>
void StagedPass<T>::run_stage(const Stage<T>& stage, const std::vector<Index>& nodes) {
  Engine receive(stage.receive);
  Engine update(stage.update);
  const std::vector<Index>& kept = stage.update.outputs;
  for (const Index value : kept) {
    stored_[value].resize(std::ssize(nodes), stage.update.program.nodes[value].width);
  }
  if (stage.reach == Reach::all) {
    forward(receive, model_.graph, {}, {});
    learn(receive, stage.receive, with_neighbors({}, Reach::all));
  }
  for (Index first = 0, last = 0; first < std::ssize(nodes) && !kept.empty(); first = last) {
    for (Index size = 0; last < std::ssize(nodes) && size < model_.piece_size; ++last) {
      size += 1 + graph_.offsets[nodes[last] + 1] - graph_.offsets[nodes[last]];
    }
    const std::span<const Index> targets(nodes.data() + first, nodes.data() + last);
    if (stage.reach == Reach::neighbors) {
      const std::shared_ptr<const PartLayout> layout = layout_around(targets);
      forward(receive, model_.cutter.cut(layout), layout->nodes, layout->entries);
      learn(receive, stage.receive, layout->nodes);
    }
    Csr<T> no_edges;
    no_edges.offsets.assign(targets.size() + 1, 0);
    forward(update, GraphAccess::adopt(std::move(no_edges)), targets, {});
    for (Index k = 0; k < std::ssize(kept); ++k) {
      const ConstView<T> rows = update.executor.output(k + 1);
      std::copy_n(rows.data(), rows.size(), stored_[kept[k]].data() + first * rows.cols());
    }
  }
  const auto row_of = std::make_shared<const NodeMap>(numbered(nodes, graph_.rows()));
  for (const Index value : kept) {
    known_.erase(value);
    known_.emplace(value, Known{const_view(stored_[value]), row_of});
  }
}

template <Real T>
void StagedPass<T>::forget_all_but_inputs_from(Index stage) {
  const auto is_done = [&](const auto& held) {
    const auto reads = [&](const Subprogram<T>& part) {
      return std::ranges::count(part.program.inputs, held.first, &NamedValue::value) > 0;
    };
    return std::none_of(model_.stages.begin() + stage, model_.stages.end(),
                        [&](const Stage<T>& s) { return reads(s.receive) || reads(s.update); });
  };
  std::erase_if(known_, is_done);
  std::erase_if(stored_, is_done);
}

template <Real T>
Matrix<T> StagedPass<T>::run(std::vector<Index> nodes) {
  const std::vector<Stage<T>>& stages = model_.stages;
  std::vector<std::vector<Index>> needed{std::move(nodes)};
  for (Index stage = std::ssize(stages) - 1; stage > 0; --stage) {
    needed.push_back(with_neighbors(needed.back(), stages[stage].reach));
  }
  for (Index stage = 0; stage < std::ssize(stages); ++stage) {
    forget_all_but_inputs_from(stage);
    run_stage(stages[stage], needed.back());
    needed.pop_back();
  }
  return std::move(stored_.at(stages.back().update.outputs.back()));
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::StagedPass)
