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
  std::vector<Pair> pairs;  ///< Those that the output lies on, if it does.
};

/// One pass of inference, stage by stage and piece by piece: see `program/detail/stages.hpp`. A
/// piece is a part of the graph whose seeds are the nodes that it is run for.
template <Real T>
class StagedPass {
 public:
  /// Borrows both.
  StagedPass(const StagedModel<T>& model, const T* parameters)
      : model_(model), graph_(model.cutter.rows()), parameters_(parameters) {}

  /// Those `rows` of the output, which are distinct and in increasing order.
  Matrix<T> run(const std::vector<Index>& rows);

 private:
  /// A value on some nodes, and where each node's row is.
  struct Known {
    Matrix<T> rows;
    std::shared_ptr<const NodeMap> row_of;
  };

  std::vector<Index> with_neighbors(std::vector<Index> nodes, Extent extent) const;
  std::span<const Index> next_piece(const Stage& stage, std::span<const Index> rows) const;
  Signal<T> signal_for(const Stage& stage, Index k, const PartLayout* part,
                       std::span<const Index> rows);
  void run_stage(const Stage& stage, const std::vector<Index>& rows);
  bool is_on_pairs(const Stage& stage) const {
    return !model_.pairs.empty() && &stage == &model_.stages.back();
  }
  std::vector<Pair> pairs_at(std::span<const Index> rows) const {
    std::vector<Pair> pairs(rows.size());
    std::ranges::transform(rows, pairs.begin(), [&](Index row) { return model_.pairs[row]; });
    return pairs;
  }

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

template <Real T>
std::span<const Index> StagedPass<T>::next_piece(const Stage& stage,
                                                 std::span<const Index> rows) const {
  constexpr Index size_of_pair = 16;  // Its two nodes' rows are copied, and it is about as wide.
  std::size_t count = 0;
  for (Index size = 0;
       count < rows.size() && (stage.extent == Extent::all || size < model_.piece_size); ++count) {
    size += is_on_pairs(stage) ? size_of_pair
                               : 1 + graph_.offsets[rows[count] + 1] - graph_.offsets[rows[count]];
  }
  return rows.first(count);
}

// Without a `part`, on the whole graph, the inputs are as given: its edges are listed in the user's
// order.
template <Real T>
Signal<T> StagedPass<T>::signal_for(const Stage& stage, Index k, const PartLayout* part,
                                    std::span<const Index> rows) {
  const Index value = stage.network.inputs[k].value;
  const std::span<const Index> nodes =
      part == nullptr || (stage.is_own[k] && !is_on_pairs(stage)) ? rows : std::span(part->nodes);
  if (const auto input = model_.inputs.find(value); input != model_.inputs.end()) {
    const Features<T>& all = input->second;
    const DomainKind kind = stage.network.domain_of(value).kind;
    return signal_of(selected_.emplace_back(part == nullptr             ? all
                                            : kind == DomainKind::nodes ? all.select(nodes)
                                            : kind == DomainKind::pairs
                                                ? all.select(rows)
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
void StagedPass<T>::run_stage(const Stage& stage, const std::vector<Index>& rows) {
  const std::vector<NamedValue>& outputs = stage.network.outputs;
  const auto row_of =
      is_on_pairs(stage) ? nullptr : std::make_shared<const NodeMap>(numbered(rows, graph_.rows()));
  for (const NamedValue& output : outputs) {
    known_[output.value] = {Matrix<T>(std::ssize(rows), stage.network[output.value].width), row_of};
  }
  Executor<T> executor(stage.network, model_.kernels);
  BoundGraph<T> graph;
  std::vector<Signal<T>> inputs(stage.network.inputs.size());
  const bool is_whole = stage.extent == Extent::all;
  const std::vector<Index> fanouts(stage.extent == Extent::neighbors ? 1 : 0, unlimited);
  for (std::size_t first = 0; first < rows.size() && !outputs.empty();) {
    const std::span<const Index> piece = next_piece(stage, std::span(rows).subspan(first));
    std::vector<Pair> pairs = pairs_at(piece.first(is_on_pairs(stage) ? piece.size() : 0));
    std::vector<Index> seeds =
        pairs.empty() ? std::vector(piece.begin(), piece.end()) : number_ends(pairs, graph_.rows());
    const std::optional<Index> count = is_whole ? std::nullopt : std::optional(std::ssize(seeds));
    const auto part =
        is_whole ? nullptr : lay_out_part(graph_, std::move(seeds), {.fanouts = fanouts});
    graph.bind(is_whole ? model_.graph : model_.cutter.cut(part));
    executor.pass.topology.given(stage.network[outputs.back().value].domain).pairs = pairs;
    selected_.clear();
    for (Index k = 0; k < std::ssize(inputs); ++k) {
      inputs[k] = signal_for(stage, k, part.get(), piece);
    }
    executor.forward(graph, parameters_, inputs, {.seeds = count, .is_piece = true});
    for (Index k = 0; k < std::ssize(outputs); ++k) {
      const View<T> found = executor.result(k + 1);
      T* const stored = known_.at(outputs[k].value).rows.data() + first * found.cols();
      for_rows(std::ssize(piece), found.cols(), [&](Index i) {
        copy_row(stored + i * found.cols(), found.cols(), false,
                 found.data() + (is_whole ? piece[i] : i) * found.cols());
      });
    }
    first += piece.size();
  }
}

template <Real T>
Matrix<T> StagedPass<T>::run(const std::vector<Index>& rows) {
  const std::vector<Stage>& stages = model_.stages;
  std::vector<std::vector<Index>> needed{rows};
  for (Index stage = std::ssize(stages) - 1; stage > 0; --stage) {
    needed.push_back(is_on_pairs(stages[stage])
                         ? ends_of(pairs_at(rows), graph_.rows())
                         : with_neighbors(needed.back(), stages[stage].extent));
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
