#pragma once

#include <algorithm>
#include <graphonet/cpu/detail/executor.hpp>
#include <graphonet/nn/batch.hpp>
#include <graphonet/nn/detail/edge_rows.hpp>
#include <graphonet/program/detail/stages.hpp>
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
  std::vector<Stage> stages;
  Kernels<T> kernels;
  AnyShift<T> graph;
  PartCutter<T> cutter;
  std::map<Index, Features<T>> inputs;  ///< By value.
  Index piece_size;
};

/// One pass of inference, stage by stage and piece by piece: see `program/detail/stages.hpp`. A
/// piece is a part of the graph whose seeds are the nodes that it is run for.
template <Real T>
class StagedPass {
 public:
  /// Borrows both.
  StagedPass(const StagedModel<T>& model, const T* parameters)
      : model_(model), graph_(model.cutter.rows()), parameters_(parameters) {}

  /// The output at `nodes`, which are distinct and in increasing order.
  Matrix<T> run(std::vector<Index> nodes);

 private:
  /// A value on some nodes, and where each node's row is.
  struct Known {
    Matrix<T> rows;
    std::shared_ptr<const NodeMap> row_of;
  };

  std::vector<Index> with_neighbors(std::vector<Index> nodes, Extent extent) const;
  std::shared_ptr<PartLayout> layout_around(std::span<const Index> seeds, bool has_edges) const;
  Signal<T> signal_for(const Stage& stage, Index k, const PartLayout* part, Index seeds);
  void run_stage(const Stage& stage, const std::vector<Index>& nodes);

  const StagedModel<T>& model_;
  const Csr<T>& graph_;
  const T* parameters_;
  std::map<Index, Known> known_;
  std::vector<Features<T>> selected_;  ///< The inputs' rows for one piece,
  Slots<T> copies_;                    ///< and those of known values.
};

template <Real T>
std::vector<Index> StagedPass<T>::with_neighbors(std::vector<Index> nodes, Extent extent) const {
  std::vector<bool> is_read(graph_.rows(), extent == Extent::all);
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

// The seeds come first and their other neighbours after them, each in increasing order. So in a
// row, the entries from seeds go before the others.
template <Real T>
std::shared_ptr<PartLayout> StagedPass<T>::layout_around(std::span<const Index> seeds,
                                                         bool has_edges) const {
  auto layout = std::make_shared<PartLayout>();
  std::vector<Index> others;
  numbered(seeds, graph_.rows()).with_lookup([&](const auto find) {
    for (const Index node : seeds) {
      const Index first = graph_.offsets[node];
      const Index end = has_edges ? graph_.offsets[node + 1] : first;
      for (const bool from_seeds : {true, false}) {
        for (Index entry = first; entry < end; ++entry) {
          if ((find(graph_.columns[entry]) >= 0) == from_seeds) {
            layout->entries.push_back(entry);
            others.resize(others.size() + (from_seeds ? 0 : 1), graph_.columns[entry]);
          }
        }
      }
      layout->offsets.push_back(std::ssize(layout->entries));
    }
  });
  sort_distinct(others, graph_.rows());
  layout->nodes.assign(seeds.begin(), seeds.end());
  layout->nodes.insert(layout->nodes.end(), others.begin(), others.end());
  layout->offsets.resize(layout->nodes.size() + 1, layout->offsets.back());
  return layout;
}

// Without a `part`, on the whole graph, the inputs are as given: its edges are listed in the user's
// order.
template <Real T>
Signal<T> StagedPass<T>::signal_for(const Stage& stage, Index k, const PartLayout* part,
                                    Index seeds) {
  const Index value = stage.network.inputs[k].value;
  const std::span<const Index> nodes =
      part != nullptr ? std::span(part->nodes).first(stage.is_own[k] ? seeds : part->nodes.size())
                      : std::span<const Index>();
  if (const auto input = model_.inputs.find(value); input != model_.inputs.end()) {
    const Features<T>& all = input->second;
    return signal_of(selected_.emplace_back(part == nullptr ? all
                                            : stage.network[value].domain == 0
                                                ? all.select(nodes)
                                                : edge_rows(graph_, part->entries, all)));
  }
  const Known& known = known_.at(value);
  const Index width = known.rows.cols();
  if (part == nullptr) {
    return {known.rows.data(), known.rows.rows(), width};
  }
  T* const copy = ensure_size(copies_[k], std::ssize(nodes) * width);
  for_rows(std::ssize(nodes), 8 + width, [&](Index i) {
    copy_row(copy + i * width, width, false,
             known.rows.data() + known.row_of->find(nodes[i]) * width);
  });
  return {copy, std::ssize(nodes), width};
}

template <Real T>
void StagedPass<T>::run_stage(const Stage& stage, const std::vector<Index>& nodes) {
  const std::vector<NamedValue>& outputs = stage.network.outputs;
  const auto row_of = std::make_shared<const NodeMap>(numbered(nodes, graph_.rows()));
  for (const NamedValue& output : outputs) {
    known_[output.value] = {Matrix<T>(std::ssize(nodes), stage.network[output.value].width),
                            row_of};
  }
  Executor<T> executor(stage.network, model_.kernels);
  BoundGraph<T> graph;
  std::vector<Signal<T>> inputs(stage.network.inputs.size());
  const bool is_whole = stage.extent == Extent::all;
  for (Index first = 0, last = 0; first < std::ssize(nodes) && !outputs.empty(); first = last) {
    for (Index size = 0; last < std::ssize(nodes) && (is_whole || size < model_.piece_size);
         ++last) {
      size += 1 + graph_.offsets[nodes[last] + 1] - graph_.offsets[nodes[last]];
    }
    const std::span<const Index> seeds(nodes.data() + first, nodes.data() + last);
    const auto part = is_whole ? nullptr : layout_around(seeds, stage.extent == Extent::neighbors);
    graph.bind(is_whole ? model_.graph : model_.cutter.cut(part));
    selected_.clear();
    for (Index k = 0; k < std::ssize(inputs); ++k) {
      inputs[k] = signal_for(stage, k, part.get(), last - first);
    }
    executor.forward(
        graph, parameters_, inputs,
        {.seeds = is_whole ? std::nullopt : std::optional(last - first), .is_piece = true});
    for (Index k = 0; k < std::ssize(outputs); ++k) {
      const View<T> found = executor.result(k + 1);
      T* const stored = known_.at(outputs[k].value).rows.data() + first * found.cols();
      for_rows(last - first, found.cols(), [&](Index i) {
        copy_row(stored + i * found.cols(), found.cols(), false,
                 found.data() + (is_whole ? seeds[i] : i) * found.cols());
      });
    }
  }
}

template <Real T>
Matrix<T> StagedPass<T>::run(std::vector<Index> nodes) {
  const std::vector<Stage>& stages = model_.stages;
  std::vector<std::vector<Index>> needed{std::move(nodes)};
  for (Index stage = std::ssize(stages) - 1; stage > 0; --stage) {
    needed.push_back(with_neighbors(needed.back(), stages[stage].extent));
  }
  for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
    std::erase_if(known_, [&](const auto& held) {
      return std::none_of(stage, stages.end(), [&](const Stage& later) {
        return std::ranges::count(later.network.inputs, held.first, &NamedValue::value) > 0;
      });
    });
    run_stage(*stage, needed.back());
    needed.pop_back();
  }
  return std::move(known_.at(stages.back().network.outputs.back().value).rows);
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::StagedPass)
